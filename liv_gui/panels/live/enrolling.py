"""The Live page's controls for enrolling the face in view."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.gallery import Gallery
from engine.gallery.values import checked_name
from engine.systems.registry import load_system
from liv_gui.panels.enrolment import GuidedEnrolment
from liv_gui.state import Galleries, Localisers, Notices
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import button, named, row
from liv_gui.wording import counted
from liv_gui.workers.feed import Feed
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from engine.recognition.enrolment.collector import Advice


class Enroller(QWidget):
    advised = Signal(str, float)

    def __init__(
        self, enrolment: GuidedEnrolment, feed: Feed, galleries: Galleries, notices: Notices
    ) -> None:
        super().__init__()
        self._enrolment, self._feed, self._galleries, self._notices = enrolment, feed, galleries, notices
        self._reader = Worker(self, notices.report)
        self.name = named(QLineEdit(placeholderText="Name"), "Name to enrol")
        zoom.sized(self.name.setMinimumWidth, 90)
        self.name.returnPressed.connect(self.start)
        tip = (
            "Collect samples of the face in view, and store them under this name (E). Ask for consent first."
        )
        self.enrol_button = button("Enrol", self.start, icon="enrol", primary=True, tip=tip)
        self.finish_button = button("Finish now", enrolment.finish, icon="check", primary=True)
        self.cancel_button = button("Cancel", self.cancel)
        self.setLayout(row(self.name, self.cancel_button, self.finish_button, self.enrol_button, gap=6))
        enrolment.active_changed.connect(self._arrange)
        enrolment.advised.connect(self._advise)
        enrolment.enrolled.connect(self.name.clear)
        enrolment.failed.connect(notices.report)
        self._arrange()

    def start(self, adding: bool = False) -> None:
        if self._feed.latest is None:
            text = "There is nobody to enrol. Choose a camera, a video or a picture first."
            self._notices.notify(text, "warning")
        elif not self.name.text().strip():
            self._notices.notify("Type the person's name first.", "warning")
            self.name.setFocus()
        else:
            begin = partial(self._begin, adding)
            self._reader.submit(_look_up, self._galleries.current, self.name.text(), done=begin)

    def cancel(self) -> None:
        self._reader.discard()
        self._enrolment.cancel()

    def _begin(self, adding: bool, looked_up: tuple[str, bool]) -> None:
        name, taken = looked_up
        if taken and not adding:
            text = f"{name} is already enrolled. Choose another name, or add to their samples."
            self._notices.notify(text, "warning", ("Add samples", partial(self.start, adding=True)))
        else:
            self._enrolment.start(name, taken)

    def _advise(self, advice: "Advice") -> None:
        from engine.recognition.enrolment.quality import FailureToEnrol, advice_on

        live, skipped = self._feed.info is not None and self._feed.info.live, advice.skipped
        prompt = advice.prompt if live else f"Enrolling {self._enrolment.name}"
        count_text = f"{counted(advice.kept, 'sample')} kept"
        detail = count_text if skipped is None or skipped is FailureToEnrol.SIMILAR else advice_on(skipped)
        self.advised.emit(f"{prompt}\n{detail}", advice.progress)

    def _arrange(self) -> None:
        active = self._enrolment.active
        for widget in (self.name, self.enrol_button):
            widget.setHidden(active)
        for widget in (self.finish_button, self.cancel_button):
            widget.setHidden(not active)
        if active:
            self.advised.emit("Preparing…", 0.0)


def _look_up(gallery: Gallery, name: str) -> tuple[str, bool]:
    """(name, whether it is already enrolled). An enrolled name is returned in the gallery's spelling."""
    return (gallery.person(name).name, True) if name in gallery else (checked_name(name), False)


def enrolment_warnings(gallery: Gallery, system: str, localisers: Localisers, name: str) -> list[str]:
    """Warnings of look-alikes and of mismatched samples for a person. Call it on a worker thread."""
    from engine.recognition.enrolment.checks import enrolment_warnings
    from engine.recognition.recogniser import Recogniser

    return enrolment_warnings(Recogniser(gallery, load_system(system), localisers.load()), name).sentences
