"""Play, pause, step and seek."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from liv_gui.widgets import zoom
from liv_gui.widgets.basics import icon_button, label, named, row
from liv_gui.widgets.control_state import left_out
from liv_gui.widgets.icons import icon
from liv_gui.workers.feed import Feed, State
from liv_gui.workers.frames import TrackedFrame


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02d}"


class _SeekBar(QSlider):
    """Jumps to where it is clicked."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        along_groove = round(event.position().x()) - 8
        self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along_groove, self.width() - 16))
        super().mousePressEvent(event)


class Transport(QWidget):
    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self.play_button = icon_button("play", "Play or pause (Space)", feed.toggle)
        self.back_button = icon_button("previous", "One frame back (Left)", lambda: feed.step(-1))
        self.forward_button = icon_button("next", "One frame on (Right)", lambda: feed.step(1))
        self.loop_button = icon_button("refresh", "Repeat (L)")
        self.loop_button.setCheckable(True)
        self.loop_button.toggled.connect(feed.set_looping)
        self.slider = left_out(named(_SeekBar(Qt.Orientation.Horizontal), "Position"))
        self.slider.valueChanged.connect(feed.seek)
        self.position = label(role="caption")
        self.position.setAlignment(Qt.AlignmentFlag.AlignCenter)
        zoom.sized(self.position.setMinimumWidth, 84)
        buttons = row(self.back_button, self.play_button, self.forward_button, gap=0)
        self.setLayout(row(buttons, self.slider, self.position, self.loop_button, gap=6))
        feed.changed.connect(self._follow_state)
        self._follow_state()

    def show_frame(self, frame: TrackedFrame) -> None:
        info = self._feed.info
        if info is None or info.live:
            return
        if frame.pace > 1 and self._feed.state is State.PLAYING and frame.index % (3 * frame.pace):
            return  # moving the slider costs nearly as much as painting the picture
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(frame.index)
        if info.continuous:
            self.position.setText(
                clock(frame.time) + (f" / {clock(info.length / info.rate)}" if info.length else "")
            )
        else:
            self.position.setText(f"{frame.index + 1:,} of {info.length:,}")

    def _follow_state(self) -> None:
        feed = self._feed
        info = feed.info if feed.problem is None else None
        seekable = info is not None and not info.live and info.length != 1
        self.play_button.setEnabled(info is not None and info.length != 1)
        self.play_button.setIcon(icon("pause" if feed.state is State.PLAYING else "play"))
        for control in (self.back_button, self.forward_button, self.loop_button, self.slider):
            control.setEnabled(seekable)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(info.length - 1, 0) if info is not None else 0)
        if info is None or info.live:
            self.position.setText("" if info is None else "Live" if feed.state is State.PLAYING else "Paused")
        elif feed.latest is not None:
            self.show_frame(feed.latest)
