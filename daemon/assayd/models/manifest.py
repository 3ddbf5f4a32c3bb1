"""`manifest.json`: everything about a model that is not an array."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct, field

from assayd.preprocessing.correction import Correction
from assayd.preprocessing.shots import Shots
from assayd.preprocessing.steps import Step
from assayd.preprocessing.units import Quantity
from assayd.result import Verdict
from assayd.spectrum import XUnit

FORMAT = 1

Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]


class Signal(Struct, frozen=True, kw_only=True):
    """What the model takes in, on the axis in `axis.npy`, and how training spectra got there."""

    x_unit: XUnit | None = None
    quantity: Quantity = Quantity()
    correction: Correction = "none"
    continuum_points: Annotated[int, Meta(ge=1)] | None = None  # the block width, if it is removed
    shots: Shots = Shots()
    # Of the instrument, as far as the training files said:
    serials: tuple[str, ...] = ()
    resolution: float | None = None


class OnnxGraph(Struct, frozen=True, tag="onnx", tag_field="kind"):
    """The scorer is `model.onnx`."""

    members: tuple[str, ...]


class OneClass(Struct, frozen=True, tag="one_class", tag_field="kind"):
    """There is nothing to score, and novelty alone decides."""


class SparseRepresentation(Struct, frozen=True, tag="lrsc", tag_field="kind"):
    """The scorer is the dictionary of training spectra in `dictionary/`."""

    view: tuple[Step, ...]
    penalty: Annotated[float, Meta(gt=0)]
    tolerance: Share
    sources: tuple[str, ...]  # names each atom for its user


ScorerSpec: TypeAlias = OnnxGraph | SparseRepresentation | OneClass


class NoveltySpec(Struct, frozen=True, kw_only=True):
    view: tuple[Step, ...]
    false_alarm_rate: Share
    # By the name of the distance, its limit for each best match.
    limits: dict[str, tuple[float, ...]]
    raised_novelty: float  # 15% of the left-out training spectra lay above this


class ClassAccuracy(Struct, frozen=True):
    label: str
    spectra: int
    groups: int
    right: int
    # Replicates may lie on both sides of the validation, and so flatter the figure.
    ungrouped: bool


class DroppedSpectrum(Struct, frozen=True):
    source: str
    label: str
    reason: str


class StrangerTrial(Struct, frozen=True):
    """How a class fared with a model that was fitted without it."""

    label: str
    spectra: int
    passed: int  # were identified as another class
    passed_as: str | None  # mostly this one

    @property
    def passes_often(self) -> bool:
        return self.passed > self.spectra / 10


class Suspect(Struct, frozen=True):
    """A spectrum that, when left out, was confidently taken for another class."""

    source: str
    label: str
    looks_like: str
    confidence: float


class TrainingRecord(Struct, frozen=True, kw_only=True):
    seed: int
    screening: str
    accuracy: tuple[ClassAccuracy, ...]
    dropped: tuple[DroppedSpectrum, ...]
    duplicates: int  # spectra that exactly repeat another, and were grouped with it
    tuned: bool  # the parameters were chosen on the left-out answers behind `accuracy`
    fitness: tuple[float, ...]  # a swarm's best, by generation
    notes: tuple[str, ...]
    parent: str | None  # the SHA-256 of the model file that this one is an update of
    transferred_from: str | None = None  # that of the first model in a line of transfers
    unmarked_replicates: int = 0  # spectra that were found to be replicates, and grouped
    suspects: tuple[Suspect, ...] = ()
    strangers: tuple[StrangerTrial, ...] = ()


class Expected(Struct, frozen=True):
    """What the float64 model answered for one spectrum of the self-test."""

    verdict: Verdict
    probabilities: tuple[float, ...]
    novelty: float | None


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    version: str
    method: str
    parameters: dict[str, int | float | str]  # of the method, for people to read
    classes: Annotated[tuple[str, ...], Meta(min_length=1)]
    signal: Signal
    scorer: ScorerSpec
    gain: float
    min_confidence: Share
    novelty: NoveltySpec
    quality_limits: dict[str, float]
    training: TrainingRecord
    self_test: tuple[Expected, ...] = ()
    # The SHA-256 of every other file in the archive.
    files: dict[str, str] = field(default_factory=dict)
