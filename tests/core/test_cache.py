import os

import numpy as np
import pytest

from klgui.core import cache, memory
from klgui.core.errors import KlguiError


def arrays():
    return {"values": np.arange(100.0)}


def test_round_trip_and_clear():
    assert cache.load("key") is None
    cache.store("key", arrays())
    np.testing.assert_equal(cache.load("key"), arrays())
    cache.clear()
    assert (cache.load("key"), cache.size()) == (None, 0)


def test_digests_tell_apart_what_has_the_same_bytes():
    zeros = np.zeros(4, np.int32)
    cases = [
        (zeros,),
        (zeros.reshape(2, 2),),
        (zeros.view(np.float32),),
        (b"a", b"b"),
        (b"ab",),
        (1,),
        ("1",),
    ]
    assert len({cache.digest(*parts) for parts in cases}) == len(cases)


def test_any_damage_is_a_miss_or_harmless():
    cache.store("key", arrays())
    (path,) = cache.folder().iterdir()
    whole = path.read_bytes()
    for place in [*range(200), *range(len(whole) - 120, len(whole))]:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            if (entry := cache.load("key")) is not None:
                np.testing.assert_equal(entry, arrays())


def test_an_unwritable_folder_is_a_miss(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KLGUI_CACHE", str(tmp_path / "file"))
    cache.store("key", arrays())
    assert cache.load("key") is None


def test_switched_off(monkeypatch):
    cache.store("old", arrays())
    size = cache.size()
    monkeypatch.setattr(cache, "_enabled", False)
    cache.store("new", arrays())
    assert (cache.load("old"), cache.size()) == (None, size)


def test_the_least_recently_used_goes_first(monkeypatch):
    cache.store("used", arrays())
    monkeypatch.setattr(cache, "MAX_BYTES", int(2.5 * cache.size()))
    cache.store("idle", arrays())
    for path in cache.folder().iterdir():
        os.utime(path, (1, 1))
    cache.load("used")
    cache.store("new", arrays())
    assert [key for key in ("used", "idle", "new") if cache.load(key)] == ["used", "new"]


def test_memory_keeps_to_its_budget_and_falls_back_on_the_disk(monkeypatch):
    monkeypatch.setattr(memory, "BUDGET", 1000)
    memory.put("first", arrays(), disk=True)
    memory.put("second", arrays())
    assert memory.get("first") is None
    assert not memory.get("first", disk=True)["values"].flags.writeable
    memory.forget()


def test_a_job_that_cannot_fit_is_refused():
    with pytest.raises(KlguiError, match=r"The job needs about 1,048,576\.0 GB"):
        memory.require(2**50, "The job", "Use less.")


def test_arrays_of_any_layout_come_back_as_they_were():
    grid = np.arange(12.0).reshape(3, 4)
    given = {"turned": grid.T, "strided": grid[:, ::2], "none": grid[:0], "one": np.array(3)}
    given |= {"words": np.array(["a", "bcd"]), "flags": grid > 4}
    cache.store("key", given)
    for name, found in cache.load("key").items():
        np.testing.assert_array_equal(found, given.pop(name), strict=True)
    assert not given
