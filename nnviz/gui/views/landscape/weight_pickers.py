"""Choosing the two weights that a landscape is mapped over."""

from functools import partial

import numpy as np

from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.fields import Choice
from nnviz.gui.views.base import View
from nnviz.gui.views.controls import axis_row
from nnviz.gui.views.names import bias_word, level_names
from nnviz.gui.views.network.weight_editor import place_of
from nnviz.insight.landscape import free_places

MOST_LISTED = 1000  # Of more weights than this, any can still be chosen in the diagram or matrix.


class WeightPickers:
    """A drop-down list for each axis. An item's data is its weight's place in the parameters."""

    def __init__(self, view: View) -> None:
        self.view, self.session = view, view.session
        self.options = view.option("across", -1, _weights), view.option("up", -1, _weights)
        self.both = self.across, self.up = Choice(name="Across"), Choice(name="Up")
        self.row = axis_row(*self.both)
        for picker, other in (self.across, self.up), (self.up, self.across):
            picker.setToolTip(
                "The weight on this axis; the rest stay as they are. A click on a weight in "
                "another view chooses it too."
            )
            picker.activated.connect(partial(self._on_pick, other))
        self.listed: object = None  # What the lists were made for.
        self._selection: Selection | None = None

    @property
    def places(self) -> tuple[int, int]:
        return self.across.currentData(), self.up.currentData()

    def list_weights(self, run: Run) -> None:
        self.listed, free = _weights(self.session.work), free_places(run.setup)
        chosen = [option.value for option in self.options]
        if len(free) > MOST_LISTED:
            free = free[np.isin(free, [*run.past.traced, *chosen])]
        thresholds = self.session.look.thresholds
        names = {place: _short_name(run, place, thresholds) for place in free.tolist()}
        for usual, (picker, place) in enumerate(zip(self.both, chosen, strict=True)):
            picker.fill(names)
            picker.setCurrentIndex(picker.findData(place) if place in names else usual)
        if self.across.currentIndex() == self.up.currentIndex():
            self.up.setCurrentIndex((self.across.currentIndex() + 1) % len(names))
        if self.session.selection is None:
            self._selection = None

    def follow_selection(self, run: Run) -> None:
        """The last two weights that were clicked are the axes."""
        chosen, across = self.session.selection, self.across.currentData()
        if chosen is None or chosen == self._selection:
            return
        self._selection = chosen
        if run.model.is_wired(chosen.layer):
            place = place_of(run, chosen)
            if place != across and place in free_places(run.setup):
                self._choose(place, across)

    def _on_pick(self, other: Choice, index: int) -> None:
        if other.currentIndex() == index:
            other.setCurrentIndex((index + 1) % other.count())
        self._choose(*self.places)

    def _choose(self, across: int, up: int) -> None:
        self.session.set_options(self.view.id, across=int(across), up=int(up))


def _weights(work: Work) -> object:
    """While this stays the same, a place means the same weight."""
    setup = work.run.setup
    kinds = [(layer.kind, layer.size, layer.bias) for layer in setup.layers]
    return work.origin, work.run.shape_span[0], setup.net.shapes, kinds


def _short_name(run: Run, place: int, thresholds: bool) -> str:
    k, neuron, source = run.model.locate(place)
    if not run.model.is_wired(k):
        return run.model.name_in_array(place)
    if run.model.is_recurrent(k):
        neurons, sources = run.model.loop_names(k)
    else:
        neurons, sources = level_names(run.setup, k + 1), level_names(run.setup, k)
    start = f"{bias_word(thresholds)} of" if source is None else f"{sources[source]} →"
    return f"layer {k + 1}: {start} {neurons[neuron]}"
