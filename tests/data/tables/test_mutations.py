"""Whatever is done to a table, the outcome is a data set or a clear error."""

import random

import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.plan import DataSource
from klgui.data.preview import preview
from klgui.data.samples import Motion
from klgui.features.motion import observe

TABLES = [
    ("sample,label,time,x,y", "{s},{c},{i},{v},{i}.5"),
    ("sample;label;member;time;x;y;height", "{c};{c};{s};{i};{v},5;{i};1,7"),
    ("id\tclass\ttimestamp\tlon\tlat", "{s}\t{c}\t13/02/2024 10:0{i}\t{v}\t{i}"),
    ("sample label a b", "{s} {c} {v} {i}"),
]
JUNK = [
    '"',
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    " ",
    "\0",
    "NA",
    "1e308",
    "1e25",
    "-",
    "é",
    "\ufeff",
    "#",
    "/",
    ":",
    "x",
    "9" * 30,
]


def mutated(seed):
    chance = random.Random(seed)
    header, row = chance.choice(TABLES)
    lines = [
        header,
        *(row.format(s=s, c=s % 2, i=i, v=i * s) for s in range(4) for i in range(chance.randint(1, 6))),
    ]
    for _ in range(chance.randint(1, 5)):
        at = chance.choice([0, chance.randrange(len(lines))])
        line = lines[at]
        cut = chance.randint(0, len(line))
        lines[at] = chance.choice(
            [
                line[:cut] + chance.choice(JUNK) + line[cut:],
                line[:cut] + chance.choice(JUNK) + line[cut + 2 :],
                line[:cut],
                line + "\n" + chance.choice(lines),
            ]
        )
    data = bytearray("\n".join(lines).encode(chance.choice(["utf-8", "utf-8", "utf-16"])))
    if data and chance.random() < 0.2:
        data[chance.randrange(len(data))] = chance.randrange(256)
    return bytes(data[: chance.randint(0, len(data))] if chance.random() < 0.1 else data)


@pytest.mark.filterwarnings("error")
def test_data_set_or_clear_error(write, read):
    opened = 0
    for seed in range(60):
        path = write("t.csv", mutated(seed))
        if seed % 4 == 0:
            result = preview(path, DataSource(str(path)), Progress())
            assert result.problem or result.dataset.samples, seed
        try:
            dataset = read(path)
        except KlguiError as error:
            said = [error.diagnostic]
        else:
            opened, said = opened + 1, dataset.diagnostics
            assert len({sample.name for sample in dataset.samples}) == len(dataset.samples) > 0, seed
            for content in (sample.content for sample in dataset.samples):
                values = observe(content) if isinstance(content, Motion) else content.values
                assert np.isfinite(values).any(), seed
                assert not np.isinf(values).any(), seed
        assert not any(one.code == "bad_input" or "--" in one.text for one in said), seed
    # Most of the damage is to single rows, which is no reason to refuse a table.
    assert opened >= 27
