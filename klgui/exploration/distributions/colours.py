"""The colours of A and B."""

import math
from itertools import count, islice

from klgui.core.palette import class_colour
from klgui.data.tree import ClassTree

_CANDIDATES = 3  # unused colours; the one least like the class's is taken


def side_colours(
    tree: ClassTree, a: ClassTree | None, b: ClassTree | None, samples: tuple[bool, bool] = (False, False)
) -> tuple[int, int]:
    """Places in the palette for two classes or parents, or for `samples` of those classes.

    Where both would have one colour, a class keeps it. A sample or a parent takes one that no class has.
    """
    first, second = (_own(node) for node in (a, b))
    if first != second:
        return first, second
    taken = {first, *(leaf.colour for leaf in tree.leaves())}
    free = islice((place for place in count() if place not in taken), _CANDIDATES)
    spare = max(free, key=lambda place: math.dist(_rgb(place), _rgb(first)))
    claims = [
        0 if single or node is None else 1 + node.is_leaf
        for node, single in zip((a, b), samples, strict=True)
    ]
    return (first, spare) if claims[0] >= claims[1] else (spare, second)


def _rgb(place: int) -> bytes:
    return bytes.fromhex(class_colour(place)[1:])


def _own(node: ClassTree | None) -> int:
    leaves = node.leaves() if node else []
    return next((leaf.colour for leaf in sorted(leaves, key=lambda leaf: not leaf.enabled)), 0)
