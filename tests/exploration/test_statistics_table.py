"""Every measure against all classes."""

import csv
import json

import numpy as np
import pytest
from scipy import stats

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.exploration.statistics_table import statistics_table
from tests.storage.examples import write_tracks
from tests.synthetic import table


def rows_of(values, labels, groups=None, shuffles=1999):
    return statistics_table(
        table(np.asarray(values)[:, None], list(labels), groups), {}, Progress(), shuffles
    ).rows


def test_it_agrees_with_scipy():
    values = np.random.default_rng(0).normal(np.repeat([0, 0.3, 0.8], 20)[:, None] * [1, 0]).round(1)
    row, parts = rows_of(values, "a" * 20 + "b" * 20 + "c" * 20, shuffles=9999)[0], np.split(values[:, 0], 3)
    kruskal, pair = stats.kruskal(*parts), row.pairs[1]
    assert [(own.median, own.n) for own in row.classes] == [
        (pytest.approx(np.median(part)), 20) for part in parts
    ]
    assert [row.p, row.p_adjusted] == pytest.approx([kruskal.pvalue, 2 * kruskal.pvalue], abs=0.0015)
    assert (
        row.effect == pytest.approx((kruskal.statistic - 2) / 57)
        and row.interval[0] < row.effect < row.interval[1]
    )
    ranks = stats.mannwhitneyu(parts[0], parts[2], use_continuity=False)
    assert (pair.a, pair.b, pair.effect) == ("a", "c", pytest.approx(ranks.statistic / 200 - 1))
    assert pair.p_adjusted == pytest.approx(max(6 * ranks.pvalue, row.p_adjusted))
    assert pair.interval[0] < pair.effect < pair.interval[1] < 0


def test_groups_are_the_unit():
    random, places = np.random.default_rng(0), np.arange(80)
    values = random.normal(size=(8, 1))[places // 10] + random.normal(0, 0.05, (80, 1))
    labels, groups = ["ab"[n // 40] for n in places], [f"g{n // 10}" for n in places]
    (alone,), (grouped,) = rows_of(values, labels), rows_of(values, labels, groups)
    means = values.reshape(2, 4, 10).mean(2)
    assert grouped.p == pytest.approx(stats.mannwhitneyu(*means, method="exact").pvalue, abs=0.04)
    assert [own.n for own in grouped.classes] == [4, 4] and alone.p < grouped.p / 3


def test_a_change_within_each_subject_is_found_though_subjects_differ_more():
    random, places = np.random.default_rng(0), np.arange(24)
    values = random.normal(0, 3, (12, 1))[places // 2] + places[:, None] % 2
    assert (
        rows_of(values, "ab" * 12, [f"g{n // 2}" for n in places])[0].p
        < 0.005
        < rows_of(values, "ab" * 12)[0].p
    )


def test_null_tables_seldom_hold_a_corrected_p_under_five_percent():
    random, hits = np.random.default_rng(0), 0
    for _ in range(100):
        values = np.where(random.random((30, 8)) < 0.1, np.nan, random.lognormal(size=(30, 8)))
        hits += any(
            own.p_adjusted < 0.05
            for row in rows_of(values, "abc" * 10, shuffles=99)
            for own in (row, *row.pairs)
        )
    assert hits <= 9


def test_the_command_gives_dimensions_and_summary_numbers_with_units(tmp_path, capsys):
    data = write_tracks(tmp_path / "walks.csv", header="sample,label,time (s),x (m),y (m)")
    assert main(["compare", str(data), "--output", str(tmp_path / "table.csv"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    rows = {row["name"]: row for row in found["rows"]}
    assert (
        rows["speed"]["p_adjusted"] < 0.01
        and rows["speed"]["unit"] == "m/s"
        and len(rows["speed"]["pairs"]) == 3
    )
    assert (rows["duration"]["p"], rows["duration"]["effect"]) == (1, 0) and "1,999 shuffles" in found[
        "methods"
    ]
    written = list(csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    speed = next(row for row in written if row["measure"] == "Speed")
    assert len(written) == 4 * len(rows) and speed["unit"] == "m/s"
    assert float(speed["corrected p"]) == rows["speed"]["p_adjusted"]
    assert main(["compare", str(data), "slow"]) == 2
