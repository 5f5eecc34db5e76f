"""Writes tests/storage/version4, as make_version2.py does for its version.

Run from the project's root: python -m tests.storage.make_version4
With the argument `names`, only the list of stored names is written.
"""

import sys
from pathlib import Path

from tests.storage import make_version2, make_version3

FOLDER = Path(__file__).resolve().parent / "version4"

if __name__ == "__main__":
    if sys.argv[1:] == ["names"]:
        make_version2.write_names(FOLDER)
    else:
        make_version2.write(4, FOLDER, make_version3.MODELS, make_version3.write_project)
