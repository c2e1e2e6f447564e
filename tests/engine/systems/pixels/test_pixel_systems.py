"""The six latent identity systems on pixels, trained small on AT&T's faces, tinted to give them colour."""

from dataclasses import replace

import numpy as np
import pytest

from engine.errors import InputError, ModelError
from engine.explain import exploration
from engine.explain.decomposition import compare, decompose, transplant
from engine.files.databases.samples import DEV_PEOPLE, TRAINING_PEOPLE, sample_pictures
from engine.files.media.images import read_image
from engine.systems.contract import TrainingSet
from engine.systems.registry import load_system, scorer_class
from engine.systems.system import System
from engine.training.learning import train_system
from engine.vision.face import FaceImage
from engine.vision.registration import SQUARE, register

SMALL = {
    "liv-pixels": {},
    "liv-fa": {"identity_factors": 15},
    "liv-plda": {"basis": 30},
    "liv-mog": {"library": 4, "patch_size": 14},
    "liv-mfa": {"identity_factors": 8},
    "liv-mplda": {"basis": 20},
}


def aligned(image):
    return FaceImage(image, np.zeros((68, 2), np.float32), aligned=True)


def tinted(face):
    return aligned((face.image * [1, 0.8, 0.65]).astype(np.uint8))


@pytest.fixture(scope="module")
def grey(att_faces):
    people = TRAINING_PEOPLE + DEV_PEOPLE[:8]
    return {
        who: [aligned(read_image(path)) for path in sample_pictures(att_faces, who)[:5]] for who in people
    }


@pytest.fixture(scope="module")
def strangers(grey):
    return [[tinted(face) for face in grey[who]] for who in DEV_PEOPLE[:8]]


@pytest.fixture(scope="module")
def trained(grey):
    faces = [tinted(face) for who in TRAINING_PEOPLE for face in grey[who]]
    data = TrainingSet(faces, np.repeat(TRAINING_PEOPLE, 5).tolist())
    return {name: train_system(name, data, {"iterations": 2, **settings}) for name, settings in SMALL.items()}


@pytest.fixture(params=SMALL)
def system(request, trained):
    return trained[request.param]


def described(system, faces):
    return np.array([system.describe(face) for face in faces])


@pytest.mark.parametrize("probes", ["colour", "grey"])
def test_strangers_are_identified_in_colour_and_in_grey(system, strangers, grey, probes):
    people = system.stack([system.enrol(described(system, own[:4])) for own in strangers])
    faces = [own[4] for own in strangers] if probes == "colour" else [grey[who][4] for who in DEV_PEOPLE[:8]]
    best = [system.score(people, system.describe(face)).raw_llr.argmax() for face in faces]
    assert (np.array(best) == np.arange(8)).sum() >= 6


def test_scores_are_the_difference_of_the_hypotheses_with_grey_among_colour(system, strangers, grey):
    gallery, probe = [*strangers[0][:2], grey[DEV_PEOPLE[0]][2]], strangers[1][:2]
    same, different = system.hypotheses(gallery, probe)
    score = system.compare(described(system, gallery), described(system, probe)).raw_llr
    assert score == pytest.approx([same - different], abs=0.02)


def test_the_parts_add_up_to_the_registered_face(system, strangers, grey):
    for face in strangers[0][0], grey[DEV_PEOPLE[0]][0]:
        parts = decompose(system.scorer, face, strangers[0][1:3])
        total = parts.mean + parts.signal + parts.structured + parts.residual
        assert np.abs(total - register(face, SQUARE)).max() < 1e-3
        assert parts.shares.sum() == pytest.approx(1)
        assert parts.structured.any() == ("plda" in system.name)
    assert np.ptp(parts.signal, axis=2).max() < 1e-9, "a grey face has grey parts"


def test_the_map_adds_up_exactly_where_it_says_so(system, strangers):
    pair = compare(system.scorer, strangers[0][0], strangers[1][0])
    total = pytest.approx(pair.log_same - pair.log_different, abs=1e-4)
    assert (pair.regions.ratios.sum() == total) == pair.regions.additive
    assert pair.regions.additive == (system.name in ("liv-pixels", "liv-mog"))


def test_the_map_points_at_the_region_that_differs(trained, strangers):
    face = register(strangers[0][0], SQUARE)
    altered = face.copy()
    altered[60:, :10] = 255 - altered[60:, :10]
    regions = compare(trained["liv-plda"].scorer, aligned(face), aligned(altered)).regions
    assert regions.by_pixel[65, 5] == regions.ratios.min() < 0 < np.median(regions.ratios)


def test_doubt_falls_with_every_picture(system, strangers):
    stages = exploration.beliefs(system.scorer, strangers[0], [0, 1, 5], 8)
    assert stages[0].uncertainty > stages[1].uncertainty > stages[2].uncertainty
    assert stages[0].draws.std(axis=0).mean() > stages[2].draws.std(axis=0).mean()


def test_a_transplant_keeps_the_hosts_noise_and_takes_the_donors_signal(trained, strangers):
    scorer, donor, host = trained["liv-plda"].scorer, strangers[0][0], strangers[1][0]
    mixed = transplant(scorer, donor, host)[1]
    assert np.array_equal(mixed.noise, decompose(scorer, host).noise)
    assert np.corrcoef(mixed.signal.ravel(), decompose(scorer, donor).signal.ravel())[0, 1] > 0.999999


def test_the_first_direction_moves_the_face_most(trained):
    found = [exploration.variations(trained["liv-plda"].scorer, (), n, n) for n in range(3)]
    for rows in zip(*((each.people, each.pictures) for each in found), strict=True):
        steps = np.array([(row[3] - row[2]).ravel() for row in rows])
        assert all(np.allclose(row[4] - row[0], 4 * (row[3] - row[2]), atol=1e-2) for row in rows)
        assert (np.diff(np.linalg.norm(steps, axis=1)) < 0).all()


def test_blank_pictures_give_finite_scores(system, strangers):
    for level in (0, 255):
        blank = system.describe(aligned(np.full((70, 70, 3), level, np.uint8)))
        assert np.isfinite(system.compare(described(system, strangers[0][:1]), blank).raw_llr).all()


def test_a_saved_model_scores_the_same(system, strangers, tmp_path):
    system.save(tmp_path / "mine.livmodel")
    loaded = load_system(tmp_path / "mine.livmodel")
    assert np.array_equal(loaded.describe(strangers[0][0]), system.describe(strangers[0][0]))
    assert loaded.scorer.parameter_count > 14_700


@pytest.mark.parametrize("damage", [lambda a: a[..., :-1], np.negative, lambda a: a * np.inf])
def test_damaged_arrays_are_refused_on_loading(system, damage):
    arrays = {**system.model.arrays, "noise_variance": damage(system.model.arrays["noise_variance"])}
    with pytest.raises(ModelError, match="train the model again"):
        System.of(replace(system.model, arrays=arrays), scorer_class(system.name))


@pytest.mark.parametrize("name", SMALL)
def test_default_settings_shrink_to_three_grey_pictures(name, grey, strangers):
    faces = [*grey["s1"][:2], grey["s2"][0]]
    system = train_system(name, TrainingSet(faces, ["a", "a", "b"]), {"iterations": 1})
    colour, plain = system.describe(strangers[0][0]), system.describe(grey[DEV_PEOPLE[0]][0])
    assert np.isfinite(system.compare(colour, plain).raw_llr).all()
    assert np.isfinite(exploration.variations(system.scorer, (), None, None).pictures).all()
    with pytest.raises(InputError, match="Every person has one sample"):
        train_system(name, TrainingSet(faces, ["a", "b", "c"]))
    with pytest.raises(InputError, match="samples are equal"):
        train_system(name, TrainingSet(faces[:1] * 4, ["a", "a", "b", "b"]))
