"""The glossary's terms, and where a text uses them."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from klgui.ui.theme import resource


@dataclass(frozen=True)
class Term:
    title: str
    text: str
    spellings: tuple[str, ...]


@dataclass(frozen=True)
class Mention:
    term: Term
    span: tuple[int, int]


@cache
def glossary() -> tuple[Term, ...]:
    entries = tomllib.loads(Path(resource("guide/glossary.toml")).read_text(encoding="utf-8"))
    terms = (Term(title, entry["text"], (title, *entry.get("also", ()))) for title, entry in entries.items())
    return tuple(sorted(terms, key=lambda term: term.title.casefold()))


@cache
def _finder() -> tuple[re.Pattern[str], list[Term]]:
    """One group for each spelling, the longest first, so that "Fisher kernel" is not taken for "kernel"."""
    spellings = sorted(((s, term) for term in glossary() for s in term.spellings), key=lambda x: -len(x[0]))
    groups = (f"({re.escape(s)})" if s.isupper() else f"((?i:{re.escape(s)}))" for s, _ in spellings)
    return re.compile(rf"(?<![\w/\\-])(?:{'|'.join(groups)})s?(?![\w/\\])"), [term for _, term in spellings]


@lru_cache(maxsize=512)
def mentions(text: str) -> tuple[Mention, ...]:
    """The first use of each term."""
    pattern, terms = _finder()
    found: dict[Term, Mention] = {}
    for match in pattern.finditer(text):
        term = terms[(match.lastindex or 1) - 1]
        found.setdefault(term, Mention(term, match.span()))
    return tuple(found.values())
