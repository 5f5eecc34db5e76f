"""Facts about whole samples, from outside their content: folders, file names, sidecars and sheets.

A reader lists its samples as entries. This package fills in their fields, and proposes which field is the
class and which the group.
"""

from klgui.data.labels.entries import Entry
from klgui.data.labels.proposal import Proposal, Surroundings, describe_images, propose

__all__ = ["Entry", "Proposal", "Surroundings", "describe_images", "propose"]
