"""One system's scores on a protocol: the same calls that `verify` makes, for every trial."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.acquisition.cached import AUTOMATIC, Faces, acquire, require_some
from engine.acquisition.localisation import Localisation
from engine.arrays import Floats, Integers
from engine.files.cache import Cache, digest
from engine.files.databases.protocol import Group, ListedTemplate, Protocol
from engine.files.media.occasion import UNKNOWN_OCCASION, picture_occasion
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, Column, ScoreSet
from engine.parallel import map_in_order
from engine.progress import Progress, silent
from engine.systems.conditions import Condition
from engine.systems.features import Features
from engine.systems.system import StackedTemplates, System, Template
from engine.vision.face import FaceImage

Alteration = Callable[[FaceImage], FaceImage]
_CHECKPOINT_SECONDS = 0.02  # a faster comparison is cheaper to repeat than to store


def score_protocol(
    system: System,
    protocol: Protocol,
    localisation: Localisation = AUTOMATIC,
    *,
    condition: Condition = Condition.AUTO,
    alter_probe: Alteration | None = None,
    progress: Progress = silent,
    checkpoints: Cache | None = None,
) -> dict[str, ScoreSet]:
    """The scores of each group. A trial scores NaN if either side gave no face.

    `alter_probe` changes each probe face, for instance to occlude it; several threads call it at once.
    Slow comparisons are kept in `checkpoints`, so that a cancelled run resumes.
    """
    faces = acquire_tested(protocol, localisation, progress)
    places = {path: place for place, path in enumerate(faces.paths)}
    scorer = _GroupScorer(
        system, faces, places, Cache.named("descriptions"), condition, alter_probe, checkpoints
    )
    return {name: scorer.score(name, group, progress) for name, group in protocol.groups.items()}


def unscored(group: Group) -> ScoreSet:
    """A group's trials with all their columns, before any has a score."""
    claimed, probes = group.trial_places()
    return _score_set(group, claimed, probes, np.full(len(claimed), np.nan))


def acquire_tested(protocol: Protocol, localisation: Localisation, progress: Progress) -> Faces:
    """The faces of every picture in dev and eval."""
    paths = dict.fromkeys(sample.path for group in protocol.groups.values() for sample in group.samples)
    faces = acquire(list(paths), localisation, progress)
    require_some(faces)
    return faces


@dataclass(frozen=True)
class _GroupScorer:
    system: System
    faces: Faces
    places: dict[Path, int]
    features: Cache
    condition: Condition
    alter_probe: Alteration | None
    checkpoints: Cache | None

    def score(self, name: str, group: Group, progress: Progress) -> ScoreSet:
        enrolments = map_in_order(
            self._enrol, group.enrolled, f"{self.system.name}: enrolling {name}", progress
        )
        models = {place: enrolment for place, enrolment in enumerate(enrolments) if enrolment is not None}
        claimed, probes = group.trial_places()
        rows = _rows_by_probe(probes, np.isin(claimed, list(models)))
        everyone = self._stacked(list(models.values())) if group.pairs is None and models else None

        def compare(probe: int) -> Floats:
            people = everyone or self._stacked([models[place] for place in claimed[rows[probe]].tolist()])
            scores = self._compare(*people, group.probes[probe])
            # If each pair occurs once, a probe meets only the templates before it.
            return scores[: len(rows[probe])]

        scores = np.full(len(claimed), np.nan)
        results = map_in_order(compare, list(rows), f"{self.system.name}: scoring {name}", progress)
        for trials, result in zip(rows.values(), results, strict=True):
            scores[trials] = result
        return _score_set(group, claimed, probes, scores)

    def _template_features(
        self, template: ListedTemplate, alter: Alteration | None = None
    ) -> Features | None:
        """A row for each medium. Its pictures are pooled as the system pools the frames of a clip."""
        rows = []
        for medium in template.media:
            faces = [(self.faces[self.places[sample.path]], sample.path) for sample in medium]
            features = [
                self._features_of(alter(face) if alter else face, path)
                for face, path in faces
                if face is not None
            ]
            rows += [self.system.summarise(Features.joined(features))] if features else []
        return Features.joined(rows) if rows else None

    def _features_of(self, face: FaceImage, path: Path) -> Features:
        occasion = picture_occasion(path) if self.system.knows_conditions else UNKNOWN_OCCASION
        key = digest(self.system.fingerprint, face.image, face.points, face.aligned, face.hidden, occasion)
        entry = self.features.get(key)
        if entry is None:
            entry = {"description": self.system.describe(face, occasion)}
            self.features.put(key, entry)
        return Features.of(entry["description"])

    def _enrol(self, template: ListedTemplate) -> tuple[Template, str] | None:
        rows = self._template_features(template)
        return None if rows is None else (self.system.enrol(rows), digest(rows.packed()))

    def _stacked(self, models: Sequence[tuple[Template, str]]) -> tuple[StackedTemplates, str]:
        return self.system.stack([model for model, _ in models]), digest([key for _, key in models])

    def _compare(self, people: StackedTemplates, people_key: str, probe: ListedTemplate) -> Floats:
        rows = self._template_features(probe, self.alter_probe)
        if rows is None:
            return np.array([np.nan])
        if self.checkpoints is None:
            return self.system.score(people, rows, self.condition).llr
        key = digest(
            self.system.fingerprint, self.system.model.extras, people_key, rows.packed(), self.condition
        )
        if checkpoint := self.checkpoints.get(key):
            return checkpoint["scores"]
        start = time.monotonic()
        scores = self.system.score(people, rows, self.condition).llr
        if time.monotonic() - start >= _CHECKPOINT_SECONDS:
            self.checkpoints.put(key, {"scores": scores})
        return scores


def _rows_by_probe(probes: Integers, possible: np.ndarray) -> dict[int, Integers]:
    trials = np.flatnonzero(possible)
    trials = trials[np.argsort(probes[trials], kind="stable")]
    distinct, starts = np.unique(probes[trials], return_index=True)
    return dict(zip(distinct.tolist(), np.split(trials, starts)[1:], strict=True))


def _score_set(group: Group, claimed: Integers, probes: Integers, scores: Floats) -> ScoreSet:
    enrolled = _template_columns(group.enrolled, claimed, CLAIMED, MODEL, "bio_ref_")
    presented = _template_columns(group.probes, probes, PRESENTED, PROBE, "probe_")
    keys = Column.of([_key(probe) for probe in group.probes])
    pairs = {name: Column.of(values) for name, values in group.pair_metadata.items() if name != "score"}
    people = Column.of([template.subject for template in (*group.enrolled, *group.probes)]).codes
    same_person = people[claimed] == people[len(group.enrolled) + probes]
    genuine = same_person if group.labels is None else np.array(group.labels)
    columns = {**pairs, **enrolled, **presented, PROBE_KEY: keys.take(probes)}
    if (genuine != same_person).any():  # labels that contradict each other say nothing of people
        del columns[CLAIMED], columns[PRESENTED]
    return ScoreSet(scores, genuine, columns)


def _key(probe: ListedTemplate) -> str:
    """The keys of the probe's pictures, or the id of an IJB template, which may have hundreds."""
    return probe.id if probe.samples[0].medium else "+".join(sample.key for sample in probe.samples)


def _template_columns(
    templates: Sequence[ListedTemplate], trials: Integers, subject: str, identifier: str, prefix: str
) -> dict[str, Column]:
    texts: dict[str, list[str]] = defaultdict(list)
    for template in templates:
        metadata = {prefix + name: value for name, value in template.metadata.items()}
        for name, value in {**metadata, subject: template.subject, identifier: template.id}.items():
            texts[name].append(value)
    return {name: Column.of(values).take(trials) for name, values in texts.items()}
