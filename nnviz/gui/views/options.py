"""A view's options. Their values are kept in the session's `ViewState`, and never in a widget."""

from collections.abc import Callable
from typing import Generic, TypeVar

from nnviz.experiment.undo import Work
from nnviz.gui.state.session import Session

Value = TypeVar("Value", bool, int, float, str)
Subject = Callable[[Work], object]
LARGEST = 2**31 - 1  # Qt's controls take no larger whole number.


def open_work(work: Work) -> object:
    """The subject of an option that lasts until other work is opened."""
    return work.origin


class Option(Generic[Value]):
    """Made by `View.option`. Connect a control's signal to `set`, and show `value` in it."""

    def __init__(
        self, session: Session, view: str, name: str, default: Value, about: Subject | None
    ) -> None:
        self.session, self.view, self.name = session, view, name
        self.default: Value = default
        self._about = about
        self._subject = about(session.work) if about else None

    @property
    def value(self) -> Value:
        """The state may have been typed, so a value of another type counts as the default."""
        value = self.session.views.options.get(self.view, {}).get(self.name)
        kind = type(self.default)
        if isinstance(value, int) and abs(value) > LARGEST:
            return self.default
        if type(value) is kind or (type(value) is int and kind is float):
            return kind(value)
        return self.default

    def index(self: "Option[int]", count: int, usual: int = 0) -> int:
        """Its place among so many things, of which an edit may have left fewer, or the usual."""
        return min(self.value if self.value >= 0 else usual, count - 1)

    def set(self, value: Value) -> None:
        self.session.set_options(self.view, **{self.name: None if value == self.default else value})

    def follow(self, work: Work) -> None:
        """Go back to the default, if what it was about has gone."""
        if self._about and (subject := self._about(work)) != self._subject:
            self._subject = subject
            self.set(self.default)
