import json
import os
from pathlib import Path

import pytest

from klgui.__main__ import main
from klgui.core import memory
from klgui.data.images import kept

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KLGUI_CACHE", str(tmp_path_factory.mktemp("cache")))
    memory.forget()
    kept.forget()


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("The real data sets are not part of the project, and ../shared/data is absent.")
    return REAL_DATA


@pytest.fixture
def call(capsys):
    def call(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status
        said = capsys.readouterr()
        return said.err if status else json.loads(said.out, parse_constant=pytest.fail)

    return call
