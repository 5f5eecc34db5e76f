"""Memory limits: control groups by mock files, and a process's own on a child."""

import subprocess
import sys

import numpy as np
import pytest

from klgui.core.headroom import headroom

MB = 2**20
ONE, TWO = "sys/fs/cgroup/memory", "sys/fs/cgroup"
UNLIMITED = 2**63 - 4096


@pytest.mark.parametrize(
    ("own", "files", "megabytes"),
    [
        ("0::/", {f"{TWO}/memory.max": 90 * MB, f"{TWO}/memory.current": 60 * MB}, 30),
        (
            "0::/user/job",  # the tighter limit is a parent's, and cached files give way
            {
                f"{TWO}/user/job/memory.max": "max",
                f"{TWO}/user/job/memory.current": MB,
                f"{TWO}/user/memory.max": 90 * MB,
                f"{TWO}/user/memory.current": 80 * MB,
                f"{TWO}/user/memory.stat": f"anon {70 * MB}\nactive_file {4 * MB}\ninactive_file {6 * MB}",
            },
            20,
        ),
        (
            "5:cpu:/other\n4:memory:/docker/abc\n0::/",  # a container sees its own group at the top
            {
                f"{ONE}/memory.limit_in_bytes": 90 * MB,
                f"{ONE}/memory.usage_in_bytes": 50 * MB,
                f"{ONE}/memory.stat": f"inactive_file 1\ntotal_inactive_file {5 * MB}",
            },
            45,
        ),
        ("0::/", {f"{TWO}/memory.max": 10 * MB, f"{TWO}/memory.current": 11 * MB}, 0),
        ("4:memory:/", {f"{ONE}/memory.limit_in_bytes": UNLIMITED, f"{ONE}/memory.usage_in_bytes": MB}, None),
        (None, {}, None),
    ],
)
def test_a_containers_limit_counts(tmp_path, own, files, megabytes):
    for name, text in ({"proc/self/cgroup": own, **files} if own else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    room = headroom(tmp_path)
    assert 100 * MB < room < UNLIMITED / 2 if megabytes is None else room == megabytes * MB


# The child gets 1.2 GB beyond what it has taken, since that differs with the number of cores.
LIMITED = """
import resource, sys, psutil, scipy.linalg
from klgui.cli.main import run_command
used = psutil.Process().memory_info()
kind, taken = {"-d": (resource.RLIMIT_DATA, used.data), "-v": (resource.RLIMIT_AS, used.vms)}[sys.argv[1]]
resource.setrlimit(kind, (taken + 1200 * 2**20,) * 2)
sys.exit(run_command(sys.argv[2:], None))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize("limit", ["-d", "-v"])
def test_under_ulimit_what_cannot_fit_is_refused_and_the_rest_runs(tmp_path, limit):
    values = np.random.default_rng(0).normal(size=16_000)
    rows = (f"{place // 2},{'ab'[place // 2 % 2]},{value:.4f}\n" for place, value in enumerate(values))
    (tmp_path / "many.csv").write_text("sample,label,value\n" + "".join(rows))
    words = ["run", tmp_path / "many.csv", "--method", "emd-svm", "--method", "emd", "--set", "kernel=exact"]
    words += ["--split", "holdout:0.9x1", "--jobs", "1"]
    done = subprocess.run([sys.executable, "-c", LIMITED, limit, *words], capture_output=True, text=True)
    assert done.returncode == 2 and "Nearest class, earth mover's: rows are the truth" in done.stdout
    assert "SVM on 7,200 training samples needs about" in done.stderr and "Traceback" not in done.stderr
