"""Correct how data is read, and see the effect before opening it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QWidget

from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption, warning
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.demos import PREFIX
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.preview import Preview, preview
from klgui.data.transfer_labels import labelled_as
from klgui.features.cleaning import carried_over
from klgui.features.loading import measurable
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import reading_remedies
from klgui.ui.jobs import Jobs
from klgui.ui.services.data_opener import read
from klgui.ui.theme import theme
from klgui.ui.tools.importing.options import DEMO_SECTIONS, IMAGE_SECTIONS, TABLE_SECTIONS, ImportOptions
from klgui.ui.widgets.containers import Banner, Card, column_of, hbox, scrolled
from klgui.ui.widgets.controls import Choice, button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import Heading, Label
from klgui.ui.widgets.table import TextTable
from klgui.ui.wording import ROLE_TITLES

_MOST_FILES = 200
_PREVIEW, _OPEN = "import-preview", "import"
_ROWS_AS_SAMPLES = (
    " The Sample column says which rows belong together. "
    "If each row stands alone, add a column that numbers the rows."
)


class ImportPreview(QWidget):
    """The first rows of a table, with bad cells marked, and the samples that they give."""

    def __init__(self, jobs: Jobs, files: Sequence[Path]) -> None:
        super().__init__()
        self._faulty: list[tuple[int, int]] = []
        names = {str(path): "/".join(path.parts[-2:]) for path in files[:_MOST_FILES]}
        self.file, self.table = Choice(names, "File shown", letters=24), TextTable("The first rows")
        self.fault_button = button("", self._next_fault, "link")
        self.gallery = Gallery(jobs, 88, "Nothing yet")
        self.rows_card = Card("The first rows", header=[self.fault_button, self.file], body=[(self.table, 1)])
        self.samples_card = Card("What they give", body=[(self.gallery, 1)])
        column_of(self, (self.rows_card, 1), self.samples_card, spacing=10)
        self.file.setVisible(len(files) > 1)
        self.fault_button.hide()
        self.rows_card.setVisible(bool(files))  # images have none
        if files:
            self.gallery.setFixedHeight(theme.px(98))

    def show_preview(self, preview: Preview) -> None:
        roles = {header: f"→ {ROLE_TITLES[role]}" for role, header in preview.roles.items()}
        headers = [f"{header}\n{roles.get(header, '')}" for header in preview.headers]
        places = {number: place for place, number in enumerate(preview.row_numbers)}
        faults = {
            (places[cell.row], cell.column): f"Row {cell.row:,}: {cell.reason}"
            for cell in preview.bad_cells
            if cell.row in places
        }
        self.table.set_rows(headers, preview.cells, preview.row_numbers, faults)
        self._faulty = list(faults)
        self.rows_card.subline.say(next(iter(faults.values()), ""))
        self.fault_button.setText(f"Go to {counted(len(faults), 'bad cell')}")
        self.fault_button.setVisible(bool(faults))

        if (dataset := preview.dataset) is None:
            self.samples_card.set_title("What they give")
            self.gallery.set_samples(None)
            return
        skipped = [f"Skipped {entry.source}: {entry.reason}." for entry in dataset.skipped[:1]]
        title = f"{'The file gives' if self.file.count() == 1 else 'The files give'} {dataset.size_in_words}"
        self.samples_card.set_title(title, "\n".join([*(d.text for d in dataset.diagnostics[:3]), *skipped]))
        self.gallery.set_samples(dataset, range(len(dataset.samples)))

    def _next_fault(self) -> None:
        row, column = self._faulty[0]
        self._faulty.append(self._faulty.pop(0))
        self.table.scrollTo(self.table.content.index(row, column), TextTable.ScrollHint.PositionAtCenter)
        self.rows_card.subline.say(self.table.content.faults[row, column])


class ImportDialog(QDialog):
    def __init__(
        self, context: AppContext, source: DataSource, files: list[Path], fault: Diagnostic | None
    ) -> None:
        """`files` are the tables to preview, and `fault` is why it was asked for."""
        super().__init__(context.dialog_parent)
        self._context, self._jobs, dataset = context, context.jobs, context.state.dataset
        sections = TABLE_SECTIONS if files else IMAGE_SECTIONS
        if source.location.startswith(PREFIX) and dataset:
            sections = DEMO_SECTIONS[dataset.kind]
        dataset = self._dataset = dataset if dataset and dataset.source.location == source.location else None
        if fault and fault.file:  # which is then the one to preview
            files = sorted(files, key=lambda file: not file.as_posix().endswith(f"/{fault.file}"))
        # A fault stands until the settings change.
        self._refusal = (source, fault) if fault else None
        self.setWindowTitle("Import settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.options = ImportOptions(source, sections)
        self.options.suit(dataset.plan if dataset else ImportPlan(source))
        self.preview = None if source.location.startswith(PREFIX) else ImportPreview(self._jobs, files)
        self.banner = Banner(closable=False)
        self.footnote = Label("Opening clears the present results." * bool(context.state.runs), "muted", True)
        self.open_button = button("Open", self._open, "primary")
        self.open_button.setDefault(True)
        self.cancel_button = button("Cancel", self.reject)
        self._lay_out(Path(source.location).name)
        self.options.changed.connect(self._update)
        if self.preview:
            self.preview.file.changed.connect(self._update)
        self._update()
        if fault and isinstance(fault.fix, SetOption):
            self.options.reveal(fault.fix.key)

    def done(self, result: int) -> None:
        self._jobs.cancel(_PREVIEW)
        self._jobs.cancel(_OPEN)
        super().done(result)

    def _lay_out(self, name: str) -> None:
        options = Card(body=[scrolled(self.options) if self.preview else self.options])
        middle, buttons = hbox((options, 1)), hbox((self.footnote, 1), self.cancel_button, self.open_button)
        heading = Heading(f"How to read {name}", "What you leave alone is worked out from the data.")
        column_of(self, heading, self.banner, (middle, 1), buttons, spacing=10, margins=(16, 14, 16, 14))
        self.options.setMinimumWidth(320 if self.preview else 460)
        if self.preview:
            self.options.setContentsMargins(0, 0, 6, 0)
            options.setMinimumWidth(370 if self.preview.file.count() else 440)
            middle.addWidget(self.preview, 2)
            self.resize(QSize(1140, 700).boundedTo(self.screen().availableSize() - QSize(40, 50)))

    def _source(self) -> DataSource | None:
        try:
            return self.options.source()
        except KlguiError as error:
            self._show_problem(error.diagnostic)
            return None

    def _update(self) -> None:
        if (source := self._source()) is None:
            return
        if self.preview is None:
            self._show_problem(self._known_fault(source))
            return
        file = Path(name) if (name := self.preview.file.value()) else None
        work = partial(_preview, file, source, self._earlier(source), self._dataset)
        self.preview.samples_card.set_title("Reading…")
        show = partial(self._previewed, source)
        self._jobs.start(_PREVIEW, work, show, on_error=lambda fault: self.banner.say(fault.text))

    def _earlier(self, source: DataSource) -> ImportPlan | None:
        """The open data's own plan, as long as the user has changed nothing."""
        return self._dataset.plan if self._dataset and self._dataset.source == source else None

    def _known_fault(self, source: DataSource) -> Diagnostic | None:
        return self._refusal[1] if self._refusal and self._refusal[0] == source else None

    def _previewed(self, source: DataSource, found: Preview) -> None:
        assert self.preview
        self.options.show_guesses(found, self.preview.file.count() > 1)
        self.preview.show_preview(found)
        unread = found.problem.diagnostic if found.problem else None
        self._show_problem(self._known_fault(source) or _ignored_role(found, source) or unread)

    def _show_problem(self, problem: Diagnostic | None) -> None:
        if problem is None:
            self.banner.clear()
            return
        mild = problem.code == "ambiguous_input" or problem.severity == "note"
        about_samples = isinstance(problem.fix, ChooseColumn) and problem.fix.role == "sample"
        text = problem.text + (_ROWS_AS_SAMPLES if about_samples and problem.severity == "error" else "")
        offered = reading_remedies(problem, DataSource(""), self.options.take)
        self.banner.say(text, "info" if mild else "warning", *offered)

    def _open(self) -> None:
        if (source := self._source()) is None:
            return
        self._set_busy(True)
        work, refused = partial(read, source, earlier=self._earlier(source)), partial(self._refused, source)
        message = f"Opening {Path(source.location).name}"
        self._jobs.start(_OPEN, work, self._succeeded, message=message, on_error=refused)

    def _set_busy(self, busy: bool) -> None:
        self.open_button.setText("Opening…" if busy else "Open")
        self.open_button.setEnabled(not busy)
        self.options.setEnabled(not busy)

    def _succeeded(self, dataset: Dataset) -> None:
        self.accept()
        self._context.commands.show_data(dataset)

    def _refused(self, source: DataSource, fault: Diagnostic) -> None:
        self._set_busy(False)
        self._refusal = (source, fault)
        self._show_problem(fault)


def _ignored_role(found: Preview, source: DataSource) -> Diagnostic | None:
    """The class and the group may also name a field that is no column."""
    for role, header in source.columns.items() if found.dataset else ():
        if header in found.headers and role not in ("label", "group") and found.roles.get(role) != header:
            title = ROLE_TITLES.get(role, role)
            text = f"“{header}” is not used as {title}: that role does not go with the others."
            return warning("ignored_role", text)
    return None


def _preview(
    file: Path | None, source: DataSource, earlier: ImportPlan | None, old: Dataset | None, progress: Progress
) -> Preview:
    """Under the labelling that opening would take over from the `old` data."""
    found = preview(file, source, progress.part(0.0, 0.9), earlier)
    try:
        found.dataset = found.dataset and measurable(found.dataset, progress.part(0.9, 1.0))
    except KlguiError as error:
        found.dataset, found.problem = None, error
    if found.dataset and old:
        with suppress(KlguiError):
            found.dataset = labelled_as(old, found.dataset)[0]
            found.dataset = carried_over(old, found.dataset, progress.silent())
    return found
