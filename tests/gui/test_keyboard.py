"""What a teacher does with no mouse."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.gui.views.compare.results import RunColumn

Key = Qt.Key


def press(*keys):
    for key in keys:
        QTest.keyClick(
            (QApplication.activePopupWidget() or QApplication.activeWindow()).focusWidget(), key
        )


def tab_to(widget):
    for _ in range(60):
        press(Key.Key_Tab)
        if widget.hasFocus():
            return
    raise AssertionError("Tab never reaches it.")


def test_an_example_is_chosen_from_the_gallery_or_the_menu(ui):
    gallery = ui.button("Squares")

    def choose():
        press(*[Key.Key_Down] * 3, Key.Key_Right, Key.Key_Tab, Key.Key_Return)
        gallery.popup.close()

    tab_to(gallery)
    QTimer.singleShot(0, choose)
    press(Key.Key_Return)
    assert ui.run.about.title == "Rings"
    ui.menu("File", "Open Example", "Logic", "XOR")
    assert ui.run.about.title == "XOR"


def test_tab_reaches_a_panels_tabs_and_the_arrows_change_its_view(ui):
    tab_to(ui.button("Forecast"))
    ui.open("ring")
    tab_to(ui.button("Regions"))
    press(Key.Key_Right)
    assert ui.window.stage.output.view.title == "Confusion"


def test_tab_goes_through_a_view_or_a_layer_that_came_late_in_its_own_place(ui):
    ui.click("Add layer")
    rows = ui.window.sidebar.layers.rows
    rows[-2].more.setFocus()
    press(Key.Key_Tab)
    assert rows[-1].fields["activation"].hasFocus()
    gradients = ui.view("Gradients")
    ui.window.stage.error.expand.setFocus()
    press(Key.Key_Tab)
    assert gradients.hasFocus()
    press(Key.Key_Tab)
    assert ui.button("Over time").hasFocus()


def test_a_variant_is_adopted(ui):
    ui.open("xor")
    comparison = ui.window.stage.comparison
    comparison.what_if("width", [2, 3])
    ui.wait_until(lambda: not comparison.busy)
    tab_to(ui.window.findChildren(RunColumn)[1])
    press(Key.Key_Return)
    assert ui.run.setup.layers[0].neurons == 3
