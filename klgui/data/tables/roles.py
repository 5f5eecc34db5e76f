"""Which column plays which role, from the words in its header."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from klgui.core.errors import KlguiError
from klgui.core.text import listed
from klgui.data.tables.units import METRES, known_unit

ROLES = ("sample", "label", "member", "group", "time", "x", "y", "z", "height", "lon", "lat")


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
_TRACKS = _ids("track trajectory traj trip")
_SUBJECTS = _ids("subject participant patient")
_FRAMES = [*_ids("frame"), "frames", "frameindex", "frameidx"]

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
_ROLE_OF = {name: role for role, names in reversed(_NAMES.items()) for name in names}
_RANKS = {role: {name: rank for rank, name in enumerate(names)} for role, names in _NAMES.items()}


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


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def count_roles(cells: Iterable[str]) -> int:
    return len({_ROLE_OF.get(word(cell.strip(' "'))) for cell in cells if len(cell) < 80} - {None})


def counts_frames(header: str) -> bool:
    return word(header) in _FRAMES


def names_subjects(header: str) -> bool:
    return word(header) in _SUBJECTS


def is_trackmate(headers: Sequence[str]) -> bool:
    return {"trackid", "positionx", "positiony"} <= set(map(word, headers))


def missing_role(name: str, role: str, headers: Sequence[str], also: str = "") -> KlguiError:
    return KlguiError(
        f"{name} has no {role} column. Its headers are {listed(headers, 20)}. "
        f"Name the column with --column {role}=HEADER{also}."
    )


def assign_roles(
    name: str, headers: Sequence[str], units: Sequence[str], given: Mapping[str, str]
) -> dict[str, int]:
    """Role -> place of its column. An empty header in `given` leaves that role without a column."""
    roles = {role: _find(name, role, header, headers) for role, header in given.items() if header}
    free = {place: word(header) for place, header in enumerate(headers) if place not in roles.values()}
    if is_trackmate(headers):
        # There, LABEL and ID name the spot.
        free = {place: text for place, text in free.items() if headers[place] not in ("LABEL", "Label", "ID")}

    def take(role: str, ranks: Mapping[str, int]) -> None:
        found = [place for place, text in free.items() if text in ranks]
        if role in roles or role in given or not found:
            return
        rank = {p: (ranks[free[p]], known_unit(units[p]) not in METRES, headers[p] != role) for p in found}
        best, *others = sorted(found, key=rank.__getitem__)
        if others and rank[others[0]] == rank[best]:
            raise KlguiError(
                f"In {name}, both '{headers[best]}' and '{headers[others[0]]}' could be the {role} column. "
                f"Name one with --column {role}=HEADER."
            )
        roles[role] = best
        del free[best]

    for role in ROLES:
        take(role, _RANKS[role])
        if role == "member" and "sample" in roles and word(headers[roles["sample"]]) in _PAIRS:
            take(role, {text: rank for rank, text in enumerate([*_MOVERS, *_TRACKS, *_SUBJECTS, "id"])})
    # With both kinds of position, the one that was asked for wins, and else longitude and latitude.
    planar = given.get("x") or given.get("y") or not {"lon", "lat"} <= roles.keys()
    if {"x", "y"} <= roles.keys() or not planar:
        for role in ("lon", "lat") if planar else ("x", "y"):
            roles.pop(role, None)
    return roles


def _find(name: str, role: str, wanted: str, headers: Sequence[str]) -> int:
    if role not in ROLES:
        raise KlguiError(f"There is no role called '{role}'. The roles are {', '.join(ROLES)}.")
    for simplified in (str, _bare, word):
        places = [place for place, header in enumerate(headers) if simplified(header) == simplified(wanted)]
        if len(places) == 1 and simplified(wanted):
            return places[0]
    raise KlguiError(
        f"{name} has no column '{wanted}' for the role {role}. Its headers are {listed(headers, 20)}. "
        f"Name the column with --column {role}=HEADER."
    )
