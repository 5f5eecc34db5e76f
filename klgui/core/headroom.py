"""How much more memory this process may take, under the machine's, its own and a container's limits."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

# For each version of control groups: its folder, its limit, its usage, and the parts of that which are files.
_VERSION_1 = (
    "memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_VERSION_2 = "", "memory.max", "memory.current", ("active_file", "inactive_file")


def headroom(root: Path = Path("/")) -> int:
    """In bytes. `root` is where /proc and /sys lie."""
    import psutil

    rooms = [psutil.virtual_memory().available, *_under_control_groups(root)]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - taken)
    return max(int(min(rooms)), 0)


def reuse_freed_blocks() -> None:
    """Once it has freed a block this large, glibc keeps smaller ones, and saves their page faults.

    They take up to a tenth of a short run. Any large run comes to the same state by itself.
    """
    bytes(31 * 2**20)


def _under_control_groups(root: Path) -> Iterator[int]:
    """A limit on any group above the process binds it too. In a container, its own is the top one."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controllers and "memory" not in controllers.split(","):
            continue
        top, limit, usage, files = _VERSION_1 if controllers else _VERSION_2
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / top / group
            with suppress(OSError, ValueError):  # there is no such group here, or its limit is "max"
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                yield room + _cached_files(folder, files)


def _cached_files(folder: Path, keys: tuple[str, ...]) -> int:
    """They count as used, and give way when memory is needed."""
    try:
        lines = (folder / "memory.stat").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(size) for key, size in map(str.split, lines) if key in keys)
