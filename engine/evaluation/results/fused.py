"""Score fusion as a new system: the weights are learned on dev, and applied to dev and eval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.errors import InputError
from engine.evaluation.measures.fusion import Fusion, fit_fusion
from engine.evaluation.results.matching import match_trials
from engine.evaluation.results.result import Result, with_distinct_names
from engine.files.scores.score_set import ScoreSet
from engine.files.scores.sides import sides_of
from engine.files.tables import csv_text


@dataclass(frozen=True, eq=False)
class Fused:
    result: Result
    fusion: Fusion
    inputs: Sequence[Result]
    """The systems, on the trials that they all have."""
    left_out: Mapping[tuple[str, str], ScoreSet]
    """By system and group: the trials that another system lacks."""

    def left_out_as_csv(self) -> str:
        rows = [
            {"system": system, "group": group, "enrolled": enrolled, "probe": probe}
            for (system, group), scores in self.left_out.items()
            for enrolled, probe in zip(
                *(side.texts() if side else [""] * len(scores) for side in sides_of(scores.columns)),
                strict=True,
            )
        ]
        return csv_text(["system", "group", "enrolled", "probe"], rows)


def fused_name(results: Sequence[Result]) -> str:
    return "fused" if len(results) > 1 else f"{results[0].name} calibrated"


def fuse(results: Sequence[Result], prior: float = 0.5, name: str = "") -> Fused:
    """Fuse the scores of several systems by logistic regression, or calibrate those of one.

    The weights are learned on dev alone, and are applied to dev and eval. Only the trials that every system
    has are used. The fused scores are natural-log likelihood ratios.

    Parameters
    ----------
    results : sequence of Result
        The systems. Either all of them have an eval group, or none has.
    prior : float
        The prior probability of a genuine trial, which weights the two kinds of trial in the regression.
    name : str
        The name of the new system. By default "fused", or "NAME calibrated" for a single system.

    Returns
    -------
    Fused
        `result` is the new system's `Result`. `fusion` has the `weights`, one for each system, and the
        `offset`. `left_out` maps (system, group) to the `ScoreSet` of trials that another system lacks.

    Raises
    ------
    InputError
        If only some systems have eval, or the systems' trials cannot be matched.

    Examples
    --------
    >>> from engine import Result, ScoreSet, fuse
    >>> first = Result("first", {"dev": ScoreSet.of([0.0, 1.0, 2.5, 0.5], [2.0, 3.0, 0.8])})
    >>> second = Result("second", {"dev": ScoreSet.of([0.1, 0.6, 0.5, 0.2], [0.4, 0.9, 0.3])})
    >>> fused = fuse([first, second])
    >>> fused.result.name, len(fused.fusion.weights)
    ('fused', 2)
    """
    results = with_distinct_names(results)
    lacking = [each.name for each in results if "eval" not in each.groups]
    if not results or 0 < len(lacking) < len(results):
        problem = f"{', '.join(lacking)} has no eval scores" if results else "There are no scores"
        raise InputError(f"{problem}. Give dev and eval of every system, or dev alone of them all.")
    matched = {}
    for group in results[0].groups:
        try:
            matched[group] = match_trials({each.name: each.groups[group] for each in results})
        except InputError as error:
            raise InputError(f"On {group}: {error}") from error
    fusion = fit_fusion(matched["dev"].scores, matched["dev"].trials.genuine, prior)
    terms = " ".join(
        f"{weight:+.6g} × {each.name}" for weight, each in zip(fusion.weights, results, strict=True)
    )
    record = {
        "Fusion": f"{terms} {fusion.offset:+.6g}".removeprefix("+"),
        "Calibration": f"logistic regression on the trials of dev, at a prior of {prior:g}",
    }
    protocols = {each.record.get("Protocol") for each in results}
    record |= {"Protocol": str(protocols.pop())} if len(protocols) == 1 and None not in protocols else {}
    name = name or fused_name(results)
    notes = [
        *(
            text.replace("Warning:", f"Warning: on {group},")
            for group, each in matched.items()
            for text in each.notes
        ),
        *[f"Warning: {name} makes no error on dev, which then says little about how sure to be."]
        * fusion.separable,
        "Warning: " * ("eval" not in matched)
        + f"{name} was learned on dev, so its figures there are optimistic.",
    ]
    groups = {}
    for group, common in matched.items():
        attacks, remarks = _fused_attacks({each.name: each.groups[group].attacks for each in results}, fusion)
        groups[group] = replace(common.trials, scores=fusion.apply(common.scores), notes=(), attacks=attacks)
        notes += [text.replace("Warning:", f"Warning: among the attacks of {group},") for text in remarks]
    inputs = [
        replace(
            result,
            groups={
                group: replace(
                    result.groups[group],
                    scores=each.scores[:, place],
                    genuine=each.trials.genuine,
                    columns=each.trials.columns,
                )
                for group, each in matched.items()
            },
            pictures=None,
        )
        for place, result in enumerate(results)
    ]
    left_out = {(system, g): lone for g, each in matched.items() for system, lone in each.left_out.items()}
    return Fused(Result(name, groups, record, tuple(notes), calibrated=True), fusion, inputs, left_out)


def _fused_attacks(
    attacks: Mapping[str, ScoreSet | None], fusion: Fusion
) -> tuple[ScoreSet | None, Sequence[str]]:
    """The attack scores, fused with the bona fide trials' weights, and the warnings from matching them."""
    available = {name: each for name, each in attacks.items() if each}
    if len(available) < len(attacks):
        lacking = ", ".join(name for name in attacks if name not in available)
        return None, [f"Warning: {lacking} has none, so the fusion has no IAPMR."] * bool(available)
    try:
        matched = match_trials(available)
    except InputError as error:
        return None, [f"Warning: the systems do not match, so the fusion has no IAPMR. {error}"]
    return replace(matched.trials, scores=fusion.apply(matched.scores)), matched.notes
