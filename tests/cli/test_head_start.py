import pytest

from klgui.cli.head_start import start_helpers
from klgui.core import helpers, parallel


@pytest.mark.parametrize(
    ("command", "suffix", "options", "jobs"),
    [
        ("run", ".PNG", ["--method", "auto", "--jobs", "3", "--json"], [3]),
        ("train", ".jpg", ["--jobs=1"], [1]),
        ("run", ".png", ["--jobs", "many"], [None]),
        ("run", ".csv", [], []),
        ("methods", ".png", [], []),
    ],
)
def test_a_folder_of_many_images_starts_a_helper_within_the_jobs_asked_for(
    tmp_path, monkeypatch, command, suffix, options, jobs
):
    for number in range(500):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        (tmp_path / "ab"[number % 2] / f"{number}{suffix}").touch()
    asked = []
    monkeypatch.setattr(parallel, "_jobs", 9)
    monkeypatch.setattr(helpers, "start", lambda *_: asked.append(parallel._jobs))
    start_helpers([command, str(tmp_path), *options])
    assert asked == jobs
