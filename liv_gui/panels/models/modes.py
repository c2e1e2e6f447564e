"""The shape model's modes, on sliders."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QSlider, QWidget

from engine.arrays import Floats
from engine.vision.face import Box, Face
from engine.vision.shape_space import ShapeSpace
from liv_gui.palette import DARK
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import CardFrame, button, label, row, set_tip
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.frame_view import FrameView
from liv_gui.widgets.overlay import Layers, round_pen

_TICKS = 20  # slider steps per standard deviation
_MOST_MODES = 30
_NO_PICTURE = np.zeros((1, 1, 3), np.uint8)
_AWAY_FROM_PICTURE = 100  # shifts the shape, so that the placeholder picture is out of view
_ABOUT = (
    "Every shape that the model allows is the mean (grey) plus a mixture of these modes, which PCA found "
    "in the training faces. Each slider runs over the range that a fit may use, in standard deviations."
)


class ShapeView(FrameView):
    """A shape drawn over the mean shape, with no picture behind it."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = Layers(box=False)
        self.setAccessibleName("The shape")
        self._mean: Floats = np.empty((0, 2))

    def show_shape(self, points: Floats, mean: Floats) -> None:
        self._mean = mean + _AWAY_FROM_PICTURE
        centre, half = self._mean.mean(axis=0) + 0.5, 0.72 * np.ptp(mean, axis=0)
        self.set_region(QRectF(*(centre - half).tolist(), *(2 * half).tolist()))
        points = points + _AWAY_FROM_PICTURE
        self.show_picture(_NO_PICTURE, [Face(Box(points[0, 0], points[0, 1], 0, 0), points, 1.0)])

    def paint_over(self, painter: QPainter) -> None:
        painter.setPen(round_pen(DARK.muted, 4))
        painter.setOpacity(0.5)
        for point in self._mean:
            painter.drawPoint(self.to_view(*point))


class Modes(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._space: ShapeSpace | None = None
        self._random = np.random.default_rng(0)
        self.sliders: list[QSlider] = []
        self._value_labels: list[QLabel] = []
        self.view, self._scroller = ShapeView(), QScrollArea()
        self._scroller.setWidgetResizable(True)
        self.mean_button = button("Mean shape", lambda: self._set(np.zeros(len(self.sliders))), icon="undo")
        self.random_button = button(
            "Random shape",
            lambda: self._set(self._random.standard_normal(len(self.sliders))),
            icon="refresh",
            tip="Draw a shape from the model",
        )
        card = CardFrame("Modes of variation")
        zoom.sized(card.setFixedWidth, 480)
        card.add(label(_ABOUT, "muted", wrap=True), self._scroller)
        card.body.addLayout(row(self.mean_button, self.random_button, None))
        self.setLayout(row(self.view, card))

    def show_space(self, space: ShapeSpace) -> None:
        if space is self._space:
            return
        self._space, self.sliders, self._value_labels = space, [], []
        sheet = QWidget()
        grid = QGridLayout(sheet)
        grid.setContentsMargins(0, 0, 10, 0)
        for index, share in enumerate(space.variance_shares[:_MOST_MODES]):
            slider = keyed(QSlider(Qt.Orientation.Horizontal), f"mode_{index + 1}")
            value_label = label(tip="Standard deviations from the mean")
            slider.setRange(-round(space.limit * _TICKS), round(space.limit * _TICKS))
            slider.setAccessibleName(f"Mode {index + 1}")
            slider.valueChanged.connect(self._draw)
            set_tip(slider, f"Mode {index + 1}, in standard deviations")
            zoom.sized(value_label.setFixedWidth, 58)
            value_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            share_label = label(
                f"{share:.1%}", "muted", tip="This mode's share of the variance that the model keeps"
            )
            for place, cell in enumerate((label(f"Mode {index + 1}"), share_label, slider, value_label)):
                grid.addWidget(cell, index, place)
            self.sliders.append(slider)
            self._value_labels.append(value_label)
        grid.setRowStretch(len(self.sliders), 1)
        self._scroller.setWidget(sheet)
        self._scroller.setAccessibleName("Modes of variation")
        self._draw()

    def _set(self, coefficients: Floats) -> None:
        for slider, coefficient in zip(self.sliders, coefficients, strict=True):
            slider.setValue(round(coefficient * _TICKS))

    def _draw(self) -> None:
        if self._space is not None:
            coefficients = np.array([slider.value() / _TICKS for slider in self.sliders])
            for value_label, coefficient in zip(self._value_labels, coefficients, strict=True):
                value_label.setText(f"{coefficient:+.1f} σ" if coefficient else "0 σ")
            self.view.show_shape(self._space.shape(coefficients), self._space.mean)
