"""How far a spectrum lies from the class that it matches best.

A classifier names a class for anything. These distances tell a stranger from a member.
"""

from dataclasses import dataclass

import numpy as np

from assayd.arrays import Floats, Integers

SPECTRAL_DISTANCE, SCORE_DISTANCE = "spectral_distance", "score_distance"


@dataclass(frozen=True, eq=False)
class ClassShapes:
    """The training spectra of each class, in the leading principal components of one view."""

    centre: Floats  # [points]
    components: Floats  # [points, components], orthonormal; within classes they are uncorrelated
    # The pooled within-class spread, for the nearest neighbour. Its last entry, like that of each
    # class, is for all that lies outside the components.
    pooled_weights: Floats  # [components + 1]: 1 / variance
    neighbours: Floats  # [neighbours, components]
    neighbour_classes: Floats  # [neighbours]
    # Each class's own spread, for its Mahalanobis distance.
    means: Floats  # [classes, components]
    precisions: Floats  # [classes, components, components]
    outside_weights: Floats  # [classes]

    def distances(self, viewed: Floats, classes: Integers) -> Floats:
        """The geometric mean of both distances from each row of `viewed` to its class."""
        centred = viewed - self.centre
        inside = centred @ self.components
        outside = np.maximum(np.vecdot(centred, centred) - np.vecdot(inside, inside), 0)
        product = np.empty(len(viewed))
        for own in set(classes.tolist()):
            rows = classes == own
            points, beyond = inside[rows], outside[rows]
            offsets = points - self.means[own]
            to_class = np.vecdot(offsets @ self.precisions[own], offsets)
            gaps = points[:, None] - self.neighbours[self.neighbour_classes == own]
            to_neighbour = ((gaps * gaps) @ self.pooled_weights[:-1]).min(axis=1, initial=1e30)
            product[rows] = (to_class + beyond * self.outside_weights[own]) * (
                to_neighbour + beyond * self.pooled_weights[-1]
            )
        return product**0.25


def score_distances(scores: Floats) -> Floats:
    """How far each row of scores is from a clean answer: 1 for one class, and 0 for the rest."""
    squared = np.vecdot(scores, scores) - 2 * scores.max(axis=1) + 1
    # Below the floor a distance is rounding, and must not set a limit.
    distances: Floats = np.sqrt(np.maximum(squared, 0) + 1e-4)
    return distances
