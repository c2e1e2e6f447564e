"""Snapshots and recordings of the annotated picture, drawn and written off the GUI thread."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QPainter

from engine.arrays import Pixels
from engine.files.locations import data_folder
from engine.files.media.images import write_image
from engine.files.media.video_writer import write_video
from liv_gui.widgets.frame_view import pixels_of, to_qimage
from liv_gui.widgets.overlay import Layers, Placement, Tag, paint_faces
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.mailbox import Mailbox
from liv_gui.workers.worker import Background

RATE = 30
_HEIGHT = 720
_LONGEST_STILL = 4.0  # seconds: a long pause is cut short in the recording


@dataclass(frozen=True)
class AnnotatedFrame:
    frame: TrackedFrame
    tags: Mapping[int, Tag]
    layers: Layers
    moment: float = field(default_factory=time.monotonic)

    def size(self, height: int) -> tuple[int, int]:
        """The (width, height) at this height. The width is even, as video codecs require."""
        aspect = min(max(self.frame.image.shape[1] / self.frame.image.shape[0], 0.1), 4)
        return 2 * round(aspect * height / 2), height

    def render(self, width: int, height: int) -> Pixels:
        image, mirrored = self.frame.image, self.frame.mirrored
        scale = min(width / image.shape[1], height / image.shape[0])
        inner = max(round(scale * image.shape[1]), 1), max(round(scale * image.shape[0]), 1)
        left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
        scaled = cv2.resize(image, inner, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        canvas = np.zeros((height, width, 3), np.uint8)
        canvas[top : top + inner[1], left : left + inner[0]] = cv2.flip(scaled, 1) if mirrored else scaled
        drawn = to_qimage(canvas)
        placement = Placement(left + inner[0] * mirrored, top, scale, mirrored)
        area, text_pixels = QRectF(drawn.rect()), height / 28
        with QPainter(drawn) as painter:
            paint_faces(painter, area, placement, self.frame.faces, self.tags, self.layers, text_pixels)
        return np.asarray(cv2.cvtColor(pixels_of(drawn), cv2.COLOR_BGRA2RGB), np.uint8)


def _new_path(suffix: str) -> Path:
    stem = data_folder() / "captures" / f"liv-{datetime.now():%Y-%m-%d-%H%M%S}"
    names = (Path(f"{stem}{f'-{number}' if number > 1 else ''}{suffix}") for number in count(1))
    return next(path for path in names if not path.exists())


def save_snapshot(annotated: AnnotatedFrame) -> Path:
    path = _new_path(".png")
    write_image(path, annotated.render(*annotated.size(max(annotated.frame.image.shape[0], _HEIGHT))))
    return path


class Recorder(Background):
    """Records frames at the pace at which they are shown. Closing the window completes the file."""

    saved = Signal(object)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._mailbox: Mailbox[AnnotatedFrame] | None = None

    def begin(self, first: AnnotatedFrame) -> None:
        self.end()
        mailbox = self._mailbox = Mailbox()
        self._start_thread("recorder", lambda: self._record(first, mailbox))

    def add(self, annotated: AnnotatedFrame) -> None:
        if self._mailbox is not None:
            self._mailbox.put(annotated)

    def end(self) -> None:
        if self._mailbox is not None:
            self._mailbox.close()
            self._mailbox = None

    def stop(self) -> None:
        super().stop()
        self.end()

    def _record(self, first: AnnotatedFrame, mailbox: Mailbox[AnnotatedFrame]) -> None:
        try:
            path = _new_path(".mp4")
            write_video(path, _at_constant_rate(first, mailbox), RATE)
        except Exception as error:
            self._on_gui_thread(self.failed.emit, error)
        else:
            self._on_gui_thread(self.saved.emit, path)


def _at_constant_rate(first: AnnotatedFrame, mailbox: Mailbox[AnnotatedFrame]) -> Iterator[Pixels]:
    """Images at `RATE` a second: each frame repeats for as long as it was shown, up to `_LONGEST_STILL`."""
    size, frames_due = first.size(_HEIGHT), 1.0
    annotated: AnnotatedFrame | None = first
    while annotated is not None:
        following = mailbox.wait()
        frames_due += RATE * min(
            (following.moment if following else time.monotonic()) - annotated.moment, _LONGEST_STILL
        )
        if frames_due >= 1:
            yield from [annotated.render(*size)] * int(frames_due)
            frames_due %= 1
        annotated = following
