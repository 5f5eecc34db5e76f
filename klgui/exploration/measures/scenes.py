"""The playground's ready scenes. Each finding is computed from the shapes as they now are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from klgui.densities.histogram import common_refinement
from klgui.exploration.measures.approximations import Estimates
from klgui.exploration.measures.shapes import (
    CENTRES,
    EDGES,
    Shape,
    drawn,
    overlap,
    share_in_empty_bins,
    triangles,
    value_of,
)

_USUAL = ("kl", "kl-reverse", "js", "emd")
_ON_TRIANGLES = ("kl", "kl-symmetric", "js", "js-root", "emd", "hellinger")


@dataclass(frozen=True)
class Scene:
    title: str
    lesson: str
    shapes: tuple[Shape, ...]
    finding: Callable[[Sequence[Shape], float], str]  # of the shapes and the smoothing
    measures: tuple[str, ...] = _USUAL
    shows: Literal["curves", "triangles", "approximations"] = "curves"


def figure(value: float) -> str:
    """Three significant digits, with no exponent for the values that people meet."""
    if abs(value) < 5e-4:
        return "0"
    if abs(value) >= 1e6:
        return f"{value:.1e}".replace("e+0", "e").replace("e+", "e")
    return f"{value:,.{int(np.clip(2 - np.floor(np.log10(abs(value))), 0, 3))}f}"


def _overlap(shapes: Sequence[Shape], smoothing: float) -> str:
    return f"A and B have {overlap(*shapes):.0%} of their area in common"


def _asymmetry(shapes: Sequence[Shape], smoothing: float) -> str:
    there, back = (figure(value_of(name, shapes[0], shapes[1], smoothing)) for name in ("kl", "kl-reverse"))
    if there == back:
        return f"Here KL happens to be {there} nats in both directions"
    return f"KL is {there} nats from A to B, but {back} from B to A"


def _empty_bin(shapes: Sequence[Shape], smoothing: float) -> str:
    a, b = shapes
    share, kl = share_in_empty_bins(a, b), figure(value_of("kl", a, b, smoothing))
    if share < 5e-4:
        return f"B leaves none of A's bins empty, and KL is {kl} nats"
    if smoothing:
        return f"Smoothing takes KL from {figure(value_of('kl', a, b, 0))} nats to {kl}"
    return f"{share:.0%} of A lies where B is empty, and KL is {kl} nats"


def _saturation(shapes: Sequence[Shape], smoothing: float) -> str:
    js, emd = (value_of(name, shapes[0], shapes[1], smoothing) for name in ("js", "emd"))
    if js < 0.99:
        return f"Jensen-Shannon is at {figure(js)} bits; earth mover's is at {figure(emd)}"
    return f"Jensen-Shannon is stuck at 1 bit; earth mover's is at {figure(emd)}"


def _triangle(shapes: Sequence[Shape], smoothing: float) -> str:
    broken = [each for each in triangles(_ON_TRIANGLES, shapes, smoothing) if each.broken]
    if not broken:
        return "Here no measure finds a short cut through B"
    first = broken[0]
    return (
        f"By {first.measure.title}, A to C is {figure(first.direct)} {first.measure.unit}, "
        f"but only {figure(first.detour)} by way of B"
    )


def approximation_finding(found: Estimates) -> str:
    least, most = min(found.values.values()), max(found.values.values())
    if max(most - found.reference, found.reference - least) < max(0.02 * found.reference, 1e-3):
        return f"Every approximation comes close to {figure(found.reference)} nats here"
    return f"KL is {figure(found.reference)} nats; estimates run from {figure(least)} to {figure(most)}"


def _with_gap(shape: Shape, low: float, high: float) -> Shape:
    return drawn(shape.histogram() * ((low > CENTRES) | (high < CENTRES))) or shape


def _in_wider_bins(shape: Shape, width: int) -> Shape:
    fine = shape.histogram()
    (_, coarse), _ = common_refinement((fine, EDGES), (fine.reshape(-1, width).sum(1), EDGES[::width]))
    return drawn(coarse) or shape


def _different_bins(shapes: Sequence[Shape], smoothing: float) -> str:
    kl = figure(value_of("kl", shapes[0], shapes[1], smoothing))
    return f"On the bins that both can share, KL is {kl} nats"


SCENES = {
    "free": Scene(
        "Free play",
        "Drag, widen, split or redraw either distribution, and watch what each measure makes of it.",
        (Shape(42, 8), Shape(56, 10)),
        _overlap,
    ),
    "asymmetry": Scene(
        "KL's asymmetry",
        "Wide A has values that narrow B finds astonishing, while B has none that surprise A. "
        "Widen B to match, and the two directions agree.",
        (Shape(50, 13), Shape(50, 5)),
        _asymmetry,
    ),
    "empty-bin": Scene(
        "An empty bin",
        "B is A with two bins emptied. Only a tiny offset keeps KL finite, so those bins rule it. "
        "Raise the smoothing to tame them.",
        (Shape(50, 12), _with_gap(Shape(50, 12), 54, 56)),
        _empty_bin,
    ),
    "bins": Scene(
        "Different bins",
        "B is A counted in bins ten times as wide. Each wide bin is spread evenly over the narrow ones, "
        "so the two can still be compared.",
        (Shape(50, 12), _in_wider_bins(Shape(50, 12), 10)),
        _different_bins,
    ),
    "saturation": Scene(
        "Saturation",
        "Once the two no longer overlap, Jensen-Shannon cannot tell near from far. "
        "Drag B to the right: only earth mover's follows.",
        (Shape(20, 3), Shape(48, 3)),
        _saturation,
        ("js", "emd", "hellinger", "l1"),
    ),
    "triangle": Scene(
        "Broken triangle",
        "With a metric, a detour is never shorter than the direct way. "
        "KL and Jensen-Shannon make no such promise.",
        (Shape(42, 9), Shape(50, 9), Shape(58, 9)),
        _triangle,
        _ON_TRIANGLES,
        "triangles",
    ),
    "mixtures": Scene(
        "Mixtures",
        "KL between mixtures has no formula, so it is approximated. "
        "Give both a split of 60, and the cheap ways become good.",
        (Shape(46, 6, 20), Shape(54, 8, 26)),
        lambda shapes, smoothing: "Estimating KL…",
        (),
        "approximations",
    ),
}
