"""Where the stand-alone app starts."""

import multiprocessing
import os
import sys
from types import SimpleNamespace

from klgui.__main__ import main

# A lock in joblib starts a helper process through this very program, which must not then run klgui again.
multiprocessing.freeze_support()

if sys.platform == "linux":
    # The app's own libraries are found by now. A browser that it opens must not load them too.
    del os.environ["LD_LIBRARY_PATH"]
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original

# pyqtgraph imports Qt's 10 MB for OpenGL, and uses them only when told to.
sys.modules["PySide6.QtOpenGL"] = SimpleNamespace()
sys.modules["PySide6.QtOpenGLWidgets"] = SimpleNamespace(QOpenGLWidget=type("QOpenGLWidget", (), {}))

sys.exit(main())
