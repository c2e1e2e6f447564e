"""The open lecture: its steps, the one on show, and the changes to them."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from liv_gui.lecture.ahead import Preloader
from liv_gui.lecture.caption import Caption
from liv_gui.lecture.host import Host
from liv_gui.lecture.staging import Staging, on_screen
from liv_gui.lecture.steps import Lecture, LectureStep
from liv_gui.state.notices import Action


class Talk(QObject):
    changed = Signal()
    """The steps have changed, or another step is the current one."""
    turning = Signal()
    """A step is about to be shown."""
    turned = Signal()
    """The step's page is in front, though it may still be busy."""

    def __init__(self, parent: QObject, host: Host, caption: Caption) -> None:
        super().__init__(parent)
        self._undo: Action | None = None
        self._host, self.caption = host, caption
        self.lecture, self.index = Lecture(), 0
        self.staging = Staging(self, host)
        self.ahead = Preloader(self, host, self.staging)
        self.staging.settled.connect(lambda: caption.show_remarks(self.staging.remarks))
        self.ahead.changed.connect(lambda: caption.state.setText("Loading ahead…" * self.ahead.busy))

    @property
    def step(self) -> LectureStep | None:
        return self.lecture.steps[self.index] if self.lecture.steps else None

    def begin(self, lecture: Lecture) -> None:
        self.staging.stop()
        self.ahead.forget()
        self._set_lecture(lecture, 0)
        self.go_to(0) if lecture.steps else self.staging.put_back()
        self.ahead.load(lecture.steps)

    def go_to(self, index: int) -> None:
        if 0 <= index < len(self.lecture.steps):
            self.turning.emit()
            self._set_lecture(self.lecture, index)
            self.caption.show_remarks([])
            self.staging.show(self.lecture.steps[index])
            self.turned.emit()

    def turn(self, steps: int) -> None:
        if 0 <= self.index + steps < len(self.lecture.steps):
            self.go_to(self.index + steps)
        elif self.lecture.steps:
            self._host.notices.notify(f"This is the {'last' if steps > 0 else 'first'} step.")

    def add(self) -> None:
        """Add what is on screen as a new step, after the current one."""
        place = self.index + bool(self.lecture.steps)
        self._record(self.lecture.spliced(place, place, on_screen(self._host)), place)

    def replace_step(self) -> None:
        """Replace the step by what is on screen, keeping its title, note and (on the same page) `about`."""
        if (old := self.step) is not None:
            new = replace(on_screen(self._host), title=old.title, note=old.note)
            new = replace(new, about=old.about or new.about) if new.page == old.page else new
            before = self.lecture, self.index
            self._record(self._with_step_replaced(new), self.index)
            self._offer_undo(f"Replaced “{old.title}” by what is on screen.", *before)

    def remove(self) -> None:
        if (old := self.step) is not None:
            before = self.lecture, self.index
            self._set_lecture(
                self._with_step_replaced(), max(min(self.index, len(self.lecture.steps) - 2), 0)
            )
            self.go_to(self.index)
            self._offer_undo(f"Removed “{old.title}”.", *before)

    def move(self, places: int) -> None:
        place = self.index + places
        if self.step is not None and 0 <= place < len(self.lecture.steps):
            self._set_lecture(self._with_step_replaced().spliced(place, place, self.step), place)

    def describe(self, title: str, note: str) -> None:
        if self.step is not None and (title, note) != (self.step.title, self.step.note):
            self._set_lecture(
                self._with_step_replaced(replace(self.step, title=title, note=note)), self.index
            )

    def set_about(self, keys: tuple[str, ...]) -> None:
        if self.step is not None:
            self._set_lecture(self._with_step_replaced(replace(self.step, about=keys)), self.index)

    def rename(self, title: str) -> None:
        self._set_lecture(replace(self.lecture, title=title), self.index)

    def _with_step_replaced(self, *steps: LectureStep) -> Lecture:
        return self.lecture.spliced(self.index, self.index + 1, *steps)

    def _record(self, lecture: Lecture, index: int) -> None:
        self.staging.stop()
        self.caption.show_remarks([])
        self._set_lecture(lecture, index)
        self.ahead.load(lecture.steps if self.ahead.busy else [lecture.steps[index]])

    def _offer_undo(self, text: str, before: Lecture, index: int) -> None:
        """Show a notice with an Undo button, which lasts until the next change."""

        def undo() -> None:
            self._set_lecture(before, index)
            self.go_to(index)

        self._undo = "Undo", undo
        self._host.notices.notify(text, action=self._undo)

    def _set_lecture(self, lecture: Lecture, index: int) -> None:
        if self._undo is not None and lecture is not self.lecture:
            self._host.notices.withdrawn.emit(self._undo)
            self._undo = None
        self.lecture, self.index = lecture, index
        if self.step is None:
            self.staging.stop()
            self.ahead.forget()
            self.caption.hide()
        else:
            self.caption.show_step(self.step, index + 1, len(lecture.steps))
        self.changed.emit()
