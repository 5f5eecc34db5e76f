import pytest

from klgui.core.errors import AmbiguousInputError
from klgui.core.progress import Progress
from klgui.data.load import load
from klgui.data.plan import DataSource


def bouts(folder, sheet, **settings):
    for name in ("r1", "r2"):
        (folder / f"{name}.csv").write_text("\n".join(["time,u", *(f"{t},{t % 7}" for t in range(100))]))
    (folder / "bouts.csv").write_text("\n".join(["file,Rater,start,end,behaviour", *sheet]))
    dataset = load(DataSource(str(folder), settings={"window": 5, **settings}), Progress())
    assert not dataset.skipped
    return [[(b.label, b.start, b.end) for b in one.bouts] for one in dataset.sources.values()]


TWO = ["r1.csv,Ann,10,29,rear", "r1.csv,Bo,20,39,groom", "r1.csv,Ann,60,69,groom", "r2.csv,Bo,0,49,rear"]


def test_a_rater_is_asked_for_only_where_several_scored_one_recording(tmp_path):
    with pytest.raises(AmbiguousInputError) as asked:
        bouts(tmp_path, TWO)
    assert asked.value.diagnostic.fix.choices == ("Ann", "Bo", "all")
    assert bouts(tmp_path, TWO, rater="bo") == [[("groom", 20, 40)], [("rear", 0, 50)]]
    assert bouts(tmp_path, [TWO[0], *TWO[2:]]) == [[("rear", 10, 30), ("groom", 60, 70)], [("rear", 0, 50)]]


def test_unscored_time_is_a_class_but_not_disputed_time_or_an_unscored_recording(tmp_path):
    first, second = bouts(tmp_path, TWO, rater="Ann", unscored="other")
    assert [bout for bout in first if bout[0] == "other"] == [
        ("other", 0, 10),
        ("other", 30, 60),
        ("other", 70, 100),
    ]
    assert not second
    first, _ = bouts(tmp_path, TWO, rater="all", unscored="other")
    assert [label for label, start, end in first if start <= 25 < end] == []


def test_empty_cells_of_a_label_column_are_unscored(tmp_path):
    labels = ["walk"] * 20 + [""] * 30 + ["sit"] * 10
    rows = (f"{t},{t % 7},{label}" for t, label in enumerate(labels))
    (tmp_path / "r.csv").write_text("\n".join(["time,u,label", *rows]))
    dataset = load(
        DataSource(str(tmp_path / "r.csv"), settings={"window": 5, "unscored": "rest"}), Progress()
    )
    assert dataset.counts() == {"rest": 6, "sit": 2, "walk": 4}
