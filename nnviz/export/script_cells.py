"""The part of an exported script that reads cells as `nnviz predict` does: names, units, marks."""

from typing import NamedTuple

from nnviz.data.notation import MULTIPLES
from nnviz.data.numbers import GAPS
from nnviz.data.task_cells import name_of
from nnviz.data.tasks import Task

COLUMNS = '''\
def columns(name, cells):
    """A column of numbers, or for one of names a 1 or a 0 for each category."""
    if name not in CATEGORIES:
        return np.array([number(name, cell) for cell in cells])
    meant = [category(name, cell) for cell in cells]
    flags = np.array([[found == known for known in CATEGORIES[name]] for found in meant])
    return np.where(flags.any(axis=1, keepdims=True), flags, np.nan)'''

CATEGORY = '''\
def category(name, cell):
    """Another letter case will do, where it can mean only one of them."""
    if cell is None or cell != cell:
        return None
    if str(cell) in CATEGORIES[name]:
        return str(cell)
    alike = [known for known in CATEGORIES[name] if plain(known) == plain(str(cell))]
    if len(alike) != 1 and str(cell).strip().lower() not in MISSING:
        warnings.warn(f"{cell!r} is not a known {name!r}, so it counts as missing.")
    return alike[0] if len(alike) == 1 else None


def plain(name):
    name = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(name.replace("_", " ").split()).rstrip(".")'''

NUMBER = '''\
def number(name, cell):
    """Text may be written as in the training table. In a column of percentages, 50 is 50 %."""
    unit = UNITS.get(name, "")
    if cell is None or str(cell).strip().lower() in MISSING:
        return np.nan
    for sign, multiple in MULTIPLES.get(name, {}).items():  # As in 3.5K.
        if str(cell).endswith(sign):
            return multiple * number(name, cell.removesuffix(sign))
    if isinstance(cell, str):
        digits = cell.replace(unit, "").replace(unit.replace("²", "2"), "").strip()
        marks = MARKS.get(name, {})
        between = "".join(mark for mark in marks if marks[mark] == "thousands")
        grouped = rf"[-+]?[1-9]\\d{{0,2}}((,\\d\\d)*[{between}\\s]\\d{{3}})+(?!\\d)"
        if groups := re.match(grouped, digits):
            digits = re.sub(r"[.,\\s]", "", groups[0]) + digits[groups.end() :]
        if marks.get(",") == "decimals":
            digits = digits.replace(",", ".")
        try:
            cell = float(digits)
        except ValueError:
            raise ValueError(f"{cell!r} is not a number of {unit or name}.") from None
    return float(cell) / 100 if unit == "%" else float(cell)'''


class CellReading(NamedTuple):
    imports: str = ""
    constants: str = ""
    functions: tuple[str, ...] = ()


def cell_reading(task: Task) -> CellReading:
    """There is none if every input is a plain number."""
    read_from = {column: name_of(task, k) for k, column in enumerate(task.columns)}
    named = [*zip(task.columns, task.features.categories, strict=True)]
    tables = {
        "CATEGORIES": {column: list(names) for column, names in named if names},
        "UNITS": {c: task.units[name] for c, name in read_from.items() if name in task.units},
        "MARKS": {c: task.marks[name] for c, name in read_from.items() if name in task.marks},
        "MULTIPLES": {
            column: MULTIPLES
            for column, names in named
            if not names and _has_multiples(task, read_from[column])
        },
    }
    if not any(tables.values()):
        return CellReading()
    constants = "".join(f"\n{name} = {table}" for name, table in tables.items())
    constants += f"\nMISSING = {sorted(GAPS)}"
    if not tables["CATEGORIES"]:
        return CellReading("import re\n\n", constants, (COLUMNS, NUMBER))
    imports = "import re\nimport unicodedata\nimport warnings\n\n"
    return CellReading(imports, constants, (COLUMNS, CATEGORY, NUMBER))


def _has_multiples(task: Task, name: str) -> bool:
    """Did its table shorten any of this column's numbers, as in 3.5K?"""
    if task.source is None or name in task.units:
        return False
    column = task.source.columns.get(task.source_names.get(name, name), "")
    written = column if isinstance(column, str) else "".join(column.odd_cells)
    return any(sign in written for sign in MULTIPLES)
