"""What each training spectrum was answered when its group was left out, and the counts of that."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from assayd.analysis.analyse import decide
from assayd.analysis.self_test import answers_for
from assayd.arrays import Floats, Integers, Mask
from assayd_train.evaluation.statistics import Share, share_of
from assayd_train.training import Trained
from assayd_train.validation import Partition

CONFIDENCE_EDGES = (0, 0.5, 0.7, 0.9, 0.99, 1)


@dataclass(frozen=True)
class ConfidenceBand:
    low: float
    high: float
    stated: float  # the mean confidence within it
    right: Share


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry per spectrum, outliers included, since new samples will have theirs too."""

    partition: Partition
    best: Integers
    confidence: Floats
    novelty: Floats  # NaN where the spectrum took no part in setting the limits
    verdicts: list[str | None]  # None for those

    @property
    def right(self) -> Mask:
        right: Mask = self.best == self.partition.classes
        return right

    def share(self, hits: Mask, among: Mask | None = None) -> Share | None:
        rows = np.ones(len(hits), bool) if among is None else among
        return share_of(hits[rows], self.partition.groups[rows])

    def recall(self) -> list[Share | None]:
        return [self.share(self.right, own) for own in self.partition.targets.T == 1]

    def confusion(self) -> list[list[int]]:
        pairs = Counter(zip(self.partition.classes.tolist(), self.best.tolist(), strict=True))
        classes = range(self.partition.class_count)
        return [[pairs[own, best] for best in classes] for own in classes]

    def outcomes(self) -> dict[str, Share | None]:
        """By verdict, with `identified` parted into `right` and `wrong`."""
        verdicts = np.array([each or "" for each in self.verdicts])
        named = verdicts == "identified"
        kinds = {"right": named & self.right, "wrong": named & ~self.right}
        kinds |= {kind: verdicts == kind for kind in ("ambiguous", "unknown", "bad_measurement")}
        return {kind: self.share(hits, verdicts != "") for kind, hits in kinds.items()}

    def calibration(self) -> list[ConfidenceBand]:
        bands = np.digitize(self.confidence, CONFIDENCE_EDGES[1:-1])
        return [
            ConfidenceBand(low, high, float(self.confidence[bands == band].mean()), right)
            for band, (low, high) in enumerate(pairwise(CONFIDENCE_EDGES))
            if (right := self.share(self.right, bands == band))
        ]


def left_out_answers(trained: Trained) -> Answers:
    model, whole, dropped = trained.model, trained.dataset, list(trained.outliers)
    kept = np.delete(np.arange(len(whole.spectra)), dropped)
    shares, novelty = np.empty_like(whole.partition.targets), np.full(len(whole.spectra), np.nan)
    shares[kept], novelty[kept] = trained.left_out.probabilities, trained.left_out.novelty
    if dropped:
        shares[dropped] = model.scorer(whole.spectra[dropped]).probabilities
    verdicts: list[str | None] = [
        None if np.isnan(far) else decide(model.manifest, row, far).verdict
        for row, far in zip(shares.tolist(), novelty.tolist(), strict=True)
    ]
    for row, answer in zip(dropped, answers_for(model, whole.spectra[dropped]), strict=True):
        verdicts[row], novelty[row] = answer.verdict, answer.novelty or np.nan
    return Answers(whole.partition, shares.argmax(axis=1), shares.max(axis=1), novelty, verdicts)
