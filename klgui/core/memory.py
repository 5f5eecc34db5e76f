"""Arrays kept in memory for reuse, within a budget, and the refusal of jobs that cannot fit."""

import threading
from collections import OrderedDict
from collections.abc import Mapping

import numpy as np

from klgui.core import cache
from klgui.core.errors import KlguiError

BUDGET = 384 * 2**20

Arrays = Mapping[str, np.ndarray]

_lock = threading.Lock()
_kept: OrderedDict[str, Arrays] = OrderedDict()


def get(key: str, disk: bool = False) -> Arrays | None:
    with _lock:
        if key in _kept:
            _kept.move_to_end(key)
            return _kept[key]
    arrays = cache.load(key) if disk else None
    if arrays is not None:
        put(key, arrays)
    return arrays


def put(key: str, arrays: Arrays, disk: bool = False) -> None:
    """Remember the arrays, which become read-only because jobs share them."""
    for array in arrays.values():
        array.flags.writeable = False
    with _lock:
        _kept[key] = arrays
        _kept.move_to_end(key)
        total = sum(map(_size, _kept.values()))
        while total > BUDGET:
            total -= _size(_kept.popitem(last=False)[1])
    if disk:
        cache.store(key, arrays)


def forget() -> None:
    with _lock:
        _kept.clear()


def available() -> int:
    """Bytes that this process can still take."""
    import psutil

    free = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return int(free)


def require(size: float, what: str, advice: str) -> None:
    if size > 64 * 2**20 and size > (free := available()):
        raise KlguiError(
            f"{what} needs about {size / 2**30:,.1f} GB of memory and "
            f"{free / 2**30:,.1f} GB is free. {advice}",
            "not_enough_memory",
        )


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())
