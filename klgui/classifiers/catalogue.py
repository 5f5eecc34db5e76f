"""Every classifier by name."""

from klgui.classifiers.bayes import BayesLearner
from klgui.classifiers.declaration import Learner
from klgui.classifiers.fusion import FusionLearner
from klgui.classifiers.likelihood import LikelihoodLearner
from klgui.classifiers.nearest_class import NearestClassLearner
from klgui.classifiers.one_class import OneClassLearner
from klgui.classifiers.pairwise import NeighboursLearner
from klgui.classifiers.recipe import ResolvedMethod
from klgui.classifiers.svm import SvmLearner
from klgui.classifiers.vote import VoteLearner

# Those that take one view of the data, and so can be chosen by the setting `classifier`.
_SINGLE = SvmLearner, NeighboursLearner, NearestClassLearner, BayesLearner, LikelihoodLearner, VoteLearner
CLASSIFIERS: dict[str, type[Learner]] = {learner.name: learner for learner in _SINGLE}
_ALL = CLASSIFIERS | {learner.name: learner for learner in (FusionLearner, OneClassLearner)}


def learner_from(method: ResolvedMethod) -> Learner:
    return _ALL[method.classifier](method)
