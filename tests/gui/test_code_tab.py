"""The PyTorch tab, in the real window."""


def test_the_code_follows_the_layers(ui):
    ui.open("xor")
    code = ui.view("PyTorch").code
    layers = len(ui.run.setup.layers)
    assert code.toPlainText().count("nn.Linear(") == layers
    ui.click("Add layer")
    assert code.toPlainText().count("nn.Linear(") == layers + 1
