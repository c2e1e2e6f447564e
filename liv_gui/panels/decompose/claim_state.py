"""Saves in a lecture's step, and restores, the claim that the Live page's "Why?" button has passed on."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from engine.gallery import Gallery, Sample
from engine.recognition.decision import Tolerance
from engine.systems.conditions import Condition
from engine.systems.features import Features
from engine.systems.registry import load_system
from liv_gui.panels.sample_state import enrolled_state, sample_from_state, sample_state
from liv_gui.workers.scoring import LiveClaim, Question

_MOST_FRAMES = 15  # saved from a track; neighbouring frames are alike, so more would add little


def claim_state(claim: LiveClaim | None) -> dict[str, Any] | None:
    if claim is None:
        return None
    question, frames = claim.question, claim.frames[:: len(claim.frames) // _MOST_FRAMES + 1]
    return {
        "name": claim.name,
        "enrolled": enrolled_state(question.gallery, claim.name),
        "frames": [sample_state(Sample(face, occasion=claim.occasion)) for face in frames],
        "prior": 0.5 if question.claim is None else question.prior,
        "tolerance": list(astuple(question.tolerance)),
        "condition": str(question.condition),
    }


def claim_from_state(state: Mapping[str, Any] | None, system_name: str) -> LiveClaim | None:
    """The claim that `claim_state` saved, or None if there was none or it was saved without its faces."""
    if state is None or not state["enrolled"] or not state["frames"]:
        return None
    gallery, name, system = Gallery(), state["name"], load_system(system_name)
    gallery.enrol(name, [sample_from_state(sample) for sample in state["enrolled"]])
    frames = [sample_from_state(sample) for sample in state["frames"]]
    probe = system.summarise(
        Features.joined([system.features(sample.face, sample.occasion) for sample in frames])
    )
    tolerance, condition = Tolerance(*state["tolerance"]), Condition.named(state["condition"])
    question = Question(gallery, name, float(state["prior"]), tolerance, condition=condition)
    faces = tuple(sample.face for sample in frames)
    return LiveClaim(system_name, question, name, probe, faces, frames[0].occasion)
