"""A form generated from the fields of a model's `Settings` dataclass."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QLocale
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QWidget

from liv_gui.widgets import zoom
from liv_gui.widgets.basics import label, set_tip
from liv_gui.widgets.control_state import keyed

_LARGEST = 2**31 - 1


def setting_title(name: str) -> str:
    return name.replace("_", " ").capitalize()


class _Number(QDoubleSpinBox):
    """A spin box without trailing zeros. It ignores the wheel, so that the form around it scrolls."""

    def __init__(self, field: dataclasses.Field[Any]) -> None:
        super().__init__()
        self.whole = isinstance(field.default, int)
        low, high = field.metadata.get("low"), field.metadata.get("high")
        self.setLocale(QLocale.c())
        self.setDecimals(0 if self.whole else 10)
        self.setRange(0 if low is None else low, _LARGEST if high is None else high)
        zoom.sized(self.setFixedWidth, 130)
        if not self.whole:
            self.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)

    def textFromValue(self, value: float) -> str:
        return f"{value:.10f}".rstrip("0").rstrip(".")

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SettingsForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, QCheckBox | _Number] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(6)

    def show_settings(self, settings_class: type[Any], values: Mapping[str, Any]) -> None:
        """Show an editor for each field of the class, set from `values` or else to the field's default."""
        while self._form.rowCount():
            self._form.removeRow(0)
        self.editors = {}
        for field in dataclasses.fields(settings_class):
            value, tip = values.get(field.name, field.default), field.metadata.get("explanation", "")
            editor = self.editors[field.name] = (
                QCheckBox() if isinstance(field.default, bool) else _Number(field)
            )
            editor.setChecked(value) if isinstance(editor, QCheckBox) else editor.setValue(value)
            keyed(editor, field.name).setAccessibleName(setting_title(field.name))
            set_tip(editor, tip)
            caption = label(setting_title(field.name), tip=tip)
            zoom.sized(caption.setMinimumWidth, 190)
            self._form.addRow(caption, editor)

    @property
    def values(self) -> dict[str, bool | int | float]:
        return {name: _value(editor) for name, editor in self.editors.items()}


def _value(editor: QCheckBox | _Number) -> bool | int | float:
    if isinstance(editor, QCheckBox):
        return editor.isChecked()
    editor.interpretText()
    return round(editor.value()) if editor.whole else editor.value()
