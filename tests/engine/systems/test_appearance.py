from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data
from scipy.spatial import Delaunay
from scipy.stats import multivariate_normal

from engine import FaceImage, Localiser, load_system
from engine.explain.decomposition import compare, decompose, picture_pixels, transplant
from engine.explain.exploration import variations
from engine.explain.hidden_variables import complete
from engine.models.liv.byte_span import ByteSpan
from engine.models.liv.linear import LinearModel, contributions
from engine.models.liv.noise import Noise
from engine.systems.appearance.detail import detailed
from engine.systems.appearance.meanings import MEANINGS, SMILE
from engine.systems.appearance.reference_frame import to_drawing
from engine.systems.appearance.today import HAIR_SPREAD, DrawnAsToday
from engine.systems.appearance.tone import ToneNetwork
from engine.systems.contract import TrainingSet
from engine.training.learning import train_system
from engine.vision import scheme
from engine.vision.augmentation.occluders import occluded
from engine.vision.registration import SQUARE, transform_points, window_transform
from engine.vision.triangles import sources
from engine.vision.turning import yaw


@pytest.fixture(scope="module")
def scorer():
    return load_system("liv-appearance").scorer


@pytest.fixture(scope="module")
def astronaut():
    return found_in(skimage.data.astronaut())


def found_in(picture):
    image = np.pad(picture_pixels(picture), ((20, 20), (20, 20), (0, 0)), "edge")
    return FaceImage.cut(image, Localiser.shipped().locate(image)[0].points)


def opening(face):
    return np.hypot(*np.subtract(*face.points[list(scheme.MOUTH_OPENING)])) / scheme.pupil_distance(
        face.points
    )


def turn(face):
    return yaw(transform_points(face.points, window_transform(face, SQUARE)))


def test_the_warp_is_that_of_barycentric_coordinates():
    random = np.random.default_rng(0)
    target = np.vstack([[(-2, -2), (22, -2), (-2, 22), (22, 22)], random.uniform(1, 19, (6, 2))]).astype("f4")
    source, mesh = random.uniform(0, 50, target.shape).astype("f4"), Delaunay(target)
    pixels = np.indices((20, 20))[::-1].reshape(2, -1).T
    within = mesh.find_simplex(pixels)
    shares = np.einsum("nij,nj->ni", mesh.transform[within, :2], pixels - mesh.transform[within, 2])
    expected = np.einsum("nc,ncx->nx", np.c_[shares, 1 - shares.sum(axis=1)], source[mesh.simplices[within]])
    np.testing.assert_allclose(
        sources(target, source, mesh.simplices.astype(int), 20).reshape(-1, 2), expected, atol=1e-3
    )


def test_a_basis_in_bytes_gives_the_dense_gaussian_and_the_contributions_add_up():
    random = np.random.default_rng(0)
    basis, variance = random.integers(-127, 128, (30, 6), np.int8), random.uniform(0.5, 2, 30)
    identity, noise = random.normal(0, 0.01, (2, 6, 3))
    model = LinearModel(np.zeros(30), identity, noise, ByteSpan(Noise(variance), basis))
    signal, within = (basis @ each @ each.T @ basis.T for each in (identity, noise))
    pair = random.normal(0, 2, (2, 30))
    together = np.kron(np.ones((2, 2)), signal) + np.kron(np.eye(2), within + np.diag(variance))
    ratio = (
        multivariate_normal.logpdf(pair.ravel(), cov=together)
        - multivariate_normal.logpdf(pair, cov=together[:30, :30]).sum()
    )
    placed, rest = contributions(*((model, each, model.statistics(each[None])) for each in pair))
    assert placed.sum() + rest == pytest.approx(ratio, abs=1e-4)
    assert rest == pytest.approx(model.log_ratio(np.zeros((1, 30)), np.zeros((1, 30))), abs=1e-4)


def test_today_is_drawn_with_less_noise_and_judged_with_all_of_it():
    random = np.random.default_rng(0)
    identity, noise, variance = *random.normal(size=(2, 12, 3)), random.uniform(0.5, 2, 12)
    plain = LinearModel.of(np.zeros(12), identity, noise, variance)
    today, pair = (
        DrawnAsToday(plain.mean, identity, noise, plain.span, 0.2, np.eye(3, 1)).diagonalised(),
        random.normal(0, 2, (2, 1, 12)),
    )
    between, within = identity * [HAIR_SPREAD**-2, 1, 1] @ identity.T, noise @ noise.T + np.diag(variance)
    parts = today.split(pair[0], today.statistics(pair[0]))
    np.testing.assert_allclose(parts.signal, between @ np.linalg.solve(between + 0.2 * within, pair[0, 0]))
    assert today.log_ratio(*pair) == pytest.approx(plain.log_ratio(*pair))


def test_the_parts_add_up_and_the_person_is_saved_with_them(scorer, astronaut, tmp_path):
    decompose(scorer, astronaut).save(tmp_path / "parts.npz")
    saved = np.load(tmp_path / "parts.npz")
    for kind in ("", "_shape"):
        total = sum(saved[name + kind] for name in ("mean", "signal", "structured", "residual"))
        np.testing.assert_allclose(total, saved["face" + kind], atol=1e-2)
    assert saved["person"].shape == (240, 240, 3) and saved["person"].dtype == np.uint8
    system = load_system()
    assert system.compare(system.describe(astronaut), system.describe(found_in(saved["person"]))).llr[0] > 0


def test_the_person_is_the_same_in_any_exposure_and_tint(scorer, astronaut):
    dim = replace(astronaut, image=(astronaut.image * [0.7, 0.55, 0.4]).round().astype(np.uint8))
    plain, other = decompose(scorer, astronaut), decompose(scorer, dim)
    assert np.abs(plain.person - other.person).mean() < 2 < 15 < np.abs(plain.drawn() - other.drawn()).mean()


def cheeks(picture):
    return picture[115:140, 85:155].mean()


def test_haze_is_noise_and_is_drawn_back(scorer, astronaut):
    hazy = replace(astronaut, image=(0.45 * astronaut.image + [60, 75, 70]).round().astype(np.uint8))
    plain, other = decompose(scorer, astronaut), decompose(scorer, hazy)
    assert np.abs(plain.person - other.person).mean() < 1
    face = np.s_[70:190, 80:160]
    assert np.abs(0.45 * plain.drawn() + [60, 75, 70] - other.drawn())[face].mean() < 2


def test_a_soft_face_is_no_smooth_person(scorer, astronaut):
    def detail(picture):
        return (picture - cv2.GaussianBlur(picture, (0, 0), 2))[70:190, 70:170].std() / cheeks(picture)

    spread = 0.05 * scheme.pupil_distance(astronaut.points)
    soft = replace(astronaut, image=cv2.GaussianBlur(astronaut.image, (0, 0), spread))
    plain, other = decompose(scorer, astronaut), decompose(scorer, soft)
    assert detail(other.drawn()) < 0.5 * detail(plain.drawn())
    assert detail(other.person) > 0.7 * detail(plain.person)


def test_the_detail_lies_on_the_eyes_and_beyond_the_jaw_and_leaves_the_skin(scorer):
    frame, plain = scorer.observer.models.frame, np.full((240, 240, 3), 60, np.float32)
    points, change = to_drawing(frame.shape), (detailed(frame, plain) - plain)[..., 0]
    for x, y in points[[scheme.LEFT_PUPIL, scheme.RIGHT_PUPIL]].round().astype(int):
        assert change[y + 1, x - 1] < -20 and change[y - 2, x + 2] > 50
    x, y = points[4].round().astype(int)
    assert change[y, x - 3] > 25 and change[y, x + 3] == 0
    assert not change[:75].any() and not change[105:185, 85:155].any()


def test_only_a_face_in_standard_light_is_given_detail(scorer, astronaut):
    def glint(picture, values):
        x, y = (parts.canvas.landmarks(values)[scheme.LEFT_PUPIL] * 240).astype(int)
        return (picture - cv2.medianBlur(picture, 5))[y - 3 : y + 3, x - 3 : x + 4].max()

    parts = decompose(scorer, replace(astronaut, image=cv2.GaussianBlur(astronaut.image, (0, 0), 2)))
    assert glint(parts.person, sum(parts.values[:2])) > 50 > 10 > glint(parts.drawn(), sum(parts.values))


def test_closed_lips_draw_the_teeth_as_an_even_line(scorer):
    frame, teeth = scorer.observer.models.frame, np.zeros((240, 240, 3), np.float32)
    lips, shape = [*scheme.INNER_LIPS, scheme.MOUTH_CENTRE], np.zeros_like(frame.shape)
    x, y = frame.shape[lips].T
    shape[lips, 1] = -0.9 * (y - y[-1]) + 0.1 * (x - x[-1])
    row = round(to_drawing(y)[-1])
    teeth[row - 3 : row + 4] = 1
    columns = frame.warped(teeth, shape)[:, 114:126, 0].sum(axis=0)
    assert np.abs(np.diff(columns)).max() < 0.4 < columns.min()


@pytest.mark.parametrize("cover", ["fringe", "window"])
def test_the_skin_is_no_darker_for_what_surrounds_it(scorer, astronaut, cover):
    image, points = astronaut.image.copy(), astronaut.points.astype(int)
    if cover == "fringe":
        image[: points[15:27, 1].min()] = 20
    else:
        image[:, : points[:, 0].min()] = image[:, points[:, 0].max() :] = 255
    plain, other = (decompose(scorer, face).person for face in (astronaut, replace(astronaut, image=image)))
    assert cheeks(other) == pytest.approx(cheeks(plain), rel=0.04)


def test_the_tone_network_learns_the_skin_and_not_the_exposure():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(300), 4)
    skin, exposure = random.normal(0, 0.1, 300)[people], random.normal(0, 0.2, len(people))
    contrasts = np.column_stack([skin, exposure, random.normal(size=len(people))])
    tones = ToneNetwork.learn(contrasts, skin + exposure, people, np.arange(0), 0)(contrasts)
    assert np.corrcoef(tones, skin)[0, 1] > 0.9 and abs(np.corrcoef(tones, exposure)[0, 1]) < 0.2


def test_smile_and_turn_are_noise(scorer, astronaut, att_face):
    assert opening(found_in(decompose(scorer, astronaut).person)) < 0.3 * opening(astronaut)
    side = max((att_face("s3", number) for number in range(1, 11)), key=lambda face: abs(turn(face)))
    assert abs(turn(found_in(decompose(scorer, side).person))) < 5 < 15 < abs(turn(side))


def test_the_named_noise_does_what_its_name_says(scorer, astronaut, att_face):
    left, right = (turn(found_in(each)) for each in variations(scorer, [astronaut], 0, 0).pictures[1::2])
    assert (left, right) == pytest.approx((-15, 15), abs=5)
    mean = scorer.average()
    calm, smiling = (
        mean.level.landmarks(mean.values + scorer.named_noise(by * np.eye(len(MEANINGS))[SMILE]))
        for by in (0, 2)
    )
    assert smiling[54, 0] - smiling[48, 0] > 1.1 * (calm[54, 0] - calm[48, 0])
    assert opening(found_in(transplant(scorer, att_face("s4", 1), astronaut)[1].drawn(2))) > 0.6 * opening(
        astronaut
    )


def test_a_transplant_does_not_take_the_hosts_tint(scorer, astronaut):
    yellow = replace(astronaut, image=(astronaut.image * (1, 0.9, 0.5)).astype(np.uint8))
    plain, tinted = (transplant(scorer, astronaut, host)[1].drawn(2) for host in (astronaut, yellow))
    assert np.abs(plain - tinted)[100:150, 90:150].mean() < 5


def test_the_map_of_evidence_adds_up(scorer, att_face):
    pair = compare(scorer, att_face("s3", 1), att_face("s3", 2))
    assert pair.regions.ratios.sum() == pytest.approx(pair.log_same - pair.log_different, abs=0.05)


def test_what_is_masked_has_no_say(scorer, astronaut):
    glasses, other = (occluded(astronaut, "sunglasses", seed, declared=True) for seed in (0, 1))
    expected = [
        complete(scorer.observe(face)).expected
        for face in (glasses, other, replace(glasses, image=astronaut.image))
    ]
    assert max(np.abs(each - expected[0]).mean() for each in expected[1:]) < 1.5
    assert np.abs(expected[0] - decompose(scorer, glasses).drawn()).mean() > 3


def test_a_model_of_few_grey_faces_works_and_holds_none_of_them(att_face, astronaut):
    listed = [(person, number) for person in ("s1", "s2", "s5", "s6") for number in range(1, 7)]
    faces = [att_face(*each) for each in listed]
    own = train_system(
        "liv-appearance", TrainingSet(faces, [person for person, _ in listed]), {"iterations": 2}
    ).scorer
    assert np.ptp(decompose(own, astronaut).person, axis=2).max() < 1e-3
    assert min(decompose(own, face).shares[2] for face in faces) > 0.05
