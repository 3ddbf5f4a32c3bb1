"""A model, ready to serve."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np
from msgspec.structs import replace

from assayd.arrays import Floats, Integers
from assayd.models.dictionary import ATOM_CLASSES
from assayd.models.manifest import Manifest, SparseRepresentation
from assayd.models.novelty import (
    CLASS_DISTANCE,
    SCORE_DISTANCE,
    SHAPE_DISTANCES,
    ClassShapes,
    score_distances,
)
from assayd.models.scorers import Scorer
from assayd.preprocessing.resampling import Axis
from assayd.preprocessing.steps import apply_steps
from assayd.result import Contribution, ModelIdentity

AXIS, TYPICAL, SELF_TEST, NOVELTY = "axis", "typical", "self_test", "novelty/"
CLASS_BANDS = "class_bands"  # [classes, 2, points]: each class's mean and deviation
CLASS_RADII = "class_radii"  # [classes]: the mean distance from that mean
MOST_CONTRIBUTIONS = 10  # keeps a result small


class Model:
    def __init__(
        self, manifest: Manifest, arrays: Mapping[str, Floats], scorer: Scorer, sha256: str = ""
    ) -> None:
        self.manifest = manifest
        self.arrays = arrays
        self.scorer = scorer
        self.identity = ModelIdentity(
            manifest.name,
            manifest.version,
            manifest.method,
            sha256,
            manifest.training.transferred_from,
        )
        self.axis = Axis(arrays[AXIS])
        self.typical = arrays[TYPICAL]  # [2, points]: the training spectra's mean and deviation
        self.shapes = ClassShapes(*(arrays[NOVELTY + each.name] for each in fields(ClassShapes)))

    def overrule_min_confidence(self, min_confidence: float | None) -> None:
        """None leaves the one that it was trained with."""
        if min_confidence is not None:
            self.manifest = replace(self.manifest, min_confidence=min_confidence)

    def distances(self, spectra: Floats, scores: Floats, best: Integers) -> dict[str, Floats]:
        """Each distance by name, from `spectra: [spectra, points]` to their best matches."""
        viewed = apply_steps(self.manifest.novelty.view, spectra)
        distances = dict(zip(SHAPE_DISTANCES, self.shapes.distances(viewed, best).T, strict=True))
        distances[CLASS_DISTANCE] = class_distances(self.arrays, spectra, best)
        if SCORE_DISTANCE in self.manifest.novelty.limits:
            distances[SCORE_DISTANCE] = score_distances(scores)
        return distances

    def contributions(self, coefficients: Floats) -> tuple[Contribution, ...]:
        """The training spectra that weigh most among `coefficients: [atoms]`."""
        spec, classes = self.manifest.scorer, self.manifest.classes
        assert isinstance(spec, SparseRepresentation)
        owners = self.arrays[ATOM_CLASSES]
        return tuple(
            Contribution(spec.sources[atom], classes[int(owners[atom])], coefficients.item(atom))
            for atom in np.argsort(-np.abs(coefficients))[:MOST_CONTRIBUTIONS].tolist()
            if coefficients[atom]
        )


def class_distances(arrays: Mapping[str, Floats], spectra: Floats, classes: Integers) -> Floats:
    """The paper's measure: the distance from the class's mean, over the mean of such distances."""
    offsets = spectra - arrays[CLASS_BANDS][classes, 0]
    distances: Floats = np.sqrt(np.vecdot(offsets, offsets)) / arrays[CLASS_RADII][classes]
    return distances
