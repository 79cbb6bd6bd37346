import numpy as np
from PySide6.QtCore import QPointF

from nnviz.experiment import files

SALES = "186 198 201 210 231 199 225 228 227 243 250 292"


def test_sales_typed_over_the_squares_get_a_sober_forecast_with_a_range(ui):
    plot = ui.view("Forecast")
    ui.type("values", SALES)
    assert ui.headline["Usual error"] == "–"
    ui.play_through()
    ui.wait_until(plot.band.isVisible)
    assert 280 < float(ui.headline["Next value"]) < 300
    assert 10 < float(ui.headline["Usual error"]) < 25
    assert ui.headline["Usual error of repeating the last value"] == "13.8"
    assert "80 % range from" in plot.describe(QPointF(13, 0))
    ui.do("reset")
    assert not plot.band.isVisible()


def test_the_horizon_changes_no_weight_and_is_saved(ui, tmp_path):
    ui.type("values", SALES)
    ui.play_through()
    state, plot = ui.run.state, ui.view("Forecast")
    assert "horizon" not in [widget.objectName() for widget in ui.widgets() if widget.isVisible()]
    ui.click(ui.find("values").parent().more.button)
    ui.type("horizon", "12")
    ui.wait_until(lambda: len(plot.high) == 12)
    assert ui.run.state is state
    files.save(ui.run, tmp_path / "sales.nnviz")
    assert files.load(tmp_path / "sales.nnviz").about.horizon == 12
    ui.session.undo()
    assert len(plot.foreseen) == 5


def test_a_question_mark_is_a_hole(ui):
    ui.type("values", "2 4 6 ? 10 12 14")
    assert np.isnan(ui.run.setup.task.values[3])
    assert ui.find("values").toPlainText() == "2, 4, 6, ?, 10, 12, 14"
    assert ui.view("Forecast").describe(QPointF(4, 0)) == "Value 4\nmissing"
    ui.play_through()
    assert ui.headline["Next value"] == "16.00"
