"""What training carries from epoch to epoch, and the changes that are made to it in mid-run."""

from dataclasses import dataclass, field, replace

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.optimizers import blank_memory
from nnviz.experiment.setup import Setup


@dataclass(frozen=True, eq=False)
class State:
    """All that training carries from one epoch to the next."""

    epoch: int
    parameters: Array
    memory: Array  # The optimiser's.


@dataclass(frozen=True, eq=False)
class Event:
    """A change in mid-run: the setup from this epoch on, and any weights that were set by hand."""

    epoch: int
    setup: Setup
    places: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    values: Array = field(default_factory=lambda: np.empty(0))
    # After a change of shape, what training goes on from. Such an event is its epoch's first.
    state: State | None = None
    note: str = ""  # What the user is told when it is made.

    @property
    def sets_weights(self) -> bool:
        return self.state is not None or len(self.places) > 0

    def applied(self, state: State, before: Setup) -> State:
        """Applying an epoch's events twice must do no more than once: see `Run.keyframes`."""
        state = self.state or state
        parameters, memory = state.parameters.copy(), state.memory
        parameters[self.places] = self.values
        if self.setup.training.optimizer != before.training.optimizer:
            memory = blank_memory(len(parameters))
        return State(state.epoch, parameters, memory)

    def merged(self, later: "Event") -> "Event":
        """With some more weights set. Where both set the same one, the later value holds."""
        places, firsts = np.unique(np.append(later.places, self.places), return_index=True)
        return replace(self, places=places, values=np.append(later.values, self.values)[firsts])
