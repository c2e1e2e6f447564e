"""Recording what is on screen as a step, and putting a step back on screen."""

import difflib
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import LivError
from liv_gui.lecture.host import Host
from liv_gui.lecture.snapshot import WindowSnapshot
from liv_gui.lecture.source import SourceChange, source_state
from liv_gui.lecture.steps import LectureStep, usually_about
from liv_gui.panels.page import PAGES, Page
from liv_gui.widgets.control_state import Control, StatefulPart, controls_of, name_of

PAGE_TITLES = {entry.key: entry.title for entry in PAGES}
_POLL_MILLISECONDS = 10
_MOST_ROUNDS = 4  # setting one control may reset another, or depend on work that another started
_UNREADABLE = (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError)


def on_screen(host: Host) -> LectureStep:
    """What is on screen as a step, titled after its view and without a note."""
    page = host.page
    assert page is not None
    values = {name: control.read() for name, control in controls_of(page.stateful_parts()).items()}
    source = source_state(host) if page.shows_source else None
    return LectureStep(
        page.topic or PAGE_TITLES[host.page_key], "", host.page_key, values, source, usually_about(values)
    )


class Staging(QObject):
    """Puts a step on screen. Each time the page becomes idle, controls that have changed are set again."""

    settled = Signal()

    def __init__(self, parent: QObject, host: Host) -> None:
        super().__init__(parent)
        self._host = host
        self.devices = True
        """Whether cameras and streams may be opened."""
        self.source = SourceChange(host, None, devices=False)
        self._snapshot: WindowSnapshot | None = None
        self._remarks: dict[str, str] = {}
        self._written: set[str] = set()
        self._rounds = 0
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    @property
    def page_is_busy(self) -> bool:
        return self._host.page is not None and self._host.page.busy

    @property
    def remarks(self) -> list[str]:
        """Sentences on how the screen differs from the step."""
        return list(dict.fromkeys(filter(None, [*self.source.remarks, *self._remarks.values()])))

    def show(self, step: LectureStep) -> None:
        host = self._host
        self._step, self._remarks, self._written, self._rounds = step, {}, set(), 0
        known = step.page in PAGE_TITLES
        snapshot = self._snapshot = self._snapshot or WindowSnapshot(host)
        if known:
            snapshot.note(host.page_of(step.page))
        if known and step.source is not None:
            snapshot.note(host.page_of("live"))  # Live enrols the sample people and makes their claims
            snapshot.source_changed = True
        self.source.abandon()
        self.source = SourceChange(host, step.source if known else None, devices=self.devices)
        self._timer.start()
        if known:
            host.localisers.prepare()
            self._page: Page = host.page_of(step.page)
            with self._page.changing():
                host.show_page(step.page).resting_focus.setFocus()
                if host.systems.choices:
                    self._set_controls()
        else:
            self._remarks[""] = f"This version has no page called {step.page}."

    def stop(self) -> None:
        self._timer.stop()

    def put_back(self) -> None:
        """Restore the window to its state before the first step."""
        self.stop()
        if (snapshot := self._snapshot) is not None:
            self.source.abandon()
            self._step, self._snapshot = snapshot.restore(), None
            self.source = SourceChange(self._host, self._step.source, devices=self.devices)
            if self._step.page:
                self._page = self._host.show_page(self._step.page)
            self._timer.start()

    def _poll(self) -> None:
        host = self._host
        if self._snapshot is None:  # after `put_back`, only the source remains to be restored
            if not self.source.settled:
                return
        elif host.page_key == self._step.page:  # otherwise the user has left the page
            if (
                host.localisers.preparing
                or host.systems.listing
                or not self.source.settled
                or self._page.busy
            ):
                return
            self._rounds += 1
            if self._rounds <= _MOST_ROUNDS and self._set_controls():
                return
            present = controls_of(self._page.stateful_parts())
            if not self.remarks and (lost := [name for name in self._step.controls if name not in present]):
                self._remarks[""] = f"This page has no control called {' or '.join(lost)}."
        self._timer.stop()
        self.settled.emit()

    def _set_controls(self) -> bool:
        """Set the step's controls, and return whether any was set. Setting one may add or remove others."""
        visited: set[str] = set()
        changed = False
        while True:
            parts = self._page.stateful_parts()
            for name, control in controls_of(parts).items():
                if name not in visited:
                    visited.add(name)
                    if self._set(name, control, parts):
                        changed = True
                        break
            else:
                return changed

    def _set(self, name: str, control: Control, parts: list[StatefulPart]) -> bool:
        values = self._step.controls
        if control.resets:
            assert self._snapshot is not None
            wanted = values.get(name, self._snapshot.value_of(parts, name, control))
            if wanted == control.read():
                self._remarks.pop(name, None)  # the page may have set this value itself
                return False
            if name not in values and name in self._written:
                return False
        elif name in values and (name not in self._written or control.fleeting):
            wanted = values[name]
            if control.fleeting and wanted == control.read():
                self._remarks.pop(name, None)
                return False
        else:
            return False
        try:
            remark = _write(name, control, wanted)
        except LivError as error:
            self._remarks[name] = _error_remark(name, control, error) if name in values else ""
            return False
        except _UNREADABLE:
            remark = f"The value of “{name_of(name, control.widget)}” cannot be read."
        self._remarks[name] = remark
        again = name in self._written and bool(remark)  # a substitute never equals the wanted value
        self._written.add(name)
        return not again


def _error_remark(name: str, control: Control, error: LivError) -> str:
    """An error after its control's name. The errors of controls that do not reset need no name."""
    return f"{name_of(name, control.widget)}: {error}" if control.resets else str(error)


def _write(name: str, control: Control, value: Any) -> str:
    if control.choices is not None and value not in (choices := control.choices()):
        if value is None:
            return ""
        nearest = difflib.get_close_matches(value, choices, 1)
        if not nearest:
            raise LivError(f"There is no {value} here.")
        control.write(nearest[0])
        return f"{name_of(name, control.widget)}: There is no {value} here, so {nearest[0]} stands in."
    remark = control.write(value)
    return remark if isinstance(remark, str) else ""
