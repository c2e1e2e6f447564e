"""The People page's view of a guided enrolment."""

from functools import cache, partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QProgressBar, QWidget

from engine.gallery import Sample
from engine.recognition.enrolment.collector import Advice
from engine.recognition.enrolment.quality import FailureToEnrol, advice_on
from engine.vision.face import FaceImage
from liv_gui.palette import DARK
from liv_gui.panels.enrolment import GuidedEnrolment
from liv_gui.panels.people.name_field import NameField
from liv_gui.panels.people.tiles import Tile, Tiles
from liv_gui.state import Galleries, Localisers, Notices, Sources, explain
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import CardFrame, button, label, named, row, stack
from liv_gui.widgets.frame_view import FrameView
from liv_gui.widgets.notices import EmptyState
from liv_gui.widgets.overlay import Tag, fit_chip, paint_chip
from liv_gui.widgets.source_button import SourceButton, ask_for_files
from liv_gui.widgets.thumbnails import portrait
from liv_gui.wording import counted
from liv_gui.workers.feed import State
from liv_gui.workers.frames import TrackedFrame

_READY = "Type a name and press Start. With several faces in view, click the one to enrol."


class _Prompter(FrameView):
    """The video, with a prompt that can be read from across the room."""

    prompt = ""

    def paint_over(self, painter: QPainter) -> None:
        if self.prompt:
            painter.setFont(theme.zoomed_font(30, bold=True))
            text, area = fit_chip(painter, self.prompt, self.width() - 24)
            area.moveCenter(QRectF(0, 14, self.width(), area.height()).center())
            paint_chip(painter, area, text, QColor(DARK.accent), QColor(DARK.on_accent))


class Guided(QWidget):
    refused = Signal(str, bool, object, object)
    """Samples could not be stored: the name, whether they were to be added, the samples and the error."""
    left = Signal()

    def __init__(
        self, sources: Sources, galleries: Galleries, localisers: Localisers, notices: Notices
    ) -> None:
        super().__init__()
        self._sources, self._localisers, self._feed = sources, localisers, sources.feed
        self._watching = False
        self._picked: int | None = None
        self.enrolment = GuidedEnrolment(
            sources.feed, galleries, localisers, notices, lambda: self._picked, self
        )
        self.view = _Prompter()
        self.view.face_clicked.connect(self._pick)
        self._empty_state = EmptyState("camera", "", "")
        self._empty_state.add_button("Use the camera", sources.open_first_camera, primary=True)
        self._empty_state.add_button("Open a video…", partial(ask_for_files, sources, self))
        self._stage = stack(self._empty_state, self.view)
        self.setLayout(row(self._stage, self._build_card()))
        self._feed.frame_ready.connect(self._show_frame)
        self._feed.changed.connect(self._follow_source)
        self._feed.opening.connect(self._reset)
        self.enrolment.active_changed.connect(self._clear)
        self.enrolment.advised.connect(self._advise)
        self.enrolment.failed.connect(self._fail)

    def _build_card(self) -> CardFrame:
        self.name = NameField()
        self.name.submitted.connect(self._start)
        self.status = label(_READY, "muted", wrap=True)
        zoom.sized(self.status.setMinimumHeight, 62)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._bar = named(QProgressBar(), "Progress of the enrolment")
        self._count = label(role="heading")
        self.collected = Tiles("Samples kept so far", 68)
        self.collected.setSelectionMode(Tiles.SelectionMode.NoSelection)
        self.start_button = button("Start", self._start, icon="play", primary=True)
        self.finish_button = button("Finish now", self.enrolment.finish, icon="check", primary=True)
        self.cancel_button = button("Cancel", self.left.emit)
        card = CardFrame()
        zoom.sized(card.setFixedWidth, 360)
        card.body.addLayout(row(label("Source", "muted"), None, SourceButton(self._sources)))
        card.add(self.name, self.status, self._bar, self._count, self.collected)
        card.body.addLayout(row(None, self.cancel_button, self.start_button, self.finish_button))
        return card

    def begin(self, person: str | None) -> None:
        """Start an enrolment that adds samples to `person`, or that enrols somebody new if that is None."""
        self.name.begin(person)
        self.watch(True)

    def watch(self, watching: bool) -> None:
        """Start or stop following the source. Either discards the samples collected so far."""
        self._watching = watching
        self._reset()
        if watching:
            self._localisers.prepare()
            self._follow_source()

    def _reset(self) -> None:
        self._picked = None
        self.enrolment.cancel()
        self._clear()

    def _clear(self) -> None:
        self.view.prompt = ""
        self.status.setText(_READY)
        self._bar.setValue(0)
        self._show_collected(())
        self._enable()
        self.view.update()

    def _enable(self) -> None:
        collecting, frame = self.enrolment.active, self._feed.latest
        self.start_button.setVisible(not collecting)
        self.start_button.setEnabled(frame is not None and frame.searched)
        self.finish_button.setVisible(collecting)
        self.finish_button.setEnabled(bool(self.collected.tiles))
        self.name.setEnabled(not collecting)

    def _follow_source(self) -> None:
        if not self._watching:
            return
        feed = self._feed
        if feed.latest is None:
            self.view.show_frame(None)
            title = "Opening the source…" if feed.state is State.OPENING else "Choose a source"
            advice = (
                "Sit before the camera, in good light." if feed.problem is None else explain(feed.problem)
            )
            self._empty_state.set_text(title, advice)
            self._stage.setCurrentWidget(self._empty_state)
            self._enable()
        elif not self.enrolment.active:
            self._show_frame(feed.latest)

    def _show_frame(self, frame: TrackedFrame) -> None:
        if not self._watching:
            return
        self._stage.setCurrentWidget(self.view)
        self.view.show_frame(frame)
        picked = [i for i, face in enumerate(frame.faces) if face.track == self._picked is not None]
        self.view.set_tags({index: Tag(self.name.text or "This person") for index in picked})
        if self.enrolment.active:
            self.enrolment.offer(frame)
        else:
            self.view.prompt = "" if frame.searched else "Preparing…"
            self._enable()

    def _pick(self, index: int) -> None:
        frame = self.view.frame
        if frame is not None:
            self._picked = frame.faces[index].track
            self._show_frame(frame)

    def _start(self) -> None:
        if self.start_button.isEnabled() and self.name.check():
            self.enrolment.start(self.name.text, self.name.adding)

    def _advise(self, advice: Advice, faces: tuple[FaceImage, ...]) -> None:
        self.view.prompt = advice.prompt
        self._bar.setValue(round(100 * advice.progress))
        going_well = advice.skipped in (None, FailureToEnrol.SIMILAR)
        reason = "" if advice.skipped is None else advice_on(advice.skipped)
        self.status.setText("Good. Follow the prompts." if going_well else f"Skipping frames. {reason}.")
        self._show_collected(faces)
        self.finish_button.setEnabled(bool(faces))

    def _show_collected(self, faces: tuple[FaceImage, ...]) -> None:
        self._count.setText(f"Kept: {counted(len(faces), 'sample')}")
        existing_tiles = {tile.key: tile for tile in self.collected.tiles}
        if tuple(existing_tiles) != faces:
            self.collected.fill(
                [existing_tiles.get(face) or Tile(face, cache(partial(portrait, face)), "") for face in faces]
            )

    def _fail(self, error: Exception, samples: list[Sample]) -> None:
        if samples:
            self.refused.emit(self.enrolment.name, self.enrolment.adding, samples, error)
        else:
            self.name.problem.show_notice(explain(error), "error")
