import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QPushButton

from klgui.data import download
from klgui.data.demos import DEMOS
from klgui.ui.theme import resource


@pytest.fixture
def served(image_folder, tmp_path, monkeypatch):
    """The download's address and checksum, replaced by those of a small zip on a loopback server."""
    archive = Path(shutil.make_archive(tmp_path / "served", "zip", image_folder))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{server.server_port}/served.zip")
        monkeypatch.setattr(download, "CHECKSUM", "sha1:" + hashlib.sha1(archive.read_bytes()).hexdigest())
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield archive
        server.shutdown()
        thread.join()


def test_every_demo_has_a_picture_and_a_card_opens_its_demo(window, click, settle):
    assert not any(QImage(resource(f"demos/{name}.png")).isNull() for name in DEMOS)
    assert not window.top_bar.steps["classify"].isEnabled()
    click(window.page("welcome").demos["pairs"])
    settle(window.jobs)
    assert window.navigator.step == "data" and "simulated" in window.windowTitle()


def test_recent_data_reopens_with_its_settings(window, open_in_window, image_folder, click, settle):
    open_in_window(image_folder, settings={"colour": "grey"}).commands.close_data()
    [link] = [b for b in window.page("welcome").recent.findChildren(QPushButton) if b.isVisible()]
    click(link)
    settle(window.jobs)
    assert window.state.dataset.resolved_settings["colour"] == "grey"


def test_the_download_shows_its_terms_first_and_then_opens(window, served, click, settle):
    row = window.page("welcome").download
    click(row.button)
    assert row.banner.text() == download.TERMS and not window.jobs.busy()
    click(row.banner.buttons[0])
    settle(window.jobs)
    assert window.state.dataset.counts() == {"dark": 6, "light": 6}


def test_a_download_can_be_cancelled_and_a_wrong_file_is_refused(window, served, click, settle):
    row = window.page("welcome").download
    served.write_bytes(b"something else")
    for cancel in (True, False):
        click(row.button)
        click(row.banner.buttons[0])
        if cancel:
            click(window.status_bar.cancel_button)
        settle(window.jobs)
        assert ("checksum" in row.banner.text()) != cancel
    assert window.state.dataset is None
