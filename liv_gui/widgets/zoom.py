"""How much larger than usual all text is, and the sizes that grow with it.

Style sheets and ordinary controls follow by themselves. A size in pixels is set through `sized`, and a widget
that paints its own text is a `Drawn`. `theme.set_zoom` changes the factor.
"""

import json
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QWidget

_SIZES = "sizes at 100%"
_factor = 1.0


def factor() -> float:
    return _factor


def px(pixels: float) -> int:
    return round(pixels * _factor)


def sized(setter: Callable[..., None], *pixels: int) -> None:
    """Call a size setter with zoomed pixels, now and at each change of zoom.

    For example, `sized(card.setFixedWidth, 300)`.
    """
    widget: Any = setter.__self__  # type: ignore[attr-defined]
    sizes = json.loads(widget.property(_SIZES) or "{}") | {setter.__name__: pixels}
    widget.setProperty(_SIZES, json.dumps(sizes))
    _set_size(widget, setter.__name__, *pixels)


class Drawn(QWidget):
    """A widget that paints its own text. It is drawn smaller where it would have too little room."""

    least_area = QSize(800, 400)

    def painting(self) -> QPainter:
        """A painter whose units are those of `area` and `place`."""
        painter = QPainter(self)
        painter.scale(self._drawing_scale(), self._drawing_scale())
        return painter

    def area(self) -> QRectF:
        return QRectF(QPointF(), self.place(QPointF(self.width(), self.height())))

    def place(self, position: QPointF) -> QPointF:
        return position / self._drawing_scale()

    def _drawing_scale(self) -> float:
        least = self.least_area
        return max(min(_factor, self.width() / least.width(), self.height() / least.height()), 0.1)


def resize_all(new_factor: float) -> None:
    global _factor
    _factor = new_factor
    for widget in QApplication.allWidgets():
        for setter, pixels in json.loads(widget.property(_SIZES) or "{}").items():
            _set_size(widget, setter, *pixels)


def _set_size(widget: QWidget, setter: str, *pixels: int) -> None:
    lengths = [px(each) for each in pixels]
    getattr(widget, setter)(lengths[0] if len(lengths) == 1 else QSize(*lengths))
