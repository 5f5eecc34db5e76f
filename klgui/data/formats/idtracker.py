"""idtracker.ai's sessions. Its tables are ordinary ones, in folders of its own."""

from collections.abc import Sequence
from pathlib import Path

from klgui.data.formats.base import NO_SAMPLES, Format, Place


class IdTracker(Format):
    def place(self, path: Path) -> Place:
        """Its folders are session_NAME/trajectories/trajectories_csv."""
        if not path.name.startswith("trajectories"):
            return Place()
        above = path.parts[-2:-5:-1]
        own = next((count for count, name in enumerate(above) if not name.startswith("trajectories")), 0)
        return Place(own + 1 if own and above[own].startswith("session_") else 0)

    def companions(self, files: Sequence[Path]) -> dict[Path, str]:
        folders = {path.parent for path in files if path.name == "trajectories.csv"}
        others = (path for path in files if path.name in ("areas.csv", "id_probabilities.csv"))
        return {path: NO_SAMPLES for path in others if path.parent in folders}
