import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from klgui.core.errors import Cancelled, KlguiError
from klgui.core.progress import Progress
from klgui.data.download import download_coil

CONTENT = bytes(range(256)) * 1000
CHECKSUM = "sha1:" + hashlib.sha1(CONTENT).hexdigest()


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "served.zip").write_bytes(CONTENT)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}/served.zip"
        server.shutdown()
        thread.join()


def test_downloads_once_with_progress(url, tmp_path):
    fractions = []
    path = download_coil(Progress(lambda done, _: fractions.append(done)), url, CHECKSUM, tmp_path / "to")
    assert path.read_bytes() == CONTENT
    assert fractions == sorted(fractions)
    assert any(0.4 < fraction < 0.6 for fraction in fractions)
    (tmp_path / "served.zip").unlink()
    assert download_coil(Progress(), url, CHECKSUM, tmp_path / "to") == path


def test_a_cancel_leaves_nothing(url, tmp_path):
    progress = Progress(lambda done, _: done > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        download_coil(progress, url, CHECKSUM, tmp_path / "to")
    assert not list((tmp_path / "to").iterdir())


def test_a_wrong_file_is_discarded(url, tmp_path):
    (tmp_path / "served.zip").write_bytes(CONTENT[:-1])
    with pytest.raises(KlguiError, match="checksum"):
        download_coil(Progress(), url, CHECKSUM, tmp_path / "to")
    assert not list((tmp_path / "to").iterdir())


def test_faults_of_server_and_disk_are_told_apart(url, tmp_path):
    with pytest.raises(KlguiError, match="error 404"):
        download_coil(Progress(), url + ".absent", CHECKSUM, tmp_path / "to")
    with pytest.raises(KlguiError, match="cannot be saved"):
        download_coil(Progress(), url, CHECKSUM, tmp_path / "served.zip" / "to")
