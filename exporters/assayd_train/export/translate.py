"""The ONNX form of each layer.

Views run in float64, since a derivative or a centring of a large, smooth signal would lose its
digits in float32. The nodes that follow run in the graph's precision.
"""

from typing import assert_never

import numpy as np
from numpy.typing import DTypeLike

from assayd.preprocessing.steps import TINY, Bin, Derivative, Snv, UnitPower
from assayd_train.export.graph import Graph, Tensor
from assayd_train.network.layers import (
    Bands,
    Convolutions,
    Dense,
    Enhance,
    Gates,
    Layer,
    Rescale,
    Sparse,
    Tanh,
)
from assayd_train.network.member import Network


def to_onnx(network: Network, points: int, gain: float, precision: DTypeLike) -> bytes:
    """A graph whose outputs are the calibrated `probabilities`, then the `scores` behind them."""
    graph = Graph(precision)

    def apply(layer: Layer, value: tuple[Tensor, int]) -> tuple[Tensor, int]:
        tensor, width = value
        return translate(graph, layer, tensor, width), layer(np.ones((1, width))).shape[1]

    members = network.walk((graph.cast(graph.input, np.float64), points), apply)
    joined = graph.op("Concat", *(graph.cast(tensor, np.float64) for tensor, _ in members), axis=1)
    by_member = graph.reshape(joined, len(members), members[0][1])
    shares = graph.op("Softmax", graph.op("Mul", by_member, gain), axis=2)
    probabilities, scores = (
        graph.op("ReduceMean", each, axes=[1], keepdims=0) for each in (shares, by_member)
    )
    outputs = [("probabilities", probabilities), ("scores", scores)]
    return graph.serialize(points, members[0][1], outputs)


def translate(graph: Graph, layer: Layer, x: Tensor, width: int) -> Tensor:
    """Add `layer` to the graph, for an input `x: [batch, width]`."""
    op = graph.op
    match layer:
        case Bin():
            runs = width // layer.width
            whole = graph.slice(x, 0, runs * layer.width) if width % layer.width else x
            return _run_means(graph, whole, runs, layer.width)
        case Snv():
            return translate(graph, UnitPower(), op("Sub", x, op("ReduceMean", x, axes=[1])), width)
        case UnitPower():
            power = op("ReduceMean", op("Mul", x, x), axes=[1])
            return op("Div", x, op("Sqrt", op("Add", power, TINY)))
        case Derivative():
            return _derivative(graph, layer, x, width)
        case Rescale():
            return op("Mul", op("Sub", x, layer.centre), layer.factor)
        case Dense():
            if layer.weights.dtype == np.float32:
                x = graph.cast(x, graph.precision)
            # Outputs by inputs: with few outputs, long rows are much faster to go through.
            return op("Gemm", x, layer.weights.T, layer.bias, transB=1)
        case Sparse():
            picked = op("Gather", graph.cast(x, graph.precision), layer.sources, axis=1)
            terms = op("Mul", picked, layer.weights)
            return op("Add", op("ReduceSum", terms, [1], keepdims=0), layer.bias)
        case Tanh():
            return op("Tanh", x)
        case Enhance():
            x = graph.cast(x, graph.precision)
            nodes = op("Tanh", translate(graph, Dense(layer.weights, layer.bias), x, width))
            return op("Concat", x, nodes, axis=1)
        case Bands():
            return _bands(graph, layer, x)
        case Gates():
            picked = op("Gather", graph.cast(x, graph.precision), layer.sources, axis=1)
            ramps = op("Clip", op("Add", op("Mul", picked, layer.slopes), layer.offsets), 0.0, 1.0)
            both = op("Mul", graph.slice(ramps, 0, 1), graph.slice(ramps, 1, 2))
            return graph.reshape(both, layer.sources.shape[1])
        case Convolutions():
            return _convolutions(graph, layer, x, width)
        case _:
            assert_never(layer)


def _run_means(graph: Graph, x: Tensor, runs: int, length: int) -> Tensor:
    return graph.op("ReduceMean", graph.reshape(x, runs, length), axes=[2], keepdims=0)


def _derivative(graph: Graph, layer: Derivative, x: Tensor, width: int) -> Tensor:
    """onnxruntime has no float64 Conv, so each pair of blocks is multiplied by a band matrix."""
    size, outputs = layer.window - 1, width - layer.window + 1
    count = -(-outputs // size)
    band = np.zeros((2 * size, size))
    for column in range(size):
        band[column : column + layer.window, column] = layer.kernel
    padded = graph.op("Pad", x, [0, 0, 0, (count + 1) * size - width])
    blocks = graph.reshape(padded, count + 1, size)
    halves = graph.slice(blocks, 0, count), graph.slice(blocks, 1, count + 1)
    filtered = graph.op("MatMul", graph.op("Concat", *halves, axis=2), band)
    return graph.slice(graph.reshape(filtered, count * size), 0, outputs)


def _bands(graph: Graph, layer: Bands, x: Tensor) -> Tensor:
    op = graph.op

    def band_means(values: Tensor) -> Tensor:
        running = op("CumSum", op("Pad", values, [0, 1, 0, 0]), 1)
        ends = (op("Gather", running, at, axis=1) for at in (layer.stops, layer.starts))
        return op("Mul", op("Sub", *ends), 1 / (layer.stops - layer.starts))

    mean = band_means(x)
    variance = op("Sub", band_means(op("Mul", x, x)), op("Mul", mean, mean))
    return op("Concat", mean, band_means(op("Abs", x)), variance, axis=1)


def _convolutions(graph: Graph, layer: Convolutions, x: Tensor, width: int) -> Tensor:
    x = graph.reshape(graph.cast(x, graph.precision), 1, width)
    energies = []
    for kernels, dilation in zip(layer.kernels, layer.dilations, strict=True):
        length = layer.segment_width(width, dilation)
        starts = range(0, kernels.shape[1] * dilation, dilation)
        span = length * layer.segments
        if graph.precision == np.float32:
            covered = graph.slice(x, 0, starts[-1] + span, axis=2)
            responses = graph.op("Conv", covered, kernels[:, None], dilations=[dilation])
        else:
            taps = (graph.slice(x, start, start + span, axis=2) for start in starts)
            responses = graph.op("MatMul", kernels, graph.op("Concat", *taps, axis=1))
        sizes = graph.op("Abs", responses)
        energies.append(_run_means(graph, sizes, len(kernels) * layer.segments, length))
    return graph.op("Sqrt", graph.op("Concat", *energies, axis=1))
