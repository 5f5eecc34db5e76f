"""What the words of a header tell: the role or the point that they name, and what its column holds."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from klgui.core.diagnostics import ChooseColumn
from klgui.core.errors import KlguiError
from klgui.core.text import listed
from klgui.core.units import is_sensor_unit, known_unit
from klgui.data.plan import Point

ROLES = ("sample", "label", "member", "group", "time", "x", "y", "z", "height", "lon", "lat")
_SURE = "likelihood|score|confidence|conf|probid|prob|p"
_FORMS = (
    re.compile(rf"(?P<name>.+?)(?:[ _.:-]+|(?<=\d))(?P<axis>[xyz]|{_SURE})", re.IGNORECASE),
    re.compile(rf"(?P<axis>[xyz]|{_SURE})(?:[ _.:#-]+|(?=\d))(?P<name>.+)", re.IGNORECASE),
    re.compile(r"(?P<axis>[xy])(?P<name>[A-Z]|min|max|Min|Max)"),
    re.compile(r"(?P<name>[cp])(?P<axis>[xy])", re.IGNORECASE),
)
_NO_POSITION = re.compile(r"acc|gyr|mag|grav|rot|vel|speed|force|orient|ang|quat|size|scale|std|err|^[avgm]$")
_BODY = re.compile(
    r"nose|snout|head|neck|ear$|tail|body|back|thorax|abdomen|paw|hip|shoulder|wrist|elbow|knee|ankle|cent(er|re|roid)"
)


def _ids(nouns: str) -> list[str]:
    endings = ("id", "", "no", "nr", "number", "name")
    return [noun + ending for noun in nouns.split() for ending in endings]


def _axis(axis: str) -> list[str]:
    words = ("pos", "position", "coord", "coordinate", "center", "centre", "centroid", "location", "loc")
    return [axis, *(name for word in words for name in (word + axis, axis + word))]


def _words(text: str) -> list[str]:
    return text.split()


_PAIRS = _ids("pair dyad couple")
_MOVERS = _ids("person pedestrian ped agent individual animal object particle cell vehicle bird fish mouse")
_TRACKS = _ids("track tracking trajectory traj trip")
_SUBJECTS = _ids("subject participant patient")
_SPECIMENS = {
    *_SUBJECTS,
    *_ids("specimen animal individual person donor volunteer user mouse rat bird fish dog plant object tag"),
    "individuallocalidentifier",
}
_CIRCUMSTANCES = {
    *_ids("day date week month year session visit run round block batch lot plate well dish slide replicate"),
    *_ids("rep repeat experiment site cage tank arena camera device operator observer fold"),
}
_CLASS_WORDS = _words("type class label category species strain breed variety phenotype diagnosis kind")
_WEAK_LABELS = _words("type activity behaviour behavior condition treatment genotype")
# Anywhere in a header, these only hint: enough to order the fields, but not to stop measuring a column.
_CLASS_HINTS = {*_CLASS_WORDS, *_WEAK_LABELS, *_words("material relation gesture action state")}
_REMARKS = _words("id scene recording trial time file filename name comment note unit")
_CIRCUMSTANCE_HINTS = {*_SPECIMENS, *_CIRCUMSTANCES, *_REMARKS}
_FILE_WORDS = {"file", "files", "filename", "filepath", "fname", "path", "image", "img", "photo", "picture"}
_FRAMES = [*_ids("frame"), "frames", "frameindex", "frameidx", "framenum", "fnum"]

# Earlier names win. They are written without case, spaces, punctuation and unit.
_NAMES = {
    "sample": [
        *_ids("sample"),
        *_PAIRS,
        *_TRACKS,
        "individuallocalidentifier",
        *_ids("trial bag specimen recording sequence"),
        "id",
        *_MOVERS,
        *_SUBJECTS,
        "taglocalidentifier",
    ],
    "label": _words(
        "label class classlabel classname labels category relation relationship socialrelation "
        "individualtaxoncanonicalname species condition treatment genotype activity behaviour behavior type"
    ),
    "member": _ids("member partner"),
    "group": [*_ids("group"), *_SUBJECTS, *_ids("scene")],
    "time": [
        *_words("time t timestamp datetime positiont unixtime elapsedtime elapsed times seconds sec"),
        *_words("timeutc datetimeutc timestamputc utc gpstime trialtime recordingtime"),
        *_FRAMES,
        "date",
    ],
    "x": [*_axis("x"), "easting", "utmeasting"],
    "y": [*_axis("y"), "northing", "utmnorthing"],
    "z": _axis("z"),
    "height": _words("height bodyheight stature"),
    "lon": _words("lon longitude long lng locationlong decimallongitude gpslongitude gpslon"),
    "lat": _words("lat latitude locationlat decimallatitude gpslatitude gpslat"),
}
_COUNTED = (*_NAMES["sample"], *_NAMES["group"], *_CIRCUMSTANCES, *_words("image file roi spot event row"))
_NUMBERED = {noun + ending for noun in _COUNTED for ending in ("no", "nr", "num", "number", "index", "idx")}
_ROLE_OF = {name: role for role, names in reversed(_NAMES.items()) for name in names}
_RANKS = {role: {name: rank for rank, name in enumerate(names)} for role, names in _NAMES.items()}
_RANKS["one of a pair"] = {name: rank for rank, name in enumerate([*_MOVERS, *_TRACKS, *_SUBJECTS, "id"])}


@lru_cache(maxsize=4096)
def split_header(header: str) -> tuple[str, str]:
    """The name and the unit of `X (mm)`, `x [mm]`, `x/mm` or `x_mm`."""
    header = unicodedata.normalize("NFKC", header).strip()
    if match := re.fullmatch(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]", header):
        return match[1], match[2].strip()
    match = re.fullmatch(r"(.*?\w)(?:[ _]in)?[ _/.,-]+([^\W\d_]+)\.?", header)
    if match and known_unit(match[2]) and _ROLE_OF.get(_bare(match[1])) in ROLES[4:]:
        return match[1], match[2]
    return header, ""


@lru_cache(maxsize=4096)
def word(header: str) -> str:
    """The header without case, spaces, punctuation and unit."""
    return _bare(split_header(header)[0])


def by_word(headers: Sequence[str]) -> dict[str, int]:
    return {word(header): place for place, header in enumerate(headers)}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def tokens(header: str) -> list[str]:
    """The words of `cell_type`, `Cell type` or `cellType`, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_header(header)[0]).casefold())


def rank(role: str, header: str) -> int | None:
    """How usual the header is for the role, from 0; None if it is not known for it."""
    return _RANKS[role].get(word(header))


def count_roles(cells: Iterable[str]) -> int:
    return len({_ROLE_OF.get(word(cell.strip(' "'))) for cell in cells if len(cell) < 80} - {None})


def counts_frames(header: str) -> bool:
    return word(header) in _FRAMES


def names_pairs(header: str) -> bool:
    return word(header) in _PAIRS


def names_subjects(header: str) -> bool:
    return word(header) in _SUBJECTS


def names_individuals(header: str) -> bool:
    """Whether the header plainly names what several samples can be taken from, such as a specimen."""
    return word(header) in _SPECIMENS or rank("group", header) is not None


def is_weak_label(header: str) -> bool:
    """Whether a header that is known for the label also stands over other facts, and yields to folders."""
    return word(header) in _WEAK_LABELS


def names_classes(header: str) -> bool:
    return rank("label", header) is not None or any(last in _CLASS_WORDS for last in tokens(header)[-1:])


def names_circumstances(header: str) -> bool:
    """Whether the header says when, where or from whom samples were taken."""
    return word(header) in _CIRCUMSTANCES or names_individuals(header)


def suggests_class(header: str) -> bool:
    return _hints(header, _CLASS_HINTS)


def suggests_circumstance(header: str) -> bool:
    return _hints(header, _CIRCUMSTANCE_HINTS) and not suggests_class(header)


def _hints(header: str, words: set[str]) -> bool:
    return any(token in words or token.removesuffix("s") in words for token in tokens(header))


def names_ids(header: str) -> bool:
    """Whether numbers under the header would number things, as in `cell_id` or `ImageNumber`."""
    return tokens(header)[-1:] == ["id"] or word(header) in _NUMBERED or counts_frames(header)


def names_things(header: str) -> bool:
    return names_ids(header) or names_classes(header) or names_circumstances(header)


def place_of(wanted: str, headers: Sequence[str]) -> int | None:
    """The one header that the user means, however its case, punctuation or unit was typed."""
    if wanted in headers:
        return headers.index(wanted)
    for simplified in (_bare, word):
        places = [place for place, header in enumerate(headers) if simplified(header) == simplified(wanted)]
        if len(places) == 1 and simplified(wanted):
            return places[0]
    return None


def missing_role(name: str, role: str, headers: Sequence[str], also: str = "") -> KlguiError:
    text = f"{name} has no {role} column. Its headers are {listed(headers, 20)}."
    fix = ChooseColumn(role, advice=f"Name the column with {{flag}}{also}.")
    return KlguiError(text, "no_class" if role == "label" else "missing_column", fix, name)


def unknown_column(name: str, role: str, wanted: str, headers: Sequence[str]) -> KlguiError:
    text = f"{name} has no column '{wanted}' for the role {role}. Its headers are {listed(headers, 20)}."
    return KlguiError(text, "unknown_column", ChooseColumn(role, advice="Name the column with {flag}."), name)


def names_files(header: str) -> bool:
    return word(header) == "name" or not _FILE_WORDS.isdisjoint(tokens(header))


def names_keys(header: str) -> bool:
    return names_files(header) or rank("sample", header) is not None or names_ids(header)


def like_id(header: str) -> bool:
    return names_ids(header) or names_individuals(header) or rank("sample", header) is not None


@lru_cache(maxsize=64)
def find_points(headers: tuple[str, ...], units: tuple[str, ...], pose: bool) -> tuple[Point, ...]:
    """From headers such as `x1`, `nose.x` or `mouse1/nose.x`. With `pose`, every such name is a point."""
    named: dict[str, dict[str, int]] = {}
    for place, header in enumerate(headers):
        title = split_header(header)[0]
        if match := next(filter(None, (form.fullmatch(title) for form in _FORMS)), None):
            axis = match["axis"].lower()
            other = is_sensor_unit(units[place]) or any(map(_NO_POSITION.match, tokens(match["name"])))
            if pose or not other:
                named.setdefault(match["name"], {}).setdefault(axis if axis in "xyz" else "sure", place)
    whole = {name: own for name, own in named.items() if {"x", "y"} <= own.keys()}
    axes = "xyz" if all("z" in own for own in whole.values()) else "xy"
    return tuple(
        Point(*name.rpartition("/")[::2], tuple(own[axis] for axis in axes), own.get("sure"))
        for name, own in whole.items()
    )


def is_pose(points: Sequence[Point]) -> bool:
    """Whether the points are named, and each has a confidence."""
    return bool(points) and all(p.confidence is not None and not p.name.isdecimal() for p in points)


def is_body(points: Sequence[Point]) -> bool:
    return is_pose(points) or any(_BODY.match(token) for point in points for token in tokens(point.name))


def as_movers(points: Sequence[Point]) -> tuple[Point, ...]:
    return tuple(point._replace(mover=point.name, name="") for point in points)
