"""What the views show is one value: the widgets set it, and show it."""

import pytest
from PySide6.QtCore import Qt

from nnviz.insight.plane import telling_columns
from nnviz.insight.view_state import ViewState


def in_sight(ui):
    return {view.id for view in ui.window.stage.views if view.isVisible()}


def test_each_view_has_an_id_of_its_own_and_the_old_ones_never_change(ui):
    # The Network tab's ways of drawing share an id, and only one of them suits a run.
    views = ui.window.stage.views
    ids = [view.id for view in views if view.id != "network" or view.suits(ui.run.setup)]
    assert all(map(str.isidentifier, ids))
    assert len(set(ids)) == len(ids)
    assert set(ids) >= {
        *("network", "worksheet", "landscape", "compare", "data", "forecast", "regions", "curve"),
        *("surface", "confusion", "fit", "inputs", "predictions", "error", "gradients", "sums"),
        *("over_time", "matrix", "spread"),
    }


def test_the_widgets_set_the_state_and_the_state_sets_the_widgets(ui):
    ui.open("iris")
    assert ui.session.views == ViewState()
    ui.click("Log scale")
    matrix, regions, rows = ui.view("Matrix"), ui.view("Regions"), ui.window.stage.output.views[-1]
    ui.choose(matrix.choice, "Layer 2")
    ui.choose(regions.pickers[0], ui.run.setup.task.columns[0])
    ui.view("Rows").table.sortByColumn(2, Qt.SortOrder.DescendingOrder)
    ui.do("expand_weights")
    state = ViewState(
        shown={"weights": "matrix", "output": "predictions"},
        filling=("weights",),
        options={
            "error": {"log_scale": False},
            "matrix": {"layer": 1},
            "regions": {"across": 0},
            "predictions": {"sort_by": 2, "descending": True},
        },
    )
    assert ui.session.views == state

    def shown():
        ui.settle()
        log = ui.window.stage.error.view.log.isChecked()
        across = ui.view("Regions").plane.columns[0]
        return log, ui.view("Matrix").layer.k, across, ui.view("Rows").results.order[0]

    ui.session.set_views(ViewState())
    assert shown() == (True, 0, telling_columns(ui.run.setup.task)[0], 0)
    ui.session.set_views(ViewState.model_validate_json(state.model_dump_json()))
    assert in_sight(ui) == {"matrix"}
    ui.press("Esc")
    assert shown() == (False, 1, 0, 149)
    assert rows.table.horizontalHeader().sortIndicatorSection() == 2


def test_two_panels_can_fill_the_window(ui):
    ui.session.set_views(ViewState(shown={"error": "sums"}, filling=("output", "error")))
    assert in_sight(ui) == {"forecast", "sums"}
    ui.window.stage.reveal("gradients")
    assert in_sight(ui) == {"forecast", "gradients"}
    ui.window.stage.reveal("matrix")
    assert in_sight(ui) == {"network", "forecast", "gradients", "matrix"}


def test_an_option_ends_with_what_it_was_about(ui):
    options = {"worksheet": {"row": 1, "step": 3}, "landscape": {"two_weights": True, "up": 2}}
    ui.session.set_views(ViewState(options=options))
    assert ui.view("Worksheet").track.value() == 3
    ui.open("xor")
    assert ui.session.views.options == {"landscape": {"two_weights": True}}
    assert ui.view("Worksheet").track.value() == 0


@pytest.mark.parametrize("value", [10**6, pytest.param(10**400, id="huge"), -5, "two", 0.5, True])
def test_a_state_that_does_not_fit_the_run_still_shows_it(ui, value):
    ui.open("iris")
    stage = ui.window.stage
    options = {view.id: {option.name: value for option in view.options} for view in stage.views}
    state = ViewState(shown={"output": "forecast", "x": "y"}, filling=("x",), options=options)
    ui.session.set_views(state)
    assert len(in_sight(ui)) == 4
    for view in stage.views:
        if view.suits(ui.run.setup):
            assert stage.reveal(view.id)
            assert view.isVisible()
            view.grab()
