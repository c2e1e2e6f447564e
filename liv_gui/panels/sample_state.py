"""Enrolled samples as a lecture's step keeps them."""

from collections.abc import Mapping
from typing import Any

from engine.files.media.occasion import Occasion
from engine.gallery import Gallery, Sample


def kept_samples(gallery: Gallery, name: str) -> list[dict[str, Any]]:
    return [kept_sample(gallery.sample(record.id)) for record in gallery.records(name)]


def kept_sample(sample: Sample) -> dict[str, Any]:
    return {
        "face": sample.face,
        "localiser": sample.localiser,
        "corrected": sample.corrected,
        "session": sample.session,
        "occasion": [sample.occasion.source, sample.occasion.time],
    }


def sample_of(kept: Mapping[str, Any]) -> Sample:
    source, time = kept["occasion"]
    return Sample(
        kept["face"],
        str(kept["localiser"]),
        "a lecture",
        str(kept["session"]),
        bool(kept["corrected"]),
        occasion=Occasion(str(source), None if time is None else float(time)),
    )
