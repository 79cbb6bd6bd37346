"""Shows the views that a lesson's step asks for, and points at what to look at."""

from PySide6.QtCore import QObject, Slot
from PySide6.QtWidgets import QWidget

from nnviz.gui.editors.sidebar import Sidebar
from nnviz.gui.panels.stage import Stage
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit.widgets import mark
from nnviz.insight.lesson import LessonStep
from nnviz.insight.lesson.markup import facts_in
from nnviz.insight.view_state import ViewState


class Pointer(QObject):
    def __init__(self, teacher: Teacher, stage: Stage, sidebar: Sidebar) -> None:
        super().__init__(teacher)
        self.teacher, self.session, self.stage = teacher, teacher.session, stage
        self.sidebar = sidebar
        self._pointed: list[QWidget] = []
        self._step: LessonStep | None = None
        teacher.entered.connect(self._follow)
        stage.comparison.asked.connect(self._show_again)

    @Slot()
    def _follow(self) -> None:
        if self._step:
            self._leave(self._step)
        self._step = None if self.teacher.is_aside else self.teacher.step
        if self._step:
            self._point(self._step)
            self._show(self._step)

    @Slot()
    def _show_again(self) -> None:
        """A what-if brings its own tab forward, but a step may want to watch it elsewhere."""
        if self._step and self._step.what_if:
            if self._step.views:
                self.session.set_views(self._step.views)
            if self._step.show:
                self._show(self._step)

    def _leave(self, step: LessonStep) -> None:
        for widget in self._pointed:
            mark(widget, "pointed", False)
        views = self.session.views.presenting().but(settings=ViewState().settings)
        views = views.with_options("result", {"error": None})
        for view, options in step.options.items():
            views = views.with_options(view, dict.fromkeys(options))
        self.session.set_views(views.filled_by() if step.show or step.views else views)

    def _point(self, step: LessonStep) -> None:
        if step.views:
            self.session.set_views(step.views)
        elif step.open:  # A fresh start, whatever views the last lesson left.
            self.session.set_views(self.session.views.but(shown={}))
        found = {
            name: self.stage.reveal(self._id_of(name)) or self.sidebar.reveal(name)
            for name in step.look
        }
        self._pointed = [widget for widget in found.values() if widget]
        for widget in self._pointed:
            mark(widget, "pointed", True)
        if lost := [name for name, widget in found.items() if widget is None]:
            self.session.problem.emit(f"The lesson looks at {lost[0]!r:.40}, which is not here.")

    def _show(self, step: LessonStep) -> None:
        found = {name: self.stage.reveal(self._id_of(name)) for name in step.show}
        if lost := [name for name, panel in found.items() if panel is None]:
            self.session.problem.emit(f"The lesson shows {lost[0]!r:.40}, which is not here.")
        shown = {self._id_of(name): panel.id for name, panel in found.items() if panel}
        views, ids = self.session.views, [view.id for view in self.stage.views]
        looked_at = [self._id_of(name) for name in step.look]
        if shown:
            views = views.filled_by(*dict.fromkeys(shown.values())).presenting(*shown)
        elif tabs := [name for name in looked_at if name in ids]:
            views = views.presenting(*tabs[:2])
        if step.views is None:
            views = views.but(settings=[name for name in looked_at if name not in ids])
        quoted = {name.split("_")[-1] for name in facts_in(f"{step.text}\n\n{step.then}")}
        speaks_of_error = "error" in quoted and "accuracy" not in quoted
        has_r2 = self.session.run.setup.task.gives == "numbers"  # Which no text can quote.
        if step.views is None and (speaks_of_error or has_r2):
            views = views.with_options("result", {"error": True})
        known = {(view.id, option.name) for view in self.stage.views for option in view.options}
        for view, options in step.options.items():
            views = views.with_options(view, options)
            if unknown := [name for name in options if (view, name) not in known]:
                self.session.problem.emit(
                    f"There is no view {view!r:.40} with an option {unknown[0]!r:.40}."
                )
        self.session.set_views(views)

    def _id_of(self, name: str) -> str:
        """A lesson may give a view's id, or the name on its tab."""
        suited = (view for view in self.stage.views if view.suits(self.session.run.setup))
        return next((view.id for view in suited if view.title == name), name)
