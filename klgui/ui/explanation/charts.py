"""Charts of one sample: its distributions against two classes', its scores, its track, and what pulled it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs
from PIL import Image

from klgui.classifiers.declaration import Contributions
from klgui.core.text import called, levels
from klgui.data.dataset import Motion
from klgui.exploration.explanations.case import StageAnswer
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.neighbours import Profile
from klgui.exploration.explanations.saliency import PullMap
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import (
    FAINT,
    GREY,
    INK,
    Axis,
    Bitmap,
    Boxes,
    Chart,
    Dots,
    Line,
    Listing,
    Mark,
    Panel,
    Pointer,
    Rule,
    Styled,
    Table,
    broken,
    columns_of,
    tinted,
)
from klgui.figures.histograms import Party, axis_title, overflow_bars, overflow_signs, percentages
from klgui.figures.pictures import to_rgba
from klgui.figures.samples import track_lines, track_panel
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.wording import LENGTH, DisplayUnits, units

PROFILES = "Distributions of the sample"  # the accessible name of every view of them
_MOST_POINTS = 600  # of a track
PICTURE = "Parts that pulled each way"  # the accessible name of every view of them
_MOST_BARS = 20
_MOST_NAMED = 4
_TINT_SIDE = 256  # pixels


def profiles_chart(
    profiles: Sequence[Profile],
    parties: Sequence[Party],
    whole: Sequence[Profile] = (),
    units: DisplayUnits = units,
) -> Chart:
    """Bars for the sample; a solid line for the winner and a dashed one for the rival.

    `whole` fixes the heights, while `profiles` are still filling.
    """

    def table() -> Table:
        yield "dimension", "unit", "from", "to", "sample", *(party.label for party in parties)
        for p in profiles:
            rows = np.column_stack([p.edges[:-1], p.edges[1:], *_shares(p)])
            yield from ((p.dimension.caption, p.dimension.unit, *row) for row in rows.tolist())

    pairs = zip(profiles, whole or profiles, strict=False)
    panels = [_profile_panel(*pair, parties, units) for pair in pairs]
    caption = "One sample's distributions against those of two classes' training samples."
    caption += " Hatched bars also count what lies further out." * any(map(_has_overflow, profiles))
    tip = partial(_profile_tip, profiles, parties, units)
    return Chart(panels, caption, table=table, legend="above", tip=tip)


def scores_chart(
    steps: Sequence[StageAnswer], party: Callable[[str], Party], staged: bool, most: int
) -> Chart:
    """For each stage, the leading choices and the true one."""
    bars, table = list[Bar](), list[Sequence[object]]([("choice", "score")])
    for step in steps:
        if staged:
            heading = f"Stage {step.stage + 1}" + (f": within {step.node}" if step.node else "")
            bars.append(Bar(Styled(heading, GREY, True), None))
            table.append((heading, ""))
        leading = np.argsort(-step.scores, kind="stable")[:most].tolist()
        if step.right is not None and step.right not in leading:
            leading[-1] = step.right
        for choice in leading:
            name, score, chosen = step.choices[choice], float(step.scores[choice]), choice == step.chosen
            text = name.removeprefix(f"{step.node}/") + " (true)" * (choice == step.right)
            bars.append(score_bar(text, score, party(name).colour, chosen))
            table.append((text, score))
    return Chart([bar_list(bars, "Score (%)", full=100)], table=lambda: table, tip=bar_tips(bars))


def score_bar(name: str, score: float, colour: str, leads: bool) -> Bar:
    return Bar(Styled(name, bold=leads), 100 * score, Styled(percent(score), INK, leads), colour)


def track_chart(
    motion: Motion, party: Party, least: float, units: DisplayUnits, moment: int | None = None
) -> Chart:
    """From above, over at least `least` metres: up to a moment, or whole with a dot at its start."""

    def table() -> Table:
        yield units.header("time", "s"), "member", units.header("x", "m"), units.header("y", "m")
        for time, members in zip(motion.time.tolist(), motion.position.tolist(), strict=True):
            yield from ((time, member + 1, *place[:2]) for member, place in enumerate(members))

    rows = np.unique([*np.linspace(0, len(motion.time) - 1, _MOST_POINTS).astype(int), moment or 0])
    drawn = structs.replace(motion, position=motion.position[rows, :, :2], piece=motion.piece[rows])
    low, high = drawn.position.min((0, 1)), drawn.position.max((0, 1))
    factor, unit = units.fitting(LENGTH, (high - low).max() / 5)
    x, y = factor * ((low + high)[:, None] / 2 + np.maximum(high - low, least)[:, None] * [-0.58, 0.58])
    panel = track_panel(drawn, party.colour, factor, unit)
    across, up = replace(panel.x, limits=tuple(x)), replace(panel.y, limits=tuple(y))
    panel = replace(panel, x=across, y=up, well=True)
    if moment is None:
        return Chart([panel], f"One sample of {party.label}, from above. A dot marks the start.", table=table)
    now = int(np.searchsorted(rows, moment))
    x, y = factor * drawn.position[now].T
    marks = [*track_lines(drawn, FAINT, factor), *track_lines(drawn, party.colour, factor, slice(now + 1))]
    panel = replace(panel, marks=[*marks, Dots(x, y, party.colour)])
    until = f"{motion.time[moment] * units.time[0]:.4g} {units.time[1]}"
    caption = f"One sample of {party.label}, from above, up to {until}."
    return Chart([panel], caption, table=table)


def _shares(profile: Profile) -> np.ndarray:
    """The sample's, and then those of the classes where they are known."""
    return np.array([profile.own, *(() if profile.classes is None else profile.classes)])


def _has_overflow(profile: Profile) -> bool:
    """A classifier's end bins also count all that lies beyond its range, so they are drawn as overflow."""
    return profile.dimension.unit != "0-255" and len(profile.own) >= 4


def _profile_panel(profile: Profile, whole: Profile, parties: Sequence[Party], units: DisplayUnits) -> Panel:
    edges, apart = profile.edges * units.factor(profile.dimension), int(_has_overflow(profile))
    heights, inner = percentages(_shares(profile), edges), slice(apart, len(profile.own) - apart)
    slots, beyond = np.array([edges[:2], edges[-2:]]), apart * heights[:, [0, -1]]
    bars = columns_of(edges[apart : len(edges) - apart], heights[0, inner])
    marks: list[Mark] = [Boxes(bars, GREY, "this sample", opacity=0.4), overflow_bars(slots, beyond[0], GREY)]
    centres = (edges[:-1] + edges[1:])[inner] / 2
    for order, (party, own, outside) in enumerate(zip(parties, heights[1:], beyond[1:], strict=False)):
        marks.append(Line(centres, own[inner], party.colour, party.label, dashes=order, width=0.9))
        levels = broken(slots.ravel(), outside.repeat(2), np.array([True, False] * 2))
        marks += [Line(*levels, party.colour, width=0.9)] * apart
    # One narrow sample would flatten the classes, so the window may cut its tallest bars off.
    own_peak, peak = percentages(whole.own, edges).max(), heights[1:].max(initial=0)
    top = max(peak, min(own_peak, 3 * peak)) or own_peak
    brief = Axis(units.title(profile.dimension), titled_above=True)
    across = Axis(axis_title(profile.dimension, units.of), (edges[0], edges[-1]), brief=brief)
    up = Axis("Observations (%)", (0, 1.05 * heights.max()), brief=Axis(limits=(0, top), ticks=()))
    return Panel(marks, across, up, aids=overflow_signs(slots, np.minimum(beyond.max(0), top)))


def _profile_tip(
    profiles: Sequence[Profile], parties: Sequence[Party], units: DisplayUnits, pointer: Pointer
) -> str:
    profile = profiles[pointer.panel]
    edges = profile.edges * units.factor(profile.dimension)
    place = int(np.searchsorted(edges[1:-1], pointer.x))
    low, high = edges[place : place + 2]
    span = f"{low:.3g} to {high:.3g}"
    if _has_overflow(profile) and place in (0, len(profile.own) - 1):
        span = f"{low:.3g} and above" if place else f"Below {high:.3g}"
    names = ["This sample", *(party.label for party in parties)]
    lines = (f"{name}: {row[place]:.1%}" for name, row in zip(names, _shares(profile), strict=False))
    return "\n".join([f"{span} {units.name(profile.dimension)}", *lines])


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
    towards = f"{called(right.label)} (positive) or {called(left.label)} (negative)"
    panel, table = replace(panel, x=across, aids=[Rule(0)]), [("part", _heading(parties)), *pulls]
    return Chart([panel], f"What pulled one sample towards {towards}.", table=lambda: table, tip=tip)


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
