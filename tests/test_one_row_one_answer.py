"""A new row has one answer: alone or in any company, and by every route."""

import csv
import random
import runpy
from pathlib import Path

import numpy as np
import onnxruntime
import openpyxl
import pandas as pd
import pytest
import xlwt

import nnviz
from nnviz.data.tables.cells import unwatched
from nnviz.data.tables.new_rows import typed_rows
from nnviz.data.tables.reading import Choices, read_file, read_text
from nnviz.data.task_cells import only_rows
from nnviz.data.tasks import ClassificationTask
from nnviz.experiment import files
from nnviz.experiment.asking import file_rows
from nnviz.problems import InputError

FAULTS = Path(__file__).parent / "faults"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# For each way to write the training column: its cell for n, and what new cells mean after it.
# None is a refusal.
WAYS = {
    "percent": ("{}.5%", {"0.5": 0.005, "0.9": 0.009, "15": 0.15, "50 %": 0.5, "0,5%": 0.005}),
    "plain": (
        "{}.5",
        {"1.250": 1.25, "3,5": 3.5, "1 234": 1234, "2K": 2000, "1,900": 1.9, "1,250": None},
    ),
    "whole": (
        "{}0",
        {
            "640": 640,
            "8 100": 8100,
            "1,250": 1250,
            "8,100": None,
            "50%": None,
            "3 kg": None,
            "$7": 7,
        },
    ),
    "shares": ("0.{}", {"50%": 0.5, "30": 30, "45": 45, "0.125": 0.125}),
    "points": ("{}.000,50", {"45.000": 45000, "3.5": 3.5, "1,250": 1.25, "1.234,5": 1234.5}),
    "commas": ("{},000.50", {"45,000": 45000, "3,5": 3.5, "1.250": 1.25, "1,234.5": 1234.5}),
    "decimal commas": ("{},5", {"1,250": 1.25, "3.5": 3.5, "7": 7, "1.250": 1.25}),
    "kilograms": ("{} kg", {"2": 2, "2 kg": 2, "1 234 kg": 1234, "2,5 kg": 2.5, "2000 g": None}),
}


def write(path, rows, separator):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def read(task, path, **choices):
    return file_rows(task, path, unwatched, Choices(**choices)).rows


def exported(run, folder):
    for name in "m.py", "m.onnx":
        run.export(folder / name)
    model = onnxruntime.InferenceSession(folder / "m.onnx")
    script = runpy.run_path(str(folder / "m.py"))["predict"]
    return script, lambda x: model.run(None, {"inputs": np.array(x, float)})[0]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("has_town", [False, True])
def test_a_row_is_read_alike_alone_and_in_any_company(tmp_path, way, has_town):
    form, meant = WAYS[way]
    names = ["size", "town"][: 1 + has_town]
    known = [
        [*[form.format(n), ("New York", "Leeds")[n % 2]][: len(names)], n**2] for n in range(11, 41)
    ]
    table = write(tmp_path / "a.csv", [[*names, "price"], *known], "\t")
    task, run = read_file(table).task, nnviz.load(table)
    script, rng = exported(run, tmp_path)[0], random.Random(way)
    for count in 1, 1, 1, 2, 2, 3, 3, 5, 9:
        sizes = rng.choices([*meant], k=count)
        rows = [[size, rng.choice(["new york", "Leeds"])][: len(names)] for size in sizes]
        new = write(tmp_path / "new.csv", [names, *rows], rng.choice(",\t|"))
        right = [meant[size] for size in sizes]
        if None in right:
            with pytest.raises(InputError, match="'size'"):
                read(task, new)
            with pytest.raises(InputError, match="'size'"):
                run.predict(rows)
            continue
        assert read(task, new)[:, 0] == pytest.approx(right)
        plain = [
            [100 * n if way == "percent" else n, *r[1:]] for n, r in zip(right, rows, strict=True)
        ]
        answers = [run.predict([row]).item() for row in plain]
        assert run.predict(rows) == pytest.approx(answers)
        assert script(plain)[:, 0] == pytest.approx(answers)
    for size, value in meant.items():  # These two routes may refuse more, but never differ.
        row = [size, "Leeds"][: len(names)]
        for asked in (
            lambda row: typed_rows(task, [";".join(row) + ";"]).rows[0, 0] == pytest.approx(value),  # noqa: B023
            lambda row: script([row]).item() == pytest.approx(run.predict([row]).item()),
        ):
            try:
                is_alike = value is None or asked(row)
            except ValueError:
                continue
            assert is_alike, size


def test_a_bare_half_among_percentages_is_half_a_percent_by_every_route(tmp_path):
    run, task = nnviz.load(FAULTS / "growth.csv"), read_file(FAULTS / "growth.csv").task
    script, model = exported(run, tmp_path)
    [right] = run.predict("0.5%")
    for rows in [[0.5]], [[0.5], [15]], [[0.5], [0.7], [0.2]]:
        assert read(task, write(tmp_path / "new.csv", [["growth"], *rows], ","))[0] == 0.005
        assert [route(rows).flat[0] for route in (run.predict, script, model)] == pytest.approx(
            [right] * 3
        )
    assert typed_rows(task, ["0.5"]).rows == 0.005


def test_a_workbooks_cell_means_what_it_shows(tmp_path):
    task, book = read_file(FAULTS / "growth.csv").task, openpyxl.Workbook()
    cells = ("growth", ""), (15, ""), ("0.5%", ""), (0.5, ""), (0.5, "0%"), (7, "0.0%"), (2, '0"%"')
    for row, (value, form) in enumerate(cells, 3):
        book.active.cell(row, 2, value).number_format = form or "General"
    book.save(tmp_path / "new.xlsx")
    assert read(task, tmp_path / "new.xlsx")[:, 0].tolist() == [0.15, 0.005, 0.005, 0.5, 7, 0.02]
    sheet = (book := xlwt.Workbook()).add_sheet("old")
    for row, value in enumerate(["growth", 15, 1.5]):
        sheet.write(row, 0, value)
    book.save(tmp_path / "new.xls")
    with pytest.raises(InputError, match=r"could be 1\.5% or 150%"):
        read(task, tmp_path / "new.xls")


def test_a_table_of_pixels_needs_the_range_that_training_had(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (30, 64))
    names = ["label", *(f"pixel{k}" for k in range(64))]
    rows = [[k % 3, *row] for k, row in enumerate(pixels)]
    task = nnviz.load(write(tmp_path / "a.csv", [names, *rows], ","))._run.setup.task
    new = write(tmp_path / "new.csv", pixels, ",")
    assert np.array_equal(read(task, new), pixels)
    with pytest.raises(InputError, match="divided by 255"):
        read(task, write(new, pixels / 255, ","))


@pytest.mark.parametrize("name", ["mnist", "digits"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_label_is_never_taken_for_a_pixel(tmp_path, name, is_first):
    whole = files.example(name).setup.task
    task, order = only_rows(whole, [*range(0, len(whole.inputs), 2)]), 1 if is_first else -1
    rows = np.arange(1, len(whole.inputs), 2)
    sevens, refusals = rows[whole.class_numbers[rows] == 7][:30], []
    for some in sevens, *rows[:: len(rows) // 20, None]:
        cells = np.hstack([whole.targets[some], whole.inputs[some]][::order]).astype(int)
        try:
            assert np.array_equal(
                read(task, write(tmp_path / "a.csv", cells, ",")), whole.inputs[some]
            )
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) < 9
    assert all("first or the last" in refusal for refusal in refusals)


def test_stray_quotes_do_not_merge_two_rows():
    rows = "a,pipe,b\n" + "1,long,2\n3,short,5\n" * 5
    assert len(read_text(rows + '4,"High St, 4\nLeeds, UK",6\n').task.inputs) == 11
    with pytest.raises(InputError, match="Row 12 has a quotation mark"):
        read_text(rows + '4,"long,6\n7,short",8\n')


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("area\n1 234\n2 500\n8 100", [1234, 2500, 8100]),
        ("Area\n1 234", [1234]),
        ("New flats\n\narea\n1 234\n2 500", [1234, 2500]),
        ("area,price\n1 234,2 470\n2 500,5 000", [1234, 2500]),
        ("area\n1,5\n2,5", [1.5, 2.5]),
        ("1 234\n950", [1234, 950]),
        ("1 234", "one number or several"),
        ("12,5\n13,5", "one number or several"),
        ("area;id\n1.250;a\n3.5;b", [1250, 3.5]),
        ("area;id\n150.250;a", "could be 150.25 or 150250"),
    ],
)
def test_a_mark_inside_a_number_never_parts_it(tmp_path, text, right):
    task, path = read_file(FAULTS / "areas.csv").task, tmp_path / "new.csv"
    path.write_text(text)
    if isinstance(right, str):
        with pytest.raises(InputError, match=right):
            read(task, path)
    else:
        assert read(task, path)[:, 0].tolist() == right


def test_a_mark_is_not_settled_by_a_column_that_has_both_sizes(tmp_path):
    task = read_text("people,y\n" + "".join(f"{2**n},{n}.5\n" for n in [*range(8)] * 2 + [20])).task
    with pytest.raises(InputError, match="could be 12 or 12000"):
        read(task, write(tmp_path / "new.csv", [["people", "id"], ["12,000", "a"]], "\t"))


def test_a_number_beside_a_text_stays_the_number_that_it_is(tmp_path):
    rows = [["km", "y"], *([f"{n}.000,50", n * n] for n in range(11, 41))]
    run = nnviz.load(write(tmp_path / "a.csv", rows, ";"))
    assert run.predict([1.125, "45.000"]).tolist() == run.predict([1.125, 45000]).tolist()


def test_the_user_can_settle_a_mark_and_a_name_keeps_its_spaces(tmp_path):
    path = write(tmp_path / "new.csv", [["area", "id"], ["1.250", "a"]], ";")
    task = read_file(FAULTS / "areas.csv").task
    assert [read(task, path, decimal=mark).item() for mark in ".,"] == [1.25, 1250]
    task = read_text("town,y\n" + "New York,1.5\nYork,2.5\n" * 5).task
    assert read(task, write(path, [["town"], ["New York"], ["New York"]], ",")).tolist() == [
        [0],
        [0],
    ]


def test_each_row_of_pixels_shows_its_own_order_of_channels(tmp_path):
    slope = np.add.outer(np.arange(8.0), np.arange(8.0))[:, :, None]
    bright, faint = slope + [0, 100, 200], slope + [0, 10, 20]  # noqa: RUF005
    task = ClassificationTask.of(
        inputs=[bright.ravel(), faint.ravel()], labels=[0, 1], shape=(8, 8, 3)
    )
    rows = [faint.transpose(2, 0, 1).ravel(), bright.ravel()]
    for count in 1, 2:
        assert (
            read(task, write(tmp_path / "new.csv", rows[:count], ","))[0] == faint.ravel()
        ).all()


@pytest.mark.parametrize("show", ["values", "relative", "whitened"])
def test_the_exports_give_no_answer_for_a_window_with_a_missing_value(tmp_path, show):
    run = nnviz.new(
        [n * n for n in range(1, 31)],
        window=3,
        show=show,
        layers=[{"neurons": 2, "activation": "relu"}],
    )
    script, model = exported(run, tmp_path)
    with pytest.raises(ValueError, match="missing value"):
        script([[144, None, 196]])
    whole, holed = model([[144, 169, 196], [144, np.nan, 196]])[:, 0]
    assert whole == pytest.approx(run.predict(pd.Series([144, 169, 196])).item())
    assert np.isnan(holed)


@pytest.mark.parametrize(
    ("header", "known", "first", "other"),
    [
        ("", "red,big,a\ngreen,wee,b\n", "red,big", "green,wee"),
        ("c,d,y\n", "red,big,a\ngreen,wee,b\n", "red,big", "green,wee"),
        ("c,d,e,y\n", "1.5,2,3,a\n2.5,1,7,b\n", "1,2,3", "1.5,7.25,3"),
        ("c,d,y\n", "1.5,2,a\n2.5,1,b\n", "?,?", "1.5,7"),
        ("c,d,y\n", "1.5,2,a\n2.5,1,b\n", "lots,2", "1.5,7"),
    ],
)
def test_a_first_row_is_no_header_for_being_unlike_the_rest(tmp_path, header, known, first, other):
    task, path = read_text(header + known * 9).task, tmp_path / "new.csv"
    path.write_text(first)
    [alone] = read(task, path)
    path.write_text("\n".join([first, *[other] * 8]))
    rows = read(task, path)
    assert len(rows) == 9
    np.testing.assert_array_equal(rows[0], alone)
