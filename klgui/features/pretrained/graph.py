"""A computation written down step by step, for ONNX Runtime to run."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

Operand = str | np.ndarray  # the name of an earlier result, or constants
INPUT = "input"
FUSED = "com.microsoft"  # the runtime's own operators, which save passes over memory


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """The name of the step's result."""
        from onnx.helper import make_node

        name = f"step{len(self._nodes)}"
        self._nodes.append(make_node(operator, [self._name(x) for x in operands], [name], **attributes))
        return name

    def _name(self, operand: Operand) -> str:
        from onnx.numpy_helper import from_array

        if isinstance(operand, str):
            return operand
        self._constants.append(from_array(operand.astype(np.float32), f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def compiled(self) -> Callable[[np.ndarray], np.ndarray]:
        """From `INPUT` to the last step's result, in the calling thread. Threads may share it."""
        # Otherwise the runtime reports its use to its maker. It reads this when it is loaded.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from onnx import TensorProto, helper

        onnxruntime.disable_telemetry_events()
        first, last = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)]
            for name in (INPUT, self._nodes[-1].output[0])
        )
        model = helper.make_model(
            helper.make_graph(self._nodes, "network", first, last, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
            ir_version=9,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return lambda values: session.run(None, {INPUT: values})[0]
