"""The combined result of a sample's replicates: the payload of the `sample` topic."""

from typing import Literal

from msgspec import Struct

from assayd.result import Conformity, ModelIdentity, Verdict


class SampleResult(Struct, kw_only=True):
    schema: Literal[1] = 1
    id: str
    epoch: str | None = None
    seq: int | None = None  # counts samples, apart from the results
    backlog: bool
    station: str | None
    instrument: str | None
    sample_id: str
    measured_at: str  # of the first replicate
    classified_at: str
    verdict: Verdict
    label: str | None
    best_match: str | None
    confidence: float | None
    probabilities: dict[str, float]
    novelty: float | None
    reason: str | None
    declared: str | None
    conformity: Conformity | None
    results: list[str]  # the ids of all its replicates
    left_out: list[str]  # those of them that were bad measurements
    disagreeing: list[str]  # those of the rest that are unknown or match another class best
    agreement: float | None  # the share of the rest that do not disagree
    complete: bool  # false if it was closed by time before the expected count
    model: ModelIdentity
