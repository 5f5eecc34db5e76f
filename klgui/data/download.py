"""Fetching COIL-100 from its makers, when the user asks for it."""

from pathlib import Path

from platformdirs import user_data_path

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress

URL = "http://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100/coil-100/coil-100.zip"
CHECKSUM = "sha1:402d86b63cf3ace831f2af03bc9889e5e5c3dd1a"
TERMS = (
    "COIL-100 holds 7,200 photographs: 100 objects, each from 72 sides. It was made by S. A. Nene, "
    "S. K. Nayar and H. Murase at Columbia University, and is offered for research use. It is not part "
    "of klgui, and klgui's licence does not cover it. If you publish with it, cite their report "
    "CUCS-006-96 (1996). The download from Columbia University is about 128 MB."
)

_EXPECTED_BYTES = 128 * 2**20
_MAX_BYTES = 8 * _EXPECTED_BYTES
_PATIENCE = 15  # seconds without an answer, which is also the longest that a cancel can wait


def download_coil(
    progress: Progress, url: str = URL, checksum: str = CHECKSUM, folder: Path | None = None
) -> Path:
    """The zip, ready for `load`. A copy that is already in the folder and intact is used again."""
    import pooch

    folder = folder or user_data_path("klgui")
    progress = progress.part(0.0, 1.0, "Downloading COIL-100")
    progress.update(0.0)
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=_Bar(progress), chunk_size=2**14, timeout=_PATIENCE)
    try:
        path = pooch.retrieve(url, checksum, "coil-100.zip", folder, downloader=downloader)
    except KlguiError:
        raise
    except ValueError:
        text = f"The file from {url} does not have the expected checksum, so it was discarded."
        raise _failure(f"{text} Try again, or fetch COIL-100 yourself and open the zip.") from None
    except OSError as error:  # among them all that requests raises
        progress.check()
        if error.errno and error.strerror:
            raise _failure(f"COIL-100 cannot be saved in {folder}: {error.strerror}.") from None
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered with error {status}" if status else "the connection failed"
        text = f"COIL-100 could not be downloaded from {url}: {cause}."
        raise _failure(f"{text} Try again later, or fetch it yourself and open the zip.") from None
    progress.update(1.0)
    return Path(path)


def _failure(text: str) -> KlguiError:
    return KlguiError(text, "download_failed")


class _Bar:
    """The progress bar that pooch expects. A cancel leaves through `update`."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._done = 0
        self.total = 0

    def update(self, count: int) -> None:
        self._done += count
        if self._done > _MAX_BYTES:
            raise _failure("The download was stopped: it is far larger than COIL-100.")
        self._progress.update(self._done / (self.total or _EXPECTED_BYTES))

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass
