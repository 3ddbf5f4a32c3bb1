"""How far a spectrum lies from the class that it matches best.

A classifier names a class for anything. These distances tell a stranger from a member.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assayd.arrays import Floats, Integers

# These two share the false-alarm rate, and make up the novelty.
SPECTRAL_DISTANCE, SCORE_DISTANCE = "spectral_distance", "score_distance"
# These are the classical ones. They see strangers less well, so only gross excesses count.
CLASS_DISTANCE, T2, Q = "class_distance", "t2", "q"
GROSS = (CLASS_DISTANCE, T2, Q)
SHAPE_DISTANCES = (SPECTRAL_DISTANCE, T2, Q)
# A score distance below this is a clean answer, however much cleaner the training spectra were.
CLEAN_SCORES = 0.05


@dataclass(frozen=True, eq=False)
class ClassShapes:
    """The training spectra of each class, in the leading principal components of one view.

    Within classes the components are uncorrelated. A weight is the inverse of a variance, and an
    outside weight is that for all that the components do not span.
    """

    centre: Floats  # [points]
    components: Floats  # [points, components], orthonormal
    pooled_weights: Floats  # [components + 1], the outside weight last
    neighbours: Floats  # [neighbours, components]
    neighbour_classes: Floats  # [neighbours]
    means: Floats  # [classes, components]
    precisions: Floats  # [classes, components, components]
    outside_weights: Floats  # [classes]
    separating: Floats  # [components, directions]: whitened, and from one class towards another
    overall: Floats  # [components, leading]: whitened over all classes, for Hotelling's T2

    def distances(self, viewed: Floats, classes: Integers) -> Floats:
        """`[spectra, SHAPE_DISTANCES]` from each row of `viewed` to its class.

        The spectral distance is the geometric mean of three: to the class's nearest spectrum, the
        Mahalanobis distance from its mean, and that along the directions that separate classes.
        """
        inside, outside = self.project(viewed)
        offsets = inside - self.means[classes]
        to_class = np.vecdot((offsets[:, None] @ self.precisions[classes])[:, 0], offsets)
        weighted = inside * self.pooled_weights[:-1]
        gaps = self._neighbour_lengths[classes] - 2 * weighted @ self.neighbours.T
        to_neighbour = np.maximum(gaps.min(axis=1) + np.vecdot(weighted, inside), 0)
        towards_others, leading = offsets @ self.separating, inside @ self.overall
        product = (
            (to_class + outside * self.outside_weights[classes])
            * (to_neighbour + outside * self.pooled_weights[-1])
            * (np.vecdot(towards_others, towards_others) + 1)
        )
        return np.array([product ** (1 / 6), np.vecdot(leading, leading), outside]).T

    def project(self, viewed: Floats) -> tuple[Floats, Floats]:
        """The scores on the components, and the squared length of what they leave: Q."""
        centred = viewed - self.centre
        inside = centred @ self.components
        return inside, np.maximum(np.vecdot(centred, centred) - np.vecdot(inside, inside), 0)

    def surprise(self, viewed: Floats, own: int) -> Floats:
        """For one spectrum, how much each point of the view adds to its distance from a class."""
        centred = viewed - self.centre
        inside = centred @ self.components
        usual = 1 - np.sqrt(self.pooled_weights[:-1] / self.pooled_weights[-1])
        expected = self.means[own] + (inside - self.means[own]) * usual
        surprise: Floats = (centred - self.components @ expected) ** 2
        return surprise

    @cached_property
    def _neighbour_lengths(self) -> Floats:
        """`[classes, neighbours]`, squared, and endless for those of another class."""
        own = self.neighbour_classes == np.arange(len(self.means))[:, None]
        return np.where(own, self.neighbours**2 @ self.pooled_weights[:-1], np.inf)


def score_distances(scores: Floats) -> Floats:
    """How far each row of scores is from a clean answer: 1 for one class, and 0 for the rest."""
    squared = np.vecdot(scores, scores) - 2 * scores.max(axis=1) + 1
    distances: Floats = np.sqrt(squared + CLEAN_SCORES**2)
    return distances
