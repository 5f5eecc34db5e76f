"""Makes coastlines.npz from Natural Earth's land at 1:50m, which is in the public domain.

    python resources/make_coastlines.py /usr/share/magics/50m/ne_50m_land.shp

That file is in Debian's libmagics++-data. The result holds each outline's number of points, and the steps
from point to point in hundredths of a degree of longitude and latitude.
"""

import struct
import sys
from pathlib import Path

import numpy as np


def outlines(data: bytes) -> list[np.ndarray]:
    found, at = [], 100
    while at < len(data):
        parts, count = struct.unpack_from("<2i", data, at + 44)
        starts = np.frombuffer(data, "<i4", parts, at + 52)
        found += np.split(
            np.frombuffer(data, "<f8", 2 * count, at + 52 + 4 * parts).reshape(-1, 2), starts[1:]
        )
        at += 8 + 2 * struct.unpack_from(">i", data, at + 4)[0]
    return found


if __name__ == "__main__":
    rings = outlines(Path(sys.argv[1]).read_bytes())
    steps = np.diff(np.round(100 * np.vstack(rings)).astype(np.int32).T, prepend=0)
    np.savez_compressed(Path(__file__).with_name("coastlines.npz"), sizes=list(map(len, rings)), steps=steps)
