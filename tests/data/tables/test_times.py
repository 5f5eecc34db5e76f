import datetime

import pytest

from klgui.core.errors import AmbiguousInputError
from klgui.features.extractor import Extractor

START = datetime.datetime(2024, 3, 30, 23, 58, tzinfo=datetime.UTC)
MINUTE = datetime.timedelta(minutes=1)


def zoned(time):
    """The zone changes along the track, as it does when clocks go forward."""
    return time.astimezone(datetime.timezone(datetime.timedelta(hours=time.minute % 3, minutes=30)))


def track(write, header, spell, start=START):
    rows = "".join(f"a;walk;{spell(start + i * MINUTE)};{120 * i};0\n" for i in range(5))
    return write("t.csv", f"sample;label;{header};x;y\n{rows}")


def pattern(text):
    return lambda time: time.strftime(text)


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("time", lambda time: time.timestamp()),
        ("time", lambda time: int(time.timestamp() * 1000)),
        ("time", lambda time: int(time.timestamp()) * 10**9),
        ("Time (min)", lambda time: (time - START) / MINUTE),
        ("time_ms", lambda time: (time - START).seconds * 1000),
        ("timestamp", lambda time: zoned(time).isoformat()),
        ("timestamp", lambda time: zoned(time).strftime("%Y-%m-%d %H:%M:%S %z")),
        ("timestamp", lambda time: zoned(time).isoformat(timespec="minutes")),
        ("timestamp", pattern("%Y-%m-%dT%H:%M:%S.%fZ")),
        ("timestamp", pattern("%Y%m%dT%H%M%S")),
        ("timestamp", pattern("%Y/%m/%d %H:%M")),
        ("timestamp", pattern("%d/%m/%Y %H:%M:%S")),
        ("timestamp", pattern("%d.%m.%y %H:%M:%S,0")),
        ("timestamp", pattern("%m/%d/%Y %I:%M:%S %p")),
        ("timestamp", pattern("%d-%b-%Y %H:%M:%S")),
        ("timestamp", pattern("%B %d, %Y %I:%M %p")),
        ("Date;Time", pattern("%d/%m/%Y;%H:%M:%S")),
        ("time", lambda time: str(time - START)),
        ("time", lambda time: f"{(time - START) // MINUTE}:00.0"),
    ],
)
def test_every_spelling_gives_the_same_speed(header, spell, write, read, speeds):
    dataset = read(track(write, header, spell))
    assert speeds(dataset) == pytest.approx({"a": 2.0})
    assert dataset.samples[0].content.time.tolist() == [0, 60, 120, 180, 240]


def test_day_and_month_that_could_swap_ask(write, read):
    path = track(write, "time", pattern("%d/%m/%Y %H:%M"), START.replace(day=1))
    with pytest.raises(AmbiguousInputError, match="time_format=day-first"):
        read(path)
    assert read(path, time_format="day-first").samples[0].content.time[-1] == 240
    assert read(path, time_format="month-first").samples[0].content.time[-1] == 30 * 86400 + 240


def test_short_clock_times_ask(write, read, speeds):
    path = track(write, "time", pattern("%H:%M"), START.replace(minute=0))
    with pytest.raises(AmbiguousInputError, match="'23:00'"):
        read(path)
    assert speeds(read(path, time_format="hours-minutes")) == {"a": 2.0}
    assert speeds(read(path, time_format="minutes-seconds")) == {"a": 120.0}


def test_spreadsheet_days_ask(write, read, speeds):
    path = track(write, "timestamp", lambda time: time.timestamp() / 86400 + 25569)
    with pytest.raises(AmbiguousInputError, match="time_unit=d"):
        read(path)
    assert speeds(read(path, time_unit="d")) == pytest.approx({"a": 2.0})


def test_frames(write, read, speeds):
    path = track(write, "Frame", lambda time: (time - START).seconds * 25)
    assert speeds(read(path, frame_rate=25)) == pytest.approx({"a": 2.0})
    assert Extractor.of(read(path), {}).dimensions[0].unit == "units/frame"
