"""The Live page's picture with its frame rate and captions, and the placeholder shown without one."""

import statistics
import time
from collections import deque

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QResizeEvent
from PySide6.QtWidgets import QStackedWidget

from engine.files.databases.samples import samples_installed
from engine.vision.face import Face
from liv_gui.palette import DARK
from liv_gui.state import Localisers, Sources, explain
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.frame_view import FrameView
from liv_gui.widgets.notices import EmptyState
from liv_gui.widgets.overlay import fit_chip, paint_chip
from liv_gui.widgets.source_button import ask_for_files
from liv_gui.workers.feed import State
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.scoring import RateMeter

PREPARING = "Preparing the models… The first start takes about half a minute."
_SHADE = QColor(8, 12, 18, 205)
_CLOSE_UP_FACES = 2.6  # the close-up's height in faces: hair, chin and captions fit
_LEAST_CAPTION = 0.55  # a long caption shrinks to this fraction of its size before it is elided
_CLOSE_UP_EASE = 0.18  # fraction of the way moved each frame: follows a head, but hides landmark jitter


class LiveView(FrameView):
    """The video with its captions, close-up and frame rate. The rate counts only frames that are painted."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.caption = ""
        self.progress: float | None = None
        self.recording = False
        self.playing = False
        self._close_up: QRectF | None = None
        self._meter = RateMeter()
        self._latencies: deque[float] = deque(maxlen=30)
        self._pace, self._pace_time = "", 0.0
        self.painted.connect(self._count)

    def set_caption(self, text: str, progress: float | None = None) -> None:
        """Large words across the picture. A second line is smaller."""
        if (text, progress) != (self.caption, self.progress):
            self.caption, self.progress = text, progress
            self.update()

    def frame_on(self, frame: TrackedFrame, face: Face | None, close_up: bool) -> None:
        """Show the whole picture, or glide towards a close-up of the face."""
        height, width = frame.image.shape[:2]
        whole = QRectF(0, 0, width, height)
        is_portrait = face is not None and face.box.height > 0.5 * height and not frame.continuous
        if is_portrait:  # leave room for the words
            self._close_up = None
            self.set_region(whole.adjusted(0, -0.24 * height, 0, 0.14 * height))
            return
        old = self._close_up
        if not close_up or (face is None and not frame.continuous):
            self._close_up = None
        elif face is not None:
            new = self._around(face, whole)
            if old is not None and frame.continuous and self.playing:
                pairs = zip(old.getRect(), new.getRect(), strict=True)  # type: ignore[call-overload]
                new = QRectF(*(a + _CLOSE_UP_EASE * (b - a) for a, b in pairs))
            self._close_up = new
        self.set_region(self._close_up)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.text_pixels = min(max(self.height() / 27, zoom.px(15)), zoom.px(38))

    def paint_over(self, painter: QPainter) -> None:
        painter.setFont(theme.font(0.66 * self.text_pixels))
        if self.playing and self._pace and self.frame is not None and self.frame.continuous:
            text, area = fit_chip(painter, self._pace, self.width())
            area.moveTo(10, self.height() - area.height() - 10)
            paint_chip(painter, area, text, _SHADE, QColor(DARK.text))
        if self.recording:
            text, area = fit_chip(painter, "● Recording", self.width())
            area.moveTo(self.width() - area.width() - 10, self.height() - area.height() - 10)
            paint_chip(painter, area, text, _SHADE, QColor(DARK.reject))
        if self.caption:
            self._paint_caption(painter)

    def _paint_caption(self, painter: QPainter) -> None:
        """The caption goes low in a video, where faces seldom are, and at the top for a photograph."""
        size = self.text_pixels
        top = self.height() - 7.2 * size if self.frame is not None and self.frame.continuous else 12.0
        for number, line in enumerate(self.caption.splitlines()):
            pixels = size * (0.72 if number else 1.1)
            length = QFontMetricsF(theme.font(pixels, bold=not number)).horizontalAdvance(line) + 2 * pixels
            fitting = min(max((self.width() - 32) / length, _LEAST_CAPTION), 1)
            painter.setFont(theme.font(int(pixels * fitting), bold=not number))
            text, area = fit_chip(painter, line, self.width() - 24)
            area.moveTo((self.width() - area.width()) / 2, top)
            paint_chip(painter, area, text, _SHADE, QColor(DARK.muted if number else DARK.text))
            top = area.bottom() + 4
        if self.progress is not None:
            track = QRectF(0.25 * self.width(), top + 4, 0.5 * self.width(), 14)
            paint_chip(painter, track, "", _SHADE, _SHADE)
            track.setWidth(max(track.width() * self.progress, 14))
            paint_chip(painter, track, "", QColor(DARK.accent), _SHADE)

    def _around(self, face: Face, whole: QRectF) -> QRectF:
        height = min(_CLOSE_UP_FACES * face.box.height, whole.height())
        width = min(height * self.width() / self.height(), whole.width())
        x, y = face.box.x + (face.box.width - width) / 2, face.box.y + (face.box.height - height) / 2
        return QRectF(
            min(max(x, 0), whole.width() - width), min(max(y, 0), whole.height() - height), width, height
        )

    def _count(self, frame: TrackedFrame) -> None:
        if not self.playing:
            return
        now = time.perf_counter()
        self._meter.tick()
        self._latencies.append(now - frame.captured)
        if now - self._pace_time > 0.5 and (rate := self._meter.rate) is not None:
            latency = 1000 * statistics.median(self._latencies)
            self._pace, self._pace_time = f"{rate:.0f} frames/s · {latency:.0f} ms latency", now


class Stage(QStackedWidget):
    def __init__(self, sources: Sources, localisers: Localisers) -> None:
        super().__init__()
        self._sources, self._localisers = sources, localisers
        self.view = LiveView()
        self.empty = EmptyState("live", "", "")
        self.camera_button = self.empty.add_button(
            "Use the camera", sources.open_first_camera, primary=True, icon="camera"
        )
        self.empty.add_button(
            "Open a video or pictures", lambda: ask_for_files(sources, self.window()), icon="picture"
        )
        self.samples_button = self.empty.add_button(
            "Play sample faces", sources.samples_wanted.emit, icon="play"
        )
        zoom.sized(self.setMinimumHeight, 110)
        self.addWidget(self.empty)
        self.addWidget(self.view)
        self._busy: tuple[str, str] | None = None
        sources.feed.changed.connect(self.refresh)
        localisers.preparing_changed.connect(self.refresh)
        self.refresh()

    def show_frame(self, frame: TrackedFrame) -> None:
        self.view.show_frame(frame)
        if self.currentWidget() is not self.view:
            self.refresh()

    def show_busy(self, words: tuple[str, str] | None) -> None:
        """Show a (title, text) in place of the picture while something is prepared. None removes it."""
        self._busy = words
        self.refresh()

    def refresh(self) -> None:
        feed = self._sources.feed
        self.view.playing = feed.state is State.PLAYING
        if feed.latest is not None:
            self.setCurrentWidget(self.view)
            self.view.update()
            return
        self.view.show_frame(None)
        self.setCurrentWidget(self.empty)
        if feed.problem is not None:
            self.empty.symbol.set_icon("warning", "reject")
            self.empty.set_text(
                "Camera lost" if feed.state is State.LOST else "That cannot be opened", explain(feed.problem)
            )
            return
        self.empty.symbol.set_icon("live")
        if self._busy is not None:
            self.empty.set_text(*self._busy)
        elif feed.state is State.EMPTY:
            drop = "You can also drop a video, pictures or a folder here."
            samples = "No camera? The sample faces show how it works. " if samples_installed() else ""
            self.empty.set_text(
                "Show LIV Studio a face", PREPARING if self._localisers.preparing else samples + drop
            )
        elif feed.state is State.ENDED:
            self.empty.set_text(
                "Nothing could be read", "None of these files is a sound picture. Choose others."
            )
        else:
            self.empty.set_text(
                "Opening…", "Some cameras take a while. You can choose another source meanwhile."
            )
