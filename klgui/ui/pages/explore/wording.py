"""The Explore page's figures and findings, in words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from klgui.core import text
from klgui.data.dataset import Dimension
from klgui.exploration.distributions.contrast import MEASURES, Contrast
from klgui.exploration.distributions.leaning import Leaning, leading_rank
from klgui.exploration.distributions.observed import Observed
from klgui.exploration.distributions.significance import Significance, ranks
from klgui.features.measurements import measurement_of
from klgui.figures.histograms import NO_REAL_UNIT
from klgui.ui.pages.explore.model import ComparedSides, ExploreModel
from klgui.ui.widgets.labels import sentence_case
from klgui.ui.wording import units

CAPTIONS = {"kl": "KL", "js": "JS", "emd": "Earth mover's"}
_NEGLIGIBLE = 1e-7
_LONGEST_NAME = 40
_MUCH_SMOOTHING = 0.1  # of a histogram
_INFINITIVES = {"is": "be", "has": "have", "takes": "take", "varies": "vary"}
_MOSTLY = 0.75  # of all pairs; with fewer, one class only tends to be rougher


def number(value: float) -> str:
    """Three digits, or three decimals below 1."""
    size = abs(value)
    if 0 < size < 0.0095:
        return "0" if size < _NEGLIGIBLE else np.format_float_positional(value, 2, fractional=False, trim="-")
    return f"{value:,.{3 if size < 1 else 2 if size < 10 else 1 if size < 100 else 0}f}"


def reading(value: float, dimension: Dimension) -> str:
    return f"{plain(value * units.factor(dimension))} {unit_of(dimension)}".strip()


def plain(value: float, scale: float | None = None) -> str:
    """A value on an axis, to a hundredth or so of `scale`, which by default is its own size."""
    scale = abs(value) if scale is None else scale
    if 0 < max(abs(value), scale) < 1e-4:
        return f"{value:.3g}"
    return f"{value:,.{max(2 - int(np.floor(np.log10(scale))), 0) if scale > 0 else 0}f}"


def stretch(low: float, high: float, dimension: Dimension) -> str:
    low, high = low * units.factor(dimension), high * units.factor(dimension)
    scale = 10 * (high - low)
    return f"{plain(low, scale)} to {plain(high, scale)} {unit_of(dimension)}".strip()


def unit_of(dimension: Dimension) -> str:
    return NO_REAL_UNIT.get(dimension.unit, (units.name(dimension),))[0]


def within_sentence(dimension: Dimension) -> str:
    """Our own titles lose their capital; a user's header stays as it was typed."""
    title = dimension.caption
    if "," in title:
        return f"“{title}”"
    return title[0].lower() + title[1:] if dimension.title and title[1:2].islower() else title


def amount(value: float, measure: str) -> str:
    return f"{number(value)} {MEASURES[measure].unit}"


def figure(one: Contrast, measure: str, value: float) -> str:
    """In a single dimension, earth mover's reads best in that dimension's own unit."""
    if MEASURES[measure].ordered:
        return f"{CAPTIONS[measure]} {reading(value * (one.edges[-1] - one.edges[0]), one.dimension)}"
    return f"{CAPTIONS[measure]} {amount(value, measure)}"


def called(name: str) -> str:
    """A name as the subject of a sentence."""
    return text.called(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])


def both(subject: ComparedSides) -> str:
    return " and ".join(map(called, subject.names))


def finding(subject: ComparedSides, model: ExploreModel) -> tuple[str, str]:
    """The heading, and the line below it."""
    found, tests, measure, leanings = model.contrasts(), model.tests, model.options.measure, model.leanings
    alike = None if model.leaning.pending else model.sides_alike  # None while the tests are under way
    names, contrasts, values = sentence_case(both(subject)), found.each, found.values
    firsts = {name: contrasts[ranks(values, tests, name)[0]] for name in values}
    top = firsts[measure]
    if values[measure].max() < _NEGLIGIBLE:
        return f"{names} do not differ here", "Their histograms are the same in every ticked dimension."
    what = within_sentence(top.dimension)
    if not top.observed:
        empty = called(subject.names[int(top.counts[0].any())])
        return f"{names} cannot be compared in {what}", f"It was never observed for {empty}. Untick it."
    if alike:
        return (
            f"{names} do not differ by more than chance",
            "Shuffling samples, or whole groups, between them gives differences as large as those below.",
        )
    if alike is None:
        return f"{names}, dimension by dimension", "Checking what is more than chance…"
    ranked = [contrasts[rank] for rank in ranks(values, tests, measure)]
    if (rank := leading_rank([one.place for one in ranked], leanings)) is not None:
        return comparison(subject.names, ranked[rank].dimension, leanings[ranked[rank].place])
    if len(contrasts) == 1:
        return f"{names} differ by {amount(values[measure][0], measure)} in {what}", _how(subject, top)
    others = [
        f"{CAPTIONS[other]} puts {within_sentence(first.dimension)} first."
        for other, first in firsts.items()
        if first is not top
    ]
    agreement = " ".join(others) or "All three measures put this dimension first."
    return f"{names} differ most in {what}", f"{_how(subject, top)} {agreement}"


def comparison(names: Sequence[str], dimension: Dimension, leaning: Leaning) -> tuple[str, str]:
    """As "Crazing is rougher than inclusion", and the figures behind it."""
    (measurement, part), (a, b) = measurement_of(dimension), map(called, names)
    phrase = measurement.more if leaning.higher > 0.5 else measurement.less
    share = max(leaning.higher, 1 - leaning.higher)
    if share < _MOSTLY:
        verb, rest = phrase.split(" ", 1)
        phrase = f"tends to {_INFINITIVES[verb]} {rest}"
    if not part:
        claim = sentence_case(f"{a} {phrase} than {b}")
    else:  # a channel is named by itself
        claim = f"{'' if dimension.unit == 'counts' else 'The '}{part} {phrase} in {a} than in {b}"
    medians = f"{plain(leaning.medians[0])} and {reading(leaning.medians[1], dimension)}"
    figures = f"That holds in {int(100 * share + 1e-9)}% of pairs of one from each. Medians: {medians}."
    lit = dimension.name == "brightness"
    return claim, figures + " If that is only the lighting, even it out on the Data page." * lit


def smoothing_note(subject: ComparedSides, contrasts: Sequence[Contrast], smoothing: float) -> str:
    """Where KL owes much to smoothing, which the plots do not show."""
    bins = max(one.counts.shape[1] for one in contrasts)
    added = np.array([bins * side.smoothing(smoothing, bins) for side in subject.sides])
    totals = np.max([one.counts.sum(1) for one in contrasts], axis=0)
    shares = added / np.maximum(added + totals, 1e-30)
    if shares.max() < _MUCH_SMOOTHING:
        return ""
    name = called(subject.names[int(shares.argmax())])
    return f"For KL, smoothing makes up {shares.max():.0%} of {name}. Jensen-Shannon needs none."


def _how(subject: ComparedSides, top: Contrast) -> str:
    quartiles = subject.quartiles(top.place)
    medians, spreads = quartiles[:, 1], quartiles[:, 2] - quartiles[:, 0]
    shift, widening = abs(medians[0] - medians[1]), abs(spreads[0] - spreads[1])
    if max(shift, widening) < 0.01 * (top.edges[-1] - top.edges[0]):
        return "Their typical values and spreads are alike; the shapes differ."
    if shift >= widening / 2:
        higher = called(subject.names[int(medians.argmax())])
        return f"The median is {reading(shift, top.dimension)} higher for {higher}."
    return f"The values are more spread out for {called(subject.names[int(spreads.argmax())])}."


def verdict(test: Significance, measure: str) -> str:
    answer = "Yes, it is more than chance" if test.clear else "It could be chance"
    if test.too_few:
        answer = f"Too few {test.unit}s to tell"
    least = "≤" if test.p_value <= 1 / (test.rounds + 1) else "="
    return (
        f"{answer} (p {least} {test.p_value:.3f}). 95% interval {number(test.low)} to "
        f"{amount(test.high, measure)}; shuffled {test.unit}s give {number(test.chance)}."
    )


def bin_tip(one: Contrast, seen: Observed, place: int, names: Sequence[str], measure: str) -> str:
    last = len(one.edges) - 2
    beyond = " and below" if place == 0 else " and above" if place == last else ""
    lines = [stretch(one.edges[place], one.edges[place + 1], one.dimension) + beyond]
    ends = seen.beyond[:, int(place > 0)]
    for letter, name, counts, outside in zip("AB", names, one.counts, ends, strict=True):
        apart = f", of which {outside:.2%} beyond the range" if beyond and outside else ""
        share = counts[place] / max(counts.sum(), 1)
        lines.append(f"{letter}, {name}: {share:.2%}{apart}")
    lines.append(f"Adds {amount(one.terms(measure)[place], measure)} to {CAPTIONS[measure]}")
    return "\n".join(lines)


def class_census(names: Sequence[str]) -> str:
    return text.listed((f"{name} {count:,}" for name, count in Counter(sorted(names)).most_common()), 4)
