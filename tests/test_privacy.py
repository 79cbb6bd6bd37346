"""What nnviz writes holds only what the network learned from, unless the user asks for more."""

import base64
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import nnviz
from nnviz import cli
from nnviz.data import task_cells
from nnviz.experiment import edits, files, pins
from nnviz.experiment.privacy import saving_notes
from nnviz.experiment.trainer import rewound, trained
from nnviz.export import csv_files
from nnviz.export.formats import FORMATS
from nnviz.export.homework import write_homework
from nnviz.gui.exports.paper import pdf
from nnviz.insight.homework import Homework
from nnviz.insight.lesson.recording import add_step

COUNT, UNMARKED, ERASED = 60, 7, 11


def pupil(n):
    """Row 7 has no mark, so it is dropped on reading. It and row 11 each have a cell to quote."""
    return {
        "name": f"Zebedee-{n}x",
        "phone": str(7_310_000 + 137 * (n * 17 % COUNT)),
        "date": f"{2031 + n // 12}-{n % 12 + 1:02}-15",
        "family": f"Quillon{n // 2}",
        "hand": {UNMARKED: "Ambidextrous", ERASED: "Neither"}.get(n, ["left", "right"][n % 2]),
        "hours": {UNMARKED: "8.765432", ERASED: "in hospital"}.get(n, str(n % 13 / 4 + 0.125)),
        "mark": {UNMARKED: "", ERASED: "93.21875"}.get(n, str(30.5 + n * 7 % 41)),
    }


PUPILS = [pupil(n) for n in range(COUNT)]
IGNORED = [row[name] for row in PUPILS for name in ("name", "phone", "date", "family")]
REMOVED = ["Ambidextrous", "8.765432", "Neither", "in hospital", "93.21875"]
OPTIONS = "pupils.csv --ignore phone --group family"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [PUPILS[0], *(row.values() for row in PUPILS)]
    Path("pupils.csv").write_text("\n".join(map(",".join, lines)))
    Path("out").mkdir()


def run_command(line):
    assert cli.main(line.split()) == 0


def opened(**keys):
    return nnviz.load("pupils.csv", ignore="phone", group="family", **keys)._run


def unpacked(path):
    """Its bytes, and what is packed, compressed or typeset in them."""
    content = path.read_bytes()
    yield content
    for kind, text in re.findall(rb'"(base64|zlib)": "([^"]*)"', content):
        yield zlib.decompress(raw) if (raw := base64.b64decode(text)) and kind == b"zlib" else raw
    if path.suffix == ".pdf":
        yield re.sub(r"\s", "", "".join(p.extract_text() for p in PdfReader(path).pages)).encode()


def found(cells, *paths):
    """Those of the cells that are in the files, as text or as a number's eight bytes."""
    content = b"\n".join(part for path in paths for part in unpacked(Path(path)))

    def is_there(cell):
        if re.fullmatch(r"[\d.]+", cell):
            as_text = re.search(rb"(?<![\d.])%b(?!\d)" % re.escape(cell.encode()), content)
            return as_text or np.float64(cell).tobytes() in content
        return cell.encode() in content

    return [*filter(is_there, cells)]


@pytest.mark.parametrize("is_large", [False, True])
def test_nothing_that_is_written_holds_an_ignored_column_or_a_removed_row(
    qapp, monkeypatch, is_large
):
    if is_large:  # Then its numbers are packed, and its table is shortened.
        monkeypatch.setattr("nnviz.schema.LONGEST_LISTED", 10)
        monkeypatch.setattr("nnviz.experiment.saved_data.LONGEST_LISTED", 10)
    run = opened()
    assert any("in hospital" in note for note in run.setup.task.notes)
    run = edits.with_task(run, task_cells.without_rows(run.setup.task, [ERASED - 1]))
    run = pins.pinned(trained(run, 2))
    run = pins.pinned(trained(edits.with_task_settings(run, scaling="minmax"), 2))
    run = trained(edits.without_points(trained(edits.with_depth(run, 0), 2), [0]), 2)

    files.save(run, Path("out/run.nnviz"))
    add_step(Path("out/lesson.toml"), "Marks", run, {"text": "Look."})
    write_homework(Homework(run, 1), Path("out/homework"), pdf)
    for kind in FORMATS:
        if kind.name != "predictions":
            kind.write(run, Path(f"out/{kind.name}{kind.suffix}"))
    run_command("export out/run.nnviz out/predictions.csv --what predictions")
    written = [path for path in Path("out").rglob("*") if path.is_file()]
    assert len(written) == 8 + len(FORMATS)
    assert {"pytorch.py", "all-sheets.pdf"} <= {path.name for path in written}
    assert found(IGNORED + REMOVED, *written) == []

    again = files.load(Path("out/run.nnviz"))
    pairs = [(rewound(again, 1), rewound(run, 1)), (trained(again, 2), trained(run, 2))]
    pairs += [(one.run, other.run) for one, other in zip(again.pins, run.pins, strict=True)]
    for one, other in pairs:
        assert np.array_equal(one.answers.outputs, other.answers.outputs)

    # The same search finds them all where they belong.
    Path("open.csv").write_bytes(csv_files.predictions(run))
    files.save(run, Path("autosave.nnviz"), for_people=False)
    files.save(edits.with_about(run, keep_ignored=True), Path("kept.nnviz"))
    for path in "open.csv", "autosave.nnviz", "kept.nnviz":
        assert found(IGNORED + REMOVED, path) == IGNORED + REMOVED


def test_the_command_line_and_python_keep_the_table_only_if_asked(capsys):
    run_command(f"train {OPTIONS} --epochs 1 -o a.nnviz")
    said = "the columns 'name', 'phone', 'date', 'family' and 1 removed row, unless"
    assert said in " ".join("".join(capsys.readouterr()).split())
    run_command(f"train {OPTIONS} --epochs 1 -o kept.nnviz --keep-ignored")
    run_command("train kept.nnviz --epochs 1 -o b.nnviz")
    nnviz.load("pupils.csv", ignore="phone", group="family").save("c.nnviz")
    nnviz.load("kept.nnviz", keep_ignored=True).save("kept-2.nnviz")
    assert found(IGNORED, "a.nnviz", "b.nnviz", "c.nnviz") == []
    assert found(IGNORED, "kept.nnviz") == found(IGNORED, "kept-2.nnviz") == IGNORED


def test_a_trimmed_file_exports_its_own_cells_and_reads_rows_with_no_header(capsys):
    run_command(f"train {OPTIONS} --epochs 1 -o a.nnviz")
    run_command("export a.nnviz a.csv --what predictions")
    lines = [line.split(",")[:3] for line in Path("a.csv").read_text("utf-8-sig").splitlines()]
    names = ["hand", "hours", "mark"]
    assert lines == [names, *([row[name] for name in names] for row in PUPILS if row["mark"])]
    Path("new.csv").write_text("\n".join(",".join(row.values()) for row in PUPILS[:5]))
    capsys.readouterr()
    run_command("predict a.nnviz new.csv --json")
    outputs = json.loads(capsys.readouterr().out)["outputs"]
    assert outputs == pytest.approx(files.load(Path("a.nnviz")).answers.outputs[:5])


def test_a_cell_that_was_typed_over_and_a_deleted_column_are_not_saved():
    run = opened()
    task = task_cells.with_cell(run.setup.task, ERASED - 1, 0, "left")
    task = task_cells.without_column(task_cells.with_cell(task, ERASED - 1, 2, "50"), 1)
    files.save(edits.with_task(run, task_cells.renamed(task, 0, "side")), Path("a.nnviz"))
    assert found(REMOVED, "a.nnviz") == []
    line = csv_files.predictions(files.load(Path("a.nnviz"))).splitlines()[ERASED]
    assert line.startswith(b"left,50,")


def test_a_column_that_a_pin_learned_from_is_not_said_to_be_left_out():
    first = pins.pinned(trained(opened(), 1))
    fresh = nnviz.load("pupils.csv", ignore=["phone", "hand"], group="family")._run
    run = edits.with_reading(first, first.setup.task, fresh)
    for one, is_held in (run, True), (pins.unpinned(run), False):
        files.save(one, Path("a.nnviz"))
        assert bool(found(["Neither"], "a.nnviz")) == is_held
        assert ("'hand'" not in saving_notes(one, "ask")[0]) == is_held


def test_a_file_that_was_saved_with_a_pin_has_nothing_more_to_leave_out():
    run = pins.pinned(trained(opened(), 1))
    fewer = task_cells.without_rows(run.setup.task, [3])
    files.save(edits.with_task(edits.reset(run), fewer), Path("a.nnviz"))
    assert saving_notes(files.load(Path("a.nnviz")), "ask") == []


def test_an_erased_point_stays_only_if_training_used_it():
    Path("points.csv").write_text(
        "x,y\n" + "".join(f"{n * 7 % 30}.03125,{n}.5\n" for n in range(30))
    )
    run = trained(nnviz.load("points.csv")._run, 3)
    for epoch, cells in (0, []), (2, ["7.03125"]):
        files.save(edits.without_points(rewound(run, epoch), [1]), Path("a.nnviz"))
        assert found(["7.03125"], "a.nnviz") == cells


def test_the_names_of_pictures_files_are_not_saved():
    for n in range(8):
        Path(f"photos/{'ab'[n % 2]}").mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 30 * n).save(f"photos/{'ab'[n % 2]}/Zebedee-{n}.png")
    Path("photos/a/Zebedee's broken one.png").write_text("")
    for keeps in False, True:
        nnviz.load("photos", keep_ignored=keeps).save("a.nnviz")
        names = ["Zebedee-3", "broken one"]
        assert found(names, "a.nnviz") == names * keeps
        assert len(csv_files.predictions(files.load(Path("a.nnviz"))).splitlines()) == 9


def test_a_data_frames_dropped_row_is_not_saved():
    import pandas as pd

    nnviz.new(pd.read_csv("pupils.csv")[["name", "hand", "hours", "mark"]], "mark").save("a.nnviz")
    assert found(IGNORED + REMOVED[:2], "a.nnviz") == []


def test_an_older_file_opens_whole_and_says_what_a_save_will_leave_out():
    path = Path(__file__).parent / "experiment" / "version-2-table.nnviz"
    with pytest.warns(UserWarning, match="leaves out the column 'name'"):
        run = nnviz.load(path)
    names = run._run.setup.task.source.cells("name")
    run.export("a.csv", "predictions")
    run.save("a.nnviz")
    assert (found(names, "a.csv"), found(names, "a.nnviz")) == (names, [])


@pytest.mark.parametrize("target", ["mark", "pupil", "passed"])
def test_homework_from_a_table_has_made_up_rows_and_no_names(qapp, target):
    def sheets(title, scale):
        rows = (f"Pupil-{'ABC'[n % 3]},{scale * n}.25,{n % 2},{n * scale}.75\n" for n in range(30))
        Path(f"{title}.csv").write_text("pupil,hours,passed,mark\n" + "".join(rows))
        run = nnviz.load(f"{title}.csv", target=target)._run
        return Homework(edits.with_layer(edits.with_depth(run, 1), 0, neurons=2), 2)

    write_homework(homework := sheets("Class7b", 1), Path("out"), pdf)
    written = [path for path in Path("out").rglob("*") if path.is_file()]
    assert found(["Pupil-", "pupil", "hours", "passed", "Class7b", '"mark"'], *written) == []
    for one, other in zip(homework.exercises(), sheets("other", -3).exercises(), strict=True):
        assert one.setup.task == other.setup.task  # So it cannot depend on the table's values.


def test_python_warns_of_a_file_that_was_saved_at_an_early_epoch():
    nnviz.load("xor").train(20).at(5).save("early.nnviz")
    with pytest.warns(UserWarning, match="saved at epoch 5,.*ended with epoch 20"):
        assert nnviz.load("early.nnviz").at(20).epoch == 20
