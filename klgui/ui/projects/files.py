"""The ways into a project, a model and recovered work. What they need is imported only then."""

from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from klgui.ui.projects.questions import ask
from klgui.ui.projects.recovery import Shelter

if TYPE_CHECKING:
    from klgui.ui.window import Window


def open_saved(window: Window, path: Path) -> bool:
    """False if the file is neither a project nor a model."""
    from klgui.storage.container import kind_of

    kind = kind_of(path)
    if kind == "project":
        from klgui.ui.projects.reopening import open_project

        window.keeper.before_leaving(partial(open_project, window, path))
    elif kind == "model":
        from klgui.ui.predict.starting import open_model

        open_model(window, path)
    return kind is not None


def locate_data(window: Window) -> None:
    from klgui.ui.projects.reopening import locate

    assert window.state.dataset
    locate(window, window.state.dataset.source.location)


def offer_recovery(window: Window) -> None:
    shelter = Shelter.abandoned()
    if shelter is None or shelter.file is None:
        return

    def accept() -> None:
        from klgui.ui.projects.reopening import recover

        window.keeper.before_leaving(partial(recover, window, shelter))

    when = time.strftime("%d %B at %H:%M", time.localtime(shelter.file.stat().st_mtime))
    ask(
        window,
        f"Recover your work on {shelter.file.stem}?",
        f"klgui ended before it was saved. A copy was kept on {when}.",
        ("Recover", accept),
        ("Discard", shelter.clear),
        ("Later", shelter.release),
    )
