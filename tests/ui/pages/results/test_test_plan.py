"""From the default plan on Classify to the scores by field on Results."""

import numpy as np
from PySide6.QtCore import Qt


def run_defaults(window, drop, click, settle, path):
    drop(path)
    click(window.page("data").classify_button)
    settle(window.jobs)
    classify = window.page("classify")
    plan, said = classify.plan.kind.value(), classify.preview.rounds_card.subline.text()
    click(classify.run_button)
    settle(window.jobs)
    return plan, said, window.page("results")


def test_copies_stay_together_and_a_class_of_one_stops_nothing(window, drop, click, settle, tmp_path):
    bags = np.random.default_rng(0).normal(np.arange(21)[:, None] // 10 * 3, 1, (21, 20))
    shown = [*range(21), *range(20)]
    rows = (f"s{n},{'abc'[bag // 10]},{value}" for n, bag in enumerate(shown) for value in bags[bag])
    (tmp_path / "twice.csv").write_text("\n".join(["sample,label,u", *rows]))
    plan, said, results = run_defaults(window, drop, click, settle, tmp_path / "twice.csv")
    assert plan == "grouped" and "40 copies" in said and "not tested" in said
    assert "40 copies" in results.controls.plan.text() and "40 copies" not in results.banner.text()
    assert "not tested" in results.banner.text()
    assert "reaches 100.0%" in results.heading.finding.text() and "50%" in results.heading.subline.text()


def test_each_group_and_each_value_is_scored_with_no_new_run(window, drop, click, settle, qtbot, tmp_path):
    random = np.random.default_rng(0)
    rows = (
        f"s{n},{'ab'[n % 2]},p{n // 8},{('dry', 'wet')[n // 2 % 2]},{value}"
        for n in range(48)
        for value in random.normal(n % 2 * 3 * (n < 40), 1, 20)
    )
    (tmp_path / "study.csv").write_text("\n".join(["sample,label,subject,weather,u", *rows]))
    *_, results = run_defaults(window, drop, click, settle, tmp_path / "study.csv")
    card, runs = results.samples, window.state.runs
    click(card.tabs.buttons["by"])
    _, *scores = card.by.chart.table()
    assert [name for name, _ in scores] == [f"p{n} (n = 8)" for n in range(6)]
    assert [share == 1 for _, share in scores] == [True] * 5 + [False]
    qtbot.keyClick(card.field, Qt.Key.Key_Down)
    assert [name for name, _ in card.by.chart.table()[1:]] == ["dry (n = 24)", "wet (n = 24)"]
    assert window.state.runs is runs and results.shown.by == "weather"
