"""Every density, by name."""

from klgui.densities.embedding import EMBEDDING
from klgui.densities.fisher import FISHER, TOP
from klgui.densities.histogram import HISTOGRAM, JOINT_HISTOGRAM
from klgui.densities.holistic import HOLISTIC
from klgui.densities.local_windows import LOCAL_WINDOWS
from klgui.densities.mixture import MIXTURE
from klgui.densities.parametric import GAUSSIAN, PRODUCT
from klgui.densities.ranks import RANKS
from klgui.densities.series import SERIES
from klgui.densities.typical_windows import TYPICAL_WINDOWS

_DISTRIBUTIONS = HISTOGRAM, JOINT_HISTOGRAM, GAUSSIAN, PRODUCT, MIXTURE
_DESCRIPTIONS = FISHER, TOP, HOLISTIC, SERIES, TYPICAL_WINDOWS, EMBEDDING, RANKS, LOCAL_WINDOWS
DENSITIES = {density.name: density for density in (*_DISTRIBUTIONS, *_DESCRIPTIONS)}
