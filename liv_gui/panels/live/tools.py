"""The buttons beside the transport: close-up, snapshot, recording, and how faces are found and drawn."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from liv_gui.panels.live.recorder import AnnotatedFrame, Recorder, save_snapshot
from liv_gui.panels.live.stage import LiveView
from liv_gui.state import Localisers, Notices, Preferences
from liv_gui.widgets.basics import icon_button, row
from liv_gui.widgets.control_state import Control, on_or_off
from liv_gui.widgets.menu_button import add_switch
from liv_gui.widgets.overlay import Layers
from liv_gui.workers.feed import Feed
from liv_gui.workers.worker import Worker


class Tools(QWidget):
    def __init__(
        self, feed: Feed, localisers: Localisers, preferences: Preferences, notices: Notices, view: LiveView
    ) -> None:
        super().__init__()
        self._localisers, self._preferences = localisers, preferences
        self._notices, self._view = notices, view
        self._snapshot_saver, self._recorder = Worker(self, notices.report), Recorder(self)
        self._recorder.saved.connect(self._announce)
        self._recorder.failed.connect(self._recording_failed)
        self.close_up_button = icon_button("search", "Follow the face in close-up (Z)")
        self.close_up_button.setCheckable(True)
        self.snapshot_button = icon_button("snapshot", "Save this picture with its landmarks (S)", self._snap)
        self.record_button = icon_button("record", "Record the video with its landmarks (R)")
        self.record_button.setCheckable(True)
        self.record_button.toggled.connect(self._record)
        self.menu = QMenu(self)
        self.switches = {name: self._add_switch(name, self._set_layers) for name in asdict(Layers())}
        self.mirror = self._add_switch("mirror cameras", feed.set_mirror_cameras)
        self._methods = QActionGroup(self)
        self.menu.aboutToShow.connect(self.list_methods)
        options = icon_button("settings", "How faces are found and drawn")
        options.setMenu(self.menu)
        options.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setLayout(row(self.close_up_button, self.snapshot_button, self.record_button, options, gap=2))
        self._set_layers()
        feed.set_mirror_cameras(self.mirror.isChecked())
        feed.changed.connect(self.follow_view)
        self.follow_view()

    def own_controls(self) -> dict[str, Control]:
        layers = {name: on_or_off(action) for name, action in self.switches.items()}
        return {"close_up": on_or_off(self.close_up_button), **layers}

    def follow_view(self) -> None:
        """Call it when the picture or its tags change, to update the buttons and any recording."""
        shown = self._view.frame is not None
        self.snapshot_button.setEnabled(shown)
        self.record_button.setEnabled(shown or self._view.recording)
        if self._view.recording and (annotated := self._annotated_frame()):
            self._recorder.add(annotated)

    def list_methods(self) -> None:
        from engine.vision.localiser import Method  # loads Numba, which the window does not wait for

        if not self._methods.actions():
            self.menu.addSeparator()
            for method in Method:
                action = self._methods.addAction(f"Landmarks: {method.label}")
                action.setCheckable(True)
                action.setData(method.value)
                self.menu.addAction(action)
            self._methods.triggered.connect(lambda action: self._localisers.choose_method(action.data()))
        for action in self._methods.actions():
            action.setChecked(action.data() == self._localisers.method)

    def _add_switch(self, name: str, apply: Callable[[bool], object]) -> QAction:
        save_preference = partial(self._preferences.set, name)
        action = add_switch(self.menu, name.capitalize(), self._preferences.get(name, True), save_preference)
        action.toggled.connect(apply)
        return action

    def _set_layers(self, _checked: bool = False) -> None:
        self._view.set_layers(Layers(**{name: action.isChecked() for name, action in self.switches.items()}))

    def _annotated_frame(self) -> AnnotatedFrame | None:
        view = self._view
        return None if view.frame is None else AnnotatedFrame(view.frame, view.tags, view.layers)

    def _snap(self) -> None:
        if annotated := self._annotated_frame():
            self._snapshot_saver.submit(save_snapshot, annotated, done=self._announce)

    def _record(self, on: bool) -> None:
        self._view.recording = on
        self._view.update()
        if on and (annotated := self._annotated_frame()):
            self._recorder.begin(annotated)
        else:
            self._recorder.end()

    def _recording_failed(self, error: Exception) -> None:
        self.record_button.setChecked(False)
        self._notices.report(error)

    def _announce(self, path: Path) -> None:
        show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(path.parent)))
        self._notices.notify(f"Saved {path}", "info", ("Open the folder", show))
