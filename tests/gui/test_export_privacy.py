"""Every kind of picture, and each frame of an animation, is painted from the same scenes."""

from nnviz.experiment.trainer import trained
from nnviz.gui.exports.pictures import picture, scene_of


def test_no_view_that_can_be_exported_shows_an_ignored_column(ui, tmp_path):
    rows = (f"Zebedee-{n},{n % 7}.5,{n % 5},{n * 7 % 41}.25\n" for n in range(30))
    (tmp_path / "marks.csv").write_text("name,hours,sleep,mark\n" + "".join(rows))
    ui.open(tmp_path / "marks.csv")
    ui.click(ui.button("Done"))
    ui.session.edit("Train", lambda run: trained(run, 2))
    stage, written = ui.window.stage, b""
    for panel in stage.panels:
        for view in (view for view in panel.views if view.suits(ui.run.setup)):
            ui.view(view.title)
            ui.settle()
            written += picture(scene_of(stage, panel), ".svg")
    assert b"hours" in written
    assert b"Zebedee" not in written
