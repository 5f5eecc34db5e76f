"""Download COIL-100: its terms first, then a job in the status bar."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.data import download
from klgui.data.dataset import DataSource
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import Failure
from klgui.ui.log import home_folder
from klgui.ui.widgets.containers import Banner, column_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label

CHANNEL = "download"


class DownloadRow(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context, self._jobs = context, context.jobs
        self.button = button("Download COIL-100…", self._show_terms)
        self.banner = Banner()
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(self.button, 0, Qt.AlignmentFlag.AlignVCenter)
        row.addWidget(Label("The benchmark of 7,200 photographs of 100 objects.", "muted", wrap=True), 1)
        column = column_of(self)
        column.addLayout(row)
        column.addWidget(self.banner)

    def _show_terms(self) -> None:
        self.banner.say(download.TERMS, "info", ("Accept and download", self._start))

    def _start(self) -> None:
        self.button.setEnabled(False)
        self.banner.say("Downloading. The progress is in the status bar.", "info", ("Cancel", self._cancel))
        self._jobs.start(
            CHANNEL,
            lambda progress: download.download_coil(progress, download.URL, download.CHECKSUM, home_folder()),
            self._arrived,
            message="Downloading COIL-100",
            on_error=self._failed,
            on_cancel=self._reset,
            lasting=True,
        )

    def _cancel(self) -> None:
        self._jobs.cancel(CHANNEL)

    def _reset(self) -> None:
        self.button.setEnabled(True)
        self.banner.clear()

    def _failed(self, failure: Failure) -> None:
        self._reset()
        self.banner.say(failure.message, "error", ("Try again", self._start))
        if not self.isVisible():
            self._context.notifier.show(failure.message)

    def _arrived(self, path: Path) -> None:
        self._reset()
        open_it = partial(self._context.commands.open, DataSource(str(path)))
        if self._context.state.dataset is None:
            open_it()
        else:
            # The user went on to other work, which must not be replaced unasked.
            self._context.notifier.show("COIL-100 has been downloaded.", "info", ("Open it", open_it))
