"""The Live page: the source with its landmarks on the left, and the decision on the right."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QSize, QTimer, Signal
from PySide6.QtGui import QImage, QResizeEvent
from PySide6.QtWidgets import QWidget

from engine.gallery import Gallery, Person
from engine.recognition.decision import Identification, Verification, to_log_odds
from engine.recognition.presentation import with_presentation
from engine.systems.registry import load_system
from engine.vision.face import FaceImage
from liv_gui.panels.enrolment import GuidedEnrolment
from liv_gui.panels.live.bench import Bench
from liv_gui.panels.live.decisions import DecisionCard, LiveMode, tag_of
from liv_gui.panels.live.demonstration import Demonstration
from liv_gui.panels.live.details import Details
from liv_gui.panels.live.enrolling import Enroller, enrolment_warnings
from liv_gui.panels.live.guide import STOPS
from liv_gui.panels.live.keys import live_keys
from liv_gui.panels.live.people_state import LectureEnrolments, people_control, remove_lecture_enrolments
from liv_gui.panels.live.solidity import SolidityLine
from liv_gui.panels.live.stage import PREPARING, Stage
from liv_gui.panels.live.tools import Tools
from liv_gui.panels.live.transport import Transport
from liv_gui.panels.page import Page
from liv_gui.state import Galleries, Localisers, Notices, Preferences, Sources, Systems
from liv_gui.state.systems import Assumptions
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import GAP, Segmented, column, holder, icon_button, named, page_layout, row
from liv_gui.widgets.control_state import Control, controls_of, keyed
from liv_gui.widgets.gallery_button import GalleryButton
from liv_gui.widgets.keys import Echo, KeyMap
from liv_gui.widgets.source_button import SourceButton
from liv_gui.widgets.system_chooser import SystemChooser
from liv_gui.widgets.thumbnails import portrait
from liv_gui.widgets.tour import Stop
from liv_gui.workers.feed import State
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.scoring import LiveResult, Question
from liv_gui.workers.worker import Worker

_READOUT_MILLISECONDS = 80  # updating figures on every frame would be unreadable, and slow the video
_FRAMES_OF_AN_ATTEMPT = 5  # a face seen in fewer frames is not logged as an attempt
_NARROWEST_SIDE, _USUAL_SIDE = 350, 385
_MARGINS = 28  # of the page, above and below
_MODE_TIPS = (
    "Is this the person they claim to be? (V)",
    "Who is each face in view? (I)",
    "Several systems judge the same claim (C)",
)


class LivePage(Page):
    shows_source = True
    explanation_wanted = Signal(object)

    def __init__(
        self,
        sources: Sources,
        galleries: Galleries,
        systems: Systems,
        localisers: Localisers,
        preferences: Preferences,
        notices: Notices,
    ) -> None:
        super().__init__()
        self._sources, self._galleries, self._systems = sources, galleries, systems
        self._localisers, self._preferences, self._notices = localisers, preferences, notices
        self._in_front = self._presenting = False
        self._weights: dict[str, float] = {}
        """Each enrolled person's prior weight, by name."""
        self._owners: dict[int, str] = {}
        """The name of each sample's person, by sample id."""
        self._listed_gallery = galleries.current
        self._wanted_claim = ""
        self._lecture_enrolments: LectureEnrolments = []
        self._with_details = False
        self.bench = Bench(systems, localisers, notices, self)
        self.demonstration = Demonstration(sources.feed, galleries, localisers, notices, self)
        self.enrolment = GuidedEnrolment(
            sources.feed, galleries, localisers, notices, self.bench.picked_track, self
        )
        self.enrolment.known_flat = lambda: self.bench.solidity.is_flat(self.bench.subject)
        self._reader = Worker(self, notices.report)
        self._checker = Worker(self)  # failures are not reported here, since scoring reports the same cause
        self._readout = QTimer(self, singleShot=True, interval=_READOUT_MILLISECONDS)
        self._build()
        self._connect()
        self._keys = live_keys(self, sources.feed)
        self._update_question()

    def _build(self) -> None:
        self.source_button, self.system_chooser = SourceButton(self._sources), SystemChooser(self._systems)
        keyed(named(self.system_chooser, "System that decides"), "system")
        self.enroller = Enroller(self.enrolment, self._sources.feed, self._galleries, self._notices)
        zoom.sized(self.enroller.setMaximumWidth, 320)
        zoom.sized(self.system_chooser.setMinimumWidth, 130)
        self.gallery_button = GalleryButton(self._galleries, self._preferences)
        self.gallery_button.setProperty("role", "note")
        self.stage = Stage(self._sources, self._localisers)
        self.view, self.echo = self.stage.view, Echo(self.stage)
        self.transport = Transport(self._sources.feed)
        self.tools = Tools(self._sources.feed, self._localisers, self._preferences, self._notices, self.view)
        self.modes = named(Segmented(["Verify", "Identify", "Compare"], _MODE_TIPS), "Question")
        keyed(self.modes, "question", ("verify", "identify", "compare"))
        self.decisions = DecisionCard(self._galleries, self._systems, self._preferences)
        self.details = details = Details(self._galleries, self._preferences, self._notices)
        self.condition_panel = details.condition_panel
        self.solidity = SolidityLine(self.bench, self.view)
        self.decisions.add_under_verdict(self.solidity)
        self.trace, self.priors, self.attempts = details.trace, details.priors, details.attempts
        top = row(self.source_button, self.system_chooser, None, (self.enroller, 100), gap=8)
        self.details_button = icon_button(
            "evaluate", "Show the evidence, the priors, the attempts and the room"
        )
        self.details_button.setCheckable(True)
        above = column(top, row(None, self.gallery_button), gap=2)
        below = row((self.transport, 1), self.tools, self.details_button, gap=2)
        self._above = named(holder(above), "Source, system and enrolment")
        self._below = named(holder(below), "Playing and recording")
        self._left = left = column(self._above, (self.stage, 1), self._below, gap=6)
        self._side_column = column(self.modes, (self.decisions, 7), (details, 3))
        self._side = holder(self._side_column)
        zoom.sized(self._side.setMinimumWidth, _NARROWEST_SIDE)
        # The side grows up to its maximum: a fixed width would stop the window shrinking.
        self._columns = row((left, 1), (self._side, 100), gap=14)
        page_layout(self).addLayout(self._columns)

    def _connect(self) -> None:
        self._sources.feed.frame_ready.connect(self._show_frame)
        self._sources.feed.changed.connect(self._follow_source)
        self._galleries.changed.connect(self._read_people)
        self._localisers.preparing_changed.connect(self._schedule_readout)
        for signal in (self._systems.changed, self._systems.listed, self.decisions.compared_changed):
            signal.connect(self._assign_workers)
        self.decisions.claim.currentTextChanged.connect(self._claim_next)
        for signal in (
            self.priors.changed,
            self.decisions.raw_switch.toggled,
            self.condition_panel.adapt_switch.toggled,
            self.condition_panel.choice.changed,
            self.decisions.claim.currentTextChanged,
        ):
            signal.connect(self._update_question)
        theme.signals.changed.connect(self._schedule_readout)
        theme.signals.changed.connect(self._fit_side)
        self.details_button.toggled.connect(self._place_details)
        self.details.tabs.currentChanged.connect(self._reveal_details)
        self._readout.timeout.connect(self._show_readout)
        self.bench.changed.connect(self._show_tags)
        self.bench.scored.connect(self._note_live_result)
        self.system_chooser.chosen.connect(self._systems.choose)
        self.decisions.why_button.clicked.connect(self._ask_why)
        self.modes.changed.connect(self._set_mode)
        self.view.face_clicked.connect(self.bench.pick)
        self.tools.close_up_button.toggled.connect(self._frame_picture)
        self.enrolment.active_changed.connect(self._follow_enrolment)
        self.enroller.advised.connect(self.view.set_caption)
        self.enrolment.enrolled.connect(self._after_enrolment)
        self.demonstration.preparing_changed.connect(self._show_demonstration_state)
        for box in (self.decisions.claim, self.system_chooser):
            box.activated.connect(self._take_focus)

    def play_samples(self) -> None:
        self.demonstration.start()

    def tour_stops(self) -> list[Stop]:
        targets = self.source_button, self.enroller, self.decisions, self.modes, self.details, self.tools
        return [Stop(target, *words) for target, words in zip(targets, STOPS.items(), strict=True)]

    def shown(self) -> None:
        self._in_front = True
        self._take_focus()
        self._assign_workers()
        self._read_people()
        if self._sources.feed.latest is not None:
            self._show_frame(self._sources.feed.latest)

    def hidden(self) -> None:
        self._in_front = False
        self.enroller.cancel()
        self.bench.set_frame(None)
        if self.bench.step is not None:  # stop preparing the gallery; its features so far stay cached
            self.bench.start_afresh()

    def set_presenting(self, presenting: bool) -> None:
        self._presenting = presenting
        self._fit_side()

    def surroundings(self) -> dict[str, QWidget]:
        parts = {"top": self._above, "transport": self._below, "question": self.modes}
        parts |= {"switches": self.decisions.switches, "panel": self.details}
        return parts | {"condition": self.condition_panel.choice, "adapt": self.condition_panel.adapt_switch}

    def set_bare(self, bare: bool, staying: Collection[str] = ()) -> None:
        """If the details card stays on show, it moves to a separate column."""
        self.bare, self._with_details = bare, bare and "panel" in staying
        self.details.tabs.tabBar().setHidden(self._with_details)
        if bare:
            self._columns.insertWidget(1, self.details, 100)
            self.details.show()
        self._fit_side()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_side()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._place_details()
        return super().event(event)

    def minimumSizeHint(self) -> QSize:
        """The details card can move under the picture, so the side column's height is taken without it."""
        least = super().minimumSizeHint()
        return QSize(least.width(), max(self._side_height(), self._left.minimumSize().height() + _MARGINS))

    @property
    def topic(self) -> str:
        return self.modes.text

    def presenting_keys(self) -> KeyMap:
        return self._keys

    def own_controls(self) -> dict[str, Control]:
        def people() -> list[str]:
            names = (
                self._weights
                if self.decisions.mode is LiveMode.IDENTIFY
                else [self.decisions.claim.currentText()]
            )
            return [] if self.demonstration.showing else [name for name in names if name in self._weights]

        def on_samples() -> bool:
            return self.demonstration.showing or self.demonstration.preparing

        return {"people": people_control(self._galleries, people, on_samples, self._lecture_enrolments)}

    def verdict_controls(self) -> dict[str, Control]:
        """The controls that affect a verdict on two faces, which the Decompose page saves too."""
        controls = controls_of([self.priors, self.condition_panel])
        del controls["stranger_prior"]
        return {
            "live_system": self.system_chooser.own_control()._replace(widget=self.system_chooser),
            **controls,
        }

    def remember(self) -> Callable[[], object]:
        claim, logged = self._wanted_claim, self.attempts.model.rowCount()

        def restore() -> None:
            remove_lecture_enrolments(self._galleries, self._lecture_enrolments)
            self.attempts.model.forget_scripted(logged)
            self.decisions.claim.setCurrentText(claim)
            self._claim_next(claim)

        return restore

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        compared = values.get("compared_systems", ()) if values.get("question") == "compare" else ()
        titles = values.get("system", self._systems.current), *compared
        samples = self._galleries.current if self.demonstration.showing else None
        return [partial(self._warm_up, title, samples) for title in titles]

    def _warm_up(self, title: str, samples: Gallery | None) -> None:
        """Load a system and cache its features of the sample gallery. Called on a worker thread."""
        from engine.recognition.recogniser import Recogniser  # loads Numba

        name, localiser = self._systems.name_of(title), self._localisers.load()
        self._systems.warm_up(localiser, name)
        if samples is not None:
            Recogniser(samples, load_system(name), localiser).prepare()

    @property
    def busy(self) -> bool:
        bench = self.bench
        if self._localisers.preparing or self.demonstration.preparing or self._reader.busy:
            return True
        asked = bench.question is not None and bench.subject is not None
        answered = {name for name, result in bench.live_results.items() if result.question == bench.question}
        waiting = asked and not bench.workers.keys() <= answered | bench.problems.keys()
        return waiting or (self._readout.isActive() and self._sources.feed.state is not State.PLAYING)

    def _reveal_details(self, tab: int) -> None:
        """Show the details when a tab is chosen, unless a lecture has merely reset them to the first tab."""
        self.details_button.setChecked(tab > 0 or self.details.tabs.tabBar().hasFocus())

    def _side_height(self) -> int:
        return self.modes.sizeHint().height() + GAP + self.decisions.minimumSizeHint().height() + _MARGINS

    def _place_details(self) -> None:
        """Put the details in the side column if they fit, else under the picture, toggled by a button."""
        if self.bare:
            return
        fits = self._side_height() + GAP + self.details.minimumSizeHint().height() <= self.height()
        home = self._side_column if fits else self._left
        if home.indexOf(self.details) < 0:
            home.addWidget(self.details, 3 if fits else 0)
        self.details_button.setHidden(fits)
        self.details.setVisible(fits or self.details_button.isChecked())

    def _fit_side(self) -> None:
        across, down = (0.42, 0.85) if self.bare else (0.38, 0.64) if self._presenting else (0.325, 0.56)
        width = min(self.width() * (0.31 if self._with_details else across), self.height() * down)
        self.details.setMinimumWidth(int(self._with_details))  # of three columns, this shrinks first
        self.details.setMaximumWidth(round(width) if self._with_details else self.maximumWidth())
        self.condition_panel.enlarge(round(width / 19) if self._with_details else None)
        self._side.setMaximumWidth(max(round(width), zoom.px(_NARROWEST_SIDE)))
        self.decisions.enlarge(self._side.maximumWidth() / _USUAL_SIDE)
        self._place_details()

    def _take_focus(self) -> None:
        self.setFocus()

    # From the source

    def _show_frame(self, frame: TrackedFrame) -> None:
        if not self._in_front:
            return
        if (cue := self.demonstration.cue(frame)) is not None and self.bench.frame is not frame:
            if not frame.continuous:
                self.bench.set_frame(None)
            self._claim_next(cue.claim)
            self.decisions.claim.setCurrentText(cue.claim)
        self.stage.show_frame(frame)
        self.bench.set_frame(frame)
        self.enrolment.offer(frame)
        self.transport.show_frame(frame)
        self._frame_picture()

    def _follow_source(self) -> None:
        if self._sources.feed.latest is None:
            self.bench.set_frame(None)

    def _frame_picture(self) -> None:
        if self.bench.frame is not None:
            self.view.frame_on(self.bench.frame, self.bench.subject, self.tools.close_up_button.isChecked())

    def _show_demonstration_state(self, preparing: bool) -> None:
        detail = PREPARING if self._localisers.preparing else "They go into a temporary gallery."
        self.stage.show_busy(("Enrolling the sample people", detail) if preparing else None)

    # The question

    def _read_people(self) -> None:
        if self._listed_gallery is not self._galleries.current:
            self._listed_gallery, self._weights, self._owners = self._galleries.current, {}, {}
            self._update_question()
        self._reader.discard()
        self._reader.submit(_people_and_owners, self._galleries.current, done=self._list_people)

    def _list_people(self, listed: tuple[list[Person], dict[int, str]]) -> None:
        people, owners = listed
        claimed_ids = (sample for sample, name in self._owners.items() if name == self._wanted_claim)
        if self._wanted_claim not in owners.values():  # follow a person who was renamed or merged
            self._claim_next(
                next(
                    (owners[sample_id] for sample_id in claimed_ids if sample_id in owners),
                    self._wanted_claim,
                )
            )
        self._owners = owners
        self._weights = {person.name: person.prior for person in people}
        self.decisions.set_names(list(self._weights), self._wanted_claim)
        self._update_question()

    def _claim_next(self, name: str) -> None:
        """Claim this name as soon as it is listed."""
        self._wanted_claim = name

    def _set_mode(self, index: int) -> None:
        self.decisions.set_mode(LiveMode(index))
        self.priors.set_identifying(index == LiveMode.IDENTIFY)
        self._assign_workers()
        self._update_question()

    def _assign_workers(self) -> None:
        self.system_chooser.set_name(self._systems.current)
        if list(self.bench.workers) != self.decisions.systems:
            self.attempts.systems = self.decisions.systems
            self.bench.set_systems(self.decisions.systems)

    def _follow_enrolment(self) -> None:
        if self.enrolment.active:
            self.solidity.challenger.end()
            self._take_focus()
        self._update_question()

    def _after_enrolment(self, name: str) -> None:
        self._claim_next(name)
        gallery, system = self._galleries.current, self._systems.current
        self._checker.submit(enrolment_warnings, gallery, system, self._localisers, name, done=self._warn)

    def _warn(self, sentences: list[str]) -> None:
        if sentences:
            self._notices.notify(" ".join(sentences), "warning", self._notices.link("Open People", "people"))

    def _update_question(self) -> None:
        claim, priors = self.decisions.claim.currentText(), self.priors
        priors.set_person(claim, self._weights.get(claim, 1.0))
        self.trace.tolerance = priors.tolerance
        prior, adapting = priors.claim_prior.value() / 100, self.condition_panel.adapt_switch.isChecked()
        self._systems.assume(Assumptions(prior, priors.tolerance, self.condition_panel.condition, adapting))
        askable = claim in self._weights and not self.enrolment.active
        self.bench.set_question(self._question(claim) if askable else None)

    def _question(self, claim: str) -> Question:
        decisions, identifying = self.decisions, self.decisions.mode is LiveMode.IDENTIFY
        return Question(
            self._galleries.current,
            None if identifying else claim,
            (self.priors.unknown_prior if identifying else self.priors.claim_prior).value() / 100,
            self.priors.tolerance,
            wants_hypotheses=decisions.mode is LiveMode.VERIFY and decisions.raw_switch.isChecked(),
            adapting=self.condition_panel.adapt_switch.isChecked(),
            condition=self.condition_panel.condition,
        )

    # The answer

    def _note_live_result(self, live_result: LiveResult) -> None:
        finding, frame = self.bench.finding(live_result.system, self.bench.subject), self.bench.frame
        if finding is None or finding.answer is None or frame is None:
            return
        run = finding.run, live_result.question.claim
        self.trace.add(live_result.system, run, live_result.time, _log_odds(finding.answer))
        settled = finding.frames >= _FRAMES_OF_AN_ATTEMPT or not frame.continuous
        if isinstance(finding.answer, Verification) and settled:
            cue = self.demonstration.cue(frame)
            if cue is not None and cue.printed:  # neither a true claim nor a false one
                return
            genuine = None if cue is None else cue.person == finding.answer.name
            # A photo is the same attempt however often it is shown.
            face = finding.run if frame.continuous else ("photo", frame.source, frame.index, finding.run[1])
            answer = with_presentation(finding.answer, self.bench.solidity.of(self.bench.subject))
            self.attempts.model.follow(live_result.system, face, answer, genuine, self._portrait)

    def _portrait(self) -> QImage:
        frame, face = self.bench.frame, self.bench.subject
        return portrait(FaceImage.cut(frame.image, face.points)) if frame and face else QImage()

    def _ask_why(self) -> None:
        finding = self.bench.finding(self._systems.current, self.bench.subject)
        if finding is not None and finding.claim is not None:
            self.explanation_wanted.emit(finding.claim)

    def _show_tags(self) -> None:
        bench = self.bench
        faces = bench.frame.faces if bench.frame is not None else ()
        marked = bench.subject if bench.several_faces and self.decisions.mode is LiveMode.IDENTIFY else None
        tags = {}
        for index, face in enumerate(faces):
            finding = bench.finding(self._systems.current, face)
            if finding is not None and finding.answer is not None:
                flat = bench.solidity.is_flat(face)
                tags[index] = tag_of(finding.answer, face is marked, finding.hidden, flat)
        self.view.set_tags(tags)
        self.tools.follow_view()
        self._schedule_readout()

    def _schedule_readout(self) -> None:
        if self._in_front and not self._readout.isActive():
            self._readout.start()

    def _show_readout(self) -> None:
        bench = self.bench
        self.decisions.show_findings(bench, self._waiting_text())
        self.solidity.refresh()
        finding = bench.finding(self._systems.current, bench.subject)
        self.condition_panel.show_answer(finding.answer if finding else None)
        if bench.live_results:
            self.condition_panel.adapt_switch.setEnabled(
                any(result.can_adapt for result in bench.live_results.values())
            )
        self.trace.show_only([system for system in bench.workers if bench.finding(system, bench.subject)])
        if self.enrolment.active or self.solidity.challenger.challenge is not None:
            return
        if (cue := self.demonstration.cue(bench.frame)) is not None:
            scripted = bench.question is not None and bench.question.claim == cue.claim
            self.view.set_caption(cue.caption(scripted))
        else:
            self.view.set_caption(PREPARING.replace("… ", "…\n") if self._localisers.preparing else "")

    def _waiting_text(self) -> str:
        bench, system = self.bench, self._systems.current
        reasons = (
            (self.enrolment.active, "Enrolling…"),
            (self._localisers.preparing, "Preparing…"),
            (bench.frame is None, "Choose a source"),
            (bench.subject is None, "No face in view"),
            (bench.question is None, "Type a name and press Enrol"),
            (system in bench.problems, "This system cannot judge"),
            (bench.finding(system, bench.subject) is not None, "The landmarks fit badly"),
        )
        step = bench.step
        working = f"{step.stage}: {step.done / step.total:.0%}" if step else "Weighing the evidence…"
        return next((words for holds, words in reasons if holds), working)


def _people_and_owners(gallery: Gallery) -> tuple[list[Person], dict[int, str]]:
    """The enrolled people, and each sample's person by sample id. Called on a worker thread."""
    return gallery.people(), {record.id: record.person for record in gallery.records()}


def _log_odds(answer: Verification | Identification) -> float:
    """The log odds of the claim, or in identification those of the most probable person."""
    if isinstance(answer, Verification):
        return answer.log_odds
    best = answer.candidates[0].probability if answer.candidates else 0.0
    return to_log_odds(min(max(best, 1e-9), 1 - 1e-9))
