"""Each dimension's share of a decision: the head's own account, or else found by changing the bag."""

from klgui.classifiers.contributions import Contributions
from klgui.classifiers.one_class import OneClassHead
from klgui.core.progress import Progress
from klgui.exploration.explanations.case import PredictionTrace
from klgui.exploration.explanations.swaps import swap_effects


def dimension_contributions(trace: PredictionTrace, progress: Progress) -> Contributions:
    """In the unit of the head's margin, which for most heads is the winner's log odds."""
    if own := trace.head.dimension_contributions(trace.question, progress):
        return own
    encoders = trace.case.encoders
    if isinstance(trace.head, OneClassHead):
        reason = "It goes by the most unusual place, so no dimension has a share."
    elif not any(encoder.uses_bag for encoder in encoders):
        reason = "It compares whole images pixel by pixel, so no dimension has a share."
    elif encoders[0].extractor.on_images and len(encoders) > 1:
        reason = "Its views measure different things, so the shares are by view."
    elif trace.case.training_part is None:
        reason = "For this method, the dimensions' shares need the training samples."
    else:
        note = "Approximate: the lead that is lost when a dimension takes training samples' values."
        return Contributions.of(*swap_effects(trace, progress), False, note)
    return Contributions.of((), (), False, reason)
