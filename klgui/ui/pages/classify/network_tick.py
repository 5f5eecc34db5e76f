"""The tick that adds a pretrained network's view to the automatic method."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from klgui.features.pretrained import weights
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.network import CHANNEL, download_remedy
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.dialogs import ask
from klgui.ui.widgets.labels import Label, plain_tip

INDENT = 23  # of the text beside a tick box


class NetworkTick(QWidget):
    """It shows as ticked only once the network is at hand."""

    changed = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self.source = ""  # the value of the setting `pretrained`
        self.box = QCheckBox("Add a pretrained network")
        self.box.setToolTip(plain_tip(weights.TERMS))
        words = f"It also asks DINOv2, which knows photos. It is one download of {weights.MEGABYTES} MB."
        sentence = Label(words, "small", wrap=True)
        sentence.setContentsMargins(INDENT, 0, 0, 0)
        column = column_of(self, 0)
        column.addWidget(self.box)
        column.addWidget(sentence)
        column.addStretch(1)
        self.box.clicked.connect(self._clicked)

    def set_source(self, source: str) -> None:
        self.source = source
        self.box.setChecked(bool(source))

    def _clicked(self, ticked: bool) -> None:
        self.box.setChecked(False)
        if not ticked:
            self._take("")
        elif not self._context.jobs.busy(CHANNEL):
            self._context.jobs.start(CHANNEL, lambda _: weights.is_downloaded(), self._looked)

    def _looked(self, at_hand: bool) -> None:
        if at_hand:
            self._take(weights.NAME)
            return
        ask(
            self._context.dialog_parent,
            "Download the pretrained network?",
            weights.TERMS,
            download_remedy(self._context, lambda: self._take(weights.NAME)),
            ("I have it in a folder…", self._choose_folder),
            ("Cancel", lambda: None),
        )

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, f"Choose the folder with {weights.FILE}"):
            self._context.jobs.start(
                CHANNEL, lambda progress: weights.locate(folder, progress), lambda _: self._take(folder)
            )

    def _take(self, source: str) -> None:
        self.set_source(source)
        self.changed.emit()
