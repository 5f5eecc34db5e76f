"""Every question that a survey can ask: on the command line, in the window, and never a second time."""

import numpy as np
import openpyxl
import pytest
from PIL import Image
from PySide6.QtWidgets import QDialog, QPushButton

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.data.plan import DataSource
from klgui.features.extractor import Extractor
from klgui.features.loading import open_like
from klgui.ui.services.question_card import QuestionCard
from tests.data.tables.writers import DEGREE, lines, walks

TRACKS = "id,label,time,x,y"


def tracks(row, header=TRACKS, count=40):
    return lines(header, walks(0, 3, count), lambda m, t, x, y: (m, "ab"[m % 2], *row(t, x, y)))


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def photos(*names):
    return {name: np.random.default_rng(n).integers(0, 255, (9, 9), np.uint8) for n, name in enumerate(names)}


def bouts(*rows):
    return {"s.csv": table("label,start,end", rows)}


SWINGS = table("id,t,x,y,z", [("a", n, np.sin(n), np.cos(n), np.sin(2 * n)) for n in range(200)])
WIDE = table("t,x1,y1,x2,y2,x3,y3", [(t, *row.ravel()) for t, row in enumerate(walks(1).swapaxes(0, 1))])
SWAY = {"d": table("time,sway", [(4 + t / 10, np.sin(t)) for t in range(400)])}
FRAMES = {"d": lines("frame,x,y", walks(0, 1, 400), lambda m, *row: row)}
BY_SHEET = {"label_table": "s.csv", "window": 2}
SIZES = [("id", "label", "size"), *((n, "ab"[n % 2], n + 0.5) for n in range(6))]
LABELS = [("file", "label"), ("a.png", "cup"), ("b.png", "can")]
# The files, where d is the data; any settings; the likely answer; and the evidence that is shown.
QUESTIONS = {
    "decimal": (
        {"d": "id\ttime\tx\ty\n" + "".join(f"a\t{t}\t{t + 1},250\t0\n" for t in range(5))},
        {},
        "Decimals",
        "rows",
    ),
    "clock": ({"d": tracks(lambda t, x, y: (f"12:{t:02}", x, y))}, {}, "Hours and minutes", "rows"),
    "dates": ({"d": tracks(lambda t, x, y: (f"0{t + 1}/01/2020", x, y), count=8)}, {}, "Day first", "rows"),
    "days": ({"d": tracks(lambda t, x, y: (45371 + t / 24, x, y))}, {}, "Days", "rows"),
    "nanoseconds": (
        {"d": tracks(lambda t, x, y: (45 * 10**12 + 10**8 * t, x, y))},
        {},
        "Nanoseconds",
        "rows",
    ),
    "degrees": (
        {"d": tracks(lambda t, x, y: (t, 11 + x / DEGREE, 47 + y / DEGREE))},
        {},
        "Longitude",
        "rows plot",
    ),
    "sensor": ({"d": SWINGS}, {}, "A table of measurements", "rows plot"),
    "movers": ({"d/a/wide.csv": WIDE}, {}, "Tracks of things", "rows plot"),
    "no header": ({"d": lines("", walks(0, 1), lambda m, *row: row)}, {}, "Tracks of things", "rows plot"),
    "heights": (
        {"d": lines("id,member,t,x (m),y (m),height", walks(0, 2), lambda *row: ("pair", *row, 172))},
        {},
        "Centimetres",
        "rows",
    ),
    "two units": (
        {
            "d/1.csv": tracks(lambda *row: row, "id,label,time,x (m),y (m)"),
            "d/2.csv": tracks(lambda *row: row),
        },
        {},
        "Metres",
        "rows",
    ),
    "null": (
        {"d": table("sample,genotype,size", [("a", "wild", 9), ("b", "null", 7)])},
        {},
        "Yes, null",
        "rows",
    ),
    "null folder": (photos("d/null/a.png", "d/null/b.png", "d/wild/c.png"), {}, "Yes, null", "plot"),
    "tabs": ({"d.xlsx": {"May": SIZES, "June": SIZES}}, {}, "The sheet May", "rows rows"),
    "tabs of labels": (
        photos("d/a.png", "d/b.png") | {"s.xlsx": {"Ann": LABELS, "Bo": LABELS}},
        {"label_table": "s.xlsx"},
        "The sheet Ann",
        "rows rows",
    ),
    "key": (
        photos("d/1.png", "d/2.png", "d/3.png")
        | {"s.csv": table("Nummer,Bild,label", [(1, 2, "cup"), (2, 3, "can"), (3, 1, "cup")])},
        {"label_table": "s.csv"},
        "The column Nummer",
        "rows",
    ),
    "origin": (SWAY | bouts(("rest", 4, 8), ("walk", 10, 20)), BY_SHEET, "On the recordings' clock", "rows"),
    "bouts outside": (
        SWAY | bouts(("rest", 5, 15_000), ("walk", 15_000, 39_000)),
        BY_SHEET,
        "Milliseconds",
        "rows",
    ),
    "bouts fit twice": (
        FRAMES | bouts(("a", 0, 8), ("b", 8, 15)),
        BY_SHEET | {"frame_rate": 25},
        "Seconds",
        "rows",
    ),
    "images or tables": (
        photos("d/a.png", "d/b.png")
        | {f"d/{n}.csv": table("u,v", [(t % 3, n) for t in range(9)]) for n in (1, 2)},
        {},
        "A table of measurements",
        "rows plot",
    ),
}


def write(folder, files):
    for name, content in files.items():
        path = folder / ("d.csv" if name == "d" else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        elif isinstance(content, dict):
            book = openpyxl.Workbook(write_only=True)
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        else:
            Image.fromarray(content).save(path)
    return str(next(folder.glob("d*")))


def card_of(window):
    return next((card for card in window.findChildren(QuestionCard) if card.isVisible()), None)


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_is_asked_once(name, open_in_window, tmp_path, click, settle, pick, choose_file, capsys):
    files, settings, likely, shown = QUESTIONS[name]
    location = write(tmp_path / "work", files)
    window = open_in_window(location, settings=settings)
    card = card_of(window)
    assert not window.findChildren(QDialog) and not window.banner.isVisible()
    assert card.buttons[0].text().startswith(likely) and "--" not in card.question.text()
    assert [*["rows"] * len(card.tables), *["plot"] * bool(card.plot)] == shown.split()

    command = ["describe", location, *(f"--set={key}={value}" for key, value in settings.items())]
    assert main(command) == 2
    flags = capsys.readouterr().err.partition("Settle it with --set ")[2].strip().split(" or --set ")
    assert len(flags) == len(card.buttons) > 1
    assert main([*command, "--set", flags[0]]) == 0

    click(card.buttons[0])
    settle(window.jobs)
    dataset = window.state.dataset
    assert not card_of(window) and window.navigator.step == "data"
    assert flags[0] in [f"{key}={value}" for key, value in dataset.plan.source.settings.items()]
    choose_file(tmp_path / "study.klgui")
    pick("Save project")
    pick("Close data")
    assert open_in_window(tmp_path / "study.klgui").state.dataset.digest == dataset.digest
    assert window.state.has_data and not card_of(window)
    new = DataSource(write(tmp_path / "new", files), labelled=False)
    like = open_like(new, dataset.plan.for_new_data(), Extractor.of(dataset, {}).dimensions, Progress())
    assert len(like.samples) >= len(dataset.samples)


def test_cancel_keeps_what_was_open_and_added_data_may_ask_too(open_in_window, tmp_path, click, settle):
    known = write(tmp_path / "a", {"d": tracks(lambda *row: row, "id,label,time (s),x (m),y (m)")})
    bare = write(
        tmp_path / "b", {"d": tracks(lambda t, x, y: (t, 100 * x, 200 * y), "id,label,time (s),x,y")}
    )
    before = open_in_window(known).state.dataset
    window = open_in_window(write(tmp_path / "c", {"d": SWINGS}))
    click(next(one for one in card_of(window).findChildren(QPushButton) if one.text() == "Cancel"))
    assert window.state.dataset is before and window.page("data").isVisible()
    window.commands.add_data(bare)
    settle(window.jobs)
    click(next(one for one in card_of(window).buttons if one.text() == "Centimetres"))
    settle(window.jobs)
    old, new = (sample.content.position[:, 0, 0] for sample in window.state.dataset.samples[::3])
    assert new == pytest.approx(old)
