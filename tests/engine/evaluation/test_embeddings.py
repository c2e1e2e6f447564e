"""A user's own vectors through a protocol, with each norm, against direct computations."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from engine.errors import InputError
from engine.evaluation.results.analysis import analyse
from engine.evaluation.running.embedding_scores import EmbeddingScorer, EmbeddingSettings
from engine.evaluation.running.plan import Plan
from engine.evaluation.running.runner import evaluate
from engine.files.databases.reading import Arrangement
from engine.files.databases.shipped import shipped_protocol
from engine.files.scores.score_set import CLAIMED, MODEL, PROBE_KEY
from engine.progress import silent

PEOPLE, EACH, LENGTH = 60, 4, 8
PATHS = [f"p{person}/{n}.jpg" for person in range(PEOPLE) for n in range(EACH)]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@pytest.fixture
def vectors():
    """Two directions are loud noise, which PLDA learns to ignore and a cosine does not."""
    random = np.random.default_rng(0)
    noise = random.normal(size=(len(PATHS), LENGTH)) * [3, 3, *[0.3] * (LENGTH - 2)]
    return dict(
        zip(PATHS, np.repeat(random.normal(size=(PEOPLE, LENGTH)), EACH, axis=0) + noise, strict=True)
    )


@pytest.fixture
def plan(tmp_path, vectors):
    """No picture exists."""
    rows = "".join(f"{path},{path.partition('/')[0]}\n" for path in PATHS)
    (tmp_path / "list.csv").write_text(f"path,subject_id\n{rows}")

    def planned(paths=PATHS, rows=None, **options):
        np.savez(tmp_path / "mine.npz", paths=paths, vectors=list(vectors.values()) if rows is None else rows)
        return Plan(tmp_path / "list.csv", (), embeddings=(tmp_path / "mine.npz",), **options)

    return planned


def sides(scores, trial, vectors):
    enrolled = [vectors[f"{scores.columns[CLAIMED][trial]}/{n}.jpg"] for n in range(EACH // 2)]
    return unit(unit(np.array(enrolled)).mean(axis=0)), unit(vectors[scores.columns[PROBE_KEY][trial]])


def test_cosines_and_norms_agree_with_direct_sums(plan, vectors):
    asked = plan(norms=("none", "z", "t", "s", "as"), top=10)
    results = evaluate(asked)
    assert [each.name for each in results] == ["mine", *(f"mine+{n}-norm" for n in ("z", "t", "s", "as"))]
    cohort = unit(np.array([vectors[picture.key] for picture in asked.checked_protocol().train]))
    for trial in range(0, 450, 7):
        model, probe = sides(results[0].groups["eval"], trial, vectors)
        raw, against = model @ probe, [np.sort(cohort @ side) for side in (model, probe)]
        z, t = ((raw - each.mean()) / each.std() for each in against)
        adaptive = np.mean([(raw - each[-10:].mean()) / each[-10:].std() for each in against])
        found = [each.groups["eval"].scores[trial] for each in results]
        assert found == pytest.approx([raw, z, t, (z + t) / 2, adaptive])


def test_all_pairs_are_the_cosines_of_the_pictures(plan, vectors):
    (result,) = evaluate(plan(arrangement=Arrangement(split="dev", all_pairs=True)))
    scores = result.groups["dev"]
    assert (len(scores), scores.genuine.sum()) == (240 * 239 // 2, PEOPLE * 6)
    one, other = (unit(vectors[scores.columns[side][777]]) for side in (MODEL, PROBE_KEY))
    assert scores.scores[777] == pytest.approx(one @ other)


@pytest.mark.parametrize("dimensions", [LENGTH, 5])
def test_plda_gives_the_ratio_of_two_gaussians(plan, vectors, dimensions):
    protocol = plan().checked_protocol()
    scorer = EmbeddingScorer(vectors).trained(
        protocol.train, EmbeddingSettings(dimensions=dimensions), silent
    )
    mean, axes, gains = scorer.plda
    group = protocol.groups["dev"]
    enrolled = unit(np.array([vectors[each.key] for each in group.enrolled[0].samples])).mean(axis=0)
    both = np.ravel([(side - mean) @ axes for side in (enrolled, unit(vectors[group.probes[0].id]))])
    same, different = (
        multivariate_normal(cov=np.kron(shared, np.diag(gains)) + np.eye(2 * dimensions)).logpdf(both)
        for shared in (np.ones((2, 2)), np.eye(2))
    )
    assert scorer.score(protocol)["dev"].scores[0] == pytest.approx(same - different)


def test_training_beats_the_cosine_and_is_calibrated(plan):
    cosine, plda = (analyse(evaluate(plan(train=train))[0]) for train in (False, True))
    assert (cosine.result.calibrated, plda.result.calibrated) == (False, True)
    assert plda.group().eer < cosine.group().eer / 2 and plda.group().cllr < 0.5


@pytest.mark.parametrize(
    "spelled", [lambda p: f"C:\\faces\\{p}".replace("/", "\\"), lambda p: f"./{p[:-4]}.PNG", str.encode]
)
def test_paths_may_be_spelled_otherwise(plan, spelled):
    expected = evaluate(plan())[0].groups["dev"].scores
    (result,) = evaluate(plan([spelled(path) for path in PATHS]))
    np.testing.assert_array_equal(result.groups["dev"].scores, expected)


def test_a_picture_without_a_vector_is_a_failure_to_acquire(plan, vectors):
    rows = np.array(list(vectors.values()))
    rows[2], rows[3] = 0, np.nan
    (result,) = evaluate(plan(PATHS[:-1], rows[:-1], arrangement=Arrangement(split="dev")))
    assert list(result.failures) == ["p0/2.jpg", "p0/3.jpg", "p59/3.jpg"]
    assert np.isnan(result.groups["dev"].scores).sum() == 3 * PEOPLE and "for 3 pictures" in result.notes[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paths": PATHS[1:]}, "239 paths, and vectors of shape"),
        ({"paths": np.array(PATHS, object)}, "pickles are never read"),
        ({"paths": [f"x{path}" for path in PATHS]}, "the file has xp0/0.jpg"),
        (
            {"paths": [*PATHS[:-2], "p59/3.jpg", "p59/3.jpg"], "train": True},
            "different vectors for p59/3.jpg",
        ),
        ({"norms": ("z",), "arrangement": Arrangement(split="everybody")}, "no training list"),
        ({"sweep": (0.1,)}, "localised already"),
    ],
)
def test_what_cannot_be_used_is_named(plan, arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(plan(**arguments))


def test_a_shipped_protocol_needs_no_root(tmp_path):
    keys = [
        each.key for group in shipped_protocol("london", tmp_path).groups.values() for each in group.samples
    ]
    np.savez(tmp_path / "e.npz", paths=keys, vectors=np.eye(200)[[int(key[:3]) for key in keys]])
    (result,) = evaluate(Plan(Path("london"), (), embeddings=(tmp_path / "e.npz",)))
    np.testing.assert_array_equal(result.groups["eval"].scores, result.groups["eval"].genuine)


def test_norms_and_all_pairs_work_on_pictures(att_faces, tmp_path):
    rows = "".join(f"s{person}/{n},{person}\n" for person in range(1, 9) for n in (1, 2, 3))
    (tmp_path / "list.csv").write_text(f"path,subject_id\n{rows}")
    every = Plan(
        tmp_path / "list.csv",
        ("eigenfaces",),
        att_faces,
        norms=("none", "z"),
        arrangement=Arrangement(all_pairs=True),
    )
    plain, normalised = (each.groups["dev"] for each in evaluate(every))
    one_each = Plan(tmp_path / "list.csv", ("eigenfaces",), att_faces, arrangement=Arrangement(enrol=1))
    enrolled = evaluate(one_each)[0].groups["dev"]
    assert len(plain) == 15 and plain.scores[[1, 3]] == pytest.approx(enrolled.scores[[0, 2]], rel=1e-4)
    first = plain.columns[MODEL].codes == 0
    assert np.corrcoef(plain.scores[first], normalised.scores[first])[0, 1] == pytest.approx(1)
