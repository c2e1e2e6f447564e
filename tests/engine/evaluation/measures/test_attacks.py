"""Attacks in score files and in protocol lists, against slow counts."""

import numpy as np
import pytest

import engine
from engine import Attacks, InputError
from engine.evaluation.results.saved_runs import read_run
from engine.files.databases.reading import open_database
from tests.score_files import attack_rows, write_attacks

HEADER = "bio_ref_subject_id,probe_subject_id,probe_key,probe_attack_type,score\n"


def slow_mmpmr(rows, threshold):
    """Morphs accepted, scored and failed."""
    morphs, verdicts = {}, []
    for claimed, _, key, kind, score in rows:
        if kind == "morph":
            morphs.setdefault(key, {}).setdefault(claimed, []).extend([] if np.isnan(score) else [score])
    for people in (each.values() for each in morphs.values() if len(each) > 1):
        verdicts.append(all(max(own) >= threshold for own in people) if all(people) else None)
    return verdicts.count(True), len(verdicts) - verdicts.count(None), verdicts.count(None)


def test_iapmr_and_mmpmr_equal_slow_counts_and_leave_the_bona_fide_trials_alone(tmp_path):
    rows, scores = attack_rows(), engine.read_scores(write_attacks(tmp_path / "scores.csv"))
    assert scores.scores.tolist() == [row[4] for row in rows if not row[3]]
    attacks = Attacks.of(scores)
    assert list(attacks.by_type) == ["morph", "print"]
    for threshold in np.unique(scores.scores):
        for kind in (None, "morph", "print"):
            own = np.array([row[4] for row in rows if row[3] and kind in (None, row[3])])
            failed = np.isnan(own).sum()
            assert attacks.iapmr(threshold, kind) == ((own >= threshold).sum(), len(own) - failed, failed)
        assert attacks.mmpmr(threshold) == slow_mmpmr(rows, threshold)
    assert all(slow_mmpmr(rows, 2)) and attacks.mmpmr(2, "print").scored == 0


def test_attacks_survive_export_saving_flipping_and_fusion(tmp_path):
    (result,) = engine.open_results([write_attacks(tmp_path / "scores.csv")])
    scores = result.groups["dev"]
    engine.write_scores(tmp_path / "again.csv", scores)
    engine.save_run(tmp_path / "run.livrun", [result])
    for again in (
        engine.read_scores(tmp_path / "again.csv"),
        read_run(tmp_path / "run.livrun")[0].groups["dev"],
    ):
        np.testing.assert_array_equal(again.attacks.scores, scores.attacks.scores)
        assert Attacks.of(again).mmpmr(2) == slow_mmpmr(attack_rows(), 2)
    np.testing.assert_array_equal(result.flipped().groups["dev"].attacks.scores, -scores.attacks.scores)

    (other,) = engine.open_results([write_attacks(tmp_path / "other.csv", seed=1)])
    fused = engine.fuse([result, other])
    own, theirs = (each.groups["dev"].attacks.scores for each in (result, other))
    expected = own * fused.fusion.weights[0] + theirs * fused.fusion.weights[1] + fused.fusion.offset
    scored = ~np.isnan(expected)
    np.testing.assert_allclose(fused.result.groups["dev"].attacks.scores[scored], expected[scored])
    np.testing.assert_array_equal(fused.inputs[1].groups["dev"].attacks.scores, theirs)

    bare = engine.Result("bare", {"dev": engine.ScoreSet(scores.scores**3, scores.genuine, scores.columns)})
    fused = engine.fuse([result, bare]).result
    assert fused.groups["dev"].attacks is None and "bare has none" in fused.notes[-1]


def test_a_detectors_apcer_is_that_of_its_worst_type(tmp_path):
    rows = [
        "True,,0.9",
        "True,,0.2",
        "False,print,0.6",
        "False,Print,0.1",
        "False,print,0.1",
        "False,mask,0.5",
    ]
    rows += ["False,mask,0.3", "False,,0.0"]
    text = "".join(f"{n % 3},file{n},{row}\n" for n, row in enumerate(rows))
    (path := tmp_path / "pad.csv").write_text(f"claimed_id,test_label,is_bonafide,attack_type,score\n{text}")
    engine.write_scores(tmp_path / "again.csv", engine.read_scores(path))
    for scores in map(engine.read_scores, (path, tmp_path / "again.csv")):
        attacks = Attacks.of(scores)
        assert attacks.on_detector and list(attacks.by_type) == ["mask", "print", "unnamed"]
        assert (attacks.apcer(0.5), attacks.apcer(0.55)) == ((1, 2, 0), (1, 3, 0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}a,a,1,print,1\na,a,2,print,2\n", "only presentation attacks"),
        ("is_bonafide,attack_type,score\nTrue,print,0.5\nFalse,print,0.1\n", "bona fide rows have an attack"),
    ],
)
def test_what_cannot_be_measured_is_named(tmp_path, text, message):
    (tmp_path / "scores.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        engine.read_scores(tmp_path / "scores.csv")


def test_attacks_on_other_people_are_warned_of_and_bona_fide_words_are_no_attacks(tmp_path):
    rows = "a,a,1,Bona fide,1\nb,a,1,NA,0\na,a,2,print,1\nb,a,2,print,0\n"
    (tmp_path / "scores.csv").write_text(HEADER + rows)
    scores = engine.read_scores(tmp_path / "scores.csv")
    assert len(scores) == len(scores.attacks) == 2 and scores.notes[1].startswith("Warning: 1 attacks")


def write_lists(folder, probes, enrolled="a1,a,a,\nb1,b,b,\nc1,c,c,\n", matching=None):
    (folder / "dev").mkdir()
    (folder / "train").mkdir()
    header = "path,subject_id,template_id,attack_type\n"
    (folder / "dev/for_enrolling.csv").write_text(header + enrolled)
    (folder / "dev/for_probing.csv").write_text(f"{header}a2,a,a2,\n{probes}b2,b,b2,\n")
    (folder / "train/for_background_model.csv").write_text("path,subject_id\nx,x\ny,y\nz,z\n")
    if matching:
        (folder / "dev/for_matching.csv").write_text(f"enroll_template_id,probe_template_id,room\n{matching}")
    return folder


def test_listed_attacks_claim_their_subject_alone_and_are_normalised_like_the_rest(tmp_path):
    write_lists(tmp_path, "m,a,m-a,morph\nm,b,m-b,morph\np,c,p,print\n")
    keys = ["a1", "b1", "c1", "a2", "b2", "m", "p", "x", "y", "z"]
    rows = np.random.default_rng(0).normal(size=(len(keys), 5))
    np.savez(tmp_path / "vectors.npz", paths=keys, vectors=rows)
    unit = dict(zip(keys, rows / np.linalg.norm(rows, axis=1, keepdims=True), strict=True))
    plan = engine.Plan(tmp_path, (), embeddings=[tmp_path / "vectors.npz"], norms=("none", "z"))
    assert "2 genuine and 4 impostor trials, 3 attacks" in plan.checked_protocol().summary()
    raw, normalised = (each.groups["dev"] for each in engine.evaluate(plan))
    claims = [("a1", "m"), ("b1", "m"), ("c1", "p")]
    cosines = np.array([unit[one] @ unit[other] for one, other in claims])
    cohort = np.array([[unit[one] @ unit[other] for other in "xyz"] for one, _ in claims])
    assert len(raw) == 6 and np.allclose(raw.attacks.scores, cosines, atol=1e-5)
    assert np.allclose(normalised.attacks.scores, (cosines - cohort.mean(1)) / cohort.std(1), atol=1e-4)
    weakest = raw.attacks.scores[:2].min()
    assert [Attacks.of(raw).mmpmr(at) for at in (weakest, weakest + 1e-6)] == [(1, 1, 0), (0, 1, 0)]


def test_listed_pairs_say_whom_an_attack_claims(tmp_path):
    protocol = open_database(write_lists(tmp_path, "p,z,p,print\n", matching="a,b2,1\nc,p,2\nb,b2,3\n"))
    bona_fide, attacks = protocol.groups["dev"], protocol.attacks["dev"]
    assert (bona_fide.pairs, bona_fide.pair_metadata) == (((0, 1), (1, 1)), {"room": ["1", "3"]})
    assert (attacks.pairs, attacks.pair_metadata) == (((2, 0),), {"room": ["2"]})


@pytest.mark.parametrize(
    ("probes", "matching", "message"),
    [
        ("p,z,p,print\n", None, "subject z, who is not enrolled"),
        ("p,a,a2,print\n", None, "template a2 mixes attacks and bona fide"),
        ("p,a,p,print\n", "a,a2,1\n", "in no pair"),
    ],
)
def test_attacks_that_cannot_be_scored_are_named(tmp_path, probes, matching, message):
    with pytest.raises(InputError, match=message):
        open_database(write_lists(tmp_path, probes, matching=matching))


def test_an_enrolled_attack_is_warned_of(tmp_path):
    protocol = open_database(write_lists(tmp_path, "", enrolled="a1,a,a,morph\nb1,b,b,\n"))
    assert "count as bona fide here: a1." in protocol.check(pictures=False)[0]
