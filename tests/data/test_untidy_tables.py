"""Tables as people type them: spaces in numbers, mixed capitals, stray marks and free text."""

from pathlib import Path

import pytest

from nnviz.data.tables.edited import edited_table
from nnviz.data.tables.reading import read_file, read_text

FAULTS = Path(__file__).parents[1] / "faults"


@pytest.mark.parametrize(
    "header",
    [
        "sales\n",
        "total sales\n",
        "# Exported: 2024-06-13\n# By: us\nsales\n",
        "Our shop in May\n\nsales\n",
        "",
    ],
)
@pytest.mark.parametrize("tail", ["", ",00"])
def test_spaces_between_thousands_do_not_part_a_column(header, tail):
    lines = (FAULTS / "spaced.csv").read_text().splitlines()[1:]
    task = read_text(header + "".join(f"{line}{tail}\n" for line in lines)).task
    assert task.kind == "sequence"
    assert task.values.tolist() == list(range(1000, 6480, 137))


def test_two_columns_of_hundreds_stay_two():
    task = read_text("x y\n" + "".join(f"{n * 7 % 30 + 1} {200 + n}\n" for n in range(30))).task
    assert (task.columns, task.target_names) == (("x",), ("y",))


def test_capitals_make_no_new_class_or_category():
    task = read_file(FAULTS / "cases.csv").task
    assert [name.lower() for name in task.classes] == ["no", "yes"]
    assert [name.lower() for name in task.categories["town"]] == ["leeds", "york"]
    written = [line.split(",") for line in (FAULTS / "cases.csv").read_text().splitlines()[1:]]
    assert [label.lower() for label in task.labels] == [row[2].lower() for row in written]
    assert edited_table(task).cells["town"] == [row[0] for row in written]


@pytest.mark.parametrize(
    ("names", "right"),
    [
        ("a A a A", "A a"),
        ("AA Aa aa Aa", "AA Aa aa"),
        ("да Да да НЕТ", "НЕТ да"),
        ("NO no NO ok", "NO ok"),
    ],
)
def test_a_single_letter_keeps_its_case(names, right):
    rows = "".join(f"{n % 7},{name}\n" for n, name in enumerate(names.split() * 5))
    assert read_text("x,kind\n" + rows).task.classes == tuple(right.split())


@pytest.mark.parametrize("name", ["open_quote.tsv", "tabs_and_spaces.txt"])
def test_every_row_of_an_untidy_file_is_read(name):
    assert len(read_file(FAULTS / name).task.inputs) == 60


@pytest.mark.parametrize("places", [[0], [5], [58], [59], [5, 6], [5, 30]])
@pytest.mark.parametrize("second", ['"good', '12" nail'])
def test_a_stray_quotation_mark_between_tabs_is_a_character(places, second):
    rows = [[str(n % 9), f"box {n}", "ab"[n % 2]] for n in range(60)]
    for place, remark in zip(places, ['"best so far', second], strict=False):
        rows[place][1] = remark
    reading = read_text("\n".join(map("\t".join, [["size", "remark", "kind"], *rows])))
    assert reading.layout.cells.tolist() == rows


def test_a_cell_in_quotation_marks_may_still_have_several_lines():
    text = "remark,kind\n" + '"Hello, there\nfriend",a\n"one\ntwo\nthree",b\n' * 5
    assert read_text(text).columns[1].texts == ["a", "b"] * 5


@pytest.mark.parametrize("place", [0, 3, 50, 99])
@pytest.mark.parametrize("odd", ["4.5   1.5\tb", "4.5 1.5\tb", "4.5\t1.5 b", "4.5 1.5 b"])
def test_spaces_may_stand_for_tabs_in_any_row(place, odd):
    lines = [f"{n % 9}.5\t{n % 7}.25\t{'ab'[n % 2]}" for n in range(100)]
    lines[place] = odd
    task = read_text("\n".join(["petal length\twidth\tkind", *lines])).task
    assert (len(task.inputs), task.columns) == (100, ("petal length", "width"))
    assert (task.inputs[place].tolist(), task.labels[place]) == ([4.5, 1.5], "b")


@pytest.mark.parametrize("labels", [("ham", "spam"), "01"])
@pytest.mark.parametrize("message", ["Call me at {} if you can", "请在{}点给我打电话好吗"])
def test_messages_are_refused_as_free_text(labels, message):
    rows = "".join(f"{labels[n % 3 > 0]},{message.format(n)}\n" for n in range(40))
    problem = read_text("label,message\n" + rows).problem
    assert "Free text cannot be an input" in problem
    assert "'message' (free text)" in problem
