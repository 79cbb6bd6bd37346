"""The pretrained network, through the real window."""

import numpy as np
import pytest
from drawing import shapes_folder
from driving import drop_on
from huggingface_hub import constants
from made_up_weights import weights_folder
from painted import check_every_view, where, words_on
from PIL import Image

from nnviz.experiment import edits
from nnviz.experiment.trainer import trained


@pytest.fixture(autouse=True)
def _nothing_is_downloaded(monkeypatch, tmp_path, plain):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_it_is_offered_for_photos_asked_about_once_and_shown(ui, tmp_path):
    folder = shapes_folder(tmp_path / "shapes", 4)
    for path in folder.glob("*/*.png"):
        (marked := Image.open(path)).paste("#ff00ff", (10, 10, 50, 50))
        marked.save(path)
    ui.drop(folder)
    scratch = ui.run
    assert ui.button("Train from scratch").isVisible()
    ui.answer("Download")
    ui.click("Use a pretrained network")
    ui.settle()
    assert ("could not be downloaded" in ui.message, ui.run is scratch) == (True, True)
    ui.answer("Download")
    ui.choose("picture_size", "pretrained features")
    ui.settle()
    assert ui.find("picture_size").currentText() == "48 pixels"

    ui.answer("Use a Folder…", weights_folder(tmp_path / "weights"))
    ui.choose("picture_size", "pretrained features")
    ui.settle()
    [network] = [view for view in ui.window.stage.views if view.id == "network" and view.is_current]
    assert {"photo", "MobileNetV3", "1,024 features"} <= {*words_on(network)}
    assert "never change" in network.describe(network.box.center())
    ui.session.try_input(ui.run.setup.task.inputs[0])
    assert where("#ff00ff", network).sum() > 900
    space = ui.view("Space")
    ui.wait_until(lambda: space.spots)
    assert space.stages.currentText() == "Features"
    assert where("#ff00ff", space.canvas).sum() > 400
    ui.train(2)
    check_every_view(ui)
    drop_on(pad := ui.view("Draw"), folder / "square/1.png")
    assert np.array_equal(ui.session.probe, ui.run.setup.task.inputs[5])
    ui.wait_until(lambda: pad.close_up.covering.answer)

    ui.choose("picture_size", "32 pixels")
    ui.settle()
    assert ui.run.setup.data.shape == (32, 32, 3)
    ui.click("Use a pretrained network")  # Nothing is asked this time.
    ui.settle()
    assert ui.run.setup.task.frozen_part
    ui.press("Ctrl+Z")
    assert ui.run.setup.data.shape == (32, 32, 3)


def test_the_doctors_fix_goes_over_to_it(ui, tmp_path):
    random = np.random.default_rng(0)
    for k in range(40):
        (folder := tmp_path / "noise" / "abcd"[k % 4]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (24, 24, 3), np.uint8)).save(folder / f"{k}.png")
    ui.drop(tmp_path / "noise")
    ui.session.edit("Layers", lambda run: edits.with_layers(run, run.setup.layers[-1:]))
    ui.session.edit("Train", lambda run: trained(edits.with_training(run, epochs=10), 10))
    ui.window.strip.consult()
    ui.wait_until(lambda: ui.window.doctor.shown)
    ui.answer("Use a Folder…", weights_folder(tmp_path / "weights"))
    ui.click(ui.find("doctor_fix"))
    ui.settle()
    assert (ui.run.epoch, ui.run.setup.sizes[0]) == (0, 1024)
