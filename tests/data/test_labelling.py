import dataclasses
from pathlib import Path

import msgspec
import numpy as np
import pytest
from msgspec import structs

from klgui.core.errors import KlguiError
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Sample
from klgui.data.field_choice import choose_class, require_classes, with_filters
from klgui.data.fields.entries import Entry
from klgui.data.import_log import ImportLog
from klgui.data.labelling import Labelling
from klgui.data.plan import ImportPlan
from klgui.data.survey.class_choice import Clues, choose_class_and_group
from klgui.densities.mixture import Mixtures
from tests.synthetic import evaluated, stripes


def study(source=None, **columns):
    """As a reader gives it, with no class proposed."""
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    samples = tuple(
        Sample(
            f"s{place}",
            Observations(np.full((3, 1), float(place))),
            {k: v for k, v in row.items() if v != " "},
        )
        for place, row in enumerate(rows)
    )
    source = source or DataSource("study")
    return Dataset(
        name="study", kind="table", samples=samples, plan=ImportPlan(source, measured=(Dimension("v"),))
    )


def label_as_asked(dataset):
    entries = [Entry(sample.name, Path(), fields=dict(sample.fields)) for sample in dataset.samples]
    plan = choose_class_and_group(entries, dataset.plan, Clues(), log := ImportLog())
    told = dataclasses.replace(dataset, import_diagnostics=tuple(log.diagnostics))
    return told.with_default_labelling(Labelling("".join(plan.class_fields), plan.group_field))


def test_class_group_corrections_exclusions_and_filters():
    dataset = study(kind="aabbc ", who="112233", day="xyxyxy")
    labelled = dataset.with_labelling(Labelling("kind", "who", corrections={"s0": "b"}, excluded=("s4",)))
    assert (labelled.counts(), labelled.unlabelled) == ({"a": 1, "b": 3}, 1)
    assert labelled.targets.tolist() == [1, 0, 1, 1, -1, -1] and labelled.groups.tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
    ]
    assert [found.code for found in labelled.diagnostics if found.severity == "note"] == ["unlabelled"]
    filtered = labelled.with_labelling(labelled.labelling.with_filter("day", ("x",)))
    assert (filtered.counts(), filtered.unlabelled) == ({"b": 2}, 0)
    assert filtered.tree.find("b").colour == labelled.tree.find("b").colour
    assert [sample.content for sample in filtered.samples] == [sample.content for sample in dataset.samples]
    with pytest.raises(KlguiError, match=r"no field called 'colour'. Its fields are kind, who, day"):
        dataset.with_labelling(Labelling("colour"))


def test_an_edited_tree_survives_a_filter_and_takes_a_new_label():
    dataset = study(kind="aabbcc").with_labelling(Labelling("kind"))
    edited = dataset.labelling.with_tree(dataset.tree.renamed("a", "d").grouped("pair", ["b", "c"]))
    changed = dataset.with_labelling(
        msgspec.structs.replace(edited, corrections={"s0": "d"}, excluded=("s4", "s5"))
    )
    assert changed.counts() == {"d": 1, "b": 2, "d'": 1} and changed.tree.find("pair").children


def test_another_labelling_reads_no_file_and_fits_no_density(tmp_path, monkeypatch):
    photos = stripes(tmp_path / "photos", 4, 12)
    samples = (
        structs.replace(s, fields={**s.fields, "day": "xy"[n % 2]}) for n, s in enumerate(photos.samples)
    )
    photos = dataclasses.replace(photos, samples=tuple(samples))
    evaluated(photos, "kl-svm", "kfold:2", components=2)
    (tmp_path / "photos").rename(tmp_path / "gone")
    monkeypatch.setattr(Mixtures, "encode_all", lambda *_: pytest.fail("a density was fitted again"))
    labelling = msgspec.structs.replace(
        photos.labelling.with_class("day"), excluded=(photos.samples[0].name,)
    )
    result = evaluated(photos.with_labelling(labelling), "kl-svm", "kfold:2", components=2)
    assert result.confusion.counts.sum(1).tolist() == [5, 6]


@pytest.mark.parametrize("name", ["cell_type", "Behaviour", "activity", "CellType", "diet"])
def test_the_one_field_that_could_be_the_class_is_taken(name):
    dataset = label_as_asked(study(subject="112233", day="121212", **{name: "aaabbb"}))
    assert (dataset.labelling.class_field, dataset.classes) == (name, ["a", "b"])
    assert [said.code for said in dataset.diagnostics][:2] == ["label_origin", "group_origin"]


@pytest.mark.parametrize("columns", [{"species": "aabb", "treatment": "xyxy"}, {"day": "1122"}])
def test_otherwise_it_asks(columns):
    with pytest.raises(KlguiError, match="Which field is the class") as caught:
        require_classes(label_as_asked(study(**columns)))
    assert caught.value.diagnostic.fix.choices == tuple(columns)


def test_columns_name_fields_in_any_case():
    source = DataSource("study", {"label": "TREATMENT", "group": "species"})
    dataset = label_as_asked(study(source, species="aabb", treatment="xyxy"))
    assert (dataset.classes, dataset.groups.tolist(), dataset.diagnostics) == (["x", "y"], [0, 0, 1, 1], ())


def test_a_folder_level_keeps_the_next_together():
    dataset = study(**{"folder level 1": "aaaabbbb", "folder level 2": "ppqqrrss"})
    assert choose_class(dataset, Labelling(), "folder level 1").group_field == "folder level 2"
    assert choose_class(dataset, Labelling(), "folder level 2").group_field == ""


def test_filters_narrow_and_name_what_does_not_exist():
    dataset = study(kind="aabbcc", day="xyxyxy").with_labelling(Labelling("kind"))
    narrowed = with_filters(dataset, [("Kind", ["A", "b"]), ("kind", ["b", "c"]), ("day", ["y"])])
    assert [sample.name for sample in narrowed.samples if not sample.excluded] == ["s3"]
    with pytest.raises(KlguiError, match=r"No sample has 'z' in the field 'day'. Its values are x, y"):
        with_filters(dataset, [("day", ["z"])])
    with pytest.raises(KlguiError, match="passes all the filters"):
        with_filters(dataset, [("day", ["x"]), ("day", ["y"])])
