"""Where errors go: the user's own to a message, unexpected ones to a file that the message names."""

import logging
import os
import re
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_data_path

from klgui.core.errors import AmbiguousInputError, KlguiError


def home_folder() -> Path:
    """Where the window keeps its log, preferences and downloads."""
    return Path(os.environ.get("KLGUI_HOME") or user_data_path("klgui"))


def log_path() -> Path:
    return home_folder() / "klgui.log"


def explain(error: BaseException) -> str:
    """The message for an error. One that the user cannot mend is logged."""
    if isinstance(error, AmbiguousInputError):
        return error.question
    if isinstance(error, KlguiError):
        return in_window_words(str(error))
    _write(error)
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    elif isinstance(error, MemoryError):
        cause = "The computer ran out of memory"
    else:
        cause = f"Something unexpected went wrong ({type(error).__name__})"
    return f"{cause}. Your work is still open. The details are in {log_path()}"


def in_window_words(message: str) -> str:
    """The engine names command-line options; here they are controls."""
    message = re.sub(r" \(such as --split [^)]*\)", "", message)
    return re.sub(r"(?:with |by )?--(?:(?:column|set) \w+=[\w-]*|level)", "in the import settings", message)


def _write(error: BaseException) -> None:
    with suppress(OSError):
        home_folder().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=2**20, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        details = (type(error), error, error.__traceback__)
        handler.emit(logging.makeLogRecord({"msg": "Unexpected error", "exc_info": details}))
        handler.close()
