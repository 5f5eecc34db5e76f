"""The report's methods paragraph and its references."""

from collections.abc import Sequence

from klgui.core.presets import PRESET, PRESETS
from klgui.core.text import counted, listed
from klgui.data.cleaning import Trim
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL, USER
from klgui.densities.catalogue import DENSITIES
from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import RunResult
from klgui.evaluation.splits import Plan
from klgui.features.extractor import FEATURE, FEATURES
from klgui.features.motion import MOTION_DIMENSIONS
from klgui.features.pixels import own_channels
from klgui.measures.catalogue import measures_for

YUCEL, VASCONCELOS = "Yücel et al., 2019", "Vasconcelos et al., 2004"
REFERENCES = {
    VASCONCELOS: "Vasconcelos, Ho and Moreno (2004). The Kullback-Leibler Kernel as a Framework for "
    "Discriminant and Localized Representations for Visual Recognition.",
    YUCEL: "Yücel, Zanlungo, Feliciani, Gregorj and Kanda (2019). Identification of social relation within "
    "pedestrian dyads. PLOS ONE 14(10): e0223656.",
}

_DECISIONS = {
    "nearest-class": f"took the class of least divergence ({YUCEL})",
    "bayes": f"updated a posterior over the classes at every observation ({YUCEL})",
    "svm": f"classified by support vector machines on a kernel of that measure ({VASCONCELOS})",
    "likelihood": f"took the class under whose own mixture it was most likely ({VASCONCELOS})",
    "vote": "let each of its windows vote for the class with the most similar ones",
    "knn": "let its nearest training samples vote",
}


def methods_paragraph(runs: Sequence[FinishedRun]) -> str:
    """What the runs share is said once."""
    results = [run.result for run in runs]
    seeds = listed(dict.fromkeys(str(result.description.seed) for result in results))
    sentences = [
        *(_data(run.dataset.with_labelling(run.result.description.labelling)) for run in runs),
        *(labelling_of(run.dataset.with_labelling(run.result.description.labelling)) for run in runs),
        *map(_method, results),
        *(_hierarchy(result) for result in results if result.description.hierarchical),
        *map(_plan, results),
        *_independence(results),
        "Balanced accuracy is the mean recall of the classes.",
        *map(_interval, results),
        *("Intervals and tests count groups, not samples." for r in results if r.groups is not None),
        f"The random seed was {seeds}.",
        *("The software was " + ", ".join(map(" ".join, run.versions.items())) + "." for run in runs),
    ]
    return " ".join(dict.fromkeys(sentences))


def labelling_of(dataset: Dataset) -> str:
    chosen = dataset.labelling
    sentences = [f"The classes came from the field '{chosen.class_field}'."] if chosen.class_field else []
    if dataset.groups is not None:
        count = len({sample.group for sample in dataset.samples if sample.label} - {None})
        if chosen.group_field:
            sentences.append(f"The field '{chosen.group_field}' gave {counted(count, 'group')}.")
        else:
            sentences.append(f"Each {dataset.source_noun} was a group.")
    if dataset.is_cut and chosen.class_field == dataset.bout_field != "":
        sentences.append("A window was used only if all its rows had one label.")
    for field, values in chosen.where.items():
        sentences.append(f"Only samples with '{field}' among {listed(values)} were used.")
    if chosen.excluded:
        sentences.append(
            f"Excluded by name: {counted(len(chosen.excluded), 'sample')} ({listed(chosen.excluded)})."
        )
    sentences += _cleaning(dataset)
    if given := int((dataset.origins == USER).sum()):
        sentences.append(f"Corrected or given in klgui: {counted(given, 'label')}.")
    if made := int((dataset.origins == MODEL).sum()):
        sentences.append(f"Made by a model, and never used as test truth: {counted(made, 'label')}.")
    return " ".join(sentences)


def _cleaning(dataset: Dataset) -> list[str]:
    cleaning, sentences = dataset.labelling.cleaning, []

    def ends(trim: Trim) -> str:
        return " and ".join(
            f"the {end} {time:g} s" for end, time in zip(("first", "last"), trim, strict=True) if time
        )

    if any(cleaning.trim):
        sentences.append(f"Every recording lost {ends(cleaning.trim)}.")
    if cleaning.trims:
        each = listed(f"{name}: {ends(trim)}" for name, trim in cleaning.trims.items())
        sentences.append(f"Trimmed one by one: {counted(len(cleaning.trims), 'recording')} ({each}).")
    if fixes := [f"{name} at {time:g} s" for name, own in cleaning.dropped.items() for time, _ in own]:
        sentences.append(f"Dropped before resampling: {counted(len(fixes), 'position')} ({listed(fixes)}).")
    if cleaning.least_duration:
        sentences.append(f"Recordings had to last at least {cleaning.least_duration:g} s.")
    for name, (low, high) in cleaning.ranges.items():
        unit = "".join(f" {d.unit}" for d in MOTION_DIMENSIONS if d.name == name and dataset.kind != "table")
        sentences.append(f"Rows with {name} outside {low:g} to {high:g}{unit} were left out.")
    if cleaning.left_out:
        sentences.append(f"This cleaning left out {counted(len(cleaning.left_out), 'sample')}.")
    return sentences


def _independence(results: Sequence[RunResult]) -> list[str]:
    """That nothing was learned from the test samples, or else what was."""
    titles: dict[str, list[str]] = {}
    for result in results:
        for found in score_cautions(result):
            titles.setdefault(found.text, []).append(f"“{result.title}”")
    said = [
        text if len(names) == len(results) else f"For {listed(names)}: {text}"
        for text, names in titles.items()
    ]
    claim = "all that a method learned or tuned came from the training part alone."
    return [*said, f"Apart from that, {claim}" if said else claim.capitalize()]


def _data(dataset: Dataset) -> str:
    settings = dataset.resolved_settings
    how = []
    if sources := {sample.piece.source for sample in dataset.samples if sample.piece and sample.label}:
        how.append(f"cut from {counted(len(sources), dataset.source_noun)}")
        if "tile" in settings:
            how.append(f"each {settings['tile']} pixels square")
        else:
            window, hop = float(settings["window"]), float(settings.get("hop", settings["window"]))
            how.append(f"each {window:g} s long and one every {hop:g} s")
    if "step" in settings:
        how.append(f"resampled to steps of {float(settings['step']):g} s")
    if settings.get("smooth"):
        how.append(f"averaged over {float(settings['smooth']):g} s")
    if channels := own_channels(settings):
        how.append(f"read in the channels {listed(channel.name for channel in channels)}")
    elif "colour" in settings:
        how.append(f"read in {settings['colour']}")
    if "size" in settings:
        how.append(f"resized to {settings['size']} pixels on the longest side")
    if settings.get("ranges"):
        how.append(f"limited to the ranges {str(settings['ranges']).replace(',', ', ')}")
    return f"The data, {dataset.name}, held {', '.join([dataset.size_in_words, *how])}."


def _method(result: RunResult) -> str:
    chosen = result.parameters
    preset = PRESETS.get(str(chosen.get(PRESET.key)))
    subject = f"“{result.title}”" + (
        f", with the settings of {preset.title.partition(':')[0]}," if preset else ""
    )
    if views := result.view_shares():
        return (
            f"{subject} compared samples in {counted(len(views), 'view')} and added their divergences, with "
            f"learned weights, in a kernel machine that extends the divergence kernel ({VASCONCELOS})."
        )
    density, feature = DENSITIES[chosen[DENSITY.key]], FEATURES[chosen[FEATURE.key]]
    measure = measures_for(density.family).get(chosen[MEASURE.key])
    return (
        f"{subject} described each sample by {density.title[0].lower()}{density.title[1:]} "
        f"(features: {feature.title}{f'; measure: {measure.title}' if measure else ''}) "
        f"and {_DECISIONS.get(chosen[CLASSIFIER.key], 'classified it')}."
    )


def _hierarchy(result: RunResult) -> str:
    stages = counted(len(result.branchings), "stage")
    return f"Hierarchical runs decided down the class tree in {stages} ({YUCEL}), and were scored end to end."


def _plan(result: RunResult) -> str:
    if test := result.description.test:
        return f"Training used all the data, and testing used {test.location}."
    return f"The test plan was {result.description.split}. {Plan.parse(result.description.split).sentence}"


def _interval(result: RunResult) -> str:
    if len(result.train_sizes) == 1:
        return "For a single split, the 95% interval is Wilson's."
    return (
        "Over several splits, the 95% interval is the corrected resampled t interval of Nadeau and Bengio, "
        "or Wilson's where that is wider."
    )
