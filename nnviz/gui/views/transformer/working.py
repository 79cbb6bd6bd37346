"""One cell of a head's matrix, written out: q·k, the softmax, and the weighted values."""

import numpy as np
from PySide6.QtCore import QRectF

from nnviz.engine.arrays import Array
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.scales import end_of_scale, finite
from nnviz.insight.attention import Head

MOST_VALUES = 3
Line = tuple[str, Array | None]  # Words, and any vector that stands beside them.


@np.errstate(all="ignore")
def working(head: Head, tokens: list[str], t: int, u: int) -> dict[str, list[Line]]:
    """For token t's query and token u's key, under three headings."""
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
