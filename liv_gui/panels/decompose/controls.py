"""The small controls of the page and its views."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSlider, QWidget

from liv_gui.panels.decompose.registry import ViewEntry
from liv_gui.state import Sources
from liv_gui.widgets import icons, theme, zoom
from liv_gui.widgets.basics import icon_button, label, row, set_tip
from liv_gui.widgets.control_state import Control, choice, number
from liv_gui.widgets.source_button import SourceButton
from liv_gui.workers.feed import State

_STEPS_IN_ONE = 100


def faded(name: str, alpha: int) -> QColor:
    colour = QColor(name)
    colour.setAlpha(alpha)
    return colour


class ValueSlider(QWidget):
    changed = Signal()

    def __init__(
        self, name: str, low: float, high: float, value: float, tip: str, form: str = "{:.2f}"
    ) -> None:
        super().__init__()
        self._form, self._start = form, value
        self.setAccessibleName(name)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(round(low * _STEPS_IN_ONE), round(high * _STEPS_IN_ONE))
        self.slider.setSingleStep(max(round(high - low), 1))
        self.slider.setPageStep(10 * self.slider.singleStep())
        self.slider.setAccessibleName(f"{name}. {tip}")
        self._reading = label(role="muted")
        zoom.sized(self._reading.setFixedWidth, 52)
        self._caption = label(name)
        zoom.sized(self._caption.setMinimumWidth, 12)
        self.setLayout(row(self._caption, self.slider, self._reading, gap=8))
        set_tip(self, tip)
        self.reset()
        self._moved()
        self.slider.valueChanged.connect(self._moved)

    @property
    def value(self) -> float:
        return self.slider.value() / _STEPS_IN_ONE

    def set_caption(self, text: str, width: int) -> None:
        if text != self._caption.text():
            self._caption.setText(text)
            self._caption.setMinimumWidth(zoom.px(width))

    def set_value(self, value: float) -> None:
        self.slider.setValue(round(value * _STEPS_IN_ONE))

    def reset(self) -> None:
        self.set_value(self._start)

    def own_control(self) -> Control:
        return number(lambda: self.value, self.set_value, 1 / _STEPS_IN_ONE)

    def _moved(self) -> None:
        self._reading.setText(self._form.format(self.value).replace("-", "−"))
        self.changed.emit()


class SourceBar(QWidget):
    def __init__(self, sources: Sources) -> None:
        super().__init__()
        self._feed = sources.feed
        self.play_button = icon_button("play", "Play or pause the source", sources.feed.toggle)
        self.setLayout(row(SourceButton(sources), self.play_button, gap=2))
        sources.feed.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        info = self._feed.info
        self.play_button.setVisible(info is not None and not info.live and info.length != 1)
        self.play_button.setIcon(icons.icon("pause" if self._feed.state is State.PLAYING else "play"))


class ViewList(QListWidget):
    chosen = Signal(object)

    def __init__(self, entries: Sequence[ViewEntry]) -> None:
        super().__init__()
        self.setAccessibleName("View")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportMargins(4, 2, 4, 2)
        self._entries: dict[int, ViewEntry] = {}
        for group in dict.fromkeys(entry.group for entry in entries):
            heading = QListWidgetItem(group.upper(), self)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
            for entry in entries:
                if entry.group == group:
                    self._entries[self.count()] = entry
                    QListWidgetItem(entry.title, self)
        self.setCurrentRow(min(self._entries))
        self.currentRowChanged.connect(self._announce)
        self._size_rows()
        theme.signals.changed.connect(self._size_rows)

    def choose(self, title: str) -> None:
        self.setCurrentRow(next(row for row, entry in self._entries.items() if entry.title == title))

    def own_control(self) -> Control:
        rows, keys = list(self._entries), [entry.key for entry in self._entries.values()]
        return choice(
            lambda: keys,
            lambda: rows.index(self.currentRow()),
            lambda place: self.setCurrentRow(rows[place]),
        )

    def _size_rows(self) -> None:
        for place in range(self.count()):
            self.item(place).setSizeHint(QSize(0, zoom.px(24 if place in self._entries else 21)))
            if place not in self._entries:
                self.item(place).setFont(theme.zoomed_font(11, bold=True))

    def _announce(self, row: int) -> None:
        if row in self._entries:
            self.chosen.emit(self._entries[row])
