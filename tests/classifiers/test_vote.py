import numpy as np
import pytest
from scipy.spatial.distance import cdist

from klgui.classifiers.vote import MOST_LEAD, MOST_LOSS
from klgui.core.progress import Progress
from klgui.data.images.pictures import ArrayPicture
from klgui.evaluation.run import Trial
from klgui.exploration.explanations.case import Refit
from klgui.exploration.explanations.why import explain
from klgui.features.occlusion import Occluded
from tests.synthetic import described, evaluated, made, stripes


@pytest.fixture
def photos(tmp_path):
    return stripes(tmp_path, side=32)


def test_votes_are_bounded_log_distances_to_the_nearest_typical_window(photos):
    trial = Trial.of(described(photos, "kl-vote", centres=16), photos, Progress())
    head = trial.fit(0, Progress()).stages[0].head
    windows = head.encoder.extractor.bag(photos.samples[0].content)[::7]
    windows += (
        np.random.default_rng(0).normal(0, 60, windows.shape) * np.linspace(0, 2, len(windows))[:, None]
    )
    costs = np.log(
        100 + np.array([cdist(windows, centres, "sqeuclidean").min(1) for centres in head.centres]).T
    )
    free = np.sort(costs)[:, [1]] - costs
    assert free.max() > MOST_LEAD > np.sort(free)[:, -1].min()
    np.testing.assert_allclose(head.votes(windows), free.clip(-MOST_LOSS, MOST_LEAD), atol=2e-3)


@pytest.mark.parametrize("occluder", ["black", "grey", "texture"])
def test_it_survives_a_hidden_part(occluder, photos):
    result = evaluated(photos, "kl-vote", hierarchical=True, centres=32, occlusion=0.3, occluder=occluder)
    assert result.balanced_accuracy == 1


def test_occluders_hide_the_same_place_with_their_own_ink():
    picture = ArrayPicture(np.full((20, 20), 7, np.uint8))
    black, grey, texture = (
        Occluded(picture, 0.25, 0, ink).pixels(None, False) for ink in ("black", "grey", "texture")
    )
    hidden = black == 0
    assert hidden.sum() == 100 and ((grey == 128) == hidden).all() and ((texture != 7) == hidden).all()
    assert texture[hidden].std() > 40


def test_flat_images_are_told_by_their_flat_windows():
    pictures = [ArrayPicture(np.full((12, 12), 40 + 120 * (n % 2) + n, np.uint8)) for n in range(8)]
    dataset = made("images", pictures, list("abababab"), resolved_settings={"colour": "grey"})
    assert evaluated(dataset, "kl-vote").balanced_accuracy == 1


def test_it_is_unsure_where_the_labels_mean_nothing():
    random = np.random.default_rng(0)
    pictures = [ArrayPicture(random.integers(0, 255, (12, 12), np.uint8)) for _ in range(80)]
    dataset = made("images", pictures, list("ab" * 40), resolved_settings={"colour": "grey"})
    assert evaluated(dataset, "kl-vote").decisions.confidence.mean() < 0.7


def test_the_map_shows_which_windows_voted_for_what():
    random, (down, across) = np.random.default_rng(0), np.indices((32, 32))

    def waves(axis):
        return (128 + 80 * np.sin(axis + random.normal()) + random.normal(0, 4, axis.shape)).astype(np.uint8)

    images = [waves(axis) for axis in (down, across) for _ in range(4)]
    images[3][:, 20:] = waves(across)[:, 20:]
    dataset = made(
        "images", list(map(ArrayPicture, images)), list("aaaabbbb"), resolved_settings={"colour": "grey"}
    )
    result = evaluated(dataset, "kl-vote", "views:2")
    case = Refit.of(result, 0, dataset, Progress()).case(int(np.flatnonzero(result.decisions.sample == 3)[0]))
    pulls = list(explain(case, Progress()))[-1].pulls
    assert (pulls.voted[4:-4, 4:12] == 0).all() and (pulls.voted[4:-4, 26:30] == 1).all()
    assert pulls.values[:, :12].mean() > 0 > pulls.values[:, 26:].mean()


def test_real_objects_are_recognised_with_three_tenths_hidden(real_data, tmp_path):
    from tests.storage.examples import opened

    for path in (real_data / "coil-100").iterdir():
        name, _, angle = path.stem.partition("__")
        if int(name[3:]) <= 10 and int(angle) % 30 == 0:
            (tmp_path / path.name).symlink_to(path)
    objects = opened(tmp_path, settings={"colour": "grey", "size": 64})
    votes, whole = (evaluated(objects, name, "views:6", occlusion=0.3) for name in ("kl-vote", "rbf-svm"))
    assert votes.balanced_accuracy > max(0.8, whole.balanced_accuracy + 0.2)
