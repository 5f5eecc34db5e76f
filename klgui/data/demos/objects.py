"""Rendered objects on a turntable. Each palette serves several, so colour alone does not tell them apart."""

import numpy as np

from klgui.core.parallel import parallel_map
from klgui.core.progress import Progress
from klgui.data.demos.turntable import Solid, render
from klgui.data.images.pictures import ArrayPicture
from klgui.data.samples import Sample

VIEWS = 24

# Ground, pattern, and the badge that shows from one side only.
_PALETTES = {
    "coral": ((232, 93, 74), (250, 236, 208), (38, 110, 130)),
    "sea": ((36, 140, 168), (250, 236, 208), (244, 178, 58)),
    "honey": ((244, 178, 58), (70, 74, 128), (232, 93, 74)),
}
_SPHERE = tuple(np.sqrt(1 - np.linspace(-1, 1, 41) ** 2))
_EGG = tuple(0.62 * radius * (1.15 - 0.3 * place / 40) for place, radius in enumerate(_SPHERE))
_OBJECTS = {
    "blocks/box": (Solid(1.0, (0.76, 0.76), faces=4), "sea", "checks"),
    "blocks/column": (Solid(1.4, (0.52, 0.52), faces=6), "coral", "waves"),
    "blocks/pyramid": (Solid(1.35, (0.85, 0.02), faces=4), "honey", "bands"),
    "blocks/wedge": (Solid(1.1, (0.78, 0.78), faces=3), "coral", "checks"),
    "toys/ball": (Solid(1.44, tuple(0.72 * radius for radius in _SPHERE)), "coral", "spots"),
    "toys/egg": (Solid(1.65, _EGG), "sea", "waves"),
    "toys/skittle": (Solid(1.8, (0.3, 0.44, 0.5, 0.47, 0.36, 0.22, 0.2, 0.3, 0.3, 0.08)), "honey", "spiral"),
    "toys/top": (Solid(1.6, (0.02, 0.22, 0.5, 0.78, 0.8, 0.5, 0.12, 0.1, 0.1)), "sea", "spiral"),
    "vessels/bottle": (Solid(1.75, (0.45, 0.46, 0.46, 0.46, 0.46, 0.4, 0.18, 0.16, 0.18)), "sea", "spots"),
    "vessels/can": (Solid(1.35, (0.52, 0.52)), "coral", "spiral"),
    "vessels/cup": (Solid(1.2, (0.36, 0.52, 0.6, 0.64, 0.66), hollow=True), "honey", "spots"),
    "vessels/vase": (Solid(1.6, (0.3, 0.5, 0.62, 0.6, 0.44, 0.26, 0.4), hollow=True), "honey", "waves"),
}


def objects(progress: Progress) -> list[Sample]:
    def views(numbered: tuple[int, str]) -> list[Sample]:
        seed, label = numbered
        solid, palette, pattern = _OBJECTS[label]
        images = render(solid, _texture(palette, pattern), VIEWS, np.random.default_rng(seed))
        return [
            Sample(f"{label} at {view * 360 // VIEWS}°", ArrayPicture(image), {"object": label})
            for view, image in enumerate(images)
        ]

    return [one for made in parallel_map(views, list(enumerate(_OBJECTS)), progress) for one in made]


def _texture(palette: str, pattern: str) -> np.ndarray:
    rise, turn = np.meshgrid(np.linspace(0, 1, 128), np.linspace(0, 1, 256), indexing="ij")

    def wave(cycles: np.ndarray) -> np.ndarray:
        return np.sin(2 * np.pi * cycles)

    fields = {
        "bands": wave(5 * rise) - 0.4,
        "checks": wave(8 * turn) * wave(2 * rise) - 0.15,
        "spiral": wave(6 * turn + 3 * rise) - 0.4,
        "spots": wave(6 * turn) * wave(2.5 * rise) - 0.5,
        "waves": wave(4 * rise + 0.25 * wave(8 * turn)) - 0.45,
    }
    ground, ink, badge = np.array(_PALETTES[palette], np.float32) / 255
    inked = (0.5 + 5 * fields[pattern]).clip(0, 1)[..., None] * (rise < 0.97)[..., None]
    texture = ground + inked * (ink - ground)
    from_badge = np.hypot((turn - 0.375) / 0.11, (rise - 0.42) / 0.24)
    texture[from_badge < 1.0] = ink
    texture[from_badge < 0.82] = badge
    return texture.astype(np.float32)
