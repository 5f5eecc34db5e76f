"""Which labels are grades of one scale, and in which order."""

import re
from collections.abc import Collection
from fractions import Fraction

from klgui.data.settings import text_setting
from klgui.data.text.words import tokens

ORDERED = text_setting(
    "ordered",
    "Ordered classes",
    "Whether the classes are grades: yes, no, or their names with commas, the lowest first.",
)
FEWEST_GRADES = 3  # two classes are always one step apart

_GRADE_WORDS = {"grade", "grading", "stage", "severity", "score", "rating", "quality", "degree", "dose"}
# From low to high. Words for the same step share a group.
_SCALES = [
    [step.split("|") for step in scale.split(", ")]
    for scale in (
        "very low, low, normal, high, very high",
        "none|no|absent|normal|healthy, trace|minimal|very low|very mild, low|slight|mild|minor|weak, "
        "medium|mid|moderate|intermediate, high|severe|heavy|major|strong, "
        "very high|very severe|extreme|critical",
        "very poor|very bad, poor|bad, fair|average, good, very good, excellent",
        "tiny, small, medium, large, huge",
        "early, mid|middle, late",
    )
]
_MARKS = [
    [[mark] for mark in marks]
    for marks in (["0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"], "abcdefgh")
]
_NUMBER = re.compile(r"[+-]?\d{1,20}(?:[.,]\d{1,20}|/[1-9]\d?)?")
_NAMED = re.compile(rf"({'|'.join(_GRADE_WORDS)}|level) ?(?=.)")


def grades_among(labels: Collection[str], field: str = "", sure: bool = False) -> tuple[str, ...]:
    """The labels from low to high, or nothing. Unless one is `sure`, mere numbering is no order."""
    words = [" ".join(re.split(r"[\s_]+|(?<=[a-z])-", label.strip().casefold())) for label in labels]
    sure = sure or bool(_GRADE_WORDS & set(tokens(field))) or field.casefold().endswith("level")
    if all(map(_NAMED.match, words)):
        words, sure = [_NAMED.sub("", word, 1) for word in words], True
    ranks = next(filter(None, (_ranks(words, scale) for scale in _SCALES + _MARKS * sure)), [])
    if words and all(map(_NUMBER.fullmatch, words)):
        values = [float(Fraction(word.replace(",", "."))) for word in words]
        ranks = values if sure or (min(values) >= 0 and max(values) <= 1) else []
    if len(set(ranks)) < max(len(labels), FEWEST_GRADES):
        return ()
    return tuple(label for _, label in sorted(zip(ranks, labels, strict=True)))


def _ranks(words: list[str], scale: list[list[str]]) -> list[float]:
    rank = {word: place for place, step in enumerate(scale) for word in step}
    return [rank[word] for word in words] if rank.keys() >= set(words) else []


def short_names(labels: Collection[str]) -> dict[str, str]:
    """Long decimals with as few places as tell all labels apart, but at least two."""
    long = [label for label in labels if re.fullmatch(r"-?\d+\.\d{5,}", label)]
    for places in range(2, 5):
        names = {label: f"{float(label):.{places}f}".rstrip("0").rstrip(".") for label in long}
        if len({names.get(label, label) for label in labels}) == len(labels):
            return names
    return {}
