"""The Explore page: a quiet row of views over the same A, B, bins and dimensions."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPixmap
from PySide6.QtWidgets import QButtonGroup, QMenu, QWidget

from klgui.densities.histogram import SMOOTHING
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.summary import Summary
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Deck, Page
from klgui.ui.pages.explore.distributions import DistributionsView
from klgui.ui.pages.explore.joint import JointView
from klgui.ui.pages.explore.map import MapView
from klgui.ui.pages.explore.model import MOST_BINS, ExploreModel
from klgui.ui.pages.explore.view import ExploreView, Notice
from klgui.ui.pages.explore.wording import CAPTIONS
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import AT_TOP, STRETCH, Fold, column_of, hbox, holder
from klgui.ui.widgets.controls import Choice, LabelledSlider, Segmented, TickList, button, tick_box
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.widgets.thumbnails import to_image

SMOOTHINGS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FITS = {"": "No fitted curve", "gaussian": "Fit a Gaussian", "mixture": "Fit 3 Gaussians"}
_MOST_ROWS = 7
_MAGNIFIED_TIP = "Heights follow the square root of each share. The divergences stay as they are."
VIEWS = {
    "distributions": "Distributions",
    "map": "Similar samples",
    "measures": "Compare measures",
    "statistics": "Statistics",
    "joint": "Two dimensions",
    "kinds": "Find kinds",
}
_IN_MENU = ("statistics", "joint", "kinds")  # each has a tab only while it shows
_WITHOUT_CLASSES = ("distributions", "kinds", "measures")


class DimensionList(TickList):
    def __init__(self, model: ExploreModel) -> None:
        super().__init__("Dimensions")
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._model = model
        self.summary: Summary | None = None
        self.switched.connect(lambda place: self.tick(place, place not in model.ticked))
        theme.changed.connect(self._fill)

    def sync(self) -> None:
        if self.summary is not self._model.summary:
            self._fill()
        ticked = set(self._model.ticked)
        self.set_ticks(place in ticked for place in range(self.count()))

    def tick(self, place: int | None, ticked: bool) -> None:
        """One dimension, or all."""
        if self.summary:
            names = {own.name for at, own in enumerate(self.summary.dimensions) if place in (at, None)}
            unticked = set(self._model.options.unticked)
            self._model.set(unticked=tuple(sorted(unticked - names if ticked else unticked | names)))

    def _fill(self) -> None:
        summary = self.summary = self._model.summary
        self.set_rows([own.caption for own in summary.dimensions] if summary else [], theme.px(22))
        for place in range(self.count()):
            if summary and (pattern := summary.extractor.pattern(place)) is not None:
                self.item(place).setIcon(QIcon(QPixmap.fromImage(to_image(pattern).scaled(32, 32))))
        self.setIconSize(QSize(theme.px(16), theme.px(16)))
        self.setFixedHeight(min(self.count(), _MOST_ROWS) * theme.px(22) + 2)
        self.sync()


class Controls(QWidget):
    """For below the class tree."""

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


class ExplorePage(Page):
    uses_sides = True

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.model = ExploreModel(context, self)
        self.distributions, self.notice = DistributionsView(self.model), Notice(self.model.retry)
        self.controls = Controls(self.model, self.distributions.offer_samples)
        self.measure = Segmented(CAPTIONS, "Measure", lambda name: self.model.set(measure=name))
        self.tabs = {name: button(VIEWS[name], partial(self.model.set, view=name), "link") for name in VIEWS}
        menu, group = QMenu(self), QButtonGroup(self)
        self.more = button("More ▾", role="link", menu=menu)
        for name, tab in self.tabs.items():
            tab.setCheckable(True)
            group.addButton(tab)
            if name in _IN_MENU:
                menu.addAction(VIEWS[name], tab.click)
        self._stack = Deck(self._build)
        self.view = self._stack.page
        self._stack.addWidget(self.notice)
        self.view("distributions")
        row = hbox(*self.tabs.values(), self.more, STRETCH, self.distributions.pager, spacing=2)
        self.body.setContentsMargins(20, 8, 16, 12)
        self.body.add(row, (self._stack, 1)).setSpacing(6)
        self.side.add(self.controls)
        for name, segment in self.measure.buttons.items():
            declared = MEASURES[name]
            segment.setToolTip(plain_tip(f"{declared.title}: {declared.sentence}\n{declared.formula}"))
        self.model.changed.connect(self._follow_model)
        theme.changed.connect(self._style_tabs)
        self._style_tabs()

    def _build(self, name: str) -> Page:
        if name == "measures":
            from klgui.ui.pages.explore.measures.view import CompareMeasuresView

            view = CompareMeasuresView(self.model)
            view.switched.connect(self.invalidate)
            return view
        if name in ("statistics", "kinds", "overall"):
            from klgui.ui.pages.explore.whole_data import KindsView, OverallView, StatisticsView

            panes = {"statistics": StatisticsView, "kinds": KindsView, "overall": OverallView}
            return panes[name](self.model)
        if name == "distributions":
            return self.distributions
        return (JointView if name == "joint" else MapView)(self.model)

    def refresh(self) -> None:
        model, name = self.model, str(self.model.options.view)
        classless = self.state.a is None or self.state.b is None
        name = "distributions" if classless and name not in _WITHOUT_CLASSES else name
        for key, tab in self.tabs.items():
            tab.setVisible(key in _WITHOUT_CLASSES if classless else key == name or key not in _IN_MENU)
        self.more.setVisible(not classless)
        model.prepare()
        self.controls.sync()
        self.measure.set_value(model.options.measure)
        self.tabs[name].setChecked(True)
        name = "overall" if classless and name == "distributions" else name
        # The playground needs no measurements, so the comparison of measures never waits for any.
        obstacle = self._obstacle() if name in ("distributions", "joint", "map") else ""
        if obstacle:
            self.controls.show()
            self.notice.say(obstacle, model.reading.problem or model.choosing.problem)
            self._stack.setCurrentWidget(self.notice)
            return
        view = self.view(name)
        self.controls.setVisible(isinstance(view, ExploreView) or getattr(view, "uses_bins", False))
        if isinstance(view, ExploreView) and self.measure.parent() is not view.heading:
            view.heading.row.addWidget(self.measure, 0, AT_TOP)
        self._stack.setCurrentWidget(view)

    def export_actions(self) -> list[QAction]:
        view = self._stack.currentWidget()
        return view.export_actions() if isinstance(view, Page) else []

    def _obstacle(self) -> str:
        model = self.model
        if model.subject is None:
            return "Measuring the samples…"
        if not model.ticked:
            return "Tick at least one dimension at the left."
        if model.options.view == "joint" and len(model.ticked) < 2:
            if len(model.subject.summary.dimensions) > 1:
                return "This view needs two dimensions. Tick another at the left."
            advice = " Change “What to look at”, at the left." * model.subject.summary.extractor.on_images
            return "This view needs two dimensions, and here there is only one." + advice
        return ""

    def _follow_model(self) -> None:
        for page in (self, *self._stack.built.values()):
            page.invalidate()

    def _style_tabs(self) -> None:
        colours = theme.colours
        for tab in (*self.tabs.values(), self.more):
            tab.setStyleSheet(
                f"QPushButton {{ color: {colours.muted}; padding: 3px 10px; }} QPushButton:checked "
                f"{{ color: {colours.accent}; background: {colours.card}; border-color: {colours.border}; }}"
            )
