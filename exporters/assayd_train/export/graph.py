"""Building an ONNX graph, one operator at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

# onnx's own defaults are newer than onnxruntime loads.
OPSET, IR_VERSION = 17, 8


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: np.dtype[Any]


class Graph:
    def __init__(self, precision: DTypeLike) -> None:
        self.precision = np.dtype(precision)  # of the stages that may run in float32
        self.input = Tensor("spectra", np.dtype(np.float32))
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, operator: str, *inputs: Tensor | ArrayLike, **attributes: Any) -> Tensor:
        """Add an operator. Constant fractions take the type of the input that is a tensor."""
        dtype = next(each.dtype for each in inputs if isinstance(each, Tensor))
        names = [self._name(each, dtype) for each in inputs]
        output = Tensor(f"{operator}_{len(self._nodes)}", dtype)
        self._nodes.append(helper.make_node(operator, names, [output.name], **attributes))
        return output

    def cast(self, tensor: Tensor, dtype: DTypeLike) -> Tensor:
        dtype = np.dtype(dtype)
        if tensor.dtype == dtype:
            return tensor
        return Tensor(
            self.op("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(dtype)).name, dtype
        )

    def slice(self, tensor: Tensor, start: int, stop: int, axis: int = 1) -> Tensor:
        return self.op("Slice", tensor, [start], [stop], [axis])

    def reshape(self, tensor: Tensor, *shape: int) -> Tensor:
        """Reshape all but the batch axis."""
        return self.op("Reshape", tensor, [0, *shape])

    def serialize(self, points: int, classes: int, outputs: Sequence[tuple[str, Tensor]]) -> bytes:
        def described(name: str, width: int) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])

        named = [
            helper.make_node("Identity", [self.cast(tensor, np.float32).name], [name])
            for name, tensor in outputs
        ]
        graph = helper.make_graph(
            [*self._nodes, *named],
            "assayd",
            [described(self.input.name, points)],
            [described(name, classes) for name, _ in outputs],
            self._constants,
        )
        model = helper.make_model(
            graph,
            producer_name="assayd",
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        checker.check_model(model)
        return bytes(model.SerializeToString())

    def _name(self, operand: Tensor | ArrayLike, dtype: np.dtype[Any]) -> str:
        if isinstance(operand, Tensor):
            return operand.name
        array = np.asarray(operand)
        # Weights that are exact in float32 are stored so, and widened when the graph is loaded.
        if array.dtype != np.float32:
            array = array.astype(dtype if array.dtype.kind == "f" else np.int64)
        constant = Tensor(f"constant_{len(self._constants)}", array.dtype)
        self._constants.append(numpy_helper.from_array(array, constant.name))
        return (self.cast(constant, dtype) if array.dtype == np.float32 else constant).name
