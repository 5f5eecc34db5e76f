"""A simulated concourse: people cross it alone, as colleagues or as couples."""

import numpy as np

from klgui.core.diagnostics import note
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.demos.pairs import RELATIONS, STEP, walks
from klgui.data.import_log import ImportLog
from klgui.data.labelling import Labelling
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.samples import Sample
from klgui.data.tracks.raw import RawTrack
from klgui.data.tracks.resampling import Timing, resample_all

TITLE = "A crowd (simulated)"
COUNTS = {"alone": 100, "colleagues": 40, "couples": 40}
SECONDS = 240

_NOTE = (
    "This crowd is simulated: the walks of the demo of pairs, laid across one square, and some walk alone."
)


def build(source: DataSource, progress: Progress) -> Dataset:
    random, people = np.random.default_rng(2009), []
    for relation, count in COUNTS.items():
        for walk in walks(RELATIONS.get(relation, RELATIONS["friends"]), random)[:count]:
            assert walk.height is not None
            position = walk.position - walk.position.mean((0, 1)) + random.uniform(-5, 5, 2)
            time = walk.time + STEP * random.integers(round(SECONDS / STEP))
            for member in range(1 if relation == "alone" else 2):
                people.append((relation, RawTrack(time, position[:, member].T, walk.height[:, member], STEP)))
    people.sort(key=lambda person: person[1].time[0])
    tracks = {str(number): [track] for number, (_, track) in enumerate(people, 1)}
    made = resample_all(tracks, Timing(STEP, STEP, 0.0, None), True, ImportLog(), progress)
    return Dataset(
        name=TITLE,
        kind="tracks",
        samples=tuple(
            Sample(name, made[name], {"relation": own[0]} if own[0] != "alone" else {})
            for name, own in zip(tracks, people, strict=True)
        ),
        plan=ImportPlan(source, "tracks", resolved={"step": STEP}),
        default_labelling=Labelling("relation"),
        import_diagnostics=(note("simulated", _NOTE),),
    )
