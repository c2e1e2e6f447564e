import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from engine.acquisition.cached import acquire
from engine.acquisition.localisation import Localisation, perturbed
from engine.errors import Cancelled, InputError
from engine.evaluation.results.analysis import analyse
from engine.evaluation.results.saved_runs import read_run, save_run
from engine.evaluation.running import scoring
from engine.evaluation.running.plan import Plan
from engine.evaluation.running.runner import evaluate
from engine.evaluation.running.scoring import score_protocol
from engine.files import cache
from engine.files.databases.reading import open_database
from engine.files.databases.samples import DEV_PEOPLE
from engine.files.media.images import read_image, write_image
from engine.systems.registry import load_system
from engine.systems.system import System
from engine.training import calibration_trials, recipe
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser

ALIGNED = Localisation("aligned")


@pytest.fixture
def people(att_faces, tmp_path):
    """Eight people with four pictures each: four train, two are dev and two eval."""
    for person in DEV_PEOPLE[:8]:
        (tmp_path / "people" / person).mkdir(parents=True)
        for number in range(1, 5):
            shutil.copy(att_faces / person / f"{number}.pgm", tmp_path / "people" / person)
    return tmp_path / "people"


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(given) or original(*given, **named))
    return calls


@pytest.mark.parametrize("workers", ["1", "2"])
def test_scores_are_those_of_a_single_comparison(people, monkeypatch, workers):
    monkeypatch.setenv("LIV_WORKERS", workers)
    system, protocol = load_system("liv-plda"), open_database(people).only("dev")

    def described(template):
        images = [read_image(sample.path) for sample in template.samples]
        return np.stack(
            [system.describe(FaceImage.cut(i, Localiser.shipped().locate(i)[0].points)) for i in images]
        )

    dev = protocol.groups["dev"]
    expected = [
        system.compare(described(one), described(probe)).llr[0]
        for probe in dev.probes
        for one in dev.enrolled
    ]
    scores = score_protocol(system, protocol)["dev"]
    np.testing.assert_allclose(scores.scores, expected, rtol=1e-4)
    assert scores.genuine.tolist() == [
        probe.subject == one.subject for probe in dev.probes for one in dev.enrolled
    ]
    listed = replace(protocol, groups={"dev": replace(dev, pairs=((1, 3), (0, 0), (0, 3)))})
    np.testing.assert_allclose(
        score_protocol(system, listed)["dev"].scores, scores.scores[[7, 0, 6]], rtol=1e-4
    )


def test_the_cache_follows_content_and_survives_damage(people, monkeypatch, liv_home):
    system, protocol = load_system("liv-plda"), open_database(people).only("dev")
    located, described = counted(monkeypatch, Localiser, "locate"), counted(monkeypatch, System, "describe")
    first = score_protocol(system, protocol)["dev"].scores
    changed = protocol.groups["dev"].probes[0].samples[0].path
    write_image(changed, read_image(changed)[:, ::-1])
    second = score_protocol(system, protocol)["dev"].scores
    assert (len(located), len(described)) == (9, 9)
    assert (first != second).tolist() == [True] * 2 + [False] * 6
    for entry in liv_home.glob("cache/evaluation-*/*/*"):
        entry.write_bytes(entry.read_bytes()[:200])
    np.testing.assert_array_equal(score_protocol(system, protocol)["dev"].scores, second)
    cache.trim(0)
    assert not list(liv_home.glob("cache/evaluation-*/*/*"))


def test_pictures_without_a_face_are_failures_to_acquire(people):
    blank, broken = (probe.samples[0].path for probe in open_database(people).groups["dev"].probes[::2])
    write_image(blank, np.full((112, 92, 3), 128, np.uint8))
    broken.write_bytes(b"P5")
    (result,) = evaluate(Plan(people, ("liv-plda",), dev_only=True))
    assert set(result.failures) == {str(blank), str(broken)}
    assert analyse(result).group().rates(0).fta == 0.5


def test_training_sees_the_training_list_and_calibration_sees_dev(people, monkeypatch):
    trained, calibrated = (
        counted(monkeypatch, recipe, "train_system"),
        counted(monkeypatch, calibration_trials, "Panel"),
    )
    (result,) = evaluate(Plan(people, ("eigenfaces",), localisation=ALIGNED, train=True, seed=3))
    protocol = open_database(people, seed=3)
    assert set(trained[0][1].people) == {sample.subject for sample in protocol.train}
    assert set(calibrated[0][0].people) == {sample.subject for sample in protocol.groups["dev"].samples}
    assert result.record["Seed"] == "3"
    assert result.calibrated == ("dev alone" in result.record["Calibration"])
    assert result.calibrated != any("uncalibrated" in note for note in result.notes)


def test_a_cancelled_run_goes_on_where_it_stopped(people, monkeypatch, liv_home):
    monkeypatch.setattr(scoring, "_CHECKPOINT_SECONDS", 0)
    plan = Plan(people, ("eigenfaces",), localisation=ALIGNED, train=True)

    def cancel_at_eval(step):
        if "enrolling eval" in step.stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        evaluate(plan, cancel_at_eval)
    trained, scored = counted(monkeypatch, recipe, "train_system"), counted(monkeypatch, System, "score")
    (resumed,) = evaluate(plan)
    assert (len(trained), len(scored)) == (0, 4)
    assert not list(liv_home.glob("cache/*/resume-*"))
    np.testing.assert_allclose(resumed.groups["dev"].scores, evaluate(plan)[0].groups["dev"].scores)


def test_a_hook_alters_probes_alone(people):
    seen = []
    protocol = open_database(people).only("dev")

    def blanked(face):
        seen.append(face)
        return replace(face, image=np.zeros_like(face.image))

    raw = replace(load_system("liv-plda"), calibrations={})  # calibrated, a blank face says nothing
    scores = score_protocol(raw, protocol, ALIGNED, alter_probe=blanked)["dev"].scores
    assert len(seen) == 4 and len(set(scores.round(4))) == 2


def test_given_perturbed_and_rough_landmarks(people):
    picture = next(people.glob("*/1.pgm"))
    points = Localiser.shipped().locate(read_image(picture))[0].points
    picture.with_suffix(".pts").write_text("{\n" + "".join(f"{x + 1} {y + 1}\n" for x, y in points) + "}")
    given, missing = acquire([picture, picture.with_stem("2")], Localisation("given"))
    np.testing.assert_allclose(given.points, acquire([picture])[0].points, atol=1e-3)
    assert missing is None
    pupils, distance = [scheme.LEFT_PUPIL, scheme.RIGHT_PUPIL], scheme.pupil_distance(given.points)
    moved = acquire([picture], Localisation("given", perturbation=0.1, seed=1))[0].points
    np.testing.assert_allclose(np.hypot(*(moved - given.points)[pupils].T), 0.1 * distance, rtol=1e-3)
    assert not np.allclose(moved, perturbed(given, 0.1, seed=2).points)
    rough = acquire([picture], Localisation("eyes"))[0].points
    assert 0 < abs(rough - given.points)[pupils].max() < 0.4 * distance


def test_a_run_reopens_whole_and_a_newer_or_damaged_one_is_refused(people, tmp_path):
    (result,) = evaluate(Plan(people, ("eigenfaces",), sweep=(0.0, 0.3)))
    path = tmp_path / "a.livrun"
    save_run(path, [replace(result, name="=<名>")])
    (again,) = read_run(path)
    assert (again.name, again.record, again.sweep) == ("=<名>", result.record, result.sweep)
    assert result.sweep[0].rates == analyse(again).group().rates(analyse(again).threshold)
    np.testing.assert_array_equal(again.groups["eval"].scores, result.groups["eval"].scores)
    assert all(face.points.shape == (68, 2) for face in again.faces("eval", [1])[0])
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="damaged"):
        read_run(path)
    with path.open("wb") as file:
        np.savez(
            file,
            description=np.frombuffer(json.dumps({"format": "liv-run", "version": 2}).encode(), np.uint8),
        )
    with pytest.raises(InputError, match="newer LIV Studio"):
        read_run(path)
