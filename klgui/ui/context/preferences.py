"""What the window remembers between uses."""

import msgspec
from PySide6.QtCore import QSettings

from klgui.data.dataset import DataSource
from klgui.ui.log import home_folder

_MOST_RECENT = 6


def preferences() -> QSettings:
    return QSettings(str(home_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_sources() -> list[DataSource]:
    """Newest first, each with the import settings that it was opened with."""
    try:
        return msgspec.json.decode(str(preferences().value("recent", "[]")), type=list[DataSource])
    except msgspec.DecodeError:
        return []


def remember(source: DataSource) -> None:
    sources = [source, *(old for old in recent_sources() if old.location != source.location)]
    preferences().setValue("recent", msgspec.json.encode(sources[:_MOST_RECENT]).decode())
