"""One random draw of a broad network at every size, for a search that tries thousands of sizes.

The left-out answers depend on the nodes only through their Gram matrix, so no weights are kept.
"""

import numpy as np

from assayd.arrays import Floats
from assayd_train.network import broad

STRIDE = 500  # columns of the random matrix between two stored sums


class Draw:
    def __init__(self, inputs: Floats, seed: tuple[int, ...], most_nodes: int) -> None:
        self._inputs, self._seed = inputs, seed
        self._windows: dict[int, list[Floats]] = {}  # by nodes per window
        rng = np.random.default_rng(seed)
        self._normal = rng.standard_normal((most_nodes, len(inputs)), np.float32)
        self._sums = [np.zeros((len(inputs), len(inputs)))]
        for start in range(0, most_nodes, STRIDE):
            self._sums.append(self._sums[-1] + _gram(self._normal[start : start + STRIDE].T))

    def features(self, windows: int, nodes: int) -> Floats:
        """`[spectra, windows * nodes]`. A network with more windows begins with the same ones."""
        made = self._windows.setdefault(nodes, [])
        # In batches of a fixed size, so that a window is the same whenever it is first asked for.
        batch = min(10, -(-50 // nodes))
        while len(made) * batch < windows:
            rng = np.random.default_rng([*self._seed, nodes, len(made) + 1])
            values = self._inputs @ broad.window_weights(self._inputs, batch, nodes, rng).T
            low, factor = broad.unit_range(values)
            made.append(((values - low) * factor).astype(np.float32))
        return np.hstack(made[: -(-windows // batch)], dtype=float)[:, : windows * nodes]

    def projections(self, features: Floats, gram: Floats, count: int) -> Floats:
        """`count` random orthonormal projections of the features, whose Gram matrix is `gram`.

        A random rotation has no favoured axes. So it may act on the features' coordinates within
        their own span, which has no more dimensions than there are spectra.
        """
        spanned = broad.with_constant(features)
        spectra, width = spanned.shape
        if width > spectra:
            # The floor lets duplicate spectra through the factorisation.
            floor = 1e-13 * np.trace(gram) + broad.PENALTY
            spanned = np.linalg.cholesky(gram + broad.CONSTANT**2 + floor * np.eye(spectra))
        rank, length = spanned.shape[1], max(width, count)
        rest = self._normal[length // STRIDE * STRIDE : length, :rank]
        lower = np.linalg.cholesky(self._sums[length // STRIDE][:rank, :rank] + _gram(rest.T))
        mixing = np.linalg.solve(lower.T, spanned.T).T
        return mixing.astype(np.float32) @ self._normal[:count, :rank].T

    def gram(self, windows: int, nodes: int, enhancement_nodes: int) -> Floats:
        """A A', for A = [features | enhancements]."""
        features = self.features(windows, nodes)
        gram = _gram(features)
        enhanced = self.projections(features, gram, enhancement_nodes)
        enhanced *= broad.shrinkage(enhanced)
        return gram + _gram(np.tanh(enhanced, out=enhanced))


def _gram(rows: Floats) -> Floats:
    rows = rows.astype(float, copy=False)
    return rows @ rows.T
