"""One set of simulated tracks, written as each tool writes them."""

import gzip
import io
import pickle
import struct
import tempfile
import zipfile
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import duckdb
import h5py
import numpy as np
import openpyxl
from scipy.io import savemat

START = datetime(2024, 5, 14, 9, tzinfo=UTC)
DEGREE = 111_195.08  # metres


def walks(seed, movers=3, rows=40):
    """Shape (movers, rows, 2), with steps of 2."""
    random = np.random.default_rng(seed)
    headings = random.uniform(0, 6.28, (movers, 1)) + random.normal(0, 0.02, (movers, rows)).cumsum(axis=1)
    steps = 2 * np.stack([np.cos(headings), np.sin(headings)], axis=2)
    return (random.uniform(200, 600, (movers, 1, 2)) + steps.cumsum(axis=1)).round(6)


def lines(header, paths, row, separator=",", by_time=False):
    cells = [(t, m) for m in range(len(paths)) for t in range(paths.shape[1])]
    rows = (
        separator.join(map(str, row(m + 1, t, *paths[m, t])))
        for t, m in (sorted(cells) if by_time else cells)
    )
    return "\n".join([*[header] * bool(header), *rows]) + "\n"


def in_memory(write):
    write(file := io.BytesIO())
    return file.getvalue()


def pose_values(paths):
    """Shape (rows, movers, 2 points, x y likelihood)."""
    points = paths.swapaxes(0, 1)[:, :, None] + np.array([[3, 1], [-3, -1]])
    return np.concatenate([points, np.ones((*points.shape[:3], 1))], axis=3)


def pose_columns(paths):
    parts = [(part, axis) for part in ("nose", "tail") for axis in ("x", "y", "likelihood")]
    return [("net", f"m{m + 1}", *part) for m in range(len(paths)) for part in parts]


def deeplabcut_csv(paths):
    titles = ("scorer", "individuals", "bodyparts", "coords")
    head = ([title, *row] for title, row in zip(titles, zip(*pose_columns(paths), strict=True), strict=True))
    body = ([t, *row.ravel()] for t, row in enumerate(pose_values(paths)))
    return "".join(",".join(map(str, row)) + "\n" for row in (*head, *body))


def deeplabcut_h5(paths, columns=None):
    def write(file):
        values = pose_values(paths).reshape(paths.shape[1], -1)
        table = np.zeros(len(values), [("index", "i8"), ("values_block_0", "f8", values.shape[1:])])
        table["index"], table["values_block_0"] = range(len(values)), values
        with h5py.File(file, "w") as store:
            store["df/table"] = table
            store["df"].attrs["pandas_type"] = np.bytes_("frame_table")
            store["df/table"].attrs["values_block_0_kind"] = np.bytes_(
                pickle.dumps(columns or pose_columns(paths), 0)
            )

    return in_memory(write)


def sleap_h5(paths):
    def write(file):
        with h5py.File(file, "w") as store:
            store["tracks"] = pose_values(paths)[..., :2].transpose(1, 3, 2, 0)
            store["node_names"], store["track_names"] = (
                ["nose", "tail"],
                [f"m{m + 1}" for m in range(len(paths))],
            )

    return in_memory(write)


def columns(paths):
    movers, times = np.indices(paths.shape[:2]).reshape(2, -1)
    return {"id": movers + 1.0, "time": times * 1.0, "x": paths[..., 0].ravel(), "y": paths[..., 1].ravel()}


def plain_h5(paths):
    def write(file):
        with h5py.File(file, "w") as store:
            for key, values in columns(paths).items():
                store[f"run/{key}"] = values

    return in_memory(write)


def matlab_struct(paths):
    tracks = np.array([(np.arange(len(path)), path) for path in paths], [("t", "O"), ("pos", "O")])
    return in_memory(lambda file: savemat(file, {"tracks": tracks}, do_compression=True))


def fixes(path):
    """Time, longitude and latitude, at the equator."""
    return [(START + timedelta(seconds=t), 11 + x / DEGREE, y / DEGREE) for t, (x, y) in enumerate(path)]


def gpx(paths):
    point = '<trkpt lon="{1:.12f}" lat="{2:.12f}"><time>{0:%FT%TZ}</time></trkpt>'
    tracks = ("".join(point.format(*fix) for fix in fixes(path)) for path in paths)
    return "<gpx>" + "".join(f"<trk><trkseg>{track}</trkseg></trk>" for track in tracks) + "</gpx>"


def tcx(paths):
    point = (
        "<Trackpoint><Time>{0:%FT%TZ}</Time><Position><LongitudeDegrees>{1:.12f}</LongitudeDegrees>"
        "<LatitudeDegrees>{2:.12f}</LatitudeDegrees></Position></Trackpoint>"
    )
    tracks = ("".join(point.format(*fix) for fix in fixes(path)) for path in paths)
    return "<a>" + "".join(f"<Activity><Lap><Track>{one}</Track></Lap></Activity>" for one in tracks) + "</a>"


def parquet(paths):
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        Path(folder, "t.csv").write_text(lines("id,time,x,y", paths, lambda *row: row))
        database.read_csv(f"{folder}/t.csv").write_parquet(f"{folder}/t.parquet")
        return Path(folder, "t.parquet").read_bytes()


def _zipped(name, text, file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)


def _workbook(paths, file):
    book = openpyxl.Workbook()
    for row in [columns(paths), *zip(*columns(paths).values(), strict=True)]:
        book.active.append(list(row))
    book.save(file)


def kml(paths):
    point = "<when>{0:%FT%TZ}</when><gx:coord>{1:.12f} {2:.12f} 0</gx:coord>"
    tracks = ("".join(point.format(*fix) for fix in fixes(path)) for path in paths)
    marks = "".join(f"<Placemark><gx:Track>{track}</gx:Track></Placemark>" for track in tracks)
    return f'<kml xmlns="k" xmlns:gx="g"><Document>{marks}</Document></kml>'


def fit(path):
    """One definition of a record, as time, latitude and longitude, and then the records."""
    body = struct.pack("<BBBHB9B", 0x40, 0, 0, 20, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85)
    for time, lon, lat in fixes(path):
        body += struct.pack(
            "<BIii", 0, int(time.timestamp()) - 631_065_600, *(round(a * 2**31 / 180) for a in (lat, lon))
        )
    data, crc = struct.pack("<BBHI4s", 12, 16, 2000, len(body), b".FIT") + body, 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return data + struct.pack("<H", crc)


def _angles(form):
    def row(mover, t, x, y):
        lon, lat = 11 + x / DEGREE, -y / DEGREE
        return mover, f"{START + timedelta(seconds=t):%F %T}", *form(abs(lat), "S"), *form(lon, "E")

    return row


# File name -> its content, for several movers.
LAYOUTS = {
    "long.csv": lambda p: lines("id,time,x,y", p, lambda *row: row),
    "by time.tsv": lambda p: lines("Frame\tTrack\tX\tY", p, lambda m, t, x, y: (t, m, x, y), "\t", True),
    "bare.txt": lambda p: lines("", p, lambda m, t, x, y: (m, t + 200, x, y, 160 + m), " "),
    "bare by time.txt": lambda p: lines("", p, lambda m, t, x, y: (float(t), float(m), x, y), "\t", True),
    "estimates.csv": lambda p: lines("id,frame,x_est,y_est,vx_est,vy_est", p, lambda *row: (*row, 1, 1)),
    "corners.csv": lambda p: lines(
        "tracking_id,frame,x1,y1,x2,y2", p, lambda m, t, x, y: (m, t, x - 4, y - 9, x + 4, y + 9)
    ),
    "extents.csv": lambda p: lines(
        "id,t,xmin,ymin,xmax,ymax", p, lambda m, t, x, y: (m, t, x - 4, y - 9, x + 4, y + 9)
    ),
    "gt.txt": lambda p: lines(
        "", p, lambda m, t, x, y: (t + 1, m, x - 4, y - 9, 8, 18, 1, -1, -1, -1), ",", True
    ),
    "annotations.txt": lambda p: lines(
        "", p, lambda m, t, x, y: (m, x - 4, y - 9, x + 4, y + 9, t, 0, 0, 1, '"a"'), " "
    ),
    "poseDLC.csv": deeplabcut_csv,
    "poseDLC.h5": deeplabcut_h5,
    "pose.analysis.h5": sleap_h5,
    "plain.h5": plain_h5,
    "columns.npz": lambda p: in_memory(lambda file: np.savez_compressed(file, **columns(p))),
    "frames.npy": lambda p: in_memory(lambda file: np.save(file, p.swapaxes(0, 1))),
    "columns.mat": lambda p: in_memory(lambda file: savemat(file, columns(p))),
    "struct.mat": matlab_struct,
    "rows.arff": lambda p: lines(
        "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in columns(p)) + "@data",
        p,
        lambda *row: row,
    ),
    "outing.gpx": gpx,
    "outing.kml": kml,
    "outing.kmz": lambda p: in_memory(partial(_zipped, "doc.kml", kml(p))),
    "outing.tcx": tcx,
    "packed.csv.gz": lambda p: gzip.compress(lines("id,time,x,y", p, lambda *row: row).encode()),
    "commas.csv": lambda p: lines("id;time;x;y", p, lambda *row: row, ";").replace(".", ","),
    "book.xlsx": lambda p: in_memory(partial(_workbook, p)),
    "columns.parquet": parquet,
    "minutes.csv": lambda p: lines(
        "id,time,lat,NS,lon,EW",
        p,
        _angles(lambda angle, side: (f"{angle // 1 * 100 + angle % 1 * 60:.9f}", side)),
    ),
    "signs.csv": lambda p: lines(
        "id,time,lat,lon", p, _angles(lambda angle, side: (f"{angle // 1:.0f}°{angle % 1 * 60:.9f}'{side}",))
    ),
}
