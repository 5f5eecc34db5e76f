"""Every classifier by name, and whether stored records still mean what they did."""

from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from klgui.classifiers.bayes import BAYES
from klgui.classifiers.declaration import Classifier, Learner
from klgui.classifiers.fusion import FUSION
from klgui.classifiers.likelihood import LIKELIHOOD
from klgui.classifiers.nearest_class import NEAREST_CLASS
from klgui.classifiers.neighbours import KNN
from klgui.classifiers.recipe import ResolvedMethod
from klgui.classifiers.svm import SVM
from klgui.classifiers.vote import VOTE
from klgui.densities.catalogue import DENSITIES
from klgui.features.extractor import FEATURES
from klgui.measures.catalogue import MEASURES

# Those that take one view of the data, and so can be chosen by the setting `classifier`.
CLASSIFIERS = {c.name: c for c in (SVM, KNN, NEAREST_CLASS, BAYES, LIKELIHOOD, VOTE)}


def classifier_of(method: ResolvedMethod) -> Classifier:
    return FUSION if method.classifier == FUSION.name else CLASSIFIERS[method.classifier]


def learner_from(method: ResolvedMethod) -> Learner:
    return classifier_of(method).learner(method)


def changed_parts(record: Struct) -> list[str]:
    """The parts of a resolved method or a model that this version computes otherwise, or lacks.

    Each is named like "the feature dct". Empty means that the record can be used.
    """
    today: dict[tuple[str, ...], int] = {
        **{("feature", f.name): f.revision for f in FEATURES.values()},
        **{("density", d.name): d.revision for d in DENSITIES.values()},
        **{("measure", m.family, m.name): m.revision for m in MEASURES},
        **{("classifier", c.name): c.revision for c in (*CLASSIFIERS.values(), FUSION)},
    }
    changed = (part for part, revision in _revisions(record) if today.get(part) != revision)
    return sorted({f"the {part[0]} {part[-1]}" for part in changed})


def _revisions(value: Any) -> list[tuple[tuple[str, ...], int]]:
    own = list(value.revisions().items()) if hasattr(value, "revisions") else []
    inner = astuple(value) if isinstance(value, Struct) else value if isinstance(value, tuple) else ()
    return own + [found for item in inner for found in _revisions(item)]
