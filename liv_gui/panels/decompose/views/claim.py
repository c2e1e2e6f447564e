"""Face A's claim to be B in words: the verdict, which is Live's, and a model's own ratio."""

from collections.abc import Sequence
from typing import cast

from engine.recognition.decision import Verdict
from engine.systems.capabilities import Infers
from engine.systems.conditions import Condition
from engine.systems.contract import Option
from engine.systems.pixels.observation import Observation
from engine.systems.system import System
from engine.vision.face import FaceImage
from liv_gui.panels.decompose.scene import Scene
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
OWN_RATIO_TIP = (
    "How much better this model explains the faces as one person than as two, as a natural logarithm. "
    "It is far too sure, and decides nothing."
)


def live_verdict(scene: Scene, *, brief: bool = False) -> tuple[Verdict, Words]:
    """The one verdict that any view gives, whichever system it draws with."""
    decider, name = scene.decider, system_title(scene.live_system)
    answer = scene.verify(decider)
    if not decider.calibrated:
        return Verdict.UNDECIDED, Words("Undecided", f"Live's system, {name}, is not calibrated.")
    if scene.live_adapts:
        return Verdict.UNDECIDED, Words("Undecided", "Live adapts to the room, so ask Why? there.")
    track, count = scene.a.track(decider), len(scene.b.sessions)
    probe = "A's picture" if track is None else f"{counted(len(track.faces), 'frame')} of A"
    chance, verdict = percent(answer.probability), _VERDICTS[answer.verdict]
    title = f"{verdict}: the probability of one person is {chance}"
    odds = "even odds" if answer.prior == 0.5 else f"a prior of {percent(answer.prior)}"
    told = _CONDITIONS[scene.assumptions.condition]
    text = f"As on Live: {name}, from {odds}{told}, with {probe} and {counted(count, 'sample')} of B."
    if brief:
        title, text = f"On Live: {verdict.lower()}", f"{name} gives {chance} for one person."
    return answer.verdict, Words(title, text, colour=answer.verdict.value, tip=_VERDICT_TIP)


def raw_figure(score: float) -> str:
    return signed(score, 1 if abs(score) >= 1 else 2)


def switched(scene: Scene, option: Option, on: bool) -> System:
    options = scene.system.options
    return scene.system.with_options(options | {option.name} if on else options - {option.name})


def infer_with(scene: Scene, option: Option, face: FaceImage) -> Observation:
    return cast(Infers, switched(scene, option, True).scorer).observe(face)


def reference(scene: Scene) -> tuple[FaceImage, str]:
    """What face A is compared with, and its name."""
    if scene.second:
        return scene.second[0], "face B"
    if len(scene.first) > 1:
        return scene.first[1], "A's next picture"
    return scene.first[0], "the untouched face"


def own_ratios(scene: Scene, cases: Sequence[tuple[str, System, FaceImage]]) -> list[Words]:
    """For each (title, system, face), the system's raw ratio between the face and the reference."""
    other, name = reference(scene)

    def words(title: str, system: System, face: FaceImage, last: bool) -> Words:
        raw = float(system.compare(system.features(other), system.features(face)).raw_llr[0])
        text, colour = f"this model's own log ratio with {name}", "accent" if last else "text"
        return Words(title, text, raw_figure(raw), colour, tip=OWN_RATIO_TIP)

    return [words(*case, last=case is cases[-1]) for case in cases]
