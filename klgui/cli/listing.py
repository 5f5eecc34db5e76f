"""`methods`: everything that can be chosen, read from the declarations."""

from collections.abc import Sequence
from typing import Any

import click

from klgui.classifiers.catalogue import CLASSIFIERS
from klgui.cli.output import print_json, print_table
from klgui.core.parameters import Parameter
from klgui.data.grades import ORDERED
from klgui.densities.catalogue import DENSITIES
from klgui.evaluation.methods import METHODS, PARAMETERS
from klgui.features import loading
from klgui.features.extractor import FEATURES
from klgui.measures.catalogue import MEASURES


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def methods(as_json: bool) -> None:
    """List methods, measures and their parameters."""
    parameters = (*PARAMETERS, *loading.PARAMETERS, ORDERED)
    if as_json:
        traits = "family", "unit", "formula", "symmetric", "metric", "bound"
        record = {
            "methods": [_entry(method, method.declared(), "kinds") for method in METHODS.values()],
            "features": [_entry(f, f.parameters, "kinds") for f in FEATURES.values()],
            "densities": [_entry(d, d.parameters, "family") for d in DENSITIES.values()],
            "measures": [_entry(m, m.parameters, *traits) for m in MEASURES],
            "classifiers": [_entry(c, c.parameters) for c in CLASSIFIERS.values()],
            "parameters": [
                {"key": p.key, "help": p.help, "default": p.default, "values": _values(p)} for p in parameters
            ],
        }
        return print_json(record)
    for title, entries in (
        ("Method", METHODS),
        ("features=", FEATURES),
        ("density=", DENSITIES),
        ("classifier=", CLASSIFIERS),
    ):
        print_table([title, "What it is"], ((entry.name, entry.sentence) for entry in entries.values()), 2)
    print_table(["measure=", "Between", "What it is"], ((m.name, m.family, m.sentence) for m in MEASURES), 3)
    print_table(["--set", "Meaning"], ((p.key, _meaning(p)) for p in parameters), 2)


def _entry(declaration: Any, parameters: Sequence[Parameter[Any]], *fields: str) -> dict[str, Any]:
    entry = {name: getattr(declaration, name) for name in ("name", "title", "sentence", *fields)}
    return entry | {"parameters": [parameter.key for parameter in parameters]}


def _values(parameter: Parameter[Any]) -> str:
    if numbers := parameter.numbers:
        return f"{numbers.minimum:g} to {numbers.maximum:g}"
    return "yes, no" if isinstance(parameter.default, bool) else ", ".join(parameter.choices) or "text"


def _meaning(parameter: Parameter[Any]) -> str:
    default = "" if parameter.default in (None, "") else f"; default {parameter.default}"
    return f"{parameter.help} [{_values(parameter)}{default}]"
