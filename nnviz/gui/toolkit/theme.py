"""Colours, sizes and icons. A colour means one thing everywhere."""

import html
import re
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from string import Template

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPen

from nnviz.engine.arrays import Array
from nnviz.folders import RESOURCES
from nnviz.gui.toolkit.icons import coloured_icon

GAP = 8  # Every space is this, half of it or a multiple of it.
SMALLEST_PRESENTED = 12  # A size of type. On a 1280×720 projector this is 18 pixels.
SHADES = 255  # Of each sign.
MORE_COLOURS = (
    "#1fa983", "#d467b0", "#c9b012", "#8a7bea", "#4cc3d9", "#a9714b", "#e05555", "#8b93a3",
)  # fmt: skip
MARKERS = ("o", "t1", "s", "d", "t", "star", "p", "+", "x", "h")  # Classes differ by shape too.


@dataclass(frozen=True)
class Theme:
    ground: str
    card: str
    field: str
    line: str
    wash: str
    ink: str  # Text, and the data.
    muted: str
    faint: str
    accent: str  # Controls, and what the network has learned.
    on_accent: str
    validation: str  # Rows that are kept out of training, to choose by.
    test: str  # Rows that neither training nor any choice ever saw.
    positive: str
    negative: str
    rising: str  # A positive gradient: the error rises with the weight.
    falling: str
    alarm: str

    @cached_property
    def for_gradients(self) -> "Theme":
        """The same, with the gradient's two colours for the two signs."""
        return replace(self, positive=self.rising, negative=self.falling)

    def part_colour(self, part: int) -> str:
        """For the training, validation or test rows."""
        return (self.accent, self.validation, self.test)[part]

    def class_colours(self, count: int) -> list[str]:
        """Two classes are the two signs of the output neuron's sum."""
        colours = (self.negative, self.positive, *MORE_COLOURS)
        return [colours[number % len(colours)] for number in range(count)]

    def series_colours(self, count: int) -> list[str]:
        """For lines that only need telling apart, so none of them stands for a sign."""
        colours = self.class_colours(10)
        return [colours[(3, 6, 8, 2, 7, 9, 5, 4)[number % 8]] for number in range(count)]

    def signed(self, strengths: Array) -> NDArray[np.uint8]:
        """RGB for numbers from −1 to 1: orange, through the card's own colour, to blue."""
        shades = (np.fmax(np.fmin(strengths, 1), -1) * SHADES + (SHADES + 0.5)).astype(np.intp)
        return np.asarray(self._signed_shades.take(shades, axis=0))

    @cached_property
    def _signed_shades(self) -> NDArray[np.uint8]:
        strengths = np.linspace(-1, 1, 2 * SHADES + 1)
        ends = np.where(strengths[:, None] < 0, rgb(self.negative), rgb(self.positive))
        return self.tinted(ends, np.abs(strengths))

    def tinted(self, colours: Array, strengths: Array) -> NDArray[np.uint8]:
        """RGB for colours that are mixed into the card's own by so much."""
        shares = np.fmin(strengths, 1.0)[..., None]
        return (rgb(self.card) + shares * (colours - rgb(self.card))).astype(np.uint8)


LIGHT = Theme(
    ground="#f1f2f6",
    card="#ffffff",
    field="#f8f9fb",
    line="#dfe2ea",
    wash="#eeebfd",
    ink="#1c2030",
    muted="#5b6278",
    faint="#b4b9c8",
    accent="#6446e0",
    on_accent="#ffffff",
    validation="#9c7a00",
    test="#0c8f7d",
    positive="#1673d6",
    negative="#ec7a14",
    rising="#c2268f",
    falling="#3a9418",
    alarm="#cc2944",
)
DARK = Theme(
    ground="#12141b",
    card="#1c1f2a",
    field="#242836",
    line="#313648",
    wash="#302c52",
    ink="#e9ebf3",
    muted="#a2a9be",
    faint="#565d74",
    accent="#a692ff",
    on_accent="#15122b",
    validation="#f2dc5d",
    test="#3fd0b8",
    positive="#4da3ff",
    negative="#ff9b3d",
    rising="#f76fce",
    falling="#7ed957",
    alarm="#ff7388",
)


@cache
def rgb(colour: str) -> Array:
    return np.array(QColor(colour).toTuple(), dtype=float)[:3]


class Look(QObject):
    """The theme and the scale that everything is drawn with."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.theme, self.scale = LIGHT, 1.0
        self.is_presenting = False
        self.thresholds = False  # Is each bias b shown as a threshold θ = −b?

    def use(self, theme: Theme, scale: float, is_presenting: bool = False) -> None:
        if (theme, scale, is_presenting) != (self.theme, self.scale, self.is_presenting):
            self.theme, self.scale, self.is_presenting = theme, scale, is_presenting
            self.changed.emit()

    def px(self, length: float) -> int:
        return round(length * self.scale)

    def font(self, size: int = 13, bold: bool = False) -> QFont:
        font = QFont()
        font.setPixelSize(self.px(max(size, SMALLEST_PRESENTED) if self.is_presenting else size))
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        font.setFeature(QFont.Tag("tnum"), 1)  # Digits of one width, so that numbers do not jitter.
        return font

    def pen(self, colour: str | QColor, width: float = 1, dashed: bool = False) -> QPen:
        """Its width is in pixels, whatever a plot's own units are."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = QPen(QColor(colour), width * self.scale, style, Qt.PenCapStyle.RoundCap)
        pen.setCosmetic(True)
        return pen

    def icon(self, name: str, colour: str = "muted") -> QIcon:
        """One of the Material Design icons, in one of the theme's colours."""
        return coloured_icon(name, getattr(self.theme, colour))

    def style_sheet(self) -> str:
        sheet = (RESOURCES / "style.qss").read_text("utf-8")
        # Rounding down keeps a corner's radius within half of its box, or Qt would square it.
        scaled = re.sub(r"(\d+)px", lambda n: f"{max(int(int(n[1]) * self.scale), 1)}px", sheet)
        icons = (RESOURCES / "icons").as_posix()
        return Template(scaled).safe_substitute(asdict(self.theme), icons=icons)


def as_text(text: str) -> str:
    """For tooltips and plot labels, which would read a name such as `<b>` as HTML."""
    return f"<span style='white-space:pre-wrap'>{html.escape(text)}</span>"
