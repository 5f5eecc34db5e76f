"""Which images are masks of others, and whether they show objects or the truth about where."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from klgui.data.images.decoding import UnusableImageError
from klgui.data.images.masks import as_parts, values_of
from klgui.data.plan import MaskValues

T = TypeVar("T")

_WORD = r"(?:cp_|first|gt_?)?(?:masks?|seg(?:mentation)?s?|gt|labels?|labelids|annotations?|anno|trimaps?)"
_AFFIX = re.compile(rf"[ ._-]{_WORD}(?:[ _-]?\d{{1,2}})?$|^{_WORD}[ _-]|_?mask$", re.IGNORECASE)
_FOLDER = re.compile(rf"(?i)(?<![a-z])(?:{_WORD}|ground[ _-]?truths?)(?![a-z])|segmentation|masks$")
_FLAT = 0.8  # of the pixels are like their neighbours
_SMALLEST_OBJECT = 0.02  # of its image. Smaller marks are defects.


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    return items[:: len(items) // most + 1]


def nearest(path: Path, others: Sequence[Path]) -> Path:
    """Of files with the same name, the one that shares most folders with it."""
    return max(others, key=lambda other: len({*other.parts} & {*path.parts}))


def by_stem(paths: Iterable[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in paths:
        found.setdefault(path.stem.casefold(), []).append(path)
    return found


def find_masks(images: Sequence[Path], root: Path) -> dict[Path, Path | None]:
    """Each mask with its photo. Names propose them, and the pixels of a few decide for all named alike."""
    parents = {path.parts[:-1] for path in images}
    folders = {own: _FOLDER.search("/".join(own[len(root.parts) :])) for own in parents}
    marked: dict[tuple[str, str], list[Path]] = {}
    for path in images:
        folder, affix = folders[path.parts[:-1]], _AFFIX.search(path.stem)
        word = re.sub(r"[\W\d_]", "", affix[0].casefold()) if affix else ""
        marked.setdefault((folder[0].casefold() if folder else "", word), []).append(path)
    photos = by_stem(marked.pop(("", ""), []))
    found: dict[Path, Path | None] = {}
    for (_, affixed), paths in marked.items():
        stems = {path: _AFFIX.sub("", path.stem).casefold() for path in paths}
        pairs = {p: nearest(p, photos[stem]) if stem in photos else None for p, stem in stems.items()}
        found |= pairs if _are_masks(pairs, bool(affixed)) else {}
    twins: dict[tuple[str, str], dict[Path, Path | None]] = {}  # the same name under two endings
    for same in (own for own in photos.values() if len(own) > 1):
        first: dict[Path, Path] = {}
        for path in same:
            if (other := first.setdefault(path.parent, path)) != path:
                twins.setdefault((path.suffix, other.suffix), {})[path] = other
                twins.setdefault((other.suffix, path.suffix), {})[other] = path
    return found | next((pairs for pairs in twins.values() if _are_masks(pairs, False)), {})


def _are_masks(pairs: Mapping[Path, Path | None], named_so: bool) -> bool:
    votes = []
    for mask, photo in spread([(mask, photo) for mask, photo in pairs.items() if photo], 8):
        with suppress(UnusableImageError):
            own, other = values_of(mask), values_of(photo)
            unlike = named_so or _flatness(own) > _flatness(other) or own.min() == 0 < other.min()
            votes.append(own.shape == other.shape and _flatness(own) > _FLAT and unlike)
    return 2 * sum(votes) > len(votes) and 2 * sum(map(bool, pairs.values())) >= len(pairs)


def _flatness(values: np.ndarray) -> float:
    return float((np.diff(values) == 0).mean()) if values.shape[1] > 1 else 0.0


def _looked_at(masks: Iterable[Path]) -> list[np.ndarray]:
    found = []
    for path in masks:
        with suppress(UnusableImageError):
            found.append(values_of(path))
    return found


def mask_values(masks: Sequence[Path]) -> MaskValues:
    """The background lies along the edges. Without parts, each value numbers an object."""
    some = _looked_at(spread(masks, 40))
    edges = Counter(value for own in some for value in np.r_[own[0], own[-1], own[:, 0], own[:, -1]].tolist())
    background = 0 if 0 in edges or not edges else edges.most_common(1)[0][0]
    counts = Counter[int]()
    numbered: list[int] = []  # the objects of each mask; 0 where its values do not count them
    for own in some:
        # Only values that fill an area count, and not those of a soft edge.
        inner = own[1:, 1:][(own[1:, 1:] == own[:-1, 1:]) & (own[1:, 1:] == own[1:, :-1])]
        values, sizes = np.unique(inner[inner != background], return_counts=True)
        counts.update(dict(zip(values.tolist(), sizes.tolist(), strict=True)))
        numbered += [len(values) if values[-1] <= 2 * len(values) else 0] if len(values) else []
    many = numbered and (np.median(numbered) > 4 or (len(set(numbered)) > 2 and np.max(numbered) > 3))
    if many and all(numbered):
        return MaskValues(background)
    parts = sorted(value for value, size in counts.most_common(4) if size > 0.03 * counts.total())
    beside = Counter(v for own in some for v in own[:, 1:][own[:, :-1] == background].tolist())
    return MaskValues(background, tuple(sorted(parts, key=lambda value: -beside[value])) or (255,))


def likely_use(masks_by_class: Mapping[str, Sequence[Path | None]], known: MaskValues) -> str:
    """A mask that is empty for a class, or has a value for each, would give the class away."""
    shares = []
    for masks in spread(list(masks_by_class.values()), 20):
        some = spread(masks, max(40 // len(masks_by_class), 4))
        own = [as_parts(values, known) for values in _looked_at(filter(None, some))]
        sizes = [np.bincount(parts.ravel(), minlength=len(known.parts) + 1)[1:] / parts.size for parts in own]
        if 4 * sum(bool(size.all()) for size in sizes) < 3 * len(some):
            return "where"
        shares += [size.sum() for size in sizes]
    return "parts" if np.quantile(shares, 0.15) > _SMALLEST_OBJECT else "where"
