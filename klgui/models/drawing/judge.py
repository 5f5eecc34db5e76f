"""A model trained on the open data, and its answer on a drawing with the divergences from every class."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Motion, Picture
from klgui.data.field_choice import require_classes
from klgui.densities.histogram import SMOOTHING, Histograms, pooled, shares
from klgui.evaluation.description import RunDescription
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES, shares_for
from klgui.exploration.explanations.neighbours import Profile
from klgui.features.batch import Batch
from klgui.features.selection import DIMENSIONS
from klgui.measures.declaration import Context
from klgui.models.drawing.forms import LARGEST_SIDE, Drawing, InkForm, PathForm
from klgui.models.training import ModelBundle, train

NOT_DRAWABLE = "not_drawable"


@dataclass(frozen=True, eq=False)
class Verdict:
    content: Picture | Motion  # the drawing as the model saw it
    scores: np.ndarray  # of each class
    far: bool  # from all the training samples, so that the scores say little
    profiles: tuple[Profile, ...]  # against the two best classes
    divergences: dict[str, np.ndarray]  # by measure: from each class, summed over the profiles

    @property
    def ranks(self) -> list[int]:
        return np.argsort(-self.scores, kind="stable").tolist()


@dataclass(frozen=True, eq=False)
class Judge:
    trained: ModelBundle
    form: InkForm | PathForm
    edges: tuple[np.ndarray, ...]
    pooled: np.ndarray  # (classes, all bins): the training samples' counts

    @classmethod
    def of(cls, dataset: Dataset, progress: Progress) -> Judge:
        """Images get the automatic method. Paths get nearest class by KL, which suits a narrow sample."""
        require_classes(dataset)
        form: InkForm | PathForm | None = None
        if dataset.kind != "table":
            form = InkForm.of(dataset) if dataset.kind == "images" else PathForm.of(dataset)
        if form is None:
            raise KlguiError(
                f"{dataset.name} cannot be drawn. Drawing needs tracks or pairs that move, or grey images of "
                f"marks on a plain ground, all of one size and at most {LARGEST_SIDE} pixels a side.",
                NOT_DRAWABLE,
            )
        settings: dict[str, Value] = {}
        if isinstance(form, PathForm):
            settings[DIMENSIONS.key] = ",".join(dimension.name for dimension in form.dimensions)
        method, (training, counting) = "kl" if settings else "auto", progress.parts(9, 1)
        description = RunDescription(dataset.source, dataset.labelling, method, settings)
        trained, used = train(description, dataset, training), np.flatnonzero(dataset.targets >= 0).tolist()
        contents = [dataset.samples[index].content for index in used]
        counts = np.array([_counts(trained, form, content) for content in counting.each(contents)])
        histograms = cast(Histograms, trained.model.transformer.histograms)
        edges = form.edges if isinstance(form, InkForm) else histograms.edges
        sizes, targets = [len(own) - 1 for own in edges], dataset.targets[used]
        classes = [pooled(counts[targets == target], sizes) for target in range(len(dataset.classes))]
        return cls(trained, form, edges, np.array(classes))

    def verdict(self, drawing: Drawing, progress: Progress) -> Verdict | None:
        """None while there is too little of it, or nothing within the data's range filters."""
        content = self.form.content(drawing) if drawing.strokes else None
        if content is None or not (counts := _counts(self.trained, self.form, content)).any():
            return None
        batch, novelty = Batch.of([content], remember=False), self.trained.novelty
        scores = self.trained.model.predict(batch, progress.silent()).scores[0]
        far = novelty.novelty_score(novelty.profiles_of(batch, progress.silent()))[0] > 1
        best, profiles = np.argsort(-scores, kind="stable")[:2], []
        divergences = {name: np.zeros(len(scores)) for name in HEADLINE}
        parts = pairwise(np.cumsum([0, *(len(edges) - 1 for edges in self.edges)]))
        for dimension, edges, (first, last) in zip(self.form.dimensions, self.edges, parts, strict=True):
            own, classes = counts[None, first:last], self.pooled[:, first:last]
            profiles.append(Profile(dimension, edges, shares(own)[0], shares(classes[best])))
            for name, total in divergences.items():
                others = shares_for(MEASURES[name], classes, SMOOTHING.default)
                total += MEASURES[name].matrix(shares(own), others, Context({}, edges))[0]
        return Verdict(content, scores, bool(far), tuple(profiles), divergences)


def _counts(trained: ModelBundle, form: InkForm | PathForm, content: Any) -> np.ndarray:
    if isinstance(form, InkForm):
        return form.counts(content)
    return trained.model.transformer.encoders[0].encode_content(content).astype(float)
