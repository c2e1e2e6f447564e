"""Draws BNFace's network: the face on the left, and the nodes above their features on the right."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip

from engine.arrays import Floats, Pixels
from engine.explain.network import NetworkExplanation
from engine.models.ubm.bayesian_network import FEATURE_PARENTS, FEATURES, PART_PARENTS, TOP_NODES
from liv_gui.panels.decompose.painting import LEFT, RIGHT, WRAPPED, ThemedPainter
from liv_gui.panels.decompose.sheet import Words
from liv_gui.widgets import theme
from liv_gui.widgets.basics import plain_tip
from liv_gui.widgets.frame_view import to_qimage
from liv_gui.widgets.zoom import Drawn
from liv_gui.wording import signed

_NODE_TITLES = {
    "BE": "Brows and eyes",
    "EN": "Eyes and nose",
    "NM": "Nose and mouth",
    "B": "Brows",
    "E": "Eyes",
    "N": "Nose",
    "M": "Mouth",
}
_ROWS = {
    "Block": "The unshifted block of the face around this feature.",
    "Observed": "All that the network sees of the block: the lowest frequencies of its LBP codes.",
    "Expected": "What the network expects here, given the features that it sees.",
}
_SHARE_TIP = (
    "This feature's Shapley share of the raw log ratio. The mark shows what each feature would have to give "
    "for even odds: green passes it, and red falls short."
)
_TITLE, _SHARE, _LABELS, _GAP = 22, 44, 76, 5


@dataclass(frozen=True, eq=False)
class NetworkDrawing:
    explained: NetworkExplanation
    hidden: Set[int]
    """The features that the user has hidden. Any other unobserved feature is outside the frame."""
    verdict: Sequence[Words]
    even_odds: float | None = None
    """The raw ratio at which the calibrated probability would be a half."""


class DiagramLayout:
    """The rectangle of each part of the diagram. A top node that has only one state is left out."""

    def __init__(self, explained: NetworkExplanation, area: QRectF) -> None:
        rows, columns = explained.picture.shape
        space = QSizeF(0.25 * area.width(), min(0.62 * area.height(), area.height() - 190))
        self.face = QRectF(
            area.topLeft(), QSizeF(columns, rows).scaled(space, Qt.AspectRatioMode.KeepAspectRatio)
        )
        self.boxes = [
            QRectF(*(box * self.face.width() / columns).tolist()).translated(area.topLeft())
            for box in explained.boxes
        ]
        top = self.face.bottom() + 14
        height = min((area.bottom() - top) / 2, 100)
        self.verdict = [
            QRectF(area.left(), top + place * height, space.width(), height) for place in range(2)
        ]
        self._place_network(explained, area.adjusted(space.width() + _LABELS + 16, 0, 0, 0))

    def _place_network(self, explained: NetworkExplanation, area: QRectF) -> None:
        pitch, tall = area.width() / len(FEATURES), 0.14 * area.height()
        self.side = max(min(pitch - 16, (0.57 * area.height() - _TITLE - _SHARE) / len(_ROWS) - _GAP), 8)
        height = _TITLE + len(_ROWS) * (self.side + _GAP) + _SHARE
        self.features = [
            QRectF(area.left() + place * pitch + 3, area.bottom() - height, pitch - 6, height)
            for place in range(len(FEATURES))
        ]
        middles = {
            part: np.mean(
                [self.features[n].center().x() for n, up in enumerate(FEATURE_PARENTS) if up == part]
            )
            for part in PART_PARENTS
        }
        level = (area.top() + self.features[0].top()) / 2
        self.nodes = {part: QRectF(x - pitch / 2 + 3, level, pitch - 6, tall) for part, x in middles.items()}
        for node in TOP_NODES:
            if len(explained.posteriors[node]) > 1:
                x = np.mean([middles[part] for part, parents in PART_PARENTS.items() if node in parents])
                self.nodes[node] = QRectF(x - 0.58 * pitch, area.top(), 1.16 * pitch, tall)

    def block(self, feature: int, row: int) -> QRectF:
        card = self.features[feature]
        top = card.top() + _TITLE + row * (self.side + _GAP)
        return QRectF(card.center().x() - self.side / 2, top, self.side, self.side)

    def share(self, feature: int) -> QRectF:
        card = self.features[feature]
        return QRectF(card.left() + 8, card.bottom() - _SHARE, card.width() - 16, _SHARE)

    def arrows(self) -> Iterator[tuple[QRectF, QRectF]]:
        for part, parents in PART_PARENTS.items():
            yield from ((self.nodes[node], self.nodes[part]) for node in parents if node in self.nodes)
        yield from zip((self.nodes[part] for part in FEATURE_PARENTS), self.features, strict=True)

    def feature_at(self, point: QPointF) -> int | None:
        """The feature under a point. Where blocks on the face overlap, the one with the nearest centre."""
        hits = [
            (area, n)
            for areas in (self.boxes, self.features)
            for n, area in enumerate(areas)
            if area.contains(point)
        ]
        return min(hits, key=lambda hit: (hit[0].center() - point).manhattanLength())[1] if hits else None


class NetworkDiagram(Drawn):
    feature_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.drawing: NetworkDrawing | None = None
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_drawing(self, drawing: NetworkDrawing) -> None:
        self.drawing = drawing
        summaries = (f"{words.title} {words.figure}" for words in drawing.verdict)
        self.setAccessibleName("; ".join(["BNFace's network", *summaries]))
        self.update()

    def places(self) -> DiagramLayout | None:
        area = self.area().adjusted(1, 8, -1, -1)
        return None if self.drawing is None else DiagramLayout(self.drawing.explained, area)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.drawing and (places := self.places()):
            with self.painting() as painter:
                _DiagramPainter(painter, self.drawing, places).paint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over = self._feature_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        feature = self._feature_at(event.position())
        if feature is not None and event.button() == Qt.MouseButton.LeftButton:
            self.feature_clicked.emit(feature)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(
                event.globalPos(), plain_tip(self.tip_at(self.place(QPointF(event.pos())))), self
            )
            return True
        return super().event(event)

    def tip_at(self, point: QPointF) -> str:
        if not (self.drawing and (places := self.places())):
            return ""
        tips = [(area, words.tip) for area, words in zip(places.verdict, self.drawing.verdict, strict=False)]
        network = "the world's" if self.drawing.explained.shares is None else "B's"
        for node, area in places.nodes.items():
            shares = ", ".join(f"{share:.0%}" for share in self.drawing.explained.posteriors[node])
            tips.append(
                (area, f"The probability of each state of node {node} in {network} network: {shares}.")
            )
        for feature in range(len(FEATURES)):
            tips += [(places.block(feature, row), tip) for row, tip in enumerate(_ROWS.values())]
            tips.append((places.share(feature), _SHARE_TIP))
        return next((tip for area, tip in tips if area.contains(point)), "")

    def _feature_at(self, point: QPointF) -> int | None:
        places = self.places()
        return None if places is None else places.feature_at(self.place(point))


class _DiagramPainter(ThemedPainter):
    def __init__(self, painter: QPainter, drawing: NetworkDrawing, places: DiagramLayout) -> None:
        super().__init__(painter, theme.colours())
        self._drawing, self._explained, self._places = drawing, drawing.explained, places

    def paint(self) -> None:
        places = self._places
        self._face()
        for words, area in zip(self._drawing.verdict, places.verdict, strict=False):
            self._words(words, area)
        for parent, child in places.arrows():
            self._arrow(parent, child)
        for node, area in places.nodes.items():
            self._node(_NODE_TITLES[node], self._explained.posteriors[node], area)
        rows = [*(places.block(0, row) for row in range(len(_ROWS))), places.share(0)]
        for text, row in zip([*_ROWS, "For B"], rows, strict=True):
            area = QRectF(places.features[0].left() - _LABELS - 8, row.top(), _LABELS, row.height())
            self._text(area, text, 14, "muted", align=RIGHT)
        for feature in range(len(FEATURES)):
            self._feature(feature)

    def _face(self) -> None:
        self._painter.drawImage(self._places.face, to_qimage(self._explained.picture))
        for box, seen in zip(self._places.boxes, self._explained.seen, strict=True):
            self._box(
                box, None if seen else self._colours.stage, self._colours.accent, dashed=not seen, width=2
            )

    def _words(self, words: Words, area: QRectF) -> None:
        self._text(QRectF(area.left(), area.top(), area.width(), 22), words.title, 16, bold=True, align=LEFT)
        figure = QRectF(area.left(), area.top() + 22, area.width(), 34 * bool(words.figure))
        self._text(figure, words.figure, 28, words.colour, bold=True, align=LEFT)
        self._text(area.adjusted(0, 22 + figure.height(), 0, 0), words.text, 13, "muted", align=WRAPPED)

    def _arrow(self, parent: QRectF, child: QRectF) -> None:
        lean = 0.15 * (child.center().x() - parent.center().x())
        start = complex(parent.center().x() + lean, parent.bottom())
        end = complex(child.center().x() - lean, child.top() - 2)
        back = (start - end) / max(abs(start - end), 1)
        tail, tip, *wings = (
            QPointF(z.real, z.imag) for z in (start, end, end + back * (8 + 4j), end + back * (8 - 4j))
        )
        self._painter.setPen(QPen(QColor(self._colours.muted), 1.5))
        self._painter.setBrush(QColor(self._colours.muted))
        self._painter.drawLine(tail, tip)
        self._painter.drawPolygon([tip, *wings])

    def _node(self, title: str, posterior: Floats, area: QRectF) -> None:
        self._box(area, self._colours.surface, self._colours.muted, corner=12)
        self._text(QRectF(area.left(), area.top() + 2, area.width(), _TITLE), title, 13, bold=True)
        chart = area.adjusted(10, _TITLE + 3, -10, -8)
        pitch = chart.width() / len(posterior)
        for state, probability in enumerate(posterior.tolist()):
            bar = QRectF(chart.left() + (state + 0.1) * pitch, chart.top(), 0.8 * pitch, chart.height())
            self._painter.fillRect(bar, QColor(self._colours.raised))
            self._painter.fillRect(
                bar.adjusted(0, (1 - probability) * bar.height(), 0, 0), QColor(self._colours.accent)
            )

    def _feature(self, feature: int) -> None:
        explained, card, seen = (
            self._explained,
            self._places.features[feature],
            bool(self._explained.seen[feature]),
        )
        shade = theme.mix(self._colours.raised, self._colours.surface, 0.7)
        self._box(card, shade if seen else None, None if seen else self._colours.muted, dashed=True, corner=8)
        title = QRectF(card.left(), card.top(), card.width(), _TITLE)
        self._text(title, FEATURES[feature].capitalize(), 13, bold=True)
        left, top, width, height = explained.boxes[feature]
        block, observed, expected = (self._places.block(feature, row) for row in range(len(_ROWS)))
        if seen:
            self._picture(block, explained.picture[top : top + height, left : left + width])
            self._picture(observed, explained.blocks[feature])
        else:
            why = "Hidden" if feature in self._drawing.hidden else "Out of\nview"
            self._text(QRectF(card.left(), block.top(), card.width(), 2 * block.height()), why, 14, "muted")
            self._box(expected.adjusted(-2, -2, 2, 2), None, self._colours.accent, width=2)
        self._picture(expected, explained.implied[feature])
        self._share(feature, self._places.share(feature))

    def _share(self, feature: int, area: QRectF) -> None:
        shares = self._explained.shares
        if shares is None or not self._explained.seen[feature]:
            self._text(area, "–", 16, "muted")
            return
        share, needed = float(shares[feature]), (self._drawing.even_odds or 0.0) / self._explained.seen.sum()
        colour = "accept" if share >= needed else "reject"
        self._text(area.adjusted(0, 0, 0, -18), signed(share), 17, colour, bold=True)
        track = QRectF(area.left(), area.bottom() - 17, area.width(), 8)
        unit = track.width() / 2 / max(float(np.abs(shares).max()), abs(needed), 1.0)
        self._painter.fillRect(track, QColor(self._colours.border))
        bar = QRectF(track.center().x(), track.top(), unit * share, track.height()).normalized()
        self._painter.fillRect(bar, QColor(getattr(self._colours, colour)))
        if self._drawing.even_odds is not None:
            mark = QRectF(track.center().x() + unit * needed - 1, track.top() - 4, 2, track.height() + 8)
            self._painter.fillRect(mark, QColor(self._colours.text))

    def _picture(self, area: QRectF, grey: Pixels) -> None:
        self._painter.drawImage(area, to_qimage(np.ascontiguousarray(grey)))
