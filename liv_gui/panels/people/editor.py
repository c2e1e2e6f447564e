"""Correcting a sample's landmarks: the user moves one, and the shape model fits the rest around it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from engine.arrays import Floats
from engine.gallery import Gallery, Record, Sample
from engine.vision.face import Box, Face
from engine.vision.scheme import LEFT_PUPIL, POINT_COUNT
from liv_gui.palette import DARK
from liv_gui.panels.people.listing import occasion_text
from liv_gui.state import Localisers, explain
from liv_gui.widgets.basics import ElidedLabel, button, column, label, row, set_tip
from liv_gui.widgets.frame_view import FrameView
from liv_gui.widgets.overlay import Layers, round_pen
from liv_gui.widgets.questions import ask_before_losing
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.worker import Worker

_REACH = 16.0  # screen pixels within which a click picks a landmark
_KEY_STEP = 2.0
_NUDGES = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_LANDMARK_STEPS = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}
_HINT = "Drag a landmark to correct it."


class LandmarkView(FrameView):
    """Lets the user move landmarks. A moved landmark is pinned, and is drawn at its new place at once."""

    pinned_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.layers = Layers(box=False)
        self.pinned: dict[int, tuple[float, float]] = {}
        self._points: Floats | None = None
        self._current, self._dragging = LEFT_PUPIL, False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        set_tip(self, f"{_HINT} Or choose one with Page Up and Page Down, and move it with the arrow keys.")

    def show_sample(self, sample: Sample | None) -> None:
        self.pinned, self._points, self._dragging = {}, None, False
        self.show_frame(None if sample is None else TrackedFrame(sample.face.image))
        if sample is not None:
            points = sample.face.points
            centre, half = (points.min(axis=0) + points.max(axis=0)) / 2, 0.65 * np.ptp(points, axis=0) + 1
            self.set_region(QRectF(*(centre - half).tolist(), *(2 * half).tolist()))
            self.show_points(points)

    def show_points(self, points: Floats) -> None:
        if self.frame is not None:
            self._points = points.copy()
            for index, place in self.pinned.items():
                self._points[index] = place
            self.show_picture(
                self.frame.image, [Face(Box(points[0, 0], points[0, 1], 0, 0), self._points, 1.0)]
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._points is not None and event.button() == Qt.MouseButton.LeftButton:
            distances = [
                (self.to_view(*point) - event.position()).manhattanLength() for point in self._points
            ]
            self._dragging = min(distances) <= _REACH
            self._current = distances.index(min(distances)) if self._dragging else self._current
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            self._pin(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def event(self, event: QEvent) -> bool:
        """Take Page Up and Page Down from a lecture's shortcuts, except in full screen."""
        is_override = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if (
            is_override
            and cast(QKeyEvent, event).key() in _LANDMARK_STEPS
            and not self.window().isFullScreen()
        ):
            event.accept()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _LANDMARK_STEPS:
            self._current = (self._current + _LANDMARK_STEPS[key]) % POINT_COUNT
            self.update()
        elif key in _NUDGES and self._points is not None:
            self._pin(self.to_view(*self._points[self._current]) + QPointF(*_NUDGES[key]) * _KEY_STEP)
        else:
            super().keyPressEvent(event)

    def paint_over(self, painter: QPainter) -> None:
        if self._points is None:
            return
        painter.setPen(round_pen(DARK.undecided, 9))
        for place in self.pinned.values():
            painter.drawPoint(self.to_view(*place))
        if self.hasFocus():
            painter.setPen(round_pen(QColor(DARK.text), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self.to_view(*self._points[self._current]), 9, 9)

    def _pin(self, position: QPointF) -> None:
        if self._points is not None:
            inside = QPointF(
                min(max(position.x(), 0), self.width()), min(max(position.y(), 0), self.height())
            )
            place = self.to_picture(inside)
            self.pinned[self._current] = (place.x(), place.y())
            self.show_points(self._points)
            self.pinned_changed.emit()


class SampleEditor(QWidget):
    corrected = Signal(object, int, object)
    """A gallery, a sample's id, and the sample to put in its place."""

    def __init__(self, localisers: Localisers, still_there: Callable[[Gallery, int], bool]) -> None:
        super().__init__()
        self._still_there = still_there
        self._saved: Sample | None = None
        self._localisers = localisers
        self._shown: tuple[Gallery, int] | None = None
        self._shown_localiser = ""
        self._sample: Sample | None = None
        self._refitted: Sample | None = None
        self._worker = Worker(self, lambda error: self.hint.setText(explain(error)))
        self.view = LandmarkView()
        self.view.pinned_changed.connect(self._refit)
        self._origin, self.occasion = ElidedLabel(), ElidedLabel(role="muted")
        self.hint = label(role="caption", wrap=True)
        self.refit_button = button(
            "Fit again", self._fit_freely, tip="Let the shape model place every landmark"
        )
        self.revert_button = button("Revert", lambda: self._take(self._sample))
        self.save_button = button("Save", self._save, icon="check", primary=True, tip="Keep these landmarks")
        buttons = row(self.refit_button, None, self.revert_button, self.save_button, gap=6)
        self.setLayout(column(self.view, self._origin, self.occasion, self.hint, buttons, gap=6))
        self._take(None)

    def show_sample(self, gallery: Gallery | None, record: Record | None) -> None:
        """A sample that was refitted meanwhile is read again, unless the user is correcting it."""
        wanted = None if gallery is None or record is None else (gallery, record.id)
        fingerprint = record.localiser if record else ""
        if wanted != self._shown or (
            fingerprint != self._shown_localiser and not self.revert_button.isEnabled()
        ):
            if self.unsaved() and self._shown is not None and self._still_there(*self._shown):
                save = partial(self.corrected.emit, *self._shown, self._refitted)
                ask_before_losing(self, self.unsaved(), ("Discard it", lambda: None), ("Save it", save))
            self._shown, self._shown_localiser = wanted, fingerprint
            self._take(None)
            if wanted is not None:
                self._worker.submit(Gallery.sample, *wanted, done=self._take)

    def unsaved(self) -> str:
        return "" if self._refitted in (None, self._saved) else "A correction of landmarks is not saved."

    def _take(self, sample: Sample | None) -> None:
        self._worker.discard()
        self._sample, self._refitted = sample, None
        self.view.show_sample(sample)
        self._origin.setText(f"From {sample.origin}" if sample and sample.origin else "")
        self.occasion.setText(occasion_text(sample.occasion) if sample else "")
        set_tip(self.occasion, self.occasion.text())
        self.hint.setText(
            "" if sample is None else f"Corrected by you. {_HINT}" if sample.corrected else _HINT
        )
        self._enable()

    def _enable(self) -> None:
        self.refit_button.setEnabled(self._sample is not None)
        self.revert_button.setEnabled(self._refitted is not None or bool(self.view.pinned))
        self.save_button.setEnabled(self._refitted is not None and not self._worker.busy)

    def _fit_freely(self) -> None:
        self.view.pinned = {}
        self._refit()

    def _refit(self) -> None:
        if self._sample is not None:
            pinned = dict(self.view.pinned)
            self._worker.submit(_refitted, self._localisers, self._sample, pinned, done=self._take_fit)
            self._enable()

    def _take_fit(self, sample: Sample) -> None:
        self._refitted = sample
        self.view.show_points(sample.face.points)
        self.hint.setText("Not saved yet.")
        self._enable()

    def _save(self) -> None:
        if self._shown is not None and self._refitted is not None:
            self.save_button.setEnabled(False)
            self._saved = self._refitted
            self.corrected.emit(*self._shown, self._refitted)


def _refitted(localisers: Localisers, sample: Sample, pinned: dict[int, tuple[float, float]]) -> Sample:
    localiser = localisers.load()
    points = localiser.refit(sample.face.image, sample.face.points, pinned).points
    face = replace(sample.face, points=points)
    return replace(sample, face=face, localiser=localiser.fingerprint, corrected=bool(pinned))
