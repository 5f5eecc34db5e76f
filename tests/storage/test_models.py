import importlib
import json
import pkgutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import klgui
from klgui.classifiers.declaration import DecisionHead, EncoderTransformer, Transformer
from klgui.classifiers.pairwise import PairwiseHead
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.densities.encoder import Encoder
from klgui.models.prediction import open_new, predict_samples
from klgui.models.training import train
from klgui.storage.model_file import RECORDS, save_model
from tests.storage.examples import described, every_method, opened, write_images, write_tracks

PREDICT_ALL = """
import pathlib, sys
from klgui.__main__ import main
for model in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    assert main(["predict", str(model), sys.argv[2], "--json", "--no-cache"]) == 0
"""


def trained_on(location, method="js", settings=None, **fields):
    dataset = opened(location, **fields)
    return train(described(dataset, method, settings), dataset, Progress())


def labelled(trained, location, **fields):
    return predict_samples(
        trained, open_new(trained, DataSource(str(location), **fields), Progress()), Progress()
    )


def test_every_encoder_reader_and_rule_can_be_saved():
    for package in ("densities", "measures", "classifiers", "evaluation"):
        for module in pkgutil.walk_packages([f"{klgui.__path__[0]}/{package}"], f"klgui.{package}."):
            importlib.import_module(module.name)

    def kinds(base):
        return {kind for child in base.__subclasses__() for kind in (child, *kinds(child))}

    own = {
        kind
        for base in (Encoder, Transformer, DecisionHead)
        for kind in kinds(base)
        if kind.__module__[:6] == "klgui."
    }
    assert len(own) > 15
    assert own - set(RECORDS.values()) == {EncoderTransformer, PairwiseHead}  # base classes, never built


@pytest.mark.parametrize("kind", ["tracks", "images"])
def test_every_method_predicts_exactly_as_before_in_another_process(kind, tmp_path):
    if kind == "images":
        data, new = write_images(tmp_path / "old"), write_images(tmp_path / "new", 1, 2, labelled=False)
    else:
        data, new = write_tracks(tmp_path / "old.csv"), write_tracks(tmp_path / "new.csv", 1, 2, "id,t,x,y")
    dataset, before = opened(data), {}
    (folder := tmp_path / "models").mkdir()
    for name, (method, settings) in every_method(kind).items():
        for mode in (False, True):
            trained = train(described(dataset, method, settings, hierarchical=mode), dataset, Progress())
            assert len(trained.model.stages) == 1 + (mode and method != "one-class")
            save_model(trained, folder / f"{name} {mode}", Progress())
            before[f"{name} {mode}"] = labelled(trained, new).records()
    data.rename(tmp_path / "gone")
    command = [sys.executable, "-c", PREDICT_ALL, folder, new]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    after = {name: json.loads(line)["predictions"] for name, line in zip(sorted(before), lines, strict=True)}
    assert after == before
    assert all(len(records) == 6 for records in after.values())


def test_new_tracks_take_the_step_and_columns_of_the_training_data(tmp_path):
    columns = {"sample": "who", "label": "gait", "time": "when"}
    data = write_tracks(tmp_path / "old.csv", header="who,gait,when,x,y")
    trained = trained_on(data, columns=columns, settings={"bins": 8})
    new = write_tracks(tmp_path / "new.csv", header="who,when,x,y")
    rows = [line.split(",") for line in new.read_text().splitlines()]
    new.write_text("\n".join(",".join(row) for row in rows if row[1] == "when" or int(row[1]) % 2 == 0))
    assert (
        opened(new, columns={"sample": "who", "time": "when"}, labelled=False).resolved_settings["step"] == 2
    )
    assert labelled(trained, new).dataset.resolved_settings["step"] == 1
    with pytest.raises(KlguiError, match=r"trained with step=1\.0"):
        labelled(trained, new, settings={"step": 2.0})


def test_other_units_are_converted_or_get_a_message(tmp_path):
    trained = trained_on(write_tracks(tmp_path / "old.csv"))
    plain = labelled(trained, write_tracks(tmp_path / "m.csv", 1, 2, "id,t,x,y"))
    millimetres = write_tracks(tmp_path / "mm.csv", 1, 2, "id,t,x (mm),y (mm)", 1000)
    with pytest.raises(KlguiError, match="Do both count in the same unit"):
        labelled(trained, millimetres)
    in_metres = trained_on(write_tracks(tmp_path / "known.csv", header="sample,label,time,x (m),y (m)"))
    stated = labelled(in_metres, millimetres)
    assert stated.labels.tolist() == plain.labels.tolist() and not stated.far.any()
    with pytest.raises(KlguiError, match="Which unit is meant"):
        labelled(in_metres, tmp_path / "m.csv")
    silent = labelled(trained, write_tracks(tmp_path / "odd.csv", 1, 2, "id,t,x,y", 1000))
    assert silent.far.all() and "Check that the units" in next(
        d.text for d in silent.diagnostics if d.code == "far_samples"
    )

    forced = opened(write_tracks(tmp_path / "forced.csv", scale=1000), settings={"length_unit": "mm"})
    trained = train(described(forced), forced, Progress())
    metres = write_tracks(tmp_path / "metres.csv", 1, 2, "id,t,x (m),y (m)")
    told = labelled(trained, metres)
    contents = [[sample.content.digest for sample in one.dataset.samples] for one in (told, plain)]
    assert contents[0] == contents[1]


def test_other_columns_or_kinds_get_a_message_and_their_order_does_not_matter(tmp_path):
    def table(name, header, rows):
        (tmp_path / name).write_text("\n".join([header, *rows]))
        return tmp_path / name

    rows = [f"s{n},{'ab'[n % 2]},{n % 2 * 5 + n / 20},{n / 10}" for n in range(12)]
    trained = trained_on(table("old.csv", "sample,label,mass (kg),width", rows), "gauss-svm")
    swapped = table("swapped.csv", "sample,width,mass (kg)", ["p,0.5,0.2", "q,0.5,5.2"])
    assert [record["label"] for record in labelled(trained, swapped).records()] == ["a", "b"]
    for header in ("sample,mass (g),width", "sample,mass (kg),depth"):
        with pytest.raises(KlguiError, match="training data"):
            labelled(trained, table("new.csv", header, ["p,1,2"]))
    with pytest.raises(KlguiError, match="holds images, but the training data held table"):
        labelled(trained, write_images(tmp_path / "photos"))


@pytest.mark.parametrize("method", ["js", "bayes", "kl-svm", "linear-svm"])
def test_an_image_unlike_all_the_training_data_is_flagged_and_listed_first(method, tmp_path):
    trained = trained_on(write_images(tmp_path / "old", each=10), method)
    new = write_images(tmp_path / "new", 1, 3, labelled=False)
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (11, 11, 3), np.uint8)).save(new / "noise.png")
    found = labelled(trained, new)
    assert [record["sample"] for record in found.records() if record["far"]] == ["noise.png"]
    assert found.dataset.samples[found.least_sure_first()[0]].name == "noise.png"


def test_a_label_and_its_flag_do_not_depend_on_the_other_new_samples(tmp_path):
    trained = trained_on(write_images(tmp_path / "old"), "js-svm")
    new = write_images(tmp_path / "new", 1, 2, labelled=False)
    together, alone = labelled(trained, new), labelled(trained, new / "00.png")
    np.testing.assert_allclose(alone.scores[0], together.scores[0], atol=1e-5)
    assert alone.novelty_score[0] == pytest.approx(together.novelty_score[0])
