import shutil

from klgui.core.progress import Progress
from klgui.exploration.timeline import Answers, Timeline
from klgui.storage.report.page import report_html
from tests.data.pieces.recordings import BOUTS, read, rows, write
from tests.storage.examples import finished
from tests.storage.test_projects import reopened, saved
from tests.storage.test_sharing import assert_repeats


def scored_study(folder):
    for number in range(4):
        write(folder / f"d/r{number}.csv", "time,sway,bounce", [[t, a, b] for t, _, a, b in rows(number)])
    sheet = write(
        folder / "s.csv",
        "file,label,start,end",
        [[f"r{n}", *bout] for n in range(4) for bout in BOUTS if bout[0]],
    )
    dataset = read(folder / "d", window=2.0, hop=1.0, label_table=str(sheet))
    return dataset, finished(dataset, split="grouped:2")


def bands(run):
    timeline = Timeline.of(run.dataset, Answers.of(run.result).labels)
    return [(band.name, band.truth, band.predicted) for band in timeline.bands]


def test_a_project_keeps_its_windows_with_its_data_and_without(tmp_path):
    dataset, run = scored_study(tmp_path / "study")
    projects = [saved(tmp_path / f"{n}.klgui", dataset, [run], include=bool(n)) for n in (0, 1)]
    shutil.rmtree(tmp_path / "study")
    gone, included = map(reopened, projects)
    assert gone.missing and (included.missing, included.changes) == ({}, {})
    assert included.dataset.digest == dataset.digest
    assert bands(gone.runs[0]) == bands(included.runs[0]) == bands(run)
    assert [s.group for s in gone.dataset.samples] == [s.group for s in dataset.samples]


def test_the_command_and_the_report_say_how_it_was_cut(tmp_path, capsys):
    _, run = scored_study(tmp_path)
    assert {"window=2.0", "hop=1.0"} <= set(assert_repeats(run, capsys))
    report = report_html([run], Progress())
    assert "2 time units long and cut from 4 recordings, one every 1 time unit" in report
    assert "Each recording was a group" in report
