from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from engine.errors import InputError
from engine.evaluation.results.fused import fuse
from engine.evaluation.results.matching import match_trials
from engine.evaluation.results.result import Result
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, Column, ScoreSet


def trials(seed, shift=1.5):
    """Every picture against every one, so that a trial with its sides swapped is a trial too."""
    one, other = np.indices((20, 20)).reshape(2, -1)
    genuine = one // 4 == other // 4
    columns = {MODEL: Column.of([f"p{n}" for n in one]), PROBE_KEY: Column.of([f"p{n}" for n in other])}
    return ScoreSet(np.random.default_rng(seed).normal(shift * genuine).round(1), genuine, columns)


def system(name, seed):
    return Result(name, {"dev": trials(seed), "eval": trials(seed + 100)})


def shuffled(scores):
    return scores.take(np.random.default_rng(5).permutation(len(scores)))


@pytest.mark.parametrize("prior", [0.5, 0.05])
@pytest.mark.parametrize("count", [1, 3])
def test_fusion_is_scikit_learns_regression_on_dev_whatever_the_order(count, prior):
    systems = [system(f"s{seed}", seed) for seed in range(count)]
    dev, test = (np.column_stack([s.groups[group].scores for s in systems]) for group in ("dev", "eval"))
    genuine = systems[0].groups["dev"].genuine
    weights = np.where(genuine, prior / genuine.mean(), (1 - prior) / (~genuine).mean())
    oracle = LogisticRegression(C=1e10, tol=1e-10, max_iter=1000).fit(dev, genuine, weights)
    mixed = [replace(s, groups={g: shuffled(each) for g, each in s.groups.items()}) for s in systems[1:]]
    fused = fuse([systems[0], *mixed], prior)
    expected = oracle.decision_function(test) - np.log(prior / (1 - prior))
    np.testing.assert_allclose(fused.result.groups["eval"].scores, expected, atol=1e-4)
    assert fused.result.name == ("fused" if count > 1 else "s0 calibrated") and not fused.left_out


def test_trials_that_differ_are_named_on_each_side():
    first, second = trials(0).take(np.arange(1, 400)), trials(1).take(np.arange(398))
    matched = match_trials({"a": first, "b": shuffled(second)})
    np.testing.assert_array_equal(matched.scores.T, [trials(0).scores[1:398], trials(1).scores[1:398]])
    assert "2 trials of a" in matched.notes[0] and "p19 p18; p19 p19" in matched.notes[0]
    assert "1 trials of b" in matched.notes[1] and "p0 p0" in matched.notes[1]


def test_sides_may_be_swapped_and_people_may_share_names_for_their_pictures():
    person, picture, claimed = (list(map(str, each)) for each in np.indices((3, 2, 3)).reshape(3, -1))
    columns = {CLAIMED: claimed, PRESENTED: person, PROBE_KEY: [f"{name}.pgm" for name in picture]}
    first = ScoreSet(
        np.arange(18.0), np.equal(person, claimed), {n: Column.of(v) for n, v in columns.items()}
    )
    named = {
        **first.columns,
        PROBE_KEY: Column.of([f"{a}/{b}" for a, b in zip(person, picture, strict=True)]),
    }
    swapped = {MODEL: named[PROBE_KEY], PROBE_KEY: named[CLAIMED]}
    for one, other in ((first, first), (replace(first, columns=named), replace(first, columns=swapped))):
        matched = match_trials({"a": shuffled(other), "b": one})
        assert np.array_equal(*matched.scores.T) and len(matched.scores) == 18 and not matched.notes
        assert PRESENTED in matched.trials.columns


def test_repeated_and_unnamed_trials_are_matched_by_order_and_say_so():
    again = np.r_[:400, 7]
    first, second = (replace(trials(n).take(again), scores=np.arange(401.0)) for n in (0, 1))
    for other in (second, replace(second, columns={})):
        matched = match_trials({"a": first, "b": other})
        assert np.array_equal(*matched.scores.T) and "matched by order" in matched.notes[0]


def test_a_failure_of_one_system_stays_a_failure():
    first, second = system("a", 0), system("b", 1)
    second.groups["dev"].scores[3] = second.groups["eval"].scores[5] = np.nan
    assert np.flatnonzero(np.isnan(fuse([first, second]).result.groups["eval"].scores)).tolist() == [5]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda s: replace(s, genuine=s.genuine ^ (np.arange(400) == 1)),
            "On eval.*label of 1 trials: p0 p1",
        ),
        (
            lambda s: replace(s, columns={**s.columns, MODEL: Column.of(["x"] * 400)}),
            "No trial of a, such as p0",
        ),
        (lambda s: replace(shuffled(s), columns={}), "trials of b have no ids"),
        (None, "b has no eval"),
    ],
)
def test_what_cannot_be_matched_is_refused(change, cause):
    groups = {"dev": trials(1)} | ({"eval": change(trials(2))} if change else {})
    with pytest.raises(InputError, match=cause):
        fuse([system("a", 0), Result("b", groups)])
