"""The kinds of random nodes that the `auto` method lays over a view of the spectra."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats
from assayd.preprocessing.steps import TINY, binning
from assayd_train.network.layers import (
    Bands,
    Convolutions,
    Dense,
    Gates,
    Layer,
    Rescale,
    Sparse,
    Tanh,
)
from assayd_train.network.ridge import principal_axes

NODES = 1000
COMPONENTS = 60
GATES = 3000
BANDS = 500
GATE_SLOPE = 8.0  # a ramp spans an eighth of its input's deviation
CONVOLVED_POINTS = 1024
KERNELS, TAPS, DILATIONS, SEGMENTS = 16, 9, 5, 16
# Each kind's time in onnxruntime, as a share of the slowest.
COSTS = {
    "linear": 0.0,
    "local": 0.1,
    "tanh": 0.4,
    "scaled tanh": 0.4,
    "bands": 0.6,
    "convolution": 0.7,
    "convolution tanh": 1.0,
}


@dataclass(frozen=True, eq=False)
class Chain:
    """Layers applied in turn, and what they give for the training spectra."""

    layers: tuple[Layer, ...]
    values: Floats

    def then(self, *layers: Layer) -> "Chain":
        values = self.values
        for layer in layers:
            values = layer(values)
        return Chain((*self.layers, *layers), values)

    def autoscaled(self, deviation: float = 1.0) -> "Chain":
        spread = self.values.std(axis=0)
        # The floor keeps a channel that hardly varies from being blown up into pure noise.
        factor = deviation / (spread + 1e-3 * spread.mean() + TINY)
        return self.then(Rescale(self.values.mean(axis=0), factor))

    def centred(self, centre: Floats) -> "Chain":
        """Less `centre`, and scaled as a whole to a root mean square of 1."""
        size = np.sqrt(np.mean((self.values - centre) ** 2))
        return self.then(Rescale(centre, np.array(1 / (size + TINY))))

    def single(self) -> "Chain":
        """In float32, which is twice as fast and exact enough once the values are scaled."""
        return Chain(self.layers, self.values.astype(np.float32))


def node_chains(view: Chain, rng: Generator) -> Iterator[tuple[str, Chain]]:
    """Every kind of node on one view, by name."""
    scaled = view.autoscaled()
    yield "linear", scaled
    yield "local", _local(scaled.single(), rng)
    yield "tanh", _enhancement(view.centred(view.values.mean(axis=0)), rng)
    yield "scaled tanh", _enhancement(scaled, rng)
    levelled = view.centred(np.array(np.median(view.values.mean(axis=0))))
    yield "bands", _band_gates(levelled, rng)
    if view.values.shape[1] >= SEGMENTS + TAPS:
        energies = _convolutions(levelled, rng)
        yield "convolution", energies
        yield "convolution tanh", _enhancement(energies.centred(energies.values.mean(axis=0)), rng)


def _normal(rng: Generator, *shape: int) -> Floats:
    return rng.standard_normal(shape, np.float32)


def _local(scaled: Chain, rng: Generator) -> Chain:
    """Tanh nodes that each see one channel or two."""
    sources = rng.integers(scaled.values.shape[1], size=(2, NODES))
    weights = 2 * _normal(rng, 2, NODES)
    weights[1, : NODES // 2] = 0
    return scaled.then(Sparse(sources, weights, 2 * _normal(rng, NODES)), Tanh())


def _enhancement(centred: Chain, rng: Generator) -> Chain:
    """Broad learning's enhancement nodes: tanh of random mixtures of principal components."""
    centred = centred.then(*binning(centred.values.shape[1], 2048))
    values = centred.values.astype(float, copy=False)
    variances, vectors = (part[..., -COMPONENTS:] for part in principal_axes(values))
    loadings = values.T @ (vectors / np.sqrt(variances * variances.sum() / len(values)))
    return centred.single().then(
        Dense(loadings.astype(np.float32), np.zeros(len(variances), np.float32)),
        Dense(_normal(rng, len(variances), NODES), _normal(rng, NODES)),
        Tanh(),
    )


def _band_gates(view: Chain, rng: Generator) -> Chain:
    """Nodes that fire when two statistics of random bands are each on one side of a threshold."""
    count, points = view.values.shape
    widths = ((points / 2) ** rng.random(BANDS)).astype(int)
    starts = rng.integers(points - widths + 1)
    statistics = view.then(Bands(starts, starts + widths))
    values = statistics.values
    spread = values.std(axis=0)
    # A band of one point has no variance, and a dead stretch of detector has nothing at all.
    alive = spread > 1e-7
    factor = alive / np.where(alive, spread, 1)
    statistics = statistics.then(Rescale(values.mean(axis=0), factor)).single()
    sources = rng.choice(np.flatnonzero(alive) if alive.any() else 1, size=(2, GATES))
    pairs = rng.integers(count, size=(2, *sources.shape))
    thresholds = statistics.values[pairs, sources].mean(axis=0)
    # Both ramps face one training spectrum, so that no node is dead.
    faced = statistics.values[rng.integers(count, size=GATES), sources]
    slopes = np.where(faced >= thresholds, GATE_SLOPE, -GATE_SLOPE).astype(np.float32)
    return statistics.then(Gates(sources, slopes, 0.5 - slopes * thresholds))


def _convolutions(view: Chain, rng: Generator) -> Chain:
    """How strongly random shapes of several widths occur in each part of the spectrum."""
    view = view.then(*binning(view.values.shape[1], CONVOLVED_POINTS)).single()
    widest = max(1, view.values.shape[1] // (3 * (TAPS - 1)))
    dilations = tuple(np.unique(np.geomspace(1, widest, DILATIONS).astype(int)).tolist())
    kernels = _normal(rng, len(dilations), KERNELS, TAPS)
    kernels -= kernels.mean(axis=2, keepdims=True)
    return view.then(Convolutions(kernels, dilations, SEGMENTS)).autoscaled(0.5).then(Tanh())
