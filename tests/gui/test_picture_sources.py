"""Opening pictures through the real window."""

from drawing import shapes_folder


def test_a_dropped_folder_opens_and_names_what_it_skipped(ui, tmp_path):
    folder = shapes_folder(tmp_path / "my.shapes", 4, side=12)
    (folder / "disc/notes.txt").write_text("Not a picture")
    ui.drop(folder)
    assert (ui.run.about.title, ui.run.setup.task.shape) == ("my.shapes", (12, 12, 3))
    assert "Skipped 'disc/notes.txt'" in ui.message


def test_a_folder_opens_from_the_menu_and_a_wrong_one_changes_nothing(ui, tmp_path):
    folder = shapes_folder(tmp_path / "shapes", 4, side=12)
    for chosen in folder, folder / "disc":
        ui.answer(chosen)
        ui.menu("File", "Open Folder of Pictures…")
        ui.settle()
        assert ui.run.setup.task.classes == ("disc", "square", "triangle")
    assert "a subfolder of pictures for each class" in ui.message
