"""Whether new images differ from the training images mainly in exposure or in stain."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from klgui.core.diagnostics import Diagnostic, SetOption, warning
from klgui.core.progress import Progress
from klgui.data.images.settings import EVEN_OUT
from klgui.features.batch import Batch
from klgui.features.pixels import Decoded, decoded
from klgui.models.novelty import NoveltyDetector

_MOST_IMAGES = 24
_NEARLY = 1.2  # exposure is the simpler cause, so it may leave this much more distance than stain
_DARK = 8  # added before a logarithm


def lighting_advice(novelty: NoveltyDetector, batch: Batch, profiles: np.ndarray) -> Iterator[Diagnostic]:
    """Some images get the training images' usual exposure, or their stain, and are measured again.

    That is the main difference if it takes away half of their squared distance, and most are no longer far.
    """
    pixels = novelty.extractors[0]
    if EVEN_OUT.read(pixels.settings):
        return
    channels, some = len(pixels.dimensions), batch.spread(_MOST_IMAGES)
    usual, own = (np.nanmedian(each[:, :channels], axis=0) for each in (novelty.profiles, profiles))
    (dark, light), (own_dark, own_light) = (np.log(each[:, [0, -1]].T + _DARK) for each in (usual, own))
    depth = (light - dark) / np.maximum(own_light - own_dark, 0.05)
    changes: dict[str, Any] = {
        "": lambda values: values,
        "exposure": lambda values: values * usual.mean() / max(own.mean(), 1.0),
        "stain": lambda values: np.exp(light - (own_light - np.log(values + _DARK)) * depth) - _DARK,
    }
    images = some.map(lambda picture: decoded(picture, pixels.settings), Progress())
    left = {}
    for name, change in changes.items():
        changed = [Decoded(change(values).clip(0, 255).astype(np.float32)) for values in images]
        left[name] = float(np.median(novelty.novelty_score(np.array(list(map(novelty.profile, changed))))))
    how = "exposure" if left["exposure"] <= _NEARLY * left["stain"] else "stain"
    if left[how] ** 2 < min(left[""] ** 2 / 2, 1):
        text = f"These images differ from the training images mainly in {how}, which can be evened out."
        fix = SetOption(EVEN_OUT.key, (how,), advice="Train again with {flag}.")
        yield warning("other_lighting", text, fix)
