"""What assayd says about a spectrum. `Result` is the payload that subscribers receive."""

from datetime import UTC, datetime
from typing import Literal, TypeAlias

from msgspec import Struct, field

Verdict: TypeAlias = Literal["identified", "ambiguous", "unknown", "bad_measurement"]
Conformity: TypeAlias = Literal["confirmed", "contradicted", "inconclusive"]
Regions: TypeAlias = tuple[tuple[float, float], ...]


class Check(Struct, frozen=True, gc=False):
    name: str
    value: float
    limit: float
    passed: bool


class BackgroundUsed(Struct, frozen=True):
    role: Literal["background", "dark"]
    file: str
    measured_at: str


class ModelIdentity(Struct, frozen=True):
    name: str
    version: str
    method: str
    sha256: str
    parent: str | None = None  # the SHA-256 of the model that this one was transferred from


class Contribution(Struct, frozen=True):
    """A training spectrum's part in explaining a sample."""

    source: str
    label: str
    coefficient: float


class Answer(Struct, kw_only=True):
    """The part of a result that depends only on the spectrum, its backgrounds and the model."""

    verdict: Verdict
    label: str | None = None
    best_match: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    novelty: float | None = None
    reason: str | None = None
    # For an unknown: the stretches of the axis that differ most from the best match.
    regions: Regions = ()
    checks: tuple[Check, ...] = ()
    backgrounds: tuple[BackgroundUsed, ...] = ()
    # Only from an LRSC model: what each class leaves unexplained of a spectrum of length 1, and the
    # training spectra with the largest coefficients.
    residuals: dict[str, float] | None = None
    explained_by: tuple[Contribution, ...] | None = None


class Result(Answer, kw_only=True):
    schema: Literal[1] = 1
    id: str
    # The store numbers a station's results. Those of `assayd classify` have no numbers.
    epoch: str | None = None
    seq: int | None = None
    backlog: bool = False
    station: str | None
    instrument: str | None
    file: str
    file_hash: str | None
    index: int
    sample_id: str
    measured_at: str
    classified_at: str
    declared: str | None = None
    conformity: Conformity | None = None
    model: ModelIdentity


def timestamp(seconds: float) -> str:
    """Seconds since 1970 as UTC to the millisecond. Such texts sort as their times do."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
