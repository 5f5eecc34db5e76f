"""Sheets about the samples: how they are found, read and joined."""

import cProfile
import io
import pstats
import zipfile

import openpyxl
import pytest
from PIL import Image

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.data.dataset import DataSource
from tests.synthetic import loaded_twice

HEADER = "filename,species,specimen,day,treatment\n"
FACTS = [
    (f"IMG_{n:02}", "ab"[n // 4], f"s{n // 2}", str(n % 2 + 1), ("dry", "wet")[n // 2 % 2]) for n in range(8)
]
BODY = "".join(",".join((name + ".png", *rest)) + "\n" for name, *rest in FACTS)
SHEET = HEADER + BODY
TRACK = "time,x,y\n0,0,0\n1,1,0\n2,2,0\n"


def picture(shade):
    Image.new("L", (8, 8), shade).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.fixture
def make(tmp_path):
    def make(files):
        for shade, (name, content) in enumerate(files.items()):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(
                content.encode() if isinstance(content, str) else content or picture(shade)
            )

    return make


@pytest.fixture
def read(tmp_path):
    def read(name="d", label=None, group=None, **settings):
        columns = {role: field for role, field in (("label", label), ("group", group)) if field is not None}
        return loaded_twice(DataSource(str(tmp_path / name), columns, settings))

    return read


def photos(form="d/{0}.png"):
    return {form.format(*facts): None for facts in FACTS}


def facts(dataset):
    return [
        tuple(s.fields.get(name) for name in ("species", "specimen", "day", "treatment"))
        for s in dataset.samples
    ]


def said(dataset, severity=None):
    return {found.code: found for found in dataset.diagnostics if severity in (None, found.severity)}


def labels(dataset):
    return {sample.name: sample.label for sample in dataset.samples}


def each_line(edit):
    return "".join(edit(number, line) + "\n" for number, line in enumerate(SHEET.splitlines()))


FORMS = {
    "clean": SHEET,
    "semicolons under a title with commas": "Beetles, spring, 2024\n\n" + SHEET.replace(",", ";"),
    "tabs in utf-16": SHEET.replace(",", "\t").encode("utf-16"),
    "spaces": SHEET.replace(",", "  "),
    "title and blank rows": "Photos by day,,,,\nMade on,2024-03-01\n" + SHEET.replace("\n", "\n,,,,\n\n"),
    "upper case": HEADER + BODY.replace("IMG", "img").replace(".png", ".PNG"),
    "units, a total and a line break": each_line(
        lambda n, line: line + (',"so,\nso"' if n else ",remark\n,,,(d),-")
    )
    + "Total,,,12,\n",
    "no endings": SHEET.replace(".png", ""),
    "other endings": SHEET.replace(".png", ".tif"),
    "another machine's folders": SHEET.replace("IMG", "C:\\photos\\IMG"),
    "key last, under any header": each_line(
        lambda n, line: line.partition(",")[2] + "," + (line.partition(",")[0] if n else "Aufnahme")
    ),
    "index column": each_line(lambda number, line: f"{number or ''},{line}"),
    "row names as R writes them": each_line(lambda number, line: f'"{number}",{line}' if number else line),
    "reversed, with a row twice": HEADER + "".join(BODY.splitlines(True)[::-1]) + BODY.splitlines(True)[0],
    "values in two spellings": SHEET.replace("a,s0,2,dry", " A ,S0,2,Dry")
    .replace("s0,1", "S0,1")
    .replace("S0", "s0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_fields(form, make, read):
    make(photos() | {"sheet.csv": FORMS[form]})
    dataset = read(label_table="sheet.csv")
    assert facts(dataset) == [row[1:] for row in FACTS]
    assert (dataset.labelling.class_field, dataset.labelling.group_field) == ("species", "specimen")
    assert (said(dataset, "warning"), dataset.skipped) == ({}, ())
    assert "group_origin" in said(dataset)


def test_workbook_with_notes_on_its_first_tab(tmp_path, make, read):
    book = openpyxl.Workbook()
    book.active.append(["Sample", "Class", "Time", 1])
    book.create_sheet("Empty")
    tab = book.create_sheet("Photos")
    for row in (
        ["Beetles"],
        [],
        HEADER.strip().split(","),
        *([*row[:3], int(row[3]), row[4]] for row in FACTS),
    ):
        tab.append(row)
    make(photos())
    book.save(tmp_path / "d/sheet.xlsx")
    assert facts(read()) == [row[1:] for row in FACTS]


@pytest.mark.parametrize(("label", "group"), [("treatment", "day"), ("Day", "SPECIES"), ("specimen", "")])
def test_any_columns_are_class_and_group(label, group, make, read):
    make(photos() | {"sheet.csv": SHEET})
    dataset = read(label=label, group=group, label_table="sheet.csv")
    for sample in dataset.samples:
        assert (sample.label, sample.group) == (
            sample.fields[label.lower()],
            sample.fields.get(group.lower()),
        )
    with pytest.raises(KlguiError, match=r"no field called 'genus'.*species"):
        read(label="genus", label_table="sheet.csv")


def test_a_sheet_in_a_folder_without_classes_is_used(tmp_path, make, read):
    make(photos() | {"d/sheet.csv": SHEET})
    dataset = read()
    assert (dataset.classes, dataset.skipped) == (["a", "b"], ())
    assert dataset.sheet == tmp_path / "d/sheet.csv" == list(dataset.files)[-1]


@pytest.mark.parametrize("place", ["d/sheet.csv", "d/notes/sheet.csv", "sheet.csv"])
def test_where_folders_give_classes_a_sheet_gives_fields(place, make, read):
    make(photos("d/{4}/{0}.png") | {place: SHEET, "other.csv": "id,weight\n1,2\n2,3\n"})
    dataset = read()
    assert (dataset.classes, dataset.labelling.group_field) == (["dry", "wet"], "specimen")
    make({"second.csv": SHEET.replace("specimen", "pot")})
    dataset = read()
    assert list(dataset.fields) == ["folder"]  # which of two is meant cannot be known
    offer = next(
        found for found in dataset.diagnostics if found.code == "sheet_found" and "specimen" in found.text
    )
    assert isinstance(offer.fix, SetOption)
    assert "specimen" in read(**{offer.fix.key: offer.fix.choices[0]}).fields
    assert read(label="folder", group="specimen").groups.max() == 3


def test_a_sheet_beside_unlabelled_images_labels_them(make, read):
    make({"d/x.png": None, "d/y.png": None, "key.csv": "x,cup\ny,can\n"})
    assert labels(read()) == {"x.png": "cup", "y.png": "can"}


def test_a_sheet_with_two_likely_classes_asks(make, read):
    make(photos() | {"d/sheet.csv": SHEET.replace("species", "strain")})
    assert said(read())["no_class"].fix.choices[:2] == ("strain", "treatment")


def test_a_sheet_in_a_zip(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        for shade, name in enumerate(photos("study/photos/{0}.png")):
            archive.writestr(name, picture(shade))
        archive.writestr("study/sheet.csv", SHEET)
    assert read("d.zip").classes == read("d.zip", label_table="sheet.csv").classes == ["a", "b"]


def test_rows_and_files_without_a_partner_are_listed(make, read):
    make(photos() | {"sheet.csv": SHEET.replace("IMG_00", "IMG_99")})
    dataset = read(label_table="sheet.csv")
    assert "IMG_99.png" in said(dataset, "warning")["rows_without_sample"].text
    assert "IMG_00.png" in said(dataset, "warning")["samples_not_in_sheet"].text
    assert ([entry.source for entry in dataset.skipped], dataset.unlabelled) == (["sheet.csv, row 2"], 1)
    make({"sheet.csv": SHEET.replace("IMG", "DSC")})
    with pytest.raises(KlguiError, match=r"IMG_00\.png.*DSC_00\.png"):
        read(label_table="sheet.csv")


def test_rows_that_disagree(make, read):
    make(photos() | {"sheet.csv": SHEET + "IMG_00.png,a,s0,7,dry\n"})
    dataset = read(label_table="sheet.csv")
    assert facts(dataset)[0] == ("a", "s0", None, "dry")
    assert "day: IMG_00.png" in said(dataset, "warning")["sheet_conflict"].text
    make({"sheet.csv": SHEET + "IMG_00.png,b,s0,1,dry\n"})
    with pytest.raises(KlguiError, match="several labels: a, b"):
        read(label_table="sheet.csv")


@pytest.mark.parametrize(
    ("sheet", "expected", "warned"),
    [
        ("file,day\na/1.png,p\na/2.png,q\nb\\1,r\n/home/d/b/2.png,s\n", "pqrs", set()),
        ("file,Art,day\n1.png,a,p\n2.png,a,q\n1.png,b,r\n2.png,b,s\n", "pqrs", set()),
        ("file,day\n1.png,p\n2.png,q\n", "----", {"sheet_ambiguous"}),
        ("file,day\n1.png,p\n2.png,q\nb/2.png,s\n", "-q-s", {"sheet_ambiguous"}),
        ("animal,day\nb,r\na,p\n", "pprr", {"confounded"}),
    ],
)
def test_names_that_recur_in_each_folder(sheet, expected, warned, make, read):
    make({f"d/{folder}/{number}.png": None for folder in "ab" for number in (1, 2)} | {"s.csv": sheet})
    dataset = read(label_table="s.csv")
    assert "".join(sample.fields.get("day", "-") for sample in dataset.samples) == expected
    assert (dataset.classes, said(dataset, "warning").keys()) == (["a", "b"], warned)


def test_a_counter_is_not_taken_for_the_names(make, read):
    make(
        {f"d/{number:03}.png": None for number in (1, 2, 3)}
        | {"s.csv": "no,image,kind\n1,3,x\n2,1,y\n3,2,z\n"}
    )
    assert list(labels(read(label_table="s.csv")).values()) == ["y", "z", "x"]
    make({"s.csv": "Nummer,Bild,label\n1,3,x\n2,1,y\n3,2,z\n"})
    with pytest.raises(AmbiguousInputError, match="label_key=Nummer or --set label_key=Bild"):
        read(label_table="s.csv")
    assert list(labels(read(label_table="s.csv", label_key="bild")).values()) == ["y", "z", "x"]


def test_what_a_lone_column_means(make, read):
    make(photos("d/{1}/{0}.png"))
    for header, class_field, group_field in (("sort", "sort", ""), ("specimen", "folder", "specimen")):
        make({"s.csv": f"file,{header}\n" + "".join(f"{row[0]},{row[2]}\n" for row in FACTS)})
        labelling = read(label_table="s.csv").labelling
        assert (labelling.class_field, labelling.group_field) == (class_field, group_field)
    assert read(label_table="s.csv", labels="sheet").labelling.class_field == "specimen"


@pytest.mark.parametrize("table", [TRACK, "day,area\n1.5,2\n2.5,3\n"])
def test_a_sheet_among_tables_is_no_sample(table, make, read):
    dated = each_line(lambda number, line: line + (f",0{number}/01/2024" if number else ",date"))
    make({f"d/{row[0]}.csv": table for row in FACTS} | {"d/overview.csv": dated.replace(".png", ".csv")})
    dataset = read()
    assert (facts(dataset), dataset.skipped) == ([row[1:] for row in FACTS], ())


def test_ids_in_one_table(make, read):
    rows = "".join(f"{row[0]},{i},{i}\n" for row in FACTS for i in range(3))
    make(
        {
            "d/t.csv": "cell,area,glow\n" + rows,
            "d/cells.csv": SHEET.replace(".png", "").replace("filename", "id"),
        }
    )
    assert "sheet_found" in said(read("d/t.csv"))
    for dataset in (read("d/t.csv", label_table="cells.csv"), read("d/t.csv", label="species"), read()):
        assert (facts(dataset), dataset.classes) == ([row[1:] for row in FACTS], ["a", "b"])


def test_file_and_id_together(make, read):
    table = "track,time,x,y\n" + "".join(f"{n},{i},{i},0\n" for n in (1, 2) for i in range(3))
    make({"d/1.csv": table, "d/2.csv": table, "s.csv": "file,track,label\n1,1,p\n1,2,q\n2,,r\n"})
    dataset = read(label_table="s.csv")
    assert labels(dataset) == {"1.csv/1": "p", "1.csv/2": "q", "2.csv/1": "r", "2.csv/2": "r"}
    assert not said(dataset, "warning")
    make({"s.csv": "track,label\n1,p\n2,q\n"})
    assert "sheet_ambiguous" in said(read(label_table="s.csv"), "warning")


def test_a_sheet_about_subjects_and_trials(make, read):
    rows = "".join(f"{who},{trial},{i}\n" for who in ("ann", "bo") for trial in (1, 2) for i in range(3))
    make({"t.csv": "subject,trial,area\n" + rows, "s.csv": "Subject,genotype\nbo,ko\nann,wt\n"})
    assert list(labels(read("t.csv", label_table="s.csv")).values()) == ["wt", "wt", "ko", "ko"]
    make({"s.csv": "trial,subject,label\n1,bo,r\n2,bo,s\n1,ann,p\n2,ann,q\n"})
    assert list(labels(read("t.csv", label_table="s.csv")).values()) == list("pqrs")


def test_numbered_subjects_are_not_taken_for_trials(make, read):
    rows = "".join(f"{who},{trial},1\n" for who in (1, 2) for trial in (1, 2))
    make({"t.csv": "subject,trial,area\n" + rows, "s.csv": "subject,genotype\n1,wt\n2,ko\n"})
    assert list(labels(read("t.csv", label_table="s.csv")).values()) == ["wt", "wt", "ko", "ko"]


def test_a_test_set_beside_its_table_is_not_offered(make, read):
    make(dict.fromkeys(("train.csv", "test.csv"), "id,label,area\na,p,1\nb,q,2\n"))
    assert "sheet_found" not in said(read("train.csv"))


def test_values_that_look_alike_draw_a_warning(make, read):
    make(photos() | {"sheet.csv": SHEET.replace("a,s0,1,", "a.,s0,1.0,")})
    texts = [one.text for one in read(label_table="sheet.csv").diagnostics if one.code == "similar_values"]
    assert [text.partition(": ")[2] for text in texts] == ["'a' and 'a.'.", "'1' and '1.0'."]


def test_a_sheet_overrules_a_column_and_says_so(make, read):
    make({"t.csv": "id,label,area\na,old,1\nb,same,2\n", "s.csv": "id,label\na,new\nb,same\n"})
    dataset = read("t.csv", label_table="s.csv")
    assert dataset.samples[0].fields == {"id": "a", "label": "new", "label in the data": "old"}
    assert "sheet_conflict" in said(dataset, "warning")


def test_the_work_on_a_sheet_grows_in_step_with_its_columns(make, read):
    def calls(count):
        rows = ([f"{n}.png", "ab"[n % 2], *(f"v{n * k % 3}" for k in range(count))] for n in range(6))
        header = ["file", "label", *(f"c{k}" for k in range(count))]
        make({f"d/{n}.png": None for n in range(6)} | {"s.csv": "\n".join(map(",".join, [header, *rows]))})
        with cProfile.Profile() as profile:
            assert len(read(label_table="s.csv").fields) > count
        return pstats.Stats(profile).total_calls

    calls(10)  # imports
    assert calls(2000) < 5 * calls(500)
