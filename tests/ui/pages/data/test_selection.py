from PySide6.QtCore import Qt

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def test_the_gallery_and_the_table_share_a_selection_and_a_filter(open_in_window, track_file, click, settle):
    window = open_in_window(track_file)
    page, state = window.page("data"), window.state
    gallery = page.view("gallery").gallery
    for place, keys in ((0, Qt.KeyboardModifier.NoModifier), (3, SHIFT), (1, CTRL), (7, CTRL)):
        click(gallery.viewport(), gallery.tile_box(place).center().toPoint(), keys)
    chosen = sorted(gallery.indices[[0, 2, 3, 7]])
    assert state.selection.tolist() == chosen and page.selection.title.text() == "4 selected"

    click(page.shown.buttons["table"])
    settle(window.jobs)
    table = page.view("table").table

    def marked():
        return sorted(table.content.rows[cell.row()] for cell in table.selectionModel().selectedRows())

    assert marked() == chosen
    table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    assert marked() == chosen == state.selection.tolist()
    click(table.viewport(), table.visualRect(table.content.index(5, 0)).center(), CTRL)
    assert state.selection.tolist() == sorted({*chosen} ^ {table.content.rows[5]}) == marked()

    page.class_clicked("slow")
    settle(window.jobs)
    assert len(table.content.rows) == 8
    assert {state.dataset.samples[index].label for index in state.selection} == {"slow"}
