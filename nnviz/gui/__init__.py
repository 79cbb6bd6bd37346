"""The window. Nothing outside this package imports Qt."""

import os

# pyqtgraph and qtawesome would take PyQt if it were installed, and two Qts in one process crash.
os.environ.update(PYQTGRAPH_QT_LIB="PySide6", QT_API="pyside6")
