"""Resampling, gaps, units and the globe."""

import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.features.extractor import Extractor
from klgui.features.motion import motion_dimensions, observe

HEADER = "sample,label,time,x,y"


def table(header, *tracks):
    rows = [
        [*names, *row] for names, *columns in tracks for row in np.column_stack(np.broadcast_arrays(*columns))
    ]
    return [header.split(","), *rows]


def line(name, time, speed=1.5):
    return (name, "w"), time, speed * time, 0


def means(sample):
    names = [dimension.name for dimension in motion_dimensions(sample.content)]
    return dict(zip(names, np.nanmean(observe(sample.content), axis=0), strict=True))


def test_unsorted_and_repeated_rows(write, read):
    time = np.arange(20) / 10
    header, *rows = table(HEADER, (("a", "w"), time, np.sin(time), time))
    clean = read(write("clean.csv", [header, *rows]))
    messy = read(
        write("messy.csv", [header, *np.random.default_rng(0).permutation(rows + rows[:3]).tolist()])
    )
    assert (messy.digest, messy.removed) == (clean.digest, {"repeated time": 3})


def test_uneven_and_mixed_rates(write, read, speeds):
    uneven = np.cumsum(np.random.default_rng(0).uniform(0.03, 0.06, 99))
    rows = table(
        HEADER, line("fast", np.arange(200) / 50), line("slow", np.arange(50) * 0.08), line("odd", uneven)
    )
    dataset = read(write("t.csv", rows))
    assert dataset.resolved_settings["step"] == 0.08
    for sample in dataset.samples:
        np.testing.assert_allclose(observe(sample.content)[:, 0], 1.5)
    assert dataset.removed["merged by resampling"] > 150


def test_downsampling_averages(write, read):
    time = np.arange(500) / 50
    path = write("t.csv", table(HEADER, (("a", "w"), time, time, np.sin(2 * np.pi * 5.1 * time))))
    assert np.abs(read(path, step=0.2).samples[0].content.position[:, 0, 1]).max() < 0.05


def test_smoothing_calms_noise_and_counts_its_rows(write, read):
    time = np.arange(300) / 10
    path = write(
        "t.csv", table(HEADER, (("a", "w"), time, time, np.random.default_rng(0).normal(0, 0.05, 300)))
    )
    smooth = read(path, smooth=1)
    assert means(smooth.samples[0])["speed"] == pytest.approx(1, abs=0.01)
    assert means(read(path).samples[0])["speed"] > 1.04
    assert smooth.removed == {"at the ends of a piece, by smoothing": 10}


@pytest.mark.parametrize("settings", [{}, {"smooth": 0.5}, {"step": 0.3}, {"step": 0.01}])
def test_nothing_crosses_a_gap(settings, write, read):
    time = np.r_[np.arange(30) / 10, 50, 100 + np.arange(30) / 10]
    path = write("t.csv", table(HEADER, (("a", "w"), time, 1.5 * time + 900 * (time > 9), 0)))
    dataset = read(path, **settings)
    (sample,) = dataset.samples
    assert set(sample.content.piece) == {0, 1}
    np.testing.assert_allclose(observe(sample.content)[:, :2] - [1.5, 0], 0, atol=1e-6)
    assert dataset.removed["in a piece shorter than one step"] == 1


def test_gap_setting(write, read):
    path = write("t.csv", table(HEADER, line("a", np.array([0, 1, 2, 3, 6, 7, 8.0]))))
    assert [len(read(path, **gap).samples[0].content.time) for gap in ({}, {"gap": 2})] == [9, 7]


@pytest.mark.parametrize("header", [HEADER, "sample,label,time,lon,lat"])
def test_standing_still_has_no_heading(header, write, read):
    time = np.arange(100) / 10
    path = write("t.csv", table(header, (("a", "w"), time, 12.3 + np.minimum(time, 3) / 700, 45.6)))
    values = observe(read(path, smooth=0.3).samples[0].content)[40:]
    assert not values[:, 0].any()
    assert np.isnan(values[:, 2]).all()


def test_three_dimensions_and_units(write, read, speeds):
    time = np.arange(9)
    rows = table(
        "sample,label,t (ms),X (mm),Y (cm),Z (m)",
        (("a", "w"), 1000 * time, 2000 * time, 300 * time, 6 * time),
    )
    dataset = read(write("t.csv", rows))
    assert (speeds(dataset), dataset.notes) == (pytest.approx({"a": 7}), ())


def test_unknown_and_given_units(write, read, speeds):
    path = write("t.csv", table(HEADER, line("a", np.arange(5))))
    units = [dimension.unit for dimension in Extractor.of(read(path), {}).dimensions]
    assert (units, read(path).notes) == (["units/time unit", "units/time unit²", "rad/time unit"], ())
    assert speeds(read(path, length_unit="km", time_unit="h")) == pytest.approx({"a": 1.5 / 3.6})
    assert speeds(read(path, length_unit="px", pixel_size=0.01)) == pytest.approx({"a": 0.015})


def test_pairs_are_aligned_on_shared_time(write, read):
    early, late = np.arange(0, 50) / 10, np.arange(20, 90) / 10 + 0.03
    rows = table(
        "sample,label,member,time,x,y,height (cm)",
        (("p", "w", "A"), early, early, 0, 180),
        (("p", "w", "B"), late, late + 0.3, 0.4, 165),
        (("apart", "w", "A"), early, early, 0, 180),
        (("apart", "w", "B"), early + 60, early, 0, 180),
        (("alone", "w", "A"), early, early, 0, 180),
    )
    dataset = read(write("t.csv", rows))
    expected = {"distance": 0.5, "group_speed": 1, "velocity_difference": 0, "height_difference": 0.15}
    assert means(dataset.samples[0]) == pytest.approx(expected | {"abreast": 0.4, "depth": 0.3})
    assert (dataset.kind, len(dataset.samples[0].content.time)) == ("pairs", 29)
    assert {skipped.source for skipped in dataset.skipped} == {"apart", "alone"}


def test_groups_of_three_and_heights_for_some(write, read):
    time = np.arange(9)
    trio = [(("trio", "w", member), time, time, member, "NA") for member in range(3)]
    pair = [(("pair", "w", member), time, time, member, 1.7) for member in range(2)]
    pair, trio = read(write("t.csv", table("pair_id,label,person,time,x,y,height", *trio, *pair))).samples
    assert motion_dimensions(pair.content) == motion_dimensions(trio.content)
    np.testing.assert_allclose(observe(trio.content)[0], [4 / 3, 1, 0, np.nan, 4 / 3, 0])


def test_two_movers_under_one_id_are_not_averaged(write, read):
    time = np.arange(20) / 10
    with pytest.raises(KlguiError, match="several places at the same time"):
        read(write("t.csv", table(HEADER, line("a", time), (("a", "w"), time, time, 0.8))))


def great_circle(lon, lat, bearing, metres):
    """By spherical trigonometry."""
    lat, bearing, arc = np.radians(lat), np.radians(bearing), metres / 6_371_008.8
    end = np.arcsin(np.sin(lat) * np.cos(arc) + np.cos(lat) * np.sin(arc) * np.cos(bearing))
    east = np.arctan2(np.sin(bearing) * np.sin(arc) * np.cos(lat), np.cos(arc) - np.sin(lat) * np.sin(end))
    return (lon + np.degrees(east) + 180) % 360 - 180, np.degrees(end)


@pytest.mark.parametrize("start", [(0, 0, 45), (179.9, -17, 90), (20, 78, 100), (5, 89, 0), (-179, 60, 300)])
def test_longitude_and_latitude(start, write, read):
    time = np.arange(100) * 3600.0
    rows = table("sample,label,time,longitude,latitude", (("a", "w"), time, *great_circle(*start, 12 * time)))
    values = observe(read(write("t.csv", rows)).samples[0].content)
    np.testing.assert_allclose(values, np.tile([12, 0, 0], (100, 1)), atol=1e-6)


def test_pair_across_the_date_line(write, read):
    time = np.arange(9.0)
    members = [(("p", "w", n), time, lon, 60 + time / 1e5) for n, lon in enumerate([179.9999, -179.9999])]
    found = means(read(write("t.csv", table("sample,label,member,time,lon,lat", *members))).samples[0])
    assert (found["abreast"], found["depth"]) == pytest.approx((11.12, 0), abs=0.01)


def test_likely_degrees_are_asked_about(write, read, speeds):
    time = np.arange(9.0)
    path = write("t.csv", table(HEADER, (("a", "w"), time, *great_circle(11, 48, 30, 1.5 * time))))
    with pytest.raises(KlguiError, match="Are they degrees, or lengths"):
        read(path)
    assert speeds(read(path, length_unit="deg")) == pytest.approx({"a": 1.5})
    assert not any("degrees" in note for note in read(write("m.csv", table(HEADER, line("a", time)))).notes)


def test_impossible_latitude(write, read):
    with pytest.raises(KlguiError, match="cannot be a latitude"):
        read(write("t.csv", table("sample,label,time,lat,lon", line("a", np.arange(99)))))


def test_tiny_step_is_refused(write, read):
    with pytest.raises(KlguiError, match="limit is 50,000,000"):
        read(write("t.csv", table(HEADER, line("a", np.arange(99)))), step=1e-9)
