"""The pretrained network is only ever downloaded after the user has said yes."""

from collections.abc import Callable

from klgui.features.pretrained import weights
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import Failure
from klgui.ui.widgets.containers import Remedy

CHANNEL = "network"


def download_remedy(context: AppContext, then: Callable[[], object]) -> Remedy:
    """For a message that has given `weights.TERMS`."""

    def arrived(_: object) -> None:
        context.notifier.clear()
        then()

    def failed(failure: Failure) -> None:
        context.notifier.show(failure.message, "error", ("Try again", start))

    def start() -> None:
        context.notifier.clear()
        context.jobs.start(
            CHANNEL, weights.download, arrived, message="Downloading", on_error=failed, lasting=True
        )

    return f"Download {weights.MEGABYTES} MB", start
