"""Training on a list of pairs that has folds and no training list, as LFW's: a model for each fold."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from engine.evaluation.running.normalisation import Scoring
from engine.evaluation.running.scoring import unscored
from engine.files.databases.people import by_person, read_people
from engine.files.databases.protocol import Group, ListedPicture, Protocol
from engine.files.scores.score_set import ScoreSet

_MOST_PICTURES = 12  # per person, since a few people in LFW have hundreds
_FEWEST_FOLDS = 3


class Fold(NamedTuple):
    name: str
    train: list[ListedPicture]
    calibration: list[ListedPicture]
    """The next fold's people, who are kept out of training too."""


def is_folded(protocol: Protocol) -> bool:
    return not protocol.train and len(_pictures_by_fold(protocol)) >= _FEWEST_FOLDS


def folds_of(protocol: Protocol) -> list[Fold]:
    """Each fold's pictures for training and calibration, which exclude the people whom it tests.

    Where each person has a folder, as in LFW, pictures that no pair names are used too.
    """
    listed = _pictures_by_fold(protocol)
    people = by_person({each.path: each for pictures in listed.values() for each in pictures}.values())
    roots = {each.path.parent.parent for pictures in people.values() for each in pictures}
    if len(roots) == 1 and all(
        each.path.parent.name == name for name, pictures in people.items() for each in pictures
    ):
        people = read_people(roots.pop())
    folds, names = [], list(listed)
    for name, following in zip(names, [*names[1:], names[0]], strict=True):
        tested = {each.subject for each in listed[name]}
        calibrating = {each.subject for each in listed[following]} - tested
        train: list[ListedPicture] = []
        calibration: list[ListedPicture] = []
        for person, pictures in people.items():
            if person not in tested:
                (calibration if person in calibrating else train).extend(pictures[:_MOST_PICTURES])
        folds.append(Fold(name, train, calibration))
    return folds


def score_by_fold(scorings: Mapping[str, Scoring], protocol: Protocol) -> dict[str, ScoreSet]:
    """Score each pair with the scoring function of its fold."""
    results = {}
    for name, group in protocol.groups.items():
        folds, scores = np.array(group.pair_metadata["fold"]), unscored(group)
        for fold in dict.fromkeys(folds.tolist()):
            fold_protocol = replace(protocol, groups={name: _with_pairs(group, (folds == fold).tolist())})
            scores.scores[folds == fold] = scorings[fold](fold_protocol)[name].scores
        results[name] = scores
    return results


def _pictures_by_fold(protocol: Protocol) -> dict[str, list[ListedPicture]]:
    pictures: dict[str, list[ListedPicture]] = defaultdict(list)
    for group in protocol.groups.values():
        if group.pairs is None or "fold" not in group.pair_metadata:
            return {}
        for (one, other), fold in zip(group.pairs, group.pair_metadata["fold"], strict=True):
            pictures[fold] += [*group.enrolled[one].samples, *group.probes[other].samples]
    return pictures


def _with_pairs(group: Group, selected: list[bool]) -> Group:
    """The group with only the selected pairs, and the templates that they name."""
    sides = np.array(group.pairs)[selected].T
    (first, left), (second, right) = (np.unique(side, return_inverse=True) for side in sides)
    return Group(
        tuple(group.enrolled[place] for place in first),
        tuple(group.probes[place] for place in second),
        tuple(zip(left.tolist(), right.tolist(), strict=True)),
        labels=None if group.labels is None else tuple(compress(group.labels, selected)),
    )
