import zipfile

from klgui.core.errors import AmbiguousInputError
from klgui.core.progress import Progress
from klgui.data.plan import DataSource
from klgui.data.preview import READ_ROWS, preview, table_files


def look(path, columns=None, **settings):
    return preview(path, DataSource(str(path), columns or {}, settings), Progress())


def test_rows_roles_settings_and_bad_cells(write):
    rows = [f"a;w;{i};{i},5;0\n" for i in range(READ_ROWS * 2)]
    rows[1], rows[999] = "\na;w;1;oops;0\n", "a;w;999;1;why\n"
    result = look(write("t.csv", "Title\nID;Class;Time;X (mm);Y (mm)\n" + "".join(rows)))
    assert result.problem is None
    assert result.roles == {"sample": "ID", "label": "Class", "time": "Time", "x": "X (mm)", "y": "Y (mm)"}
    assert result.row_numbers[:2] == [3, 5]
    assert [(cell.row, cell.column) for cell in result.bad_cells] == [(5, 3), (1003, 4)]
    assert result.cells[result.row_numbers.index(1003)][4] == "why"
    guessed = {"header_row": 2, "separator": "semicolon", "decimal": "comma", "length_unit": "mm", "step": 1}
    assert guessed.items() <= result.settings.items()
    assert len(result.dataset.samples[0].content.time) == 2 * READ_ROWS


def test_guessed_settings_give_the_same_samples(write):
    path = write("t.csv", "id;class;frame;x;y\n" + "".join(f"a;w;{i};{i},5;0\n" for i in range(9)))
    first = look(path)
    again = look(path, first.roles, **first.settings)
    assert again.dataset.samples[0].content.digest == first.dataset.samples[0].content.digest


def test_problems_are_returned_with_the_rows(write):
    path = write("t.csv", "who,label,time,x,y\na,w,01/02/2024,0,0\na,w,02/02/2024,1,0\n")
    missing = look(path, time_format="day-first")
    assert "--column sample=HEADER" in str(missing.problem)
    assert (missing.headers[0], len(missing.cells), missing.roles["x"]) == ("who", 2, "x")
    question = look(path, {"sample": "who"}).problem
    assert isinstance(question, AmbiguousInputError)
    fix = question.diagnostic.fix
    assert look(path, {"sample": "who"}, **{fix.key: fix.choices[0]}).dataset.kind == "tracks"
    assert "no file or folder" in str(look(path.with_name("gone.csv")).problem)


def test_file_in_a_zip_of_class_folders(tmp_path):
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        for label in ("run", "walk"):
            archive.writestr(f"all/{label}/1.csv", "t,x,y\n0,0,0\n1,1,1\n")
    source = DataSource(str(tmp_path / "d.zip"))
    assert [
        sample.label for sample in preview(table_files(source)[0], source, Progress()).dataset.samples
    ] == ["run", "walk"]
