"""The third-party notices of the stand-alone app, made from the files that really go into it."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

HERE = Path(__file__).resolve().parent
_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice)[\w-]*(\.txt|\.md|\.rst|\.apache|\.bsd)?", re.I)


def notices(sources: Iterable[Path]) -> str:
    """`sources` are the bundled files, at their places on this system."""
    unclaimed, sections = {file.resolve() for file in sources}, {}
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        own = {Path(str(file.locate())).resolve() for file in package.files or ()}
        if own & unclaimed and package.name != "klgui":
            sections[f"{package.name} {package.version}"] = _about(package)
        unclaimed -= own
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    licence = next(file for place in places if (file := place / "LICENSE.txt").exists())
    sections[f"Python {platform.python_version()}"] = _text(licence)
    python = Path(sysconfig.get_path("stdlib")).resolve()
    libraries = [f for f in unclaimed if {".so", ".dll", ".dylib"} & set(f.suffixes)]
    sections |= _system_sections(sorted(file for file in libraries if not file.is_relative_to(python)))
    sections |= {file.stem: _text(file) for file in sorted((HERE / "licences").glob("*GPL*"))}
    parts = (f"{'=' * 78}\n{title}\n{'=' * 78}\n\n{text}" for title, text in sections.items())
    return "\n\n".join([_text(HERE / "licences" / "preamble.txt"), *parts]) + "\n"


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip("\n")


def _about(package: Distribution) -> str:
    facts = package.metadata
    classifiers = [line for line in facts.get_all("Classifier", []) if line.startswith("License ::")]
    licence = facts.get("License-Expression") or facts.get("License") or "; ".join(classifiers)
    lines = [f"Licence: {licence or 'see below'}", *facts.get_all("Home-page", [])]
    lines += facts.get_all("Project-URL", [])
    for file in package.files or ():
        if _LICENCE_FILE.fullmatch(file.name) or (file.parent.name == "licenses" and file.suffix != ".py"):
            lines += ["", f"--- {file}", _text(Path(str(file.locate())))]
    if components := sorted(set(_components(package))):
        lines += ["", "--- What the wheel is built from; the app may hold only a part", *components]
    return "\n".join(lines)


def _components(package: Distribution) -> Iterator[str]:
    """What a wheel's bill of materials says is compiled into it."""
    for file in package.files or ():
        if file.parent.name == "sboms" and file.suffix == ".json":
            for part in json.loads(file.read_text()).get("components", ()):
                terms = (
                    each.get("expression") or each["license"].get("id") for each in part.get("licenses", ())
                )
                if licence := ", ".join(filter(None, terms)):
                    yield f"{part['name']} {part.get('version', '')}: {licence}"


def _system_sections(libraries: list[Path]) -> dict[str, str]:
    """Debian's family keeps each package's terms in one known place. Any other library is only named."""
    sections, others = {}, []
    for library in libraries:
        if owner := _debian_owner(library):
            sections[f"{owner} (system library)"] = _text(
                Path("/usr/share/doc", owner.split()[0], "copyright")
            )
        elif "python" not in library.name.lower():
            others.append(library.name)
    if others:
        print(f"Add the licences of these to the notices yourself: {', '.join(others)}", file=sys.stderr)
        sections["Other libraries of the system that built the app"] = "\n".join(others)
    return sections


def _debian_owner(library: Path) -> str:
    """The name and version of the package, or nothing."""
    if not shutil.which("dpkg-query"):
        return ""
    # By its end, since a package may list it under /lib or under /usr/lib.
    pattern = f"*/{library.parent.name}/{library.name}"
    found = subprocess.run(["dpkg-query", "-S", pattern], capture_output=True, text=True).stdout
    if not found:
        return ""
    query = ["dpkg-query", "-W", "-f=${Package} ${Version}", found.split(": ")[0]]
    return subprocess.check_output(query, text=True)
