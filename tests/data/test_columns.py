"""What columns are taken to hold, and what each is for."""

from pathlib import Path

import numpy as np
import pytest

from nnviz.data.tables.reading import Choices, read_file, read_text
from nnviz.problems import InputError

FAULTS = Path(__file__).parents[1] / "faults"


def lines(header, row, count=40):
    return "\n".join([header, *map(row, range(count))])


def scattered(i):
    return i * 7919 % 9973


@pytest.mark.parametrize(
    ("name", "rows", "inputs", "categories", "target"),
    [
        ("pounds.csv", 60, "Rooms Area", "", "Price"),
        ("grades.csv", 80, "homework hours", "homework", "score"),
        ("bands.csv", 132, "size n", "size", "kind"),
        ("russian_total.csv", 40, "площадь комнаты", "", "цена"),
        ("three_headers.tab", 60, "a b", "", "kind"),
        ("quoted_rows.csv", 60, "a b", "", "c"),
        ("tiny.arff", 14, "a sky", "sky", "c"),
        ("ticket.csv", 60, "a b", "", "c"),
        ("ids.csv", 100, "column 2 column 3", "", "column 4"),
        ("first_target.csv", 60, "a b", "", "diagnosis"),
        ("year_last.csv", 60, "a b year", "", "species"),
    ],
)
def test_tables_that_were_once_misread(name, rows, inputs, categories, target):
    task = read_file(FAULTS / name).task
    assert (len(task.inputs), " ".join(task.columns)) == (rows, inputs)
    assert (" ".join(task.categories), task.target_names) == (categories, (target,))
    assert task.kind == "regression" or len(task.classes) == 2


def test_spaces_a_tab_and_a_quoted_name():
    reading = read_file(FAULTS / "cars.data", choices=Choices(targets=("1",)))
    assert reading.layout.cells[0].tolist() == ["30.4", "8", "123.0", "2680.", "make model 0"]
    assert (reading.task.inputs[0].tolist(), reading.task.targets[0]) == ([8, 123, 2680], 30.4)


def test_a_few_thousands_among_many_hundreds():
    km = read_file(FAULTS / "rare_thousands.csv").task.inputs[:, 0]
    assert sorted(km[km >= 1000]) == [1150, 1350, 1750]
    assert km.min() > 10


@pytest.mark.parametrize(
    ("usual", "rare", "value"),
    [
        ("640", "1.150", 1150),
        ("640", "1,150", 1150),
        ("3", "1.150", 1.15),
        ("3", "1,150", 1.15),
        ("1.250", "2.000.500", 2_000_500),
        ("1,250", "2,5", 2.5),
        ("640 km", "1.150 km", 1150),
        ("45%", "50", 0.5),
        ("45%", "0.5", 0.5),
        ("0.45", "50%", 0.5),
        ("45", "50%", np.nan),
        ("4 kg", "500 g", np.nan),
        ("140", "20-", -20),
    ],
)
@pytest.mark.parametrize("separator", ";\t")
def test_one_cell_far_down_counts(usual, rare, value, separator):
    text = lines("x;y", lambda i: f"{rare if i == 777 else usual};{i % 2}", 1000)
    found = read_text(text.replace(";", separator)).columns[0].numbers[777]
    assert found == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize("read_as", [None, "cp874", "cp1250", "cp1251", "cp850", "mac_roman"])
@pytest.mark.parametrize("form", ["£{},500", "-£{},500", "{}\xa0500 €", "€ {}500", "{}500\xa0°C"])
def test_numbers_do_not_depend_on_the_encoding(tmp_path, form, read_as):
    text = lines("x\tprice", lambda i: f"{i % 7}\t{form.format(i + 1)}")
    (tmp_path / "a.csv").write_text(text, "cp1252")
    task = read_file(tmp_path / "a.csv", choices=Choices(encoding=read_as)).task
    assert np.abs(task.targets[:, 0]).tolist() == [1000 * i + 1500 for i in range(40)]
    assert (task.targets < 0).all() == form.startswith("-")


def test_the_user_can_name_the_encoding(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        lines("x,kind", lambda i: f"{i},{'ñç'[i % 2]}"), "cp850"
    )
    assert read_file(path).with_encoding("cp850").task.classes == ("ç", "ñ")
    for encoding, cause in ("utf-8", "not utf-8"), ("runes", "no encoding"), ("hex", "no encoding"):
        with pytest.raises(InputError, match=cause):
            read_file(path, choices=Choices(encoding=encoding))


@pytest.mark.parametrize(
    "names",
    [
        "3 4- 4 4+ 5-",
        "0 1 2 3+",
        "0-4 5-9 10-14 15-19 20-24 25-29 30-34 35-39 40-44 45-49 50+",
        "1-2 3-4 5-6 7-8 9-10 11-12 1-1 2-1 3-1 2-2 4-1",
        "А1 Б2 В3 Г4",
        "7a 8a 9a",
        " ".join(f"{n}000-{n}999" for n in range(1, 13)),
    ],
)
def test_names_that_look_like_numbers_or_dates(names):
    names = names.split()
    text = lines("band,x,y", lambda i: f"{names[i % len(names)]},{i % 7},{i / 3}", 100)
    assert {*read_text(text).task.categories["band"]} == {*names}


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *((name, scattered) for name in ("№", "№ п/п", "Номер билета", "学号", "样本编号")),
        *((name, scattered) for name in ("PassengerId", "Sample code number", "Ticket No.")),
        ("plate", lambda i: f"{scattered(i):06}"),
        ("fare", lambda i: f"{'A/5 ' if i % 4 == 0 else ''}{10_000 + scattered(i)}"),
    ],
)
def test_identifiers_are_ignored(name, cell):
    text = lines(f"a,{name},b,y", lambda i: f"{i % 7},{cell(i)},{i % 5},{i / 3}")
    assert read_text(text).task.columns == ("a", "b")


@pytest.mark.parametrize(
    "name", ["income", "ticket price", "Reynolds number", "sample size", "paid"]
)
def test_large_whole_numbers_are_not_identifiers(name):
    text = lines(f"{name},b,y", lambda i: f"{100_000 + scattered(i)},{i % 5},{i / 3}")
    assert read_text(text).task.columns == (name, "b")


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("Pclass,Survived,age,fare", "Survived"),
        ("class,survived,age,fare", "survived"),
        ("возраст,Диагноз,рост,вес", "Диагноз"),
        ("类别,长,宽,高", "类别"),
        ("class,age,hours,score", "score"),
        ("a,target,b,result", "target"),
        ("a,b,c,year", "c"),
    ],
)
def test_usual_names_of_targets(header, target):
    text = lines(header, lambda i: f"{i % 3},{i % 2},{i % 7},{2000 + i % 5}")
    assert read_text(text).task.target_names == (target,)


@pytest.mark.parametrize(
    ("place", "total"),
    [
        (40, "ВСЕГО:,117,820"),
        (40, "Итого по школе,117,820"),
        (40, "合计,117,820"),
        (40, "Среднее,3,20"),
        (40, "Celkem,115,820"),
        (40, ",115,820"),
        (20, "Subtotal,57,210"),
        (20, "North total,,210"),
        (0, "Total,115,820"),
    ],
)
def test_totals_are_no_rows(place, total):
    rows = [f"pupil {i},{i % 7},{i + 1}" for i in range(40)]
    rows.insert(place, total)
    task = read_text("\n".join(["name,x,y", *rows])).task
    assert task.targets[:, 0].tolist() == list(range(1, 41))


def test_a_category_may_be_called_total_or_average():
    text = lines("cover,x,y", lambda i: f"{['Part', 'Average', 'Total'][i % 3]},{i % 7},{i}", 42)
    assert len(read_text(text).task.inputs) == 42


def test_what_weka_and_orange_declare_is_kept():
    rows = [f"{i % 3}, 'p {i % 2}' ,{i / 3}".replace("' ,", "',") for i in range(30)]
    weka = "@RELATION r\n\n@ATTRIBUTE 'a b' {0,1,2}\n@attribute k {'p 0','p 1'}\n@attribute y real"
    task = read_text("\n".join([weka, "@DATA", "% first", *rows, "?,'p 0',1"])).task
    assert task.categories == {"a b": ("0", "1", "2"), "k": ("p 0", "p 1")}
    assert len(task.inputs) == 31
    orange = "y\tn\tk\tx\nd\tc\td\tc\nclass\tmeta\t\t"
    task = read_text(lines(orange, lambda i: f"{i % 2}\t{i % 9}\t{i % 3}\t{i / 3}")).task
    assert (task.columns, [*task.categories], task.classes) == (("k", "x"), ["k"], ("0", "1"))


@pytest.mark.parametrize(
    "text",
    [
        '"a;b;kind"\n"1,5;2;""p"""\n"3;4;""q"""\n"5;6;""p"""',
        'a,b,kind\n"1.5,2,""p""";\n"3,4,""q""";\n"5,6,""p""";',
        "a b\tkind\n1.5  2\tp\n3    4\tq\n5    6\tp",
    ],
)
def test_rows_in_quotation_marks_or_with_mixed_separators(text):
    task = read_text(text).task
    assert (task.inputs.tolist(), task.labels) == ([[1.5, 2], [3, 4], [5, 6]], ("p", "q", "p"))


def test_of_two_full_rows_of_words_the_one_over_the_dates_is_the_header():
    text = lines("Details,Values\ndate,sales", lambda i: f"2024-01-{i + 1:02},{i}.5", 20)
    assert read_text(text).task.target_names == ("sales",)


def test_a_column_of_remarks_is_no_input():
    text = lines("x,y,Remarks", lambda i: f"{i % 7},{i / 3},{['checked', 'late'][i % 2]}")
    assert read_text(text).task.columns == ("x",)


def test_an_ignored_column_is_not_guessed_to_be_the_target():
    text = lines("a,b,c", lambda i: f"{i % 7},{i / 3},{i % 2}")
    task = read_text(text, choices=Choices(ignored=("C",))).task
    assert (task.columns, task.target_names) == (("a",), ("b",))


@pytest.mark.parametrize("unit", ["м2", "m3", "sq ft", "тыс. руб.", "万"])
def test_a_unit_may_have_a_power_or_two_words(unit):
    task = read_text(lines("size;y", lambda i: f"{30 + i} {unit};{i / 3}")).task
    assert task.inputs[:, 0].tolist() == list(range(30, 70))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("950 3.5K 7K 1.2M", [950, 3500, 7000, 1_200_000]),
        ("9680 3.5万 2万", [9680, 35_000, 20_000]),
    ],
)
def test_numbers_that_are_shortened_only_when_large(cells, numbers):
    cells = cells.split()
    task = read_text(lines("views,y", lambda i: f"{cells[i % len(cells)]},{i / 3}")).task
    assert task.inputs[: len(cells), 0].tolist() == numbers


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], ["合  计,115,820", "制表人：张三,,"]),
        ([], ["Average,3,20", "Max,6,40", "Min,0,1"]),
        ([], ["平均分,3,20", "最高分,6,40"]),
        (["Всего по области,115,820"], []),
    ],
)
def test_summaries_at_either_end_are_no_rows(before, after):
    rows = [
        f"{'Max' if i == 39 and not after else f'pupil {i}'},{i % 7},{i + 1}" for i in range(40)
    ]
    task = read_text("\n".join(["name,x,y", *before, *rows, *after])).task
    assert task.targets[:, 0].tolist() == list(range(1, 41))


def test_signatures_under_a_total_are_no_row():
    text = lines("n,a,b,y", lambda i: f"{i + 1},{i % 7},{i % 5},{i / 4}")
    assert len(read_text(f"{text}\n合计,115,80,195\n制表：张三,,,审核：李四").task.inputs) == 40


def test_russian_and_chinese_gaps_commas_and_identifiers():
    text = lines("准考证号，身高，性别", lambda i: f"{scattered(i)}，{150 + i}，{'男女'[i % 2]}")
    task = read_text(f"{text}\n1，160，н/д\n2，161，缺失").task
    assert (task.columns, task.classes, len(task.inputs)) == (("身高",), ("女", "男"), 40)
