"""The open gallery, and the changes to it, which are made one after another off the GUI thread."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import StorageError
from engine.gallery import Gallery, Sample
from liv_gui.state.notices import Action, Notices, explain
from liv_gui.wording import counted
from liv_gui.workers.worker import Background

PRIOR_WEIGHTS = 0.01, 1000  # the window's range; at 0 a person could never be identified
_WATCH_SECONDS = 0.5  # how soon a change by another program shows
_SLOW_OPEN_MILLISECONDS = 2000
Listener = Callable[[Any], object]


class Galleries(Background):
    changed = Signal()
    """Emitted when another gallery is opened, a change succeeds or fails, or another program makes one."""

    def __init__(self, parent: QObject, notices: Notices) -> None:
        super().__init__(parent)
        self.current = Gallery()
        self.opening: Path | None = None
        self._notices = notices
        self._set_aside: Gallery | None = None
        self._waiting: SimpleQueue[tuple[Callable[[], Any], Listener | None, Listener] | None] = SimpleQueue()
        self._submitted = self._settled = 0
        self._deferred_enrolments: list[Callable[[], object]] = []
        self._undo_offer: tuple[Gallery, int, Action] | None = None
        self._signalled: tuple[Gallery, int, str | None] | None = None
        """The gallery, its revision and its undo label when `changed` was last emitted."""
        self.changed.connect(self._withdraw_stale_offer)
        self._slow_open_timer = QTimer(self, singleShot=True, interval=_SLOW_OPEN_MILLISECONDS)
        self._slow_open_timer.timeout.connect(self._report_slow_open)
        self._ended = threading.Event()
        self._start_thread("changes", self._serve)
        self._start_thread("watch", self._watch)

    def open(self, path: Path, opened: Callable[[], object] | None = None) -> None:
        """Open a gallery file in the background. On failure, tell the user and keep the current gallery."""
        self.opening = path
        before = self.current

        def attempt() -> None:  # on a thread of its own, since it may wait a minute for another program
            try:
                self._on_gui_thread(conclude, Gallery(path))
            except Exception as error:
                self._on_gui_thread(conclude, error)

        def conclude(outcome: Gallery | Exception) -> None:
            if self.opening is not path:
                if isinstance(outcome, Gallery):
                    self._close_later(outcome)
            elif isinstance(outcome, Exception):
                consequence = (
                    "" if before.path else " Until then, enrolments last only while the window is open."
                )
                self._notices.notify(f"{explain(outcome)}{consequence}", "error")
                self._stop_opening()
            else:
                if self._set_aside is before:  # a temporary gallery was borrowed meanwhile
                    self._set_aside = outcome
                    self._close_later(before)
                    self._stop_opening()
                else:
                    self.use(outcome)
                if opened is not None:
                    opened()

        self._slow_open_timer.start()
        self._start_thread("opening", attempt)

    def use(self, gallery: Gallery) -> None:
        """Make a gallery the current one, and close the previous one."""
        self._switch_to(gallery)
        self._stop_opening()

    def borrow(self, temporary: Gallery) -> None:
        """Use another gallery until `restore`."""
        self.restore()
        self._set_aside, self.current = self.current, temporary
        self.changed.emit()

    def restore(self) -> None:
        if self._set_aside is not None:
            self._switch_to(self._set_aside)

    @property
    def own(self) -> Gallery:
        """The user's gallery, also while another is borrowed."""
        return self.current if self._set_aside is None else self._set_aside

    @property
    def for_guests(self) -> bool:
        """Whether this is guest mode, in which the gallery is in memory and nothing is stored."""
        return self.own.path is None and self.opening is None

    def close(self) -> None:
        """Close the galleries. Call this after the threads have ended."""
        for gallery in (self.current, self._set_aside):
            if gallery is not None:
                gallery.close()

    @property
    def busy(self) -> bool:
        return self._settled < self._submitted

    def change(
        self, write: Callable[[], Any], done: Listener | None = None, failed: Listener | None = None
    ) -> None:
        """Queue `write` for the writing thread. Unlike a `Worker`, this drops nothing, even on closing."""
        self._submitted += 1
        self._waiting.put((write, done, failed or self._notices.report))

    def enrol(
        self, name: str, samples: Callable[[], Sequence[Sample]], add: bool, done: Listener, failed: Listener
    ) -> None:
        """Call `samples` on the writing thread, store its result and tell the user. `done` gets the ids."""
        if self.opening is not None and self.current.path is None and self._set_aside is None:
            self._deferred_enrolments.append(partial(self.enrol, name, samples, add, done, failed))
            return
        gallery = self.current

        def write() -> list[int]:
            from engine.recognition.enrolment.files import store_samples  # loads Numba

            return store_samples(gallery, name, samples(), add=add)

        def notice(ids: list[int]) -> str:
            gained = counted(len(ids), "sample")
            text = f"Added {gained} to {name}" if add else f"Enrolled {name} with {gained}"
            return f"{text}{'' if gallery.path else ', in a temporary gallery that stores nothing'}."

        self.change_and_announce(gallery, write, notice, done, failed)

    def change_and_announce(
        self,
        gallery: Gallery,
        write: Callable[[], Any],
        notice: Callable[[Any], str],
        done: Listener,
        failed: Listener | None = None,
    ) -> None:
        """Make a `change`, and then `announce` the text that `notice` makes of its result."""

        def announce(outcome: tuple[Any, int]) -> None:
            self.announce(gallery, outcome[1], notice(outcome[0]))
            done(outcome[0])

        self.change(lambda: (write(), gallery.own_change), announce, failed)

    def announce(self, gallery: Gallery, change: int, text: str) -> None:
        """Tell the user of a change, with an Undo button that is withdrawn when another change follows."""
        action = "Undo", partial(self.change, partial(gallery.undo, change))
        self._undo_offer = gallery, change, action
        self._notices.notify(text, action=action if self._undo_possible else None)

    @property
    def _undo_possible(self) -> bool:
        return (
            self._undo_offer is not None
            and self._undo_offer[0] is self.current
            and self.current.can_undo(self._undo_offer[1])
        )

    def _withdraw_stale_offer(self) -> None:
        if self._undo_offer is not None and not self._undo_possible:
            self._notices.withdrawn.emit(self._undo_offer[2])
            self._undo_offer = None

    def stop(self) -> None:
        super().stop()
        self._ended.set()
        self._waiting.put(None)

    def _switch_to(self, gallery: Gallery) -> None:
        before = (self.current, self._set_aside)
        self.current, self._set_aside = gallery, None
        self.changed.emit()
        for old in before:
            if old is not None and old is not gallery:
                self._close_later(old)

    def _close_later(self, gallery: Gallery) -> None:
        """Queue the closing, since it may rebuild the file and must follow the pending changes."""
        self.change(gallery.close)

    def _stop_opening(self) -> None:
        waiting, self._deferred_enrolments, self.opening = self._deferred_enrolments, [], None
        self._slow_open_timer.stop()
        self.changed.emit()
        for enrol in waiting:
            enrol()

    def _report_slow_open(self) -> None:
        if self.opening is not None:
            self._notices.notify(f"Still opening {self.opening.name}. Another program may be writing to it.")

    def _watch(self) -> None:
        """Poll for changes by other programs. Read errors are left for the gallery's users to report."""
        watched = inode = None
        last_revision = 0
        while not self._ended.wait(_WATCH_SECONDS):
            gallery = self.current
            if gallery.path is None:
                continue
            with suppress(StorageError, OSError):
                present = gallery.path.stat().st_ino if gallery.path.exists() else None
                moved_over = gallery is watched and inode not in (None, present)
                revision = 0 if moved_over else gallery.revision
                # Restoring a backup moves another file here or, as on Windows, copies over this one.
                replaced = moved_over or (gallery is watched and revision < last_revision)
                watched, inode, last_revision = gallery, present, revision
                if replaced:
                    self._on_gui_thread(self._open_again, gallery)
                elif (now := (gallery, revision, gallery.undo_label)) != self._signalled:
                    self._signalled = now
                    self._on_gui_thread(self.changed.emit)

    def _open_again(self, gallery: Gallery) -> None:
        if gallery is self.current and gallery.path is not None and self.opening is None:
            self.open(gallery.path)

    def _serve(self) -> None:
        for write, done, failed in iter(self._waiting.get, None):
            try:
                outcome, gallery = write(), self.current
                with suppress(StorageError, OSError):  # or `_watch` would signal this change a second time
                    self._signalled = gallery, gallery.revision, gallery.undo_label
                self._on_gui_thread(self._settle, done, outcome)
            except Exception as error:
                self._on_gui_thread(self._settle, failed, error)

    def _settle(self, listener: Listener | None, outcome: Any) -> None:
        self._settled += 1
        if listener is not None:
            listener(outcome)
        self.changed.emit()
