"""Converts enrolled samples to and from the state that a lecture's step saves."""

from collections.abc import Mapping
from typing import Any

from engine.files.media.occasion import Occasion
from engine.gallery import Gallery, Sample


def enrolled_state(gallery: Gallery, name: str) -> list[dict[str, Any]]:
    return [sample_state(gallery.sample(record.id)) for record in gallery.records(name)]


def sample_state(sample: Sample) -> dict[str, Any]:
    return {
        "face": sample.face,
        "localiser": sample.localiser,
        "corrected": sample.corrected,
        "session": sample.session,
        "occasion": [sample.occasion.source, sample.occasion.time],
    }


def sample_from_state(state: Mapping[str, Any]) -> Sample:
    source, time = state["occasion"]
    return Sample(
        state["face"],
        str(state["localiser"]),
        "a lecture",
        str(state["session"]),
        bool(state["corrected"]),
        occasion=Occasion(str(source), None if time is None else float(time)),
    )
