"""Every measure, by the family of densities that it compares and by name."""

from klgui.core.parameters import Parameter
from klgui.measures.closed_form import CLOSED_FORM_MEASURES
from klgui.measures.declaration import Measure, both_ways, reverse
from klgui.measures.histogram import HISTOGRAM_MEASURES
from klgui.measures.mixture import MIXTURE_KL

MEASURES = [*HISTOGRAM_MEASURES, MIXTURE_KL, *CLOSED_FORM_MEASURES]

DIRECTION = Parameter(
    "direction",
    "Direction",
    "KL(sample, class) ranks classes as maximum likelihood does; KL(class, sample) is ruled by empty bins.",
    "sample-class",
    ("sample-class", "class-sample", "symmetric"),
)


def measures_for(family: str) -> dict[str, Measure]:
    return {measure.name: measure for measure in MEASURES if measure.family == family}


def directed(measure: Measure, direction: str) -> Measure:
    """The measure with the sample as its first argument."""
    if measure.symmetric or direction == "sample-class":
        return measure
    return both_ways(measure) if direction == "symmetric" else reverse(measure)
