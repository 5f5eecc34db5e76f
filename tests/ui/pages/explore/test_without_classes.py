"""Explore before there are classes, and the table of statistics once there are."""

from PySide6.QtGui import QGuiApplication

from tests.review.test_kinds import three_kinds


def written(path, labelled):
    bags, truth = three_kinds()
    rows = (f"s{n},{f'c{truth[n]},' * labelled}{u},{v}" for n, bag in enumerate(bags) for u, v in bag)
    path.write_text("\n".join([f"sample,{'label,' * labelled}u,v (mm)", *rows]))
    return path


def test_kinds_become_model_labelled_classes_that_are_not_tested(
    open_tab, window, drop, click, settle, tmp_path
):
    drop(written(tmp_path / "a.csv", False))
    click(window.page("data").explore_button)
    settle(window.jobs)
    page = window.page("explore")
    assert len(page.view("overall").plot.chart.panels) == 2 and not page.tabs["statistics"].isVisible()
    click(page.tabs["kinds"])
    settle(window.jobs)
    view = page.view("kinds")
    assert "fall into 3 kinds" in view.heading.finding.text() and len(view.gallery.indices) == 12
    view.table.selectRow(2)
    assert view.gallery.indices.tolist() == list(range(35, 45))
    click(view.use_button)
    settle(window.jobs)
    assert window.state.dataset.classes == ["kind 1", "kind 2", "kind 3"]
    open_tab("statistics")
    settle(window.jobs)
    assert "never tested" in page.view("statistics").notice.label.text()


def test_the_table_of_statistics_exports_with_units(open_tab, window, drop, click, settle, tmp_path):
    drop(written(tmp_path / "a.csv", True))
    click(window.page("data").explore_button)
    page = window.page("explore")
    open_tab("statistics")
    settle(window.jobs)
    view = page.view("statistics")
    assert (
        "differ in 2 of 5 measurements" in view.heading.finding.text() and view.pairs.model().rowCount() == 3
    )
    view.exporter.write_csv(tmp_path / "table.csv")
    assert "v,mm,c0 against c2" in (tmp_path / "table.csv").read_text("utf-8-sig")
    click(view.copy_button)
    assert "Westfall and Young" in QGuiApplication.clipboard().text()
