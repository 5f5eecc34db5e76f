"""Correct how data is read, and see the effect before opening it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.data.demos import PREFIX
from klgui.data.tables.preview import Preview, preview
from klgui.features.loading import open_data
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import Failure, Jobs
from klgui.ui.log import explain
from klgui.ui.tools.importing.options import (
    DEMO_SECTIONS,
    IMAGE_SECTIONS,
    TABLE_SECTIONS,
    ImportOptions,
    Sections,
)
from klgui.ui.tools.importing.preview import ImportPreview
from klgui.ui.widgets.containers import Banner, Card, clear_layout, scrolled
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Heading, Label

_PREVIEW, _OPEN = "import-preview", "import"
_MOST_ANSWERS = 6
_ROWS_AS_SAMPLES = (
    " It says which rows belong together. If each row stands alone, add a column that numbers the rows."
)


class ImportDialog(QDialog):
    """`files` are the tables to preview. `error` is why the source did not open as it is."""

    opened = Signal(object)

    def __init__(
        self,
        jobs: Jobs,
        source: DataSource,
        sections: Sections,
        files: Sequence[Path],
        error: Exception | None,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._jobs = jobs
        # The fault may lie beyond the previewed rows, so it stands until the settings change.
        self._refusal = (source, error) if error else None
        self.setWindowTitle("Import settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.options = ImportOptions(source, sections)
        self.preview = ImportPreview(jobs, files) if files else None
        self.banner, self.footnote = Banner(closable=False), Label("", "muted", wrap=True)
        self.answers: dict[str, QPushButton] = {}
        self._answer_row = QHBoxLayout()
        self.open_button = button("Open", self._open, "primary")
        self.cancel_button = button("Cancel", self.reject)
        self._lay_out(Path(source.location).name)
        self.options.changed.connect(self._update)
        if self.preview:
            self.preview.file.changed.connect(self._update)
        self._update()

    def done(self, result: int) -> None:
        self._jobs.cancel(_PREVIEW)
        self._jobs.cancel(_OPEN)
        super().done(result)

    def _lay_out(self, name: str) -> None:
        options = Card()
        options.body.addWidget(scrolled(self.options) if self.preview else self.options)
        middle = QHBoxLayout()
        middle.setSpacing(10)
        middle.addWidget(options, 1)
        buttons = QHBoxLayout()
        buttons.addWidget(self.footnote, 1)
        buttons.addWidget(self.cancel_button)
        buttons.addWidget(self.open_button)
        column = QVBoxLayout(self)
        column.setContentsMargins(16, 14, 16, 14)
        column.setSpacing(10)
        column.addWidget(Heading(f"How to read {name}", "What you leave alone is worked out from the data."))
        column.addWidget(self.banner)
        column.addLayout(self._answer_row)
        column.addLayout(middle, 1)
        column.addLayout(buttons)
        self.options.setMinimumWidth(320 if self.preview else 460)
        if self.preview:
            self.options.setContentsMargins(0, 0, 6, 0)
            options.setMinimumWidth(370)
            middle.addWidget(self.preview, 2)
            self.resize(QSize(1140, 700).boundedTo(self.screen().availableSize() - QSize(40, 50)))

    def _source(self) -> DataSource | None:
        try:
            return self.options.source()
        except KlguiError as error:
            self._show_problem(error)
            return None

    def _update(self) -> None:
        if (source := self._source()) is None:
            return
        if self.preview is None:
            self._show_problem(self._known_fault(source))
            return
        work = partial(_preview, Path(self.preview.file.value()), source)
        self._jobs.start(_PREVIEW, work, partial(self._previewed, source), on_error=self._failed)

    def _known_fault(self, source: DataSource) -> Exception | None:
        return self._refusal[1] if self._refusal and self._refusal[0] == source else None

    def _previewed(self, source: DataSource, found: Preview) -> None:
        assert self.preview
        self.options.show_guesses(found, self.preview.file.count() > 1)
        self.preview.show_preview(found, source)
        self._show_problem(self._known_fault(source) or found.problem)

    def _show_problem(self, error: Exception | None) -> None:
        clear_layout(self._answer_row)
        self.answers = {}
        if not isinstance(error, AmbiguousInputError):
            # The import settings are these very controls.
            message = explain(error).replace("in the import settings", "below") if error else ""
            self.banner.say(message + _ROWS_AS_SAMPLES * ("has no sample column" in message), "warning")
            return
        self.banner.say(error.question, "info")
        for choice in error.choices[:_MOST_ANSWERS]:
            answer = partial(self.options.set_value, error.key, choice)
            self.answers[choice] = button(choice, answer)
            self._answer_row.addWidget(self.answers[choice])
        self._answer_row.addStretch(1)

    def _open(self) -> None:
        if (source := self._source()) is None:
            return
        self._set_busy(True)
        self._jobs.start(
            _OPEN,
            partial(open_data, source),
            self._succeeded,
            message=f"Opening {Path(source.location).name}",
            on_error=partial(self._refused, source),
        )

    def _set_busy(self, busy: bool) -> None:
        self.open_button.setText("Opening…" if busy else "Open")
        self.open_button.setEnabled(not busy)
        self.options.setEnabled(not busy)

    def _succeeded(self, dataset: Dataset) -> None:
        self.accept()
        self.opened.emit(dataset)

    def _refused(self, source: DataSource, failure: Failure) -> None:
        self._set_busy(False)
        if isinstance(failure.error, KlguiError):
            self._refusal = (source, failure.error)
            self._show_problem(failure.error)
        else:
            self._failed(failure)

    def _failed(self, failure: Failure) -> None:
        self.banner.say(failure.message)


def show_import_dialog(
    context: AppContext, source: DataSource, files: list[Path], error: Exception | None
) -> None:
    sections = TABLE_SECTIONS if files else IMAGE_SECTIONS
    if source.location.startswith(PREFIX) and context.state.dataset:
        sections = DEMO_SECTIONS[context.state.dataset.kind]
    dialog = ImportDialog(context.jobs, source, sections, files, error, context.dialog_parent)
    if context.state.runs:
        dialog.footnote.setText("Opening clears the present results.")
    dialog.opened.connect(lambda dataset: context.commands.show_data(dataset))
    dialog.open()


def _preview(file: Path, source: DataSource, progress: Progress) -> Preview:
    return preview(file, source)
