"""The records that both projects and models hold, by the tags that files give them."""

from klgui.classifiers.model import Branching
from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption, UseSplit
from klgui.data.cleaning import Cleaning
from klgui.data.dataset import DataSource, Dimension
from klgui.data.labelling import Labelling
from klgui.data.plan import ImportPlan, Layout, SheetPlan
from klgui.data.tree import ClassTree
from klgui.evaluation.description import RunDescription
from klgui.features.extractor import Extractor
from klgui.storage.codec import Table

COMMON: Table = {
    "source": DataSource,
    "plan": ImportPlan,
    "layout": Layout,
    "sheet": SheetPlan,
    "diagnostic": Diagnostic,
    "set-option": SetOption,
    "choose-column": ChooseColumn,
    "use-split": UseSplit,
    "dimension": Dimension,
    "class": ClassTree,
    "labelling": Labelling,
    "cleaning": Cleaning,
    "description": RunDescription,
    "branching": Branching,
    "extractor": Extractor,
}
