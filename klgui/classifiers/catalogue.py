"""Every classifier, by name."""

from klgui.classifiers.bayes import BAYES
from klgui.classifiers.likelihood import LIKELIHOOD
from klgui.classifiers.nearest_class import NEAREST_CLASS
from klgui.classifiers.neighbours import KNN
from klgui.classifiers.svm import SVM

CLASSIFIERS = {c.name: c for c in (SVM, KNN, NEAREST_CLASS, BAYES, LIKELIHOOD)}
