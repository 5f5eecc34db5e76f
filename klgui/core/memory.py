"""Arrays kept in memory for reuse, within a budget, and the refusal of jobs that cannot fit."""

import threading
from collections import OrderedDict
from collections.abc import Mapping

import numpy as np

from klgui.core import cache
from klgui.core.errors import KlguiError
from klgui.core.headroom import headroom

BUDGET, NEVER_REFUSED = 384 * 2**20, 64 * 2**20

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
    return headroom()


def require(size: float, what: str, advice: str) -> None:
    if size > NEVER_REFUSED and size > (free := available()):
        digits = 1 if size - free > 2**27 else 2
        raise KlguiError(
            f"{what} needs about {size / 2**30:,.{digits}f} GB of memory and "
            f"{free / 2**30:,.{digits}f} GB is free. {advice}",
            "not_enough_memory",
        )


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())
