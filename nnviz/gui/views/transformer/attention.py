"""The Attention tab: arcs from one token to those that it looks at, over the head's matrix."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from nnviz.engine.arrays import Array
from nnviz.experiment.reshaping import with_layer, with_layers
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Entry, Switch
from nnviz.gui.toolkit.formatting import cell, figure, percent
from nnviz.gui.toolkit.painter import CENTRE, LEFT, RIGHT, Painter, cell_at, translucent
from nnviz.gui.toolkit.theme import GAP, rgb
from nnviz.gui.views.controls import Picker
from nnviz.gui.views.legend import Key
from nnviz.gui.views.options import open_work
from nnviz.gui.views.scales import end_of_scale, finite
from nnviz.gui.views.transformer.token_view import ATTENTION, TokenView, spaced
from nnviz.insight.attention import Head, heads_of

MOST_ARCS, MOST_THUMBNAILS = 16, 16
SWITCHES = {"positions": "Positions", "causal": "Mask"}
MOST_VALUES = 3
Line = tuple[str, Array | None]  # Words, and any vector that stands beside them.


class AttentionView(TokenView):
    id, title = ATTENTION, "Attention"
    tip = "Which tokens each token looks at. Click a cell to see how its share is worked out."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.head_choice = Picker(self.option("head", 0, open_work), "Head", width=140)
        self.chosen_key = self.option("key", -1, open_work)  # With the token, the open cell.
        self.silence = Switch("Silence")
        self.silence.setToolTip("Hold this head's output at 0, to see what it is needed for.")
        self.silence.entered.connect(self._silence)
        self.switches = {key: Switch(text) for key, text in SWITCHES.items()}
        for key, switch in self.switches.items():
            switch.setToolTip(Layer.model_fields[key].description or "")
            switch.entered.connect(partial(self._switch, key))
        for control in self.head_choice, self.silence, *self.switches.values():
            self.top.addWidget(control)

    def suits(self, setup: Setup) -> bool:
        return bool(heads_of(setup))

    def _switch(self, key: str, entry: Entry) -> None:
        """In every layer that has it."""
        layers = [at.but_where_it_has(**{key: entry()}) for at in self.session.run.setup.layers]
        change = partial(with_layers, layers=layers, sources=range(len(layers)))
        self.session.edit(SWITCHES[key], change)

    def _silence(self, _: Entry) -> None:
        k, heads = self.k, {self.number} ^ {*self.session.run.setup.layers[self.k].silenced_heads}
        self.session.edit("Silence", lambda run: with_layer(run, k, silenced_heads=sorted(heads)))

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        px, theme = self.look.px, self.look.theme
        layers, heads = run.setup.layers, heads_of(run.setup)
        names = [f"Layer {k + 1}, head {number + 1}" for k, number in heads]
        self.k, self.number = heads[self.head_choice.pick_place(names)]
        self.silence.show_value(self.number in layers[self.k].silenced_heads)
        for key, switch in self.switches.items():
            values = [getattr(layer, key) for layer in layers if layer.has(key)]
            switch.setVisible(bool(values) and self.width() > px(480 if len(heads) > 1 else 340))
            switch.show_value(all(values))
        is_open, has_room = self.chosen_key.value >= 0, len(heads) > 1 and self.width() > px(400)
        side = 190 if is_open else 132 if has_room else 0
        self.side = self.area.adjusted(self.area.width() - px(side), 0, 0, 0)
        main = self.area.adjusted(px(48), 0, -px(side + 40), 0)
        self.chips = QRectF(main.left(), main.top() + main.height() / 5, main.width(), px(22))
        self.matrix = QRectF(self.chips.bottomLeft() + QPointF(0, px(3)), main.bottomRight())
        self.thumbnails = self._thumbnails(heads) if has_room and not is_open else {}
        keys = [Key("share of attention  0"), Key("1", theme.accent, "scale")]
        keys += [Key("masked", theme.line, "s")] * layers[self.k].causal
        self.legend.show_keys(*keys, Key("Click a cell."))

    def _thumbnails(self, heads: list[tuple[int, int]]) -> dict[int, QRectF]:
        """For the heads of this layer, by their places among all heads."""
        own = [place for place, (k, _) in enumerate(heads) if k == self.k][:MOST_THUMBNAILS]
        across, title = 1 + (len(own) > 2), self.look.px(20)
        height = self.side.height() / math.ceil(len(own) / across)
        side = max(min(self.side.width() / across - GAP, height - title), 1)
        first = QRectF(self.side.left() + GAP, self.side.top() + title, side, side)
        return {
            place: first.translated(n % across * (side + GAP), n // across * (side + title))
            for n, place in enumerate(own)
        }

    @property
    def key(self) -> int | None:
        return self.chosen_key.index(self.steps) if self.chosen_key.value >= 0 else None

    def paint(self, painter: Painter, run: Run) -> None:
        theme, head = self.look.theme, self.reading.head(self.k, self.number)
        strongest = np.argsort(-head.shares[self.token], kind="stable")[:MOST_ARCS].tolist()
        self._paint_matrix(painter, self.matrix, self.number)
        self._paint_rows(painter, head)
        self._paint_arcs(painter, head, strongest)
        self.paint_tokens(painter, self.chips, strongest[:3])
        for place, box in self.thumbnails.items():
            number = heads_of(run.setup)[place][1]
            self._paint_matrix(painter, box, number)
            colour = theme.accent if number == self.number else theme.muted
            painter.frame(box, colour, 2 * (number == self.number))
            if box.width() > self.look.px(40):
                above = box.adjusted(0, -self.look.px(18), 0, -box.height())
                painter.write(above, f"head {number + 1}", colour, size=12)
        if self.key is not None:
            paint_working(painter, self.side, head, self.reading.tokens, self.token, self.key)

    def _paint_matrix(self, painter: Painter, box: QRectF, number: int) -> None:
        theme, head = self.look.theme, self.reading.head(self.k, number)
        is_silenced = number in self.reading.run.setup.layers[self.k].silenced_heads
        colours = theme.tinted(rgb(theme.muted if is_silenced else theme.accent), head.shares)
        colours[~head.is_seen] = rgb(theme.line)
        painter.cells(box, colours)
        if is_silenced:
            painter.cross_out(box)

    def _paint_rows(self, painter: Painter, head: Head) -> None:
        """Each token stands before its row, and what the network then answers stands after it."""
        px, theme, matrix = self.look.px, self.look.theme, self.matrix
        pitch, right = matrix.height() / self.steps, matrix.right() + px(5)
        for step in spaced([self.token, *range(self.steps)], px(10), pitch):
            top, is_chosen = matrix.top() + step * pitch, step == self.token
            ink, box = theme.accent if is_chosen else theme.ink, QRectF(px(16), top, px(30), pitch)
            painter.write(box, self.reading.tokens[step], ink, RIGHT, 12, is_chosen)
            if answer := self.reading.answers.get(step):
                box = QRectF(right, top, px(34), pitch)
                painter.write(box, answer[0], ink, LEFT, 12, is_chosen)
        line = QRectF(matrix.left(), matrix.top() + self.token * pitch, matrix.width(), pitch)
        for step, box in enumerate(self.columns(line)):
            share = head.shares[self.token, step]
            if box.width() > px(26) and pitch > px(12) and head.is_seen[self.token, step]:
                ink = theme.on_accent if share > 0.6 else theme.ink
                painter.write(box, cell(share), ink, CENTRE, 12)
        painter.frame(line, theme.accent, 1.5)
        if self.key is not None:
            painter.frame(self.columns(line)[self.key], theme.ink, 2.5)
        top, height = self.chips.top(), self.chips.height()
        painter.write(QRectF(0, top, px(46), height), "key", theme.muted, RIGHT, 12)
        painter.write(QRectF(right, top, px(34), height), "says", theme.muted, LEFT, 12)
        painter.upright(QPointF(px(8), matrix.center().y()), "query", theme.muted)

    def _paint_arcs(self, painter: Painter, head: Head, strongest: list[int]) -> None:
        look, theme, base = self.look, self.look.theme, self.chips.top() - 2
        xs, room = [box.center().x() for box in self.columns(self.chips)], base - self.area.top()
        start, shares = xs[self.token], head.shares[self.token]
        for step in (step for step in reversed(strongest) if shares[step] > 0.01):
            reach = abs(xs[step] - start) / max(start - xs[0], xs[-1] - start, 1)
            rise = (room - look.px(18)) * (0.4 + 0.6 * reach)
            loop = look.px(16) * (step == self.token)
            path, top = QPainterPath(QPointF(start, base)), base - rise * 4 / 3
            path.cubicTo(start + loop, top, xs[step] - loop, top, xs[step], base)
            shade = translucent(theme.accent, 0.3 + 0.7 * shares[step])
            painter.strokePath(path, look.pen(shade, 1 + 6 * shares[step]))
            if step == strongest[0]:
                box = QRectF(look.px(-22), look.px(-20), look.px(44), look.px(16))
                box.translate((start + xs[step]) / 2, base - rise)
                painter.rounded(box, look.px(4), theme.card)  # Other arcs pass behind it.
                painter.write(box, f"{100 * shares[step]:.0f} %", theme.accent, CENTRE, bold=True)

    def describe(self, point: QPointF) -> str:
        if not (found := cell_at(self.matrix, self.steps, self.steps, point)):
            return ""
        head = self.reading.head(self.k, self.number)
        query, key = (f"“{self.reading.tokens[step]}” at step {step + 1}" for step in found)
        if not head.is_seen[found]:
            return f"{query} cannot look at {key}, which comes later."
        return f"{query} gives {percent(head.shares[found])} of its attention to {key}."

    def move_choice(self, across: int, down: int) -> None:
        """Up and Down choose the token. Left and Right go through its cells."""
        key = (self.chosen_key.value + 1 + across) % (self.steps + 1) - 1
        token = (self.token + down) % self.steps
        self.session.set_options(self.id, token=token, key=None if key < 0 else key)

    def clicked(self, point: QPointF) -> None:
        if found := cell_at(self.matrix, self.steps, self.steps, point):
            key = None if found == (self.token, self.key) else found[1]
            self.session.set_options(self.id, token=found[0], key=key)
        elif found := cell_at(self.chips, 1, self.steps, point):
            self.session.set_options(self.id, token=found[1], key=None)
        elif places := [place for place, box in self.thumbnails.items() if box.contains(point)]:
            self.head_choice.option.set(places[0])
        else:
            self.chosen_key.set(-1)


@np.errstate(all="ignore")
def working(head: Head, tokens: list[str], t: int, u: int) -> dict[str, list[Line]]:
    """The cell of token t's query and token u's key, written out under three headings."""
    q, k, scores, shares = head.queries[t], head.keys[u], head.scores[t], head.shares[t]
    dot, score, share = (figure(value, 4) for value in (q @ k, scores[u], shares[u]))
    total = figure(np.exp(scores[head.is_seen[t]]).sum(), 4)
    softmax = [f"{dot} ÷ √{len(q)} = {score}", f"exp({score}) ÷ {total}", f"= a share of {share}"]
    if not head.is_seen[t, u]:
        softmax = ["The key comes later,", "so its score is −∞", "and its share is 0."]
    order = sorted(np.flatnonzero(head.is_seen[t]), key=lambda n: (n != u, -shares[n]))
    values = [(f"{shares[n]:.2f} × v of {tokens[n]}", head.values[n]) for n in order[:MOST_VALUES]]
    mixed = "+ … =" if len(order) > MOST_VALUES else "=", shares @ head.values
    return {
        "Query and key": [
            (f"q of {tokens[t]}", q),
            (f"k of {tokens[u]}", k),
            (f"q · k = {dot}", None),
        ],
        "Softmax": [(line, None) for line in softmax],
        "Weighted values": [*values, mixed],
    }


def paint_working(
    painter: Painter, box: QRectF, head: Head, tokens: list[str], t: int, u: int
) -> None:
    look, theme, parts = painter.look, painter.look.theme, working(head, tokens, t, u)
    painter.rounded(box, GAP, theme.field, look.pen(theme.line))
    pitch = min((box.height() - GAP) / (4 + sum(map(len, parts.values()))), look.px(26))
    line = QRectF(box.left() + GAP, box.top() + GAP / 2, box.width() - 2 * GAP, pitch)
    for heading, lines in parts.items():
        painter.write(line, heading, theme.accent, bold=True)
        limit = end_of_scale(np.array([vector for _, vector in lines if vector is not None]), 0.1)
        for words, vector in lines:
            line.translate(0, pitch)
            strip = line.adjusted(0.55 * line.width(), pitch / 6, 0, -pitch / 6)
            taken = 0 if vector is None else strip.width()
            painter.write(line.adjusted(0, 0, -taken, 0), words, theme.ink)
            if vector is not None:
                painter.cells(strip, theme.signed(finite(vector[None]) / limit))
        line.translate(0, 1.4 * pitch)
