import re
import shlex

import pytest
from PySide6.QtGui import QGuiApplication


@pytest.fixture
def export(with_run, track_file, pick, choose_file, tmp_path):
    window = with_run(track_file)

    def export(caption, name):
        choose_file(tmp_path / name)
        pick(caption, window.top_bar.export_menu)
        assert window.banner.text() == f"Saved {tmp_path / name}"
        return (tmp_path / name).read_bytes()

    return export


def test_the_report_as_a_page_and_on_paper(export):
    assert export("Report as a web page…", "r.html").count(b"<svg") == 2
    paper = export("Report as PDF…", "r.pdf")
    assert paper.startswith(b"%PDF") and len(re.findall(rb"/Subtype /Image", paper)) == 2


def test_tables_follow_the_matrix_as_it_is_shown(export, window):
    window.page("results").matrices.chosen.emit("quick")
    lines = export("Confusion matrix as CSV…", "m.csv").decode("utf-8-sig").splitlines()
    assert lines[:3] == ["truth \\ predicted,quick,slow", "quick,16,0", "slow,0,8"]
    assert len(lines) == 4 and "both sides of the split" in lines[3]
    assert rb"quick & \textbf{100.0} & 0.0 & 16" in export("Confusion matrix as LaTeX…", "m.tex")
    assert len(export("Predictions as CSV…", "p.csv").splitlines()) == 25
    assert len(export("Divergences between samples as CSV…", "d.csv").splitlines()) == 25


def test_copy_as_command(with_run, track_file, pick):
    window = with_run(track_file)
    pick("Copy as command", window.top_bar.export_menu)
    words = shlex.split(QGuiApplication.clipboard().text())
    assert words[:7] == ["klgui", "run", str(track_file), "--method", "js", "--split", "kfold:2"]
