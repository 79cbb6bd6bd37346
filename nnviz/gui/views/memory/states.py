"""The States tab: what each neuron of a recurrent layer holds, along the steps of one row."""

from PySide6.QtCore import QPointF

from nnviz.data.texts.tokens import visible
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import Painter, cell_at
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, row
from nnviz.gui.views.controls import Counter, Picker
from nnviz.gui.views.legend import Key
from nnviz.gui.views.memory.coloured_text import ColouredText
from nnviz.gui.views.memory.row_view import STATES, RowView, input_text
from nnviz.gui.views.memory.states_painter import LANES, ColourScale, StatesPainter
from nnviz.gui.views.options import open_work
from nnviz.insight.unrolling import PassageStates, RowReading, passage, recurrent_layers


class StatesView(RowView):
    id = STATES
    title = "States"
    tip = "What each neuron holds at each step of one row, and how an LSTM's gates open and close."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.as_text = self.option("text", True)
        tip = "The recurrent layer that is shown."
        self.layer_choice = Picker(self.option("layer", 0), "Layer", tip)
        self.name_choice = Picker(self.option("show", "state"), "Show", "What the colours show.")
        tip = "The neuron that is shown by itself. A click on the map also chooses it."
        self.neuron_field = Counter(self, self.option("neuron", 0, open_work), "Neuron", tip, 1)
        self.legend = self.add_legend()
        self.controls = row(
            self.layer_choice, self.name_choice, STRETCH, self.neuron_field, self.row_choice,
            gap=GAP // 2,
        )  # fmt: skip
        tip = "Colour a stretch of the text by the chosen neuron, or show all neurons on one row."
        self.text_button = Button(self.look, "Colour the text", tip, role="tab")
        self.text_button.setCheckable(True)
        self.text_button.clicked.connect(self.as_text.set)
        foot = row(self.legend, self.text_button, grows=self.legend)
        self.setLayout(column(self.controls, STRETCH, foot))
        self.passages = self.follower(in_one_go(passage), 150)
        self.coloured: ColouredText | None = None
        self._passage = PassageStates("", {}, [])

    def suits(self, setup: Setup) -> bool:
        return setup.is_recurrent

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        px, layers = self.look.px, recurrent_layers(run.setup)
        self.k = layers[self.layer_choice.pick_place([f"layer {k + 1}" for k in layers])]
        layer = run.setup.layers[self.k]
        self.shows_text = run.setup.task.gives == "tokens" and self.as_text.value
        names = LANES[layer.kind] + (() if self.shows_text else ("gradient",))
        self.name = self.name_choice.pick({name: name for name in names}, usual="state")
        self.shows_gradient = self.name == "gradient"
        self.neuron, self.hovered = self.neuron_field.pick(most=layer.neurons - 1), None
        for choice, width in (self.layer_choice, 84), (self.name_choice, 116):
            choice.setMaximumWidth(px(width))
            choice.setFixedHeight(px(26))
            self.controls.setStretchFactor(choice, width)
        self.area = self.area_between(px(30), px(24)).adjusted(-GAP / 2, 0, 0, 0)
        self.text_button.setVisible(run.setup.task.gives == "tokens")
        self.text_button.setChecked(self.shows_text)
        self.text_button.setFixedHeight(px(24))
        self.passages.forget()
        self.coloured = None

    def draw(self, run: Run) -> None:
        self.follow_probe(run)
        if not self.shows_text:
            super().draw(run)
            return
        found = self.passages.keep_up(run, self.inputs, self.row, self.k)
        if self.coloured is None or found is not self._passage:
            self._passage, values = found, found.held[self.name][:, self.neuron]
            self.coloured = self.coloured or ColouredText(found.text, self.area, self.look)
            self.scale = ColourScale(self.name, values, self.look.theme)
            self.legend.show_keys(*self.scale.keys())
            self.update()

    def show_reading(self, reading: RowReading) -> None:
        self.picture = StatesPainter(reading, self.k, self.name, self.neuron, self.area, self.look)
        if self.shows_gradient and reading.row is None:
            self.legend.show_keys(Key("This input has no right answer, so it has no gradient."))
        else:
            self.legend.show_keys(*self.picture.keys())

    def paint(self, painter: Painter, run: Run) -> None:
        if self.coloured:
            values = self._passage.held[self.name][:, self.neuron]
            self.coloured.paint(painter, self.scale.colours(values))
        else:
            self.picture.paint(painter, self.hovered)

    def _found_at(self, point: QPointF) -> tuple[str, int, int] | None:
        """The name of the box under a point, and the step and the neuron there."""
        if self.coloured:
            return None
        steps, neurons = self.picture.held["state"].shape
        for name, box in self.picture.boxes.items():
            if found := cell_at(box, neurons, steps, point):
                return name, found[1], found[0] if name == "map" else self.neuron
        return None

    def describe(self, point: QPointF) -> str:
        if self.coloured and (place := self.coloured.place_at(point)) is not None:
            value = figure(self._passage.held[self.name][place, self.neuron], 4)
            character = visible(self._passage.text[place])
            return f"Neuron {self.neuron + 1}, just after {character}\n{self.name}: {value}"
        if not (found := self._found_at(point)):
            return ""
        (part, step, neuron), held = found, self.picture.held
        given = input_text(self.picture.reading, step)
        if part == "input":
            return f"Step {step + 1:,}\n{given}"
        names = [self.name] if part == "map" else list(self.picture.boxes)[2:]
        lines = (f"{name}: {figure(held[name][step, neuron], 4)}" for name in names)
        return "\n".join([f"Step {step + 1:,}, neuron {neuron + 1}", given, *lines])

    def clicked(self, point: QPointF) -> None:
        """A line of the map chooses its neuron, and a lane chooses what the map shows."""
        if self.coloured:
            self._show_row_ending_at(self.coloured.place_at(point))
            return
        match self._found_at(point):
            case "map", _, neuron:
                self.neuron_field.choose(neuron)
            case name, _, _ if name != "input":
                self.name_choice.option.set(name)

    def _show_row_ending_at(self, place: int | None) -> None:
        """A character's detail is the window that the network had read by then."""
        if place is not None:
            if self.row is not None:
                self.row_choice.option.set(self.row + self._passage.rows[place])
            self.as_text.set(False)

    def part_at(self, point: QPointF) -> int | None:
        """The step."""
        found = self._found_at(point)
        return found[1] if found else None
