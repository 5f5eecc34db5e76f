"""Progress on standard error, by a mock clock."""

from types import SimpleNamespace

import pytest

from klgui.cli import output


@pytest.mark.parametrize(("seconds", "lines"), [(3, 0), (100, 4), (3000, 8)])
def test_a_log_gets_a_few_plain_lines(monkeypatch, capsys, seconds, lines):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(output, "time", clock)
    with output.progress_bar("Running") as progress:
        for step in range(1000):
            clock.now = seconds * step / 1000
            progress.update(step / 1000)
    printed = capsys.readouterr()
    assert printed.out == "" and "\r" not in printed.err and "\x1b" not in printed.err
    shares = [int(line.removeprefix("Running: ").removesuffix("%")) for line in printed.err.splitlines()]
    assert len(shares) == lines and shares == sorted(set(shares))
