"""The Explore page: a quiet row of views over the same A, B, bins and dimensions."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QButtonGroup, QMenu

from klgui.exploration.distributions.contrast import MEASURES
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.pages.explore.controls import Controls
from klgui.ui.pages.explore.distributions import DistributionsView
from klgui.ui.pages.explore.joint import JointView
from klgui.ui.pages.explore.map import MapView
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.pages.explore.view import ExploreView, Notice
from klgui.ui.pages.explore.wording import CAPTIONS
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import AT_TOP, STRETCH, hbox, stack_of
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.labels import plain_tip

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
        self._views: dict[str, Page] = {"distributions": self.distributions}
        self._stack = stack_of(self.notice, self.distributions)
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

    def view(self, name: str) -> Page:
        """Built on first use."""
        if name not in self._views:
            if name == "measures":
                from klgui.ui.pages.explore.measures.view import CompareMeasuresView

                view = self._views[name] = CompareMeasuresView(self.model)
                view.switched.connect(self.invalidate)
            elif name in ("statistics", "kinds", "overall"):
                from klgui.ui.pages.explore.whole_data import KindsView, OverallView, StatisticsView

                panes = {"statistics": StatisticsView, "kinds": KindsView, "overall": OverallView}
                self._views[name] = panes[name](self.model)
            else:
                self._views[name] = (JointView if name == "joint" else MapView)(self.model)
            self._stack.addWidget(self._views[name])
        return self._views[name]

    def refresh(self) -> None:
        model, name = self.model, str(self.model.options.view)
        classless = self.state.dataset is not None and (self.state.a is None or self.state.b is None)
        name = "distributions" if classless and name not in _WITHOUT_CLASSES else name
        for key, tab in self.tabs.items():
            tab.setVisible(key in _WITHOUT_CLASSES if classless else key == name or key not in _IN_MENU)
        self.more.setVisible(not classless)
        model.prepare()
        self.controls.sync()
        self.measure.set_value(model.options.measure)
        self.tabs[name].setChecked(True)
        name = "overall" if classless and name == "distributions" else name
        # The playground needs no data, so the comparison of measures never waits for any.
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
        for page in (self, *self._views.values()):
            page.invalidate()

    def _style_tabs(self) -> None:
        colours = theme.colours
        for tab in (*self.tabs.values(), self.more):
            tab.setStyleSheet(
                f"QPushButton {{ color: {colours.muted}; padding: 3px 10px; }} QPushButton:checked "
                f"{{ color: {colours.accent}; background: {colours.card}; border-color: {colours.border}; }}"
            )
