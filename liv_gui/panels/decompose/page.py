"""The Decompose page: gives the open view its faces and system, runs its job and saves its picture."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QMargins, QPoint, QTimer
from PySide6.QtGui import QColor, QImage, QKeySequence, QPainter
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.files.databases.samples import DEV_PEOPLE, samples_installed
from engine.files.media.containers import is_video
from engine.files.media.images import is_picture, write_image
from engine.systems.capabilities import HasBlocks
from engine.systems.contract import Scorer
from engine.systems.registry import load_system
from liv_gui.panels.decompose.claim_state import claim_from_state, claim_state
from liv_gui.panels.decompose.controls import SourceBar, ValueSlider, ViewList
from liv_gui.panels.decompose.face_state import preload_faces
from liv_gui.panels.decompose.inputs import Side, TrackCache, ViewInputs
from liv_gui.panels.decompose.painting import rgb_of
from liv_gui.panels.decompose.registry import FIRST_SYSTEM, VIEWS, WHY, ViewEntry
from liv_gui.panels.decompose.subject import Selection, Subject
from liv_gui.panels.decompose.subject_bar import SubjectBar
from liv_gui.panels.decompose.view import Job, View
from liv_gui.panels.page import Page
from liv_gui.state import Galleries, Localisers, Notices, Sources, Systems, explain
from liv_gui.state.systems import Assumptions, system_title
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import (
    CardFrame,
    column,
    holder,
    icon_button,
    label,
    named,
    page_layout,
    row,
    stack,
)
from liv_gui.widgets.control_state import Control, StatefulPart, controls_of, keyed
from liv_gui.widgets.file_dialogs import ask_to_save
from liv_gui.widgets.keys import Echo, KeyMap, source_keys
from liv_gui.widgets.notices import EmptyState
from liv_gui.widgets.system_chooser import SystemChooser
from liv_gui.workers.feed import State
from liv_gui.workers.scoring import LiveClaim
from liv_gui.workers.worker import Worker

_SAVED_SCALE = 2  # sharp on a slide and on a high-DPI screen
_UNSUITED = object()  # a job's result when the system lacks the capability that the view needs
_MOST_PRELOADED = 8


class DecomposePage(Page):
    live_controls: Callable[[], Mapping[str, Control]] = dict
    """The Live page's controls that affect a verdict. A lecture's step saves them with this page's."""

    def __init__(
        self,
        sources: Sources,
        galleries: Galleries,
        systems: Systems,
        localisers: Localisers,
        notices: Notices,
    ) -> None:
        super().__init__()
        self._sources, self._galleries, self._systems, self._notices = sources, galleries, systems, notices
        self._localisers = localisers
        self.first = Subject(sources.feed, galleries, localisers, notices, self)
        self.second = Subject(sources.feed, galleries, localisers, notices, self, after=self.first)
        self.first.follow_source()
        self._views: dict[ViewEntry, tuple[View, QWidget]] = {}
        self._in_front = self._changing = False
        self._wanted_system: str | None = None
        self._preloaded: dict[object, Any] = {}
        self._tracks = TrackCache()
        self._claim: LiveClaim | None = None
        self.worker = Worker(
            self, lambda error: self._show_message("error", "This cannot be shown", explain(error))
        )
        self._saver = Worker(self, notices.report)
        self._delayed_refresh = QTimer(self, singleShot=True, interval=1)
        self._delayed_refresh.timeout.connect(self._refresh)
        self._build_controls()
        self._build_stage()
        self._lay_out()
        self.view_list.chosen.connect(self._show_view)
        self.chooser.chosen.connect(self.choose_system)
        for subject in (self.first, self.second):
            subject.changed.connect(partial(self._subject_changed, subject))
        sources.feed.frame_ready.connect(self._update_from_source)
        sources.feed.changed.connect(self._update_from_source)
        sources.feed.opening.connect(self._source_chosen)
        systems.listed.connect(self._refresh)
        systems.changed.connect(self._refresh)
        systems.assumed.connect(self._refresh)
        galleries.changed.connect(partial(self._set_claim, None))
        self._show_view(VIEWS[0])

    def _build_controls(self) -> None:
        self.source_bar = SourceBar(self._sources)
        self.view_list = keyed(ViewList(VIEWS), "view")
        self.first_bar = keyed(SubjectBar(self._galleries, self._notices, self.first, "Face A"), "face_a")
        self.second_bar = keyed(SubjectBar(self._galleries, self._notices, self.second, "Face B"), "face_b")
        self.chooser = SystemChooser(self._systems)
        self.chooser.set_name(FIRST_SYSTEM)
        zoom.sized(self.chooser.setMinimumWidth, 175)
        self.save_button = icon_button(
            "save", "Save this view as a picture (Ctrl+S)", self._ask_where_to_save
        )
        self.save_button.setShortcut(QKeySequence(QKeySequence.StandardKey.Save))

    def _build_stage(self) -> None:
        self.heading, self.explanation = label(role="title"), label(role="muted", wrap=True)
        self._system_label = label(role="muted")
        self._stack, self._tools = QStackedWidget(), named(stack(), "All tools of the view")
        zoom.sized(self._tools.setFixedHeight, 36)
        titles = row(self.heading, None, self._system_label)
        self._titles = named(holder(column(titles, self.explanation, gap=4)), "Title and explanation")
        self.stage = holder(column(self._titles, (self._stack, 1), gap=4))
        self.echo = Echo(self.stage)
        self.empty = EmptyState("decompose", "", "")
        self.empty.setProperty("role", None)
        self._stack.addWidget(self.empty)
        self.offers = {
            "pictures": self.empty.add_button(
                "Open pictures…", lambda: self._receiving_subject()[1].ask_for_pictures(), primary=True
            ),
            "camera": self.empty.add_button("Use the camera", self._use_camera),
            "hold": self.empty.add_button("Hold the source's frame", self.second.hold_frame),
            "borrow": self.empty.add_button("Another picture of face A", self.second_bar.borrow),
            "sample": self.empty.add_button("Try sample faces", self._use_sample),
        }

    def _lay_out(self) -> None:
        card = CardFrame()
        card.body.setContentsMargins(18, 12, 18, 10)
        card.add((self.stage, 1), self._tools)
        zoom.sized(self.view_list.setMinimumWidth, 150)
        zoom.sized(self.view_list.setMaximumWidth, 184)
        faces = self.source_bar, self.first_bar, self.second_bar
        self._top = named(
            holder(row(*faces, None, self.chooser, self.save_button, gap=8)), "Faces and system"
        )
        page_layout(self).addLayout(column(self._top, row((self.view_list, 100), (card, 1))))

    @property
    def view(self) -> View:
        return self._views[self.entry][0]

    def shown(self) -> None:
        self._in_front = True
        self.resting_focus.setFocus()
        self._update_from_source()
        self._refresh()

    def hidden(self) -> None:
        self._in_front = False
        self._tracks = TrackCache()
        self.worker.discard()

    @property
    def resting_focus(self) -> QWidget:
        return self if self.bare else self.view_list

    def surroundings(self) -> dict[str, QWidget]:
        controls = controls_of([self.view]).items()
        sliders = {
            key: control.widget for key, control in controls if isinstance(control.widget, ValueSlider)
        }
        return {
            "top": self._top,
            "titles": self._titles,
            "tools": self._tools,
            **sliders,
            "view": self.view_list,
        }

    @property
    def topic(self) -> str:
        return self.entry.title

    def presenting_keys(self) -> KeyMap:
        return source_keys(self._sources.feed)

    @property
    def shows_source(self) -> bool:  # type: ignore[override]
        return any(self._uses(subject) and subject.selection.live for subject in (self.first, self.second))

    @property
    def busy(self) -> bool:
        following = self.shows_source and self._sources.feed.state is State.PLAYING and self.view.isVisible()
        loading = self.first.loading or self.second.loading or self._delayed_refresh.isActive()
        return loading or (self.worker.busy and not following)

    def stateful_parts(self) -> list[StatefulPart]:
        bars = [
            bar
            for bar, subject in ((self.first_bar, self.first), (self.second_bar, self.second))
            if self._uses(subject)
        ]
        claim = Control(lambda: claim_state(self._claim), self._restore_claim, resets=False)
        system = self.chooser.own_control()._replace(
            write=lambda title: self.choose_system(self._systems.name_of(title)),
            resets=False,
            widget=self.chooser,
        )
        return [
            self.view_list,
            {"system": system},
            {"claim": claim} if self.entry.title == WHY else {},
            self.live_controls(),
            *bars,
            *self._views[self.entry],
        ]

    def remember(self) -> Callable[[], object]:
        selections, entry, claim = (self.first.selection, self.second.selection), self.entry, self._claim
        wanted, shown = self._wanted_system, self.chooser.name

        def restore() -> None:
            with self.changing():
                self._wanted_system, self._preloaded = wanted, {}
                self.view_list.choose(entry.title)
                self.chooser.set_name(shown)
                for subject, selection in zip((self.first, self.second), selections, strict=True):
                    subject.select(selection)
                    subject.update_from_source()
                self._set_claim(claim, self._localisers.load)

        return restore

    @contextmanager
    def changing(self) -> Iterator[None]:
        self._changing = True
        try:
            yield
        finally:
            self._changing = False
            self._refresh()

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        """Run the job of the step's view once, which locates the faces and loads the kernels.

        The result of a job that has no settings is cached, because sampling a posterior takes seconds.
        """
        entry = next((each for each in VIEWS if each.key == values.get("view")), None)
        job = None if entry is None else self._view_and_tools(entry)[0].job()
        if entry is None or job is None:
            return []

        def preload() -> None:
            name = self._systems.name_of(values.get("system", entry.system))
            faces = [
                preload_faces(values[bar], self._localisers) if bar in values else Selection()
                for bar in ("face_a", "face_b")
            ]
            result = self._run_job(entry, job, name, *faces)
            if not isinstance(job, partial):
                key = job, load_system(name), *self._live_settings(), *(each.faces() for each in faces)
                self._preloaded = dict([*self._preloaded.items(), (key, result)][-_MOST_PRELOADED:])

        return [preload]

    def open_files(self, paths: list[Path]) -> bool:
        if len(paths) == 1 and not paths[0].is_dir() and is_video(paths[0]):
            self._sources.open(paths)
        else:
            self._receiving_subject()[0].open_files(paths)
        return True

    def choose_system(self, name: str) -> None:
        """If the open view does not suit the system, open one that does, preferably one made for it."""
        self._wanted_system = name
        self.chooser.set_name(name)
        self.worker.discard()
        if (chosen := self._systems.find(name)) is not None and not self.entry.suits(chosen.scorer_class):
            suited = [view for view in VIEWS if view.needs and view.suits(chosen.scorer_class)]
            blocks = issubclass(chosen.scorer_class, HasBlocks)  # the Why view draws a system's blocks
            best = min(
                suited,
                key=lambda view: (view.system != name, view.needs is Scorer, (view.title == WHY) != blocks),
            )
            self.view_list.choose(best.title)
        self._refresh()

    def show_claim(self, claim: LiveClaim) -> None:
        self.view_list.choose(WHY)
        self.chooser.set_name(claim.system)
        self._set_claim(claim, self._localisers.load)

    def save_picture(self, path: Path) -> None:
        margin = 20
        image = QImage(
            self.stage.size().grownBy(QMargins(*[margin] * 4)) * _SAVED_SCALE, QImage.Format.Format_RGB32
        )
        image.setDevicePixelRatio(_SAVED_SCALE)
        image.fill(QColor(theme.colours().surface))
        with QPainter(image) as painter:
            self.stage.render(painter, QPoint(margin, margin), renderFlags=QWidget.RenderFlag.DrawChildren)
        path = path if is_picture(path) else path.with_name(f"{path.name}.png")
        self._saver.submit(
            write_image, path, rgb_of(image), done=lambda _: self._notices.notify(f"Saved {path}.")
        )

    def _restore_claim(self, state: Any) -> str:
        claim = claim_from_state(state, self.chooser.name)
        self._set_claim(claim, self._localisers.load)
        if state is None or claim is not None:
            return ""
        self.first.open_sample(DEV_PEOPLE[0], [1])
        self.second.open_sample(DEV_PEOPLE[0], [2, 3, 4])
        return "The lecture does not hold the faces of this claim, so sample faces stand in."

    def _set_claim(self, claim: LiveClaim | None, *localiser: Any) -> None:
        self._claim = claim
        for entry, (view, _) in self._views.items():
            if entry.title == WHY:
                cast(Any, view).set_claim(claim, *localiser)

    def _ask_where_to_save(self) -> None:
        suggestion = Path(f"{self.entry.title}.png")
        ask_to_save(self, "Save this view", "Pictures (*.png *.jpg *.tif)", suggestion, self.save_picture)

    def _view_and_tools(self, entry: ViewEntry) -> tuple[View, QWidget]:
        if entry not in self._views:
            view = entry.view_class()()
            view.list_systems(self._systems)
            tools = holder(row(*view.tools, None))
            view.changed.connect(self._refresh)
            self._views[entry] = view, tools
            self._stack.addWidget(view)
            self._tools.addWidget(tools)
        return self._views[entry]

    def _show_view(self, entry: ViewEntry) -> None:
        self.entry, is_new = entry, entry not in self._views
        self._tools.setCurrentWidget(self._view_and_tools(entry)[1])
        self._tools.setVisible(bool(self.view.tools))
        self.heading.setText(entry.title)
        self.explanation.setText(self.view.explanation)
        self._set_claim(None)
        self.chooser.set_name(self._wanted_system or self._system_for(entry))
        self.worker.discard()
        self._show_working()
        if is_new and entry.needs is None:  # building and painting in one event would stall the window
            self._delayed_refresh.start()
        else:
            self._refresh()

    def _system_for(self, entry: ViewEntry) -> str:
        return self._systems.current if entry.title == WHY else entry.system

    def _source_chosen(self) -> None:
        self._tracks = TrackCache()
        if self._in_front and not (self.first.selection.live or self.second.selection.live):
            self.first.follow_source()

    def _update_from_source(self) -> None:
        if self._in_front:
            self.first.update_from_source()
            self.second.update_from_source()
            if self._stack.currentWidget() is self.empty and self._missing_faces():
                self._refresh()

    def _uses(self, subject: Subject) -> bool:
        view = self.view
        return view.follows_faces if subject is self.first else view.takes_second or view.faces_needed > 1

    def _subject_changed(self, subject: Subject) -> None:
        if self._uses(subject):
            self._refresh()

    def _missing_faces(self) -> bool:
        return not all(subject.selection for subject in (self.first, self.second)[: self.view.faces_needed])

    def _receiving_subject(self) -> tuple[Subject, SubjectBar]:
        """The subject that receives new pictures, with its bar: face B if only B is missing, else face A."""
        if self.view.faces_needed > 1 and self.first.selection and not self.second.selection:
            return self.second, self.second_bar
        return self.first, self.first_bar

    def _refresh(self) -> None:
        if not self._in_front or self._changing:
            return
        name, view = self.chooser.name, self.view
        self.first_bar.setEnabled(view.follows_faces)
        self.second_bar.setVisible(self._uses(self.second))
        self.chooser.setEnabled(
            self.entry.needs is not None and (self.entry.title != WHY or view.follows_faces)
        )
        self._system_label.setText(self._system_caption())
        if any(self._uses(subject) and subject.loading for subject in (self.first, self.second)):
            self.worker.discard()  # the faces are about to be replaced
        elif self._missing_faces():
            self.worker.discard()
            self._ask_for_face()
        elif (job := view.job()) is None:
            self._bring_view_forward()
        else:
            if self._stack.currentWidget() is self.empty and not self.offers["pictures"].isHidden():
                self._show_working()  # replaces the request for a face, now that there is one
            selections = [
                subject.selection if self._uses(subject) else Selection()
                for subject in (self.first, self.second)
            ]
            self.worker.submit(self._run_job, self.entry, job, name, *selections, done=self._present)

    def _system_caption(self) -> str:
        shown, wanted = (
            system_title(name) for name in (self.chooser.name, self._wanted_system or FIRST_SYSTEM)
        )
        if self.entry.needs in (None, Scorer) or shown == wanted:
            return shown if self.entry.needs else ""
        return f"Switched to {shown}: {wanted} has no such part"

    def _run_job(self, entry: ViewEntry, job: Job[Any], name: str, *selections: Selection) -> Any:
        """Run a view's job, or return its preloaded result. Called on the worker thread."""
        system = load_system(name)
        if not entry.suits(type(system.scorer)):
            return _UNSUITED
        first, second = (Side(selection, self._tracks) for selection in selections)
        live = self._live_settings()
        preloaded = self._preloaded.get((job, system, *live, first.faces, second.faces))
        return preloaded or job(ViewInputs(system, first, second, *live))

    def _live_settings(self) -> tuple[str, Assumptions]:
        return self._systems.current, self._systems.assumptions

    def _present(self, result: Any) -> None:
        if result is not _UNSUITED:
            self.view.present(result)
            self.explanation.setText(self.view.explanation)
            self._bring_view_forward()
            return
        self.chooser.set_name(self.entry.system)
        self._refresh()

    def _bring_view_forward(self) -> None:
        self._stack.setCurrentWidget(self.view)
        self.save_button.setEnabled(True)

    def _show_message(self, icon: str, title: str, text: str, *offers: str) -> None:
        self.empty.symbol.set_icon(icon)
        self.empty.set_text(title, text)
        for name, offer in self.offers.items():
            offer.setVisible(name in offers)
        self._stack.setCurrentWidget(self.empty)
        self.save_button.setEnabled(False)

    def _show_working(self) -> None:
        self._show_message("decompose", "", "Working it out…")

    def _ask_for_face(self) -> None:
        frame, sample = self._sources.feed.latest, ["sample"] * samples_installed()
        if self._receiving_subject()[0] is self.second:
            offers = ["hold"] * bool(frame and frame.faces) + ["borrow"] * (
                len(self.first.selection.stored) > 1
            )
            text = "Drop a picture here, of the same person or of another."
            self._show_message("people", "Choose a second face", text, "pictures", *offers, *sample)
        elif frame is not None:
            title = "There is no face in view" if frame.searched else "Getting ready to find faces"
            text = "Look at the camera from close by, or drop a picture here."
            self._show_message("live", title, text, "pictures", *sample)
        else:
            text = "Drop pictures of one person here, or open a camera or a video."
            self._show_message(
                "decompose", "Choose a face to take apart", text, "pictures", "camera", *sample
            )

    def _use_camera(self) -> None:
        self.first.follow_source()
        self._sources.open_first_camera()

    def _use_sample(self) -> None:
        subject = self._receiving_subject()[0]
        subject.open_sample(DEV_PEOPLE[subject is self.second])
