"""An image as the pretrained network describes it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from klgui.core import cache
from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, parallel_map
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.data.images.channels import as_rgb
from klgui.densities.encoder import Density, Encoder, Training
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.pixels import decoded
from klgui.features.pretrained import weights
from klgui.features.pretrained.network import WIDTH, load_network, prepared

_TOGETHER = 4  # images in one pass, for products large enough to run at full speed
_SAVED_EVERY = 1024  # images, so that a cancelled run loses little


class Embeddings(Encoder, frozen=True, eq=False):
    """The class token beside the mean patch token, each of length 1."""

    shared = True
    uses_bag = False

    source: str  # the setting `pretrained`
    sha256: str  # of the weights

    @property
    def shape(self) -> tuple[int, ...]:
        return (2 * WIDTH,)

    @property
    def key(self) -> str:
        return cache.digest("embeddings", self.sha256, sorted(self.extractor.settings.items()))

    def encode_content(self, content: Picture) -> np.ndarray:
        return self._embedded([content], Progress())[0]

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        """Cached by each image's content, so a new photo in a folder costs only its own pass."""
        pictures = [batch.contents[index] for index in batch.indices]
        if batch.key is None:
            return self._embedded(pictures, progress)
        wanted = {picture.digest: picture for picture in pictures}
        known = self._cached(wanted)
        missing = [digest for digest in wanted if digest not in known]
        chunks = [missing[chunk] for chunk in blocks(len(missing), _SAVED_EVERY)]
        for chunk, step in zip(chunks, progress.parts(*map(len, chunks)), strict=True):
            known.update(zip(chunk, self._embedded([wanted[digest] for digest in chunk], step), strict=True))
            for shard in _shards(chunk):
                digests = [digest for digest in known if digest[0] == shard]
                rows = np.array([known[digest] for digest in digests])
                cache.store(self.key + shard, {"digests": np.array(digests), "rows": rows})
        return np.array([known[picture.digest] for picture in pictures])

    def _cached(self, digests: Iterable[str]) -> dict[str, np.ndarray]:
        entries = filter(None, (cache.load(self.key + shard) for shard in _shards(digests)))
        return {
            str(d): row for entry in entries for d, row in zip(entry["digests"], entry["rows"], strict=True)
        }

    def weights_file(self, progress: Progress) -> Path:
        if self.sha256 != weights.SHA256:
            text = f"The model was trained with other weights than those of {weights.NAME}. Train it again."
            raise KlguiError(text, "other_weights")
        # A model's folder may not exist on this computer, and any checked copy serves as well.
        return weights.locate(self.source if Path(self.source).exists() else weights.NAME, progress)

    def _embedded(self, pictures: Sequence[Picture], progress: Progress) -> np.ndarray:
        network = load_network(self.weights_file(progress.part(0, 0)))

        def embed(block: slice) -> np.ndarray:
            images = [
                prepared(as_rgb(decoded(picture, self.extractor.settings))) for picture in pictures[block]
            ]
            tokens = network.embed(np.array(images))
            return (tokens / np.linalg.norm(tokens, axis=2, keepdims=True)).reshape(len(images), -1)

        return np.vstack(parallel_map(embed, blocks(len(pictures), _TOGETHER), progress))


def _shards(digests: Iterable[str]) -> set[str]:
    """One file for all images would be rewritten whole, and one for each would flood the folder."""
    return {digest[0] for digest in digests}


def _fit(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> Embeddings:
    source = weights.PRETRAINED.read(settings) or weights.NAME
    path = weights.locate(source, progress)
    return Embeddings(
        extractor, weights.NAME if weights.is_named(source) else str(path.absolute()), weights.SHA256
    )


EMBEDDING = Density(
    "pretrained",
    "A pretrained network's description",
    "No bag: 768 numbers from a network that has seen many photos. It needs a download of 88 MB.",
    "vector",
    _fit,
    (weights.PRETRAINED,),
    image_feature="pixels",
    only_feature="pixels",
    kinds=("images",),
)
