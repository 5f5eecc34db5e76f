"""What can be checked here of Windows and macOS: that wheels exist for them, and mypy's view of the code.

.venv/bin/python packaging/other_systems.py
"""

import os
import subprocess
import sys

from launch import ROOT, say

WINDOWS, INTEL_MAC, ARM_MAC = "x86_64-pc-windows-msvc", "x86_64-apple-darwin", "aarch64-apple-darwin"
TESTED, NETWORK = ("--constraints", "constraints.txt"), ("--extra", "pretrained")
# The system, the version of macOS, and what the launcher must be able to install there.
INSTALLS = [
    (WINDOWS, "", (*TESTED, *NETWORK)),
    (ARM_MAC, "14", (*TESTED, *NETWORK)),
    (INTEL_MAC, "14", TESTED),
    (ARM_MAC, "13", ()),
    (INTEL_MAC, "13", ()),
]


def passes(title: str, *command: str, **variables: str) -> bool:
    environment = os.environ | variables
    done = subprocess.run([sys.executable, "-m", *command], cwd=ROOT, env=environment, capture_output=True)
    said = (done.stdout + done.stderr).decode(errors="replace")
    say(f"{title}: failed\n{said}" if done.returncode else f"{title}: passed")
    return not done.returncode


def has_wheels(system: str, macos: str, options: tuple[str, ...], python: str) -> bool:
    target = ("--python-platform", system, "--python-version", python, "--python", sys.executable)
    command = ("uv", "pip", "compile", "-q", "pyproject.toml", "--only-binary", ":all:", *target, *options)
    variables = {"MACOSX_DEPLOYMENT_TARGET": macos or "14", "UV_SYSTEM_CERTS": "1", "UV_HTTP_RETRIES": "6"}
    return passes(
        " ".join(["Wheels for", system, *macos.split(), "Python", python, *options]), *command, **variables
    )


if __name__ == "__main__":
    outcomes = [has_wheels(*install, python) for install in INSTALLS for python in ("3.11", "3.14")]
    outcomes += [
        passes(f"mypy for {system}", "mypy", "--platform", system, "--cache-dir", f".mypy_cache/{system}")
        for system in ("win32", "darwin")
    ]
    sys.exit(not all(outcomes))
