"""The controls below the class tree."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QListWidget, QListWidgetItem, QWidget

from klgui.densities.histogram import SMOOTHING
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.summary import Summary
from klgui.features.declaration import Feature
from klgui.ui.pages.explore.model import MOST_BINS, ExploreModel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Fold, column_of
from klgui.ui.widgets.controls import Choice, LabelledSlider, button
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.widgets.thumbnails import to_image

SMOOTHINGS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FITS = {"": "No fitted curve", "gaussian": "Fit a Gaussian", "mixture": "Fit 3 Gaussians"}
_MOST_ROWS = 7


class DimensionList(QListWidget):
    """A click anywhere on a row ticks or unticks it."""

    def __init__(self, model: ExploreModel) -> None:
        super().__init__()
        self.setAccessibleName("Dimensions")
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._model = model
        self.summary: Summary | None = None
        self._unticked: tuple[str, ...] | None = None
        self.itemClicked.connect(self._toggle)
        theme.changed.connect(self._fill)

    def sync(self) -> None:
        if self.summary is not self._model.summary:
            self._fill()
        if self._unticked != self._model.options.unticked:
            self._unticked, ticked = self._model.options.unticked, set(self._model.ticked)
            for place in range(self.count()):
                self.item(place).setCheckState(
                    Qt.CheckState.Checked if place in ticked else Qt.CheckState.Unchecked
                )

    def tick(self, places: range | list[int], ticked: bool) -> None:
        if self.summary:
            names = {self.summary.dimensions[place].name for place in places}
            unticked = set(self._model.options.unticked)
            self._model.set(unticked=tuple(sorted(unticked - names if ticked else unticked | names)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self._toggle(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _toggle(self, item: QListWidgetItem) -> None:
        self.tick([self.row(item)], self.row(item) not in self._model.ticked)

    def _fill(self) -> None:
        self.summary, self._unticked = self._model.summary, None
        self.clear()
        for place, dimension in enumerate(self.summary.dimensions if self.summary else ()):
            assert self.summary
            item = QListWidgetItem(dimension.caption, self)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setToolTip(plain_tip(dimension.caption))
            item.setSizeHint(QSize(40, theme.px(22)))
            if (pattern := self.summary.extractor.pattern(place)) is not None:
                item.setIcon(QIcon(QPixmap.fromImage(to_image(pattern).scaled(32, 32))))
        self.setIconSize(QSize(theme.px(16), theme.px(16)))
        self.setFixedHeight(min(self.count(), _MOST_ROWS) * theme.px(22) + 2)
        self.sync()


class Controls(QWidget):
    sample_wanted = Signal()

    def __init__(self, model: ExploreModel) -> None:
        super().__init__()
        self._model = model
        self._features: list[Feature] = []
        self.feature = Choice({}, "What to look at")
        self._feature_title = Label("What to look at", "section")
        self.bins = LabelledSlider("Bins", 2, MOST_BINS, model.options.bins)
        self.smoothing = LabelledSlider(
            "Smoothing",
            0,
            len(SMOOTHINGS) - 1,
            0,
            caption=lambda stop: f"adds {SMOOTHINGS[int(stop)]:g} a bin",
        )
        self.smoothing.setToolTip(plain_tip(SMOOTHING.help))
        self.dimensions = DimensionList(model)
        self.tick_all = button(
            "All", lambda: self.dimensions.tick(range(self.dimensions.count()), True), "link"
        )
        self.tick_none = button(
            "None", lambda: self.dimensions.tick(range(self.dimensions.count()), False), "link"
        )
        self.all_classes = QCheckBox("Draw all classes")
        self.magnified = QCheckBox("Magnify low bins")
        self.magnified.setToolTip(
            "Heights follow the square root of each share. The divergences stay as they are."
        )
        self.fit = Choice(_FITS, "Fitted curve")
        self.one_sample = button("Compare one sample…", self.sample_wanted.emit, "link")
        self.more = self._lay_out()

        self.feature.changed.connect(lambda name: model.set(feature=name))
        self.bins.changed.connect(lambda bins: model.set(bins=int(bins)))
        self.smoothing.changed.connect(lambda stop: model.set(smoothing=SMOOTHINGS[int(stop)]))
        self.all_classes.toggled.connect(lambda on: model.set(all_classes=on))
        self.magnified.toggled.connect(lambda on: model.set(magnified=on))
        self.fit.changed.connect(lambda kind: model.set(fit=kind))
        for slider in (self.bins.slider, self.smoothing.slider):
            slider.sliderPressed.connect(partial(model.set_dragging, True))
            slider.sliderReleased.connect(partial(model.set_dragging, False))
        model.emptied.connect(self.dimensions.sync)

    def sync(self) -> None:
        if self._model.dragging and self._model.summary is self.dimensions.summary:
            return
        options, dataset = self._model.options, self._model.state.dataset
        if dataset and (features := self._model.features) != self._features:
            self._features = features
            self.feature.set_options({feature.name: feature.title for feature in features})
            for place, feature in enumerate(features):
                self.feature.setItemData(place, plain_tip(feature.sentence), Qt.ItemDataRole.ToolTipRole)
            for widget in (self._feature_title, self.feature):
                widget.setVisible(len(features) > 1)
        self.feature.set_value(self._model.feature)
        self.bins.set_value(options.bins)
        self.smoothing.set_value(SMOOTHINGS.index(min(SMOOTHINGS, key=lambda s: abs(s - options.smoothing))))
        # Only KL needs it.
        self.smoothing.setVisible(MEASURES[options.measure].needs_smoothing or options.view == "measures")
        self.fit.set_value(options.fit)
        for box, on in ((self.all_classes, options.all_classes), (self.magnified, options.magnified)):
            with QSignalBlocker(box):
                box.setChecked(on)
        self.dimensions.sync()
        if self.more.isHidden() != (options.view != "distributions"):
            self.more.setVisible(options.view == "distributions")

    def _lay_out(self) -> Fold:
        extras = QWidget()
        inner = column_of(extras, 7)
        for extra in (self.all_classes, self.magnified, self.fit, self.one_sample):
            inner.addWidget(extra)
        more = Fold("More ways to look", extras)
        header = QHBoxLayout()
        header.setSpacing(2)
        header.addWidget(Label("Dimensions", "section"), 1)
        header.addWidget(self.tick_all)
        header.addWidget(self.tick_none)
        column = column_of(self, 7)
        for widget in (
            self._feature_title,
            self.feature,
            self.bins,
            self.smoothing,
            more,
        ):
            column.addWidget(widget)
        column.addLayout(header)
        column.addWidget(self.dimensions)
        return more
