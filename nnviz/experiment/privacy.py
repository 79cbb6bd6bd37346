"""A file holds only what the network learned from: no ignored column, and no removed row.

The open run keeps its whole table. Each task is trimmed only as it is written.
"""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np

from nnviz.data import task_cells
from nnviz.data.source import NO_ROW, Source, joined
from nnviz.data.tables.edited import differs
from nnviz.data.tasks import Task
from nnviz.experiment.run import Run
from nnviz.problems import listed

QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'?|"[^"]*"?)""")  # A long one may have been cut short.


class UsedPart:
    """The rows and columns of a table that any of a run's tasks has. Rewinding needs them all."""

    def __init__(self, source: Source, tasks: list[Task]) -> None:
        self.source = source
        self.tasks = [t for t in tasks if t.source == source and t.source_rows is not None]
        is_used, names = np.zeros(source.height + 1, bool), {*source.order}
        for task in self.tasks:
            is_used[np.asarray(task.source_rows, int)] = True
            names |= {task.source_names.get(name, name) for name in task_cells.header(task)}
        self.rows = np.flatnonzero(is_used[:NO_ROW])
        self.columns = [name for name in source.columns if name in names]

    @cached_property
    def trimmed(self) -> Source:
        """A cell that was typed over is left blank, since its task has the new value."""
        source, columns, rows = self.source, {}, self.rows.tolist()
        for task in self.tasks[:1] if rows else ():
            task_rows = np.full(source.height + 1, NO_ROW)
            task_rows[np.asarray(task.source_rows, int)] = np.arange(task_cells.length(task))
            task_rows = task_rows[self.rows]
            header = [task.source_names.get(name, name) for name in task_cells.header(task)]
            for name in self.columns:
                cells = [*map(source.cells(name).__getitem__, rows)]
                if name in header:
                    is_old = differs(task, header.index(name), cells, task_rows) & (task_rows >= 0)
                    for line in np.flatnonzero(is_old):
                        cells[line] = ""
                columns[name] = joined(cells)
        return source.but(columns=columns, headings=source.headings or [*source.columns])


class Trimmer:
    def __init__(self, run: Run) -> None:
        self._run = run
        runs = run, *(pin.run for pin in run.pins)
        tasks = [run.setup.task, *(data.task for one in runs for data in one.datasets())]
        sources = {id(task.source): task.source for task in tasks if task.source}
        self._parts = {key: UsedPart(source, tasks) for key, source in sources.items()}
        self._trimmed: dict[int, Task] = {}

    def trimmed(self, task: Task) -> Task:
        """For any task of the run or of its pins. Asked again, it gives the very same one."""
        if id(task) not in self._trimmed:
            self._trimmed[id(task)] = self._trim(task)
        return self._trimmed[id(task)]

    def _trim(self, task: Task) -> Task:
        if part := self._parts.get(id(task.source)):
            rows = task.source_rows
            if rows is not None:
                rows = np.where(rows == NO_ROW, NO_ROW, np.searchsorted(part.rows, rows))
            task = task.but(source=part.trimmed, source_rows=rows)
        notes = tuple(note for note in task.notes if _quotes_only_what_stays(note, task))
        return task if notes == task.notes else task.but(notes=notes)

    def left_out(self) -> list[str]:
        """What the file will lack of the present table, in a few words each."""
        if not (part := self._parts.get(id(self._run.setup.task.source))):
            return []
        source = part.source
        used = {name for other in self._parts.values() for name in other.columns}  # By a pin, too.
        unused = (name for name in source.columns if name not in used)
        names = [repr(name) for name in unused if str(source.columns[name]).strip()]
        found = [f"the column{'s' * (len(names) > 1)} {listed(names)}"] if names else []
        if part.columns and (count := source.height - len(part.rows)):
            found.append(f"{count:,} removed row{'s' * (count > 1)}")
        return found


def _quotes_only_what_stays(note: str, task: Task) -> bool:
    if note.startswith("Ignored: "):  # It names columns, and quotes no cell.
        return True
    names: Collection[str] = {
        *task_cells.header(task),
        *map(str, task.classes),
        *(name for names in task.features.categories for name in names),
        *task.units.values(),
        *(task.source.headings if task.source else ()),
    }
    columns = task.source.columns.values() if task.source else ()
    return all(
        quote[1:-1] in names or any(f"\n{quote[1:-1]}\n" in f"\n{cells}\n" for cells in columns)
        for quote in QUOTED.findall(note)
    )


def saving_notes(run: Run, how: str) -> list[str]:
    """`how` is what the user does to keep the whole table."""
    if run.about.keep_ignored or not (left_out := Trimmer(run).left_out()):
        return []
    return [f"A saved file leaves out {' and '.join(left_out)}, unless you {how}."]
