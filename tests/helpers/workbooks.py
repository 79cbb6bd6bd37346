"""Rows, written as spreadsheet programs write them."""

import openpyxl
import xlwt
from odf import opendocument, table, text


def write_xlsx(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet("Fruit")
    for i, row in enumerate(rows):
        for k, value in enumerate(row):
            sheet.cell(i + 3, k + 2, value)
    book.save(path)


def write_xls(path, rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Fruit")
    for i, row in enumerate(rows):
        for k, value in enumerate(row):
            sheet.write(i, k, value)
    book.save(path)


def write_ods(path, rows):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Fruit")
    for row in rows:
        sheet.addElement(line := table.TableRow())
        for value in row:
            kind = {} if isinstance(value, str) else {"valuetype": "float", "value": value}
            line.addElement(cell := table.TableCell(**kind or {"valuetype": "string"}))
            cell.addElement(text.P(text=str(value)))
    book.spreadsheet.addElement(sheet)
    book.save(path)
