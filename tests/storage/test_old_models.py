"""A stored model is data: whatever made it, it is today's record and relies on no default."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from klgui.core.parameters import Parameter
from klgui.core.progress import Progress
from klgui.evaluation.methods import PARAMETERS
from klgui.features import windows
from klgui.features.batch import Batch
from klgui.features.extractor import FEATURES
from klgui.models.training import train
from klgui.storage import codec, container, migrations
from klgui.storage.migrations.plain import tagged
from klgui.storage.model_file import RECORDS, load_model, save_model, training_data
from klgui.storage.project.file import read_project
from tests import release
from tests.storage.examples import described, opened
from tests.storage.test_models import labelled

HERE = Path(__file__).parent
KINDS = HERE / "version3" / "kinds"
EXPECTED = json.loads((KINDS / "expected.json").read_text())["models"]


def data_for(name):
    own = KINDS / EXPECTED[name]["data"]
    return own if own.exists() else release.FOLDER / own.name


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_of_format_3_predicts_what_it_did_without_any_default(name, monkeypatch):
    read = Parameter.read

    def stored_only(parameter, settings):
        assert parameter.key in settings or parameter.default is None or parameter not in PARAMETERS
        return read(parameter, settings)

    trained = load_model(KINDS / name)
    found = labelled(trained, data_for(name))
    assert release.differences(found.records(), EXPECTED[name]["predictions"]) == []
    monkeypatch.setattr(Parameter, "read", stored_only)
    batch = Batch.of([sample.content for sample in found.dataset.samples], remember=False)
    trained.model.predict(batch, Progress())
    trained.novelty.profiles_of(batch, Progress())


def test_migrations_leave_no_field_of_a_model_to_its_default():
    own = {tag: kind for tag, kind in RECORDS.items() if not kind.__module__.startswith("klgui.data")}
    paths = list(HERE.rglob("*.klmodel"))
    assert len(paths) > 60
    for path in paths:
        version, content, arrays = container.read(path, "model")
        migrations.upgrade(content, arrays, version)
        for record in tagged(content, *own):
            assert record.keys() - {"@type"} == codec.stored_fields(own[record["@type"]]).keys(), path


def test_models_outlast_another_scale_of_the_mean(monkeypatch, tmp_path):
    photos, new = opened(release.FOLDER / "colour"), release.FOLDER / "new-colour"

    def trained():
        return train(described(photos, "gauss-svm"), photos, Progress())

    save_model(trained(), tmp_path / "a.klmodel", Progress())
    paths = tmp_path / "a.klmodel", release.FOLDER / "colour-dct.klmodel"
    before = [labelled(load_model(path), new).scores for path in paths]
    in_grey_levels = dataclasses.replace(FEATURES["dct"], constants={windows.MEAN_SCALE: 1 / 8})
    monkeypatch.setitem(FEATURES, "dct", in_grey_levels)
    np.testing.assert_array_equal([labelled(load_model(path), new).scores for path in paths], before)
    assert not np.allclose(labelled(trained(), new).scores, before[0])


@pytest.mark.parametrize(
    "path", [release.FOLDER / "tracks-auto.klmodel", HERE / "version2/tracks-auto.klmodel"]
)
def test_a_model_with_no_limit_for_unknown_goes_by_far_also_once_saved_again(path, tmp_path):
    header, *rows = (release.FOLDER / "new-tracks.csv").read_text().splitlines()
    lines, x = [header], header.split(",").index("x")
    for step in range(12):  # ever quicker, so that some lie just within the limit and some just beyond
        for cells in (row.split(",") for row in rows):
            cells[0], cells[x] = f"{cells[0]}-{step}", str(float(cells[x]) * 1.3**step)
            lines.append(",".join(cells))
    (tmp_path / "new.csv").write_text("\n".join(lines))
    save_model(load_model(path), tmp_path / "again.klmodel", Progress())
    for trained in map(load_model, (path, tmp_path / "again.klmodel")):
        found = labelled(trained, tmp_path / "new.csv")
        assert found.unknown.tolist() == found.far.tolist() and 0 < found.far.mean() < 1
        assert "older_unknown" in [said.code for said in found.diagnostics]
        assert (
            not found.in_training.any() and labelled(trained, release.FOLDER / "tracks.csv").in_training.all()
        )


def test_a_model_of_format_3_resamples_another_rate(tmp_path):
    trained = load_model(KINDS / "table-windows.klmodel")
    header, *rows = (line.split(",") for line in (KINDS / "sensor.csv").read_text().splitlines())
    slower = [header, *([name, label, str(2 * float(time)), load] for name, label, time, load in rows)]
    (tmp_path / "slow.csv").write_text("\n".join(map(",".join, slower)))
    for path, warned in ((KINDS / "sensor.csv", False), (tmp_path / "slow.csv", True)):
        assert ("resampled" in [said.code for said in labelled(trained, path).diagnostics]) == warned


@pytest.mark.parametrize("path", [release.FOLDER / "colour-dct.klmodel", KINDS / "colour-js.klmodel"])
def test_an_old_model_knows_its_training_data(path):
    trained = load_model(path)
    assert training_data(trained, opened(release.FOLDER / "colour")).classes == list(trained.model.classes)
    assert training_data(trained, opened(release.FOLDER / "new-colour")) is None


def test_runs_from_before_landmarks_stay_exact():
    methods = [run.result.method for run in read_project(HERE / "version2/study.klgui").runs]
    kernels = [(method.settings or method.views[0].settings).get("kernel") for method in methods]
    assert kernels == ["exact", None, "exact"]
