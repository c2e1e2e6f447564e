"""Calibrating a system on claims among people whom it never saw."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans
from engine.progress import Progress, silent
from engine.systems.calibration import Calibration, CalibrationTrials, Doubt, ScoreMap
from engine.systems.capabilities import ComparesLikeness, SimulatesKin
from engine.systems.conditions import Condition
from engine.systems.contract import TrainingSet
from engine.systems.features import Features
from engine.systems.system import System
from engine.training.calibration_fit import BROAD, Claims, Prior, fit_familiar, fit_map
from engine.training.panels import Panel
from engine.training.seen import having_seen
from engine.vision.face import FaceImage

_PROBES_EACH, _CROWD = 3, 60  # more probes, or more people who meet, add time and change nothing
_DAMAGE_WEIGHTS = {"webcam": 3, "spectacles": 3}  # they are what a class brings
_FAMILIES, _KIN_PICTURES = 4, 3
_ACCEPTED, _MOST_ACCEPTED = float(np.log(9)), 0.03  # a log ratio, and a share of false claims
OWN_ROUNDS = 6
"""Of damage, for a user's model."""

People = list[Features]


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


class Meeting(NamedTuple):
    """The same pictures of some people, as each side of their claims shows them."""

    case: Case
    enrolling: People
    probing: People
    damage: str = ""


@dataclass(frozen=True, eq=False)
class PanelFeatures:
    panel: Panel
    plain: People
    meetings: list[Meeting]

    @classmethod
    def of(
        cls, system: System, panel: Panel, rounds: int, progress: Progress = silent, groups: int | None = None
    ) -> "PanelFeatures":
        """With so many `rounds` of damage, and with the first `groups` of people or all."""

        def described(people: Sequence[Sequence[FaceImage]]) -> People:
            faces = [face for own in people for face in own]
            embeddings = system.scorer.extract_all(faces, "Calibrating", progress)
            each = map(system.with_embedding, embeddings, faces)
            return [Features.joined([next(each) for _ in own]) for own in people]

        chosen = panel.groups[:groups]
        plain = described(panel.people[: chosen[-1].stop])
        crowds = [plain[start : start + _CROWD] for start in range(0, len(plain), _CROWD)]
        meetings = [Meeting(case, each, each) for each in crowds for case in (Case.PLAIN, Case.SEVERAL)]
        batches = [each for each in panel.damaged(rounds, progress) if each.people in chosen]
        everybody = iter(described([own for batch in batches for own in batch.faces]))
        for batch in batches:
            damaged = [next(everybody) for _ in batch.people]
            clean = [plain[who].take(slice(len(own))) for who, own in zip(batch.people, damaged, strict=True)]
            meetings += [Meeting(Case.ONE_SIDED, clean, damaged, batch.kind)]
            meetings += [Meeting(Case.SHARED, damaged, damaged, batch.kind)]
        if rounds and isinstance(scorer := system.scorer, SimulatesKin):
            for place, group in enumerate(chosen):
                faces = [panel.people[who][:_KIN_PICTURES] for who in group]
                families = scorer.as_kin(faces, _FAMILIES, np.random.default_rng([panel.seed, place]))
                for family in families:
                    kin = [
                        plain[who].take(slice(len(own))).with_embeddings(own)
                        for who, own in zip(group, family, strict=True)
                    ]
                    meetings.append(Meeting(Case.KIN, kin, kin))
        return cls(panel, plain, meetings)


def calibrate(system: System, conditions: Sequence[TrainingSet], progress: Progress = silent) -> System:
    """Calibrate the system, with its present options, on claims made inside each condition.

    None of their people may have trained the system.
    """
    panels = [Panel(data, seed=seed) for seed, data in enumerate(conditions)]
    described = [PanelFeatures.of(system, panel, OWN_ROUNDS, progress) for panel in panels]
    card = having_seen(system.card, "calibration", (face for each in conditions for face in each.faces))
    prior = Prior.for_one_database(sum(len(each.people) for each in panels))
    return fitted_to(*judged(system, described), prior).with_card(card)


def calibrate_for_benchmark(system: System, conditions: Sequence[TrainingSet], progress: Progress) -> System:
    """For one benchmark alone, whose impostors are anybody and whose pictures are undamaged."""
    panels = [Panel(data, across_days=True, most_people=len(data.people)) for data in conditions]
    return calibrated_on(system, [PanelFeatures.of(system, panel, 0, progress) for panel in panels])


def calibrated_on(system: System, panels: Sequence[PanelFeatures]) -> System:
    return fitted_to(*judged(system, panels))


class Judged(NamedTuple):
    """The claims of one meeting."""

    across_days: bool
    case: Case
    damage: str
    claims: Claims

    @property
    def in_one_place(self) -> bool:
        return not self.across_days or self.case in (Case.SHARED, Case.KIN)


def judged(system: System, panels: Sequence[PanelFeatures]) -> tuple[System, list[Judged]]:
    """The system that knows which faces are familiar and no more, and its scores of every meeting."""
    familiar = fit_familiar(np.vstack([system.traits(own) for each in panels for own in each.plain]))
    blank = ScoreMap([], [0], [], [0, 0], [0, 0, 0])
    system = system.with_calibration(Calibration(blank, blank, blank, familiar=familiar))
    return system, [meeting for each in panels for meeting in _judged(system, each)]


def fitted_to(system: System, meetings: Sequence[Judged], prior: Prior = BROAD) -> System:
    """With the three maps, each fitted to the claims that its hypotheses describe."""
    assert system.calibration is not None
    has_days, has_rooms = (any(each.across_days == days for each in meetings) for days in (True, False))

    def chosen(wanted: Callable[[Judged], bool], alike: Callable[[Judged], bool]) -> list[Claims]:
        return [
            each.claims.against_lookalikes(_class_size(system, each.case) if alike(each) else 1).thinned()
            for each in filter(wanted, meetings)
        ]

    # Without cues, only a curve can keep a wide middle undecided. Its ranking stays the raw score's.
    curved = not isinstance(system.scorer, ComparesLikeness)
    anywhere, doubt = fit_map(
        chosen(lambda x: True, lambda x: x.in_one_place), curved, Doubt() if curved else None, prior
    )
    one_room = chosen(
        lambda x: not (x.across_days and has_rooms) and x.case is not Case.ONE_SIDED, lambda x: x.in_one_place
    )
    other_days = chosen(
        lambda x: x.across_days == has_days and x.case is not Case.KIN, lambda x: x.case is Case.SHARED
    )
    same, different = (fit_map(each, curved, doubt, prior)[0] for each in (one_room, other_days))
    calibration = Calibration(anywhere, same, different, doubt, system.calibration.familiar)
    return system.with_calibration(_tempered(calibration, meetings) if curved else calibration)


def _tempered(calibration: Calibration, meetings: Sequence[Judged]) -> Calibration:
    """Scaled down until few strangers are accepted in any one class that is damaged alike.

    A lone score cannot tell shared spectacles from a likeness, and the fit serves only the average class.
    """
    highest = _ACCEPTED
    for trials, genuine, _ in (each.claims for each in meetings if each.case is Case.SHARED):
        false = calibration.apply(trials.take(~genuine), np.zeros(1), Condition.AUTO)[0]
        highest = max(highest, float(np.quantile(false, 1 - _MOST_ACCEPTED)))
    maps = calibration.anywhere, calibration.same, calibration.different
    anywhere, same, different = (each.scaled(_ACCEPTED / highest) for each in maps)
    return replace(calibration, anywhere=anywhere, same=same, different=different)


def _class_size(system: System, case: Case) -> int:
    """A class is more alike than a database, so its impostor is taken to be the likest among so many.

    Simulated kin stand for the rare look-alike. A sharp system without them must find that one in a crowd.
    """
    if isinstance(system.scorer, ComparesLikeness) and not isinstance(system.scorer, SimulatesKin):
        return 40
    return 15 if case is Case.SHARED else 5


def _judged(system: System, described: PanelFeatures) -> Iterator[Judged]:
    """Each case has its weight, however many meetings it has."""
    random, panel = np.random.default_rng(0), described.panel
    found = [(each, own) for each in described.meetings if (own := _claims(system, each, random))]
    meetings = Counter(each.case for each, _ in found)
    for (case, _, _, damage), own in found:
        weight = panel.weight if case in (Case.PLAIN, Case.SEVERAL) else _DAMAGE_WEIGHTS.get(damage, 1)
        yield Judged(
            panel.across_days, case, damage, own._replace(weight=weight * case.value[1] / meetings[case])
        )


def _claims(system: System, meeting: Meeting, random: np.random.Generator) -> Claims | None:
    made = [each for pair in _COUNTS[meeting.case] for each in _trials(system, meeting, *pair, random)]
    if not made:
        return None
    claims = Claims(
        CalibrationTrials.joined([trials for trials, _ in made]), np.concatenate([x for _, x in made])
    )
    seen = claims.trials.coverage > 0
    claims = Claims(claims.trials.take(seen), claims.genuine[seen])
    return claims if claims.genuine.any() and not claims.genuine.all() else None


def _trials(
    system: System, meeting: Meeting, enrolled: int, probes: int, random: np.random.Generator
) -> Iterator[tuple[CalibrationTrials, Booleans]]:
    """Each probe against everybody, and which of them it shows. No picture is on both sides of a claim."""
    orders = {
        who: random.permutation(len(own))
        for who, own in enumerate(meeting.enrolling)
        if len(own) >= enrolled + probes
    }
    if len(orders) < 2:
        return
    gallery = system.stack(
        [system.enrol(meeting.enrolling[who].take(order[:enrolled])) for who, order in orders.items()]
    )
    for index, (who, order) in enumerate(orders.items()):
        for start in range(enrolled, len(order) - probes + 1, probes)[:_PROBES_EACH]:
            probe = meeting.probing[who].take(order[start : start + probes])
            yield (
                system.trials(gallery, probe, system.raw_scores(gallery, probe)),
                np.arange(len(orders)) == index,
            )
