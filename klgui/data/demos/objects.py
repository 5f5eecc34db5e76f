"""Rendered objects on a turntable. Each palette serves several, so colour alone does not tell them apart.

A solid is a pile of thin slices. Painting them from the bottom up, each in its own number, tells every
pixel the height that it sees, and from that follow its place on the surface and its normal.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from klgui.core.parallel import parallel_map
from klgui.core.progress import Progress
from klgui.data.images.pictures import ArrayPicture
from klgui.data.samples import Sample

SIDE = 64
_CANVAS = 2 * SIDE
_SCALE = 0.4 * _CANVAS  # pixels per unit of length
_SLICES = 240
_SIN, _COS = np.sin(0.4), np.cos(0.4)  # the camera looks down by this angle
_EYE = np.array([0.0, _SIN, _COS])
VIEWS = 24


@dataclass(frozen=True)
class Solid:
    height: float
    outline: tuple[float, ...]  # radii from bottom to top, evenly spaced
    faces: int = 0  # of a prism or pyramid; 0 is round
    hollow: bool = False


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


@dataclass(frozen=True)
class _Surface:
    covered: np.ndarray  # (canvas, canvas); the rest has a row per covered pixel
    turn: np.ndarray  # round the axis, in turns
    rise: np.ndarray  # from 0 at the bottom to 1 at the top
    normal: np.ndarray
    shade: np.ndarray


def render(solid: Solid, texture: np.ndarray, views: int, random: np.random.Generator) -> list[np.ndarray]:
    """Views all round, each in its own light. The texture is (rise, turn, RGB), from 0 to 1."""
    backdrop = _backdrop(solid)
    period = views // solid.faces if solid.faces else 1  # after so many views the shape repeats
    surfaces = [_surface(solid, 2 * np.pi * view / views) for view in range(period)]
    rows, columns, _ = texture.shape
    images = []
    for view in range(views):
        surface = surfaces[view % period]
        row, column = surface.rise * (rows - 1), (surface.turn - view / views) * columns
        places = row.astype(int) * columns + np.floor(column).astype(int) % columns
        paint = texture.reshape(-1, 3).take(places, 0)
        lamp = _unit(np.array([random.uniform(-1.2, 1.2), random.uniform(0.5, 1.2), 1.0]))
        matt = (0.32 + 0.75 * np.maximum(surface.normal @ lamp, 0)) * surface.shade
        gloss = np.maximum(surface.normal @ _unit(lamp + _EYE), 0.5) ** 40 * surface.shade
        canvas = backdrop.copy()
        canvas[surface.covered] = (255 * (paint * matt[:, None] + 0.3 * gloss[:, None])).clip(0, 255)
        images.append(_photographed(canvas, random))
    return images


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def _screen_row(solid: Solid, rise: np.ndarray | float) -> np.ndarray:
    return _CANVAS / 2 - (rise - 0.5) * solid.height * _COS * _SCALE


def _backdrop(solid: Solid) -> np.ndarray:
    down, across = np.indices((_CANVAS, _CANVAS))
    reach = _SCALE * (0.12 + (solid.outline[0] + max(solid.outline)) / 2)
    from_foot = np.hypot(across - _CANVAS / 2, (down - _screen_row(solid, 0.0)) / _SIN) / reach
    light = (0.6 + 0.6 * down / _CANVAS) * (1 - 0.65 * np.exp(-(from_foot**4)))
    return (light[..., None] * (58, 62, 72)).astype(np.uint8)


def _surface(solid: Solid, angle: float) -> _Surface:
    rises = np.linspace(0, 1, _SLICES)
    radii = np.interp(rises, np.linspace(0, 1, len(solid.outline)), solid.outline)
    radii = np.convolve(np.pad(radii, 10, "reflect", reflect_type="odd"), np.ones(21) / 21, "valid")
    corners = angle + np.linspace(0, 2 * np.pi, solid.faces or 40, endpoint=False)
    ring = _SCALE * np.column_stack([np.sin(corners), np.cos(corners) * _SIN])
    numbers = Image.new("L", (_CANVAS, _CANVAS))
    draw = ImageDraw.Draw(numbers)
    for number, (radius, row) in enumerate(zip(radii, _screen_row(solid, rises), strict=True), 1):
        draw.polygon((radius * ring + (_CANVAS / 2, row)).ravel().tolist(), fill=number)

    covered = np.asarray(numbers) > 0
    level = np.asarray(numbers)[covered] - 1
    down, across = np.nonzero(covered)
    x = (across + 0.5 - _CANVAS / 2) / _SCALE
    on_top = level == _SLICES - 1
    z = (down + 0.5 - _screen_row(solid, rises[level])) / (_SCALE * _SIN)
    if not solid.faces:  # exact, where whole pixels would leave steps
        z = np.where(on_top, z, np.copysign(np.sqrt(np.maximum(radii[level] ** 2 - x**2, 0)), z))
    bearing = facing = np.arctan2(x, z)
    if solid.faces:
        wedge = 2 * np.pi / solid.faces
        facing = angle + (np.floor((bearing - angle) / wedge) + 0.5) * wedge
    slope = np.gradient(radii, rises * solid.height)[level]
    normal = np.column_stack([np.sin(facing), -slope, np.cos(facing)])
    normal[on_top] = (0, 1, 0)
    inside = on_top & solid.hollow & (np.hypot(x, z) < radii[-1] - 0.06)
    normal[inside] = np.column_stack([-x, np.full(len(x), 0.1), np.abs(z)])[inside]
    shade = np.where(inside, 0.45, 1.0).astype(np.float32)
    return _Surface(covered, bearing / (2 * np.pi), rises[level], _unit(normal), shade)


def _photographed(canvas: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With a camera's changes of framing, exposure and white balance, and its noise."""
    span = _CANVAS * random.uniform(0.84, 1.0)
    left, top = (_CANVAS - span) * random.uniform(0.1, 0.9, 2)
    box = (left, top, left + span, top + span)
    image = np.asarray(Image.fromarray(canvas).resize((SIDE, SIDE), Image.Resampling.HAMMING, box))
    gain = random.uniform(0.75, 1.15) * random.normal(1.0, 0.04, 3)
    return (image * gain + random.normal(0.0, 2.0, (SIDE, SIDE, 1))).clip(0, 255).astype(np.uint8)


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
