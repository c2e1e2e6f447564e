"""The view that replays a fit of the shape model, iteration by iteration."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLineF, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from engine.arrays import Floats, Pixels
from engine.errors import InputError
from engine.files.databases import samples
from engine.files.media.images import read_image
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser, Method
from engine.vision.replay import Replay, replay_fit
from liv_gui.palette import DARK
from liv_gui.panels.sample_people import is_sample, pictures_of, why_missing
from liv_gui.state import Localisers, explain
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import (
    CardFrame,
    button,
    column,
    holder,
    icon_button,
    label,
    named,
    row,
    set_tip,
    stack,
)
from liv_gui.widgets.control_state import Control, keyed, left_out
from liv_gui.widgets.file_dialogs import ask_for_media
from liv_gui.widgets.frame_view import FrameView
from liv_gui.widgets.icons import icon
from liv_gui.widgets.notices import EmptyState
from liv_gui.widgets.overlay import round_pen
from liv_gui.widgets.plots import Plot, line_pen
from liv_gui.workers.feed import Feed
from liv_gui.workers.worker import Worker

_STEP_MILLISECONDS = 450  # slow enough to follow each iteration
_INVITATION = "Choose a face", "Take the source's picture, a sample face or a file, or drop a picture here."
_ABOUT = (
    "The fit starts from the mean shape in the detector's box. In each iteration the local models move the "
    "landmarks, and the shape model holds them together. It goes from coarse to fine twice. Yellow lines "
    "show the last move."
)


class _FitView(FrameView):
    before: Floats | None = None

    def paint_over(self, painter: QPainter) -> None:
        if self.before is not None and self.frame is not None:
            painter.setPen(round_pen(DARK.undecided, 2))
            for old, new in zip(self.before, self.frame.faces[0].points, strict=True):
                painter.drawLine(QLineF(self.to_view(*old), self.to_view(*new)))


class FitReplay(QWidget):
    def __init__(self, feed: Feed, localisers: Localisers) -> None:
        super().__init__()
        self._feed, self._localisers = feed, localisers
        self.replay: Replay | None = None
        self._picture: Callable[[], Pixels] | None = None
        self._origin: dict[str, Any] = {}
        """Where the picture came from: {"sample": person}, {"file": path}, or else empty."""
        self._sample_people = cycle(samples.DEV_PEOPLE)
        self._worker = Worker(self, self._fail)
        self._timer = QTimer(self, interval=_STEP_MILLISECONDS)
        self._timer.timeout.connect(self._advance)
        self.view = _FitView()
        self.empty = EmptyState("picture", *_INVITATION)
        self._stage = stack(self.empty, self.view)
        self.play_button = icon_button("play", "Play or pause", self._toggle)
        self.slider = left_out(named(QSlider(Qt.Orientation.Horizontal), "Iteration"))
        self.slider.setRange(0, 0)
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(self._draw)
        self.slider.actionTriggered.connect(lambda: self._play(False))
        self.position = label()
        zoom.sized(self.position.setMinimumWidth, 140)
        self._player = named(holder(row(self.play_button, self.slider, self.position)), "The fit")
        self.surroundings: dict[str, QWidget] = {"stopped_at": self._player}
        self.setLayout(row(column(self._stage, self._player, gap=6), self._build_card()))
        theme.follow(self, self._draw)

    def _build_card(self) -> CardFrame:
        self.method = keyed(named(QComboBox(), "Local models"), "method", Method)
        self.method.addItems([method.label for method in Method])
        self.method.currentIndexChanged.connect(self.refit)
        self.sample_button = button("Sample face", self._take_sample, icon="people", tip=samples.CREDIT)
        self.source_button = button(
            "Source", self._take_source, icon="camera", tip="The picture that the source shows now"
        )
        opener = button(
            "File…",
            partial(ask_for_media, self, "Open a picture", lambda paths: self.open(paths[0])),
            icon="picture",
        )
        self._plot = Plot("Iteration", "% of the pupil distance")
        self._plot.setMouseEnabled(False, False)
        set_tip(self._plot, "The mean distance of the landmarks from where they end up")
        self._line = self._plot.plot()
        self._marker = self._plot.plot(symbol="o", symbolSize=12, symbolPen=None)
        self._quality = label(role="muted", tip="How well the final shape fits the picture, from 0 to 1")
        card = CardFrame()
        zoom.sized(card.setFixedWidth, 420)
        pictures = row(self.source_button, self.sample_button, opener, gap=6)
        choices = holder(column(pictures, self.method, label(_ABOUT, "muted", wrap=True), gap=8))
        self.surroundings["choices"] = named(choices, "Picture, method and explanation")
        card.add(choices)
        return card.add(row(label("Distance left to go", "heading"), None, self._quality), (self._plot, 1))

    def begin(self) -> None:
        """Find a face to start with, if there is none yet."""
        if self._picture is None and self._feed.latest is not None:
            self._take_source()
        elif self._picture is None and samples.samples_installed():
            self._take_sample()

    def own_controls(self) -> dict[str, Control]:
        def stop_at(iteration: int | None) -> None:
            if iteration is None:  # the replay was playing, which is also how it starts
                return
            if self._worker.busy:
                raise InputError("")  # the lecture tries again once the fit is ready
            self._play(False)
            self.slider.setValue(iteration)

        def paused_at() -> int | None:
            return None if self._worker.busy or self._timer.isActive() else self.slider.value()

        return {
            "picture": Control(self._picture_to_store, self._restore_picture, resets=False),
            "stopped_at": Control(paused_at, stop_at, resets=False, fleeting=True, widget=self._player),
        }

    def remember(self) -> Callable[[], object]:
        picture, origin = self._picture, self._origin

        def restore() -> None:
            self._worker.discard()
            self._picture, self._origin = picture, origin
            self._empty(*_INVITATION)
            self.refit()

        return restore

    def load_ahead(self) -> None:
        """Fit a sample face, so that a lecture's step need not wait for loading. Call it on a worker."""
        replay_fit(self._localisers.load(), _sample_picture(samples.DEV_PEOPLE[0]))

    def _picture_to_store(self) -> dict[str, Any] | None:
        if self.replay is None or "sample" in self._origin:
            return self._origin or None
        return {**self._origin, "faces": [FaceImage.cut(self.replay.image, self.replay.face.points)]}

    def _restore_picture(self, stored: Mapping[str, Any] | None) -> str:
        if stored is None:
            return ""
        if "sample" in stored:
            if not is_sample(stored["sample"]):
                raise ValueError(stored)
            problem = why_missing(stored["sample"])
            stands_in = bool(problem) and samples.samples_installed()
            self._take_sample(samples.DEV_PEOPLE[0] if stands_in else stored["sample"])
            return problem + " The sample faces stand in." * stands_in
        if "file" in stored and Path(stored["file"]).exists():
            self.open(Path(stored["file"]))
        elif stored["faces"]:
            self._origin, image = {}, stored["faces"][0].image
            self._fit(lambda: image)
        else:
            self._take_sample(samples.DEV_PEOPLE[0])
            lost = (
                f"{Path(stored['file']).name} is missing"
                if "file" in stored
                else "The lecture does not hold this face"
            )
            return f"{lost}, so a sample face stands in."
        return ""

    def open(self, path: Path) -> None:
        self._origin = {"file": path.absolute()}
        self._fit(partial(read_image, path))

    def refit(self) -> None:
        if self._picture is not None:
            self._fit(self._picture)

    def _take_source(self) -> None:
        frame = self._feed.latest
        if frame is None:
            self._fail(InputError("No source is open. Choose one in the Source menu."))
        else:
            self._origin = {}
            self._fit(lambda: frame.image)

    def _take_sample(self, person: str = "") -> None:
        self._origin = {"sample": person or next(self._sample_people)}
        self._fit(partial(_sample_picture, self._origin["sample"]))

    def _fit(self, picture: Callable[[], Pixels]) -> None:
        self._picture, method = picture, list(Method)[self.method.currentIndex()]

        def fit() -> Replay:
            localiser = self._localisers.load()
            return replay_fit(Localiser(localiser.detector, localiser.shape_model, method), picture())

        self._worker.submit(fit, done=self._take)

    def _take(self, replay: Replay) -> None:
        self.replay, (x, y, width, height) = replay, replay.face.box
        self.view.set_region(QRectF(x - 0.35 * width, y - 0.3 * height, 1.7 * width, 1.7 * height))
        self._quality.setText(f"Fit quality {replay.face.quality:.2f}")
        self._plot.getAxis("bottom").setTickSpacing(levels=[(len(replay.remaining) // 12 + 1, 0)])
        self.slider.setValue(0)
        self.slider.setMaximum(len(replay.remaining) - 1)
        self._stage.setCurrentWidget(self.view)
        self._draw()
        self._play(True)

    def _fail(self, error: Exception) -> None:
        self._empty("There is no fit to replay", explain(error))

    def _empty(self, title: str, text: str) -> None:
        self._play(False)
        self.replay = None
        self.slider.setMaximum(0)
        for shown in (self._line, self._marker, self._quality, self.position):
            shown.clear()
        self.empty.set_text(title, text)
        self._stage.setCurrentWidget(self.empty)

    def _toggle(self) -> None:
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._play(self.replay is not None and not self._timer.isActive())

    def _play(self, playing: bool) -> None:
        self._timer.start() if playing else self._timer.stop()
        self.play_button.setIcon(icon("pause" if playing else "play"))

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        self._play(self.slider.value() < self.slider.maximum())

    def _draw(self) -> None:
        if self.replay is None:
            return
        face, step, accent = self.replay.face, self.slider.value(), theme.colours().accent
        self.view.before = face.iterations[step - 1] if step else None
        self.view.show_picture(self.replay.image, [replace(face, points=face.iterations[step])])
        self.position.setText(f"Iteration {step} of {self.slider.maximum()}" if step else "Start")
        self._line.setData(100 * self.replay.remaining, pen=line_pen(accent, width=2.5))
        self._marker.setData([step], [100 * self.replay.remaining[step]], symbolBrush=accent)


def _sample_picture(person: str) -> Pixels:
    return read_image(pictures_of(person)[0])
