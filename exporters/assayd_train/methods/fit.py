"""What every method is given, and what it hands back. The rest of training is the same for all."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from assayd.arrays import Floats
from assayd.models.calibration import probabilities
from assayd.models.dictionary import Dictionary
from assayd_train.network.member import Network

Classifier: TypeAlias = Network | Dictionary


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user may fix. Each method reads its own."""

    # bl: the paper's N1, N2 and N3
    windows: int = 10
    window_nodes: int = 10
    enhancement_nodes: int = 500
    # pso-bl
    particles: int = 50
    generations: int = 40
    draws: int = 10
    # lrsc: the paper's lambda and T. What is None is chosen by validation.
    penalty: float | None = None
    tolerance: float | None = None
    view: str | None = None
    noise_floor: bool = False

    def sized_as(self, parameters: Mapping[str, int | float | str]) -> "Options":
        """With the N1, N2 and N3 of a broad network that is already trained."""
        n1, n2, n3 = (int(parameters[key]) for key in ("N1", "N2", "N3"))
        return replace(self, windows=n1, window_nodes=n2, enhancement_nodes=n3)


@dataclass(frozen=True, eq=False)
class Fit:
    classifier: Classifier
    # [spectra, classes]: each spectrum's scores from a model that never saw its group.
    left_out: Floats
    parameters: Mapping[str, int | float | str] = field(default_factory=dict)  # as set or chosen
    # A search chose the parameters on `left_out`, which so looks a little better than it is.
    tuned: bool = False
    # What was added to `left_out` to take such hindsight out of it, where a method can.
    correction: Floats | None = None
    # [spectra, members, classes]: how far each member's left-out scores lie from their mean.
    dissent: Floats | None = None
    fitness: tuple[float, ...] = ()  # a swarm's best, by generation
    notes: tuple[str, ...] = ()

    @property
    def left_out_by_member(self) -> Floats:
        """What the probabilities are made from, and so the gain is fitted to."""
        return self.left_out if self.dissent is None else self.left_out[:, None] + self.dissent

    def probabilities(self, spectra: Floats, gain: float) -> Floats:
        if isinstance(self.classifier, Network):
            return probabilities(self.classifier.member_scores(spectra), gain)
        return probabilities(self.classifier.scores(spectra), gain)
