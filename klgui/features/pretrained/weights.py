"""Where the network's weights are: in a folder of the user's, or fetched once from Hugging Face."""

import hashlib
import os
import sys
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, bad_setting
from klgui.core.progress import Progress

NAME = "dinov2-small"
REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
MEGABYTES = 88
PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors")  # the extra `pretrained`
TERMS = (
    "DINOv2-small is a network that Meta trained on many photos and offers under the Apache 2.0 licence. "
    f"It is not part of klgui. The download from huggingface.co is {MEGABYTES} MB, and is needed once. "
    "Your images stay on this computer."
)

PRETRAINED = Parameter(
    "pretrained",
    "Pretrained network",
    f"Adds a network's view to auto: {NAME} ({MEGABYTES} MB to fetch), or a folder with its files.",
    "",
)

_FOLDER_FIX = SetOption(
    PRETRAINED.key, placeholder="FOLDER", advice=f"Or name a folder that holds its {FILE} with {{flag}}."
)
_downloads_allowed = True
_verified: list[Path] = []


def set_downloads_allowed(allowed: bool) -> None:
    """The window asks first: it turns this off, and calls `download` on a yes."""
    global _downloads_allowed
    _downloads_allowed = allowed


def is_named(source: str) -> bool:
    """Whether the setting gives the network's name, and not a folder."""
    return source.strip().casefold() in (NAME, REPOSITORY)


def is_downloaded() -> bool:
    return _downloaded() is not None


def locate(source: str, progress: Progress) -> Path:
    """The checked file of weights for a value of the setting `pretrained`."""
    _require_packages()
    if not is_named(source):
        return _checked(_in_folder(source))
    known = next((path for path in _verified if path.is_file()), None) or _downloaded()
    if known is None and not _downloads_allowed:
        raise KlguiError(f"The pretrained network has not been downloaded yet. {TERMS}", "needs_download")
    return _checked(known) if known else download(progress)


def download(progress: Progress) -> Path:
    hub = _hub()
    progress = progress.part(0.0, 1.0, f"Downloading {NAME} ({MEGABYTES} MB)")
    progress.update(0.0)

    class Bar(hub.utils.tqdm):  # type: ignore[name-defined]
        """Draws nothing. A cancel leaves through `update`."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "disable": True})

        def update(self, n: float = 1) -> None:
            self.n: float = self.n + n
            progress.update(self.n / (MEGABYTES * 10**6))

    fetch = partial(hub.hf_hub_download, REPOSITORY, FILE, revision=REVISION, token=False, tqdm_class=Bar)
    try:
        if not _is_original(path := Path(fetch())):  # or the damaged file would stay in the hub's cache
            path = Path(fetch(force_download=True))
    except Exception as error:  # the client and its HTTP library have no common base
        progress.check()
        cause = getattr(error, "strerror", None) or "there is no connection, or the server refused"
        text = f"{NAME} could not be downloaded from huggingface.co: {cause}. Try again later."
        raise KlguiError(text, "download_failed", _FOLDER_FIX) from error
    return _checked(path)


def _require_packages() -> None:
    if missing := [name for name in PACKAGES if not find_spec(name)]:
        python = sys.executable.replace("pythonw.exe", "python.exe")
        python = f'"{python}"' if " " in python else python
        raise KlguiError(
            "The pretrained network needs packages that are not installed, and that some systems cannot "
            "have. All else works without them. To add them, run this in a terminal:\n"
            f"{python} -m pip install {' '.join(missing)}",
            "needs_packages",
        )


def _hub() -> Any:
    _require_packages()
    # Its other way of downloading can be neither followed nor cancelled from here.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    import huggingface_hub.utils

    return huggingface_hub


def _downloaded() -> Path | None:
    found = _hub().try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    return Path(found) if isinstance(found, str) and _is_original(Path(found)) else None


def _in_folder(source: str) -> Path:
    path = Path(source).expanduser()
    path = path / FILE if path.is_dir() else path
    if not path.is_file():
        wanted = f"{NAME} or a folder with its {FILE}"
        raise bad_setting(f"The setting pretrained must be {wanted}, and '{source}' is neither.")
    return path


def _is_original(path: Path) -> bool:
    status = path.stat()
    return _sha256(path, status.st_mtime_ns, status.st_size) == SHA256


def _checked(path: Path) -> Path:
    if not _is_original(path):
        text = (
            f"{path} holds other weights than those of {NAME}, or is damaged. Replace it with the original."
        )
        raise KlguiError(text, "other_weights")
    if path not in _verified:
        _verified.append(path)
    return path


@cache
def _sha256(path: Path, modified: int, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
