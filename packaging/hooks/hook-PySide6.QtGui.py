"""PyInstaller's own hook, with fewer plug-ins: each brings the libraries that it links, such as all GTK."""

from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

# Pillow reads every image, and nothing is drawn with OpenGL.
PLUG_INS = {
    *("qxcb", "qwayland", "qoffscreen", "qwindows", "qcocoa"),
    *("xdg-shell", "adwaita", "bradient", "qxdgdesktopportal"),
    *("composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
    *("qsvg", "qsvgicon"),
}

hiddenimports, binaries, datas = add_qt6_dependencies(__file__)
binaries = [(file, place) for file, place in binaries if Path(file).stem.removeprefix("lib") in PLUG_INS]
