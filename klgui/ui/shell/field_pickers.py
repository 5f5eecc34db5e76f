"""Which field is the class, and which is kept together."""

from functools import partial

from PySide6.QtWidgets import QWidget

from klgui.data.field_choice import class_fields, group_fields
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import relabel
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.wording import field_caption

_CLASS_TIP = "The field whose values are compared and told apart. In brackets: how many it has."
_GROUP_TIP = "Samples with the same value in this field, such as one subject, stay on one side of every test."


class FieldPickers(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context, self._state = context, context.state
        self.class_field, self.group_field = Choice({}, "Class"), Choice({}, "Keep together")
        column = column_of(self, 3)
        column.setContentsMargins(8, 0, 8, 0)
        self.class_field.setToolTip(plain_tip(_CLASS_TIP))
        self._group_title = Label("Keep together in tests", "section")
        self._group_title.setContentsMargins(0, 4, 0, 0)
        for widget in (Label("Class", "section"), self.class_field, self._group_title, self.group_field):
            column.addWidget(widget)
        self.class_field.changed.connect(self._choose_class)
        self.group_field.changed.connect(self._state.set_group_field)
        self._state.dataset_changed.connect(self._update)

    def _choose_class(self, field: str) -> None:
        relabel(self._context, partial(self._state.set_class_field, field))
        self._update()  # a refused choice goes back

    def _update(self) -> None:
        if (dataset := self._state.dataset) is None:
            return
        chosen = dataset.labelling
        pieces = f" The {dataset.noun}s of one {dataset.source_noun} do so if they have no value."
        self.group_field.setToolTip(plain_tip(_GROUP_TIP + pieces * dataset.is_cut))
        for picker, fields, field, none in (
            (
                self.class_field,
                class_fields(dataset),
                chosen.class_field,
                {} if chosen.class_field else {"": "Choose…"},
            ),
            (
                self.group_field,
                group_fields(dataset),
                chosen.group_field,
                {"": f"Each {dataset.source_noun}" if dataset.is_cut else f"Each {dataset.noun} by itself"},
            ),
        ):
            names = [*fields, *([field] if field else [])]
            picker.set_options(none | {name: field_caption(dataset, name) for name in names})
            picker.set_value(field)
        for widget in (self._group_title, self.group_field):
            widget.setVisible(self.group_field.count() > 1)
