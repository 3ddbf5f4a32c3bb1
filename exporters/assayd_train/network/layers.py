"""The layers of a broad network, with their parameters fixed. Each maps `[spectra, inputs]` to
`[spectra, outputs]` in the precision of its input: float32 in a search, float64 as the reference.

`export/translate.py` holds the ONNX form of each. No layer has a hard threshold, since rounding
would flip it and the graph would then disagree with the reference.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from assayd.arrays import Floats, Integers
from assayd.preprocessing.steps import Step


@dataclass(frozen=True, eq=False)
class Rescale:
    """`(input - centre) * factor`."""

    centre: Floats
    factor: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return (inputs - self.centre.astype(inputs.dtype)) * self.factor.astype(inputs.dtype)


@dataclass(frozen=True, eq=False)
class Dense:
    weights: Floats  # [inputs, outputs]
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        outputs = inputs @ self.weights.astype(inputs.dtype, copy=False)
        outputs += self.bias
        return outputs


@dataclass(frozen=True, eq=False)
class Sparse:
    """Like `Dense`, where each output sees only a few inputs."""

    sources: Integers  # [few, outputs]
    weights: Floats  # [few, outputs]
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        weights = self.weights.astype(inputs.dtype)
        outputs: Floats = (inputs.take(self.sources, axis=1) * weights).sum(axis=1)
        outputs += self.bias
        return outputs


@dataclass(frozen=True, eq=False)
class Tanh:
    def __call__(self, inputs: Floats) -> Floats:
        return np.tanh(inputs)


@dataclass(frozen=True, eq=False)
class Enhance:
    """The inputs, and beside them broad learning's enhancement nodes."""

    weights: Floats  # [inputs, nodes]
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return np.hstack([inputs, np.tanh(Dense(self.weights, self.bias)(inputs))])


@dataclass(frozen=True, eq=False)
class Bands:
    """The mean, then the mean magnitude, then the variance of each band `[start, stop)`."""

    starts: Integers
    stops: Integers

    def __call__(self, inputs: Floats) -> Floats:
        def band_means(values: Floats) -> Floats:
            running = np.zeros((len(values), values.shape[1] + 1))
            np.cumsum(values, axis=1, out=running[:, 1:])
            sums = running.take(self.stops, axis=1) - running.take(self.starts, axis=1)
            means: Floats = sums / (self.stops - self.starts)
            return means

        mean = band_means(inputs)
        return np.hstack([mean, band_means(np.abs(inputs)), band_means(inputs**2) - mean**2])


@dataclass(frozen=True, eq=False)
class Gates:
    """Each output is the soft AND of two steep ramps from 0 to 1, each on one input."""

    sources: Integers  # [2, outputs]
    slopes: Floats  # [2, outputs]
    offsets: Floats  # [2, outputs]

    def __call__(self, inputs: Floats) -> Floats:
        ramps = inputs.take(self.sources, axis=1)
        ramps *= self.slopes
        ramps += self.offsets
        np.clip(ramps, 0, 1, out=ramps)
        return ramps[:, 0] * ramps[:, 1]


@dataclass(frozen=True, eq=False)
class Convolutions:
    """Dilated kernels run along the input; gives the root of each one's energy in each segment."""

    kernels: Floats  # [dilations, kernels, taps]
    dilations: tuple[int, ...]
    segments: int

    def segment_width(self, points: int, dilation: int) -> int:
        return int(points - (self.kernels.shape[2] - 1) * dilation) // self.segments

    def __call__(self, inputs: Floats) -> Floats:
        # A few rows at a time, so that the responses stay in the processor's cache.
        parts = [self._energies(inputs[row : row + 8]) for row in range(0, len(inputs), 8)]
        return np.sqrt(np.vstack(parts))

    def _energies(self, inputs: Floats) -> Floats:
        energies = []
        for kernels, dilation in zip(self.kernels, self.dilations, strict=True):
            width = self.segment_width(inputs.shape[1], dilation)
            starts = range(0, kernels.shape[1] * dilation, dilation)
            taps = np.stack([inputs[:, at : at + width * self.segments] for at in starts], axis=1)
            responses = kernels.astype(inputs.dtype) @ taps
            np.abs(responses, out=responses)
            means = responses.reshape(-1, width) @ np.full(width, 1 / width, inputs.dtype)
            energies.append(means.reshape(len(inputs), -1))
        return np.hstack(energies)


Layer: TypeAlias = Step | Rescale | Dense | Sparse | Tanh | Enhance | Bands | Gates | Convolutions
