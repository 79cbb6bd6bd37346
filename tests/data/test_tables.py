"""Reading tables. Each expected value is what a person would read from the text."""

import csv
import datetime
import io
import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from odf import opendocument, table
from workbooks import write_ods, write_xls, write_xlsx

from nnviz import problems
from nnviz.data.tables import workbooks
from nnviz.data.tables.cells import Cancelled
from nnviz.data.tables.reading import read_file, read_text
from nnviz.problems import InputError

ROWS = [["mass", "hue", "kind"], [1.5, "red", "a"], [-20, "green", "b"], [1300.25, "red", "a"]]
PLAIN = "mass,hue,kind\n1.5,red,a\n-20,green,b\n1300.25,red,a\n"


def is_the_plain_table(task):
    assert (task.columns, task.categories) == (("mass", "hue"), {"hue": ("green", "red")})
    assert task.inputs.tolist() == [[1.5, 1], [-20, 0], [1300.25, 1]]
    return task.labels == ("a", "b", "a")


def noted(reading, words):
    return any(words in note for note in reading.notes)


def lines(header, row, count=24):
    return "\n".join([header, *map(row, range(count))])


@pytest.mark.parametrize(
    "written",
    [
        PLAIN,
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("green", "green\0"),
        PLAIN.replace("1.5", "１．５").replace("-20", "－２０"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " | "),
        PLAIN.replace(",", ", "),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", " ").replace(".", ","),
        PLAIN.replace(",", "\t").replace("-20\t", "-20\t\t"),
        PLAIN.replace("\n", ",\n") + ",,,\n",
        PLAIN.replace("1300.25", '"$1,300.25"').replace("-20", "(20)"),
        PLAIN.replace(",red", " kg,red").replace(",green", " kg,green"),
        PLAIN.replace("kind\n", "kind\nkg,,\n"),
        PLAIN.replace("-20", "\nmass,hue,kind\n-20"),
        f"Fruit in stock\n\n{PLAIN}Total,,\nSource: the shop",
        "# " + PLAIN.replace(",", " "),
        f"sep=,\n{PLAIN}",
        f"```csv\n{PLAIN}```",
        f"Measured,,Answer\n{PLAIN}",
        f"Rows,3\n\n{PLAIN}",
    ],
)
def test_one_table_written_in_many_ways(written):
    assert is_the_plain_table(read_text(written).task)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8-sig", "größer, café"),
        ("utf-16", "größer, café"),
        ("cp1252", "crème fraîche du marché, pâté de campagne"),
        ("cp1251", "красное яблоко, зелёная груша"),
    ],
)
def test_encodings(tmp_path, encoding, words):
    written = lines("x,kind", lambda i: f"{i / 7},{words.split(', ')[i % 2]}")
    (tmp_path / "a.csv").write_text(written, encoding)
    task = read_file(tmp_path / "a.csv").task
    assert (task.columns, {*task.classes}) == (("x",), {*words.split(", ")})


def test_an_accent_far_down_a_file_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("x,kind\n" + "0.123456789,plain\n" * 15_000 + "2,café", "utf-8")
    assert read_file(tmp_path / "a.csv").task.classes == ("café", "plain")


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
def test_workbooks(tmp_path, write):
    write(path := tmp_path / write.__name__.replace("_", "."), ROWS)
    assert is_the_plain_table(read_file(path).task)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="workbook"):
        read_file(path)


def test_a_workbook_has_sheets_dates_errors_and_its_own_row_numbers(tmp_path):
    days = [[datetime.date(2024, 1, 9 - i), value] for i, value in enumerate([4, 3, "#REF!", 1, 0])]
    write_xlsx(tmp_path / "a.xlsx", [["day", "sold"], *days])
    reading = read_file(tmp_path / "a.xlsx")
    assert np.array_equal(reading.task.values, [0, 1, np.nan, 3, 4], equal_nan=True)
    assert noted(reading, "'#REF!' in row 6")
    assert noted(reading, "Of 2 sheets, 'Fruit'")
    with pytest.raises(InputError, match="no rows"):
        reading.with_sheet(0)


def test_a_far_off_cell_is_refused_before_room_is_made_for_it(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="limit is 10,000,000"):
        read_file(tmp_path / "a.xlsx")


@pytest.mark.parametrize("value", [1, 0.123, "text", True, xlwt.Formula("1+1")])
def test_a_far_off_cell_of_an_xls_never_gets_to_the_reader(tmp_path, monkeypatch, value):
    book = xlwt.Workbook()
    book.add_sheet("Small").write(10, 2, 1)
    (sheet := book.add_sheet("Far")).write(0, 0, 1)
    sheet.write(65_535, 254, value)
    sheet.write(65_535, 255, value)  # Two whole numbers side by side make one record.
    book.save(tmp_path / "a.xls")
    monkeypatch.delattr(workbooks, "CalamineWorkbook")
    with pytest.raises(InputError, match=r"16,7(11,425|76,960) table cells"):
        read_file(tmp_path / "a.xls")


@pytest.mark.parametrize(("place", "value"), [(6, 104), (8, 1), (10, 12), (10, 99)])
def test_a_workbook_whose_archive_is_damaged_is_refused(tmp_path, place, value):
    """These bytes of each entry give its version, whether it is locked, and how it is packed."""
    write_xlsx(path := tmp_path / "a.xlsx", ROWS)
    content = bytearray(path.read_bytes())
    for entry in re.finditer(b"PK\1\2", bytes(content)):
        content[entry.start() + place] = value
    path.write_bytes(content)
    with pytest.raises(InputError, match="it is damaged"):
        read_file(path)


def test_a_workbook_with_a_password_says_so(tmp_path):
    write_xls(xls := tmp_path / "a.xls", ROWS)
    # The record after the first becomes the one that starts encryption.
    xls.write_bytes(xls.read_bytes().replace(b"\xe1\0\2\0", b"\x2f\0\2\0", 1))
    with zipfile.ZipFile(ods := tmp_path / "a.ods", "w") as archive:
        archive.writestr("META-INF/manifest.xml", "<manifest:encryption-data/>")
    for path in xls, ods:
        with pytest.raises(InputError, match="password"):
            read_file(path)


def test_cells_that_are_only_formatted_do_not_count(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Fruit")
    for row, value in enumerate([1, 4, 9, 16]):
        sheet.write(row, 0, value)
    sheet.write(65_535, 255, None, xlwt.easyxf("font: bold on"))
    book.save(tmp_path / "a.xls")
    assert list(read_file(tmp_path / "a.xls").task.values) == [1, 4, 9, 16]


def test_sheets_are_counted_together_before_any_is_read(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for name in "abc":
        book.create_sheet(name)["CV40001"] = 1
    book.save(tmp_path / "a.xlsx")
    monkeypatch.delattr(workbooks, "CalamineWorkbook")
    with pytest.raises(InputError, match="12,000,000 table cells"):
        read_file(tmp_path / "a.xlsx")


def test_repeated_cells_are_counted_before_room_is_made_for_them(tmp_path):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Ones")
    sheet.addElement(row := table.TableRow(numberrowsrepeated=1_000_001))
    row.addElement(table.TableCell(valuetype="float", value=1, numbercolumnsrepeated=1000))
    book.spreadsheet.addElement(sheet)
    book.save(tmp_path / "a.ods")
    with pytest.raises(InputError, match="1,000,000,000 table cells"):
        read_file(tmp_path / "a.ods")


@pytest.mark.parametrize("suffix", [".xls", ".xlsx"])
def test_a_sheet_that_is_nearly_all_empty_is_refused_unread(tmp_path, monkeypatch, suffix):
    if suffix == ".xls":
        sheet = (book := xlwt.Workbook()).add_sheet("Far")
        sheet.write(0, 0, 1)
        sheet.write(39_000, 255, 2)
    else:
        book = openpyxl.Workbook()
        book.active["A1"], book.active["IV39001"] = 1, 2
    book.save(path := tmp_path / f"a{suffix}")
    monkeypatch.delattr(workbooks, "CalamineWorkbook")
    with pytest.raises(InputError, match="row 39,001 and column 256, but nearly all"):
        read_file(path)


def test_too_many_cells_are_refused_at_once_with_their_true_number(monkeypatch):
    monkeypatch.setitem(problems.LIMITS, "table cells", 30_000)
    shares = []
    with pytest.raises(InputError, match=r"200,000 rows of 3 cells, or 600,000 .* is 30,000"):
        read_text("a,b,y\n" + "1,2,3.5\n" * 200_000, shares.append)
    assert max(shares, default=0) < 0.05


def test_reading_reports_progress_and_can_be_cancelled():
    written, shares = "1,2,3.5\n" * 30_000, []
    read_text(written, shares.append)
    assert shares == sorted(shares)
    assert (len(set(shares)) > 8, shares[-1]) == (True, 1)

    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        read_text(written, cancel)


@pytest.mark.parametrize(
    ("header", "row", "kind", "inputs", "target"),
    [
        ("x,y", lambda i: f"{i},{2 * i}", "regression", "x", "y"),
        ("x,y", lambda i: f"{i},{i % 3 * 2}", "classification", "x", "y"),
        ("x,y", lambda i: f"{i},{i % 3 / 2}", "regression", "x", "y"),
        ("ID,x,y,remark", lambda i: f"{i * 7},{i % 5},{i / 3},ok {i}", "regression", "x", "y"),
        ("pupil,x,y", lambda i: f"{i},{i % 5},{i / 3}", "regression", "x", "y"),
        (",x,y", lambda i: f"{i},{i % 5},{i / 3}", "regression", "x", "y"),
        ("label,a,b", lambda i: f"{i % 2},{i % 5},{i / 3}", "classification", "a b", "label"),
        ("age,y", lambda i: f"{i % 3 + 1}0-{i % 3 + 1}9,{i / 3}", "regression", "age", "y"),
        ("0,1,kind", lambda i: f"{i / 3},{i % 5},{'ab'[i % 2]}", "classification", "0 1", "kind"),
        ("a,b", lambda i: f"{'pq'[i % 2]},{'uvw'[i % 3]}", "classification", "a", "b"),
        ("year,x,y", lambda i: f"{2000 + i},{i % 5},{i / 3}", "regression", "year x", "y"),
        ("y", lambda i: f"{i % 3}", "sequence", "", "y"),
        ("y,site", lambda i: f"{i / 3},north", "sequence", "", "y"),
        ("year,y", lambda i: f"{2000 + i},{i % 3}", "sequence", "", "y"),
        ("year,month,y", lambda i: f"{2000 + i // 12},{i % 12 + 1},{i / 3}", "sequence", "", "y"),
        ("y,on", lambda i: f"{i / 3},{i + 1} Jan 2024", "sequence", "", "y"),
        ("on,y", lambda i: f"Q{i % 4 + 1},{i / 3}", "sequence", "", "y"),
    ],
)
def test_the_first_guess(header, row, kind, inputs, target):
    reading = read_text(lines(header, row))
    names = [
        " ".join(reading.layout.names[k] for k in reading.places(r)) for r in ("input", "target")
    ]
    assert (reading.task.kind, *names) == (kind, inputs, target)


def test_aligned_columns_with_an_identifier_and_no_header():
    rows = [
        f"{f'P{i}_X':<8}{i / 7:5.2f}  {i % 4:3}   {['big cat', 'dog'][i % 2]}" for i in range(9)
    ]
    task = read_text("\n".join(rows)).task
    assert (task.inputs.shape, task.classes) == ((9, 2), ("big cat", "dog"))


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1, 4, 9.5, 16", [1, 4, 9.5, 16]),
        ("sold\n1,5\n2,25\n3,5", [1.5, 2.25, 3.5]),
        ("1,5\n2\n3,5", [1.5, 2, 3.5]),
        ("998\n999.5\n1,200.5", [998, 999.5, 1200.5]),
        ('"on","y"\r\n"1-11",5\r\n"1-12",6\r\n"2-01",7', [5, 6, 7]),
        ("on,y\n01/03/2024,7\n02/02/2024,6\n31/01/2024,5", [5, 6, 7]),
        ("on,y\n2024-02-01,6\n2024-01-13,5\n2024-03-01,7", [5, 6, 7]),
        ("year,y\n2003,7\n2002,6\n2001,5", [5, 6, 7]),
    ],
)
def test_sequences(written, values):
    assert list(read_text(written).task.values) == values


def test_what_could_be_read_in_two_ways_is_noted_and_can_be_changed():
    pairs = read_text("1,5\n2,7\n3,9")
    assert (pairs.task.kind, noted(pairs, "one number or several")) == ("regression", True)
    assert list(pairs.with_sheet(1).task.values) == [1.5, 2.7, 3.9]
    assert noted(read_text("x;y\n1,250;7\n2,500;9"), "'1,250' was read as 1.25, not as 1250")
    assert read_text("x;y\n950;7\n1,250;9").task.inputs.tolist() == [[950], [1250]]
    marks = read_text("x\ty\n1,250\t7\n2,500\t9")
    assert noted(marks, "'1,250' was read as 1250, not as 1.25")
    assert marks.with_decimal(",").task.inputs.tolist() == [[1.25], [2.5]]
    assert read_text("x;y\n1.250;0,5\n2.500;9").task.inputs.tolist() == [[1250], [2500]]


def test_only_well_written_numbers_say_what_a_mark_means():
    task = read_text("a;b;c;y\n1,5;1.000;1;1,5\n2.5;2.000,5;2;2,5\n3,5;n.a.;4;4,5").task
    commas = {",": "decimals"}
    assert task.marks == {"a": commas, "b": {".": "thousands"} | commas, "y": commas}


def test_gaps_and_a_stray_word():
    reading = read_text("x,z,y\n1,?,0.5\n2,5,\n\nabout 3,6,1.5\n4,7,2.5\n5,8,n/a")
    assert np.array_equal(reading.task.inputs, [[1, np.nan], [np.nan, 6], [4, 7]], equal_nan=True)
    assert noted(reading, "'about 3' in row 5")
    assert noted(reading, "no target, 2 in all: rows 3, 7")


@pytest.mark.parametrize(("row", "cells"), [("5,6", 2), ("5,6,7,8", 4)])
def test_a_row_with_a_cell_too_few_or_too_many_is_named(row, cells):
    reading = read_text(f"a,b,y\n1,2,0.5\n\n{row}\n3,4,1.5\n7,8,2.5")
    assert reading.problem == f"Row 4 has {cells} cells, but should have 3."
    assert len(reading.skipping_uneven().task.inputs) == 3


def test_what_is_missing_from_a_sequence_is_noted():
    assert noted(read_text("1\n\n3\n4"), "blank: row 2")
    assert noted(
        read_text("on,y\n2024-01,oops\n2024-02,1\n2024-03,2\n2024-04,4"), "'oops' in row 2"
    )


def test_aligned_names_may_have_spaces():
    task = read_text("leaf length  class\n1.5  1a\n2.5  2a\n3    1a\n4    2a").task
    assert (task.columns, task.classes) == (("leaf length",), ("1a", "2a"))
    assert task.notes == ("Read as a classification of 'class'.",)


def test_class_names_stay_as_written():
    names = ["01", "1.0", "NA", "None", "<b>", "1"]
    reading = read_text(lines("x,kind", lambda i: f"{i / 7},{names[i % 6]}"))
    assert reading.task.labels[:6] == tuple(names)
    assert noted(reading, "'01' and '1.0'")


def test_every_guess_can_be_changed():
    reading = read_text(lines("a,b,c", lambda i: f"{i / 4},{i % 2},{i % 3}"))
    assert reading.with_column(1, type="category").task.categories == {"b": ("0", "1")}
    assert reading.with_column(1, role="ignored").task.columns == ("a",)
    assert reading.with_column(0, role="target").task.target_names == ("a",)
    both = reading.with_kind("regression").with_column(0, role="target").task
    assert (both.columns, both.target_names) == (("b",), ("a", "c"))
    assert len(reading.with_kind("sequence").task.values) == 24
    assert reading.with_kind("sequence").with_kind("classification").task == reading.task
    assert reading.with_header(False).layout.cells[0, 0] == "a"
    assert read_text("7,3.5\n1,2.5\n4,0.5").with_header(True).task.columns == ("7",)
    assert "No column is the target" in reading.with_column(2, role="input").problem


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (" \n", "nothing in it"),
        ("a,b\n", "no rows"),
        ("a\nb\na\nb", "no column to learn"),
        ('x,y\n1,a\n2,"b\n3,a\n4,b\n5,a\n', "Row 3 has a quotation mark"),
    ],
)
def test_what_is_no_table_is_refused(written, cause):
    with pytest.raises(InputError, match=cause):
        assert read_text(written).task


CELL = st.sampled_from(["", "1", "2", "1,5", "a", "b c", "?", '"', "Total", "2024-01-02", "id"])


@given(st.lists(st.lists(CELL, max_size=4), max_size=7), st.sampled_from(",;\t "))
def test_any_text_gives_a_task_or_a_message(rows, separator):
    try:
        reading = read_text("\n".join(separator.join(row) for row in rows))
    except InputError:
        return
    assert reading.problem or len(reading.task.inputs)


@given(st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=2), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_exactly(rows, separator):
    csv.writer(written := io.StringIO(), delimiter=separator).writerows([("a", "b", "c"), *rows])
    columns = read_text(written.getvalue()).columns
    assert np.array_equal(np.transpose([column.numbers for column in columns]), rows)


def test_the_readers_are_not_loaded_until_they_are_needed():
    slow = {"chardet", "clevercsv", "python_calamine", "dateutil"}
    code = f"import sys, nnviz.cli; print({slow} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "remarks"),
    [("why", {3: "knocked over", 9: "aphids"}), ("Comments", dict(enumerate(["ill", "late"] * 3)))],
)
def test_remarks_on_a_few_rows_are_not_the_target(name, remarks):
    reading = read_text(
        lines(f"mass,grew,{name}", lambda i: f"{i * i},{'yn'[i % 2]},{remarks.get(i, '')}")
    )
    assert (reading.task.target_names, len(reading.task.labels)) == (("grew",), 24)
    assert noted(reading, f"{name!r} (remarks on a few rows)")


def test_a_gap_in_a_sequence_stays_a_hole():
    reading = read_text(lines("year,sales", lambda i: f"{1990 + i},{'' if i == 5 else i * i}"))
    assert np.flatnonzero(np.isnan(reading.task.values)).tolist() == [5]
    assert noted(reading, "The first comes after row 6.")
