"""The Live page's keyboard shortcuts. Each action returns a short message for the page to show."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton

from liv_gui.panels.enrolment import GuidedEnrolment
from liv_gui.panels.live.attempts import AttemptsPanel
from liv_gui.panels.live.bench import Bench
from liv_gui.panels.live.condition import ConditionPanel
from liv_gui.panels.live.decisions import DecisionCard, LiveMode
from liv_gui.panels.live.enrolling import Enroller
from liv_gui.panels.live.solidity import SolidityLine
from liv_gui.panels.live.tools import Tools
from liv_gui.panels.live.transport import Transport
from liv_gui.widgets.basics import Segmented
from liv_gui.widgets.keys import KeyMap, source_keys
from liv_gui.workers.feed import Feed


class LiveParts(Protocol):
    """The parts of the Live page that the keys operate."""

    bench: Bench
    modes: Segmented
    decisions: DecisionCard
    attempts: AttemptsPanel
    condition_panel: ConditionPanel
    solidity: SolidityLine
    enroller: Enroller
    enrolment: GuidedEnrolment
    tools: Tools
    transport: Transport


def live_keys(page: LiveParts, feed: Feed) -> KeyMap:
    key, decisions, tools = Qt.Key, page.decisions, page.tools
    return {
        **source_keys(feed),
        key.Key_Up: partial(_step_claim, page, -1),
        key.Key_Down: partial(_step_claim, page, 1),
        key.Key_N: partial(_next_face, page),
        key.Key_E: partial(_begin_name, page),
        key.Key_V: partial(_choose_mode, page, LiveMode.VERIFY),
        key.Key_I: partial(_choose_mode, page, LiveMode.IDENTIFY),
        key.Key_C: partial(_choose_mode, page, LiveMode.COMPARE),
        key.Key_T: partial(page.attempts.label, True),
        key.Key_F: partial(page.attempts.label, False),
        key.Key_K: partial(page.attempts.label, False, attack=True),
        key.Key_H: page.solidity.challenger.toggle,
        key.Key_X: switching(page.solidity.depth_switch, "Depth"),
        key.Key_P: switching(decisions.raw_switch, "Raw posterior"),
        key.Key_A: switching(page.condition_panel.adapt_switch, "Adapt to this room"),
        key.Key_D: page.condition_panel.step,
        key.Key_W: partial(_why, page),
        key.Key_M: switching(tools.mirror, "Mirror cameras"),
        key.Key_L: switching(page.transport.loop_button, "Repeat"),
        key.Key_Z: switching(tools.close_up_button, "Close-up"),
        key.Key_R: switching(tools.record_button, "Recording"),
        key.Key_S: partial(_snapshot, page),
    }


def switching(switch: QAbstractButton | QAction, name: str) -> Callable[[], str]:
    def turn() -> str:
        if not switch.isEnabled():
            return f"{name} is not available now"
        switch.toggle()
        return f"{name}: {'on' if switch.isChecked() else 'off'}"

    return turn


def _step_claim(page: LiveParts, step: int) -> str:
    claim = page.decisions.claim
    if not claim.count():
        return "Nobody is enrolled"
    claim.setCurrentIndex((claim.currentIndex() + step) % claim.count())
    return f"Claims to be {claim.currentText()}"


def _next_face(page: LiveParts) -> str:
    frame, subject = page.bench.frame, page.bench.subject
    if frame is None or subject is None:
        return "No face in view"
    index = (frame.faces.index(subject) + 1) % len(frame.faces)
    page.bench.pick(index)
    return f"Face {index + 1} of {len(frame.faces)}"


def _begin_name(page: LiveParts) -> str:
    if page.enrolment.active:
        return "An enrolment is under way"
    page.enroller.name.setFocus()
    return "Type a name and press Enter"


def _choose_mode(page: LiveParts, mode: LiveMode) -> str:
    page.modes.set_index(mode)
    return page.modes.buttons[mode].text()


def _why(page: LiveParts) -> str:
    page.decisions.why_button.click()
    return "Why?" if page.decisions.why_button.isEnabled() else "There is no verdict to explain"


def _snapshot(page: LiveParts) -> str:
    page.tools.snapshot_button.click()
    return "Snapshot" if page.tools.snapshot_button.isEnabled() else "There is no picture to save"
