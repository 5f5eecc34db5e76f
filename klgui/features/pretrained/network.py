"""The network: twelve transformer layers over an image's patches of 14 by 14 pixels."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

PATCH, GRID = 14, 9
SIDE = PATCH * GRID
WIDTH, HEADS, LAYERS = 384, 6, 12

_MEAN, _SPREAD = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)  # ImageNet's
_EPSILON = 1e-6
Operand = str | np.ndarray  # the name of an earlier result, or constants
INPUT = "input"
FUSED = "com.microsoft"  # the runtime's own operators, which save passes over memory


class Graph:
    """A computation written down step by step, for ONNX Runtime to run."""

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


@dataclass(frozen=True, eq=False)
class Network:
    patches: np.ndarray  # (values of a patch, WIDTH)
    first: np.ndarray  # (WIDTH,) the class token with its position
    positions: np.ndarray  # (side, side, WIDTH), with the patches' bias
    layers: Callable[[np.ndarray], np.ndarray]  # on shape (images, tokens, WIDTH)

    def tokens(self, images: np.ndarray) -> np.ndarray:
        """From `prepared` images to shape (images, tokens, WIDTH): the class token, then row by row."""
        count, rows, columns = len(images), images.shape[1] // PATCH, images.shape[2] // PATCH
        patches = images.reshape(count, rows, PATCH, columns, PATCH, 3).transpose(0, 1, 3, 5, 2, 4)
        tokens = np.tile(_start(self, rows, columns), (count, 1, 1))
        flat = patches.reshape(count * rows * columns, -1)
        tokens[:, 1:] += (flat @ self.patches).reshape(count, -1, WIDTH)
        return self.layers(tokens)

    def embed(self, images: np.ndarray) -> np.ndarray:
        """Shape (images, 2, WIDTH): the class token, and the mean patch token."""
        final = self.tokens(images)
        return np.stack([final[:, 0], final[:, 1:].mean(1)], axis=1)


@lru_cache(maxsize=64)
def _start(network: Network, rows: int, columns: int) -> np.ndarray:
    down, across = (_bicubic(len(network.positions), count) for count in (rows, columns))
    grid = np.einsum("ia,jb,abw->ijw", down, across, network.positions, optimize=True)
    return np.vstack([network.first, grid.reshape(-1, WIDTH)]).astype(np.float32)


def prepared(pixels: np.ndarray, rows: int = GRID, columns: int = GRID) -> np.ndarray:
    """From (height, width, 1 or 3) on a 0-255 scale, stretched to so many patches. Transparent is neutral."""
    size = PATCH * columns, PATCH * rows
    planes = np.ascontiguousarray(np.moveaxis(np.where(np.isnan(pixels), _MEAN[1], pixels), 2, 0))
    resized = [np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BICUBIC)) for plane in planes]
    return (np.dstack(resized).clip(0, 255) - _MEAN) / _SPREAD


@lru_cache(maxsize=1)
def load_network(path: Path) -> Network:
    from safetensors.numpy import load_file

    stored = load_file(path)
    positions = stored["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    projection = "embeddings.patch_embeddings.projection"
    return Network(
        np.ascontiguousarray(stored[f"{projection}.weight"].reshape(WIDTH, -1).T),
        stored["embeddings.cls_token"][0, 0] + positions[0],
        positions[1:].reshape(side, side, -1) + stored[f"{projection}.bias"],
        _layers(stored).compiled(),
    )


def _layers(stored: Mapping[str, np.ndarray]) -> Graph:
    """In single precision: 8-bit products save only a fifth of the time, at a cosine down to 0.91."""
    graph = Graph()

    def normalised(tokens: str, name: str) -> str:
        scales, shifts = stored[f"{name}.weight"], stored[f"{name}.bias"]
        return graph.add("LayerNormalization", tokens, scales, shifts, epsilon=_EPSILON)

    def product(tokens: str, name: str) -> str:
        return graph.add("MatMul", tokens, stored[f"{name}.weight"].T)

    def added(tokens: str, update: str, name: str, scales: np.ndarray) -> str:
        update = graph.add("MatMul", update, stored[f"{name}.weight"].T * scales)
        return graph.add("Add", tokens, graph.add("Add", update, stored[f"{name}.bias"] * scales))

    tokens = INPUT
    for at in (f"encoder.layer.{number}" for number in range(LAYERS)):
        seen = normalised(tokens, f"{at}.norm1")
        parts = [f"{at}.attention.attention.{name}" for name in ("query", "key", "value")]
        heads, biases = [product(seen, p) for p in parts], np.hstack([stored[f"{p}.bias"] for p in parts])
        attended = graph.add("MultiHeadAttention", *heads, biases, domain=FUSED, num_heads=HEADS)
        tokens = added(tokens, attended, f"{at}.attention.output.dense", stored[f"{at}.layer_scale1.lambda1"])
        wide = product(normalised(tokens, f"{at}.norm2"), f"{at}.mlp.fc1")
        wide = graph.add("FastGelu", wide, stored[f"{at}.mlp.fc1.bias"], domain=FUSED)
        tokens = added(tokens, wide, f"{at}.mlp.fc2", stored[f"{at}.layer_scale2.lambda1"])
    normalised(tokens, "layernorm")
    return graph


def _bicubic(old: int, new: int) -> np.ndarray:
    """Shape (new, old): Keys' cubic with a = -0.75 and no smoothing, as the network was trained with."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    gap = np.abs(centres[:, None] - np.arange(old))
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    return np.where(gap <= 1, near, np.where(gap < 2, far, 0.0))
