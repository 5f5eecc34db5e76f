"""What the user chose on the Classify page, and the runs that follow from it."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from klgui.core.parameters import Parameter, Value
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE
from klgui.evaluation.description import DEFAULT_SPLIT, RunDescription
from klgui.evaluation.methods import METHODS, default_methods
from klgui.evaluation.splits import Plan
from klgui.features.extractor import FEATURE
from klgui.features.occlusion import OCCLUSION

MODES = {"flat": (False,), "hierarchical": (True,), "both": (False, True)}


@dataclass(frozen=True)
class Request:
    description: RunDescription
    plan: dict[str, Any] = field(default_factory=dict)  # the entries of `State.plan` that it depends on


class Choices(Struct):
    methods: list[str] = []
    mode: str = "flat"
    split: str = DEFAULT_SPLIT
    test: str | None = None  # a second data set, in place of the split; empty until one is chosen
    seed: int = 0
    occlusion: float = 0.0
    values: dict[str, Value] = {}  # of parameters, also those that no ticked method has at present
    recipes: dict[str, dict[str, Value]] = {}  # for each method that leaves its parts to the user

    def __post_init__(self) -> None:
        Plan.parse(self.split)
        if self.mode not in MODES or not set(self.methods) <= METHODS.keys():
            raise ValueError("There is no such mode or method.")

    @classmethod
    def usual(cls, dataset: Dataset) -> "Choices":
        split, counts = Plan.parse(DEFAULT_SPLIT), dataset.counts()
        smallest = min((counts[name] for name in dataset.classes), default=0)
        if has_own_split(dataset):
            split = Plan("given")
        elif 2 <= smallest < split.count:
            split = Plan(split.kind, smallest)
        return cls(default_methods(dataset.kind), split=str(split))

    def plan(self) -> dict[str, Any]:
        return {**self.values, **self._test_plan()}

    def parameters(self, dataset: Dataset, methods: list[str]) -> list[Parameter[Any]]:
        """Those that have an effect on any of the methods, apart from their recipes."""
        found: dict[Parameter[Any], None] = {}
        for name in methods:
            recipe = self.recipes.get(name, {})
            features = {key: value for key, value in self.values.items() if key == FEATURE.key}
            for parameter in METHODS[name].parameters(dataset, features | recipe):
                if parameter not in (DENSITY, MEASURE, CLASSIFIER) and parameter.key not in recipe:
                    found[parameter] = None
        return list(found)

    def requests(self, dataset: Dataset) -> list[Request]:
        requests = []
        test = DataSource(self.test) if self.test else None
        for name in self.methods:
            values = {p.key: self.values.get(p.key) for p in self.parameters(dataset, [name])}
            settings = {key: value for key, value in values.items() if value is not None}
            settings |= self.recipes.get(name, {})
            if self.occlusion:
                settings[OCCLUSION.key] = self.occlusion
            for hierarchical in MODES[self.mode if has_tree(dataset) else "flat"]:
                description = RunDescription(
                    dataset.source,
                    dataset.labelling,
                    name,
                    settings,
                    hierarchical,
                    self.split,
                    test,
                    self.seed,
                )
                requests.append(Request(description, values | self._test_plan()))
        return requests

    def _test_plan(self) -> dict[str, Any]:
        return {"split": self.test or self.split, "seed": self.seed, OCCLUSION.key: self.occlusion}


def has_tree(dataset: Dataset) -> bool:
    """Whether there is more than one decision to make on the way down."""
    return sum(len(node.children) > 1 for node in dataset.tree.active().walk()) > 1


def has_own_split(dataset: Dataset) -> bool:
    return {sample.part for sample in dataset.samples} == {"train", "test"}
