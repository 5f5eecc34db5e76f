"""Every classifier by name."""

from klgui.classifiers.bayes import BAYES
from klgui.classifiers.declaration import Classifier, Learner
from klgui.classifiers.fusion import FUSION
from klgui.classifiers.likelihood import LIKELIHOOD
from klgui.classifiers.nearest_class import NEAREST_CLASS
from klgui.classifiers.one_class import ONE_CLASS
from klgui.classifiers.pairwise import KNN
from klgui.classifiers.recipe import ResolvedMethod
from klgui.classifiers.svm import SVM
from klgui.classifiers.vote import VOTE

# Those that take one view of the data, and so can be chosen by the setting `classifier`.
CLASSIFIERS = {c.name: c for c in (SVM, KNN, NEAREST_CLASS, BAYES, LIKELIHOOD, VOTE)}


def classifier_of(method: ResolvedMethod) -> Classifier:
    return {FUSION.name: FUSION, ONE_CLASS.name: ONE_CLASS, **CLASSIFIERS}[method.classifier]


def learner_from(method: ResolvedMethod) -> Learner:
    return classifier_of(method).learner(method)
