"""The list of layers. A transformer's block is one row, which unfolds to its five layers."""

from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QWidget

from nnviz.experiment import reshaping, skips
from nnviz.experiment.setup import Setup
from nnviz.experiment.skips import BLOCK
from nnviz.gui.editors.layer_row import HeadsChoice, LayerRow
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, row

ROWS_AT_ONCE = 12  # More are slow to make and to restyle, and push Training far down.


class BlockRow(QWidget):
    """For the block whose first layer is layer k."""

    def __init__(self, session: Session, k: int) -> None:
        super().__init__()
        self.session, self.k, look = session, k, session.look
        tip = "Attention and two dense layers, with their norms and skips. Click to unfold it."
        self.fold = Button(look, "block", tip, icon="chevron-right", role="flat")
        self.fold.setCheckable(True)
        self.heads = HeadsChoice(session, k + 1)
        self.remove = Button(look, "", "Remove this block.", self._remove, "close", "flat")
        self.setLayout(row(self.fold, self.heads, self.remove, gap=GAP // 2, grows=self.heads))

    def show_layer(self, setup: Setup) -> None:
        self.fold.show_icon("chevron-down" if self.fold.isChecked() else "chevron-right")
        self.heads.show_layer(setup)

    def _remove(self) -> None:
        others = [
            k for k in range(len(self.session.run.setup.layers)) if not 0 <= k - self.k < BLOCK
        ]
        self.session.edit("Remove Block", partial(reshaping.arranged, order=others))


Listed = tuple[type[LayerRow | BlockRow], int, str]  # A sort of row, its layer and its kind.


class LayersEditor(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._made: dict[Listed, LayerRow | BlockRow] = {}
        self.rows: list[LayerRow] = []
        self._room = ROWS_AT_ONCE
        self.list = column(gap=GAP // 2)
        add = partial(session.edit, "Add Layer", reshaping.with_one_more_layer)
        tip = "Another hidden layer lets the network build shapes out of shapes."
        self.add = Button(session.look, "Add layer", tip, add, "plus", "flat")
        add = partial(session.edit, "Add Block", reshaping.with_one_more_block)
        tip = "Another block lets each token look again, at what the others have found."
        self.add_block = Button(session.look, "Add block", tip, add, "plus", "flat")
        tip = "List the next layers of this deep network."
        self.more = Button(
            session.look, "More layers", tip, self._show_more, "chevron-down", "flat"
        )
        adding = row(self.add, self.add_block, STRETCH, gap=0)
        self.setLayout(column(self.list, self.more, adding, gap=GAP // 2))
        session.switched.connect(self._show)
        self._show()

    def _show_more(self) -> None:
        self._room += ROWS_AT_ONCE
        self._show()

    @Slot()
    def _show(self) -> None:
        setup, old = self.session.run.setup, self._made
        unfolded = {
            made.k for made in old.values() if isinstance(made, BlockRow) and made.fold.isChecked()
        }
        blocks, wanted = skips.blocks_in(setup.layers), list[Listed]()
        for k, layer in enumerate(setup.layers):
            wanted += [(BlockRow, k, layer.kind)] * (k in blocks)
            if not any(0 <= k - first < BLOCK for first in blocks - unfolded):
                wanted.append((LayerRow, k, layer.kind))
        if len(wanted) > self._room + 1:  # One more takes no more room.
            self.more.setText(f"{len(setup.layers) - wanted[self._room][1]} more layers")
        self.more.setVisible(len(wanted) > self._room + 1)
        wanted = wanted if self.more.isHidden() else wanted[: self._room]
        self._made = {key: old.pop(key) if key in old else self._make(*key[:2]) for key in wanted}
        self.rows[:] = [made for made in self._made.values() if isinstance(made, LayerRow)]
        for spare in old.values():
            self.list.removeWidget(spare)
            spare.hide()
            spare.deleteLater()
        for place, ((kind, k, _), made) in enumerate(self._made.items()):
            if self.list.indexOf(made) != place:
                self.list.insertWidget(place, made)
                made.show()
            is_inside = kind is LayerRow and any(0 <= k - first < BLOCK for first in blocks)
            made.setContentsMargins(GAP * is_inside, 0, 0, 0)
            made.show_layer(setup)
        self.add_block.setVisible(reshaping.place_for_block(setup) is not None)

    def _make(self, kind: type[LayerRow | BlockRow], k: int) -> LayerRow | BlockRow:
        made = kind(self.session, k)
        if isinstance(made, BlockRow):
            made.fold.toggled.connect(self._show)
        return made
