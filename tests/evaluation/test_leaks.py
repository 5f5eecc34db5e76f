"""The default plan on simulated data whose classes do not differ, so that the right score is chance."""

import csv
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from scipy.ndimage import gaussian_filter

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.run import Trial
from klgui.evaluation.splits import Plan, default_plan
from klgui.evaluation.units import together
from klgui.features.loading import open_data
from tests.release import printed
from tests.synthetic import blobs, table


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, header, rows):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def walk(random, speed):
    path = (speed * random.normal(1, 0.1, (15, 2))).cumsum(0)
    return [(time, x, y) for time, (x, y) in enumerate(path)]


def scored(command):
    (run,) = printed(f"run {command}")["runs"]
    return run


def codes(run, severity=None):
    return [found["code"] for found in run["diagnostics"] if severity in (None, found["severity"])]


def assert_at_chance(data, leaking, plan):
    """Folds that ignore what belongs together are obeyed, score high and are flagged."""
    honest, chosen = (scored(f"{data} --method knn{split}") for split in ("", " --split kfold:5"))
    assert honest["split"] == plan and not codes(honest, "warning")
    assert honest["balanced_accuracy"] < 0.7 and honest["interval"][0] < 0.5
    assert chosen["balanced_accuracy"] > 0.8 and codes(chosen, "warning") == [leaking]
    assert chosen["diagnostics"][0]["fix"] == [f"--split {plan}"]
    compared = printed(f"compare {data} a b --shuffles 199")
    assert compared["p_value"] > 0.05 and compared["shuffled"] == "group"


def test_the_tracks_of_one_file_stay_together():
    random = np.random.default_rng(0)
    for file in range(8):
        speed = random.lognormal(0, 0.5)
        rows = ((track, *row) for track in range(15) for row in walk(random, speed))
        write(f"data/{'ab'[file % 2]}/movie{file}.csv", "track_id,time,x,y", rows)
    assert_at_chance("data", "shared_groups", "grouped:5")


@pytest.mark.parametrize("header", ["bird_id", "k7"])
def test_a_field_that_nests_in_the_classes_stays_together(header):
    random = np.random.default_rng(1)
    rows = [
        (f"t{bird}-{trip}", f"n{bird}", "ab"[bird % 2], *row)
        for bird, speed in enumerate(random.lognormal(0, 0.8, 12))
        for trip in range(8)
        for row in walk(random, speed)
    ]
    write("trips.csv", f"sample,{header},label,time,x,y", rows)
    assert_at_chance("trips.csv", "shared_groups", "grouped:5")


def photo(random):
    return 110 + 250 * gaussian_filter(random.normal(0, 1, (32, 32)), 1.5)


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(name)


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_images_saved_twice_stay_together(ending):
    random = np.random.default_rng(0)
    for number in range(60):
        pixels = photo(random) * random.uniform(0.5, 1.5) + random.uniform(-30, 30)
        for name in (f"{number}.png", f"copy of {number}.{ending}"):
            save(f"data/{'ab'[number % 2]}/{name}", pixels)
    assert_at_chance("data --set neighbours=1", "near_duplicates", "grouped:5")


def recording(name, labels, seed=0):
    """A drifting signal at 10 Hz, with a label for each second."""
    random, labels = np.random.default_rng(seed), np.repeat(labels, 10)
    values = random.normal(0, 1, (len(labels), 3)).cumsum(0)
    write(name, "time,label,u,v,w", ((n / 10, labels[n], *row) for n, row in enumerate(values)))


def test_one_recording_is_tested_in_blocks_that_share_no_row():
    recording("one.csv", np.repeat(list("ab" * 10), 8))
    assert_at_chance("one.csv --set window=2 --set hop=0.5", "shared_groups", "blocks:5")


def test_one_recording_for_each_class_is_cut_in_blocks_and_says_what_the_score_may_mean():
    for seed, label in enumerate("ab"):
        recording(f"data/{label}.csv", [label] * 60, seed)
    dataset = open_data(DataSource("data", settings={"window": 2, "hop": 0.5}), Progress())
    (planned,) = Experiment(["js"]).runs(dataset)
    trial, pieces = Trial.of(planned.description, dataset, Progress()), [s.piece for s in dataset.samples]
    assert sorted(np.concatenate([split.test for split in trial.splits])) == list(range(len(pieces)))
    for split in trial.splits:
        assert np.count_nonzero(np.diff(split.test) > 1) == 1 and len(set(trial.units[split.train])) == 8
        apart = [
            index
            for index, own in enumerate(pieces)
            if not any(
                own.source == pieces[t].source and abs(own.start - pieces[t].start) < 2 for t in split.test
            )
        ]
        assert split.train.tolist() == apart
    said = trial.run(Progress()).diagnostics
    assert [found.code for found in said if found.severity == "warning"] == ["confounded"]
    assert len(set(together(dataset, Progress()))) == 2  # two recordings are too few to shuffle


def test_the_tiles_of_one_image_are_tested_in_bands():
    random = np.random.default_rng(0)
    for label in "ab":
        save(f"data/{label}/one.png", random.uniform(0, 255, (80, 48)))
    dataset = open_data(DataSource("data", settings={"tile": 16}), Progress())
    for band, split in enumerate(default_plan(dataset).split(dataset, 0)):
        assert {dataset.samples[index].piece.box[1] for index in split.test} == {16 * band}


def test_a_class_with_one_subject_leaves_the_other_groups_whole():
    random = np.random.default_rng(0)
    rows = [
        (f"s{subject}-{trial}", f"p{subject}", "ab"[subject % 2] if subject else "c", *row)
        for subject, centre in enumerate(random.normal(size=(17, 2)))
        for trial in range(6)
        for row in random.normal(centre, 0.1, (10, 2))
    ]
    write("study.csv", "sample,subject,label,u,v", rows)
    run = scored("study.csv --method knn")
    assert (run["split"], codes(run), run["recall"][2]) == ("grouped:5", ["untested_classes"], None)
    assert run["balanced_accuracy"] < 0.7 and len(run["by"]) == 16
    assert printed("compare study.csv a b --shuffles 199")["p_value"] > 0.05


@pytest.mark.parametrize("split", ["", " --split kfold:3", " --split holdout:0.5x2", " --split views:2"])
def test_a_class_of_one_trains_and_is_not_tested(split):
    random = np.random.default_rng(0)
    rows = [(n, "abc"[n // 8], value) for n in range(17) for value in random.normal(n // 8 * 3, 1, 20)]
    write("few.csv", "sample,label,u", rows)
    run = scored(f"few.csv --method auto{split}")
    assert run["recall"] == [1, 1, None] and codes(run) == ["untested_classes"]


def test_copies_of_training_samples_are_left_out_of_a_given_test():
    random = np.random.default_rng(0)
    for number in range(12):
        label, pixels = "ab"[number % 2], photo(random)
        save(f"data/train/{label}/{number}.png", pixels)
        save(f"data/test/{label}/{number}.jpg", pixels if number < 4 else photo(random))
    for data in ("data", "data/train --test data/test"):
        run = scored(f"{data} --method js")
        assert np.sum(run["confusion"]) == 8 and codes(run) == ["copies_left_out"]
    assert codes(scored("data/train --test data/train --method js")) == ["near_duplicates"]


def test_a_copy_in_another_group_does_not_train_and_a_copied_group_is_one():
    bags = list(np.random.default_rng(0).normal(size=(48, 10, 2)))
    bags[4], bags[12:16] = bags[0], bags[8:12]
    dataset = table(bags, ["ab"[n // 24] for n in range(48)], [f"g{n // 4}" for n in range(48)])
    units = together(dataset, Progress())
    assert units[0] != units[4] and units[8] == units[12] and len(set(units)) == 11
    for split in Plan("grouped", 5).split(dataset, 0):
        assert not ({0, 4} & set(split.train) and {0, 4} & set(split.test))


def test_rows_that_often_recur_are_no_copies():
    answers = np.random.default_rng(0).integers(2, size=(200, 1, 2))
    assert together(table(answers, ["ab"[row[0, 0]] for row in answers]), Progress()) is None


def test_tuning_leaves_out_what_the_plan_keeps_together(monkeypatch):
    bags = np.random.default_rng(0).normal(size=(20, 10, 2)).repeat(2, axis=0)
    dataset, seen = table(bags, ["ab"[n // 20] for n in range(40)]), []
    monkeypatch.setattr("klgui.evaluation.run.fit_model", lambda *given: seen.append(given[3].groups))
    for split in (None, "kfold:5"):
        (planned,) = Experiment(["auto"], split=split).runs(dataset)
        Trial.of(planned.description, dataset, Progress()).fit(0, Progress())
    assert (seen[0][::2] == seen[0][1::2]).all() and len(set(seen[0])) == 16 and seen[1] is None


def test_a_derived_tree_is_derived_again_from_each_training_part():
    dataset = blobs(centres={"a": (0, 0), "b": (0, 2), "c": (9, 0), "d": (9, 2)})
    wrong = dataset.tree.with_parents([("x", ["a", "c"]), ("y", ["b", "d"])])
    dataset = dataset.with_tree(
        replace(wrong, children=tuple(replace(n, learned=True) for n in wrong.children))
    )
    (planned,) = Experiment(["js"], "hierarchical").runs(dataset)
    trial = Trial.of(planned.description, dataset, Progress())
    root = trial.fit(0, Progress()).stages[0].branching
    assert dataset.classes == list("acbd") and root.choice_of in ((0, 1, 0, 1), (1, 0, 1, 0))
    result = trial.run(Progress())
    assert result.balanced_accuracy == 1 and [found.code for found in result.diagnostics] == ["derived_tree"]


def test_scores_by_a_field_and_predictions_with_fields_and_scores():
    random = np.random.default_rng(0)
    rows = [
        (n, "ab"[n % 2], ("calm", "wild")[n // 20], value)
        for n in range(40)
        for value in random.normal(n % 2 * 3 if n < 20 else random.uniform(0, 3), 1, 20)
    ]
    write("days.csv", "sample,label,weather,u", rows)
    run = scored("days.csv --method js --by Weather --predictions out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        decisions = list(csv.DictReader(file))
    for score in run["by"]:
        own = [row["truth"] == row["predicted"] for row in decisions if row["weather"] == score["value"]]
        assert (score["samples"], score["accuracy"]) == (20, pytest.approx(np.mean(own)))
    assert run["by"][0]["accuracy"] == 1 > run["by"][1]["accuracy"]
    for row in decisions:
        assert float(row[f"score {row['predicted']}"]) == pytest.approx(float(row["confidence"]), abs=1e-5)
        assert float(row["score a"]) + float(row["score b"]) == pytest.approx(1, abs=1e-5)
