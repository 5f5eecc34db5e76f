"""How names, numbers and times are written, and the SQL that reads them.

The SQL for numbers and times gives NaN for a cell that is empty and infinity for one that cannot be read.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from klgui.core.errors import AmbiguousInputError

_NO_NAME = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")
MISSING = (*_NO_NAME, "-nan", "inf", "-inf", "nat", "none", "-", "--", "–", "—", ".", "?")
DATES = ("iso", "day-first", "month-first")
EITHER_ORDER = "day-or-month-first"
TOTAL = re.compile(r'[ ",;\t|]*(grand )?(totals?|sum):?"? *([,;\t|]|$)', re.IGNORECASE)

_SIGN = "[$€£¥₹%‰°]|°[CF]|USD|EUR|GBP|CHF|[kmµμnc]?m|[kmµμ]?g|m?[lLsV]|min|k?Hz|px|km/h|m/s"
_SIGNED = re.compile(
    rf"(?P<open>\()?(?P<minus>[-−+])?(?:(?P<before>[$€£¥₹]|USD|EUR|GBP|CHF)\s?)?(?P<digits>-?\d(?:[\d.,'’\s]*\d)?)"
    rf"(?P<late>-)?(?:\s?(?P<after>{_SIGN}))?(?P<last>-)?(?(open)\))"
)
# Hours east of Greenwich. CST is America's and IST India's; a track that keeps to one loses nothing by that.
_ZONES = {
    **{"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2},
    **{"EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3},
    **{"IST": 5.5, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9},
    **{"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"NST": -3.5, "NDT": -2.5, "BRT": -3, "ART": -3, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6},
    **{"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10},
}
_ZONE = r" ([A-Z]{3,4})\s*$"
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,'’ \xa0\u202f]*([eE][-+]?\d+)?")
_ANGLE = re.compile(r"[NSEW]? ?-?[\d.,]+ ?[°º]?( ?[\d.,]+ ?['′’]?)?( ?[\d.,]+ ?(\"|″|'')?)? ?[NSEW]?")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+"
_DECIMALS = {
    "point": re.compile(r"[-+−]?[\d,' \xa0\u202f]*\.\d+([eE][-+]?\d+)?"),
    "comma": re.compile(r"[-+−]?[\d.' \xa0\u202f]*,\d+([eE][-+]?\d+)?"),
}
_UNDECIDED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_TIMES = {
    "iso": re.compile(
        r"\d{4}[-/.]\d\d?[-/.]\d\d?\b.*|\d{4}-\d\d-\d\dT.*|\d{8}T\d{6}.*|.*\b[A-Za-z]{3,9}\b.*\d.*"
    ),
    "day-first": re.compile(r"\d\d?\.\d\d?\.(\d{4}|\d\d)\b.*"),
    EITHER_ORDER: re.compile(r"\d\d?[-/]\d\d?[-/](\d{4}|\d\d)\b.*"),
    "hours-minutes": re.compile(r"\d+:\d\d:\d\d([.,]\d+)?( ?[AaPp][Mm])?|\d+:\d\d ?[AaPp][Mm]"),
    "minutes-seconds": re.compile(r"\d+:\d\d[.,]\d+"),
    "clock": re.compile(r"\d+:\d\d"),
}
_NAMED_MONTHS = [
    date + clock
    for month in ("%b", "%B")
    for date in (f"%d {month} %Y", f"{month} %d %Y")
    for clock in (" %H:%M:%S.%n", " %H:%M:%S", " %H:%M", "")
]


def clean_name(cell: str) -> str:
    """An id, a label or a field's value; empty where the cell says that there is none."""
    text = unicodedata.normalize("NFC", cell).strip().strip("\ufeff\u200b")
    return "" if text.casefold() in _NO_NAME else text


def text_sql(text: str) -> str:
    """Any text as a constant. A plan may come from a file, so none of its characters enters a query."""
    return f"decode(from_hex('{text.encode(errors='replace').hex()}'))"


def clean_value(cell: str) -> str:
    """As `clean_name`, for a cell that may hold a class. A genotype may really be called null."""
    return cell.strip() if is_null(cell) else clean_name(cell)


def is_null(cell: str) -> bool:
    return cell.strip().casefold() == "null"


def name_sql(cell: str) -> str:
    """The cell without outer spaces; NULL where `clean_name` would leave nothing."""
    return f"if(lower(trim({cell})) IN {_NO_NAME}, NULL, trim({cell}))"


def whole_number(text: str) -> str:
    """1.2000000e+01 as 12."""
    try:
        return str(int(float(text)))
    except (ValueError, OverflowError):
        return text


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip(' "\n')) is not None


def is_value(cell: str) -> bool:
    """Whether a cell is a number, a date or a time."""
    return is_number(cell) or re.match(r'[ "]*\d+[-/:.]\d', cell) is not None


def unsigned(cell: str) -> tuple[str, str] | None:
    """The number and the sign in `$5`, `5 kg`, `(5)` or `5-`; the last two are negative."""
    if not (match := _SIGNED.fullmatch(cell.strip())):
        return None
    negative = match["open"] or match["late"] or match["last"] or match["minus"] in ("-", "−")
    return "-" * bool(negative) + match["digits"], match["before"] or match["after"] or ""


def decimal_marks(name: str, columns: Sequence[Sequence[str]], separator: str) -> tuple[Any, ...]:
    """Per column: point, comma, or either where no cell has shown it yet."""
    shown, undecided = [], []
    for cells in columns:
        undecided.append([cell for cell in cells if _UNDECIDED.fullmatch(cell)])
        clear = [cell for cell in cells if not _UNDECIDED.fullmatch(cell)]
        votes = Counter(mark for cell in clear for mark, form in _DECIMALS.items() if form.fullmatch(cell))
        # 1,234,567 and 1.234.567 fit neither form.
        shown.append(votes.most_common(1)[0][0] if votes else None)
    overall = {mark for mark in shown if mark}
    doubtful = [cell for mark, cells in zip(shown, undecided, strict=True) if not mark for cell in cells]
    commas = [cell for cell in doubtful if "," in cell]
    if len(overall) == 1 and (overall == {"comma"} or not commas or separator != ";"):
        usual = overall.pop()
    elif not commas:
        usual = "either" if separator == ";" else "point"
    elif separator == ";" and len(commas) == len(doubtful) and "point" not in overall:
        usual = "comma"
    else:
        question = f"In {name}, the comma in '{commas[0]}' could mark decimals or thousands."
        raise AmbiguousInputError(question, "decimal", ("comma", "point"), name)
    return tuple(mark or usual for mark in shown)


def time_form(cell: str) -> str:
    """How one cell is written: a `time_format`, EITHER_ORDER, or "clock" for two numbers like 12:30."""
    return next((form for form, pattern in _TIMES.items() if pattern.fullmatch(cell)), "number")


def is_date(cell: str) -> bool:
    return time_form(cell) in ("iso", "day-first", EITHER_ORDER)


def is_stamp(cell: str) -> bool:
    """Whether it is a date with a time of day."""
    return cell[:1].isdigit() and ":" in cell and is_date(cell)


def time_format(name: str, cells: Sequence[str]) -> str:
    forms = Counter(time_form(cell) for cell in cells if cell.casefold() not in MISSING)
    if "clock" in forms and forms.keys() <= {"clock", "number"} and forms["clock"] > forms["number"]:
        example = next(cell for cell in cells if time_form(cell) == "clock")
        question = f"In {name}, the time '{example}' could be hours and minutes, or minutes and seconds."
        raise AmbiguousInputError(question, "time_format", ("hours-minutes", "minutes-seconds"), name)
    del forms["clock"]
    return forms.most_common(1)[0][0] if forms else "number"


def number_sql(cell: str, mark: str, sign: str | None = None) -> str:
    """With a `sign`, which `unsigned` has found and may be empty, numbers are read as it reads them.

    Brackets and a trailing minus are read also where the first rows had none, but more slowly.
    """
    if mark == "name":
        return f"(hash(trim({cell})) >> 12)::DOUBLE"
    if sign:
        cell = f"replace({cell}, {text_sql(sign)}, '')"
    signed = rf"regexp_replace({cell}, '^\s*(?:\(\s*(\d[^()]*)\)|(\d[^-]*)-)\s*$', '-\1\2')"
    signed = rf"regexp_replace({signed}, '^-\s+', '-')"
    cell = cell if sign is None else signed
    tidy = rf"replace(trim({signed}, E' \t' || chr(160)), '−', '-')"
    thousands = {"point": ",", "comma": ".", "either": ""}[mark] + r" \x{a0}\x{202f}’" + "''"
    grouped = _GROUPED.format(mark=f"[{thousands}]") + (r"(\.\d*)?" if mark == "point" else r"(,\d*)?")
    ungrouped = f"regexp_replace({tidy}, '[{thousands}]', '', 'g')"
    plain = f"if(regexp_full_match({tidy}, '{grouped}'), {ungrouped}, {tidy})"
    if mark == "point":
        quick = f"nullif(TRY_CAST({cell} AS DOUBLE), 'inf'::DOUBLE)"
        return _checked(cell, quick, f"TRY_CAST({plain} AS DOUBLE)")
    quick = f"nullif(TRY_CAST(replace({cell}, ',', '.') AS DOUBLE), 'inf'::DOUBLE)"
    if mark == "comma":
        quick = f"if(contains({cell}, '.'), NULL, {quick})"
    return _checked(cell, quick, f"TRY_CAST(replace({plain}, ',', '.') AS DOUBLE)")


def is_angle(cell: str) -> bool:
    """Whether it is written with a hemisphere, or with signs for degrees and minutes."""
    return _ANGLE.fullmatch(cell.strip()) is not None and not is_number(cell)


def angle_sql(cell: str) -> str:
    """Degrees, from 47°12'30"N, 47 12.5 S or 47.2N."""
    numbers = rf"regexp_extract_all(replace({cell}, ',', '.'), '\d+(?:\.\d+)?')"
    degrees, minutes, seconds = (f"TRY_CAST({numbers}[{n}] AS DOUBLE)" for n in (1, 2, 3))
    sign = f"if(regexp_matches({cell}, '(?i)[-sw]'), -1, 1)"
    size = f"{degrees} + coalesce({minutes}, 0) / 60 + coalesce({seconds}, 0) / 3600"
    return _checked(cell, f"{sign} * ({size})")


def time_sql(cell: str, form: str) -> str:
    """Seconds since 1970 for a date, or since midnight for a time of day. No zone means UTC."""
    text = rf"regexp_replace(trim({cell}), '(:\d\d),(\d)', '\1.\2')"
    # 12 AM is midnight and 1 PM is 13:00.
    twelve = rf"regexp_matches({text}, '(?i)(^|[ T])12:[\d:.]+ ?[ap]m')::INT"
    half_day = rf"43200 * (regexp_matches({text}, '(?i)\d ?pm\b')::INT - {twelve})"
    text = rf"regexp_replace({text}, '(?i)(\d) ?[ap]m\b', '\1')"
    if form in ("hours-minutes", "minutes-seconds"):
        first, second, third = (f"TRY_CAST(split_part({text}, ':', {n}) AS DOUBLE)" for n in (1, 2, 3))
        short = f"({first} * 60 + {second}) * {60 if form == 'hours-minutes' else 1}"
        seconds = f"coalesce({first} * 3600 + {second} * 60 + {third}, {short}) + {half_day}"
        well_formed = rf"regexp_full_match({text}, '\d+(:[0-5]?\d){{1,2}}(\.\d+)?')"
        return _checked(cell, f"if({well_formed}, {seconds}, NULL)")
    # DuckDB would take BST for Bangladesh. An abbreviation that is not listed makes the cell unreadable.
    text = f"regexp_replace({text}, '{_ZONE}', '')"
    hours = " ".join(f"WHEN '{zone}' THEN {east}" for zone, east in {"": 0, **_ZONES}.items())
    half_day += f" - 3600 * (CASE regexp_extract({cell}, '{_ZONE}', 1) {hours} END)"
    if form == "iso":
        text = rf"regexp_replace({text}, '^(\d{{4}})[./]?(\d\d)[./]?(\d\d)', '\1-\2-\3')"
        text = rf"regexp_replace({text}, 'T(\d\d)(\d\d)(\d\d)', 'T\1:\2:\3')"
    else:
        order = r"\3-\2-\1" if form == "day-first" else r"\3-\1-\2"
        # As POSIX has it, 69 to 99 are of the last century.
        text = rf"regexp_replace({text}, '^(\d\d?[-/.]\d\d?[-/.])(69|[7-9]\d)\b', '\119\2')"
        text = rf"regexp_replace({text}, '^(\d\d?[-/.]\d\d?[-/.])(\d\d)\b', '\120\2')"
        text = rf"regexp_replace({text}, '^(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}),?', '{order}')"
    text = rf"regexp_replace({text}, '(:\d\d(?:\.\d+)?) ?(?:UTC|GMT)?([-+]\d\d)', '\1\2')"
    text = rf"regexp_replace({text}, '([ T]\d\d?:\d\d)([-+Z])', '\1:00\2')"
    stamp = rf"if(regexp_matches({text}, '^\d{{4}}'), epoch(TRY_CAST({text} AS TIMESTAMPTZ)), NULL)"
    named = f"epoch(try_strptime(regexp_replace({text}, '[-, ]+', ' ', 'g'), {_NAMED_MONTHS}))"
    # Without a zone, the much quicker cast to a plain timestamp gives the same.
    simple = rf"regexp_full_match({cell}, '\d{{4}}-\d\d-\d\d[ T][\d:.]+Z?')"
    quick = f"if({simple}, epoch(TRY_CAST({cell} AS TIMESTAMP)), NULL)"
    return _checked(cell, quick, f"{stamp} + {half_day}", f"{named} + {half_day}")


def _checked(cell: str, *readings: str) -> str:
    empty = f"{cell} IS NULL OR lower(trim({cell}, E' \\t' || chr(160))) IN {MISSING}"
    first, *slower = readings
    otherwise = ", ".join([*slower, "'inf'::DOUBLE"])
    return f"coalesce({first}, if({empty}, 'nan'::DOUBLE, coalesce({otherwise})))"


def unnamed(place: int) -> str:
    return f"Column {place + 1}"


def distinct_headers(names: Sequence[str]) -> tuple[str, ...]:
    headers: dict[str, None] = {}
    for place, name in enumerate(names):
        name = name or unnamed(place)
        while name in headers:
            name += f" (column {place + 1})"
        headers[name] = None
    return tuple(headers)
