"""What the window remembers: how the pages are set, as JSON in a project, and the user's preferences."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from PySide6.QtCore import QSettings

from klgui.data.dataset import DataSource
from klgui.ui.log import home_folder

T = TypeVar("T")
_MOST_RECENT = 6


def decoded(stored: object, kind: type[T], default: T) -> T:
    """Stored JSON as a `kind`. What is damaged or unknown gives way to the default, field by field."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(stored, kind)
    value = default
    if isinstance(stored, dict) and isinstance(default, msgspec.Struct):
        for name, entry in stored.items():
            with suppress(msgspec.ValidationError):
                value = msgspec.convert({**msgspec.to_builtins(value), name: entry}, kind)
    return value


@dataclass(frozen=True)
class SettingsKey(Generic[T]):
    name: str  # as stored in projects, so it never changes
    default: T


class PageSettings:
    """Entries stay as they were stored until their page asks, so that saving loses none of them."""

    def __init__(self, stored: dict[str, Any] | None = None) -> None:
        self.stored = dict(stored or {})

    def get(self, key: SettingsKey[T]) -> T:
        return decoded(self.stored.get(key.name), type(key.default), key.default)

    def put(self, key: SettingsKey[T], value: T) -> None:
        self.stored[key.name] = msgspec.json.decode(msgspec.json.encode(value))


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
