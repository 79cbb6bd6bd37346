import subprocess
import sys
import threading

import pytest
from driving import LEFT, Driver
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import Trainer, trained
from nnviz.gui import app
from nnviz.gui.files import autosave
from nnviz.gui.views.gradients import GradientPlot
from nnviz.gui.views.matrix import WeightMatrix
from nnviz.gui.views.output.rows import RowsModel
from nnviz.gui.views.plot import Axis
from nnviz.gui.window.exception_handler import ExceptionHandler

pytestmark = pytest.mark.slow

# A window with one piece of work set aside and one open, which waits to be killed.
DOOMED = """
from PySide6.QtCore import QTimer
from nnviz.experiment import edits
from nnviz.gui import app
from nnviz.gui.files import autosave
autosave.SECONDS = 0
application = app.Application()
collector = app.prepare(application)
window = app.open_window("xor")
window.session.edit("", lambda run: edits.with_training(run, learning_rate=0.123))
window.file_commands.open("iris")
window.session.edit("", lambda run: edits.with_training(run, learning_rate=0.456))
application.exec()
"""


@pytest.fixture(autouse=True)
def _at_once(monkeypatch):
    monkeypatch.setattr(autosave, "SECONDS", 0)
    monkeypatch.setattr(autosave, "PATIENCE", 0)


def copies():
    return sorted((autosave.own_folder() / "recovery").glob("*/*.nnviz"))


def set_rate(ui, rate):
    ui.session.edit("Rate", lambda run: edits.with_training(run, learning_rate=rate))


def copied_rates():
    return [files.load(path).setup.training.learning_rate for path in copies()]


@pytest.fixture
def another(ui, qtbot):
    windows = []

    def start():
        windows.append(app.open_window("squares"))
        return Driver(windows[-1], qtbot)

    yield start
    for window in windows:
        window.session.close()
        window.deleteLater()


def test_a_copy_follows_unsaved_work_and_rests_with_it(ui, tmp_path):
    ui.session.edit("Train", lambda run: trained(edits.with_training(run, l2=0.1), 20))
    ui.wait_until(copies)
    ui.qtbot.wait(50)
    assert not ui.window.autosave.timer.isActive()
    files.save(files.load(copies()[0]), tmp_path / "copy.nnviz")
    ui.answer(tmp_path / "mine.nnviz")
    ui.do("save")
    assert (tmp_path / "copy.nnviz").read_bytes() == (tmp_path / "mine.nnviz").read_bytes()
    ui.wait_until(lambda: not copies())

    for rate in 0.5, 0.25:
        set_rate(ui, rate)
        ui.wait_until(lambda rate=rate: copied_rates() == [rate])
    ui.answer("Discard")
    ui.window.close()
    assert list((autosave.own_folder() / "recovery").iterdir()) == []


def test_recovery_after_a_kill_beside_a_living_window(ui, another):
    set_rate(ui, 0.789)
    with subprocess.Popen([sys.executable, "-P", "-c", DOOMED]) as doomed:
        try:
            ui.wait_until(lambda: len(copies()) == 3)
            assert autosave.orphans() == []
        finally:
            doomed.kill()

    first, second = another(), another()
    assert "There are 2 in all" in first.message
    first.click("Recover")
    first.settle()
    second.click("Recover")
    second.settle()
    assert second.message == "Another window has recovered that work."
    second.menu("File", "Recover", autosave.orphans()[0][1])
    second.settle()
    assert {w.run.setup.training.learning_rate for w in (first, second)} == {0.123, 0.456}
    assert first.window.isWindowModified()
    assert autosave.orphans() == []
    assert sorted(copied_rates()) == [0.123, 0.456, 0.789]  # Until they are saved.


def test_work_left_behind_stays_until_it_is_discarded(ui, another):
    copy = autosave.RecoveryCopy.for_work(ui.session.work)
    copy.write(ui.session.work)
    copy.lock.unlock()
    another().window.close()
    later = another()
    assert later.message.startswith("Unsaved work was left behind")
    later.click("Discard")
    later.click("Keep It")
    later.click("Discard")
    later.open("ring")
    later.menu("File", "Recover", "Keep “Squares” after all")
    later.window.close()
    last = another()
    last.click("Discard")
    last.window.close()
    assert copies() == []


def test_autosave_says_once_that_it_cannot_work(ui):
    autosave.own_folder().mkdir(parents=True)
    (autosave.own_folder() / "recovery").touch()
    said = []
    ui.session.problem.connect(said.append)
    for rate in 0.5, 0.25:
        set_rate(ui, rate)
        ui.qtbot.wait(50)
    ui.wait_until(lambda: said)
    assert [text[:23] for text in said] == ["Autosave is not working"]


def fail(*_):
    raise RuntimeError("<b>boom")


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("where", ["slot", "painting", "worker", "thread"])
def test_an_unexpected_exception_is_shown_and_logged(ui, monkeypatch, tmp_path, where):
    log = ExceptionHandler(ui.window).path
    set_rate(ui, 0.5)
    if where == "slot":
        QTimer.singleShot(0, fail)
    elif where == "painting":
        monkeypatch.setattr(type(ui.find("Network")), "paint", fail)
        ui.session.play()
    elif where == "worker":
        monkeypatch.setattr(Trainer, "advance", fail)
        ui.session.play()
    else:
        threading.Thread(target=fail).start()
    ui.wait_until(lambda: ui.message.endswith("RuntimeError: <b>boom"))
    ui.qtbot.wait(50)
    ui.answer(tmp_path / "kept.nnviz")
    ui.click("Save As…")
    assert files.load(tmp_path / "kept.nnviz").setup.training.learning_rate == 0.5
    assert log.read_text().count("in fail\n") == 1


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize(
    ("kind", "method", "title"),
    [
        (GradientPlot, "draw", "Gradients"),
        (GradientPlot, "describe", "Gradients"),
        (Axis, "tickStrings", "Gradients"),
        (WeightMatrix, "_size_cells", "Matrix"),
        (RowsModel, "sort", "Rows"),
    ],
)
def test_an_exception_under_a_call_to_qt_is_no_crash(ui, monkeypatch, kind, method, title):
    """On Python 3.11, PySide is worst with one that comes from C, as this IndexError does."""
    log = ExceptionHandler(ui.window).path
    monkeypatch.setattr(kind, method, lambda *_: [][0])
    view = ui.view(title)
    view.grab()
    middle = view.mapTo(ui.window, view.rect().center())
    QTest.mouseClick(ui.window.windowHandle(), LEFT, pos=middle)
    ui.wait_until(lambda: "can still be saved" in ui.message)
    assert "IndexError" in log.read_text()


@pytest.mark.qt_no_exception_capture
def test_a_fault_in_closing_leaves_the_work_open(ui, monkeypatch):
    ExceptionHandler(ui.window)
    monkeypatch.setattr(ui.window.file_commands, "may_close", fail)
    assert not ui.window.close()
    ui.wait_until(lambda: ui.message.endswith("boom"))
    assert ui.window.isVisible()


INTERRUPTED = """
import signal
from nnviz.gui import app
app.ExceptionHandler = lambda window: signal.raise_signal(signal.SIGINT)
raise SystemExit(app.launch("xor", False, None, None))
"""


def test_ctrl_c_in_the_terminal_closes_the_window(ui, tmp_path):
    assert subprocess.run([sys.executable, "-P", "-c", INTERRUPTED], timeout=100).returncode == 0
    [settings] = tmp_path.glob("CONFIG/nnviz/nnviz.*")  # The user's own are left alone.
    assert "[layout]" in settings.read_text()
