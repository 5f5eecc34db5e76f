"""Why this sample? The whole explanation, a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from klgui.classifiers.declaration import Contributions
from klgui.classifiers.one_class import OneClassHead
from klgui.core.parallel import single_threaded_blas
from klgui.core.progress import Progress
from klgui.core.text import called
from klgui.data.dataset import Picture
from klgui.exploration.explanations.case import ExplanationInput, PredictionTrace, trace_prediction
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.neighbours import Nearest, Profile, nearest, profiles
from klgui.exploration.explanations.saliency import DecodedPicture, PullMap, pull_map, shown_pixels
from klgui.exploration.explanations.swaps import Timing, swap_effects, timing


@dataclass(frozen=True, eq=False)
class Explanation:
    """A part is None until it is ready, and stays so where it has no meaning."""

    trace: PredictionTrace
    pixels: np.ndarray | None = None
    pulls: PullMap | None = None
    shares: Contributions | None = None
    views: Contributions | None = None
    profiles: tuple[Profile, ...] = ()
    timing: Timing | None = None
    nearest: Nearest | None = None
    complete: bool = False

    @property
    def ranked_profiles(self) -> list[Profile]:
        """Those with the largest share first."""
        ranks = {part: rank for rank, part in enumerate(self.shares.parts if self.shares else ())}
        return sorted(self.profiles, key=lambda profile: ranks.get(profile.dimension, len(ranks)))

    def sentence(self, per_second: float = 1.0, unit: str = "s") -> str:
        """Times are given in the `unit`."""
        trace, case = self.trace, self.trace.case
        answer, score = called(case.model.classes[trace.predicted]), percent(trace.scores[trace.predicted])
        if case.truth is None:
            words = [f"Classified as {answer}, {score} sure."]
        elif case.truth == trace.predicted:
            words = [f"Rightly classified as {answer}, {score} sure."]
        else:
            truth = called(case.model.classes[case.truth])
            words = [f"It is {truth}, but was classified as {answer}, {score} sure."]
        if trace.departs:
            words.insert(0, "The rebuilt model answers otherwise than the run did, so run it again.")
        (winner, rival), step = map(called, trace.pair.names), trace.step
        if len(case.model.stages) > 1:
            on_path = any(step is passed for passed in trace.path)
            verb = "chose" if on_path else "was not reached, but would choose"
            words.append(f"Stage {step.stage + 1} {verb} {winner} over {rival}.")
        elif not trace.mistaken:
            words.append(f"The runner-up was {rival}.")
        if trace.mistaken and step.right != trace.pair.rival:
            words.append("The true class had no training sample.")
        shares = self.shares if self.shares and self.shares.titles else self.views
        if shares and shares.values.max() > 0:
            words.append(f"The strongest pull to {winner}: {shares.titles[shares.values.argmax()]}.")
        if self.timing:
            words.append(self.timing.sentence(per_second, unit))
        return " ".join(words)


def explain(case: ExplanationInput, progress: Progress) -> Iterator[Explanation]:
    """Each item holds all that is known so far, the quick parts first."""
    quiet = progress.silent()
    with single_threaded_blas():
        found = Explanation(trace_prediction(case, quiet))
        trace = found.trace
        if case.encoders[0].extractor.on_images:
            picture = DecodedPicture(cast(Picture, case.sample.content))
            yield (found := replace(found, pixels=shown_pixels(trace, picture)))
            yield (found := replace(found, pulls=pull_map(trace, picture, quiet)))
        views = trace.head.view_contributions(trace.question, quiet)
        found = replace(found, views=views, profiles=tuple(profiles(trace, quiet)))
        if found.pixels is not None:
            yield found
        yield (found := replace(found, shares=dimension_contributions(trace, quiet)))
        yield replace(found, timing=timing(trace, quiet), nearest=nearest(trace, quiet), complete=True)


def dimension_contributions(trace: PredictionTrace, progress: Progress) -> Contributions:
    """The head's own, or else by changing the bag. In its margin's unit, mostly the winner's log odds."""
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
