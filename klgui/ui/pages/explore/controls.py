"""The controls below the class tree."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from klgui.densities.histogram import SMOOTHING
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.summary import Summary
from klgui.ui.pages.explore.model import MOST_BINS, ExploreModel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Fold, column_of, hbox, holder
from klgui.ui.widgets.controls import Choice, LabelledSlider, button, tick_box
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.widgets.thumbnails import to_image

SMOOTHINGS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FITS = {"": "No fitted curve", "gaussian": "Fit a Gaussian", "mixture": "Fit 3 Gaussians"}
_MOST_ROWS = 7
_MAGNIFIED_TIP = "Heights follow the square root of each share. The divergences stay as they are."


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
                state = Qt.CheckState.Checked if place in ticked else Qt.CheckState.Unchecked
                self.item(place).setCheckState(state)

    def tick(self, place: int | None, ticked: bool) -> None:
        """One dimension, or all."""
        if self.summary:
            names = {own.name for at, own in enumerate(self.summary.dimensions) if place in (at, None)}
            unticked = set(self._model.options.unticked)
            self._model.set(unticked=tuple(sorted(unticked - names if ticked else unticked | names)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self._toggle(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _toggle(self, item: QListWidgetItem) -> None:
        self.tick(self.row(item), self.row(item) not in self._model.ticked)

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
    def __init__(self, model: ExploreModel, offer_samples: Callable[[], None]) -> None:
        super().__init__()
        self._model = model
        self.feature = Choice({}, "What to look at", lambda name: model.set(feature=name))
        self._feature_title = Label("What to look at", "section")
        self.bins = LabelledSlider("Bins", 2, MOST_BINS, model.options.bins)
        self.smoothing = LabelledSlider("Smoothing", 0, len(SMOOTHINGS) - 1, 0, caption=_smoothing_caption)
        self.smoothing.setToolTip(plain_tip(SMOOTHING.help))
        self.dimensions = DimensionList(model)
        self.tick_all = button("All", partial(self.dimensions.tick, None, True), "link")
        self.tick_none = button("None", partial(self.dimensions.tick, None, False), "link")
        self.all_classes = tick_box("Draw all classes", lambda on: model.set(all_classes=on))
        self.magnified = tick_box("Magnify low bins", lambda on: model.set(magnified=on), _MAGNIFIED_TIP)
        self.fit = Choice(_FITS, "Fitted curve", lambda kind: model.set(fit=kind))
        self.one_sample = button("Compare one sample…", offer_samples, "link")
        extras = holder(self.all_classes, self.magnified, self.fit, self.one_sample, spacing=7)
        self.more = Fold("More ways to look", extras)
        header = hbox((Label("Dimensions", "section"), 1), self.tick_all, self.tick_none, spacing=2)
        above = self._feature_title, self.feature, self.bins, self.smoothing, self.more
        column_of(self, *above, header, self.dimensions, spacing=7)

        self.bins.changed.connect(lambda bins: model.set(bins=int(bins)))
        self.smoothing.changed.connect(lambda stop: model.set(smoothing=SMOOTHINGS[int(stop)]))
        for slider in (self.bins.slider, self.smoothing.slider):
            slider.sliderPressed.connect(partial(model.set_dragging, True))
            slider.sliderReleased.connect(partial(model.set_dragging, False))
        model.emptied.connect(self.dimensions.sync)

    def sync(self) -> None:
        if self._model.dragging and self._model.summary is self.dimensions.summary:
            return
        options, features = self._model.options, self._model.features
        titles = {feature.name: feature.title for feature in features}
        self.feature.set_options(titles, self._model.feature, (feature.sentence for feature in features))
        for widget in (self._feature_title, self.feature):
            widget.setVisible(len(features) > 1)
        self.bins.set_value(options.bins)
        self.smoothing.set_value(SMOOTHINGS.index(min(SMOOTHINGS, key=lambda s: abs(s - options.smoothing))))
        # Only KL needs it.
        self.smoothing.setVisible(MEASURES[options.measure].needs_smoothing or options.view == "measures")
        self.fit.set_value(options.fit)
        self.all_classes.setChecked(options.all_classes)
        self.magnified.setChecked(options.magnified)
        self.dimensions.sync()
        self.more.setVisible(options.view == "distributions")


def _smoothing_caption(stop: float) -> str:
    return f"adds {SMOOTHINGS[int(stop)]:g} a bin"
