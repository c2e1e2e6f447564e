"""Presenting a step's figure alone. The rest of the page is hidden, or moves to the lecturer's screen."""

from collections.abc import Mapping
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QAbstractSpinBox, QBoxLayout, QComboBox, QFrame, QLabel, QSlider, QWidget

from liv_gui.lecture.console import Console
from liv_gui.lecture.edges import EdgeWatch
from liv_gui.lecture.host import Host
from liv_gui.lecture.talk import Talk
from liv_gui.panels.page import Page
from liv_gui.widgets.basics import Segmented, column, holder, label, row
from liv_gui.widgets.control_state import controls_of
from liv_gui.widgets.lending import Loan


def showable_parts(page: Page) -> dict[str, QWidget]:
    """The widgets that a step can show with its figure: the page's surroundings, and then its controls."""
    controls = {key: each.widget for key, each in controls_of(page.stateful_parts()).items() if each.widget}
    return (around := page.surroundings()) | controls | around


class Strip(QFrame):
    """Under the figure: the controls that a step is about."""

    def __init__(self) -> None:
        super().__init__()
        self.controls = row()
        self.setLayout(row(None, self.controls, None, margins=(16, 4, 16, 4)))
        self._names: list[QLabel] = []
        self.hide()

    def borrow(self, control: QWidget) -> Loan:
        if isinstance(control, QComboBox | QAbstractSpinBox | QSlider | Segmented):  # these have no label
            self._names.append(label(control.accessibleName(), "muted"))
            self.controls.addWidget(self._names[-1])
        self.show()
        return Loan(control, self.controls)

    def clear(self) -> None:
        for name in self._names:
            name.setParent(None)
        self._names = []
        self.hide()


class Projection(QObject):
    def __init__(self, window: QWidget, talk: Talk) -> None:
        super().__init__(window)
        self._window, self._host, self._talk = window, cast(Host, window), talk
        self.running = self.revealed = False
        self.strip = Strip()
        self.console: Console | None = None
        self._hidden_layout = column()
        self._hidden_holder = holder(self._hidden_layout)
        self._hidden_holder.setParent(window)
        self._hidden_holder.hide()
        self._loans: list[Loan] = []
        self._page: Page | None = None
        self._arranged: object = None
        self._saved_geometry = window.saveGeometry()
        self.edges = EdgeWatch(window)
        self.edges.reached.connect(lambda: self.reveal(True))
        self.edges.rested.connect(lambda: self.reveal(False))
        talk.turning.connect(self._reset_reveal)
        for signal in (talk.changed, talk.turned, talk.staging.settled):
            signal.connect(self.arrange)
        window.installEventFilter(self)
        application = cast(QGuiApplication, QGuiApplication.instance())
        application.screenRemoved.connect(self._screen_removed)

    def start(self, *, alone: bool = False) -> None:
        """Start presenting. The figure goes to a secondary screen if there is one, unless `alone` is set."""
        if self.running:
            return
        window, primary = self._window, QGuiApplication.primaryScreen()
        others = [each for each in (window.screen(), *QGuiApplication.screens()) if each is not primary]
        self._saved_geometry = window.saveGeometry()
        if others and not alone:
            self.console = Console(window, self._talk, self.swap_screens, self.stop)
            self._place(others[0], primary)
        else:
            window.setWindowState(window.windowState() | Qt.WindowState.WindowFullScreen)
            window.activateWindow()
            self.edges.watch(not alone)
        self.running, self.revealed = True, False
        self.arrange()

    def stop(self) -> None:
        if not self.running:
            return
        self.running, window = False, self._window
        self.edges.watch(False)
        self.arrange()
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        if self.console is not None:
            self.console.hide()
            self.console.deleteLater()
            self.console = None
            window.restoreGeometry(self._saved_geometry)

    def swap_screens(self) -> None:
        if self.console is not None:
            self.running = False  # so that leaving full screen during the move does not stop it
            self._place(self.console.screen(), self._window.screen())
            self.running = True
            self.arrange()

    def reveal(self, revealed: bool) -> None:
        """Bring the whole page back, until the next step."""
        self.revealed = revealed
        self.arrange()

    def toggle(self) -> None:
        self.edges.forget()
        self.reveal(not self.revealed)

    def arrange(self) -> None:
        step, page = self._talk.step, self._host.page
        if not self.running or self.revealed or step is None or step.page != self._host.page_key:
            page = None
        wanted = None
        if page is not None and step is not None:
            parts = showable_parts(page)
            wanted = page, {key: parts[key] for key in step.about if key in parts}, page.surroundings()
        if wanted != self._arranged:
            self._give_back()
            if wanted is not None:
                self._take_away(*wanted)
            self._arranged = wanted
        self._talk.caption.set_bare(page is not None, title_only=self.running and self.console is not None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A window manager reports a move between screens late, and that must not end the presentation.
        moving = event.spontaneous() and self.console is not None
        if event.type() == QEvent.Type.WindowStateChange and not self._window.isFullScreen() and not moving:
            self.stop()
        return False

    def _take_away(self, page: Page, about: Mapping[str, QWidget], around: Mapping[str, QWidget]) -> None:
        leaving = [part for key, part in around.items() if key not in about]

        def inside_leaving_part(widget: QWidget) -> bool:
            return any(part is not widget and part.isAncestorOf(widget) for part in leaving)

        for_strip = [each for key, each in about.items() if key not in around or inside_leaving_part(each)]
        outermost = [each for each in leaving if not inside_leaving_part(each)]
        self._page = page
        page.set_bare(True, about)
        place: QBoxLayout = self._hidden_layout if self.console is None else self.console.controls
        self._loans = [*map(self.strip.borrow, for_strip), *(Loan(part, place) for part in outermost)]
        page.resting_focus.setFocus()

    def _give_back(self) -> None:
        while self._loans:
            self._loans.pop().give_back()
        self.strip.clear()
        if self._page is not None:
            self._page.set_bare(False)
            self._page = None

    def _place(self, audience: QScreen, lecturer: QScreen) -> None:
        assert self.console is not None
        for window, screen in ((self._window, audience), (self.console, lecturer)):
            window.setWindowState(Qt.WindowState.WindowNoState)
            window.setScreen(screen)
            window.setGeometry(screen.geometry())
            window.showFullScreen()
        self.console.activateWindow()

    def _reset_reveal(self) -> None:
        self.revealed = False
        self.edges.forget()

    def _screen_removed(self) -> None:
        if self.console is not None and len(QGuiApplication.screens()) < 2:
            self.stop()
