"""The same two tracks, as people save them."""

import datetime
import gzip
import re
import time
import zipfile

import duckdb
import msgspec
import openpyxl
import pytest

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.data.field_choice import require_classes
from klgui.data.load import load
from klgui.data.plan import DataSource, RowRule
from klgui.data.reading import blocks
from klgui.data.tables import files

HEADER = "sample,label,time,x,y\n"
BODY = "".join(
    f"{name},{label},{i / 2},{1200.25 + i * speed / 2},-3.5\n"
    for name, label, speed in (("a", "café", 1.5), ("b", "run", 3.0))
    for i in range(6)
)
CLEAN = HEADER + BODY
SPEEDS = pytest.approx({"a": 1.5, "b": 3.0})
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(edit, text=CLEAN):
    return "".join(edit(number, line) + "\n" for number, line in enumerate(text.splitlines()))


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": each_line(lambda _, line: "  " + line.replace(",", "   ")),
    "spaces with units": "# sample label time (s) x (m) y (m)\n" + BODY.replace(",", " "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": each_line(lambda number, line: line + "\r" * (number % 2)),
    "no last line end": CLEAN.rstrip(),
    "semicolons": EUROPEAN,
    "thousands points": EUROPEAN.replace(";120", ";1.20"),
    "thousands commas": re.sub(r",1(20[\d.]+)", r',"1,\1"', CLEAN),
    "quoted decimal commas": each_line(lambda _, line: '"' + line.replace(";", '","') + '"', EUROPEAN),
    "title": "Time and x y position by class\nRecorded on,2024-03-01\n\n" + CLEAN,
    "title as wide as the header": "Trial 4,,,,\n" + CLEAN,
    "title with commas above tabs": "Walks, runs, and more\n" + CLEAN.replace(",", "\t"),
    "units row": HEADER + ",,s,m,m\n" + BODY,
    "blank rows": each_line(lambda number, line: line + ["\n", "\n   ", "\n,,,,", "\n\n\n"][number % 4]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on data only": HEADER + BODY.replace("\n", ",\n"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "index column": each_line(lambda number, line: f"{number or ''},{line}"),
    "row names as R writes them": HEADER + each_line(lambda number, line: f'"{number + 1}",{line}', BODY),
    "usual headers": "Track ID,Class,Time (s),X [m],Y_m\n" + BODY,
    "header cell with a line break": 'sample,label,"time\n(s)",x,y\n' + BODY,
    "remark with a line break": each_line(lambda n, line: line + (',"so, ""so""\nslow"' if n else ",remark")),
    "row of totals": CLEAN + "Total,,15,14000,-42\n",
    "comment": HEADER + BODY + "# the end\n",
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(form, write, read, speeds):
    dataset = read(write("tracks.csv", FORMS[form]))
    assert speeds(dataset) == SPEEDS
    assert dataset.counts() == {"café": 1, "run": 1}
    assert dataset.samples[0].content.position[0, 0].tolist() == [1200.25, -3.5]
    assert [len(sample.content.time) for sample in dataset.samples] == [6, 6]
    assert not dataset.skipped


@pytest.mark.parametrize("name", ["t.csv.gz", "t.GZ"])
def test_gzip(name, write, read, speeds):
    assert speeds(read(write(name, gzip.compress(EUROPEAN.encode("cp1252"))))) == SPEEDS


def test_zip(tmp_path, read, speeds):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("deep/er/t.csv", CLEAN)
    assert speeds(read(tmp_path / "t.zip")) == SPEEDS


def test_parquet_with_pattern_characters_in_its_name(tmp_path, write, read, speeds):
    duckdb.read_csv(str(write("t.csv", CLEAN))).write_parquet(str(tmp_path / "t.parquet"))
    assert speeds(read((tmp_path / "t.parquet").rename(tmp_path / "t [1]'.parquet"))) == SPEEDS


def test_folders_named_like_partitions_add_no_column(tmp_path, write, read, speeds):
    text = write("label=raw/run=7/t.csv", CLEAN)
    table = duckdb.read_csv(str(text), hive_partitioning=False)
    table.write_parquet(str(text.with_suffix(".parquet")))
    dataset = read(text.with_suffix(".parquet"))
    assert (speeds(dataset), dataset.classes) == (SPEEDS, ["café", "run"])


def test_row_numbers_in_many_files_with_blank_lines(tmp_path, write, read):
    for number in range(3):
        rows = [f"{i},{i},0\n" for i in range(9)]
        rows[number + 3] = "\n\n3,oops,0\n"
        write(f"d/walk/{number}.csv", "\ufeffTitle\ntime,x,y\n" + "".join(rows))
    assert [s.source for s in read(tmp_path / "d").skipped] == [
        f"walk/{n}.csv, row {n + 8}" for n in range(3)
    ]


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    for title, factor in sheets.items():
        sheet = book.create_sheet(title)
        for row in (["Tracks"], [], ["Sample", "Label", "Time", "X (cm)", "Y (cm)"]):
            sheet.append(row)
        for i in range(5):
            time = datetime.datetime(2024, 1, 2, 23, 59, 58) + datetime.timedelta(seconds=i)
            sheet.append([7, "walk", time, 150.0 * i * factor, 0])
    book.save(path)
    return path


def test_workbook_finds_its_sheet(tmp_path, read, speeds):
    assert speeds(read(workbook(tmp_path / "t.xlsx", {"Data": 1}))) == pytest.approx({"7": 1.5})


def test_workbook_with_two_tables_asks(tmp_path, read, speeds):
    path = workbook(tmp_path / "t.xlsx", {"One": 1, "Two": 2})
    with pytest.raises(AmbiguousInputError) as question:
        read(path)
    assert (question.value.diagnostic.fix.key, question.value.diagnostic.fix.choices) == (
        "sheet",
        ("One", "Two"),
    )
    assert speeds(read(path, sheet="two")) == pytest.approx({"7": 3.0})


def test_encoding_setting(write, read):
    path = write("t.csv", CLEAN.replace("café", "歩く").encode("shift-jis"))
    assert "歩く" in read(path, encoding="shift-jis").classes
    with pytest.raises(KlguiError, match="encoding"):
        read(path, encoding="no-such")


def test_accent_far_down_a_windows_file(write, read):
    rows = "".join(f"a,walk,{i},{i},0\n" for i in range(70_000)) + "b,café,0,0,0\nb,café,1,1,0\n"
    assert read(write("t.csv", (HEADER + rows).encode("cp1252"))).classes == ["café", "walk"]


def test_small_blocks_give_the_same_samples_and_row_numbers(write, read, monkeypatch):
    rows = [f'{i % 3},walk,{i // 3},{i * i % 17},0,"a,\nb"\n' + "\n" * (i % 50 == 0) for i in range(400)]
    rows[351] = "0,walk,117,oops,0,\n"
    path = write("t.csv", "sample,label,time,x,y,remark\n" + "".join(rows))
    whole = read(path)
    assert whole.skipped[0].source == "t.csv, row 361"
    monkeypatch.setattr(files, "BLOCK", 1001)
    monkeypatch.setattr(blocks, "BLOCK", 1001)
    pieces = read(path)
    assert (pieces.digest, pieces.skipped) == (whole.digest, whole.skipped)


def test_comma_that_could_mark_thousands_asks(write, read, speeds):
    path = write(
        "t.tsv", "sample\tlabel\ttime\tx\ty\n" + "".join(f"a\tw\t{i}\t{i + 1},250\t0\n" for i in range(4))
    )
    with pytest.raises(AmbiguousInputError, match="1,250"):
        read(path)
    assert speeds(read(path, decimal="comma")) == {"a": 1.0}
    assert speeds(read(path, decimal="point")) == {"a": 1000.0}


def test_no_header(write, read, speeds):
    roles = {role: f"Column {n}" for n, role in enumerate(["sample", "label", "time", "x", "y"], 1)}
    path = write("t.csv", BODY)
    for settings in ({}, {"header_row": 0}):
        dataset = read(path, roles, **settings)
        assert speeds(dataset) == SPEEDS
        assert len(dataset.samples[0].content.time) == 6


def test_unknown_headers_under_a_title(write, read, speeds):
    path = write("t.csv", "Versuch 3\nSpur;Art;Zeit;Ost;Nord\n" + EUROPEAN.partition("\n")[2])
    with pytest.raises(KlguiError, match=r"no sample column.*Spur, Art, Zeit.*--column sample=HEADER"):
        read(path)
    assert (
        speeds(read(path, {"sample": "spur", "label": "Art", "time": "Zeit", "x": "Ost", "y": "Nord"}))
        == SPEEDS
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", HEADER, "no rows"),
        ("t.csv", CLEAN.replace(",y", ",w"), "no y column.*--column y=HEADER"),
        ("t.csv", CLEAN.replace("label", "w").replace("run", "café"), "no label column"),
        ("t.csv", CLEAN.replace("-3.5", "3.5 or so"), "row 2: '3.5 or so' in the column 'y'"),
        ("t.csv", HEADER + BODY.replace(".", ","), "Row 2 .* 5 cells"),
        ("t.csv", CLEAN.replace("b,run,1.0", 'b,"run,1.0'), "quotation mark near row 10"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        ("t.xlsx", CLEAN, "cannot be read as a workbook"),
        ("t.parquet", CLEAN, "cannot be read as Parquet"),
        ("t.gpx", "<gpx><trk>", "cannot be read as GPX"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_refusals_name_the_cause(name, content, message, write, read):
    with pytest.raises(KlguiError, match=message) as refusal:
        require_classes(read(write(name, content)))
    found = refusal.value.diagnostic
    assert (found.file, found.code != "bad_input", "--" in found.text) == (name, True, False)


@pytest.mark.parametrize("rows", [0, 100, 200])
@pytest.mark.parametrize(("name", "changed"), [("t.csv", "t.csv"), ("t.log", "t.log"), ("t.csv", "s.csv")])
def test_a_table_that_changes_while_it_is_read_is_refused(name, changed, rows, write, read, monkeypatch):
    path, sheet = write(name, "id,label,v\n" + "a,k,1\nb,l,2\n" * 200), write("s.csv", "id,site\na,p\nb,q\n")
    blocks_of = files.Table.blocks

    def cut_meanwhile(table, *given):
        time.sleep(0.02)  # a file's clock is coarse
        write(changed, "id,label,v\n" + "a,k,7\nb,l,8\n" * rows)
        return blocks_of(table, *given)

    monkeypatch.setattr(files.Table, "blocks", cut_meanwhile)
    with pytest.raises(KlguiError, match="changed while it was being read"):
        read(path, label_table=str(sheet))


def test_a_stored_plan_puts_no_text_into_a_query(write):
    source = DataSource(str(write("t.csv", "id,label,v\na,k,1\nb,l,2\n")))
    plan = load(source, Progress()).plan
    text = "') AS x FROM nowhere --"
    odd = msgspec.structs.replace(plan.layouts[0], signs=((2, text),), left_out=(RowRule(0, (text,), "odd"),))
    again = load(source, Progress(), msgspec.structs.replace(plan, layouts=(odd,)))
    assert [sample.content.values.item() for sample in again.samples] == [1, 2]
