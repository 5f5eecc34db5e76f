"""Who moves with whom, on simulated crowds and on the ETH and UCY scenes."""

from itertools import combinations

import numpy as np
import pytest


def crowd(seed=0, sizes=(1,) * 40 + (2,) * 15 + (3,) * 3, frames=400):
    """Rows of id, frame, x and y; and the true pairs."""
    random, rows, truth, count = np.random.default_rng(seed), [], set(), 0
    for size in sizes:
        steps, heading = np.arange(40), np.exp(2j * np.pi * random.random())
        path = complex(*random.uniform(-6, 6, 2)) + (steps - 20) * random.uniform(0.35, 0.6) * heading
        start, ids = random.integers(frames), range(count, count := count + size)
        for place, who in enumerate(ids):
            own = path + 0.7j * place * heading + random.normal(0, 0.03, (40, 2)) @ [1, 1j]
            rows += [
                (who, start + step, point.real, point.imag) for step, point in zip(steps, own, strict=True)
            ]
        truth |= {(str(a), str(b)) for a, b in combinations(ids, 2)}
    return np.array(rows), truth


def written(path, rows, header="id,frame,x,y"):
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, rows, "%.12g", ",", header=header, comments="")
    return path


def pairs_of(found):
    return {tuple(pair["members"]) for pair in found["pairs"]}


def f1(found, truth):
    return 2 * len(found & truth) / (len(found) + len(truth))


def test_pairs_and_groups_are_found_in_any_unit(tmp_path, call):
    rows, truth = crowd()
    found = call("together", written(tmp_path / "a.csv", rows))
    assert f1(pairs_of(found), truth) > 0.95 and {pair["source"] for pair in found["pairs"]} == {"a.csv"}
    assert pairs_of(found) == {
        pair for group in found["groups"] for pair in combinations(group["members"], 2)
    }
    assert sum(len(group["members"]) == 3 for group in found["groups"]) >= 3
    scaled = call("together", written(tmp_path / "b.csv", rows * [1, 7, 850, 850] + [0, 1e6, 5000, 0]))
    assert pairs_of(scaled) == pairs_of(found)


@pytest.mark.parametrize("seed", range(4))
def test_strangers_are_no_pairs(tmp_path, call, seed):
    assert len(call("together", written(tmp_path / "a.csv", crowd(seed, (1,) * 100)[0]))["pairs"]) <= 1


def test_fish_that_are_in_view_throughout(tmp_path, call):
    random = np.random.default_rng(0)
    paths = np.sin(
        np.linspace(0, 1, 600)[:, None, None, None] * random.uniform(5, 30, (12, 2, 3))
        + random.uniform(0, 7, (12, 2, 3))
    )
    paths = 100 * paths.sum(3)
    paths[:, [1, 3]] = paths[:, [0, 2]] + 15 + random.normal(0, 1, (600, 2, 2))
    rows = [(fish, frame, *paths[frame, fish]) for fish in range(12) for frame in range(600)]
    assert pairs_of(call("together", written(tmp_path / "tank.csv", rows))) == {("0", "1"), ("2", "3")}


def test_files_are_scenes_of_their_own(tmp_path, call):
    rows, _ = crowd()
    for name in ("monday", "tuesday"):  # the same walks, which would be perfect pairs
        written(tmp_path / "days" / f"{name}.csv", rows)
    found, alone = (
        call("together", path)["pairs"] for path in (tmp_path / "days", tmp_path / "days/monday.csv")
    )
    assert [pair for pair in found if pair["source"] == "monday.csv"] == alone and len(found) == 2 * len(
        alone
    )


@pytest.mark.parametrize("geographic", [False, True])
def test_the_output_opens_as_pairs_with_their_true_distance(tmp_path, call, geographic):
    rows, _ = crowd()
    metres = np.radians(1) * 6_371_008.8
    rows = rows / [1, 1, metres / 2, metres] + [0, 0, 10, 60] if geographic else rows
    data = written(
        tmp_path / "a.csv", rows, "id,time (s),lon,lat" if geographic else "id,time (s),x (m),y (m)"
    )
    found = call("together", data, "--output", tmp_path / "pairs.csv")
    pairs = call("samples", tmp_path / "pairs.csv")["samples"]
    assert sorted(one["sample"] for one in pairs) == sorted("+".join(pair) for pair in pairs_of(found))
    assert np.median([one["summary"]["mean_distance"] for one in pairs]) == pytest.approx(0.7, abs=0.02)
    assert len({one["group"] for one in pairs}) == len(found["groups"])
    call("together", data, "--output", data, status=2)
    assert data.read_text().startswith("id")


def test_tracks_that_never_meet_and_images_are_refused(tmp_path, call):
    rows = [(who, 50 * who + step, step, who) for who in range(4) for step in range(20)]
    assert "at the same time" in call("together", written(tmp_path / "a.csv", rows), status=2)
    assert "needs whole, single tracks" in call("together", "demo:digits", status=2)


def test_the_published_scenes(real_data, call):
    scores = []
    for scene in sorted((real_data / "eth-ucy").iterdir()):
        groups = (
            sorted(set(line.split()), key=int) for line in (scene / "groups.txt").read_text().splitlines()
        )
        truth = {pair for group in groups for pair in combinations(group, 2)}
        scores.append(f1(pairs_of(call("together", scene)), truth))
    assert np.mean(scores) >= 0.83
