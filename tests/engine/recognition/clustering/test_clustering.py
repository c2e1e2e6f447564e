import math
from collections import Counter
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.spatial.distance import squareform
from scipy.stats import logistic

from engine.errors import Cancelled, InputError
from engine.files.model_file import ModelFile
from engine.progress import silent
from engine.recognition.clustering import search
from engine.recognition.clustering.exact import exact_posterior
from engine.recognition.clustering.partition import MOST_PHOTOS, cluster_faces
from engine.recognition.clustering.ratios import album_ratios, discount_clear_matches, impostor_offsets
from engine.recognition.clustering.search import sampled_posterior
from engine.recognition.clustering.weights import GroupWeights, group_of
from engine.systems.calibration import Calibration, ScoreMap
from engine.systems.deep.scorer import DeepScorer, DeepSettings, unlearned_arrays
from engine.systems.deep.weights import DLIB_RESNET
from engine.systems.features import Features
from engine.systems.system import System
from engine.vision.quality import QualityFactor

SLOPE, OFFSET = 0.7, -0.4


def gaussian_system(gains):
    """Embeddings are an identity with these variances, plus white noise."""
    arrays = {**unlearned_arrays(DLIB_RESNET, len(gains)), "gains": np.array(gains, float)}
    system = System.of(ModelFile("liv-deep", arrays, asdict(DeepSettings())), DeepScorer)
    return system.with_calibration(Calibration(*[ScoreMap([], [SLOPE], [], [0, 0], [OFFSET, 0, 0])] * 3))


def draw(gains, sizes, seed=0):
    random = np.random.default_rng(seed)
    identities = random.standard_normal((len(sizes), len(gains))) * np.sqrt(gains)
    whitened = np.repeat(identities, sizes, axis=0) + random.standard_normal((sum(sizes), len(gains)))
    scorer, count = gaussian_system(gains).scorer, len(whitened)
    embeddings = np.array([*map(scorer.encode, whitened @ np.linalg.inv(scorer.axes))])
    return Features(embeddings, np.zeros((count, len(QualityFactor))), np.zeros((count, 2))).packed()


def partitions(faces):
    if not faces:
        yield []
        return
    for rest in partitions(faces[1:]):
        yield [faces[:1], *rest]
        for place, group in enumerate(rest):
            yield [faces[:1] + group, *rest[:place], *rest[place + 1 :]]


def weights_of(gains, rows):
    return GroupWeights(*album_ratios(gaussian_system(gains), rows, "auto", silent))


def seating_chance(partition):
    """Seat the faces one by one, and average over the concentration by quadrature."""
    count = sum(map(len, partition))

    def seated(x):
        concentration, chance, sizes = count / 2 * math.exp(x), 1.0, Counter()
        for face in range(count):
            table = next(group for group in partition if face in group)
            chance *= (sizes[table] or concentration) / (concentration + face)
            sizes[table] += 1
        return chance * logistic.pdf(x, scale=2)

    return quad(seated, -60, 60, points=[-5, 0, 5], epsrel=1e-7, epsabs=0)[0]


def test_the_exact_posterior_is_that_of_listing_all_203_partitions():
    gains = [9.0, 4.0, 2.0]
    rows = draw(gains, [3, 2, 1])
    pairs = album_ratios(gaussian_system(gains), rows, "auto", silent).pairs

    def weight(group):
        noise = 2
        return (2 + noise) / (len(group) + noise) * sum(pairs[pair] for pair in combinations(group, 2))

    every = [frozenset(partition) for partition in partitions(tuple(range(6)))]
    chances = np.array([seating_chance(each) * math.exp(sum(map(weight, each))) for each in every])
    posterior = dict(zip(every, chances / chances.sum(), strict=True))
    found = cluster_faces(gaussian_system(gains), rows)
    assert len(posterior) == 203 and found.exact
    assert frozenset(found.groups) == max(posterior, key=posterior.get)
    expected = np.bincount(list(map(len, posterior)), list(posterior.values()))
    np.testing.assert_allclose(found.people, expected, atol=1e-4)
    for group, certainty in zip(found.groups, found.certainties, strict=True):
        assert certainty == pytest.approx(sum(p for each, p in posterior.items() if group in each), abs=1e-4)


def test_two_photos_get_the_probability_that_verification_gives():
    system, rows = gaussian_system([5.0, 5.0]), draw([5.0, 5.0], [2])
    llr = system.compare(rows[0], rows[1]).llr[0]
    assert cluster_faces(system, rows).people[1] == pytest.approx(1 / (1 + math.exp(-llr)), abs=1e-4)


@pytest.mark.parametrize("caution", [0, 2])
def test_an_album_shows_how_cautious_its_ratios_are(caution):
    true_ratios = np.random.default_rng(0).normal(-1, 2**0.5, 200 * 199 // 2)
    assert impostor_offsets(true_ratios - caution).mean() == pytest.approx(caution, abs=0.15)


def test_common_faces_gain_less_than_distinctive_ones():
    common = np.arange(100) < 20
    ratios = -5 + 1.5 * (common[:, None] * 1.0 + common)
    added = squareform(impostor_offsets(squareform(ratios, checks=False)))
    assert added[0, 1] + 0.8 < added[50, 51]


def test_one_person_s_two_sessions_stay_together_and_a_lone_pair_keeps_its_ratio():
    sessions = np.repeat([0, 1, 2], [7, 7, 2])
    people = sessions // 2
    pairs = np.where(sessions[:, None] == sessions, 12.0, np.where(people[:, None] == people, 4.0, -9.0))
    np.fill_diagonal(pairs, 0)
    counts = [
        len(sampled_posterior(GroupWeights(x, 0.0), silent)[0])
        for x in (pairs, discount_clear_matches(pairs))
    ]
    assert counts == [3, 2] and discount_clear_matches(pairs)[-1, -2] == 12


def test_pairs_are_still_found_among_many_strangers():
    gains = [1.6] * 40
    found = cluster_faces(gaussian_system(gains), draw(gains, [2] * 10 + [1] * 92))
    pairs = {group for group in found.groups if len(group) > 1}
    assert len(pairs & {(n, n + 1) for n in range(0, 20, 2)}) >= 7 and len(pairs) <= 12


def test_the_search_agrees_with_the_exact_posterior():
    gains = [9.0, 4.0, 2.0]
    weights = weights_of(gains, draw(gains, [3, 3, 2, 1], seed=1))
    (groups, people), (exact_groups, exact_people) = (
        sampled_posterior(weights, silent),
        exact_posterior(weights),
    )
    assert exact_people.max() < 0.7
    np.testing.assert_allclose(people, exact_people, atol=0.03)
    assert groups == pytest.approx(exact_groups, abs=0.05)


def test_splits_and_merges_alone_keep_the_posterior():
    gains = [4.0, 2.0]
    weights = weights_of(gains, draw(gains, [3, 2]))
    chain, counts = search._Chain(weights, [group_of(range(5))]), Counter()
    for _ in range(20_000):
        chain._split_or_merge()
        counts[len(chain.groups())] += 1
    np.testing.assert_allclose([counts[k] / 20_000 for k in range(6)], exact_posterior(weights)[1], atol=0.03)


@pytest.mark.parametrize("sizes", [[40], [1] * 40, [15, 9, 6, 4, 2, 2, 1, 1]])
def test_many_faces_are_sorted_into_their_people(sizes, monkeypatch):
    monkeypatch.setattr(search, "_MOVES", 2000)
    gains = [30.0] * 20
    system, rows = gaussian_system(gains), draw(gains, sizes)
    found = cluster_faces(system, rows)
    assert found.groups == tuple(tuple(own) for own in np.split(np.arange(40), np.cumsum(sizes)[:-1]))
    assert not found.exact and np.argmax(found.people) == len(sizes)
    assert found == cluster_faces(system, rows)


def test_no_face_one_face_and_copies():
    system, rows = gaussian_system([9.0, 4.0]), draw([9.0, 4.0], [1, 1])
    assert cluster_faces(system, rows[:0]).groups == ()
    alone = cluster_faces(system, rows[:1])
    assert (alone.groups, alone.certainties, alone.people) == (((0,),), (1.0,), (0.0, 1.0))
    assert cluster_faces(system, rows[[0] * 30 + [1]]).people == cluster_faces(system, rows).people
    with pytest.raises(InputError, match="at most"):
        cluster_faces(system, np.zeros((MOST_PHOTOS + 1, 2)))


def test_the_search_can_be_cancelled():
    def cancel(step):
        if step.stage.startswith("Searching"):
            raise Cancelled

    with pytest.raises(Cancelled):
        cluster_faces(gaussian_system([9.0]), draw([9.0], [20]), cancel)
