"""A broad network as it is exported: members side by side, whose answers are averaged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from assayd.arrays import Floats
from assayd_train.network.layers import Dense, Layer

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Member:
    """Layers that turn a spectrum into nodes, and the ridge fit from those to class scores."""

    name: str
    layers: tuple[Layer, ...]
    readout: Dense


@dataclass(frozen=True, eq=False)
class Network:
    members: tuple[Member, ...]

    def walk(self, spectra: Value, apply: Callable[[Layer, Value], Value]) -> list[Value]:
        """Each member's output. Leading layers that members share are applied once."""
        reached: dict[tuple[Layer, ...], Value] = {(): spectra}
        paths = [(*member.layers, member.readout) for member in self.members]
        for path in paths:
            for depth, layer in enumerate(path):
                if path[: depth + 1] not in reached:
                    reached[path[: depth + 1]] = apply(layer, reached[path[:depth]])
        return [reached[path] for path in paths]

    def member_scores(self, spectra: Floats) -> Floats:
        """The reference: `[spectra, members, classes]` in float64."""
        outputs = self.walk(spectra.astype(float), lambda layer, values: layer(values))
        return np.stack(outputs, axis=1)

    def scores(self, spectra: Floats) -> Floats:
        scores: Floats = self.member_scores(spectra).mean(axis=1)
        return scores
