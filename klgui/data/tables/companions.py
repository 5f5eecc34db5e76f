"""Tables that a tool writes beside its data. Read as samples, they would be noise or count twice."""

from collections.abc import Sequence
from pathlib import Path

_NO_SAMPLES = "it is not a table of samples"
_IDTRACKER_TABLE, _IDTRACKER_OTHERS = "trajectories.csv", ("areas.csv", "id_probabilities.csv")


def companions(files: Sequence[Path], revision: int) -> dict[Path, str]:
    """Each with the reason for passing over it."""
    if revision == 1:
        return {}
    # What phyphox writes about the phone.
    found = {
        p: _NO_SAMPLES for p in files if p.name in ("device.csv", "time.csv") and p.parent.name == "meta"
    }
    if revision == 2:
        return found
    present = set(files)
    for path in files:
        if path.name in _IDTRACKER_OTHERS and path.with_name(_IDTRACKER_TABLE) in present:
            found[path] = _NO_SAMPLES
        elif "DLC" in path.name and path.with_name(f"{path.stem}_filtered{path.suffix}") in present:
            found[path] = "DeepLabCut's filtered table of the same video is read in its place"
    return found


def idtracker_folders(path: Path) -> int:
    """How many folders above the file are the tool's: session_NAME/trajectories/trajectories_csv."""
    above = list(path.parts[:-1])
    if not (path.name.startswith("trajectories") and any(name.startswith("session_") for name in above[-3:])):
        return 0
    own = 0
    while above[-1 - own].startswith("trajectories"):
        own += 1
    return own + 1 if own and above[-1 - own].startswith("session_") else 0
