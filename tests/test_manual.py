import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def test_every_picture_is_small_shown_and_drawn_by_the_script():
    pages = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    script = (DOCS / "pictures/make.py").read_text(encoding="utf-8")
    sizes = {file.stem: file.stat().st_size for file in DOCS.glob("pictures/*.png")}
    assert set(sizes) == set(re.findall(r"\(pictures/(\w+)\.png\)", pages))
    assert set(sizes) == set(re.findall(r'take\("(\w+)"', script))
    assert max(sizes.values()) <= 200_000
