"""Icons, from the Material Design font that qtawesome carries."""

from functools import cache
from pathlib import Path

import qtawesome
from PySide6.QtGui import QIcon


@cache
def _font() -> qtawesome.IconicFont:
    """On Windows, `qtawesome.icon` would install all its twelve fonts in the user's account."""
    folder = Path(qtawesome.get_fonts_info()[0])
    [font], [names] = (folder.glob(f"materialdesignicons6-*.{end}") for end in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font.name, names.name, str(folder)))


@cache
def coloured_icon(name: str, colour: str) -> QIcon:
    return QIcon(_font().icon(f"mdi6.{name}", color=colour).pixmap(72))
