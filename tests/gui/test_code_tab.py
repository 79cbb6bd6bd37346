"""The PyTorch tab, in the real window."""

from painted import where


def test_the_code_follows_the_layers(ui):
    ui.open("xor")
    code = ui.view("PyTorch").code
    layers = len(ui.run.setup.layers)
    assert code.toPlainText().count("nn.Linear(") == layers
    ui.click("Add layer")
    assert code.toPlainText().count("nn.Linear(") == layers + 1


def test_the_code_is_on_a_dark_ground_in_the_dark_theme(ui):
    ui.window.appearance.choose("dark")
    assert where(ui.theme.field, ui.view("PyTorch").code).mean() > 0.5
