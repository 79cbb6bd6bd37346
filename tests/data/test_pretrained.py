"""The pretrained network, with made-up weights. Only the last test downloads the real ones."""

import http.server
import io
import json
import os
import socket
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from drawing import shapes_folder
from huggingface_hub import constants
from made_up_weights import made_up_photo, safetensors_file, weights_folder
from PIL import Image
from safetensors.numpy import load, save

import nnviz
from nnviz.cli import main
from nnviz.data.pictures import Albums
from nnviz.data.pictures.fitting import row_of
from nnviz.data.pictures.folders import size_for
from nnviz.data.pictures.originals import WIDTH
from nnviz.data.pretrained import FEATURES, hub
from nnviz.data.pretrained.frozen import Frozen
from nnviz.data.tables.cells import Cancelled, unwatched
from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.networks import Wishes, as_wished
from nnviz.experiment.trainer import rewound, trained
from nnviz.insight.doctor import diagnose
from nnviz.insight.pictures.occlusion import evidence
from nnviz.problems import InputError

TIMM = json.loads((Path(__file__).parent / "timm_features.json").read_text())


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return shapes_folder(tmp_path_factory.mktemp("shapes"), 8, side=56)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return weights_folder(tmp_path_factory.mktemp("weights"))


@pytest.fixture(scope="module")
def run(shapes, weights):
    return nnviz.load(shapes, network="pretrained", pretrained_from=weights).train(6)


@pytest.fixture(scope="module", autouse=True)
def _plain():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routes, "always_plain", True)
        yield


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """With nothing downloaded. It lists the connections that were tried, and refuses them."""
    tried = []

    def refuse(*arguments, **_):
        tried.append(arguments)
        raise OSError("No connection")

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("time.sleep", lambda _: None)  # The client waits between its tries.
    return tried


def features_of(frozen):
    return frozen.row_of(Image.fromarray(made_up_photo()))[-FEATURES:]


def test_the_features_are_those_of_timm():
    assert features_of(Frozen.read(safetensors_file())) == pytest.approx(TIMM["made up"], abs=1e-4)


def test_a_photo_has_one_row_on_every_route(run, shapes, weights):
    task, paths = run._run.setup.task, sorted(shapes.glob("*/*.png"))
    assert run._run.setup.sizes == (FEATURES, 32, 3)
    assert np.array_equal(row_of(task, Image.open(paths[5])), task.inputs[5])
    wish = {"network": "pretrained", "pretrained_from": weights}
    arrays = np.array([np.asarray(Image.open(path)) for path in paths])
    for x in paths, arrays:
        made = nnviz.new(x[::2], task.labels[::2], test=(x[1::2], task.labels[1::2]), **wish)._run
        assert np.array_equal(made.setup.task.inputs[made.setup.data.test_rows], task.inputs[1::2])
        assert np.array_equal(made.setup.task.inputs[:12], task.inputs[::2])
        assert [*run.predict(x)] == [task.classes[k] for k in run._run.answers.classes]
    tested = nnviz.load(shapes, test=shapes / "disc", **wish)._run.setup
    assert np.array_equal(tested.task.inputs[-8:], task.inputs[:8])


def test_a_saved_file_needs_no_connection_and_nothing_else_makes_one(
    run, shapes, tmp_path, offline, capsys
):
    file, pinned = tmp_path / "m.nnviz", edits.with_task_settings(run._run, test_fraction=0.5)
    files.save(pinned, file)
    assert files.load(file).setup.task.inputs.tobytes() == pinned.setup.task.inputs.tobytes()
    run.save(file)
    opened = files.load(file)
    for change in lambda one: rewound(one, 2), lambda one: trained(one, 3):
        assert np.array_equal(change(opened).state.parameters, change(run._run).state.parameters)
    for command in (
        ["train", file, "--epochs", 1, "--network", "pretrained", "--folds", 2, "--plain"],
        ["predict", file, shapes],
        ["export", file, tmp_path / "m.onnx"],
        ["train", shapes, "--epochs", 0, "--plain"],
    ):
        assert main([*map(str, command)]) == 0
    assert (offline, os.environ["ORT_DISABLE_TELEMETRY"]) == ([], "1")
    assert "download" not in capsys.readouterr().err
    assert main(["train", str(shapes), "--network", "pretrained", "--plain"]) == 2
    assert offline
    said = capsys.readouterr().err
    assert "10 MB" in said
    assert "could not be downloaded" in said


def test_saying_no_downloads_nothing(shapes, offline, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert (main(["train", str(shapes), "--network", "pretrained", "--plain"]), offline) == (2, [])


def test_a_question_that_nobody_would_see_is_not_asked(shapes, offline, monkeypatch, capsys):
    """As when a script on Windows gives no input, and keeps the messages."""
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    main(["train", str(shapes), "--network", "pretrained", "--plain"])
    assert offline
    assert "[Y/n]" not in capsys.readouterr().err


def test_a_download_is_watched_and_sends_nothing_of_the_user(tmp_path, monkeypatch):
    requests, content = [], safetensors_file()

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, str(self.headers)))
            self.send_response(200)
            headers = {"X-Repo-Commit": hub.REVISION, "ETag": "a", "Content-Length": len(content)}
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content)

    def cancel(share):
        raise Cancelled

    server = http.server.HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_TOKEN", "secret")
    try:
        with pytest.raises(Cancelled):
            hub.frozen_network(watcher=cancel)
        assert not hub.downloaded()
        hub.frozen_network(watcher=(shares := []).append)
        count = len(requests)
        assert hub.frozen_network() == Frozen.read(content)
    finally:
        server.shutdown()
        server.server_close()
    assert (len(requests), shares[-1]) == (count, len(content) / hub.BYTES)
    assert len(shares) > 2
    assert not hub.downloaded().is_symlink()
    for path, headers in requests:
        assert path.endswith(f"/resolve/{hub.REVISION}/model.safetensors")
        assert "secret" not in headers


@pytest.mark.parametrize("classes", [2, 3])
def test_the_onnx_export_goes_from_a_photo_to_its_class(run, shapes, weights, tmp_path, classes):
    paths = sorted(shapes.glob("*/*.png"))
    if classes == 2:
        wish = {"network": "pretrained", "pretrained_from": weights}
        run = nnviz.new(paths[:16], [0] * 8 + [1] * 8, layers=[{"kind": "norm"}], **wish)
    run.export(tmp_path / "m.onnx")
    photos = [Image.open(path).resize((300, 200)) for path in paths[::3]]
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    outputs, names = session.run(None, {"photos": np.array([*map(np.asarray, photos)])})
    rows = np.array([row_of(run._run.setup.task, photo) for photo in photos])
    assert outputs == pytest.approx(run._run.answers.predict(rows), abs=1e-4)
    assert [*names] == [*map(str, run.predict(photos))]
    with pytest.raises(InputError, match="pretrained task cannot be exported"):
        run.export(tmp_path / "m.py")


def test_what_mattered_is_where_the_shape_is(run):
    photo = np.full((80, 80, 3), 200, np.uint8)
    photo[4:20, 4:20] = 0
    *_, found = evidence(run._run, row_of(run._run.setup.task, Image.fromarray(photo)))
    assert np.abs(found.pixels[4:20, 4:20]).mean() > 10 * np.abs(found.pixels[40:, 40:]).mean()


def test_finding_the_features_shows_progress_and_stops_when_cancelled(shapes, weights, monkeypatch):
    usual, shares, found = nnviz.load(shapes)._run, [], []

    def slowly(frozen, picture):
        found.append(time.sleep(0.01))
        return np.zeros(WIDTH)

    def watcher(share):
        shares.append(share)
        if share > 0.1:
            raise Cancelled

    monkeypatch.setattr(Frozen, "row_of", slowly)
    with pytest.raises(Cancelled):
        as_wished(usual, Wishes("pretrained", None, weights, originals=Albums(shapes)), watcher)
    assert (shares[-2:], len(found) < 24) == ([2 / 24, 3 / 24], True)


def test_wrong_weights_and_wrong_tasks_are_refused(shapes, weights, tmp_path, offline):
    def refused(message, source=shapes, **wish):
        with pytest.raises(InputError, match=message):
            nnviz.load(source, **{"network": "pretrained"} | wish)

    (tmp_path / "pytorch_model.bin").write_bytes(b"pickled")
    refused(r"has no model\.safetensors", pretrained_from=tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"pickled")
    refused("not in a safetensors file", pretrained_from=tmp_path)
    other = load(safetensors_file()) | {"bn1.bias": np.zeros(17, np.float32)}
    (tmp_path / "model.safetensors").write_bytes(save(other))
    refused(r"bn1\.bias does not fit", pretrained_from=tmp_path)
    refused("needs pictures", "xor")
    refused("needs pictures to classify", kind="diffusion")
    refused("Only pictures to classify", kind="diffusion", network=None, picture_size=12)
    refused("size of its own", picture_size=32)
    refused("from 8 to 256", network=None, picture_size=4)
    assert not offline


def test_another_size_is_read_from_the_files_and_keeps_the_split(run, shapes):
    usual, large = nnviz.load(shapes)._run, nnviz.load(shapes, picture_size=52)._run.setup
    expected = Image.open(shapes / "disc/0.png").resize((52, 52), Image.Resampling.BILINEAR)
    assert np.array_equal(large.task.inputs[0], np.ravel(expected))
    assert large.task.notes == ("Read as colour pictures, each scaled to 52 × 52 pixels.",)
    assert np.array_equal(large.data.parts, usual.setup.data.parts)
    assert (
        as_wished(run._run, Wishes(picture_size=48, originals=Albums(shapes))).setup.task
        == usual.setup.task
    )
    assert as_wished(usual, Wishes(picture_size=16)).setup.data.shape == (16, 16, 3)


def test_an_augmentation_that_is_asked_for_is_kept_or_refused(shapes, weights):
    x, y, shift = sorted(shapes.glob("*/*.png"))[6:10], [0, 0, 1, 1], {"augment": {"shift": 5}}
    assert nnviz.new(x, y, picture_size=24, **shift)._run.setup.task.augment.shift == 5
    for keys in {"pretrained_from": weights}, {"kind": "diffusion"}:
        with pytest.raises(InputError, match="not pretrained or diffusion"):
            nnviz.new(x, y, **keys, **shift)


def test_diffusion_learns_photos_from_python_and_a_saved_files_thumbnails(run, shapes, tmp_path):
    run.save(file := tmp_path / "m.nnviz")
    paths = sorted(shapes.glob("*/*.png"))
    expected = np.ravel(Image.open(paths[0]).resize((180, 180)).reduce(10))
    for made in nnviz.load(file, kind="diffusion"), nnviz.new(paths, kind="diffusion"):
        assert np.abs(made._run.setup.task.inputs[0] - expected).mean() < 2


def test_choosing_a_size_holds_one_photo_at_a_time():
    held = weakref.WeakValueDictionary()

    def read(number):
        assert len(held) <= 1
        held[number] = photo = Image.new("RGB", (400, 300))
        return photo

    assert size_for(read, 100, unwatched, 64) == (48, 64)


def test_the_doctor_advises_it_after_a_poor_run_on_photos_only():
    random = np.random.default_rng(0)
    for side, is_advised in (24, True), (8, False):
        noise = random.integers(0, 256, (80, side, side, 3))
        run = nnviz.new(noise, [0, 1, 2, 3] * 20, layers=[], epochs=10).train()._run
        assert any(finding.fix.is_pretrained for finding in diagnose(run)) == is_advised


@pytest.mark.skipif(not os.environ.get("NNVIZ_TEST_DOWNLOAD"), reason="It needs a connection.")
def test_the_real_network_finds_what_timm_finds_and_learns_shapes(tmp_path):
    try:
        frozen = hub.frozen_network()
    except InputError:
        if hub.downloaded():
            raise
        pytest.skip("The hub cannot be reached from here.")
    assert hub.downloaded().stat().st_size == hub.BYTES
    assert features_of(frozen) == pytest.approx(TIMM["real"], abs=1e-4)
    run = nnviz.load(shapes_folder(tmp_path, 30), network="pretrained").train()
    assert run.report()["test_accuracy"] >= 0.9
