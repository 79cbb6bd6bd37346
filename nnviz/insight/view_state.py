"""What a window's views show, as a value. Panels, views and options are named by their ids."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field

from nnviz.schema import Schema

OptionValue = bool | int | float | str


class ViewState(Schema):
    """Whatever it leaves out has its default, so `ViewState()` is a window that has just opened."""

    shown: dict[str, str] = Field(default_factory=dict)  # For each panel, its view.
    filling: tuple[str, ...] = ()  # The panels that fill the window. With none, all share it.
    options: dict[str, dict[str, OptionValue]] = Field(default_factory=dict)  # For each view.
    # While presenting: the views that are shown large, and the settings beside them.
    presented: tuple[str, ...] = Field(default=(), max_length=2)  # With none, the main picture.
    settings: tuple[str, ...] = ("learning_rate",)

    def showing(self, panel: str, view: str | None) -> Self:
        """With None, the panel shows whichever view suits the run best."""
        others = {other: own for other, own in self.shown.items() if other != panel}
        return self.but(shown=others if view is None else {**others, panel: view})

    def filled_by(self, *panels: str) -> Self:
        """A presentation then shows these panels' views."""
        return self.but(filling=panels, presented=())

    def presenting(self, *views: str) -> Self:
        return self.but(presented=views)

    def replacing(self, panel: str, old: str, new: str) -> Self:
        """A panel turns to another view, which also takes the old one's place in a presentation."""
        presented = (new if view == old else view for view in self.presented)
        return self.showing(panel, new).presenting(*presented)

    def with_options(self, view: str, changes: Mapping[str, OptionValue | None]) -> Self:
        """None puts an option back to its default."""
        merged = {**self.options.get(view, {}), **changes}
        chosen = {name: value for name, value in merged.items() if value is not None}
        options = {**self.options, view: chosen}
        return self.but(options={other: own for other, own in options.items() if own})
