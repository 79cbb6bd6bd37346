"""Every view fits a small window, and can be read from the back of the room when presented."""

from functools import partial

import pytest
from measuring import clipped_texts, clipped_widgets, painted_texts
from PySide6.QtCore import QSize
from PySide6.QtGui import QScreen, QTextDocumentFragment
from PySide6.QtWidgets import QApplication

from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.gui.files.file_commands import example_work
from nnviz.gui.toolkit.widgets import Disclosure
from nnviz.gui.views.plot import Plot
from nnviz.gui.window import layout_memory

SMALL, PROJECTOR = QSize(1024, 768), QSize(1280, 720)


def lay_out():
    """A layout asks for the next one by an event, and so does a legend that wraps."""
    for _ in range(4):
        QApplication.processEvents()


def resize(ui, size):
    ui.window.resize(size)
    lay_out()


def open_example(ui, name):
    ui.session.open(example_work(name))
    lay_out()


def clipped(ui, texts=None):
    return clipped_texts(ui.window, texts or painted_texts(ui.window)) + clipped_widgets(ui.window)


def every_tab(ui):
    """Turns all the panels at once, and yields the views that are in sight."""
    stage = ui.window.stage
    waiting = [panel.offered for panel in stage.panels]
    while any(waiting):
        views = ui.session.views.but(shown={})
        is_covered = bool(waiting[0]) and waiting[0][0].is_wide
        for panel, offered in zip(stage.panels, waiting, strict=True):
            if offered and not (is_covered and panel is stage.output):
                views = views.showing(panel.id, offered.pop(0).id)
        ui.session.set_views(views)
        lay_out()
        yield [view for view in stage.views if view.isVisible()]


def has_named_axes(plot):
    names = (QTextDocumentFragment.fromHtml(axis.labelText) for axis in plot.axes.values())
    return all(name.toPlainText().strip() for name in names)


@pytest.mark.slow
def test_every_example_and_every_tab_fits_a_small_window_and_names_its_axes(ui):
    resize(ui, SMALL)
    for more in ui.window.sidebar.findChildren(Disclosure):
        more.button.setChecked(True)
    faults, seen, panels = {}, set(), ui.window.stage.panels
    for name in files.EXAMPLES:
        open_example(ui, name)
        assert max(len(panel.offered) for panel in panels) <= 6
        kind = ui.run.setup.task.columns, *(view for panel in panels for view in panel.offered)
        if kind in seen:  # Its tabs have the same words as another's.
            faults[name] = clipped(ui)
            continue
        seen.add(kind)
        for views in every_tab(ui):
            assert ui.window.size() == SMALL
            if any(view.id == "writing" for view in views):  # It is written on a thread.
                ui.wait_until(ui.find("verdict").text)
                lay_out()
            faults[name, *(view.id for view in views)] = clipped(ui)
            for plot in (view for view in views if isinstance(view, Plot)):
                ui.wait_until(partial(has_named_axes, plot))  # Some are worked out on a thread.
                assert all(axis.label.isVisible() for axis in plot.axes.values()), (name, plot.id)
    assert [fault for fault in faults.items() if fault[1]] == []


@pytest.mark.slow
def test_every_view_is_presented_large_and_in_large_type(ui):
    ui.press("F5")
    resize(ui, PROJECTOR)
    stage, faults, seen = ui.window.stage, {}, set()
    for name in files.EXAMPLES:
        open_example(ui, name)
        ui.session.set_views(ui.session.views.presenting())
        lay_out()
        [main] = stage.presented
        assert (main.box if isinstance(main, Plot) else main).height() >= 450, name
        for view in (view for panel in stage.panels for view in panel.offered):
            if view is main or view not in seen:
                seen.add(view)
                ui.session.set_views(ui.session.views.presenting(view.id))
                lay_out()
                texts = painted_texts(ui.window)
                small = [(text.words, text.size) for text in texts if text.size < 17.99]
                faults[name, view.id] = small + clipped(ui, texts)
    assert [fault for fault in faults.items() if fault[1]] == []
    assert ui.window.size() == PROJECTOR


def test_views_fit_beside_each_other(ui):
    ui.press("F5")
    resize(ui, PROJECTOR)
    for name, *views in ("iris", "worksheet", "compare"), ("squares", "landscape", "matrix"):
        open_example(ui, name)
        ui.session.set_views(ui.session.views.presenting(*views))
        lay_out()
        assert (clipped(ui), ui.window.size()) == ([], PROJECTOR)


@pytest.mark.parametrize("name", ["iris", "remember"])
def test_the_worksheets_page_takes_the_room_of_a_diagram_that_is_left_out(ui, name):
    open_example(ui, name)
    worksheet = ui.view("Worksheet")
    if name == "iris":  # A recurrent network never has one.
        ui.press("F5")
        resize(ui, PROJECTOR)
        ui.session.set_views(ui.session.views.presenting("worksheet", "error"))
    lay_out()
    assert not worksheet.diagram.isVisible()
    assert worksheet.page.width() > 0.9 * worksheet.width()


def test_the_numbers_of_a_short_axis_stay_apart(ui):
    axis = ui.find("Error").axes["bottom"]
    [(step, _)] = axis.tickValues(-1.1, 1.1, 130)
    assert 130 * step / 2.2 >= 48


def test_the_editors_do_not_spread_out_in_a_tall_window(ui):
    resize(ui, QSize(1280, 1000))
    editor = ui.window.sidebar.data
    assert editor.height() == editor.sizeHint().height()


def test_a_header_makes_room_for_a_tool_whose_text_grows(ui):
    resize(ui, SMALL)
    open_example(ui, "words")
    ui.wait_until(ui.find("verdict").text)
    for text in "", "58 of 58 words are real", "Training accuracy 100.0 %":
        ui.find("verdict").setText(text)
        lay_out()
        assert (clipped(ui), ui.window.size()) == ([], SMALL)


def test_a_legend_names_every_pin_in_a_small_window(ui):
    resize(ui, SMALL)
    open_example(ui, "moons")
    for rate in "0.01", "0.02", "0.03":
        ui.type("learning_rate", rate)
        ui.session.edit("", lambda run: trained(run, 2))
        ui.do("pin")
    lay_out()
    legend = ui.find("Error").legend
    assert {"A", "B", "C"} <= {text.words.split()[0] for text in painted_texts(legend)}
    assert clipped(ui) == []


@pytest.mark.parametrize("screen", [QSize(683, 512), QSize(960, 540)])
def test_the_window_opens_within_the_screen_at_any_scale_factor(ui, monkeypatch, screen):
    """These are 1024×768 at 150 %, and 1920×1080 at 200 %."""
    monkeypatch.setattr(QScreen, "availableSize", lambda _: screen)
    layout_memory.restore(ui.window, ui.window.stage)
    ui.window.showNormal()  # Maximised, it has the size of Qt's own offscreen screen.
    open_example(ui, "iris")
    assert ui.window.size().boundedTo(screen) == ui.window.size()
    assert [fault for _ in every_tab(ui) for fault in clipped(ui)] == []
