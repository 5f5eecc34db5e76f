"""What pulled a sample each way: as bars, and as the parts of its image."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from klgui.classifiers.declaration import Contributions
from klgui.core.text import called, levels
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.saliency import PullMap
from klgui.figures.bars import Bar, bar_list
from klgui.figures.chart import (
    INK,
    Axis,
    Bitmap,
    Boxes,
    Chart,
    Line,
    Listing,
    Mark,
    Panel,
    Pointer,
    Rule,
    Styled,
    Table,
    tinted,
)
from klgui.figures.histograms import Party
from klgui.figures.pictures import to_rgba
from klgui.ui.explanation.explainer import Explainer

PICTURE = "Parts that pulled each way"  # the accessible name of every view of them
_MOST_BARS = 20
_MOST_NAMED = 4
_TINT_SIDE = 256  # pixels


def pulls_chart(shares: Contributions | None, parties: tuple[Party, Party]) -> Chart | None:
    """Positive values pull right, towards the first party. The window shows as many as fit."""
    if shares is None or not shares.titles:
        return None
    (right, left), pulls = parties, list(zip(shares.titles, shares.values.tolist(), strict=True))

    def tip(pointer: Pointer) -> str:
        if pointer.target is None:
            return ""
        title, value = pulls[pointer.target]
        return f"{title}: {abs(value):.3g} towards {called(parties[value <= 0].label)}"

    bars = [Bar(title, value, colour=parties[value <= 0].colour) for title, value in pulls[:_MOST_BARS]]
    legend = [Boxes([], party.colour, _towards(party)) for party in (left, right)]
    listing = Listing(heights=(17, 26), columns=(), cut=True)
    panel, longest = bar_list(bars, "Pull", listing, further=legend), float(np.abs(shares.values).max()) or 1
    ends = Styled(f"← {called(left.label)}", left.colour), Styled(f"{called(right.label)} →", right.colour)
    across = replace(panel.x, brief=Axis(limits=(-longest, longest), ticks=(), ends=ends))
    return Chart(
        [replace(panel, x=across, aids=[Rule(0)])],
        f"What pulled one sample towards {called(right.label)} (positive) "
        f"or {called(left.label)} (negative).",
        table=lambda: [("part", _heading(parties)), *pulls],
        tip=tip,
    )


def pulled_parts_chart(explainer: Explainer) -> Chart:
    """The image, and beside it a faint copy tinted by the pulls. Hatching marks the rival's parts.

    Where windows vote, each part has the colour of the class that it voted for.
    """
    found = explainer.explanation
    assert found and found.pixels is not None
    pixels, pulls, parties = found.pixels, found.pulls, explainer.parties
    (height, width), choices = pixels.shape[:2], list(map(explainer.party, found.trace.step.choices))
    beside = 1.05 * width, 2.05 * width, height, 0
    faint = to_rgba(140 + 0.45 * pixels.mean(2, keepdims=True))
    marks: list[Mark] = [Bitmap(to_rgba(pixels)), Bitmap(faint, beside)]
    if pulls and pulls.voted is None:
        marks.append(Bitmap(_tint(pulls, parties, width / height), beside))
        if pulls.full:
            marks.append(Boxes([], parties[not found.trace.pair.winner].colour, "unlike the good ones"))
        else:
            marks += [Boxes([], own.colour, _towards(own), hatched=own is parties[1]) for own in parties]
    elif pulls and pulls.voted is not None:
        # The last colour is for -1, and clear.
        tints = [tinted(np.array(0.8), choice.colour) for choice in choices]
        palette = np.array([*tints, (0, 0, 0, 0)], np.uint8)
        marks.append(Bitmap(palette[pulls.voted], beside))
        marks += _leading_votes(pulls.voted, choices)
    if pulls:
        ring = 0.09 * max(width, height) * np.exp(2j * np.pi * np.linspace(0, 1, 33))
        x, y = beside[0] + pulls.peak[0] * width, pulls.peak[1] * height
        marks.append(Line(x + ring.real, y + ring.imag, INK))
    names = [*(choice.label for choice in choices), ""]

    def tip(pointer: Pointer) -> str:
        shares = np.array([pointer.y / height, (pointer.x - beside[0]) / width])
        if not pulls or pulls.voted is None or not (np.abs(shares - 0.5) < 0.5).all():
            return pulls.note if pulls else ""
        name = names[pulls.voted[tuple((shares * pulls.voted.shape).astype(int))]]
        said = f"voted for {name}" if name else "are flat, and have no vote"
        return f"The windows here {said}."

    def table() -> Table:
        voted = pulls.voted if pulls else None
        yield "row", "column", _heading(parties), *(() if voted is None else ("voted for",))
        for place, value in np.ndenumerate(pulls.values) if pulls else ():
            yield *place, float(value), *(() if voted is None else (names[voted[place]],))

    axes = Axis(limits=(0, beside[1]), ticks=()), Axis(limits=(height, 0), ticks=())
    panel, about = Panel(marks, *axes, to_scale=True), "An image, and the parts that decided its class."
    caption = f"{about} A ring marks the peak. {pulls.note}" if pulls else ""
    return Chart([panel], caption, wide=True, table=table, legend="below", tip=tip)


def _heading(parties: Sequence[Party]) -> str:
    return f"pull to {parties[0].label} (+) or {parties[1].label} (-)"


def _towards(party: Party) -> str:
    return f"towards {called(party.label)}"


def _leading_votes(voted: np.ndarray, choices: Sequence[Party]) -> list[Mark]:
    """For the legend: the classes that most of the image voted for, with their shares of the votes."""
    counts = np.bincount(voted[voted >= 0])
    leading = (place for place in np.argsort(-counts, kind="stable")[:_MOST_NAMED] if counts[place])
    shares = ((choices[place], percent(counts[place] / counts.sum())) for place in leading)
    return [Boxes([], own.colour, f"{levels(own.label)[-1] or own.label} {share}") for own, share in shares]


def _tint(found: PullMap, parties: Sequence[Party], shape: float) -> np.ndarray:
    size = max(round(_TINT_SIDE * min(shape, 1)), 1), max(round(_TINT_SIDE / max(shape, 1)), 1)
    coarse = Image.fromarray(found.values.astype(np.float32))
    pulls = np.asarray(coarse.resize(size, Image.Resampling.BILINEAR))
    # In proportion, so that the answer has the more ink, as it has the more pull.
    strength = np.abs(pulls) / (found.full or np.abs(pulls).max() or 1)
    strength *= np.where((pulls < 0) & (not found.full) & (np.indices(pulls.shape).sum(0) % 9 < 3), 0.4, 1.0)
    towards, away = (tinted(strength, party.colour) for party in parties)
    return np.where(pulls[..., None] < 0, away, towards)
