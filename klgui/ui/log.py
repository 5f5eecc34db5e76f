"""Where errors go: the user's own to a message, unexpected ones to a file that the message names."""

import ctypes
import logging
import os
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_data_path

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError


def home_folder() -> Path:
    """Where the window keeps its log, preferences and downloads."""
    return Path(os.environ.get("KLGUI_HOME") or user_data_path("klgui"))


def log_path() -> Path:
    return home_folder() / "klgui.log"


def diagnose(error: BaseException) -> Diagnostic:
    """What to tell of an error. One that the user cannot mend is logged."""
    if isinstance(error, KlguiError):
        return error.diagnostic
    _write(error)
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    elif isinstance(error, MemoryError):
        cause = "The computer ran out of memory"
    else:
        cause = f"Something unexpected went wrong ({type(error).__name__})"
    return Diagnostic(
        "unexpected", "error", f"{cause}. Your work is still open. The details are in {log_path()}"
    )


def cannot_start(error: Exception, advice: str = "") -> int:
    """Tell of it without Qt, and give the exit status."""
    _write(error)
    text = (
        f"klgui cannot open its window: {error}\n{advice}The details are in {log_path()}\n"
        "The command line works without the window: klgui --help"
    )
    print(text, file=sys.stderr, flush=True)
    if sys.platform == "win32" and sys.__stderr__ is None:
        ctypes.windll.user32.MessageBoxW(None, text, "klgui", 0x10)  # with the sign for an error
    return 2


def _write(error: BaseException) -> None:
    with suppress(OSError):
        home_folder().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=2**20, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        details = (type(error), error, error.__traceback__)
        handler.emit(logging.makeLogRecord({"msg": "Unexpected error", "exc_info": details}))
        handler.close()
