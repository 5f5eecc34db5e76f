"""The settings of the two papers' protocols."""

from dataclasses import dataclass

from klgui.core.parameters import Parameter, Settings, Value


@dataclass(frozen=True)
class Preset:
    title: str
    kind: str
    split: str
    methods: tuple[str, ...]
    hierarchical: bool
    settings: Settings


PRESETS = {
    "yucel2019": Preset(
        "Yücel et al. 2019: pedestrian pairs",
        "pairs",
        "holdout:0.3x50",
        ("kl", "js", "emd", "bayes"),
        True,
        {
            "smooth": 0.5,
            "dimensions": "distance,group_speed,velocity_difference,height_difference",
            "ranges": "distance:0:2,group_speed:0.5:2,velocity_difference:0:0.5,height_difference:0:1.125",
            "dimension_bins": "distance:80,group_speed:90,velocity_difference:60,height_difference:150",
            "smoothing": 0.0,
            "weighting": "rows",
            "direction": "class-sample",
            "alpha": 1.0,
        },
    ),
    "vasconcelos2004": Preset(
        "Vasconcelos et al. 2004: object images",
        "images",
        "views:4",
        ("linear-svm", "poly2-svm", "rbf-svm", "gmm-ml", "kl-svm"),
        False,
        {"coefficients": 32, "components": 16, "bins": 16, "weighting": "rows"},
    ),
}

PRESET: Parameter[str | None] = Parameter(
    "preset", "Paper's settings", "The settings of a published protocol.", None, tuple(PRESETS)
)


def with_preset(settings: Settings) -> dict[str, Value]:
    """The settings, with the preset's values for whatever they leave open."""
    name = PRESET.read(settings)
    preset = dict(PRESETS[name].settings) if name else {}
    if "bins" in settings:
        preset.pop("dimension_bins", None)
    return {**preset, **settings}
