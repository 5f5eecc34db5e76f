"""Which samples, and which parts of a sample, have values in a range of one dimension."""

import math
from dataclasses import dataclass

import numpy as np

from klgui.core.progress import Progress
from klgui.data.images.channels import as_rgb
from klgui.exploration.distributions.summary import Summary
from klgui.features.pixels import decoded, mean_over_squares


@dataclass(frozen=True)
class ValueRange:
    dimension: int
    low: float
    high: float

    def holds(self, summary: Summary, bag: np.ndarray) -> np.ndarray:
        """For each row. As with the end bins, a span that reaches an end takes in all beyond it."""
        first, last = summary.ranges[self.dimension]
        values = bag[:, self.dimension]
        low, high = -math.inf if self.low <= first else self.low, math.inf if self.high >= last else self.high
        return (values >= low) & (values <= high)


def samples_within(
    summary: Summary, members: np.ndarray, span: ValueRange, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Those with any value in the span, and the share of their values that is; the fullest first."""

    def share(bag: np.ndarray) -> float:
        return span.holds(summary, bag).sum() / max(np.count_nonzero(~np.isnan(bag[:, span.dimension])), 1)

    shares = np.array(summary.batch.at(members).map_bags(summary.extractor, share, progress))
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    return members[order], shares[order]


def rows_within(summary: Summary, index: int, span: ValueRange) -> np.ndarray:
    """For each moment of a track or row of a table, whether it lies in the span."""
    bag, kept = summary.extractor.bag_and_rows(summary.batch.contents[index])
    inside = np.zeros(len(kept), bool)
    inside[kept] = span.holds(summary, bag)
    return inside


def lit_image(summary: Summary, index: int, span: ValueRange | None) -> np.ndarray:
    """The image as it was measured, dimmed except under the pixels or windows in the span."""
    picture = summary.batch.contents[index]
    pixels = as_rgb(decoded(picture, summary.extractor.settings))
    corners = summary.extractor.corners(picture) if span else None
    if span is None or corners is None:
        return pixels
    # Windows overlap, so a pixel is as bright as the share of its windows that are in the span.
    light = np.sqrt(mean_over_squares(corners, rows_within(summary, index, span)[:, None], pixels.shape))
    glow = 0.6 * pixels + 0.4 * np.array([255.0, 214.0, 60.0])
    return light * glow + (1 - light) * 0.35 * pixels
