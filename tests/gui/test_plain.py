from nnviz import cli
from nnviz.engine import routes, training
from nnviz.gui import app


def test_the_window_can_train_on_the_plain_route(ui, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", False)  # So that it is put back afterwards.
    monkeypatch.setattr(app, "launch", lambda *_: 0)
    updates = []
    monkeypatch.setattr(training, "update", lambda *_: updates.append(1))
    assert cli.main(["xor", "--plain"]) == 0
    ui.open("xor")
    ui.play_through()
    assert len(updates) >= ui.epoch > 0
