"""How data was read, as an import plan. Format 3 had only settings, and the number of its rules of reading.

Such a plan lists no files, so on opening it guides a survey: to the same kind, roles, dimensions and step.
"""

from klgui.storage.migrations.plain import Record, tagged

_FIXES = ["no fix", "a lone jump out and back"]
_SINCE_2 = [*_FIXES, "branches", "units and clocks in comments and further columns"]
_REPAIRS = {1: [], 2: _SINCE_2, 3: [*_SINCE_2, "a first or last fix far off its track"]}


def upgrade(content: Record) -> None:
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
    sheets = {
        own["location"]: own.get("settings", {}).get("label_table")
        for own in tagged(content, "source")
        if own.get("settings", {}).get("label_table")
    }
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
