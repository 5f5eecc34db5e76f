"""The one question that stands between freshly opened data and an honest test."""

from collections.abc import Callable
from functools import partial

from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption
from klgui.data.dataset import Dataset
from klgui.data.field_choice import class_fields, group_fields
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import MOST_CHOICES, class_remedies, remedies
from klgui.ui.context.settings import SettingsKey
from klgui.ui.pages.data.dialogs import CutDialog
from klgui.ui.widgets.containers import Banner, Remedy
from klgui.ui.wording import field_caption

_DECLINED = SettingsKey("declined", list[str]())  # the questions that were answered with no


class Question(Banner):
    """In turn: join a sheet? Cut? Which field is the class? What is kept together? Then it offers to run."""

    def __init__(self, context: AppContext, start_labelling: Callable[[], object]) -> None:
        super().__init__(closable=False)
        self._label_here = ("Label them here", start_labelling)
        self.setAccessibleName("Question")
        self._context, self._state, self._asked = context, context.state, False
        self._state.data_replaced.connect(self._start_afresh)

    def ask(self, labelling: bool = False) -> None:
        """While the user is `labelling`, data without classes is no question."""
        dataset, declined = self._state.data, self._state.settings.get(_DECLINED)
        noun, group = dataset.noun, dataset.labelling.group_field
        offers = [found for found in dataset.diagnostics if offers_sheet(found)]
        if offers and "sheet" not in declined:
            no = ("No", partial(self._decline, "sheet"))
            self.say(offers[0].text, "info", *remedies(self._context, offers[0]), no)
        elif not dataset.classes and (cut := list(filter(offers_cut, dataset.diagnostics))):
            text = (
                f"“{dataset.bout_field}” changes along the rows, so a whole recording has no class. "
                "Cut the recordings into windows, each with one label?"
            )
            other = ("Another length…", lambda: CutDialog(self._context, self).show())
            self.say(text, "info", *remedies(self._context, cut[0]), other)
        elif labelling and len(dataset.classes) < 2:
            self.clear()
        elif len(dataset.classes) < 2 and not dataset.labelling.where and (answers := self._classes()):
            self._asked = True
            self.say("Which field is the class, the thing to tell apart?", "info", *answers, self._label_here)
        elif len(dataset.classes) < 2 and dataset.unlabelled and not dataset.labelling.where:
            text = f"Label some {noun}s of each class, or say in the import settings where the labels are."
            settings = ("Import settings…", self._context.commands.import_settings)
            self.say(text, "info", self._label_here, settings)
        elif not group and any(map(_names_group, dataset.diagnostics)):
            self._asked = True
            self.clear()  # the warning below asks the same, and has the answer
        elif not group and "group" not in declined and (fields := _possible_groups(dataset)):
            self._asked = True
            text = (
                f"If several {noun}s come from one subject or object, scores run too high. "
                "Which field should tests keep together?"
            )
            keep = self._state.set_group_field
            answers = [(field_caption(dataset, name), partial(keep, name)) for name in fields]
            self.say(text, "info", *answers, ("None of these", partial(self._decline, "group")))
        elif self._asked and not self._state.runs and len(dataset.classes) > 1:
            kept = f", with each “{group}” kept together" if group else ""
            text = f"Ready to tell “{dataset.labelling.class_field or 'the classes'}” apart{kept}."
            self.say(text, "info", ("Run now", self._context.commands.run))
        else:
            self.clear()

    def _classes(self) -> list[Remedy]:
        return class_remedies(self._context, class_fields(self._state.data))[:MOST_CHOICES]

    def _decline(self, question: str) -> None:
        self._state.settings.put(_DECLINED, [*self._state.settings.get(_DECLINED), question])
        self.ask()

    def _start_afresh(self) -> None:
        self._asked = False


def offers_sheet(found: Diagnostic) -> bool:
    return isinstance(found.fix, SetOption) and found.fix.key == "label_table" and bool(found.fix.choices)


def offers_cut(found: Diagnostic) -> bool:
    return found.code == "changing_labels" and found.severity == "error"


def _names_group(found: Diagnostic) -> bool:
    fix, serious = found.fix, found.severity != "note"
    return serious and isinstance(fix, ChooseColumn) and fix.role == "group" and any(fix.choices)


def _possible_groups(dataset: Dataset) -> list[str]:
    """Fields with several values within most classes. Any other would take whole classes out of training.

    Subjects mostly belong to one class each, so such fields come first.
    """
    labelled = [sample for sample in dataset.samples if sample.label]
    least = 1.5 * len({sample.label for sample in labelled})
    # Each file numbers its own tracks, so an id that recurs names no subject.
    fields = [name for name in group_fields(dataset) if name != dataset.roles.get("sample")][:MOST_CHOICES]
    pairs = {name: len({(sample.label, sample.fields.get(name)) for sample in labelled}) for name in fields}
    suited = (name for name in fields if pairs[name] > least)
    return sorted(suited, key=lambda name: pairs[name] > len(dataset.fields[name]))
