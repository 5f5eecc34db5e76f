"""Records to plain JSON values and arrays, and back. Only the types in a given table can be built."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from klgui.storage import container, migrations

T = TypeVar("T")
Table = Mapping[str, type]  # tag -> record type; a tag is part of the file format

_TYPE, _ARRAY = "@type", "@array"


def load(path: Path, kind: container.Kind, wanted: type[T], table: Table) -> T:
    version, content, arrays = container.read(path, kind)
    migrations.upgrade(content, arrays, version)
    try:
        return Decoder(table, arrays).decode(content, wanted, kind)
    except (ValueError, RecursionError) as error:
        raise container.damaged(path, kind, error) from None


def encode(record: object, table: Table) -> container.Encoded:
    tags: dict[Any, str] = {kind: tag for tag, kind in table.items()}
    arrays: dict[int, tuple[int, np.ndarray]] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray):
            return {_ARRAY: arrays.setdefault(id(value), (len(arrays), value))[0]}
        if isinstance(value, tuple | list):
            return [plain(item) for item in value]
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        kind: Any = type(value)
        if kind not in tags:
            raise TypeError(f"{kind.__name__} is not in the table of record types.")
        fields = {name: plain(getattr(value, own)) for name, (own, _) in stored_fields(kind).items()}
        return {_TYPE: tags[kind], **fields}

    return plain(record), [array for _, array in arrays.values()]


@cache
def stored_fields(kind: Any) -> dict[str, tuple[str, Any]]:
    """Stored name -> attribute and annotation. `msgspec.field(name=...)` keeps a name through a rename."""
    hints = get_type_hints(kind)
    if dataclasses.is_dataclass(kind):
        return {field.name: (field.name, hints[field.name]) for field in dataclasses.fields(kind)}
    return {field.encode_name: (field.name, hints[field.name]) for field in msgspec.structs.fields(kind)}


def _is_record(hint: Any) -> bool:
    return isinstance(hint, type) and (issubclass(hint, msgspec.Struct) or dataclasses.is_dataclass(hint))


def _is_plain(hint: Any) -> bool:
    return hint is not np.ndarray and not _is_record(hint) and all(map(_is_plain, get_args(hint)))


@dataclasses.dataclass(frozen=True)
class Decoder:
    """Follows the annotations, so every field ends up holding what its record declares."""

    table: Table
    arrays: Sequence[np.ndarray]

    def decode(self, value: Any, hint: Any, place: str) -> Any:
        origin, parts = get_origin(hint), get_args(hint)
        if _is_plain(hint):
            try:
                return msgspec.convert(value, hint)
            except msgspec.ValidationError as error:
                raise ValueError(f"{place}: {error}") from None
        if origin in (Union, UnionType):
            others = tuple(part for part in parts if part is not NoneType)
            if value is None and NoneType in parts:
                return None
            if len(others) == 1:
                return self.decode(value, others[0], place)
            if isinstance(value, dict):  # only records, which say what they are, can be told apart
                return self._record(value, others, place)
        elif origin is tuple and isinstance(value, list):
            hints = parts[:1] * len(value) if parts[-1] is ... else parts
            if len(hints) == len(value):
                return tuple(self.decode(item, part, place) for item, part in zip(value, hints, strict=True))
        elif origin is dict and isinstance(value, dict):
            return {key: self.decode(item, parts[1], place) for key, item in value.items()}
        elif hint is np.ndarray and isinstance(value, dict):
            number = value.get(_ARRAY)
            if isinstance(number, int) and 0 <= number < len(self.arrays):
                return self.arrays[number]
        elif _is_record(hint) and isinstance(value, dict):
            return self._record(value, hint, place)
        raise ValueError(f"{place} is missing or of the wrong kind")

    def _record(self, value: dict[str, Any], wanted: type | tuple[type, ...], place: str) -> Any:
        tag = str(value.get(_TYPE))[:60]
        kind: Any = self.table.get(tag)
        if kind is None or not issubclass(kind, wanted):
            raise ValueError(f"{place} cannot be a '{tag}'")
        hints = stored_fields(kind)
        if unknown := value.keys() - hints.keys() - {_TYPE}:
            raise ValueError(f"'{tag}' has no field '{min(unknown)[:60]}'")
        fields = {
            own: self.decode(value[name], hint, f"{tag}.{name}")
            for name, (own, hint) in hints.items()
            if name in value
        }
        try:
            return kind(**fields)
        except TypeError:
            if missing := sorted(hints.keys() - value.keys()):
                raise ValueError(f"'{tag}' lacks {', '.join(missing)}") from None
            raise
