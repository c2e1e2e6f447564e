"""Face A's claim to be the person of face B, and how it fares with and without a hidden variable."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from engine.arrays import Floats
from engine.explain.claim import even_odds
from engine.recognition.decision import to_probability
from engine.systems.capabilities import Infers
from engine.systems.contract import Option
from engine.systems.features import Features
from engine.systems.pixels.observation import Observation
from engine.systems.system import Enrolled, System, Template
from engine.vision.face import FaceImage
from liv_gui.panels.decompose.sheet import Words
from liv_gui.panels.decompose.view import Scene
from liv_gui.wording import counted, percent, signed

_TIP = "How probable it is that the two show one person, if that was as likely as not before."
_NOBODY = Words("No claim yet", "Choose face B: the person whom face A claims to be.")


class Claim:
    """Enrols face B's pictures once, however many frames follow. Use it on the worker thread."""

    def __init__(self) -> None:
        self._template = lru_cache(maxsize=1)(_enrolled)

    def client(self, scene: Scene) -> Any:
        """What the scorer made of face B, or None."""
        return self._template(scene.system, scene.second).content if scene.second else None

    def even_odds(self, scene: Scene, features: Floats) -> float | None:
        if not scene.second:
            return None
        system = scene.system
        probe = system.with_embedding(features, scene.first[0])
        return even_odds(system, system.stack([self._template(system, scene.second)]), probe)

    def verdict(self, scene: Scene, features: Floats, raw_title: str, raw_tip: str) -> list[Words]:
        """The raw score and the calibrated probability, or what to do to get them."""
        if not scene.second:
            return [_NOBODY]
        system = scene.system
        person = system.stack([self._template(system, scene.second)])
        probe = system.with_embedding(features, scene.first[0])
        scores, even = system.score(person, probe), even_odds_words(system, person, probe)
        enrolled = f"{even} B is enrolled from {counted(len(scene.second), 'picture')}.".strip()
        own = Words(raw_title, enrolled, _raw(float(scores.raw_llr[0])), tip=raw_tip)
        return [own, probability(system, float(scores.llr[0]), "Probability that A is B")]


def probability(system: System, llr: float, title: str, **options: Any) -> Words:
    if not system.calibrated:
        return Words("Not calibrated", "This model has no honest probability to offer.", **options)
    chance = percent(to_probability(llr))
    return Words(title, "Calibrated, from even odds.", chance, "accent", tip=_TIP, **options)


def even_odds_words(system: System, person: Enrolled, probe: Features) -> str:
    even = even_odds(system, person, probe)
    return "" if even is None else f"Even odds lie at {_raw(even)}."


def _raw(score: float) -> str:
    return signed(score, 1 if abs(score) >= 1 else 2)


def _enrolled(system: System, faces: tuple[FaceImage, ...]) -> Template:
    return system.enrol(Features.joined([*map(system.features, faces)]))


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


def verdicts(scene: Scene, cases: Sequence[tuple[str, System, FaceImage]], **options: Any) -> list[Words]:
    """For each (title, system, face), how sure the system is that the face is the reference's person."""
    other, name = reference(scene)

    def words(title: str, system: System, face: FaceImage, last: bool) -> Words:
        llr = float(system.compare(system.features(other), system.features(face)).llr[0])
        colour = "accent" if last else "text"
        if not system.calibrated:
            return Words(title, f"raw log ratio with {name}", signed(llr), colour, **options)
        chance = percent(to_probability(llr))
        return Words(title, f"chance of a match with {name}", chance, colour, tip=_TIP, **options)

    return [words(*case, last=case is cases[-1]) for case in cases]
