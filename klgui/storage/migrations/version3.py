"""From format 3, which left a field out, or null, where an earlier release had made the record.

Here each gets the value that it stood for. The numbers are those of that time, and must not follow today's
constants.
"""

import numpy as np

from klgui.storage.migrations.plain import Record, stored, tagged

_ENCODERS = (
    *("histograms", "gaussians", "products", "mixtures", "fisher-vectors", "top-vectors", "whole-images"),
    *("typical-windows", "embeddings", "series-numbers", "series-ranks"),
)
_OLDER_UNKNOWN = {
    "@type": "diagnostic",
    "code": "older_unknown",
    "severity": "note",
    "text": "This older model calls only far samples unknown. Train it again to notice other classes.",
    "fix": None,
    "file": "",
    "field": "",
}
_FIXES = ["no fix", "a lone jump out and back"]
_SINCE_2 = [*_FIXES, "branches", "units and clocks in comments and further columns"]
_REPAIRS = {1: [], 2: _SINCE_2, 3: [*_SINCE_2, "a first or last fix far off its track"]}


def upgrade(content: Record, arrays: list[np.ndarray]) -> None:
    if content["@type"] == "trained":
        _upgrade_model(content, arrays)
    for run in content.get("runs", []):
        if method := run["result"]["method"]:
            _upgrade_method(method, max(run["result"]["train_sizes"]))
    for record in tagged(content, "extractor", "comparison", "resolved-method", "recipe", *_ENCODERS):
        for name in ("revision", "density_revision", "measure_revision"):
            record.pop(name, None)
        if record.get("feature") == "dct":
            record["settings"]["mean_scale"] = 1.0
    _upgrade_reading(content)


def _upgrade_method(method: Record, train: int) -> None:
    """One without the setting `kernel` compared all pairs, and left a large kernel unrepaired."""
    if method["classifier"] in ("nearest-class", "bayes", "likelihood"):
        method["views"][0]["settings"]["weighting"] = "rows"
    elif method["classifier"] == "fusion":
        kept = {key: value for key, value in method["settings"].items() if key not in ("adaptive", "modest")}
        method["settings"] = {"kernel": "exact", "ridge": 0.1} | kept
    elif method["classifier"] == "svm" and "kernel" not in (view := method["views"][0])["settings"]:
        repair = {"repair": "none"} if train > 2000 else {}
        view["settings"] = {"kernel": "exact"} | repair | view["settings"]


def _upgrade_model(trained: Record, arrays: list[np.ndarray]) -> None:
    trained["row_steps"] = _row_steps(trained.pop("probes", None), arrays)
    trained["diagnostics"] = [] if trained.get("unknown") else [dict(_OLDER_UNKNOWN)]
    trained["unknown"] = trained.get("unknown") or _unknown_where_far(trained["familiar"], arrays)
    trained["model"]["alarm"] = None
    for name, value in (("fingerprints", None), ("model_labels", 0), ("mean_bout", 0.0)):
        trained.setdefault(name, value)
    for encoder in tagged(trained, "fisher-vectors"):
        encoder["most_rows"] = 20_000
    for reader in tagged(trained, "window-transformer"):
        reader["@type"] = "bag-reader"
    for reader in tagged(trained, "divergence-reader"):
        reader.setdefault("places", None)
    for head in tagged(trained, "fused-machine"):
        head.setdefault("first_parts", None)
        head["calibration"] = head.get("calibration") or _sharpness_alone(head["machine"], arrays)
        head["calibration"].setdefault("abruptness", 4.0)
    for machine in tagged(trained, "kernel-machine"):
        machine["rivals"] = None
    for machine in tagged(trained, "least-squares-machine"):
        machine.setdefault("intercepts", None)
        del machine["sharpness"]


def _row_steps(probes: Record | None, arrays: list[np.ndarray]) -> list[float]:
    """From the starts of three training samples, which a model kept to check itself with."""
    steps = []
    for sample in tagged(probes, "observations"):
        if sample["time"]:
            gaps = np.diff(arrays[sample["time"]["@array"]])
            steps += [float(np.median(gaps[gaps > 0]))] if (gaps > 0).any() else []
    return [min(steps), max(steps)] if steps else []


def _unknown_where_far(familiar: Record, arrays: list[np.ndarray]) -> Record:
    """No class claims a sample, so its strangeness is its gap to the nearest profile over `far`'s limit."""
    count = len(arrays[familiar["profiles"]["@array"]])
    every = stored(np.arange(count), arrays)
    by_profile = {
        "@type": "known-classes",
        "rate": 1.0,
        "coefficients": stored(np.zeros((count, 1)), arrays),
        "usual": stored(np.full((count, 2), familiar["limit"]), arrays),
        "centre": stored(np.zeros(3), arrays),
        "spread": stored(np.ones(3), arrays),
    }
    return {
        "@type": "unknown",
        "rows": every,
        "profiles": every,
        "by_divergence": None,
        "by_profile": by_profile,
        "limit": 0.25,  # the weight of the profiles
    }


def _sharpness_alone(machine: Record, arrays: list[np.ndarray]) -> Record:
    """The calibration that only multiplies a machine's outputs."""
    choices = arrays[machine["coefficients"]["@array"]].shape[1]
    return {
        "@type": "calibration",
        "sharpness": machine["sharpness"],
        "offsets": stored(np.zeros(choices), arrays),
        "reach": stored(np.full((choices, choices), np.inf), arrays),
        "closeness": 1.0,
    }


def _upgrade_reading(content: Record) -> None:
    """How data was read, as an import plan. Format 3 had only settings, and the number of its rules.

    Such a plan lists no files, so on opening it guides a survey to the same kind, roles, dimensions and step.
    """
    if content["@type"] == "trained":
        measured = content["dimensions"] if content["kind"] == "table" else []
        content["plan"] = _plan(content, content["description"]["source"], content.pop("settled"), measured)
        del content["plan"]["repairs"]  # new data is mended as well as can be
        if (steps := content.pop("row_steps")) and "window" in content["plan"]["resolved"]:
            content["plan"]["resolved"].setdefault("step", steps[-1])
    for manifest in content.get("data", []):
        settings, measured = manifest.pop("resolved_settings"), manifest.pop("measured")
        if settings.get("reading") == 1 and settings.keys() & {"integer_range", "float_range"}:
            # Those rules knew deep TIFF and PPM files by other digests.
            deep = (name.lower().endswith((".tif", ".tiff", ".ppm")) for name in manifest["names"])
            manifest["digests"] = [
                "" if own else digest for own, digest in zip(deep, manifest["digests"], strict=True)
            ]
        manifest["plan"] = _plan(manifest, manifest.pop("source"), settings, measured)
        manifest["plan"]["field_names"] = ["", "", manifest.pop("bout_field", "")]
    named = ((own, own.get("settings", {}).get("label_table")) for own in tagged(content, "source"))
    sheets = {own["location"]: sheet for own, sheet in named if sheet}
    for location, place in content.get("places", {}).items():
        if (member := place.pop("label_table", None)) and location in sheets:
            place["sheets"] = {sheets[location]: [None, member]}
    for source in tagged(content, "source"):
        source.get("settings", {}).pop("reading", None)


def _plan(owner: Record, source: Record, resolved: Record, measured: list[Record]) -> Record:
    stored = resolved.pop("reading", 3)
    rules = source.get("settings", {}).get("reading", stored)
    return {
        "@type": "plan",
        "source": source,
        "kind": owner["kind"],
        "roles": owner.pop("roles"),
        "measured": measured,
        "units": None,
        "repairs": _REPAIRS[rules],
        "resolved": resolved,
    }
