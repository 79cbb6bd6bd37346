"""Opening pictures through the real window."""

import shutil

from drawing import shapes_folder
from painted import words_on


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


def test_a_dropped_zip_opens_and_the_gallery_names_each_file(ui, tmp_path, plain):
    for part, count in ("train", 3), ("test", 1):
        shapes_folder(tmp_path / "shapes" / part, count, side=12)
    ui.drop(shutil.make_archive(tmp_path / "shapes", "zip", tmp_path, "shapes"))
    assert (ui.run.about.title, len(ui.run.setup.data.test_rows)) == ("shapes", 3)
    gallery = ui.view("Gallery")
    ui.wait_until(lambda: len(gallery.rows))
    middle, label = gallery.mosaic.tile_box(0).center(), ui.run.setup.task.labels[gallery.shown[0]]
    assert gallery.describe(middle).startswith(f"shapes/test/{label}/0.png (test)")
    ui.click(gallery, middle)
    assert "0.png" in words_on(gallery)
