"""A run: a start, the changes made along the way, and how far training has got.

A run is immutable. Training and editing each return a new one that shares most of its arrays with
the old, so undo only has to keep the old one, and a thread can be handed one without a lock.
"""

from bisect import bisect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.data.dataset import Dataset
from nnviz.data.tables.cells import Watcher
from nnviz.engine.arrays import Array
from nnviz.engine.model import Model
from nnviz.engine.optimizers import blank_memory
from nnviz.experiment.answers import Answers
from nnviz.experiment.events import Event, State
from nnviz.experiment.history import ErrorCurve, History
from nnviz.experiment.settings import MOST_EPOCHS, About, Training
from nnviz.experiment.setup import Setup
from nnviz.problems import InputError

# These say when to stop, and change nothing that was learned. They hold for the whole run.
STOPPING = "epochs", "target_error", "patience"


@dataclass(frozen=True, eq=False)
class Pin:
    """An earlier run, kept to be compared with."""

    name: str
    run: "Run"


@dataclass(frozen=True, eq=False)
class Run:
    about: About
    start: Setup
    events: tuple[Event, ...]
    # States to replay from. Each has its epoch's shape, and may have had its other events too.
    keyframes: tuple[State, ...]
    history: History
    state: State  # After this epoch's events.
    furthest: int = 0  # More than `epoch` while the run is rewound.
    diverged: bool = False  # The next epoch blows up.
    abandoned: ErrorCurve | None = None  # The errors of the last future that an edit dropped.
    pins: tuple[Pin, ...] = ()

    @staticmethod
    def begin(setup: Setup, parameters: Array | None = None, about: About | None = None) -> "Run":
        """A run at epoch 0, by default with the weights that its seed gives."""
        parameters = setup.drawn_parameters() if parameters is None else parameters
        state = State(0, parameters, blank_memory(len(parameters)))
        return Run(about or About(), setup, (), (state,), History.empty(setup.net), state)

    def restarted(self, setup: Setup, parameters: Array | None = None) -> "Run":
        """A run at epoch 0, with this one's title, notes and pins."""
        if setup.training.raw_sums:  # It has no past of version 1's to replay.
            setup = replace(setup, training=setup.training.but(raw_sums=False))
        return replace(Run.begin(setup, parameters, self.about), pins=self.pins)

    @property
    def epoch(self) -> int:
        return self.state.epoch

    @property
    def first_model(self) -> Model:
        """The network as it was at the start, whatever shape it has now."""
        return Model(self.start.net, self.keyframes[0].parameters)

    @property
    def has_typed_start(self) -> bool:
        return not np.array_equal(self.first_model.parameters, self.start.drawn_parameters())

    @cached_property
    def initial(self) -> Array:
        """The weights that the present network starts from, and that Reset goes back to."""
        if self.setup is self.start or self.setup.has_form_of(self.start):
            return self.first_model.parameters
        return self.start_for(self.setup)

    def start_for(self, setup: Setup) -> Array:
        """Start weights that the user typed, while they still fit. Otherwise the seed's."""
        if setup.has_shape_of(self.start) and self.has_typed_start:
            return setup.without_absent_biases(self.first_model.parameters)
        return setup.drawn_parameters()

    @property
    def past(self) -> History:
        """The history up to now, with the columns of the present shape."""
        return self.history.until(self.epoch)

    @property
    def shape_span(self) -> tuple[int, int]:
        """The first and the last epoch at which it has its present shape."""
        changes = [shape.epoch for shape in self.history.shapes]
        first = max(epoch for epoch in changes if epoch <= self.epoch)
        return first, min([self.furthest, *(epoch - 1 for epoch in changes if epoch > first)])

    @property
    def setup(self) -> Setup:
        return self.setup_at(self.epoch)

    def setup_at(self, epoch: int) -> Setup:
        so_far = bisect(self.events, epoch, key=lambda event: event.epoch)
        return self.events[so_far - 1].setup if so_far else self.start

    @cached_property
    def entered(self) -> Setup:
        """The setup with all the data that was entered, even at a later epoch than this.

        Edits start from it, so that rewinding takes no points away.
        """
        data = self.setup_at(self.furthest).data
        return self.setup if data is self.setup.data else replace(self.setup, data=data)

    @cached_property
    def model(self) -> Model:
        return Model(self.setup.net, self.state.parameters)

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.setup, self.model)

    def answered(self, watcher: Watcher) -> "Run":
        """Call it on another thread than the window's, which then finds its answers kept."""
        if not self.answers.is_prepared:
            self.answers.prepare_watched(watcher)
        return self

    @property
    def finished(self) -> bool:
        """Has it reached its epoch count, its target error or the end of its patience?"""
        return self.epoch >= self.setup.training.epochs or self.on_target or self.out_of_patience

    @property
    def last_change(self) -> int:
        """The epoch from which it has trained as it is set now."""
        return max((event.epoch for event in self.events if event.epoch <= self.epoch), default=0)

    @cached_property
    def best_epoch(self) -> int | None:
        """The epoch with the lowest validation error since the last change, if there is one."""
        return self.past.after(self.last_change).best_epoch

    @cached_property
    def _since_last_change(self) -> History:
        """Up to the next change, or else to the end of the known future."""
        changes = (event.epoch for event in self.events if event.epoch > self.epoch)
        return self.history.after(self.last_change).until(min(changes, default=MOST_EPOCHS) - 1)

    @cached_property
    def early_stop(self) -> int | None:
        """The epoch that patience went back to, if it has run out here or in the known future."""
        patience = self.setup.training.patience
        return None if patience is None else self._since_last_change.first_stop(patience)

    @property
    def out_of_patience(self) -> bool:
        """A run that stopped early stands at its best epoch, and knows the epochs that followed."""
        return self.early_stop is not None and self.epoch >= self.early_stop

    @cached_property
    def final_epoch(self) -> int:
        """The epoch that is its result: the furthest, or the best if patience has run out."""
        end = replace(self, state=replace(self.state, epoch=self.furthest))
        return end.best_epoch if end.out_of_patience and end.best_epoch else self.furthest

    @property
    def is_rewound(self) -> bool:
        """Is this a look back, and not a network that training ended with?"""
        return self.epoch not in (self.furthest, self.final_epoch)

    @property
    def is_untouched(self) -> bool:
        """Does it still have the weights that its seed gave it?"""
        return np.array_equal(self.state.parameters, self.start.drawn_parameters())

    @property
    def on_target(self) -> bool:
        """Has the training error been down to its target, since the last change that moved it?

        Only recorded epochs count, as in training, so the answer does not depend on any pause.
        """
        target = self.setup.training.target_error
        if target is None:
            return False
        if not len(self.history.records):
            return self.answers.train_error <= target
        moves = (e.epoch for e in self.events if e.epoch <= self.epoch and self._moves_error(e))
        errors = self.past.after(max(moves, default=-1)).train_errors
        return bool((errors <= target).any())

    def _moves_error(self, event: Event) -> bool:
        """Unlike a new learning rate, does it change the error before any more is learned?"""
        old, new = self.setup_at(event.epoch - 1), event.setup
        is_same = (old.data, old.layers) == (new.data, new.layers)
        return event.sets_weights or not is_same or old.training.loss != new.training.loss

    def includes(self, other: "Run") -> bool:
        """Can it be rewound to all that the other has learned?"""
        if other.furthest == 0:
            return True
        if self._is_set_by_hand(other.furthest) and not other._is_set_by_hand(other.furthest):
            return False
        shared = self.history.until(other.furthest).records[:, : other.history.records.shape[1]]
        is_same_course = np.array_equal(shared, other.history.records, equal_nan=True)
        return self.furthest >= other.furthest and is_same_course

    def _is_set_by_hand(self, epoch: int) -> bool:
        return any(event.epoch == epoch and event.sets_weights for event in self.events)

    def arrived_at(self, state: State) -> "Run":
        """The run at a state that training reached, with that epoch's events applied."""
        setup = self.setup_at(state.epoch - 1)
        for event in self.events:
            if event.epoch == state.epoch:
                state, setup = event.applied(state, setup), event.setup
        return replace(self, state=state, furthest=max(self.furthest, state.epoch), diverged=False)

    def with_event(self, event: Event) -> "Run":
        """The run with a change made now. If it was rewound, its old future is dropped."""
        # The state after a change of shape has all that was done before it at this epoch.
        last = self.epoch if event.state is None else self.epoch - 1
        events = [e for e in self.events if e.epoch <= last]
        # A drag sets weights many times in one epoch, and only the outcome needs keeping.
        goes_on = events and events[-1].epoch == event.epoch and events[-1].setup is event.setup
        events.append(events.pop().merged(event) if goes_on else event)
        return replace(
            self,
            events=tuple(events),
            keyframes=tuple(k for k in self.keyframes if k.epoch <= last),
            history=self.past,
            state=event.applied(self.state, self.setup),
            furthest=self.epoch,
            diverged=False,
            abandoned=self._left_behind(),
        )

    def with_start(self, setup: Setup, parameters: Array) -> "Run":
        """The run with a change made at epoch 0, which becomes part of its start."""
        return replace(self.restarted(setup, parameters), abandoned=self._left_behind())

    def with_stopping_of(self, training: Training) -> "Run":
        """The run with these `STOPPING` settings at every epoch. Its future stays."""
        stopping = {name: getattr(training, name) for name in STOPPING}
        if self.setup.training.but(**stopping) == self.setup.training:
            return self
        new = {}
        for old in {self.start, *(event.setup for event in self.events)}:
            own = old.training
            if self.furthest and training.epochs != own.epochs:
                own = own.with_schedule_held()  # A schedule that has begun keeps its length.
            new[old] = replace(old, training=own.but(**stopping))
        events = tuple(replace(event, setup=new[event.setup]) for event in self.events)
        if not self.furthest and self.start.training.rate_varies:  # It will learn differently.
            return self.with_start(new[self.start], self.initial)
        return replace(self, start=new[self.start], events=events)

    def _left_behind(self) -> ErrorCurve | None:
        return self.history.curve() if self.furthest > self.epoch else self.abandoned

    def on_the_way_to(self, epoch: int) -> "Run":
        """The run at the latest known state from which training gets to `epoch`."""
        if not 0 <= epoch <= self.furthest:
            raise InputError(f"There is no epoch {epoch:,}: this run reached {self.furthest:,}.")
        keyframe = max((k for k in self.known_states() if k.epoch <= epoch), key=lambda k: k.epoch)
        if keyframe.epoch <= self.epoch <= epoch:
            return self
        return (self if self.is_rewound else self.kept()).arrived_at(keyframe)

    def known_states(self) -> list[State]:
        """Those that can be had without training."""
        return [*self.keyframes, *(event.state for event in self.events if event.state)]

    def kept(self) -> "Run":
        """With its state as a keyframe, so that these very weights can be come back to."""
        if any(keyframe.epoch == self.epoch for keyframe in self.keyframes):
            return self
        keyframes = sorted((*self.keyframes, self.state), key=lambda state: state.epoch)
        return replace(self, keyframes=tuple(keyframes))

    def datasets(self) -> list[Dataset]:
        """Each version of its table, from the first to the last."""
        return list(dict.fromkeys([self.start.data, *(event.setup.data for event in self.events)]))

    def arrays(self) -> list[NDArray[Any]]:
        """Its large arrays, for those who must know how much memory it holds."""
        states = (*self.known_states(), self.state)
        return [
            *(curve.records for curve in (self.history, self.abandoned) if curve),
            *(event.values for event in self.events),
            *(array for state in states for array in (state.parameters, state.memory)),
            *(array for data in self.datasets() for array in data.arrays()),
            *(array for pin in self.pins for array in pin.run.arrays()),
        ]
