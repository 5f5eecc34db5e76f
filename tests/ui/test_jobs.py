import threading

from klgui.core.errors import KlguiError
from klgui.ui.jobs import Task
from klgui.ui.log import log_path


def until_cancelled(progress):
    while True:
        progress.update(0.5, "Halfway")
        threading.Event().wait(0.002)


def test_a_replaced_job_never_delivers_even_if_it_ignores_the_cancel(jobs, settle, qtbot):
    began, release, results = threading.Event(), threading.Event(), []
    jobs.start("a", lambda _: (began.set(), release.wait(10)) and "stale", results.append)
    assert began.wait(10)
    jobs.start("a", lambda _: "fresh", results.append)
    qtbot.waitUntil(lambda: bool(results))
    release.set()
    settle(jobs)
    assert results == ["fresh"]


def test_partial_results_arrive_in_order_and_unchanged_on_the_window_thread(jobs, settle):
    seen = []

    def work(progress):
        yield from ({1: (2, 3)}, (4,), None)

    jobs.start("a", work, on_partial=lambda item: seen.append((item, threading.current_thread())))
    settle(jobs)
    assert seen == [(item, threading.main_thread()) for item in ({1: (2, 3)}, (4,), None)]


def test_a_short_job_does_not_wait_for_long_ones(jobs, qtbot):
    results = []
    for channel in "abcd":
        jobs.start(channel, until_cancelled, message="Long")
    jobs.start("short", lambda _: 1, results.append)
    qtbot.waitUntil(lambda: results == [1])
    assert len(jobs.shown()) == 4


def test_the_users_error_is_its_own_message_and_any_other_is_logged(jobs, settle):
    def refuse(progress):
        raise KlguiError("No such column.")

    messages = []
    jobs.failed.connect(lambda fault: messages.append(fault.text))
    jobs.start("a", refuse)
    settle(jobs)
    assert messages == ["No such column."] and not log_path().exists()
    jobs.start("a", lambda _: 1 / 0)
    settle(jobs)
    assert str(log_path()) in messages[1]
    assert "ZeroDivisionError" in log_path().read_text()
    log_path().unlink()


def test_the_status_bar_shows_a_job_and_cancels_it_but_not_a_quiet_one(window, click, qtbot):
    bar, cancelled = window.status_bar, []
    window.jobs.start("quiet", until_cancelled)
    assert not bar.cancel_button.isVisible()
    window.jobs.start("loud", until_cancelled, message="Starting", on_cancel=lambda: cancelled.append(True))
    qtbot.waitUntil(lambda: bar.message.text().startswith("Halfway") and bar.bar.value() == 500)
    click(bar.cancel_button)
    assert cancelled == [True] and not bar.bar.isVisible()
    assert window.jobs.busy("quiet")
    window.close()
    assert not window.jobs.busy()


def test_a_task_skips_a_repeat_waits_for_a_pause_and_keeps_up_with_the_newest(jobs, qtbot):
    done = []
    task = Task(jobs, done.append, jobs, delay=20)
    assert [task.request(key, lambda _, key=key: key) for key in "abb"] == [True, True, False]
    qtbot.waitUntil(lambda: not task.pending)
    assert done == ["b"] and not task.request("b", lambda _: "again")
    for key in "cde":
        task.keep_up(lambda _, key=key: key)
    qtbot.waitUntil(lambda: not task.pending)
    assert done == ["b", "c", "e"]


def test_workers_wait_for_the_window_to_finish_its_turn_but_not_for_ever(jobs, settle, qtbot, monkeypatch):
    began, go, passed = threading.Event(), threading.Event(), threading.Event()

    def work(progress):
        began.set()
        go.wait(10)
        progress.check()
        passed.set()

    for most, waits in ((60, True), (0.01, False)):
        monkeypatch.setattr("klgui.ui.jobs._MOST_WAIT_SECONDS", most)
        jobs.start("a", work)
        assert began.wait(10)
        jobs.hold()
        go.set()
        assert passed.wait(0.1 if waits else 10) != waits
        qtbot.waitUntil(passed.is_set)
        settle(jobs)
        for event in (began, go, passed):
            event.clear()
