"""Calibrating a system on genuine and impostor claims among people who were not in its training set."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans
from engine.progress import Progress, silent
from engine.systems.calibration import ACCEPTED, Calibration, CalibrationTrials, Doubt, ScoreMap
from engine.systems.capabilities import ComparesLikeness, SimulatesKin
from engine.systems.conditions import Condition
from engine.systems.contract import TrainingSet
from engine.systems.features import Features
from engine.systems.system import System
from engine.training.calibration_fit import BROAD, Claims, Prior, fit_familiar, fit_map
from engine.training.face_fingerprints import with_fingerprints
from engine.training.panels import Panel
from engine.vision.face import FaceImage

# Probes for each person, and people compared with each other. More would add time and not change the fit.
_PROBES_EACH, _GROUP_SIZE = 3, 60
_DAMAGE_WEIGHTS = {"webcam": 3, "spectacles": 3}  # the commonest in a classroom
_FAMILIES, _KIN_PICTURES = 4, 3
_MOST_ACCEPTED = 0.005  # of the impostors in any one group
USER_MODEL_ROUNDS = 6
"""Rounds of simulated damage when a user's model is calibrated."""

People = list[Features]
"""One entry for each person, with the features of all their pictures."""


class Case(Enum):
    """A kind of claim, and its weight within a panel."""

    PLAIN = "plain", 1.0
    SEVERAL = "several pictures a side", 0.4
    ONE_SIDED = "the probe is damaged", 0.4
    SHARED = "both sides are damaged alike", 0.7
    KIN = "both sides share their broad looks", 0.4


# The (enrolled, probe) sample counts of each case's trials, where people have that many pictures.
_COUNTS = {
    Case.PLAIN: [(1, 1)] * 4,
    Case.SEVERAL: [(3, 1), (5, 1), (1, 3), (4, 4)],
    Case.ONE_SIDED: [(1, 1)],
    Case.SHARED: [(1, 1), (2, 1)],
    Case.KIN: [(1, 1), (2, 1)],
}


class ClaimGroup(NamedTuple):
    """People who are compared with each other: the same pictures, as enrolled and as probes."""

    case: Case
    enrolling: People
    probing: People
    damage: str = ""


@dataclass(frozen=True, eq=False)
class PanelFeatures:
    """The features of a panel's undamaged faces, and the groups in which claims are made."""

    panel: Panel
    plain: People
    claim_groups: list[ClaimGroup]

    @classmethod
    def of(
        cls, system: System, panel: Panel, rounds: int, progress: Progress = silent, groups: int | None = None
    ) -> "PanelFeatures":
        """Extract features with `rounds` of damage, for the first `groups` groups of people or for all."""

        def extracted(people: Sequence[Sequence[FaceImage]]) -> People:
            faces = [face for pictures in people for face in pictures]
            embeddings = system.scorer.extract_all(faces, "Calibrating", progress)
            features = map(system.with_embedding, embeddings, faces)
            return [Features.joined([next(features) for _ in pictures]) for pictures in people]

        chosen = panel.groups[:groups]
        plain = extracted(panel.people[: chosen[-1].stop])
        subsets = [plain[start : start + _GROUP_SIZE] for start in range(0, len(plain), _GROUP_SIZE)]
        claim_groups = [
            ClaimGroup(case, each, each) for each in subsets for case in (Case.PLAIN, Case.SEVERAL)
        ]
        batches = [each for each in panel.damaged(rounds, progress) if each.people in chosen]
        everybody = iter(extracted([pictures for batch in batches for pictures in batch.faces]))
        for batch in batches:
            damaged = [next(everybody) for _ in batch.people]
            clean = [
                plain[who].take(slice(len(features)))
                for who, features in zip(batch.people, damaged, strict=True)
            ]
            claim_groups += [ClaimGroup(Case.ONE_SIDED, clean, damaged, batch.kind)]
            claim_groups += [ClaimGroup(Case.SHARED, damaged, damaged, batch.kind)]
        if rounds and isinstance(scorer := system.scorer, SimulatesKin):
            for place, group in enumerate(chosen):
                faces = [panel.people[who][:_KIN_PICTURES] for who in group]
                families = scorer.as_kin(faces, _FAMILIES, np.random.default_rng([panel.seed, place]))
                for family in families:
                    kin = [
                        plain[who].take(slice(len(embeddings))).with_embeddings(embeddings)
                        for who, embeddings in zip(group, family, strict=True)
                    ]
                    claim_groups.append(ClaimGroup(Case.KIN, kin, kin))
        return cls(panel, plain, claim_groups)


def calibrate(system: System, conditions: Sequence[TrainingSet], progress: Progress = silent) -> System:
    """Calibrate the system, with its current options, on claims made within each condition.

    None of the people in `conditions` may be in the system's training set.
    """
    panels = [Panel(data, seed=seed) for seed, data in enumerate(conditions)]
    features = [PanelFeatures.of(system, panel, USER_MODEL_ROUNDS, progress) for panel in panels]
    card = with_fingerprints(system.card, "calibration", (face for each in conditions for face in each.faces))
    prior = Prior.for_one_database(sum(len(each.people) for each in panels))
    return fitted_to(*score_panels(system, features), prior).with_card(card)


def calibrate_for_benchmark(system: System, conditions: Sequence[TrainingSet], progress: Progress) -> System:
    """Calibrate for one benchmark: on undamaged pictures, with ordinary impostors and no look-alikes."""
    panels = [Panel(data, across_days=True, most_people=len(data.people)) for data in conditions]
    return calibrated_on(system, [PanelFeatures.of(system, panel, 0, progress) for panel in panels])


def calibrated_on(system: System, panels: Sequence[PanelFeatures]) -> System:
    return fitted_to(*score_panels(system, panels))


class ScoredClaims(NamedTuple):
    """The scored claims of one `ClaimGroup`."""

    across_days: bool
    case: Case
    damage: str
    claims: Claims

    @property
    def shares_condition(self) -> bool:
        return not self.across_days or self.case in (Case.SHARED, Case.KIN)


def score_panels(system: System, panels: Sequence[PanelFeatures]) -> tuple[System, list[ScoredClaims]]:
    """Score every group's claims. Also returns the system, with a blank calibration but for `familiar`."""
    familiar = fit_familiar(np.vstack([system.traits(person) for each in panels for person in each.plain]))
    blank = ScoreMap([], [0], [], [0, 0], [0, 0, 0])
    system = system.with_calibration(Calibration(blank, blank, blank, familiar=familiar))
    return system, [claim_group for each in panels for claim_group in _score_panel(system, each)]


def fitted_to(system: System, claim_groups: Sequence[ScoredClaims], prior: Prior = BROAD) -> System:
    """Calibrate the system: fit the maps for any, the same and a different condition to their claims."""
    assert system.calibration is not None
    has_varied, has_shared = (
        any(each.across_days == days for each in claim_groups) for days in (True, False)
    )

    def chosen(wanted: Callable[[ScoredClaims], bool], alike: Callable[[ScoredClaims], bool]) -> list[Claims]:
        return [
            each.claims.against_lookalikes(_class_size(system, each.case) if alike(each) else 1).thinned()
            for each in filter(wanted, claim_groups)
        ]

    # Without cues, only a curve can leave a wide range of scores undecided. It keeps their ranking.
    curved = not isinstance(system.scorer, ComparesLikeness)
    anywhere, doubt = fit_map(
        chosen(lambda x: True, lambda x: x.shares_condition), curved, Doubt() if curved else None, prior
    )
    shared_condition = chosen(
        lambda x: not (x.across_days and has_shared) and x.case is not Case.ONE_SIDED,
        lambda x: x.shares_condition,
    )
    varied_conditions = chosen(
        lambda x: x.across_days == has_varied and x.case is not Case.KIN, lambda x: x.case is Case.SHARED
    )
    same, different = (
        fit_map(each, curved, doubt, prior)[0] for each in (shared_condition, varied_conditions)
    )
    calibration = Calibration(anywhere, same, different, doubt, system.calibration.familiar)
    return system.with_calibration(_tempered(calibration, claim_groups) if curved else calibration)


def _tempered(calibration: Calibration, claim_groups: Sequence[ScoredClaims]) -> Calibration:
    """Scale the log ratios down until few impostors are accepted in any group that shares its damage.

    One score cannot tell shared spectacles from real similarity, and the fit suits only the average group.
    """
    highest = ACCEPTED
    for trials, genuine, _ in (each.claims for each in claim_groups if each.case is Case.SHARED):
        impostor_llrs = calibration.apply(trials.take(~genuine), np.zeros(1), Condition.AUTO)[0]
        highest = max(highest, float(np.quantile(impostor_llrs, 1 - _MOST_ACCEPTED)))
    maps = calibration.anywhere, calibration.same, calibration.different
    anywhere, same, different = (each.scaled(ACCEPTED / highest) for each in maps)
    return replace(calibration, anywhere=anywhere, same=same, different=different)


def _class_size(system: System, case: Case) -> int:
    """The size of the pool of impostors from which only the highest-scoring one is kept.

    Students in a class are more alike than the people of a database. Simulated kin stand in for the rare
    look-alike, so an accurate system without them needs a larger pool in which to find one.
    """
    if isinstance(system.scorer, ComparesLikeness) and not isinstance(system.scorer, SimulatesKin):
        return 40
    return 15 if case is Case.SHARED else 5


def _score_panel(system: System, features: PanelFeatures) -> Iterator[ScoredClaims]:
    """Score a panel's claims. Each case's weight is divided among its groups."""
    random, panel = np.random.default_rng(0), features.panel
    scored = [(each, claims) for each in features.claim_groups if (claims := _claims(system, each, random))]
    group_counts = Counter(each.case for each, _ in scored)
    for (case, _, _, damage), claims in scored:
        weight = panel.weight if case in (Case.PLAIN, Case.SEVERAL) else _DAMAGE_WEIGHTS.get(damage, 1)
        yield ScoredClaims(
            panel.across_days,
            case,
            damage,
            claims._replace(weight=weight * case.value[1] / group_counts[case]),
        )


def _claims(system: System, claim_group: ClaimGroup, random: np.random.Generator) -> Claims | None:
    made = [
        each for pair in _COUNTS[claim_group.case] for each in _trials(system, claim_group, *pair, random)
    ]
    if not made:
        return None
    claims = Claims(
        CalibrationTrials.joined([trials for trials, _ in made]), np.concatenate([x for _, x in made])
    )
    compared = claims.trials.coverage > 0
    claims = Claims(claims.trials.take(compared), claims.genuine[compared])
    return claims if claims.genuine.any() and not claims.genuine.all() else None


def _trials(
    system: System, claim_group: ClaimGroup, enrolled: int, probes: int, random: np.random.Generator
) -> Iterator[tuple[CalibrationTrials, Booleans]]:
    """Each probe's trials against everybody, and which is genuine. No picture is on both sides of a claim."""
    orders = {
        who: random.permutation(len(pictures))
        for who, pictures in enumerate(claim_group.enrolling)
        if len(pictures) >= enrolled + probes
    }
    if len(orders) < 2:
        return
    gallery = system.stack(
        [system.enrol(claim_group.enrolling[who].take(order[:enrolled])) for who, order in orders.items()]
    )
    for index, (who, order) in enumerate(orders.items()):
        for start in range(enrolled, len(order) - probes + 1, probes)[:_PROBES_EACH]:
            probe = claim_group.probing[who].take(order[start : start + probes])
            yield (
                system.trials(gallery, probe, system.raw_scores(gallery, probe)),
                np.arange(len(orders)) == index,
            )
