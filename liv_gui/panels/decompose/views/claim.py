"""Text that several views share on face A's claim to be B: Live's verdict, and raw log ratios."""

from collections.abc import Sequence
from typing import cast

from engine.recognition.decision import Verdict
from engine.systems.capabilities import Infers
from engine.systems.conditions import Condition
from engine.systems.contract import Option
from engine.systems.pixels.observation import Observation
from engine.systems.system import System
from engine.vision.face import FaceImage
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.sheet import Words
from liv_gui.state.systems import system_title
from liv_gui.wording import counted, percent, signed

_VERDICTS = {
    Verdict.ACCEPT: "Same person",
    Verdict.REJECT: "Different people",
    Verdict.UNDECIDED: "Undecided",
}
_CONDITIONS = {Condition.AUTO: "", Condition.SAME: ", in one room", Condition.DIFFERENT: ", on another day"}
_VERDICT_TIP = (
    "What Live would say if face B were enrolled and face A claimed the name, with its present prior, "
    "tolerances and condition."
)
RAW_RATIO_TIP = (
    "How much better this model explains the faces as one person than as two, as a natural logarithm. "
    "It is far too sure, and decides nothing."
)


def live_verdict(inputs: ViewInputs, *, brief: bool = False) -> tuple[Verdict, Words]:
    """The verdict of Live's system, which every view reports, whichever system the view draws with."""
    deciding_system, name = inputs.deciding_system, system_title(inputs.live_system)
    answer = inputs.verify(deciding_system)
    if not deciding_system.calibrated:
        return Verdict.UNDECIDED, Words("Undecided", f"Live's system, {name}, is not calibrated.")
    if inputs.live_adapts:
        return Verdict.UNDECIDED, Words("Undecided", "Live adapts to the room, so ask Why? there.")
    track, count = inputs.a.track(deciding_system), len(inputs.b.sessions)
    probe = "A's picture" if track is None else f"{counted(len(track.faces), 'frame')} of A"
    probability, verdict = percent(answer.probability), _VERDICTS[answer.verdict]
    title = f"{verdict}: the probability of one person is {probability}"
    odds = "even odds" if answer.prior == 0.5 else f"a prior of {percent(answer.prior)}"
    condition = _CONDITIONS[inputs.assumptions.condition]
    text = f"As on Live: {name}, from {odds}{condition}, with {probe} and {counted(count, 'sample')} of B."
    if brief:
        title, text = f"On Live: {verdict.lower()}", f"{name} gives {probability} for one person."
    return answer.verdict, Words(title, text, colour=answer.verdict.value, tip=_VERDICT_TIP)


def raw_figure(score: float) -> str:
    return signed(score, 1 if abs(score) >= 1 else 2)


def system_with_option(inputs: ViewInputs, option: Option, on: bool) -> System:
    options = inputs.system.options
    return inputs.system.with_options(options | {option.name} if on else options - {option.name})


def infer_with(inputs: ViewInputs, option: Option, face: FaceImage) -> Observation:
    return cast(Infers, system_with_option(inputs, option, True).scorer).observe(face)


def reference(inputs: ViewInputs) -> tuple[FaceImage, str]:
    """The face that A is compared with, and its caption: B, else A's next picture, else A itself."""
    if inputs.second:
        return inputs.second[0], "face B"
    if len(inputs.first) > 1:
        return inputs.first[1], "A's next picture"
    return inputs.first[0], "the untouched face"


def raw_ratios(inputs: ViewInputs, cases: Sequence[tuple[str, System, FaceImage]]) -> list[Words]:
    """For each (title, system, face), the system's raw ratio between the face and the reference."""
    other, name = reference(inputs)

    def words(title: str, system: System, face: FaceImage, last: bool) -> Words:
        raw = float(system.compare(system.features(other), system.features(face)).raw_llr[0])
        text, colour = f"this model's own log ratio with {name}", "accent" if last else "text"
        return Words(title, text, raw_figure(raw), colour, tip=RAW_RATIO_TIP)

    return [words(*case, last=case is cases[-1]) for case in cases]
