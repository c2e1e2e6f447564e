"""The card that gives the answer: to a claim, to "who is this?", or from several systems at once."""

from enum import IntEnum
from functools import partial

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QListView, QVBoxLayout, QWidget

from engine.errors import InputError
from engine.files.old_names import present_system
from engine.recognition.decision import Identification, Verdict, Verification
from engine.recognition.grounds import Grounds
from engine.vision.regions import Region
from liv_gui.palette import DARK, system_colour
from liv_gui.panels.live.bench import Bench
from liv_gui.panels.live.portrait import SIDE, ClaimedPortrait
from liv_gui.panels.live.solidity import unless_flat
from liv_gui.state import Galleries, Preferences, Systems
from liv_gui.state.systems import system_title
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.bars import Bar, Bars
from liv_gui.widgets.basics import (
    CardFrame,
    ElidedLabel,
    button,
    column,
    holder,
    label,
    named,
    row,
    set_tip,
    switch,
)
from liv_gui.widgets.control_state import Control, keyed, left_out
from liv_gui.widgets.gauge import Gauge
from liv_gui.widgets.menu_button import menu_button
from liv_gui.widgets.overlay import Tag
from liv_gui.widgets.system_list import SystemList, SystemMenu
from liv_gui.widgets.verdict import WORDS, VerdictBar, verdict_colour
from liv_gui.wording import percent
from liv_gui.workers.scoring import Finding

STRANGER = "A stranger"
MOST_COMPARED = 6  # bars that fit the card at 1280x720
_FIRST_COMPARED = ("liv-landmarks", "liv-plda", "bnface", "eigenfaces")
_LISTED_CANDIDATES = 4  # with the stranger, they fill the card


class LiveMode(IntEnum):
    VERIFY = 0
    IDENTIFY = 1
    COMPARE = 2


def headline(identification: Identification) -> str:
    if identification.verdict is Verdict.REJECT:
        return STRANGER
    if identification.name is None:
        return "Undecided"
    return (
        identification.name if identification.verdict is Verdict.ACCEPT else f"Perhaps {identification.name}"
    )


def tag_of(
    answer: Verification | Identification, marked: bool, hidden: tuple[Region, ...] = (), flat: bool = False
) -> Tag:
    """The label drawn at a face. Of several identified faces, the one that the card shows is `marked`."""
    if isinstance(answer, Verification):
        claimed = {Verdict.ACCEPT: "{}", Verdict.REJECT: "Not {}", Verdict.UNDECIDED: "{}?"}[answer.verdict]
        text = claimed.format(answer.name)
    else:
        text = headline(answer) + (f" · {percent(answer.candidates[0].probability)}" if answer.name else "")
    text, verdict = unless_flat(text, answer.verdict, answer.name, flat)
    return Tag(f"● {text}" if marked else text, verdict_colour(verdict, DARK), hidden)


class DecisionCard(CardFrame):
    compared_changed = Signal()

    def __init__(self, galleries: Galleries, systems: Systems, preferences: Preferences) -> None:
        super().__init__()
        self._systems, self._preferences = systems, preferences
        self.mode = LiveMode.VERIFY
        self._others = [*map(present_system, preferences.names("compared systems", _FIRST_COMPARED))]
        self.portrait = ClaimedPortrait(galleries)
        self._names = QStringListModel(self)
        self.claim = left_out(self._claim_box())
        self._claim_row = holder(
            row(self.portrait, column(label("Claims to be", "muted"), self.claim, gap=2), gap=12)
        )
        self.gauge, self.verdict, self.bars = Gauge(), VerdictBar(), Bars("Probabilities")
        set_tip(
            self.gauge,
            "The probability that the claim is true, given the face and your prior. It is calibrated: of the "
            "claims that get 90%, about nine in ten should be true. The colours mark the three verdicts.",
        )
        self.raw_switch = switch(
            "Raw posterior",
            tip="Also show the paper's posterior (Equation 6 of Prince et al.) as the model gives it, before "
            "calibration. It is far too sure of itself. (P)",
        )
        keyed(self.raw_switch, "raw_posterior")
        self.assumption, self.quality_note = ElidedLabel(role="caption"), label(role="caption", wrap=True)
        self._grounds = holder(column(self.assumption, self.quality_note, gap=0))
        self.raw_figures = _RawFigures()
        self._which_face = label("These are for the face marked ●. Click another.", "caption")
        self.systems_button = menu_button("Systems", None)
        self.systems_menu = SystemMenu(self, SystemList(systems, several=True))
        self.systems_menu.list.ticked.connect(self._tick)
        self.systems_button.setMenu(self.systems_menu)
        set_tip(self.systems_button, "Choose the systems to compare")
        self.systems_menu.aboutToShow.connect(self._list_systems)
        self.why_button = button("Why?")
        set_tip(self.why_button, "Take this very verdict apart, on the Decompose page (W)")
        readouts = (self.gauge, self.verdict, self.bars, self._grounds, self._which_face, self.raw_figures)
        switches = row(self.raw_switch, self.systems_button, None, self.why_button, gap=4)
        self.switches = named(holder(switches), "Raw posterior, systems and Why?")
        self.body.addLayout(column(self._claim_row, *readouts, self.switches, gap=8))
        self.raw_switch.toggled.connect(self._arrange)
        self.claim.currentTextChanged.connect(self.portrait.show_person)
        self._arrange()

    @property
    def systems(self) -> list[str]:
        """The names of the systems that score in the current mode, the chosen one first."""
        usable = [choice.name for choice in self._systems.choices if choice.remedy is None]
        others = [name for name in self._others if name in usable]
        chosen = [self._systems.current, *(others if self.mode is LiveMode.COMPARE else ())]
        return list(dict.fromkeys(chosen))[:MOST_COMPARED]

    def own_controls(self) -> dict[str, Control]:
        def claim(name: str | None) -> None:
            if name is not None and name not in self._names.stringList():
                raise InputError(f"{name} is not enrolled here.")
            self.claim.setCurrentText(name or self.claim.currentText())

        def compare(titles: list[str]) -> None:
            usable = {choice.title: choice.name for choice in self._systems.choices if choice.remedy is None}
            self._others = [usable[title] for title in titles if title in usable]
            self.compared_changed.emit()
            if unusable := [title for title in titles if title not in usable]:
                raise InputError(f"{', '.join(unusable)} cannot be used here.")

        return {
            "compared_systems": Control(lambda: [system_title(name) for name in self._others], compare),
            "claimed_name": Control(
                lambda: self.claim.currentText() or None, claim, resets=False, fleeting=True
            ),
        }

    def add_under_verdict(self, line: QWidget) -> None:
        (layout,) = self.body.findChildren(QVBoxLayout, options=Qt.FindChildOption.FindDirectChildrenOnly)
        layout.insertWidget(layout.indexOf(self.verdict) + 1, line)

    def set_mode(self, mode: LiveMode) -> None:
        self.mode = mode
        self._arrange()

    def enlarge(self, scale: float) -> None:
        """Scale the claimed name and its portrait, to match the readouts below them."""
        self._claim_row.setStyleSheet(
            f"QComboBox {{ font-size: {19 * scale:.0f}px; font-weight: 600 }} "
            f"QLabel, QListView {{ font-size: {15 * scale:.0f}px; font-weight: 400 }}"
        )
        self.portrait.setFixedSize(round(SIDE * scale), round(SIDE * scale))

    def set_names(self, names: list[str], claim: str) -> None:
        """List the enrolled people, and select `claim` if it is among them."""
        with QSignalBlocker(self.claim):
            if names != self._names.stringList():
                self._names.setStringList(names)
            self.claim.setCurrentIndex(names.index(claim) if claim in names else 0 if names else -1)
        self.claim.setEnabled(bool(names))
        self.portrait.show_person(self.claim.currentText())

    def show_findings(self, bench: Bench, waiting: str) -> None:
        """Show the latest results, or the text `waiting` while there is none."""
        system = self._systems.current
        finding = bench.finding(system, bench.subject)
        answer = finding.answer if finding is not None else None
        self._which_face.setVisible(isinstance(answer, Identification) and bench.several_faces)
        self.why_button.setEnabled(finding is not None and finding.claim is not None)
        self._show_grounds(answer.grounds if answer else None)
        if self.mode is LiveMode.COMPARE:
            self.bars.show_bars([self._system_bar(bench, name) for name in bench.workers])
            self.verdict.setVisible(not any(bench.finding(name, bench.subject) for name in bench.workers))
        flat = bench.solidity.is_flat(bench.subject)
        if isinstance(answer, Identification):
            self.verdict.show_verdict(*unless_flat(headline(answer), answer.verdict, answer.name, flat))
            self.bars.show_bars(_candidate_bars(answer))
            return
        if self.mode is LiveMode.IDENTIFY:
            self.bars.show_bars([])
        if bench.question is not None:
            self.gauge.tolerance = bench.question.tolerance
        uncalibrated = system in bench.live_results and not bench.live_results[system].calibrated
        self.gauge.caption = "uncalibrated: too sure" if uncalibrated else "that the claim is true"
        self.gauge.show_verification(answer)
        shown = answer and unless_flat(WORDS[answer.verdict], answer.verdict, None, flat)
        self.verdict.show_verdict(*(shown or (waiting, None)))
        if self.raw_figures.isVisible():
            self.raw_figures.show_finding(finding)

    def _show_grounds(self, grounds: Grounds | None) -> None:
        texts = [
            grounds.condition.sentence if grounds and grounds.condition else "",
            " ".join(grounds.sentences if grounds else ()),
        ]
        for line, text in zip((self.assumption, self.quality_note), texts, strict=True):
            if text != line.text():
                line.setText(text)
                set_tip(line, text)

    def _system_bar(self, bench: Bench, system: str) -> Bar:
        finding = bench.finding(system, bench.subject)
        title = system_title(system)
        colour = system_colour(system)
        if finding is None or not isinstance(finding.answer, Verification):
            return Bar(title, None, colour, note="failed" if system in bench.problems else " ")
        rate = (
            bench.workers[system].meter.rate if bench.frame is not None and bench.frame.continuous else None
        )
        note = " " if rate is None else f"{rate:.{int(rate < 10)}f} a second"
        note = note if bench.live_results[system].calibrated else "uncalibrated"
        if finding.answer.verdict is Verdict.ACCEPT and bench.solidity.is_flat(bench.subject):
            return Bar(title, finding.answer.probability, colour, note="flat picture")
        return Bar(title, finding.answer.probability, colour, finding.answer.verdict, note)

    def _claim_box(self) -> QComboBox:
        box = QComboBox(placeholderText="Nobody is enrolled", maxVisibleItems=14, minimumContentsLength=8)
        box.setView(QListView(uniformItemSizes=True))
        box.setModel(self._names)
        box.setAccessibleName("Claimed name")
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        set_tip(box, "Who the face in view claims to be (Up and Down change it)")
        return box

    def _arrange(self) -> None:
        verifying = self.mode is LiveMode.VERIFY
        self.gauge.shows_raw = self.raw_switch.isChecked()
        wanted: dict[QWidget, bool] = {
            self._claim_row: self.mode is not LiveMode.IDENTIFY,
            self.gauge: verifying,
            self.verdict: self.mode is not LiveMode.COMPARE,
            self._grounds: self.mode is not LiveMode.COMPARE,
            self._which_face: False,
            self.bars: not verifying,
            self.raw_switch: verifying,
            self.raw_figures: verifying and self.raw_switch.isChecked(),
            self.systems_button: self.mode is LiveMode.COMPARE,
        }
        # Hide first: the window would grow to hold the old parts and the new, and never shrink back.
        for part in sorted(wanted, key=wanted.__getitem__):
            part.setVisible(wanted[part])
        set_tip(
            self.bars,
            "Each system's probability that the claim is true, and how many decisions it makes a second."
            if self.mode is LiveMode.COMPARE
            else "How probable each person is. Everybody enrolled and a stranger add up to 100%.",
        )

    def _list_systems(self) -> None:
        self.systems_menu.list.show_ticks(self.systems, fixed=self._systems.current, most=MOST_COMPARED)

    def _tick(self, system: str, included: bool) -> None:
        self.compare(system, included)
        self._list_systems()

    def compare(self, system: str, included: bool) -> None:
        if included and not self._systems.check(system, partial(self.compare, system, True)):
            return
        self._others = [name for name in self.systems if name != system] + ([system] if included else [])
        self._preferences.set("compared systems", self._others)
        self.compared_changed.emit()


def _candidate_bars(identification: Identification) -> list[Bar]:
    colours = theme.colours()
    listed = identification.candidates[:_LISTED_CANDIDATES]
    bars = [Bar(candidate.name, candidate.probability, colours.accent) for candidate in listed]
    return [*bars, Bar(STRANGER, identification.unknown, colours.muted)]


class _RawFigures(QWidget):
    """The uncalibrated posterior, and the two evidences whose ratio it comes from."""

    _COLUMNS = (
        (
            "▲ Raw posterior",
            "The model's own probability for the claim, before calibration: the triangle on the dial.",
        ),
        ("ln p(same)", "The log evidence that the enrolled faces and this frame show one person."),
        (
            "ln p(different)",
            "The log evidence that they show two people. Systems without a likelihood have none.",
        ),
    )

    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        self.values: list[QLabel] = []
        for index, (title, tip) in enumerate(self._COLUMNS):
            self.values.append(label("–", "heading", tip=tip))
            zoom.sized(self.values[-1].setMinimumWidth, 90)
            grid.addWidget(label(title, "caption", tip=tip), 0, index, Qt.AlignmentFlag.AlignLeft)
            grid.addWidget(self.values[-1], 1, index)
            grid.setColumnStretch(index, 1)

    def show_finding(self, finding: Finding | None) -> None:
        texts = ["–", "–", "–"]
        if finding is not None and isinstance(finding.answer, Verification):
            texts[0] = percent(finding.answer.raw_probability)
            if finding.hypotheses is not None:
                texts[1:] = [f"{value:,.1f}".replace("-", "−") for value in finding.hypotheses]
        for value, text in zip(self.values, texts, strict=True):
            value.setText(text)
