"""A set of homework as files. Only `gui` may use Qt, so it supplies what prints the pages."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.disk import draft_in, put_in_place
from nnviz.experiment import files
from nnviz.export.csv_files import csv_bytes
from nnviz.export.homework_pages import Exercise, Printout
from nnviz.export.rich_text import plain
from nnviz.insight.homework import Homework
from nnviz.insight.worksheet.notation import Term
from nnviz.insight.worksheet.update import Worksheet
from nnviz.problems import InputError

FOLDERS = SHEETS, CHECKS, KEYS = "sheets", "checks", "keys"
ALL_SHEETS = "all-sheets.pdf"
Printer = Callable[[str, Iterable[Printout]], bytes]  # It makes a PDF with that title.


def summary(folder: Path) -> str:
    return (
        f"The homework is in {folder}. Hand out {SHEETS!r} or print {ALL_SHEETS!r}, "
        f"and keep {KEYS!r}. "
        f"The files in {CHECKS!r} show a student the answers."
    )


def write_homework(
    homework: Homework,
    folder: Path,
    pdf: Printer,
    thresholds: bool = False,
    watcher: Watcher = unwatched,
) -> None:
    """Write the whole set or, if anything stops it, nothing."""
    with files.naming("write homework in", folder):
        _check_has_room(folder)
    sheets, is_new = homework.exercises(), not os.path.lexists(folder)
    with files.naming("write homework in", folder):
        folder.mkdir(parents=True, exist_ok=True)
        draft = draft_in(folder)
        try:
            draft.mkdir()
            _fill(draft, homework, sheets, pdf, thresholds, watcher)
            _check_has_room(folder)  # It took a while.
            for name in *FOLDERS, ALL_SHEETS:
                put_in_place(draft / name, folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    folder.rmdir()  # Only if it is still empty.


def _check_has_room(folder: Path) -> None:
    """An earlier set may have been handed out, and then its keys are needed."""
    if files.is_file(folder):
        raise InputError("It is a file. Choose a folder.")
    for name in *FOLDERS, ALL_SHEETS:
        if os.path.lexists(folder / name):
            raise InputError(f"It already has {name!r} in it. Choose a new folder.")


def _fill(
    folder: Path,
    homework: Homework,
    sheets: Sequence[Worksheet],
    pdf: Printer,
    thresholds: bool,
    watcher: Watcher,
) -> None:
    for name in FOLDERS:
        (folder / name).mkdir()
    title, rows = homework.title or "Backpropagation", []
    printouts = []
    for number, sheet in enumerate(sheets, 1):
        exercise, padded = Exercise(sheet, thresholds), f"{number:0{max(len(str(len(sheets))), 2)}}"
        name = f"{number} (set {homework.seed})"
        for_student = exercise.for_student(title, f"Sheet {name}")
        for_teacher = exercise.for_teacher(title, f"Key to sheet {name}")
        (folder / SHEETS / f"sheet-{padded}.pdf").write_bytes(pdf(for_student.name, [for_student]))
        (folder / KEYS / f"key-{padded}.pdf").write_bytes(pdf(for_teacher.name, [for_teacher]))
        files.save(sheet.run, folder / CHECKS / f"sheet-{padded}{files.SUFFIX}")
        rows.append([number, *(_value(answer) for answer in exercise.answers)])
        printouts.append(for_student)
        watcher(0.75 * number / len(sheets))

    def in_turn() -> Iterator[Printout]:
        for number, printout in enumerate(printouts, 1):
            yield printout
            watcher(0.75 + 0.25 * number / len(sheets))

    (folder / ALL_SHEETS).write_bytes(pdf(title, in_turn()))
    header = ["sheet", *(plain(answer.name) for answer in exercise.answers)]
    table = csv_bytes(homework.run.setup.task.dialect, header, rows)
    (folder / KEYS / "answers.csv").write_bytes(table)


def _value(answer: Term) -> float:
    """The number as the key has it."""
    return float(answer.numbers.replace(r"\times 10^{", "e").rstrip("}"))
