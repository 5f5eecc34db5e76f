"""Fields that give the class away, such as a day on which only one class was recorded."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from klgui.core.diagnostics import ChooseColumn, Diagnostic
from klgui.core.text import levels, listed

# Of the way from guessing to certainty. With two classes, each value then lies about 85% in one.
LEAST_GAIN = 0.5
# One class by itself is given away if its values are this much its own, and it is large enough to tell.
LEAST_OWN_SHARE, LEAST_UNITS = 0.9, 5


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
        if all(
            value in (label, "") or value in levels(label)
            for value, label in set(zip(values, labels, strict=True))
        ):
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
        yield _warning(name, what, values_in.min() > 1)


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


def _warning(field: str, what: str, can_be_kept_together: bool) -> Diagnostic:
    text = f"The field '{field}' gives {what} away, so a score may reflect '{field}' and not the class."
    if can_be_kept_together:
        advice = "To test on values of it that training has not seen, keep them together with {flag}."
        return Diagnostic(
            "confounded", "warning", text, ChooseColumn("group", (field,), advice=advice), field=field
        )
    text += " Unless it is another name for the class, no test can tell them apart."
    return Diagnostic("confounded", "warning", text, field=field)
