"""The network in NumPy: twelve transformer layers over an image's patches of 14 by 14 pixels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

PATCH, GRID = 14, 9
SIDE = PATCH * GRID
WIDTH, HEADS, LAYERS = 384, 6, 12

_TOKENS = GRID**2 + 1
_MEAN, _SPREAD = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)  # ImageNet's
_EPSILON = 1e-6

Linear = tuple[np.ndarray, np.ndarray]  # weights of shape (inputs, outputs), and biases


@dataclass(frozen=True, eq=False)
class _Layer:
    """The scales before and after each product are folded into its weights."""

    to_heads: Linear
    from_heads: Linear
    widen: Linear
    narrow: Linear


@dataclass(frozen=True, eq=False)
class Network:
    patches: np.ndarray  # (values of a patch, WIDTH)
    start: np.ndarray  # (tokens, WIDTH): the class token, the biases and the positions
    layers: tuple[_Layer, ...]
    last: Linear  # the last normalisation's scales and shifts

    def embed(self, images: np.ndarray) -> np.ndarray:
        """From `prepared` images to shape (images, 2, WIDTH): the class token, and the mean patch token."""
        count = len(images)
        patches = images.reshape(count, GRID, PATCH, GRID, PATCH, 3).transpose(0, 1, 3, 5, 2, 4)
        tokens = np.tile(self.start, (count, 1, 1))
        tokens[:, 1:] += (patches.reshape(count * GRID**2, -1) @ self.patches).reshape(count, -1, WIDTH)
        rows = tokens.reshape(-1, WIDTH)
        for layer in self.layers:
            rows += _linear(_attended(_linear(_normalised(rows), layer.to_heads), count), layer.from_heads)
            rows += _linear(_twice_gelu(_normalised(rows) @ layer.widen[0], layer.widen[1]), layer.narrow)
        final = (_normalised(rows) * self.last[0] + self.last[1]).reshape(count, -1, WIDTH)
        return np.stack([final[:, 0], final[:, 1:].mean(1)], axis=1)


def prepared(pixels: np.ndarray) -> np.ndarray:
    """From (height, width, 1 or 3) on a 0-255 scale to (SIDE, SIDE, 3), stretched. Transparent is neutral."""
    size, planes = (SIDE, SIDE), np.moveaxis(np.where(np.isnan(pixels), _MEAN[1], pixels), 2, 0)
    resized = [
        Image.fromarray(np.ascontiguousarray(p)).resize(size, Image.Resampling.BICUBIC) for p in planes
    ]
    return (np.dstack(list(map(np.asarray, resized))).clip(0, 255) - _MEAN) / _SPREAD


@lru_cache(maxsize=1)
def load_network(path: Path) -> Network:
    from safetensors.numpy import load_file

    stored = load_file(path)

    def pair(name: str) -> Linear:
        return stored[f"{name}.weight"].T, stored[f"{name}.bias"]

    def after_norm(norm: Linear, weights: np.ndarray, biases: np.ndarray) -> Linear:
        return np.ascontiguousarray(norm[0][:, None] * weights), norm[1] @ weights + biases

    def layer(at: str) -> _Layer:
        query, key, value = (pair(f"{at}.attention.attention.{name}") for name in ("query", "key", "value"))
        query = query[0] / (WIDTH / HEADS) ** 0.5, query[1] / (WIDTH / HEADS) ** 0.5
        out, narrow = pair(f"{at}.attention.output.dense"), pair(f"{at}.mlp.fc2")
        first, second = stored[f"{at}.layer_scale1.lambda1"], stored[f"{at}.layer_scale2.lambda1"]
        return _Layer(
            after_norm(pair(f"{at}.norm1"), *map(np.hstack, zip(query, key, value, strict=True))),
            (np.ascontiguousarray(out[0] * first), out[1] * first),
            after_norm(pair(f"{at}.norm2"), *pair(f"{at}.mlp.fc1")),
            (np.ascontiguousarray(narrow[0] * second / 2), narrow[1] * second),
        )

    positions = stored["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    shrink = _bicubic(side, GRID)
    grid = np.einsum("ia,jb,abw->ijw", shrink, shrink, positions[1:].reshape(side, side, -1), optimize=True)
    projection = "embeddings.patch_embeddings.projection"
    start = [
        stored["embeddings.cls_token"][0] + positions[0],
        grid.reshape(-1, WIDTH) + stored[f"{projection}.bias"],
    ]
    return Network(
        np.ascontiguousarray(stored[f"{projection}.weight"].reshape(WIDTH, -1).T),
        np.vstack(start).astype(np.float32),
        tuple(layer(f"encoder.layer.{number}") for number in range(LAYERS)),
        pair("layernorm"),
    )


def _bicubic(old: int, new: int) -> np.ndarray:
    """Shape (new, old): Keys' cubic with a = -0.75 and no smoothing, as the network was trained with."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    gap = np.abs(centres[:, None] - np.arange(old))
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    return np.where(gap <= 1, near, np.where(gap < 2, far, 0.0))


def _linear(rows: np.ndarray, linear: Linear) -> np.ndarray:
    result = rows @ linear[0]
    result += linear[1]
    return result


def _normalised(rows: np.ndarray) -> np.ndarray:
    centred = rows - (rows @ np.full(WIDTH, 1 / WIDTH, np.float32))[:, None]
    centred *= ((np.vecdot(centred, centred) / WIDTH + _EPSILON) ** -0.5)[:, None]
    return centred


def _attended(heads: np.ndarray, count: int) -> np.ndarray:
    """`heads` has shape (images x tokens, 3 x WIDTH): queries, keys and values."""
    queries, keys, values = heads.reshape(count, _TOKENS, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
    result = np.empty((count, _TOKENS, HEADS, WIDTH // HEADS), np.float32)
    for image in range(count):
        # Keys down and queries across, since NumPy reduces over rows faster than along them.
        weights = keys[image] @ queries[image].swapaxes(1, 2)
        weights -= weights.max(1, keepdims=True)
        np.exp(np.maximum(weights, -60, out=weights), out=weights)
        weights /= weights.sum(1, keepdims=True)
        np.matmul(weights.swapaxes(1, 2), values[image], out=result[image].swapaxes(0, 1))
    return result.reshape(-1, WIDTH)


def _twice_gelu(rows: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """In place, by the usual tanh form: erf would take a third of the time of the whole network."""
    for start in range(0, len(rows), 41):  # a block that stays in the processor's cache
        block = rows[start : start + 41]
        block += biases
        inner = block * block
        inner *= 0.035677408
        inner += 0.797884561
        inner *= block
        np.tanh(inner, out=inner)
        inner += 1
        block *= inner
    return rows
