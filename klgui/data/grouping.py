"""Which field names the subjects, scenes or recordings that a test must keep whole."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

import numpy as np

from klgui.data.labelling import ORIGIN
from klgui.data.plan import FOLDER
from klgui.data.text.words import names_individuals

_NO_GROUPS = (ORIGIN, "members", "number of members")
_MOST_CHANCE = 0.05
_LEAST_NESTED = 0.9  # of the samples; a few may be mislabelled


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
        useful = 1 < len(set(values) - {""}) < len(pairs) and len(set(pairs)) > len(
            {label for _, label in pairs}
        )
        known = name in (stated, file) or names_individuals(name) or name.startswith(FOLDER)
        if useful and _nests([pair for pair in pairs if pair[1]], known):
            nested[name] = values
        elif name == stated or (useful and known and not name.startswith(FOLDER)):
            named[name] = values
    fields = nested | named
    whole = [
        name for name, values in fields.items() if all(_keeps_whole(values, own) for own in nested.values())
    ]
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
    chance = sum(
        times * np.log((shares**size).sum() or 1e-300) for size, times in Counter(pure.values()).items()
    )
    repeats = pure.total() - len(pure)
    mostly = repeats >= _LEAST_NESTED * (len(pairs) - len(classes_of))
    return 2 * several > len(sizes) and mostly and chance < np.log(_MOST_CHANCE)


def _keeps_whole(outer: Sequence[str], inner: Sequence[str]) -> bool:
    pairs = {(own, other) for own, other in zip(inner, outer, strict=True) if own}
    return len(pairs) == len({own for own, _ in pairs})
