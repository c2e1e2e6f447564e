"""Clustering faces by identity, with the certainty of each cluster and of the number of people."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.errors import InputError
from engine.progress import Progress, silent
from engine.recognition.clustering.exact import exact_posterior
from engine.recognition.clustering.ratios import album_ratios
from engine.recognition.clustering.search import sampled_posterior
from engine.recognition.clustering.weights import GroupWeights, members
from engine.systems.conditions import Condition
from engine.systems.features import Features, FeaturesLike
from engine.systems.system import System

MOST_EXACT = 11  # counting every partition takes three times as long for each further face
MOST_PHOTOS = 2000  # every pair is scored and held in memory


@dataclass(frozen=True)
class Clustering:
    groups: tuple[tuple[int, ...], ...]
    """The most probable partition of the faces' indices, its largest group first."""
    certainties: tuple[float, ...]
    """For each group, the probability that it holds all of one person's faces and no others."""
    people: tuple[float, ...]
    """Entry k is the probability that there are k people."""
    exact: bool
    """Whether every partition was counted. If not, the probabilities and best partition are estimates."""


def check_count(faces: int) -> None:
    if faces > MOST_PHOTOS:
        raise InputError(f"{faces:,} photos are too many to group at once. Give at most {MOST_PHOTOS:,}.")


def cluster_faces(
    system: System,
    features: Sequence[FeaturesLike],
    progress: Progress = silent,
    condition: str = Condition.AUTO,
) -> Clustering:
    """Cluster faces by identity. Equal features are copies of a photo, which stay together and count once."""
    check_count(len(features))
    if len(features) == 0:
        return Clustering((), (), (1.0,), exact=True)
    faces = [Features.of(each) for each in features]
    by_content: dict[bytes, list[int]] = {}
    for index, face in enumerate(faces):
        by_content.setdefault(face.embeddings.tobytes(), []).append(index)
    copies = list(by_content.values())
    weights = GroupWeights(*album_ratios(system, [faces[same[0]] for same in copies], condition, progress))
    exact = weights.faces <= MOST_EXACT
    best_groups, people = exact_posterior(weights) if exact else sampled_posterior(weights, progress)
    certainties = {
        tuple(sorted(index for face in members(group) for index in copies[face])): certainty
        for group, certainty in best_groups.items()
    }
    groups = sorted(certainties, key=lambda group: (-len(group), group))
    return Clustering(
        tuple(groups), tuple(certainties[group] for group in groups), tuple(people.tolist()), exact
    )
