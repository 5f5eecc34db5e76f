import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
README = DOCS.parent / "README.md"


def test_every_picture_is_small_shown_and_drawn_by_the_script():
    pages = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    script = (DOCS / "pictures/make.py").read_text(encoding="utf-8")
    sizes = {file.stem: file.stat().st_size for file in DOCS.glob("pictures/*.png")}
    assert set(sizes) == set(re.findall(r"\(pictures/(\w+)\.png\)", pages))
    assert set(sizes) == set(re.findall(r'take\("(\w+)"', script))
    assert max(sizes.values()) <= 200_000


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [README, *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", README.read_text(encoding="utf-8")))
    assert listed == {page.name for page in DOCS.glob("*.md")}
