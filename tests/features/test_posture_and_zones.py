import numpy as np
import pytest
from matplotlib.path import Path as Polygon

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.plan import DataSource
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data, open_like
from klgui.features.summaries import SampleTable
from klgui.features.zones import with_zone
from klgui.storage.project.file import read_project
from klgui.storage.project.restoring import restore
from klgui.storage.project.saving import save_project
from tests.features.poses import walking, write_poses


def opened(path, **settings):
    return open_data(DataSource(str(path), settings=settings), Progress(), False)


def measured(dataset, index=0):
    extractor = Extractor.of(dataset, {})
    bag = extractor.bag(dataset.samples[index].content)
    return {one.name: values for one, values in zip(extractor.dimensions, bag.T, strict=True)}


def summaries(dataset, **zones):
    for name, zone in zones.items():
        dataset = with_zone(dataset, name, zone)
    return [row["summary"] for row in SampleTable.of(dataset, {}, Progress()).records()]


def test_posture_of_a_known_walk(tmp_path):
    path = write_poses(tmp_path / "a.csv", {"": walking(turned=0.5)})
    found = measured(opened(path, frame_rate=10, pixel_size=0.001))
    expected = {"body_length": 0.05, "bend": 0.5, "head_direction": 0.5, "speed": 0.02, "speed_nose": 0.02}
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, rtol=1e-6)
    assert "speed_c1" not in found
    assert measured(opened(path, spine="tailbase,nose", posture="ear")).keys() - {
        "speed",
        "acceleration",
    } == {*("turning_rate", "body_length", "head_direction", "speed_ear")}
    with pytest.raises(KlguiError, match="no body point 'paw'"):
        opened(path, spine="nose,paw")


def test_lost_points_and_jumps_do_not_become_speed(tmp_path):
    points = walking()
    points["nose"][10] += 300  # out and back
    points["ear"][20:28] -= 200  # stuck on something else
    points["tailbase"][35:38] = np.nan
    points["nose"][45] = points["tailbase"][45]
    for name in ("nose", "ear", "centre", "tailbase"):
        points[name][70:] += 400  # the whole animal
    found = measured(opened(write_poses(tmp_path / "a.csv", {"": points})))
    for name in ("speed", "speed_nose", "speed_ear", "speed_tailbase"):
        assert np.isfinite(found[name]).mean() > 0.85
        np.testing.assert_allclose(found[name][np.isfinite(found[name])], 2, rtol=1e-6)


@pytest.mark.parametrize(("kind", "facing"), [("tracks", [0, np.pi]), ("pairs", [np.pi / 2])])
def test_one_animal_follows_another(tmp_path, kind, facing):
    path = write_poses(tmp_path / "a.csv", {"m1": walking(fixed=False), "m2": walking(ahead=90, fixed=False)})
    dataset = opened(path, kind=kind)
    found = [measured(dataset, index) for index in range(len(dataset.samples))]
    assert [own["facing"].mean() for own in found] == pytest.approx(facing, abs=0.05)
    np.testing.assert_allclose(found[0]["distance"], 90)


def test_new_data_gets_the_dimensions_of_a_stored_plan(tmp_path):
    points = walking()
    points["nose"][10] += 30
    path = write_poses(tmp_path / "a.csv", {"": points})
    chosen = opened(path, posture="ear", window=20)
    again = open_like(DataSource(str(path)), chosen.plan, Extractor.of(chosen, {}).dimensions, Progress())
    assert list(measured(again))[-2:] == ["head_direction", "speed_ear"]
    two = write_poses(tmp_path / "b.csv", {"m1": walking(fixed=False), "m2": walking(ahead=90, fixed=False)})
    for known, new in ((chosen, two), (opened(two), path)):
        own = Extractor.of(known, {}).dimensions
        assert len(measured(open_like(DataSource(str(new)), known.plan, own, Progress()))) == len(own)
    # A plan from before poses had a posture: its position stays the mean of all points, jumps and all.
    older = opened(path).with_plan(resolved={"step": 1.0, "smooth": 0.0}).plan
    again = open_like(DataSource(str(path)), older, Extractor.of(chosen, {}).dimensions[:3], Progress())
    mean = np.mean(list(points.values()), axis=0)
    np.testing.assert_allclose(again.samples[0].content.position[:, 0], mean)


def test_zones_in_centimetres_agree_with_matplotlib(tmp_path):
    xy = np.random.default_rng(0).normal(size=(2000, 2)).cumsum(0) % 20
    xy = 10 + 9 * np.sin(xy.cumsum(0) / 90)
    rows = (f"a,{i / 2},{x},{y}" for i, (x, y) in enumerate(xy))
    (tmp_path / "t.csv").write_text("\n".join(["id,time,x (cm),y (cm)", *rows]))
    hook = (2.0, 2.0, 18.0, 3.0, 17.0, 18.0, 12.0, 17.0, 11.0, 8.0, 3.0, 9.0)
    inside = Polygon(np.reshape(hook, (-1, 2))).contains_points(xy)
    (found,) = summaries(opened(tmp_path / "t.csv"), hook=hook, off=(50.0, 50.0, 60.0, 50.0, 60.0, 60.0))
    assert found["time_in_hook"] == pytest.approx(inside.sum() / 2, abs=0.5)
    assert found["entries_hook"] == (np.diff(inside.astype(int), prepend=0) == 1).sum() > 10
    assert found["first_entry_hook"] == inside.argmax() / 2
    assert (found["time_in_off"], found["entries_off"], np.isnan(found["first_entry_off"])) == (0, 0, True)


def test_a_zone_across_the_date_line_and_a_gap(tmp_path):
    rows = (f"a,{t + 500 * (t > 80)},{(350.5 + t / 10) % 360 - 180},5" for t in range(0, 200, 10))
    (tmp_path / "t.csv").write_text("\n".join(["id,time,lon,lat", *rows]))
    (found,) = summaries(opened(tmp_path / "t.csv"), sea=(175.0, 0.0, -175.0, 0.0, -175.0, 9.0, 175.0, 9.0))
    assert (found["time_in_sea"], found["entries_sea"], found["first_entry_sea"]) == (90, 1, 50)


def test_a_zone_of_fixed_points_follows_each_recording(tmp_path):
    write_poses(tmp_path / "a.csv", {"": walking()})
    write_poses(tmp_path / "b.csv", {"": {name: xy + 500 for name, xy in walking().items()}})
    dataset = opened(tmp_path)
    assert [own["time_in_arm"] for own in summaries(dataset, arm=("c1", "c2", "c3", "c4"))] == [25, 25]
    for bad in (("c1", "c2", "nose"), (0.0, 0.0, 1.0, 1.0, 2.0, 2.0), (1.0, 2.0, 3.0), (np.nan,) * 6):
        with pytest.raises(KlguiError, match="three or more corners"):
            with_zone(dataset, "z", bad)


def test_a_project_keeps_zones_formulas_and_posture(tmp_path):
    dataset = opened(write_poses(tmp_path / "a.csv", {"": walking(turned=0.5)}), derive="b=2*bend")
    dataset = with_zone(
        with_zone(dataset, "z", (0.0, 0.0, 151.0, 0.0, 151.0, 900.0)), "arm", ("c1", "c2", "c3")
    )
    save_project(path := tmp_path / "a.klgui", dataset, [], {}, False, Progress())
    again = restore(read_project(path), path, Progress())
    assert not again.changes
    (found,) = summaries(again.dataset)
    assert (found["time_in_z"], found["entries_arm"], found["mean_b"]) == pytest.approx((25.5, 1, 1))
