"""The network as PyTorch code, which changes as the layers do."""

import re
from html import escape

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QTextEdit, QVBoxLayout

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.export.kinds import TRANSLATIONS
from nnviz.export.pytorch import module
from nnviz.gui.state.session import Session
from nnviz.gui.views.base import View

CALLED = re.compile(r"\b((?:nn|F)\.\w+|RNN|Embed|Attention)(?=\()")  # Layers and activations.


class CodeView(View):
    id, title = "pytorch", "PyTorch"
    tip = "The same network in PyTorch. File > Export adds its weights and a training loop."
    tells_result = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.code = QTextEdit(readOnly=True)
        self.code.setLineWrapMode(QTextEdit.LineWrapMode.NoWrap)
        QVBoxLayout(self).addWidget(self.code)

    def suits(self, setup: Setup) -> bool:
        is_known = all(layer.declared.name in TRANSLATIONS for layer in setup.layers)
        return is_known and not setup.task.frozen_part

    def arrange(self, run: Run) -> None:
        family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        style = f"font-family: '{family}'; font-size: {self.look.font(13).pixelSize()}px"
        marked, bar = CALLED.sub(r"<b>\1</b>", escape(module(run))), self.code.verticalScrollBar()
        place = bar.value()
        self.code.setHtml(f'<pre style="{style}">{marked}</pre>')
        bar.setValue(place)
