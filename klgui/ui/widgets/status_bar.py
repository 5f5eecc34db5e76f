"""The newest job, with its progress, the time left and Cancel."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from klgui.ui.jobs import Jobs
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import RIGHT, ElidedLabel, named
from klgui.ui.wording import rough_time

_TICKS = 1000


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs = jobs
        self.summary, self.message = ElidedLabel("", "small"), ElidedLabel("", "small", align=RIGHT)
        self.bar = named(QProgressBar(maximum=_TICKS, textVisible=False), "Progress")
        self.bar.setFixedWidth(170)
        self.cancel_button = button("Cancel", jobs.cancel_newest, "link")
        self.setContentsMargins(14, 0, 14, 0)
        self.setMinimumHeight(30)
        self.addWidget(self.summary, 2)
        self.addPermanentWidget(self.message, 3)
        self.addPermanentWidget(self.bar)
        self.addPermanentWidget(self.cancel_button)
        jobs.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        shown = self._jobs.shown()
        if shown:
            job = shown[-1]
            left = job.progress.seconds_left(job.status.fraction)
            time = f", about {rough_time(left)} left" if left else ""
            others = f" (and {len(shown) - 1} more)" if len(shown) > 1 else ""
            self.message.setText(job.status.message + time + others)
            self.bar.setValue(round(job.status.fraction * _TICKS))
        # Last, since a visible bar paints the window at once when its value changes.
        for widget in (self.message, self.bar, self.cancel_button):
            widget.setVisible(bool(shown))
