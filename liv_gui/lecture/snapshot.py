"""The window as it was before a lecture's steps changed it."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.errors import LivError
from liv_gui.lecture.host import Host
from liv_gui.lecture.source import source_state
from liv_gui.lecture.steps import LectureStep
from liv_gui.panels.page import Page
from liv_gui.widgets.control_state import Control, StatefulPart, controls_of


class WindowSnapshot:
    def __init__(self, host: Host) -> None:
        self._host, self._page_key, self._system = host, host.page_key, host.systems.current
        self._source = source_state(host, secrets=True)
        self.source_changed = False
        self._values: dict[Hashable, tuple[Control, Any]] = {}
        self._pages: dict[Page, Callable[[], object]] = {}

    def note(self, page: Page) -> None:
        """Record a page's state before a step first changes it."""
        if page not in self._pages:
            self._pages[page] = page.remember()
            parts = page.stateful_parts()
            for key, control in controls_of(parts).items():
                if control.resets:
                    self.value_of(parts, key, control)

    def value_of(self, parts: list[StatefulPart], key: str, control: Control) -> Any:
        """A control's value when it was first recorded."""
        identity = control.widget or (*(part for part in parts if isinstance(part, QWidget)), key)
        return self._values.setdefault(identity, (control, control.read()))[1]

    def restore(self) -> LectureStep:
        """Restore the controls and the system, and return a step that restores the page and the source."""
        host = self._host
        if self.source_changed and self._source is None:
            host.sources.feed.close()
        for control, value in reversed(self._values.values()):
            with suppress(
                LivError, LookupError, ValueError, RuntimeError
            ):  # the choice or the widget has gone
                if control.read() != value:
                    control.write(value)
        host.systems.choose(self._system)
        for restore in self._pages.values():
            restore()
        return LectureStep("", "", self._page_key, source=self._source if self.source_changed else None)
