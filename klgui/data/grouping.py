"""How fields lie among the classes: which one a test must keep whole, and which give the class away."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np

from klgui.core.diagnostics import ChooseColumn, Diagnostic
from klgui.core.text import levels, listed
from klgui.data.labelling import ORIGIN
from klgui.data.plan import FOLDER
from klgui.data.text.words import names_individuals

_NO_GROUPS = (ORIGIN, "members", "number of members")
_MOST_CHANCE = 0.05
_LEAST_NESTED = 0.9  # of the samples; a few may be mislabelled
# Of the way from guessing to certainty. With two classes, each value then lies about 85% in one.
LEAST_GAIN = 0.5
# One class by itself is given away if its values are this much its own, and it is large enough to tell.
LEAST_OWN_SHARE, LEAST_UNITS = 0.9, 5


def likely_group(
    samples: Sequence[Mapping[str, str]], labels: Sequence[str], taken: Container[str], stated: str, file: str
) -> str:
    """Among the `samples`' fields. `stated` is the column with the group's role, and `file` names the files.

    A field is a group if it nests in the classes, whatever its header, or if its header names individuals.
    The largest groups are the safest: a patient rather than each of the patient's specimens.
    """
    labels = [label.casefold() for label in labels]
    nested, named = dict[str, list[str]](), dict[str, list[str]]()
    for name in dict.fromkeys(name for fields in samples for name in fields):
        if name in taken or name in _NO_GROUPS:
            continue
        values = [fields.get(name, "").casefold() for fields in samples]
        pairs = [(value, label) for value, label in zip(values, labels, strict=True) if value]
        # It must bring samples together, and be more than another name for the classes.
        distinct, classes = {value for value, _ in pairs}, {label for _, label in pairs}
        useful = 1 < len(distinct) < len(pairs) and len(set(pairs)) > len(classes)
        known = name in (stated, file) or names_individuals(name) or name.startswith(FOLDER)
        if useful and _nests([pair for pair in pairs if pair[1]], known):
            nested[name] = values
        elif name == stated or (useful and known and not name.startswith(FOLDER)):
            named[name] = values
    fields = nested | named
    whole = [name for name in fields if all(_keeps_whole(fields[name], own) for own in nested.values())]
    # Files across the classes are a last resort. A stated column gives way only to a nest.
    order = {
        name: (name == file and name in named, len(set(own)), name != stated) for name, own in fields.items()
    }
    chosen = min(whole or nested, key=order.__getitem__, default="")
    return stated if stated in whole and chosen in named else chosen


def _nests(pairs: Sequence[tuple[str, str]], known: bool) -> bool:
    """Whether each value lies in one class, several to a class: beyond chance, unless it is `known`."""
    classes_of: dict[str, set[str]] = {}
    for value, label in set(pairs):
        classes_of.setdefault(value, set()).add(label)
    pure = Counter(value for value, _ in pairs if len(classes_of[value]) == 1)
    sizes = Counter(label for _, label in pairs)
    if len(sizes) < 2 or pure.total() < _LEAST_NESTED * len(pairs):
        return False
    if known:
        return True
    several = sum(count > 1 for count in Counter(min(classes_of[value]) for value in pure).values())
    shares = np.array(list(sizes.values())) / len(pairs)
    of_size = Counter(pure.values())
    chance = sum(times * np.log((shares**size).sum() or 1e-300) for size, times in of_size.items())
    repeats = pure.total() - len(pure)
    mostly = repeats >= _LEAST_NESTED * (len(pairs) - len(classes_of))
    return 2 * several > len(sizes) and mostly and chance < np.log(_MOST_CHANCE)


def _keeps_whole(outer: Sequence[str], inner: Sequence[str]) -> bool:
    pairs = {(own, other) for own, other in zip(inner, outer, strict=True) if own}
    return len(pairs) == len({own for own, _ in pairs})


def confounded(
    fields: Mapping[str, Sequence[str]],
    labels: Sequence[str],
    classes: Sequence[str],
    targets: np.ndarray,
    units: np.ndarray,
) -> Iterator[Diagnostic]:
    """A warning for each field from which the class can be told.

    `fields` and `labels` hold a text for each sample in use, `targets` its place in `classes`, and `units`
    its group as a number. Fields that part the samples alike are reported once.
    """
    sizes = np.bincount(targets, minlength=len(classes))
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return
    units_in = np.bincount(np.unique(units * len(classes) + targets) % len(classes), minlength=len(classes))
    seen = set()
    for name, values in fields.items():
        # A level of the label is the class's own name.
        pairs = set(zip(values, labels, strict=True))
        if all(value in (label, "") or value in levels(label) for value, label in pairs):
            continue
        numbers: dict[str, int] = {}
        codes = np.array([numbers.setdefault(value, len(numbers)) for value in values])
        if codes.tobytes() in seen:
            continue
        seen.add(codes.tobytes())
        shares = _own_shares(codes, targets, units, 1 / sizes[targets], 1 / len(present))
        shares[codes == numbers.get("", -1)] = 1 / len(present)
        by_class = np.bincount(targets, shares, len(classes))[present] / sizes[present]
        alone = present[(by_class >= LEAST_OWN_SHARE) & (units_in[present] >= LEAST_UNITS)]
        if (by_class.mean() * len(present) - 1) / (len(present) - 1) >= LEAST_GAIN:
            what = "the class"
        elif len(alone):
            what = f"the class {listed((classes[place] for place in alone), 3)}"
        else:
            continue
        values_in = np.bincount(np.unique(codes * len(classes) + targets) % len(classes))[present]
        text = f"The field '{name}' gives {what} away, so a score may reflect '{name}' and not the class."
        advice = "To test on values of it that training has not seen, keep them together with {flag}."
        fix = ChooseColumn("group", (name,), advice=advice) if values_in.min() > 1 else None
        text += "" if fix else " Unless it is another name for the class, no test can tell them apart."
        yield Diagnostic("confounded", "warning", text, fix, field=name)


def _own_shares(
    codes: np.ndarray, targets: np.ndarray, units: np.ndarray, weights: np.ndarray, chance: float
) -> np.ndarray:
    """For each sample, its own class's share among the other units' samples with the same value.

    Leaving its unit out keeps a field that only numbers the samples, or the groups, from counting.
    """

    def total(*keys: np.ndarray) -> np.ndarray:
        combined = np.zeros(len(codes), np.intp)
        for key in keys:
            combined = np.unique(combined * (key.max() + 1) + key, return_inverse=True)[1]
        return np.bincount(combined, weights)[combined]

    others = total(codes) - total(codes, units)
    alike = total(codes, targets) - total(codes, targets, units)
    return np.divide(alike, others, out=np.full(len(codes), chance), where=others > 1e-9)
