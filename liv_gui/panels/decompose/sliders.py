"""A slider over real numbers, with its name and value beside it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from liv_gui.widgets.basics import label, row, set_tip

_STEPS_IN_ONE = 100


class ValueSlider(QWidget):
    changed = Signal()

    def __init__(
        self, name: str, low: float, high: float, value: float, tip: str, form: str = "{:.2f}"
    ) -> None:
        super().__init__()
        self._form, self._start = form, value
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(round(low * _STEPS_IN_ONE), round(high * _STEPS_IN_ONE))
        self.slider.setSingleStep(max(round(high - low), 1))
        self.slider.setPageStep(10 * self.slider.singleStep())
        self.slider.setAccessibleName(f"{name}. {tip}")
        self._reading = label(role="muted")
        self._reading.setFixedWidth(52)
        name_label = label(name)
        name_label.setMinimumWidth(12)
        self.setLayout(row(name_label, self.slider, self._reading, gap=8))
        set_tip(self, tip)
        self.reset()
        self._moved()
        self.slider.valueChanged.connect(self._moved)

    @property
    def value(self) -> float:
        return self.slider.value() / _STEPS_IN_ONE

    def set_value(self, value: float) -> None:
        self.slider.setValue(round(value * _STEPS_IN_ONE))

    def reset(self) -> None:
        self.set_value(self._start)

    def _moved(self) -> None:
        self._reading.setText(self._form.format(self.value).replace("-", "−"))
        self.changed.emit()
