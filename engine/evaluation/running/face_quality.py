"""LIV Studio's quality score of each tested face, as score columns for error-versus-discard curves."""

from dataclasses import replace

import numpy as np

from engine.acquisition.cached import Faces
from engine.evaluation.results.result import Result
from engine.files.databases.protocol import Protocol
from engine.files.scores.score_set import OWN_QUALITY, Column
from engine.parallel import map_in_order
from engine.progress import Progress
from engine.vision.quality import Quality

QualityColumns = dict[str, dict[str, Column]]
"""By group, and then by column name."""


def quality_of_trials(protocol: Protocol, faces: Faces, progress: Progress) -> QualityColumns:
    """A template has the mean quality of its faces, and none if it has no face."""
    places = [place for place in range(len(faces)) if place not in faces.failures]
    scores = map_in_order(lambda place: Quality.of(faces[place]).score, places, "Measuring quality", progress)
    quality = {faces.paths[place]: score for place, score in zip(places, scores, strict=True)}
    columns: QualityColumns = {name: {} for name in protocol.groups}
    for name, group in protocol.groups.items():
        sides = zip(("bio_ref_", "probe_"), (group.enrolled, group.probes), group.trial_places(), strict=True)
        for prefix, templates, trials in sides:
            by_template = ([quality[s.path] for s in each.samples if s.path in quality] for each in templates)
            texts = [f"{np.mean(values):.6f}" if values else "" for values in by_template]
            columns[name][prefix + OWN_QUALITY] = Column.of(texts).take(trials)
    return columns


def with_quality(result: Result, columns: QualityColumns) -> Result:
    groups = {
        name: replace(each, columns={**each.columns, **columns[name]}) for name, each in result.groups.items()
    }
    return replace(result, groups=groups)
