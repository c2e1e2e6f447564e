"""Attack rows, as Bob marks them in lists and score files. They are kept apart from the bona fide trials."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Booleans
from engine.errors import InputError
from engine.files.names import name_keys
from engine.files.scores.score_set import Column, ScoreSet
from engine.files.tables import MISSING

ATTACK_TYPE, PROBE_ATTACK_TYPE = "attack_type", "probe_attack_type"
BONA_FIDE = "is_bonafide"
"""The column that marks an attack detector's scores, whose genuine trials are the bona fide presentations."""
UNNAMED = "unnamed"
"""The type of an attack that was given none."""
_NO_ATTACK = (*MISSING, "nan", "-", "bonafide", "bona_fide", "bona-fide", "real", "live", "genuine")


def attack_rows(types: Column) -> Booleans:
    """Which rows of a column of attack types name an attack."""
    keys = name_keys(labels := types.labels.tolist())
    return np.array([keys[label] not in _NO_ATTACK for label in labels], bool)[types.codes]


def attacks_set_aside(path: Path, scores: ScoreSet) -> ScoreSet:
    """Move the attack rows of a recogniser's score file out of the trials, into `ScoreSet.attacks`."""
    if PROBE_ATTACK_TYPE not in scores.columns:
        return scores
    attacking = attack_rows(scores.columns[PROBE_ATTACK_TYPE])
    if attacking.all():
        raise InputError(
            f"{path} has no rows of ordinary trials, only presentation attacks. "
            "Add the bona fide trials, which set the threshold."
        )
    bona_fide = replace(scores, columns={n: c for n, c in scores.columns.items() if n != PROBE_ATTACK_TYPE})
    if not attacking.any():
        return bona_fide
    attacks = replace(scores.take(attacking), notes=())
    notes = [f"{path.name}: {len(attacks)} presentation attacks count for IAPMR alone."]
    if attacks.has_both_kinds:
        notes.append(
            f"Warning: {np.count_nonzero(~attacks.genuine)} attacks in {path.name} claim somebody other than "
            "their subject, and count too. Remove them if only the attacked person is meant."
        )
    return replace(bona_fide.take(~attacking), attacks=attacks).noting(*notes)


def as_detector_scores(path: Path, scores: ScoreSet) -> ScoreSet:
    """Read the rows of a file with the column `BONA_FIDE` as an attack detector's scores.

    An attack without a type gets the type `UNNAMED`.
    """
    types = scores.columns.get(ATTACK_TYPE) or _constant("", len(scores))
    typed, labels = attack_rows(types), types.labels.tolist()
    if (clash := typed & scores.genuine).any():
        raise InputError(
            f"In {path}, {clash.sum()} bona fide rows have an attack type, such as "
            f"{types[int(clash.argmax())]}. Empty it, or correct {BONA_FIDE}."
        )
    codes = np.where(typed, types.codes, len(labels) + scores.genuine)
    columns = {
        ATTACK_TYPE: Column.of([*labels, UNNAMED, ""]).take(codes).compacted(),
        BONA_FIDE: Column.of(["False", "True"]).take(scores.genuine.astype(np.int32)),
    }
    note = f"{path.name} is an attack detector's: FNMR is its BPCER, and FMR its APCER over all types."
    return replace(scores, columns={**scores.columns, **columns}).noting(note)


def score_set_with_attacks(impostor: ArrayLike, genuine: ArrayLike, attack: ArrayLike = ()) -> ScoreSet:
    """Make a score set from arrays of impostor, genuine and attack scores."""
    attacks = ScoreSet.of((), attack)
    typed = replace(attacks, columns={PROBE_ATTACK_TYPE: _constant(UNNAMED, len(attacks))})
    return replace(ScoreSet.of(impostor, genuine), attacks=typed if len(attacks) else None)


def with_attack_rows(scores: ScoreSet) -> ScoreSet:
    """Join the attack rows to the trials again. A column that one kind of row lacks is empty there."""
    if scores.attacks is None:
        return scores
    parts, names = (scores, scores.attacks), {**scores.columns, PROBE_ATTACK_TYPE: None}
    filled = ({name: part.columns.get(name) or _constant("", len(part)) for name in names} for part in parts)
    return ScoreSet.joined([replace(part, columns=full) for part, full in zip(parts, filled, strict=True)])


def _constant(text: str, count: int) -> Column:
    return Column.of([text]).take(np.zeros(count, np.int32))
