"""A claim that Why? has brought from the Live page, as a lecture's step keeps it."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from engine.gallery import Gallery, Sample
from engine.recognition.decision import Tolerance
from engine.systems.conditions import Condition
from engine.systems.features import Features
from engine.systems.registry import load_system
from liv_gui.panels.sample_state import kept_sample, kept_samples, sample_of
from liv_gui.workers.scoring import LiveClaim, Question

_MOST_FRAMES = 15  # of a track, whose neighbouring frames are alike


def kept_claim(claim: LiveClaim | None) -> dict[str, Any] | None:
    if claim is None:
        return None
    asked, frames = claim.question, claim.frames[:: len(claim.frames) // _MOST_FRAMES + 1]
    return {
        "name": claim.name,
        "enrolled": kept_samples(asked.gallery, claim.name),
        "frames": [kept_sample(Sample(face, occasion=claim.occasion)) for face in frames],
        "prior": 0.5 if asked.claim is None else asked.prior,
        "tolerance": list(astuple(asked.tolerance)),
        "condition": str(asked.condition),
    }


def claim_of(kept: Mapping[str, Any] | None, system_name: str) -> LiveClaim | None:
    """None if the lecture was saved without its faces."""
    if kept is None or not kept["enrolled"] or not kept["frames"]:
        return None
    gallery, name, system = Gallery(), kept["name"], load_system(system_name)
    gallery.enrol(name, [sample_of(each) for each in kept["enrolled"]])
    frames = [sample_of(each) for each in kept["frames"]]
    probe = system.summarise(Features.joined([system.features(each.face, each.occasion) for each in frames]))
    tolerance, condition = Tolerance(*kept["tolerance"]), Condition.named(kept["condition"])
    question = Question(gallery, name, float(kept["prior"]), tolerance, condition=condition)
    faces = tuple(each.face for each in frames)
    return LiveClaim(system_name, question, name, probe, faces, frames[0].occasion)
