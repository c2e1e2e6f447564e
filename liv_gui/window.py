"""The main window. It makes the shared state, and gives each page and dialog the parts that it uses."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QChildEvent, QEvent, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QCloseEvent,
    QDesktopServices,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QResizeEvent,
    QShortcut,
)
from PySide6.QtWidgets import QMainWindow, QWidget

from engine import __version__
from engine.files.guard import guarding
from liv_gui.lecture import is_lecture
from liv_gui.log import log_path
from liv_gui.panels.page import PAGES, Page
from liv_gui.panels.people.refitting import RefitProgress
from liv_gui.rail import Rail
from liv_gui.state import Galleries, Localisers, Notices, Preferences, Sources, Systems
from liv_gui.state.notices import Action, Level
from liv_gui.text_size import TextSize
from liv_gui.widgets import icons, theme, zoom
from liv_gui.widgets.basics import column, holder, row
from liv_gui.widgets.file_dialogs import dropped_paths
from liv_gui.widgets.keys import PresentingKeys
from liv_gui.widgets.menu_button import add_menu
from liv_gui.widgets.notices import Banner
from liv_gui.widgets.page_frame import PageFrame
from liv_gui.widgets.questions import ask_before_losing
from liv_gui.widgets.source_button import SourceMenu, ask_for_files, ask_for_folder
from liv_gui.widgets.tour import Stop, Tour
from liv_gui.workers.feed import State
from liv_gui.workers.worker import shut_down

if TYPE_CHECKING:
    from liv_gui.lecture.lectern import Lectern

_WIDTH_FOR_TITLES = 1100  # in a narrower window the rail hides its titles
_HEIGHT_FOR_NOTE = 610  # in a lower window a lecture's note is hidden
_NOTICE_MILLISECONDS = 6000  # enough to read two lines
_ABOUT = (
    f"LIV Studio {__version__} demonstrates face verification with latent identity variables. It is not "
    "access control, and has no liveness check. Enrol people only with their consent."
)


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences | None = None) -> None:
        super().__init__()
        self._guard = ExitStack()
        self._guard.enter_context(guarding())
        self._make_state(preferences or Preferences())
        system_is_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        theme.apply(self.preferences.get("dark", not system_is_light))
        self._take_theme()
        theme.signals.changed.connect(self._take_theme)
        self.setWindowTitle("LIV Studio")
        self.setWindowIcon(icons.application_icon())
        self.setAcceptDrops(True)
        self.page: Page | None = None
        self.page_key = ""
        self._pages: dict[str, Page] = {}
        self._lectern: Lectern | None = None
        self.frame, self.notice = PageFrame(), Banner()
        theme.signals.changed.connect(self.frame.restyle_window)
        self.rail = Rail(self.show_page, self.toggle_theme, self.toggle_full_screen)
        self.page_buttons = self.rail.buttons
        self.refit = RefitProgress(self, self.galleries, self.systems, self.localisers, self.notices)
        self.notice.setProperty("docked", True)
        self.notices.withdrawn.connect(self.notice.withdraw)
        self._body = column((self.frame, 1), self.refit, self.notice, gap=0)
        self.setCentralWidget(holder(row(self.rail, self._body, gap=0)))
        self.tour = Tour(self)
        self.keys = PresentingKeys(self, lambda: self.page.presenting_keys() if self.page else {}, self._echo)
        theme.signals.changed.connect(self._fit_rail_and_caption)
        self.text_size = TextSize(self, self.preferences, self.notices)
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._notice_timer.timeout.connect(self.notice.clear)
        self._add_menus()
        self.frame.restyle_window()
        self.resize(1280, 720)
        self.restoreGeometry(QByteArray.fromHex(self.preferences.get("geometry", "").encode()))
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
        self.text_size.apply()
        if self.preferences.problem is not None:
            self.notices.notify(self.preferences.problem, "warning")

    def _make_state(self, preferences: Preferences) -> None:
        self.preferences, self.notices = preferences, Notices(self)
        self.sources = Sources(self, self.preferences, self.notices)
        self.galleries, self.systems = Galleries(self, self.notices), Systems(self, self.notices)
        self.localisers = Localisers(self, self.preferences, self.notices, then=self.systems.warm_up)
        preferences.keeps_paths = lambda: not self.galleries.for_guests
        feed = self.sources.feed
        feed.opening.connect(self.localisers.prepare)
        feed.changed.connect(self._source_changed)
        self.localisers.changed.connect(feed.set_localiser)
        self.localisers.preparing_changed.connect(feed.hold)
        self.localisers.preparing_changed.connect(self.systems.hold)
        self.sources.samples_wanted.connect(lambda: self.show_page("live").play_samples())
        self.systems.weights_wanted.connect(self.show_weights)
        self.notices.posted.connect(self._show_notice)
        self.notices.page_wanted.connect(self.show_page)

    def _make_page(self, key: str) -> Page:
        """Build a page. Its module is imported only now, so that the window opens at once."""
        sources, galleries, systems, localisers = self.sources, self.galleries, self.systems, self.localisers
        if key == "live":
            from liv_gui.panels.live.page import LivePage

            live = LivePage(sources, galleries, systems, localisers, self.preferences, self.notices)
            live.attempts.evaluation_wanted.connect(
                lambda scores: self.show_page("evaluate").open_labelled(scores, "Attempt log")
            )
            live.explanation_wanted.connect(lambda claim: self.show_page("decompose").show_claim(claim))
            live.gallery_button.unsaved = lambda: self._pages.get("people", live).unsaved()
            return live
        if key == "decompose":
            from liv_gui.panels.decompose.page import DecomposePage

            decompose = DecomposePage(sources, galleries, systems, localisers, self.notices)
            decompose.live_controls = lambda: self.page_of("live").verdict_controls()
            return decompose
        if key == "people":
            from liv_gui.panels.people.page import PeoplePage

            return PeoplePage(sources, galleries, systems, localisers, self.preferences, self.notices)
        if key == "evaluate":
            from liv_gui.panels.evaluate.page import EvaluatePage

            return EvaluatePage(systems, self.preferences, self.notices)
        from liv_gui.panels.models.page import ModelsPage

        return ModelsPage(sources.feed, systems, localisers, self.notices)

    def _add_menus(self) -> None:
        sources = self.sources
        opening = (
            ("&Open a video or pictures…", "Ctrl+O", partial(ask_for_files, sources, self)),
            ("Open a &folder…", "Ctrl+Shift+O", partial(ask_for_folder, sources, self)),
            ("Use the &camera", "Ctrl+K", sources.open_first_camera),
            ("Close the source", "Ctrl+W", sources.feed.close),
        )
        downloads = (
            ("Download the &London faces…", "", self.show_london),
            ("&Weights for liv-deep…", "", self.show_weights),
        )
        add_menu(self, "&File", opening, downloads, [("&Quit", "Ctrl+Q", self.quit)])
        self.menuBar().addMenu(SourceMenu(sources, self))
        pages = [(p.title, f"Ctrl+{n}", partial(self.show_page, p.key)) for n, p in enumerate(PAGES, 1)]
        looks = (
            ("Light or &dark", "Ctrl+D", self.toggle_theme),
            ("&Full screen", "F11", self.toggle_full_screen),
        )
        sizes = (
            ("&Larger text", "Ctrl++; Ctrl+=", self.text_size.enlarge),
            ("&Smaller text", "Ctrl+-", self.text_size.reduce),
            ("&Usual text", "Ctrl+0", self.text_size.reset),
        )
        add_menu(self, "&View", pages, sizes, looks)
        steps = (
            ("&Add this as a step", "Ctrl+L", lambda: self.lectern.add()),
            ("&Edit the steps…", "Ctrl+Shift+L", lambda: self.lectern.edit()),
            ("&Present", "F5", lambda: self.lectern.present()),
            ("Show or &hide the controls", "F6", lambda: self.lectern.projection.toggle()),
        )
        lectures = (
            ("&Open a lecture…", "", lambda: self.lectern.ask_to_open()),
            ("&Save the lecture", "", lambda: self.lectern.save()),
            ("Save the &lecture as…", "", lambda: self.lectern.save_as()),
            ("&Close the lecture", "", lambda: self.lectern.close()),
        )
        add_menu(self, "&Lecture", steps, lectures)
        helps = (
            ("&Manual", "Shift+F1", lambda: self.show_manual(keys=False)),
            ("&Keys", "Ctrl+/", lambda: self.show_manual(keys=True)),
            ("Guided &tour", "F1", self.start_tour),
            ("&Example lecture", "", lambda: self.lectern.open_example()),
            ("&Log", "", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(log_path())))),
            ("&About", "", partial(self.notices.notify, _ABOUT)),
        )
        add_menu(self, "&Help", helps)
        QShortcut(Qt.Key.Key_Escape, self, autoRepeat=False).activated.connect(self._escape)

    @property
    def lectern(self) -> "Lectern":
        if self._lectern is None:
            from liv_gui.lecture.lectern import Lectern

            self._lectern = Lectern(self)
            self._lectern.talk.turning.connect(self.notice.clear)
            self._lectern.talk.changed.connect(self._follow_lecture)
            self._body.insertWidget(0, self._lectern.caption)
            self._body.insertWidget(2, self._lectern.projection.strip)
            for part in (self._lectern.caption, self._lectern.projection.strip):
                theme.apply_style_sheet(part)
        return self._lectern

    def page_of(self, key: str) -> Any:
        """The page with this key, built if necessary but not shown."""
        if key not in self._pages:
            self._pages[key] = self._make_page(key)
            self.frame.add(self._pages[key])
        return self._pages[key]

    def show_page(self, key: str) -> Any:
        page = self.page_of(key)
        if page is not self.page:
            if self.page is not None:
                self.page.hidden()
            self.page, self.page_key = page, key
            self.sources.feed.set_searching(page.needs_faces)
            self.frame.turn_to(page)
            self.keys.tabbing = False
            page.set_presenting(self.isFullScreen())
            page.shown()
            self.tour.end()
            if self._lectern is not None and not self._lectern.talk.staging.busy:
                self._lectern.projection.arrange()
        self.rail.mark(key)
        return page

    def open_files(self, paths: list[Path]) -> None:
        if is_lecture(paths[0]):
            self.lectern.open(paths[0])
        elif self.page is None or not self.page.open_files(paths):
            self.play(paths)

    def play(self, paths: list[Path]) -> None:
        self.sources.open(paths)
        self.show_page("live")

    def show_london(self) -> None:
        from liv_gui.panels.dialogs.london import LondonDialog

        if (dialog := self.findChild(LondonDialog)) is None:
            dialog = LondonDialog(self.notices, self.play, self)
            dialog.job.finished.connect(lambda: self.lectern.london_arrived())
        dialog.present()

    def show_weights(self) -> None:
        from liv_gui.panels.dialogs.weights import WeightsDialog

        dialog = self.findChild(WeightsDialog)
        (dialog or WeightsDialog(self.systems, self.galleries, self.notices, self)).present()

    def show_manual(self, *, keys: bool) -> None:
        from liv_gui.panels.dialogs.manual import CONTENTS, KEYS, Manual

        (self.findChild(Manual) or Manual(self)).present(KEYS if keys else CONTENTS)

    def start_tour(self) -> None:
        stops = self.show_page("live").tour_stops()
        others = "\n".join(f"{entry.title}: {entry.purpose}." for entry in PAGES[1:])
        self.notice.clear()
        self.tour.begin([*stops, Stop(self.rail, "The other pages", others)])

    def toggle_theme(self) -> None:
        theme.apply(not theme.is_dark())
        self.preferences.set("dark", theme.is_dark())

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def childEvent(self, event: QChildEvent) -> None:
        child = event.child() if event.polished() else None
        if isinstance(child, QWidget) and child is not self.centralWidget():  # usually a dialog
            theme.apply_style_sheet(child)
        super().childEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            presenting = self.isFullScreen()
            self.rail.setVisible(not presenting)
            self.menuBar().setVisible(not presenting)
            self.text_size.apply()
            if self.page is not None:
                self.page.set_presenting(presenting)
            if presenting and not self.text_size.captioned:  # the notice would shrink a lecture's figure
                self.notices.notify(f"Esc leaves full screen. Ctrl+1 to Ctrl+{len(PAGES)} change the page.")
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.isFullScreen():
            self.text_size.apply()
        self._fit_rail_and_caption()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := dropped_paths(event):
            event.acceptProposedAction()
            self.open_files(paths)

    def quit(self) -> None:
        ask_before_losing(self, self._unsaved(), ("Quit anyway", self.close))

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self._unsaved():  # by the user, and not by a signal
            event.ignore()
            self.quit()
            return
        self.preferences.set("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        self.hide()
        if self.page is not None:
            self.page.hidden()
            self.page = None
        if self._lectern is not None:
            self._lectern.stop()
        shut_down(self)
        self.preferences.save()
        self.galleries.close()
        self._guard.close()
        event.accept()

    def _unsaved(self) -> str:
        parts = filter(None, (*self._pages.values(), self._lectern))
        return " ".join(filter(None, (part.unsaved() for part in parts)))

    def _escape(self) -> None:
        """Esc ends one thing at a time: the tour, the page's activity, the focus, and last full screen."""
        page, focused = self.page, self.focusWidget()
        self.keys.tabbing = False
        self.notice.clear()
        if self.tour.isVisible():
            self.tour.end()
        elif page is not None and page.escape():
            page.resting_focus.setFocus()
        elif page is not None and focused not in (None, page, page.resting_focus):
            page.resting_focus.setFocus()
            if self.isFullScreen():
                self._echo("Esc again leaves full screen")
        elif self.isFullScreen():
            self.toggle_full_screen()

    def _echo(self, words: str) -> None:
        if self.page is not None and self.page.echo is not None:
            self.page.echo.say(words)

    def _follow_lecture(self) -> None:
        self.text_size.captioned = self.lectern.talk.step is not None
        if self.isFullScreen():
            self.text_size.apply()
        self._fit_rail_and_caption()

    def _take_theme(self) -> None:
        """Take the theme's font and palette now. Qt would pass them on only after widgets are restyled."""
        self.setFont(QGuiApplication.font())
        self.setPalette(QGuiApplication.palette())

    def _fit_rail_and_caption(self) -> None:
        self.rail.set_narrow(self.width() < zoom.px(_WIDTH_FOR_TITLES))
        if self._lectern is not None:
            self._lectern.caption.note.setVisible(self.height() >= zoom.px(_HEIGHT_FOR_NOTE))

    def _source_changed(self) -> None:
        feed = self.sources.feed
        self.setWindowTitle(f"{feed.info.title} – LIV Studio" if feed.info else "LIV Studio")
        if feed.state in (State.LOST, State.FAILED) and feed.problem is not None and self.page_key != "live":
            self.notices.report(feed.problem)  # the Live page shows it in place of the picture

    def _show_notice(self, text: str, level: Level, action: Action | None) -> None:
        self.notice.show_notice(text, level, action)
        if level == "error":
            self._notice_timer.stop()
        else:
            self._notice_timer.start(_NOTICE_MILLISECONDS * (1 if level == "info" and action is None else 3))
