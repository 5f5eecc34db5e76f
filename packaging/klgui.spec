# What goes into the stand-alone app. build.py runs this, with klgui installed.

import re
import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from klgui import __version__
from klgui.storage.container import SUFFIXES

HERE, WORK = Path(SPECPATH), Path(workpath)
ICON = HERE.parent / "resources" / "icons" / "klgui.svg"
sys.path.insert(0, str(HERE))
from build import C_COMPILER
from icu import write_library
from notices import notices

UNUSED_MODULES = [
    *(f"PySide6.Qt{part}" for part in ("DBus", "Network", "PrintSupport", "Test", "UiTools")),
    *("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"),  # see frozen.py
    *("pydoc_data", "PIL._imagingtk", "scipy.signal", "scipy.io._fast_matrix_market._fmm_core"),
    *("pyqtgraph.examples", "pyqtgraph.opengl", "readline", "setuptools", "sqlite3", "tkinter"),
    *("hf_xet", "huggingface_hub.cli", "imageio", "networkx", "onnx.reference", "pygments", "rich"),
    *(f"skimage.{part}" for part in ("data", "feature", "filters.rank", "future", "graph", "io", "metrics")),
    *(f"skimage.{part}" for part in ("registration", "restoration", "segmentation")),
]
# Those that a TIFF or a PNG can call for.
CODECS = (
    *("ccitt", "deflate", "imcd", "jpeg2k", "jpeg8", "jpegsof3", "jpegxl", "jpegxr", "lerc", "ljpeg"),
    *("lzma", "png", "shared", "shared_cython", "webp", "zlib", "zstd"),
)
# Imported by name or on first use; the first three by DuckDB's compiled part.
IMPORTED_LATE = [
    *("decimal", "numpy.ma", "uuid", "fitdecode", "h5py", "yaml"),
    *(f"imagecodecs._{codec}" for codec in CODECS),
    *collect_submodules("pydicom.pixels"),
    *collect_submodules("skimage.measure", lambda name: ".tests" not in name),
]
# Every desktop has these, and they must match its own C library, graphics driver, fonts and message bus.
SYSTEM_LIBRARIES = {
    *("libstdc++", "libgcc_s", "libmvec", "libX11", "libX11-xcb", "libglib-2.0", "libgthread-2.0", "libpcre2-8"),
    *("libfontconfig", "libfreetype", "libpng16", "libbrotlidec", "libbrotlicommon", "libdbus-1"),
    *("libsystemd", "libcap", "libgcrypt", "libgpg-error", "liblz4", "libzstd"),
}


def is_used(name):
    path = Path(name)
    if path.parts[:2] == ("sklearn", "datasets"):
        return path.name == "digits.csv.gz" or path.suffix in (".so", ".pyd")
    if path.parts[:2] == ("matplotlib", "mpl-data"):
        spare = path.name.startswith(("STIX", "cm", "DejaVuSerif", "DejaVuSansMono")) or "Oblique.ttf" in name
        return not spare and not {"images", "sample_data"} & set(path.parts)
    if path.name.startswith(("libonnxruntime.", "onnxruntime.dll")):  # for C; Python's module has it all
        return False
    if path.suffix in (".pyx", ".pxd", ".pxi", ".tp", ".cpp", ".h", ".c"):  # what is already compiled
        return False
    return not {"translations", "peegee", "maps"} & set(path.parts) and name.partition(".so")[0] not in SYSTEM_LIBRARIES


def lightened(name, source, kind):
    """A file as it goes into the app: without x265, and on Linux without unused tables and symbols."""
    made = WORK / "light" / name
    made.parent.mkdir(parents=True, exist_ok=True)
    if kind == "BINARY" and made.name.startswith("libx265"):
        build = re.search(r"(?:\.so\.|5[.-])(\d{3})\b", made.name)[1]
        subprocess.check_call([C_COMPILER, "-shared", f"-DBUILD={build}", "-o", made, HERE / "no_x265.c"])
    elif kind == "BINARY" and made.name.startswith("libicudata.so"):
        write_library(Path(source), made, C_COMPILER)
    # Stripping breaks a library that its wheel has relinked, and Qt's are to stay as they are.
    elif sys.platform == "linux" and kind in ("BINARY", "EXTENSION") and not re.search(r"\.libs|Side6(?!.*libicu)", name):
        subprocess.check_call(["strip", "-o", made, source])
    else:
        return name, source, kind
    return name, str(made), kind


def icon_picture():
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    image.save(str(WORK / "klgui.png"))
    return str(WORK / "klgui.png")


found = Analysis(
    [str(HERE / "frozen.py")],
    hiddenimports=["klgui.resources", *IMPORTED_LATE],
    datas=collect_data_files("klgui.resources")
    + collect_data_files("skimage", includes=["**/*.pyi"])  # it finds its modules by these
    + collect_data_files("sklearn.datasets", includes=["data/digits.csv.gz"]),
    # Figures are drawn without a window, so matplotlib needs no backend but these.
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
    hookspath=[str(HERE / "hooks")],
    excludes=UNUSED_MODULES,
    optimize=2,
)
files = [entry for entry in found.binaries + found.datas if is_used(entry[0])]
sources = [Path(source) for _, source, kind in files + found.pure + found.scripts if kind != "SYMLINK"]
papers = [WORK / "THIRD-PARTY-NOTICES.txt", HERE.parent / "LICENSE"]
papers[0].write_text(notices(sources), encoding="utf-8")

# The libraries go without their docstrings. klgui's are the command line's help.
modules = [(name, file, "PYMODULE" if name.startswith("klgui") else kind) for name, file, kind in found.pure]
icon, archive = icon_picture(), PYZ(modules)
# On Windows a program has a console or has none, so the window and the command line are two.
consoles = (
    {"klgui": True, "klgui-window": False} if sys.platform == "win32" else {"klgui": sys.platform != "darwin"}
)
programs = [
    EXE(
        archive,
        found.scripts,
        [("O", None, "OPTION")] * 2,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        argv_emulation=sys.platform == "darwin",  # Finder sends an opened file as an event
        exclude_binaries=True,
        upx=False,
    )
    for name, console in consoles.items()
]
folder = COLLECT(*programs, [lightened(*file) for file in files], name="klgui", upx=False)

if sys.platform == "linux":  # NumPy and SciPy each bring the same Fortran libraries
    for twin in Path(folder.name, "_internal/scipy.libs").iterdir():
        if (twin.parent / (first := Path("../numpy.libs", twin.name))).is_file():
            twin.unlink()
            twin.symlink_to(first)

for file in papers + ([ICON, *(HERE / "linux").iterdir()] if sys.platform == "linux" else []):
    shutil.copy(file, folder.name)

if sys.platform == "darwin":
    kinds = [
        {
            "CFBundleTypeName": f"klgui {kind}",
            "CFBundleTypeExtensions": [suffix[1:]],
            "CFBundleTypeRole": "Editor",
        }
        for kind, suffix in SUFFIXES.items()
    ]
    BUNDLE(
        folder,
        [(file.name, str(file), "DATA") for file in papers],
        name="klgui.app",
        icon=icon,
        version=__version__,
        info_plist={"CFBundleDocumentTypes": kinds},
    )
