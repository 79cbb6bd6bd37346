"""Only the views that are shown are in the window, which keeps a change of look quick."""

import gc
from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from nnviz.gui.panels.stage import Stage
from nnviz.gui.state.comparison import Comparison
from nnviz.gui.state.session import Session


def inside(ui):
    return {view.id for view in ui.window.stage.views if ui.window.isAncestorOf(view)}


def test_a_view_leaves_the_window_when_another_takes_its_place(ui):
    usual = inside(ui)
    assert usual == {panel.view.id for panel in ui.window.stage.panels}
    ui.view("Gradients")
    assert inside(ui) ^ usual == {"error", "gradients"}
    ui.view("Error")
    ui.do("present")
    ui.session.set_views(ui.session.views.presenting("matrix", "error"))
    ui.do("present")
    assert inside(ui) == usual


def test_a_view_that_was_outside_takes_the_look_that_the_window_has_now(ui):
    matrix = ui.view("Matrix")
    ui.view("Spread")
    ui.do("dark")
    ui.view("Matrix")
    inner = matrix.choice.grab().toImage().pixelColor(matrix.choice.width() // 2, 2)
    assert inner.name() == ui.theme.field


def test_views_that_were_never_shown_are_deleted_with_their_stage(ui):
    session = Session(ui.window, ui.session.work)
    stage = Stage(session, Comparison(session))
    views = stage.views
    session.close()
    stage.deleteLater()
    for _ in range(2):
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not any(isValid(view) or isValid(view.tools) for view in views)


def test_a_view_stays_whole_until_it_is_deleted(ui):
    """If Python collected it sooner, Qt would call methods of an object that had been emptied."""
    session = Session(ui.window, ui.session.work)
    stage, gone = Stage(session, Comparison(session)), []
    stage.reveal("compare")
    for view in stage.views:
        view.destroyed.connect(partial(gone.append, view.id))
    count = len(stage.views)
    session.close()
    stage.deleteLater()
    QApplication.sendPostedEvents(stage, QEvent.Type.DeferredDelete)
    with_the_stage = len(gone)
    del stage, view
    gc.collect()
    assert len(gone) == with_the_stage < count
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert len(gone) == count


def test_a_view_that_is_put_away_at_once_does_not_open_as_a_window_of_its_own(ui):
    for view in "matrix", "spread":
        ui.window.stage.reveal(view)
    QApplication.processEvents()
    assert [top for top in QApplication.topLevelWidgets() if top.isVisible()] == [ui.window]
