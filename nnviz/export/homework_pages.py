"""What a homework sheet and its key say, in HTML. The words and numbers are the worksheet's."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from nnviz.experiment.setup import Setup
from nnviz.export.rich_text import SPACE, plain, rich
from nnviz.export.worksheet import about_layer, about_penalties
from nnviz.insight.homework import WIDEST
from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.notation import DIGITS, KEY, Equation, Term
from nnviz.insight.worksheet.pages import Page, step_page
from nnviz.insight.worksheet.update import StepKind, Worksheet, WorksheetStep, steps_of

ABSENCES = (
    "A neuron that is named below as dropped or silenced has the output 0 and the delta 0, in "
    "every question. All others are kept, and f(z) is their output before dropout."
)
STYLE = """
    h1 { font-size: x-large; margin: 0 }
    h2 { font-size: large; margin: 0 }
    p { margin: 2px 0 }
    .quiet { color: #444 }
    .formula { background: #f0f0f0 }
"""


class NetworkFigure(NamedTuple):
    """The network's diagram. Level 0 is the inputs."""

    titles: list[str]  # For each level.
    labels: list[list[str]]  # For each neuron of each level, in HTML.


class Printout(NamedTuple):
    name: str  # At the foot of each page.
    blocks: list[str | NetworkFigure]  # No block is parted by the end of a page.


class Question(NamedTuple):
    step: WorksheetStep
    page: Page
    parts: list[list[Equation]]  # Each ends with an answer, after whatever that needs.

    @property
    def answers(self) -> list[Term]:
        return [part[-1].left for part in self.parts]


class Exercise:
    def __init__(self, sheet: Worksheet, thresholds: bool = False) -> None:
        self.sheet, self.maths = sheet, Equations(sheet, None, thresholds, whole=WIDEST)
        self.given, *self.questions = (self._question(step) for step in steps_of(sheet.setup))

    def _question(self, step: WorksheetStep) -> Question:
        page = step_page(self.maths, step)
        parts = [page.part(number) for number in range(page.parts)]
        if step.kind is StepKind.NEW_ERROR:  # By hand, the outputs come before their error.
            parts = [*parts[1:], parts[0]]
        return Question(step, page, parts)

    @property
    def answers(self) -> list[Term]:
        return [answer for question in self.questions for answer in question.answers]

    def for_student(self, title: str, name: str) -> Printout:
        sheet, sizes = self.sheet, self.sheet.setup.sizes
        task = (
            f"<table width='100%' style='margin-top: 14px'><tr><td>Name: {'_' * 46}</td>"
            f"<td align='right'>Date: {'_' * 18}</td></tr></table>"
            "<p style='margin-top: 10px'>Work one step of backpropagation on this network by hand. "
            "Use the given numbers just as they are printed. Keep all your calculator's digits as "
            "you work, and write each answer to four significant digits.</p>"
        )
        blocks: list[str | NetworkFigure] = [_heading(title, name) + task, _figure(sheet.setup)]
        blocks += self._givens()
        for number, question in enumerate(self.questions, 1):
            unbroken = (rich(formula).replace(" ", SPACE) for formula in question.page.formulas)
            formulas = (SPACE * 10 + " ").join(unbroken)
            cells = [f"{rich(answer.name)} =" for answer in question.answers]
            is_by_weight = question.step.kind in (StepKind.GRADIENTS, StepKind.NEW_WEIGHTS)
            each = len(cells) // sizes[question.step.k + 1] if is_by_weight else 1
            blocks.append(
                f"<p><big><b>{number}. {question.page.title}</b></big>{SPACE * 3} "
                f"<span class='quiet'>{html.escape(question.page.text)}</span></p>"
                "<table width='100%' cellpadding='4' cellspacing='0' class='formula'>"
                f"<tr><td>{formulas}</td></tr></table>"
                + _grid(cells, _columns(each, 4), is_boxed=True)
            )
        return Printout(name, blocks)

    def for_teacher(self, title: str, name: str) -> Printout:
        note = (
            f"<p class='quiet'>The answers are in bold, to {DIGITS} significant digits. "
            "Only what is written is rounded.</p>"
        )
        blocks: list[str | NetworkFigure] = [_heading(title, name) + note, *self._givens()]
        for number, question in enumerate(self.questions, 1):
            lines = [_worked(e, e is part[-1]) for part in question.parts for e in part]
            if question.step.kind is StepKind.NEW_ERROR:
                lines = [*self._second_pass(), lines[-1]]
            is_short = question.step.kind is StepKind.GRADIENTS
            heading = f"<h2>{number}. {question.page.title}</h2>"
            # A long list is cut into several blocks, so that each fits on a page.
            for first in range(0, len(lines), 24):
                blocks.append(heading + _grid(lines[first : first + 24], 2 if is_short else 1))
                heading = ""
        return Printout(name, blocks)

    def _second_pass(self) -> Iterator[str]:
        """The way from the new weights to the new outputs."""
        after = replace(self.maths, sheet=Worksheet(self.sheet.applied(), 0))
        for step in steps_of(self.sheet.setup):
            if step.kind in (StepKind.SUMS, StepKind.ACTIVATIONS):
                is_answer = step == WorksheetStep(StepKind.ACTIVATIONS, self.sheet.last)
                for equation in step_page(after, step).equations():
                    yield f"new {_worked(equation, is_answer)}"

    def _givens(self) -> Iterator[str]:
        sheet, maths, setup = self.sheet, self.maths, self.sheet.setup
        row = [_worked(_without_echo(equation)) for [equation] in self.given.parts]
        bias = "θ is a threshold." if maths.thresholds else "b is a bias."
        settings = (
            f"The learning rate is η = {sheet.rate:g}, and the loss is "
            f"{setup.training.loss.replace('_', ' ')}. {about_penalties(setup.training)}"
        )
        if setup.has_dropout or any(layer.silenced for layer in setup.layers):
            settings += f" {ABSENCES}"
        yield (
            f"<h2>Given</h2><p class='quiet'>{KEY} {bias}</p><p>{settings}</p>"
            + _grid(row[: setup.sizes[0]], 3)
            + _grid(row[setup.sizes[0] :], 3)
        )
        for k in range(len(setup.layers)):
            sources = [*range(setup.sizes[k]), *([None] if sheet.has_biases(k) else [])]
            cells = [
                _worked(Equation(maths.parameter(k, j, i)))
                for j in range(setup.sizes[k + 1])
                for i in sources
            ]
            yield f"<p><b>{about_layer(maths, k)}</b></p>" + _grid(cells, _columns(len(sources), 7))


def _figure(setup: Setup) -> NetworkFigure:
    titles = [f"layer {k}: {layer.activation}" for k, layer in enumerate(setup.layers, 1)]
    letters = "x", *("a" for _ in setup.layers[1:]), "y"
    labels = [
        [rich(f"{letter}_{{{j + 1}}}") for j in range(size)]
        for letter, size in zip(letters, setup.sizes, strict=True)
    ]
    return NetworkFigure(["inputs", *(title.replace("_", " ") for title in titles)], labels)


def _heading(title: str, name: str) -> str:
    return (
        f"<table width='100%'><tr><td width='68%'><h1>{_text(title, 80)}: one update by hand</h1>"
        f"</td><td align='right' valign='middle'><b>{name}</b></td></tr></table>"
    )


def _worked(equation: Equation, is_answer: bool = False) -> str:
    *working, result = equation.worked.split("\n= ")
    # Without brackets, the end of "1 if z > 0, else 0 = 1" would read as nonsense.
    working = [f"({side})" if "else" in side else side for side in working]
    line = f"{rich('='.join(working))} ={SPACE}"
    line += f"<b>{rich(result)}</b>" if is_answer else rich(result)
    if equation.remark:
        line += f" <span class='quiet'>({_text(equation.remark, 50)})</span>"
    return line


def _without_echo(given: Equation) -> Equation:
    """A column that is only called x1, or y, needs no remark."""
    is_echo = given.remark in (plain(given.left.name), "target for y")
    return given._replace(remark="") if is_echo else given


def _columns(each: int, most: int) -> int:
    """So that, where there is room, a neuron's `each` numbers stay on one line."""
    return most // each * each or most


def _grid(cells: Sequence[str], columns: int, is_boxed: bool = False) -> str:
    box = "border: 1px solid #999; padding: 6px 4px" if is_boxed else "padding: 1px 0"
    cell = f"<td width='{100 // columns}%' style='{box}'>"
    rows = (cells[first : first + columns] for first in range(0, len(cells), columns))
    body = "".join(
        "<tr>"
        + "".join(f"{cell}{text}</td>" for text in row)
        + f"<td width='{100 // columns}%'></td>" * (columns - len(row))
        + "</tr>"
        for row in rows
    )
    return f"<table width='100%' cellspacing='{3 if is_boxed else 0}'>{body}</table>"


def _text(words: str, most: int) -> str:
    """A user's words. The marks around them keep right-to-left words from moving a number."""
    words = " ".join(words.split())
    words = words if len(words) <= most else words[: most - 1] + "…"
    return f"\N{LEFT-TO-RIGHT MARK}{html.escape(words)}\N{LEFT-TO-RIGHT MARK}"
