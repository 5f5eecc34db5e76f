"""Takes the user's labelling over to the same data, read or cut in another way."""

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.cleaning import Cleaning
from klgui.data.dataset import Dataset


def labelled_as(old: Dataset, new: Dataset) -> tuple[Dataset, int]:
    """`new` under the old labelling without its cleaning, and how many of the user's labels find no place."""
    given, excluded = old.labelling, old.labelling.excluded
    new = _with_choices(old, new)
    now = new.labelling.with_excluded(excluded)
    # A piece has the label that was given to it, or else that of its source.
    owners = {
        sample.name: sample.piece.source if sample.piece and not old.is_cut else sample.name
        for sample in new.samples
    }
    if now.class_field == given.class_field:
        passed = {name: given.corrections[own] for name, own in owners.items() if own in given.corrections}
        guessed = set(given.model_made)
        model_made = tuple(name for name in passed if owners[name] in guessed)
        now = replace(now, corrections=passed, model_made=model_made)
    # A sheet that was just joined may hold the labels too.
    found = {(owners[sample.name], now.label_of(sample.name, sample.fields)) for sample in new.samples}
    return new.with_labelling(now), len(given.corrections.items() - found)


def _with_choices(old: Dataset, new: Dataset) -> Dataset:
    """Import settings that bring other classes or groups overrule what the user had chosen."""
    if old.default_labelling.class_field and old.default_labelling != new.default_labelling:
        return new
    if not old.labelling.class_field and (new.classes or not old.labelling.corrections):
        return new
    try:
        return new.with_labelling(replace(old.labelling, cleaning=Cleaning()))
    except KlguiError:
        return new
