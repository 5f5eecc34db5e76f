"""Dimensions of the user's own: formulas over the others, which are parsed and never run as code."""

import ast
import difflib
import json
import re
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings, Value
from klgui.core.text import listed
from klgui.data.reading.scan import LARGEST
from klgui.data.samples import Dimension

_OVER = "derive_over"  # the names of the dimensions that the formulas may use, as JSON

DERIVE = Parameter(
    "derive",
    "Measures of your own",
    "Formulas over the dimensions, as NAME=FORMULA with semicolons between them.",
    "",
)
FUNCTIONS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "log2", "sign")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "hypot", "degrees", "radians")},
    **{"atan2": np.arctan2, "min": np.minimum, "max": np.maximum},
}
_OPERATORS: dict[type, np.ufunc] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power},
    **{ast.USub: np.negative, ast.UAdd: np.positive, ast.Lt: np.less, ast.Gt: np.greater},
    **{ast.LtE: np.less_equal, ast.GtE: np.greater_equal},
}
_LONGEST = 250  # characters, which also bounds the depth of a formula
_QUOTED = r""""[^"]*"|'[^']*'"""

Formula = Callable[[np.ndarray], Any]  # from a bag to a value for each row


def named_formulas(settings: Settings) -> list[tuple[str, str]]:
    """The name and the text of each formula in the setting."""
    items = re.findall(rf"(?:{_QUOTED}|[^;])+", DERIVE.read(settings))
    parts = (item.partition("=") for item in items if item.strip())
    return [(name.strip(), text.strip()) for name, _, text in parts]


def as_setting(formulas: Sequence[tuple[str, str]]) -> str:
    return "; ".join(f"{name}={text}" for name, text in formulas)


@lru_cache(64)
def parsed(setting: str, names: tuple[str, ...]) -> tuple[Formula, ...]:
    """Each formula, over the dimensions of these names and the formulas before it."""
    found = []
    for name, text in named_formulas({DERIVE.key: setting}):
        if not re.fullmatch(r"\w[\w -]*", name) or not text:
            problem = "needs a name of letters, digits and _, and a formula, as in log_speed=log(speed)"
            raise KlguiError(f"The measure '{name}' {problem}.", "bad_formula")
        if name.casefold() in map(str.casefold, names):
            raise KlguiError(f"There is a dimension called '{name}' already.", "bad_formula")
        found.append(_Parser(name, text, names).formula())
        names += (name,)
    return tuple(found)


def with_derived(bag: np.ndarray, formulas: Sequence[Formula]) -> np.ndarray:
    """With a column for each formula. What is not finite, or too large to square, is missing."""
    for formula in formulas:
        with np.errstate(all="ignore"):
            values = np.broadcast_to(formula(bag), len(bag))
        bag = np.column_stack([bag, np.where(np.abs(values) < LARGEST, values, np.nan)])
    return bag


def settings_over(setting: str, dimensions: Sequence[Dimension]) -> dict[str, Value]:
    """What `with_formulas` needs for bags of these dimensions. It checks the formulas."""
    names = tuple(dimension.name for dimension in dimensions)
    parsed(setting, names)
    return {DERIVE.key: setting, _OVER: json.dumps(names)}


def with_formulas(bag: np.ndarray, settings: Settings) -> np.ndarray:
    if _OVER not in settings:
        return bag
    return with_derived(bag, parsed(DERIVE.read(settings), tuple(json.loads(str(settings[_OVER])))))


def spelled(name: str) -> str:
    """A dimension's name as a formula takes it."""
    return name if name.isidentifier() else f'"{name}"'


def _applied(function: np.ufunc, operands: Sequence[Formula]) -> Formula:
    def values(bag: np.ndarray) -> np.ndarray:
        given = np.broadcast_arrays(*(operand(bag) for operand in operands))
        # A comparison or a power of 0 would make a number of a missing value.
        return np.where(np.isnan(given).any(axis=0), np.nan, function(*given))

    return values


class _Parser:
    def __init__(self, name: str, text: str, names: Sequence[str]) -> None:
        self.name, self.names = name, names
        # To Python, ^ is no power, and binds less than a sum does.
        self.text = re.sub(rf"({_QUOTED})|\^", lambda found: found[1] or "**", " ".join(text.splitlines()))

    def formula(self) -> Formula:
        if len(self.text) > _LONGEST:
            raise KlguiError(f"The formula of {self.name} has over {_LONGEST} characters.", "bad_formula")
        if "#" in re.sub(_QUOTED, "", self.text):
            self._refuse("# has no meaning here", self.text.rindex("#"))
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.text, mode="eval")
        except (SyntaxError, ValueError, RecursionError) as error:
            unclosed = "never closed" in str(error)
            at = (getattr(error, "offset", 0) or len(self.text) + 1) - 1
            self._refuse("this bracket is never closed" if unclosed else "something is missing or amiss", at)
        return self._node(tree.body)

    def _node(self, node: ast.expr) -> Formula:
        match node:
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                return self._dimension(name, node)
            case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e308:
                return lambda bag: np.float64(number)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                return _applied(_OPERATORS[type(op)], [self._node(left), self._node(right)])
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _applied(_OPERATORS[type(sign)], [self._node(operand)])
            case ast.Call(ast.Name(id=name), given, []):
                if (function := FUNCTIONS.get(name.casefold())) is None:
                    self._refuse(f"there is no function '{name}'", node, f"Use {listed(FUNCTIONS, 30)}.")
                if len(given) != function.nin:
                    self._refuse(f"{name} takes {('one value', 'two values')[function.nin - 1]}", node)
                return _applied(function, list(map(self._node, given)))
        self._refuse("only dimensions, numbers, functions and + - * / ^ < > are allowed", node)

    def _dimension(self, name: str, node: ast.expr) -> Formula:
        if isinstance(node, ast.Name):
            name = ast.get_source_segment(self.text, node) or name  # Python respells µ and its like
        places = {own.casefold(): place for place, own in enumerate(self.names)}
        places |= {own: place for place, own in enumerate(self.names)}
        if (place := places.get(name, places.get(name.casefold()))) is not None:
            return lambda bag: bag[:, place]
        if name == "pi":
            return lambda bag: np.pi
        close = difflib.get_close_matches(name, self.names, 1)
        every = f"The dimensions are {listed(map(spelled, self.names), 20)}."
        self._refuse(
            f"there is no dimension '{name}'", node, f"Did you mean {spelled(close[0])}?" if close else every
        )

    def _refuse(self, problem: str, where: ast.expr | int, advice: str = "") -> NoReturn:
        at = where if isinstance(where, int) else len(self.text.encode()[: where.col_offset].decode())
        marked = f"{self.text[:at]}»{self.text[at:]}"
        text = f"In the formula of {self.name}, {problem} (character {at + 1}): {marked}. {advice}"
        raise KlguiError(text.rstrip(), "bad_formula")
