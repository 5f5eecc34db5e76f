"""Data sets that need no files and no network."""

from collections.abc import Callable
from dataclasses import dataclass

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.demos import crowd, digits, objects, pairs, parts
from klgui.data.plan import DataSource

PREFIX = "demo:"
REVISION = 1  # projects know a demo by this, so raise it when a demo's samples change


@dataclass(frozen=True)
class Demo:
    title: str
    sentence: str
    build: Callable[[DataSource, Progress], Dataset]


DEMOS = {
    "pairs": Demo(
        pairs.TITLE, "Can colleagues, couples, families and friends be told apart by their walk?", pairs.build
    ),
    "crowd": Demo(crowd.TITLE, "Who walks with whom, and how are they related?", crowd.build),
    "objects": Demo(
        objects.TITLE, "Twelve rendered objects in shared colours, seen from all sides.", objects.build
    ),
    "parts": Demo(parts.TITLE, "Which plates have a defect, and where is it?", parts.build),
    "digits": Demo(digits.TITLE, "Real digits from 0 to 9, each just 8 by 8 pixels.", digits.build),
}


def load_demo(source: DataSource, progress: Progress) -> Dataset:
    demo = DEMOS.get(source.location.removeprefix(PREFIX).casefold())
    if demo is None:
        known = ", ".join(PREFIX + name for name in DEMOS)
        raise KlguiError(
            f"There is no demo called '{source.location}'. The demos are {known}.", "unknown_demo"
        )
    return demo.build(source, progress.part(0.0, 1.0, f"Preparing {demo.title}"))
