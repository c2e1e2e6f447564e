"""The verdict on a claim, step by step: one from the Live page, or face A's claim to be B."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.explain.claim import ExplainedClaim, explain_claim
from engine.recognition.decision import Verification, to_log_odds
from engine.recognition.grounds import Step, grounds_of
from engine.recognition.recogniser import Recogniser
from engine.systems.conditions import Condition
from engine.systems.features import Features
from engine.vision.face import FaceImage
from engine.vision.features.sites import PART_REGIONS, PART_WEIGHTS
from engine.vision.localiser import Localiser
from engine.vision.regions import Region, in_words, outline
from engine.vision.registration import Window, register, transform_points, window_transform
from liv_gui.panels.decompose.scales import Diverging, round_limit
from liv_gui.panels.decompose.sheet import Content, Sheet, SheetPicture, Words
from liv_gui.panels.decompose.view import Job, Scene, SheetView
from liv_gui.widgets.basics import button
from liv_gui.widgets.verdict import WORDS
from liv_gui.wording import adding_up, percent, signed
from liv_gui.workers.scoring import LiveClaim

_WINDOW = Window(420, 420, 126.0, 160.0)
_DISC, _HATCH = 13, 12  # pixels
_LEFT_OUT = (250, 200, 80)
_PARTS_TIP = (
    "Each disc is one part's share of the raw ratio, the same on both faces. Blue speaks for one person "
    "and orange against. Hatched regions are covered, and were left out."
)


class WhyView(SheetView):
    explanation = (
        "Each part of the faces speaks for or against the claim, and together they give the raw ratio. "
        "Calibration tells what that is worth in steps, which add up with your prior to the log odds."
    )
    faces_needed = 2

    def __init__(self) -> None:
        super().__init__()
        self._live: Job[Sheet] | None = None
        self.own_faces = button("Compare faces A and B instead", partial(self.set_claim, None))
        self.own_faces.setEnabled(False)
        self.tools.append(self.own_faces)

    def set_claim(
        self, claim: LiveClaim | None, localiser: Callable[[], Localiser] = Localiser.shipped
    ) -> None:
        self._live = partial(_of_live, claim, localiser) if claim else None
        self.faces_needed, self.follows_faces = (0, False) if claim else (2, True)
        self.own_faces.setEnabled(claim is not None)
        self.changed.emit()

    def job(self) -> Job[Sheet]:
        return self._live or _of_faces


def _of_live(claim: LiveClaim, localiser: Callable[[], Localiser], scene: Scene) -> Sheet:
    asked, recogniser = claim.question, Recogniser(claim.question.gallery, scene.system, localiser())
    recogniser.adapting = asked.adapting
    prior = 0.5 if asked.claim is None else asked.prior
    answer = recogniser.verify(claim.name, claim.probe, prior, asked.tolerance, asked.condition)
    found = explain_claim(scene.system, answer, recogniser.faces(claim.name), claim.frames)
    return claim_sheet(found, f"{answer.name}, as enrolled", "The face in view")


def _of_faces(scene: Scene) -> Sheet:
    system = scene.system
    enrolled, probe = (
        Features.joined([*map(system.features, scene.second)]),
        system.features(scene.first[0]),
    )
    scores = system.compare(enrolled, probe)
    grounds = grounds_of(system, enrolled, probe, scores, Condition.AUTO)
    answer = Verification("B", float(scores.llr[0]), float(scores.raw_llr[0]), grounds=grounds)
    found = explain_claim(system, answer, [[face] for face in scene.second[::-1]], scene.first[:1])
    return claim_sheet(found, "Face B, enrolled", "Face A, who claims to be B")


def claim_sheet(found: ExplainedClaim, enrolled: str, claimant: str) -> Sheet:
    parts, grounds = found.parts, found.verification.grounds
    scale = None
    if parts is not None and np.isfinite(parts).any():
        scale = Diverging(round_limit(parts[np.isfinite(parts)]), "Share of the raw ratio: against, for")
    faces = [
        _marked(face, hidden, parts, scale, title)
        for face, hidden, title in zip(found.faces, found.hidden, (enrolled, claimant), strict=True)
    ]
    remarks = [grounds.condition.sentence] if grounds and grounds.condition else []
    remarks += grounds.sentences if grounds else []
    top = [
        *faces,
        Words("By region", _by_region(parts)),
        Words("Circumstances", "\n".join(remarks)) if remarks else None,
    ]
    return Sheet(top[:3], [top[3]], _steps(found.verification))


def _marked(
    face: FaceImage, hidden: tuple[Region, ...], parts: Floats | None, scale: Diverging | None, title: str
) -> SheetPicture:
    face = FaceImage(face.image, face.points)
    pixels = np.ascontiguousarray(np.atleast_3d(register(face, _WINDOW)) * np.ones(3, np.uint8))
    points, values = (
        transform_points(face.points, window_transform(face, _WINDOW)),
        np.zeros(pixels.shape[:2]),
    )
    _hatch(pixels, [outline(region, points).astype(np.int32) for region in hidden])
    if parts is not None and scale is not None:
        for place, share in zip(
            (PART_WEIGHTS @ points).round().astype(int).tolist(), parts.tolist(), strict=True
        ):
            if np.isfinite(share):
                radius = round(_DISC * (0.45 + 0.55 * min(abs(share) / scale.span, 1)))
                cv2.circle(pixels, place, radius + 1, (20, 20, 20), -1, cv2.LINE_AA)
                cv2.circle(pixels, place, radius, scale.paint(np.array(share)).tolist(), -1, cv2.LINE_AA)
                cv2.circle(values, place, radius, share, -1)
    note = f"Left out: {in_words(hidden)}" if hidden else " "
    return SheetPicture(
        pixels,
        values if scale else pixels.astype(float),
        title,
        note,
        scale,
        tip=_PARTS_TIP * bool(scale),
        rows=2,
        columns=2,
    )


def _hatch(pixels: Pixels, outlines: list[np.ndarray]) -> None:
    inside = np.zeros(pixels.shape[:2], np.uint8)
    for corners in outlines:
        cv2.fillPoly(inside, [corners], 1)
    pixels[(inside > 0) & (np.indices(inside.shape).sum(axis=0) % _HATCH < 2)] = _LEFT_OUT


def _by_region(parts: Floats | None) -> str:
    if parts is None:
        return "This system scores the face as a whole. Where it looks shows what it relies on."
    sums = {region: float(parts[region == PART_REGIONS].sum()) for region in Region}
    return "\n".join(
        f"{region.label.capitalize()}: {signed(total) if np.isfinite(total) else 'left out'}"
        for region, total in sums.items()
    )


def _steps(answer: Verification) -> list[Content | str]:
    raw = Words("Raw log ratio", "The model's own, as in the paper.", signed(answer.raw_llr))
    by = answer.grounds.condition if answer.grounds else None
    steps = by.steps if by else [Step("Not calibrated", "The raw ratio decides.", answer.llr)]
    prior = Step("Prior", f"The log odds of {percent(answer.prior)}.", to_log_odds(answer.prior))
    *figures, odds = adding_up([step.change for step in (*steps, prior)], 2)
    terms = [Words(step.title, step.reason, x) for step, x in zip((*steps, prior), figures, strict=True)]
    why = f"1 / (1 + e^−x), of the log odds x = {odds}."
    verdict = Words(WORDS[answer.verdict], why, percent(answer.probability), answer.verdict.value)
    return [raw, "→", *terms, "=", verdict]
