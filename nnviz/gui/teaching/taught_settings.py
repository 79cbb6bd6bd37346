"""What stands in for the sidebar while presenting: the result, and the settings being taught."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Slot
from PySide6.QtWidgets import QMenu, QScrollArea, QSizePolicy, QWidget

from nnviz.experiment import reshaping
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.gui.editors.form import Form
from nnviz.gui.editors.layers import LayersEditor
from nnviz.gui.editors.sidebar import Sidebar
from nnviz.gui.panels.stage import Stage
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit.menus import add_switch, filled_on_opening
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, Card, column
from nnviz.gui.views.output.headline import Headline

LAYERS = "layers"
WIDE, NARROW = 272, 176


def _with_hidden_layers(run: Run, **changes: Any) -> Run:
    *hidden, last = run.setup.layers
    layers = [*(layer.but(**changes) for layer in hidden), last]
    return reshaping.with_layers(run, layers, range(len(layers)))


def _last_hidden_layer(run: Run) -> Layer | None:
    return next(iter(run.setup.layers[-2:-1]), None)


class TaughtSettings(Card):
    def __init__(self, teacher: Teacher, stage: Stage, sidebar: Sidebar) -> None:
        super().__init__()
        self.teacher, self.stage, self.session = teacher, stage, teacher.session
        session, look = self.session, self.session.look
        # The sidebar's forms know how each setting is read and changed.
        forms = (*sidebar.data.findChildren(Form), *sidebar.training.findChildren(Form))
        dropout = Form(session, Layer, ["dropout"], _last_hidden_layer, _with_hidden_layers)
        dropout.setParent(QWidget(self, visible=False))
        self._forms = [dropout, *forms]
        self._made_for: object = None
        self.result, self.headline = QWidget(), Headline(session, stage.backtester)
        self.result.setLayout(column(self.headline))
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.viewport().setAutoFillBackground(False)
        tip = "Choose which settings to show here."
        self.chooser = Button(look, "Settings", tip, icon="tune-variant", role="flat")
        self.chooser.setMenu(filled_on_opening(QMenu(self), self._fill_menu))
        self.setLayout(column(self.result, self.scroller, self.chooser, gap=GAP // 2, margin=GAP))
        for signal in session.views_changed, session.switched, look.changed, teacher.changed:
            signal.connect(self.refresh)

    def _available(self) -> dict[str, Form]:
        return {name: form for form in self._forms for name in form.applying(self.session.run)}

    def _has_result(self) -> bool:
        """It would give the worksheet's answers away, and is not that of a step's variants."""
        step = None if self.teacher.is_aside else self.teacher.step
        if self.stage.worksheet in self.stage.presented or (step and step.what_if):
            return False
        if any(view.tells_result for view in self.stage.presented):
            return False
        return self.headline.suits(self.session.run.setup)

    @Slot()
    def refresh(self) -> None:
        look, has_lesson = self.session.look, self.teacher.lesson is not None
        if not look.is_presenting:
            self.hide()
            return
        forms, wanted = self._available(), dict.fromkeys(self.session.views.settings)
        chosen = {name: forms.get(name) for name in wanted if name in forms or name == LAYERS}
        has_result = self._has_result()
        self.result.setVisible(has_result)
        self.setVisible(has_result or bool(chosen) or not has_lesson)
        is_wide = has_lesson or LAYERS in chosen
        self.setFixedWidth(look.px(WIDE if is_wide else NARROW))
        QTimer.singleShot(0, self, self._fit)  # Once the editors have followed the run.
        if (chosen, has_lesson, look.scale) == self._made_for:
            return
        self._made_for = chosen, has_lesson, look.scale
        self.chooser.setVisible(not has_lesson)  # The lesson chooses, and needs the room.
        policy = QSizePolicy.Policy.Maximum if has_lesson else QSizePolicy.Policy.Preferred
        self.setSizePolicy(QSizePolicy.Policy.Fixed, policy)
        editors = [
            form.copy_for(name, is_upright=not is_wide) if form else LayersEditor(self.session)
            for name, form in chosen.items()
        ]
        sheet = QWidget()
        sheet.setProperty("role", "sheet")
        sheet.setLayout(column(*editors, STRETCH, gap=GAP // 2))
        if old := self.scroller.takeWidget():
            old.deleteLater()  # Later, since one of its own fields may have brought this about.
        self.scroller.setWidget(sheet)
        self.scroller.setVisible(bool(editors) or not has_lesson)

    @Slot()
    def _fit(self) -> None:
        """Under a lesson the settings take only the room that they need, and scroll if many."""
        sheet, has_lesson = self.scroller.widget(), self.teacher.lesson is not None
        most = self.session.look.px(128)
        needed = min(sheet.sizeHint().height(), most) if sheet and has_lesson else 0
        self.scroller.setMinimumHeight(needed)
        self.scroller.setMaximumHeight(needed if has_lesson else self.maximumHeight())

    def _fill_menu(self, menu: QMenu) -> None:
        titles = {name: form.titles[name] for name, form in self._available().items()}
        for name, title in {LAYERS: "Layers", **titles}.items():
            add_switch(
                menu, title, partial(self._toggle, name), name in self.session.views.settings
            )

    def _toggle(self, name: str) -> None:
        views = self.session.views
        others = tuple(other for other in views.settings if other != name)
        chosen = others if name in views.settings else (*others, name)
        self.session.set_views(views.but(settings=chosen))
