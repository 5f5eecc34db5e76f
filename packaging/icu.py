"""Qt's Unicode data without the tables that Qt never asks for, which are nine tenths of it. Linux only."""

import re
import struct
import subprocess
from pathlib import Path

# Qt has its own locales and line breaks. It keeps the general order of names, letter case and time zones.
UNUSED = re.compile(rb"/(brkitr|curr|lang|rbnf|region|translit|unit|zone)/|\.cnv$|/[a-z]{2,3}(_\w+)?\.res$")


def trimmed(library: Path) -> bytes:
    """The package within libicudata, in ICU's own layout: a header, a table of offsets, names and items."""
    data = library.read_bytes()
    start = data.index(b"CmnD") - 12
    table = start + struct.unpack_from("<H", data, start)[0]
    (count,) = struct.unpack_from("<I", data, table)
    places = list(struct.iter_unpack("<II", data[table + 4 : table + 4 + 8 * count]))
    ends = [place for _, place in places[1:]] + [len(data)]
    items = {
        data[table + name : data.index(0, table + name)]: data[table + place : table + end]
        for (name, place), end in zip(places, ends, strict=True)
    }
    kept = {name: item for name, item in items.items() if not UNUSED.search(name) or b"res_index" in name}
    names, offsets = b"\0".join(kept) + b"\0", struct.pack("<I", len(kept))
    name_at = 4 + 8 * len(kept)
    names += bytes(-(name_at + len(names)) % 16)
    item_at = name_at + len(names)
    for name, item in kept.items():
        offsets += struct.pack("<II", name_at, item_at)
        name_at, item_at = name_at + len(name) + 1, item_at + len(item)
    return data[start:table] + offsets + names + b"".join(kept.values())


def write_library(library: Path, target: Path, compiler: str) -> None:
    version, package = library.name.split(".")[2], target.with_name("icu.dat")
    package.write_bytes(trimmed(library))
    source = (
        f'.section .rodata\n.globl icudt{version}_dat\n.balign 16\nicudt{version}_dat: .incbin "icu.dat"\n'
    )
    options = (
        "-shared",
        "-nostdlib",
        "-Wl,-z,noexecstack",
        f"-Wl,-soname,{library.name}",
        "-x",
        "assembler",
        "-",
    )
    subprocess.run([compiler, *options, "-o", target], input=source.encode(), cwd=target.parent, check=True)
