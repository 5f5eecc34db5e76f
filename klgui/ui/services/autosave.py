"""Where unsaved work is kept in case of a crash: a folder for each window, locked while that lives."""

import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile

from klgui.ui.log import home_folder


class AutosaveStore:
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or home_folder() / "recovery" / secrets.token_hex(6)
        self._lock = QLockFile(str(self._folder.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # only the death of its process frees it

    @classmethod
    def abandoned(cls) -> "AutosaveStore | None":
        """The newest with work in it whose window is gone, now locked by this one."""
        with suppress(OSError):
            folders = (path for path in (home_folder() / "recovery").iterdir() if path.is_dir())
            for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime):
                store = cls(folder)
                if store._lock.tryLock(0):
                    if store.file:
                        return store
                    store.clear()
        return None

    @property
    def file(self) -> Path | None:
        return next(self._folder.glob("*.klgui"), None)

    def place_for(self, name: str) -> Path:
        """The file is named after the data, so that it can be offered without being read."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        return self.file or self._folder / f"{file_stem(name)}.klgui"

    def release(self) -> None:
        self._lock.unlock()

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.release()


def file_stem(name: str) -> str:
    return re.sub(r"[^\w ()-]+", "-", name)[:60].strip(" -") or "analysis"
