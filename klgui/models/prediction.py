"""New data through a trained model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from klgui.classifiers.alarm import anomalies
from klgui.classifiers.model import Prediction
from klgui.core.diagnostics import Diagnostic, note, warning
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.additions import name_under
from klgui.data.cleaning import Cleaning
from klgui.data.dataset import Dataset
from klgui.data.folders import readable
from klgui.data.labelling import CLASS_CODES, GROUP_CODES, MODEL, ORIGIN, USER, Labelling
from klgui.data.pieces.stretches import has_windows
from klgui.data.plan import DataSource
from klgui.data.samples import Dimension, Sample, Skipped
from klgui.data.settings import HOP
from klgui.evaluation.detection import peak_pixel
from klgui.features.batch import Batch
from klgui.features.cleaning import only_kept, with_edits
from klgui.features.extractor import has_time
from klgui.features.loading import lost_order, open_like
from klgui.features.measurements import is_outlined
from klgui.models.bouts import Bouts
from klgui.models.own_labels import Score, own_labels, with_sheet
from klgui.models.training import ModelBundle, fingerprints
from klgui.models.unknown import lighting_advice, with_none

# New files may store black and white in their own way, and a hop changes no window's content.
_FREE_SETTINGS = ("integer_range", "float_range", HOP.key)


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row for each sample of `dataset`."""

    dataset: Dataset
    classes: tuple[str, ...]
    labels: np.ndarray
    scores: np.ndarray  # (samples, classes)
    novelty_score: np.ndarray
    unknown: np.ndarray  # like none of the classes; `labels` still holds the nearest
    in_training: np.ndarray  # the model was trained on a sample with this very content
    own: Sequence[str]  # the data's own labels, as from `own_labels`
    advice: tuple[Diagnostic, ...]  # on why many samples are far
    bouts: Bouts | None = None  # where the samples are windows
    anomaly: np.ndarray | None = None  # where a class is marked as normal; above 0 is an alarm
    peaks: np.ndarray | None = None  # then, as in `Prediction`
    one_class: bool = False  # it learned from good samples alone, so being unlike them is no doubt
    corrections: Mapping[int, int] = field(default_factory=dict)  # the user's classes, by sample

    @property
    def confidence(self) -> np.ndarray:
        return self.scores[np.arange(len(self.labels)), self.labels]

    @property
    def far(self) -> np.ndarray:
        return self.novelty_score > 1

    @cached_property
    def doubted(self) -> np.ndarray:
        """Far or unknown. People are told of both as "none of these"."""
        return (self.far | self.unknown) & (not self.one_class)

    @property
    def answer_names(self) -> tuple[str, ...]:
        return with_none(self.classes)

    @cached_property
    def answers(self) -> np.ndarray:
        """Places among `answer_names`, with the user's corrections."""
        answers = np.where(self.doubted, len(self.classes), self.labels)
        answers[list(self.corrections)] = list(self.corrections.values())
        return answers

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.answers, minlength=len(self.answer_names))
        return dict(zip(self.answer_names, counts.tolist(), strict=True))

    @cached_property
    def score(self) -> Score | None:
        own = np.where(self.in_training, "", self.own)
        return Score.of(self.classes, own, self.labels, self.doubted)

    def for_study(self) -> tuple[dict[str, str], list[str]]:
        """A class by each sample's name, and the names whose class only the model gave.

        The user's word comes first, then the data's own. A doubted sample otherwise gets no class.
        """
        labels, guessed = {}, []
        for index, (sample, own) in enumerate(zip(self.dataset.samples, self.own, strict=True)):
            if own and index not in self.corrections:
                labels[sample.name] = own
            elif self.answers[index] < len(self.classes):
                labels[sample.name] = self.classes[self.answers[index]]
                guessed += [sample.name] * (index not in self.corrections)
        return labels, guessed

    def least_sure_first(self) -> np.ndarray:
        """Doubted samples lead, the far ones first, since their confidence says little."""
        return np.lexsort((self.confidence, ~self.far, ~self.doubted))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return (*self.dataset.diagnostics, *self._remarks())

    def _remarks(self) -> Iterator[Diagnostic]:
        yield from self.advice
        if self.far.mean() > 0.5 and not self.advice:
            # A few are foreign samples, but most are a mistake in the files
            cause = "lighting, subjects and scale" if self.dataset.kind == "images" else "units and columns"
            text = f"Most samples are unlike all the training data. Check that the {cause} are the same."
            yield warning("far_samples", text)
        if seen := int(self.in_training.sum()):
            yield warning(
                "training_samples",
                f"The model was trained on {seen:,} of these {counted(len(self.labels), 'sample')}. "
                "Its answers on them say nothing of how well it does on new ones.",
            )
        if count := int(self.doubted.sum()):
            yield note(
                "unknown_samples",
                f"{counted(count, 'sample is', 'samples are')} like none of the classes "
                f"({count / len(self.labels):.0%}). About 5% of those of known classes look so too.",
            )

    def records(self, not_sure: float = 0.0) -> list[dict[str, Any]]:
        confidence, far = self.confidence.tolist(), self.far.tolist()
        return [
            {
                "sample": sample.name,
                "label": self.classes[self.labels[index]],
                "scores": dict(zip(self.classes, self.scores[index].tolist(), strict=True)),
                "confidence": confidence[index],
                "not_sure": confidence[index] < not_sure,
                "far": far[index],
                "unknown": bool(self.unknown[index]),
                "in_training": bool(self.in_training[index]),
                **self._place(index),
                **self._alarm(index),
            }
            for index, sample in enumerate(self.dataset.samples)
        ]

    def rows(self, not_sure: float = 0.0) -> Iterator[list[object]]:
        """For a CSV file, header first."""
        dataset, scores = self.dataset, [f"score {name}" for name in self.classes]
        sides, peaks = ["left", "top", "right", "bottom"], ["peak_x", "peak_y"] * (dataset.kind == "images")
        keys = ["sample", "label", "confidence", "not_sure", "far", *scores, "unknown", "in_training", ORIGIN]
        if dataset.is_cut:
            keys += ["source", *(["start", "end", "smoothed"] if self.bouts else sides)]
        keys += [] if self.anomaly is None else ["anomaly", *peaks]
        units = dict.fromkeys(sides + peaks, "px") | dict.fromkeys(("start", "end"), dataset.base_units.time)
        header = [Dimension(key, units[key]).header() if key in units else key for key in keys]
        # The sheet can be joined to the data again, so no field takes the name of one of its own columns.
        yield [*header, *(f"field {name}" if name.casefold() in header else name for name in dataset.fields)]
        for index, record in enumerate(self.records(not_sure)):
            record |= zip(scores, record["scores"].values(), strict=True)
            record |= zip(sides, record.get("box", ()), strict=False)
            record |= zip(peaks, record.get("peak") or ("", ""), strict=False)
            record |= {key: "yes" if flag else "no" for key, flag in record.items() if isinstance(flag, bool)}
            record[ORIGIN] = MODEL
            if index in self.corrections:
                record |= {"label": self.classes[self.corrections[index]], ORIGIN: USER}
            fields = dataset.samples[index].fields
            yield [*(record[key] for key in keys), *(fields.get(name, "") for name in dataset.fields)]

    def _alarm(self, index: int) -> dict[str, Any]:
        if self.anomaly is None or self.peaks is None:
            return {}
        content, peak = self.dataset.samples[index].content, self.peaks[index]
        located = hasattr(content, "extent") and not np.isnan(peak).any()
        return {"anomaly": float(self.anomaly[index]), "peak": peak_pixel(content, peak) if located else None}

    def _place(self, index: int) -> dict[str, Any]:
        """Where a piece lies, and a window's label after smoothing."""
        piece = self.dataset.samples[index].piece
        if piece and self.bouts:
            smoothed = self.classes[self.bouts.nearest[index]]
            return {"source": piece.source, "start": piece.start, "end": piece.end, "smoothed": smoothed}
        return {"source": piece.source, "box": list(piece.box or ())} if piece else {}


def open_new(
    trained: ModelBundle,
    source: DataSource,
    progress: Progress,
    edits: Cleaning | None = None,
    excluded: Sequence[str] = (),
) -> Dataset:
    """Read and clean as the training data was.

    The source's own columns and settings say where its files differ. `edits` and `excluded` name its samples.
    """
    rules = trained.description.labelling.cleaning.rules()
    cleaning = rules.joined(edits or Cleaning())
    if cleaning.rules() != rules:
        text = "The model has fixed its rules of cleaning. To change them, train again."
        raise KlguiError(text, "unsuited_data")
    for key, value in source.settings.items():
        if trained.plan.resolved.get(key, value) != value and key not in _FREE_SETTINGS:
            raise KlguiError(
                f"The model was trained with {key}={trained.plan.resolved[key]}, and new data is read "
                f"in the same way. Leave out {key}={value}, or train again.",
                "unsuited_data",
            )
    dataset = open_like(structs.replace(source, labelled=False), trained.plan, trained.dimensions, progress)
    dataset = with_sheet(trained, source, _outlined_alike(trained, dataset), progress.silent())
    # What is said of labels and groups plays no part here.
    kept = (found for found in dataset.import_diagnostics if found.code not in (*CLASS_CODES, *GROUP_CODES))
    added = list(trained.diagnostics)
    if not has_time(dataset) and any(encoder.reads_order for encoder in trained.model.transformer.encoders):
        added.append(lost_order(dataset))
    dataset = replace(dataset, import_diagnostics=(*kept, *added))
    dataset = dataset.with_default_labelling(Labelling())
    if not cleaning and not excluded:
        return dataset
    return only_kept(with_edits(dataset, cleaning, excluded, progress.silent()))


def _outlined_alike(trained: ModelBundle, dataset: Dataset) -> Dataset:
    """A model that measured within masks cannot label an image that has none."""
    if not is_outlined(trained.plan.resolved):
        return dataset
    bare = [sample.name for sample in dataset.samples if not getattr(sample.content, "mask", None)]
    if len(bare) == len(dataset.samples):
        raise KlguiError(
            f"The model was trained on images with masks, and {dataset.name} has none. Open a folder that "
            "holds the images and their masks, or train again without masks.",
            "needs_masks",
        )
    skipped = (Skipped(name, "it has no mask, and the model was trained with masks") for name in bare)
    samples = tuple(sample for sample in dataset.samples if getattr(sample.content, "mask", None))
    return replace(dataset, samples=samples, skipped=(*dataset.skipped, *skipped))


def open_several(trained: ModelBundle, sources: Sequence[DataSource], progress: Progress) -> Dataset:
    """Files picked one by one, as one data set. Those that cannot be used are listed as skipped."""
    if len(sources) == 1:
        return open_new(trained, sources[0], progress)
    parts, samples, skipped = [], list[Sample](), list[Skipped]()
    wholes: dict[str, Sample] = {}
    for source in progress.each(sources):
        name = readable(Path(source.location).name)
        try:
            parts.append(part := open_new(trained, source, progress.silent()))
        except AmbiguousInputError:
            raise
        except KlguiError as error:
            skipped.append(Skipped(name, str(error)))
            continue
        samples += (name_under(name, sample) for sample in part.samples)
        wholes |= {one.name: one for one in (name_under(name, whole) for whole in part.sources.values())}
        skipped += part.skipped
    if not parts:
        raise KlguiError(skipped[0].reason, "unsuited_data")
    notes = tuple(dict.fromkeys(found for part in parts for found in part.import_diagnostics))
    files = {Path(one.location): "" for one in sources}
    files |= {path: own for part in parts for path, own in part.files.items()}
    joined = replace(parts[0], name="new", samples=tuple(samples), sources=wholes, files=files)
    return replace(joined, skipped=tuple(skipped), import_diagnostics=notes)


def predict_samples(
    trained: ModelBundle, dataset: Dataset, progress: Progress, alpha: float | None = None
) -> Predictions:
    """`dataset` comes from `open_new`. Windows also give bouts, which `alpha` smooths as in `Bouts.of`."""
    batch, classes = Batch.of_dataset(dataset), trained.model.classes
    predicting, profiling = progress.part(0, 1, "Labelling").parts(3, 1)
    model, novelty, detector = trained.model, trained.novelty, trained.unknown
    judged: list[np.ndarray] = []

    def judge(evidence: Any) -> None:
        if (found := detector.strangeness(model, evidence)) is not None:
            judged.append(found)

    made = model.predict(batch, predicting, observe=judge)
    labels, scores = _per_sample(made, len(batch))
    profiles = novelty.profiles_of(batch, profiling)
    unknown = detector.unknown(novelty, profiles, np.concatenate(judged) if judged else 0.0)
    known = trained.fingerprints
    seen = novelty.has_seen(profiles) if known is None else np.isin(fingerprints(batch), known)
    distances = novelty.novelty_score(profiles)
    odd = dataset.kind == "images" and np.mean(distances > 1) > 0.25
    advice = tuple(lighting_advice(novelty, batch, profiles)) if odd else ()
    own = own_labels(trained, dataset)
    found = Predictions(dataset, classes, labels, scores, distances, unknown & ~seen, seen, own, advice)
    if model.alarm:
        peaks = made.peaks[np.unique(made.owners, return_index=True)[1]]
        anomaly = anomalies(scores, model.alarm.normal, 1e-300)
        found = replace(found, anomaly=anomaly, peaks=peaks, one_class=trained.description.is_one_class)
    if has_windows(dataset):
        windows = classes, labels, scores, found.doubted, distances
        found = replace(found, bouts=Bouts.of(dataset, *windows, trained.mean_bout, alpha))
    return found


def _per_sample(made: Prediction, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Where every event is decided by itself, the events vote and their scores are averaged."""
    if np.array_equal(made.owners, np.arange(count)):
        return made.labels, made.scores
    votes, scores = np.zeros((2, count, made.scores.shape[1]))
    np.add.at(votes, (made.owners, made.labels), 1)
    np.add.at(scores, made.owners, made.scores)
    scores /= np.maximum(votes.sum(1, keepdims=True), 1)
    return (votes + scores / 2).argmax(1), scores
