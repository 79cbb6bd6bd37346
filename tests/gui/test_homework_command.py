import threading

from PySide6.QtCore import qInstallMessageHandler

from nnviz.gui.exports import homework_command, paper


def ask(ui, folder):
    ui.answer("Choose a Folder…", folder)
    ui.menu("File", "Homework…")


def finish(ui):
    ui.wait_until(lambda: not ui.window.export_commands.homework.busy)


def test_the_file_menu_makes_a_set_and_never_replaces_it(ui, tmp_path, monkeypatch):
    monkeypatch.setattr(homework_command, "USUAL_COUNT", 3)
    warnings = []
    ui.open("and")
    (folder := tmp_path / "week 3").mkdir()
    ask(ui, folder)
    before = qInstallMessageHandler(lambda _kind, _where, text: warnings.append(text))
    try:
        assert ui.message.startswith("Making the homework")
        finish(ui)
    finally:
        qInstallMessageHandler(before)
    assert not [text for text in warnings if "thread" in text.lower()]
    assert ui.message.startswith(f"The homework is in {folder}.")
    assert [len(list(folder.glob(f"{name}/*"))) for name in ("sheets", "keys")] == [3, 4]
    ask(ui, folder)
    finish(ui)
    assert "Choose a new folder" in ui.message


def test_cancel_writes_nothing(ui, tmp_path, monkeypatch):
    clicked = threading.Event()
    monkeypatch.setattr(paper, "pdf", lambda *_: clicked.wait(30) and b"")
    ui.open("and")
    (folder := tmp_path / "week 3").mkdir()
    ask(ui, folder)
    ui.click("Cancel")
    clicked.set()
    finish(ui)
    assert "cancelled" in ui.message
    assert not any(folder.iterdir())


def test_a_large_network_is_refused_before_any_question(ui):
    ui.menu("File", "Homework…")
    assert "too large for paper" in ui.message
