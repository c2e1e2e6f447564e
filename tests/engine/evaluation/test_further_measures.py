"""Costs, open-set identification and groups, each against a direct count on seeded scores with ties."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

from engine.errors import InputError
from engine.evaluation.measures import curves, significance, verification
from engine.evaluation.measures.breakdown import breakdown
from engine.evaluation.measures.costs import Costs, act_dcf, bayes_error, min_dcf
from engine.evaluation.measures.groups import fairness, group_by, grouping_columns
from engine.evaluation.measures.identification import cmc, open_set
from engine.evaluation.measures.verification import Rates, Trials
from engine.evaluation.results import comparison
from engine.evaluation.results.analysis import analyse
from engine.evaluation.results.result import Result
from engine.files.scores.reading import read_scores
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, Column, ScoreSet
from engine.files.scores.writing import write_scores

every_seed = pytest.mark.parametrize("seed", range(8))


def tied(seed):
    random = np.random.default_rng(seed)
    return random.integers(-8, 4, 300) / 1.0, random.integers(-2 - seed, 9, 40) / 1.0


def table(seed, people=8, strangers=5, probes=3):
    """The matrix, who each probe is, and the trials. Even people are of one gender, and odd of another."""
    owners = np.repeat(np.arange(people + strangers), probes)
    matrix = (
        np.random.default_rng(seed).integers(0, 6, (len(owners), people)) + 3.0 * np.eye(13)[owners, :people]
    )
    probe, claimed = np.indices(matrix.shape).reshape(2, -1)
    columns = {
        CLAIMED: claimed,
        PRESENTED: owners[probe],
        PROBE_KEY: probe,
        "probe_gender": owners[probe] % 2,
        "bio_ref_gender": claimed % 2,
        "probe_light": probe % probes,
        "bio_ref_light": 0 * claimed,
    }
    named = {name: Column.of(list(map(str, values))) for name, values in columns.items()}
    return matrix, owners, ScoreSet(matrix.ravel(), claimed == owners[probe], named)


@every_seed
@pytest.mark.parametrize("costs", [(0.01, 1, 1), (0.5, 1, 1), (0.01, 10, 1), (0.9, 1, 3)])
def test_detection_costs(seed, costs):
    (impostor, genuine), (prior, miss, false) = tied(seed), costs
    fmr, hits, _ = roc_curve([0] * 300 + [1] * 40, [*impostor, *genuine], drop_intermediate=False)

    def cost(fmr, fnmr):
        return (miss * prior * fnmr + false * (1 - prior) * fmr) / min(miss * prior, false * (1 - prior))

    trials, bayes = Trials.of(impostor, genuine), np.log(false * (1 - prior) / (miss * prior))
    assert min_dcf(trials, Costs(*costs)) == pytest.approx(cost(fmr, 1 - hits).min())
    assert act_dcf(trials, Costs(*costs)) == pytest.approx(
        cost((impostor >= bayes).mean(), (genuine < bayes).mean())
    )


def test_true_likelihood_ratios_cost_little_more_than_the_least():
    random = np.random.default_rng(0)
    curve = bayes_error(Trials.of(*random.normal([[-2], [2]], 2, (2, 100_000))), np.linspace(-3, 3, 13))
    assert (curve.minimum <= curve.actual).all()
    np.testing.assert_allclose(curve.actual, curve.minimum, atol=0.01)
    assert curve.actual[6] == pytest.approx(2 * stats.norm.cdf(-1), abs=0.005)
    assert min_dcf(Trials.of([5, np.inf], [-np.inf, 0])) == 1


@pytest.mark.parametrize("costs", [(0, 1, 1), (1, 1, 1), (0.1, 0, 1), (0.1, 1, np.inf), (np.nan, 1, 1)])
def test_senseless_costs_are_refused(costs):
    with pytest.raises(InputError, match="prior"):
        Costs(*costs)


@every_seed
@pytest.mark.parametrize("rank", [1, 3])
def test_open_set_identification(seed, rank):
    matrix, owners, scores = table(seed)
    known, found = owners < 8, open_set(scores)
    own = matrix[known, owners[known]]
    within = (matrix[known] >= own[:, None]).sum(axis=1) <= rank
    thresholds = np.arange(0, 10, 0.5)
    counted = np.array(
        [[(matrix[~known].max(1) >= t).mean(), (within & (own >= t)).mean()] for t in thresholds]
    )
    np.testing.assert_allclose(np.transpose(found.rates(thresholds, rank)), counted)
    assert {*zip(*found.curve(rank), strict=True)} == set(map(tuple, counted))
    for fpir in (0.01, 0.7, 0.95):
        assert found.dir_at(fpir, rank) == counted[counted[:, 0] <= fpir, 1].max()


def test_an_open_set_needs_strangers_with_a_score():
    assert open_set(table(0, strangers=0)[2]) is None
    *_, scores = table(0)
    failed = np.where(scores.columns[PRESENTED].codes >= 8, np.nan, scores.scores)
    assert open_set(replace(scores, scores=failed)) is None


def test_ranks_survive_the_export_of_scores_that_name_no_people(tmp_path):
    *_, scores = table(0)
    unnamed = replace(scores, columns={MODEL: scores.columns[CLAIMED], PROBE_KEY: scores.columns[PROBE_KEY]})
    write_scores(tmp_path / "s.csv", unnamed)
    assert cmc(read_scores(tmp_path / "s.csv")).identified.tolist() == cmc(scores).identified.tolist()


@every_seed
@pytest.mark.parametrize("dropped", ["", "bio_ref_gender", "probe_gender"])
def test_groups_of_people_keep_their_own_impostors(seed, dropped):
    matrix, owners, scores = table(seed, strangers=0)
    scores = replace(scores, columns={name: each for name, each in scores.columns.items() if name != dropped})
    divided = comparison.Comparison.of([analyse(Result("a", {"dev": scores}))]).divided("gender")
    rates, expected = breakdown(scores, "Gender", 4), []
    for gender, part in enumerate(divided.analyses):
        own, same = matrix[owners % 2 == gender, gender::2], np.eye(4, dtype=bool).repeat(3, axis=0)
        impostor, genuine = own[~same], own[same]
        expected.append(Rates((impostor >= 4).sum(), 36, (genuine < 4).sum(), 12))
        assert part.group().eer == verification.eer(Trials.of(impostor, genuine))
    assert list(rates.values()) == expected
    gaps = abs(expected[0].fmr - expected[1].fmr), abs(expected[0].fnmr - expected[1].fnmr)
    assert fairness(rates.values()).discrepancy_rate() == pytest.approx(1 - sum(gaps) / 2)
    assert grouping_columns(scores)[0] == "gender"


def test_a_condition_of_the_probe_and_a_named_side_keep_all_impostors():
    *_, scores = table(0)
    for column in ("light", "probe_gender", "subject_id"):
        grouping = group_by(scores, column)
        assert not grouping.within and sum(map(len, grouping.places.values())) == len(scores)
    assert fairness([Rates(1, 10, 1, 10), Rates(0, 10, 0, 0)]) is None


@pytest.mark.parametrize(("impostors", "genuines"), [(1, 1), (80, 20), (10**7, 10**4)])
def test_no_interval_of_hter_has_zero_width(impostors, genuines):
    exact = [stats.binomtest(0, count).proportion_ci().high for count in (impostors, genuines)]
    assert significance.hter_interval(Rates(0, impostors, 0, genuines)) == pytest.approx(
        (0, np.hypot(*exact) / 2)
    )
    for errors in ((impostors, genuines), (0, genuines), (impostors, 0)):
        rates = Rates(errors[0], impostors, errors[1], genuines)
        low, high = significance.hter_interval(rates)
        assert low <= rates.hter <= high and low < high


def test_nor_has_a_band_or_a_bootstrap():
    trials = Trials.of([0, 1], [5, 6])
    for weighted in (False, True):
        assert (np.subtract(*curves.epc(trials, trials).band(weighted)) < 0).all()
    *_, scores = table(0)
    drawn = significance.bootstrap_people(replace(scores, scores=1.0 * scores.genuine), 0.5)
    assert drawn.interval == significance.hter_interval(Rates(0, 288, 0, 24))


@pytest.mark.parametrize(("fmr", "fnmr"), [(0.001, 0.005), (0.002, 0.02), (0.02, 0.05), (0.1, 0.2)])
def test_the_interval_of_hter_covers_the_truth(fmr, fnmr):
    false_matches, misses = np.meshgrid(np.arange(1001), np.arange(101))
    low, high = significance.error_band(false_matches / 1000, misses / 100, (1000, 100))
    chance = stats.binom.pmf(false_matches, 1000, fmr) * stats.binom.pmf(misses, 100, fnmr)
    assert chance[(low <= (fmr + fnmr) / 2) & ((fmr + fnmr) / 2 <= high)].sum() > 0.93


def test_a_rate_below_one_error_gets_a_warning():
    scores = ScoreSet.of(np.arange(100), [50, 200])
    plain = comparison.Comparison.of([analyse(Result("a", {"dev": scores}))])
    assert replace(plain, fmrs=(0.01, 0.5)).notes == plain.at(comparison.at_fmr(0.01)).notes == []
    for asked in (replace(plain, fmrs=(0.01, 0.001)), plain.at(comparison.at_fmr(0.001))):
        (warning,) = asked.notes
        assert "100 impostor trials of dev cannot resolve a rate of 0.1%" in warning and "1,000" in warning
    assert plain.at(comparison.at_fmr(0.001)).moved(3).notes == []
