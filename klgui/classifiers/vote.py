"""Each window of an image votes for the class that holds the most similar ones.

The mean log distance to a class's nearest window estimates KL from the image to the class (Boiman et al.
2008). Bounding what one window can add or take keeps a hidden part from outvoting the rest.
"""

from typing import cast

import numpy as np

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import (
    ClassifierCost,
    DecisionHead,
    NodeProblem,
    Question,
    Size,
    WindowVotes,
)
from klgui.classifiers.likelihood import BagLearner, BagTransformer
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.densities.typical_windows import NOISE, TypicalWindows
from klgui.features.batch import Batch, evenly

VOTERS = 400  # windows of an image; overlapping ones repeat each other
# In nats against a window's second choice: the most that its first gains, and that any other loses.
MOST_LEAD, MOST_LOSS = 0.5, 1.0
_CALIBRATING = 200  # images
_MOST_IMAGES = 200  # of a class, that its typical windows are drawn from
_BLOCK_VALUES = 2**19  # distances at a time, which stay in the processor's cache


class VoteHead(DecisionHead, frozen=True, eq=False):
    encoder: TypicalWindows
    centres: np.ndarray  # (choices, centres, dimensions)
    sharpness: float

    def votes(self, windows: np.ndarray) -> np.ndarray:
        """Shape (windows, choices): each window's support in nats, from -MOST_LOSS to MOST_LEAD."""
        choices, count, width = self.centres.shape
        rows = np.vstack([windows.T, np.ones(len(windows))], dtype=np.float32)
        squares = np.empty((choices, len(windows)), np.float32)
        for block in blocks(choices, _BLOCK_VALUES // (count * max(len(windows), 1))):
            centres = self.centres[block].reshape(-1, width)
            lifted = np.column_stack([-2 * centres, np.vecdot(centres, centres)])
            squares[block] = (lifted @ rows).reshape(len(centres) // count, count, -1).min(1)
        costs = np.log(NOISE + np.maximum(squares + np.vecdot(windows, windows), 0)).T
        return np.clip(np.partition(costs, 1)[:, [1]] - costs, -MOST_LOSS, MOST_LEAD)

    def support(self, batch: Batch, progress: Progress) -> np.ndarray:
        """Shape (samples, choices): the mean vote of each image's windows."""

        def mean(bag: np.ndarray) -> np.ndarray:
            places = self._voters(bag)
            return self.votes(bag[places]).sum(0) / max(len(places), 1)

        return np.array(batch.map_bags(self.encoder.extractor, mean, progress), float)

    def scores(self, evidence: Batch, progress: Progress) -> np.ndarray:
        return softmax(self.sharpness * self.support(evidence, progress))

    def window_votes(self, question: Question) -> WindowVotes:
        extractor = self.encoder.extractor
        bag, corners = extractor.bag(question.content), extractor.corners(question.content)
        assert corners is not None
        places = self._voters(bag)
        return WindowVotes(corners[places], self.sharpness * self.votes(bag[places]))

    def _voters(self, bag: np.ndarray) -> np.ndarray:
        places = self.encoder.informative_rows(bag)
        return places[evenly(len(places), VOTERS)]


class VoteLearner(BagLearner):
    name = "vote"
    title = "Windows vote"
    sentence = "Each window votes for the class that holds the most similar ones, and none outvotes the rest."
    densities = ("typical-windows",)
    uses_measure = False

    def cost(self, size: Size) -> ClassifierCost:
        fitted, voters = min(size.rows * size.train / size.classes, 8192), min(size.rows, VOTERS)
        each_class = 0.008 * fitted + (0.015 + 3e-4 * voters) * (size.test + _CALIBRATING)
        return ClassifierCost(size.classes * each_class)

    def fit_head(
        self, transformer: BagTransformer, evidence: Batch, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        encoder = cast(TypicalWindows, transformer.encoder)
        batch, held = evidence.take(problem.rows), _held_out(problem)
        fitting, calibrating = progress.parts(2, 1)

        def centres(choice: int) -> np.ndarray:
            """Of all the choice's images, and of those that are not held out."""
            members = np.flatnonzero(problem.targets == choice)
            members = members[evenly(len(members), _MOST_IMAGES)]
            windows = encoder.windows_of(batch.take(members), progress.silent())
            rest = [rows for rows, out in zip(windows, held[members], strict=True) if not out]
            return np.array([encoder.centres(windows), encoder.centres(rest or windows)])

        whole, partial = np.array(parallel_map(centres, range(problem.count), fitting)).swapaxes(0, 1)
        # An image finds its own windows among the centres, so only others show how sure to be.
        judges = np.flatnonzero(held)
        judges = judges[evenly(len(judges), _CALIBRATING)]
        sharpness = 1.0
        if len(judges):
            support = VoteHead(encoder, partial, 1.0).support(batch.take(judges), calibrating)
            sharpness = fit_sharpness(support, problem.targets[judges], problem.weights[judges]).sharpness
        return VoteHead(encoder, np.ascontiguousarray(whole), sharpness)


def _held_out(problem: NodeProblem) -> np.ndarray:
    """Every third group of each choice, or every third sample, starting with its second."""
    units = np.arange(len(problem.rows)) if problem.groups is None else problem.groups
    held = np.zeros(len(units), bool)
    for choice in range(problem.count):
        members = problem.targets == choice
        held[members] = np.unique(units[members], return_inverse=True)[1] % 3 == 1
    return held
