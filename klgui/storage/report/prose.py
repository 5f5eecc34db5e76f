"""The methods paragraph of one run, and its references."""

from collections.abc import Iterator

from klgui.classifiers.alarm import FALSE_ALARMS
from klgui.core.text import counted, listed
from klgui.core.units import time_text
from klgui.data.cleaning import Trim
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL, USER
from klgui.data.settings import ALL_RATERS, RATER, UNSCORED
from klgui.evaluation.cautions import leaks, score_cautions
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import score_text
from klgui.features.formulas import named_formulas
from klgui.features.motion import MOTION_DIMENSIONS
from klgui.features.pixels import own_channels
from klgui.figures.captions import plan_name
from klgui.storage.report.method_prose import VASCONCELOS, WILLIAMS, YUCEL, method_sentences

_OF_THE_PLAN = ("kept_together", "copies_left_out", "untested_classes", "derived_tree")
REFERENCES = {
    VASCONCELOS: "Vasconcelos, Ho and Moreno (2004). The Kullback-Leibler Kernel as a Framework for "
    "Discriminant and Localized Representations for Visual Recognition.",
    YUCEL: "Yücel, Zanlungo, Feliciani, Gregorj and Kanda (2019). Identification of social relation within "
    "pedestrian dyads. PLOS ONE 14(10): e0223656.",
    WILLIAMS: "Williams and Seeger (2001). Using the Nyström Method to Speed Up Kernel Machines. "
    "Advances in Neural Information Processing Systems 13.",
}


def methods_paragraph(run: FinishedRun, tried: int = 1) -> str:
    """`tried` is the number of runs that it was chosen from."""
    result, dataset = run.result, run.dataset.with_labelling(run.result.description.labelling)
    versions = ", ".join(map(" ".join, run.versions.items()))
    sentences = [
        _data(dataset),
        labelling_of(dataset),
        *_left_out(dataset),
        *method_sentences(result, dataset.noun),
        *_plan(run, dataset),
        *_independence(result),
        f"It was one of {tried} runs that were compared, and its own score is given." * (tried > 1),
        _score(result),
        f"The random seed was {result.description.seed}, and the software was {versions}.",
    ]
    return " ".join(filter(None, sentences))


def references_in(paragraph: str) -> list[str]:
    return [entry for key, entry in REFERENCES.items() if key in paragraph]


def labelling_of(dataset: Dataset) -> str:
    return " ".join([*_selection(dataset), *_cleaning(dataset), *_origins(dataset)])


def _were(count: int, noun: str) -> str:
    return counted(count, f"{noun} was", f"{noun}s were")


def _selection(dataset: Dataset) -> Iterator[str]:
    chosen = dataset.labelling
    if chosen.class_field:
        yield f"The classes came from the field '{chosen.class_field}'."
    if dataset.groups is not None and chosen.group_field:
        count = len({sample.group for sample in dataset.samples if sample.label} - {None})
        yield f"Samples with the same '{chosen.group_field}' formed a group ({count:,} in all)."
    elif dataset.groups is not None:
        yield f"Each {dataset.source_noun} was a group."
    if dataset.is_cut and chosen.class_field == dataset.bout_field != "":
        yield "A window was used only if all its rows had one label."
    if rater := RATER.read(dataset.plan.settings):
        yield f"The bouts were those of {'all raters' if rater == ALL_RATERS else rater}."
    if unscored := UNSCORED.read(dataset.plan.settings):
        yield f"Unscored time in a scored recording was labelled '{unscored}'."
    for field, values in chosen.where.items():
        yield f"Only samples with '{field}' among {listed(values)} were used."
    if chosen.excluded:
        yield f"{_were(len(chosen.excluded), 'sample')} excluded by name ({listed(chosen.excluded)})."


def _origins(dataset: Dataset) -> Iterator[str]:
    if given := int((dataset.origins == USER).sum()):
        yield f"{_were(given, 'label')} given or corrected in klgui."
    if made := int((dataset.origins == MODEL).sum()):
        yield f"{_were(made, 'label')} made by a model, and never used as test truth."


def _cleaning(dataset: Dataset) -> Iterator[str]:
    cleaning, clock = dataset.labelling.cleaning, dataset.base_units.time

    def ends(trim: Trim) -> str:
        both = zip(("first", "last"), trim, strict=True)
        return " and ".join(f"the {end} {time_text(time, clock)}" for end, time in both if time)

    if any(cleaning.trim):
        yield f"Every recording lost {ends(cleaning.trim)}."
    if cleaning.trims:
        each = listed(f"{name}: {ends(trim)}" for name, trim in cleaning.trims.items())
        yield f"{_were(len(cleaning.trims), 'recording')} trimmed singly ({each})."
    fixes = [f"{name} at {time_text(at, clock)}" for name, own in cleaning.dropped.items() for at, _ in own]
    if fixes:
        yield f"{_were(len(fixes), 'position')} dropped before resampling ({listed(fixes)})."
    moving = () if dataset.kind == "table" else dataset.base_units.applied(MOTION_DIMENSIONS)
    if cleaning.least_duration:
        yield f"Recordings had to last at least {time_text(cleaning.least_duration, clock)}."
    for name, (low, high) in cleaning.ranges.items():
        unit = "".join(f" {d.unit}" for d in moving if d.name == name)
        yield f"Rows with {name} outside {low:g} to {high:g}{unit} were left out."
    if cleaning.left_out:
        yield f"This cleaning left out {counted(len(cleaning.left_out), 'sample')}."


def _left_out(dataset: Dataset) -> Iterator[str]:
    leaves = dataset.tree.leaves()
    if off := [leaf.name for leaf in leaves if not leaf.enabled]:
        yield f"{counted(len(off), 'class was', 'classes were')} left out ({listed(off)})."
    for leaf in leaves:
        if leaf.enabled and len(leaf.labels) > 1:
            yield f"The class {leaf.name} merged the labels {listed(leaf.labels)}."
    if dataset.unlabelled:
        yield f"{counted(dataset.unlabelled, dataset.noun)} without a label took no part."
    if dataset.skipped:
        reasons = listed(dict.fromkeys(item.reason.rstrip(".") for item in dataset.skipped), 3)
        yield f"On reading, {_were(len(dataset.skipped), 'item')} skipped ({reasons})."
    if rows := [f"{cause}: {count:,}" for cause, count in dataset.removed.items() if count]:
        yield f"Rows were left out on reading ({'; '.join(rows)})."
    if ranges := str(dataset.resolved_settings.get("ranges", "")):
        each = ("{} from {} to {}".format(*part.rsplit(":", 2)) for part in ranges.split(",") if part.strip())
        yield f"Only rows with {listed(each, 32)} were used."


def _independence(result: RunResult) -> list[str]:
    """That nothing was learned from the test samples, or else what was."""
    claim = "all that the method learned or tuned came from the training part alone."
    said = [found.text for found in score_cautions(result)]
    return [*said, f"Apart from that, {claim}"] if leaks(result) else [claim.capitalize(), *said]


def _data(dataset: Dataset) -> str:
    settings, clock = dataset.resolved_settings, dataset.base_units.time
    how = []
    if sources := {sample.piece.source for sample in dataset.samples if sample.piece and sample.label}:
        cut = f"cut from {counted(len(sources), dataset.source_noun)}"
        if "tile" in settings:
            how.append(f"{settings['tile']} pixels square and {cut}")
        elif dataset.kind == "images":
            how.append(cut)
        else:
            window, hop = float(settings["window"]), float(settings.get("hop", settings["window"]))
            how.append(f"{time_text(window, clock)} long and {cut}, one every {time_text(hop, clock)}")
    if "step" in settings:
        how.append(f"resampled to steps of {time_text(float(settings['step']), clock)}")
    if settings.get("smooth"):
        how.append(f"averaged over {time_text(float(settings['smooth']), clock)}")
    if "spine" in settings:
        how.append(f"measured for posture along the points {str(settings['spine']).replace(',', ', ')}")
    if channels := own_channels(settings):
        how.append(f"read in the channels {listed(channel.name for channel in channels)}")
    elif "colour" in settings:
        how.append(f"read in {settings['colour']}")
    if "size" in settings:
        how.append(f"resized to {settings['size']} pixels on the longest side")
    counts = dataset.counts()
    sizes = [counts[name] for name in dataset.classes]
    each = ", ".join(f"{name}: {counts[name]:,}" for name in dataset.classes)
    if len(set(sizes)) == 1 or len(sizes) > 12:
        each = " to ".join(f"{size:,}" for size in dict.fromkeys((min(sizes), max(sizes)))) + " in each"
    read = f" They were {', '.join(how)}." if how else ""
    if formulas := [f"{name} = {text}" for name, text in named_formulas(settings)]:
        read += f" Further dimensions were computed, where finite, as {listed(formulas, 64)}."
    return f"The data set “{dataset.name}” held {dataset.size_in_words} ({each}).{read}"


def _plan(run: FinishedRun, dataset: Dataset) -> Iterator[str]:
    result = run.result
    if result.description.test:
        tested = counted(len(set(result.decisions.sample.tolist())), dataset.noun)
        yield f"All the data trained the method, and it was tested on {plan_name(result)} of {tested}."
    else:
        whole = result.description.split.startswith(("grouped", "sources"))
        kept = ", so that none was on both sides of a split" if whole else ""
        yield f"The method was tested by {plan_name(result)}{kept}."
    yield from (found.text for found in result.diagnostics if found.code in _OF_THE_PLAN)
    if (dataset.truth != dataset.targets).any():
        use = "were used for training" if result.description.test else "neither trained nor tested"
        yield f"The samples that a model labelled {use}."


def _alarm(result: RunResult) -> str:
    if not (good := result.description.normal):
        return ""
    share = FALSE_ALARMS.read(result.description.settings)
    return (
        f" “{good.name}” was the normal class. The threshold for an alarm was set on held-out training "
        f"samples of it, for at most {share:.0%} false alarms. The AUC has Newcombe's score interval."
    )


def _score(result: RunResult) -> str:
    splits = len(result.train_sizes)
    over = "averaged over the splits" if result.repeated else "over the pooled folds"
    allowed = ["the luck of training"] * (splits > 1)
    allowed += ["errors shared within groups"] * (result.groups is not None)
    return (
        f"The score was balanced accuracy, the mean recall of the classes{f', {over}' * (splits > 1)}; "
        f"chance is {score_text(result.chance)}. Its 95% interval was Wilson's score interval for a mean "
        f"of rates{', allowing for ' * bool(allowed)}{' and for '.join(allowed)}.{_alarm(result)}"
    )
