"""How numbers and names are written."""

from PySide6.QtGui import QTextDocument

from nnviz.gui.toolkit import formatting, theme
from nnviz.gui.toolkit.formatting import brief, figure


def test_names_stay_text_in_rich_text():
    document = QTextDocument()
    document.setHtml(theme.as_text("<b>x</b> & y"))
    assert document.toPlainText() == "<b>x</b> & y"


def test_figures():
    shown = [figure(v) for v in (0.99996, 1234.5, -0.0123, 1.5e-7, 2e100, float("nan"))]
    assert shown == ["1.00", "1,234", "−0.0123", "1.50e−7", "2.00e100", "–"]
    assert figure(5e-324) == "4.94e−324"
    assert [brief(v, beside=10_000) for v in (500, -5000, 10_000)] == ["500", "−5k", "10k"]
    assert [brief(v) for v in (1500, 160_000, 1_346_269, 2e-5)] == [
        "1,500",
        "160k",
        "1,346,269",
        "2e−5",
    ]


def test_a_weight_that_rounds_to_zero_has_no_sign():
    assert [formatting.cell(value) for value in (-0.004, -0.006)] == ["0.00", "−0.01"]


def test_a_huge_weight_still_fits_its_cell():
    values = 12.3, -876.5, 1587.0, -1_587_412.0, 3.4e18
    assert [*map(formatting.cell, values)] == ["12", "−876", "1,600", "−1.6M", "3e18"]
