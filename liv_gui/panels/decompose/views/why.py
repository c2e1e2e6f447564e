"""The verdict on a claim, step by step: one from the Live page, or face A's claim to be B."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.explain.claim import ExplainedClaim, explain_claim
from engine.models.ubm.bayesian_network import FEATURES
from engine.recognition.decision import Verification, to_log_odds
from engine.recognition.grounds import RatioTerm
from engine.recognition.recogniser import Recogniser
from engine.systems.capabilities import Generative, HasNetwork
from engine.systems.system import System
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.features.sites import PART_REGIONS, PART_WEIGHTS
from engine.vision.localiser import Localiser
from engine.vision.regions import Region, in_words, outline
from engine.vision.registration import Window, register, transform_points, window_transform
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Diverging, round_limit
from liv_gui.panels.decompose.sheet import Content, Sheet, SheetPicture, Words, picture
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.panels.decompose.views.blocks import block_pictures
from liv_gui.panels.decompose.views.claim import live_verdict
from liv_gui.widgets.basics import button
from liv_gui.widgets.verdict import WORDS
from liv_gui.wording import adding_up, adding_up_to_odds, percent, signed
from liv_gui.workers.scoring import LiveClaim

_WINDOW = Window(420, 420, 126.0, 160.0)
_DISC, _HATCH = 13, 12  # pixels
_MOST_FRAMES = 4  # of a playing track, used for the discs; the verdict uses all its frames
_FEATURE_WEIGHTS = scheme.mean_weights(
    [
        scheme.LEFT_BROW,
        scheme.RIGHT_BROW,
        [scheme.LEFT_PUPIL],
        [scheme.RIGHT_PUPIL],
        [scheme.NOSE_TIP],
        [scheme.MOUTH_CENTRE],
    ]
)
_LEFT_OUT = (250, 200, 80)
_BLOCKS = (
    "These models read the claimant's face in small blocks, and the HMMs give each block a state, in order. "
    "Every block speaks for or against the claim. Calibration tells what the raw ratio is worth."
)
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
        self.compare_button = button("Compare faces A and B instead", partial(self.set_claim, None))
        self.compare_button.setEnabled(False)
        self.tools.append(self.compare_button)

    def set_claim(
        self, claim: LiveClaim | None, localiser: Callable[[], Localiser] = Localiser.shipped
    ) -> None:
        self._live = partial(_of_live, claim, localiser) if claim else None
        self.faces_needed, self.follows_faces = (0, False) if claim else (2, True)
        self.compare_button.setEnabled(claim is not None)
        self.changed.emit()

    def job(self) -> Job[Sheet]:
        return self._live or _of_faces


def _of_live(claim: LiveClaim, localiser: Callable[[], Localiser], inputs: ViewInputs) -> Sheet:
    question, recogniser = claim.question, Recogniser(claim.question.gallery, inputs.system, localiser())
    recogniser.adapting = question.adapting
    prior = 0.5 if question.claim is None else question.prior
    answer = recogniser.verify(claim.name, claim.probe, prior, question.tolerance, question.condition)
    explained = explain_claim(inputs.system, answer, recogniser.faces(claim.name), claim.frames)
    return claim_sheet(inputs.system, explained, (f"{answer.name}, as enrolled", "The face in view"))


def _of_faces(inputs: ViewInputs) -> Sheet:
    system, track = inputs.system, inputs.a.track(inputs.system)
    earlier = () if track is None else track.faces[:-1][:: len(track.faces) // _MOST_FRAMES + 1]
    explained = explain_claim(
        system, inputs.verify(system), inputs.b.sessions[::-1], (*earlier, inputs.first[0])
    )
    on_live = (
        None
        if system is inputs.deciding_system and not inputs.live_adapts
        else live_verdict(inputs, brief=True)[1]
    )
    return claim_sheet(system, explained, ("Face B, enrolled", "Face A, who claims to be B"), on_live)


def claim_sheet(
    system: System, explained: ExplainedClaim, titles: tuple[str, str], on_live: Words | None = None
) -> Sheet:
    """The sheet that explains a claim. `on_live` is the verdict of Live's system, if not this sheet's."""
    grounds, steps = (
        explained.verification.grounds,
        _steps(explained.verification, system if on_live else None),
    )
    remarks = [grounds.condition.sentence] if grounds and grounds.condition else []
    remarks += grounds.sentences if grounds else []
    aside = on_live or (Words("Circumstances", "\n".join(remarks)) if remarks else Words())
    if explained.blocks is not None:
        codes, *maps = block_pictures(explained.blocks)
        enrolled = picture(register(explained.faces[0], _WINDOW), "Enrolled")
        large = [replace(tile, rows=2, columns=2) for tile in maps]
        order = Words(
            "No order", "To the GMM a face is a bag of blocks, so it has no path.", rows=2, columns=2
        )
        top = [enrolled, *large, *[order][: 2 - len(maps)], replace(aside, rows=2)]
        return Sheet(top, [codes], steps, explanation=_BLOCKS)
    parts, scale = explained.parts, None
    if parts is not None and np.isfinite(parts).any():
        scale = Diverging(round_limit(parts[np.isfinite(parts)]), "Share of the raw ratio: against, for")
    faces = [
        _marked(system, face, hidden, parts, scale, title)
        for face, hidden, title in zip(explained.faces, explained.hidden, titles, strict=True)
    ]
    shares = Words("By region", _by_region(system, parts), columns=2)
    return Sheet([*faces, shares], [replace(aside, columns=2)], steps)


def _marked(
    system: System,
    face: FaceImage,
    hidden: tuple[Region, ...],
    parts: Floats | None,
    scale: Diverging | None,
    title: str,
) -> SheetPicture:
    face = FaceImage(face.image, face.points)
    pixels = np.ascontiguousarray(np.atleast_3d(register(face, _WINDOW)) * np.ones(3, np.uint8))
    points, values = (
        transform_points(face.points, window_transform(face, _WINDOW)),
        np.zeros(pixels.shape[:2]),
    )
    _hatch(pixels, [outline(region, points).astype(np.int32) for region in hidden])
    if parts is not None and scale is not None:
        has_network = isinstance(system.scorer, HasNetwork)
        places = ((_FEATURE_WEIGHTS if has_network else PART_WEIGHTS) @ points).round().astype(int).tolist()
        for place, share in zip(places, parts.tolist(), strict=True):
            if np.isfinite(share):
                radius = round(
                    _DISC * (1 + 0.3 * has_network) * (0.45 + 0.55 * min(abs(share) / scale.span, 1))
                )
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


def _by_region(system: System, parts: Floats | None) -> str:
    if parts is None:
        view = "Same or different" if isinstance(system.scorer, Generative) else "Where it looks"
        return f"This system has no named parts. “{view}” maps what it relies on."
    if isinstance(system.scorer, HasNetwork):
        sums = dict(zip(FEATURES, parts.tolist(), strict=True))
    else:
        sums = {region.label: float(parts[region == PART_REGIONS].sum()) for region in Region}
    figures = adding_up(np.nan_to_num([*sums.values()]).tolist())
    return "\n".join(
        f"{name.capitalize()}: {figure if np.isfinite(total) else 'left out'}"
        for (name, total), figure in zip(sums.items(), figures, strict=False)
    )


def _steps(answer: Verification, alone: System | None) -> list[Content | str]:
    """The row from raw ratio to verdict. With a system `alone`, it ends in that system's probability."""
    raw = Words("Raw log ratio", "The model's own, as in the paper.", signed(answer.raw_llr))
    calibration = answer.grounds.condition if answer.grounds else None
    steps = (
        calibration.steps
        if calibration
        else [RatioTerm("Not calibrated", "The raw ratio decides.", answer.llr)]
    )
    prior = RatioTerm("Prior", f"The log odds of {percent(answer.prior)}.", to_log_odds(answer.prior))
    *figures, odds = adding_up_to_odds([step.change for step in (*steps, prior)])
    terms = [Words(step.title, step.reason, x) for step, x in zip((*steps, prior), figures, strict=True)]
    why = f"1 / (1 + e^−x), of the log odds x = {odds}."
    verdict = Words(WORDS[answer.verdict], why, percent(answer.probability), answer.verdict.value)
    if alone is not None:
        verdict = replace(verdict, title=f"{alone.kind} alone", colour="text")
    return [raw, "→", *terms, "→", verdict]
