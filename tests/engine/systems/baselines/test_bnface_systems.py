"""BNFace and its baselines as systems, on AT&T's faces."""

from dataclasses import replace

import numpy as np
import pytest

from engine.errors import InputError
from engine.evaluation.measures.verification import Trials, eer
from engine.explain.blocks import explain_blocks
from engine.explain.network import explain_network
from engine.explain.projection import explain_projection
from engine.files.databases.samples import DEV_PEOPLE, TRAINING_PEOPLE, sample_pictures
from engine.files.media.images import read_image
from engine.systems.baselines.bnface import BNFaceSettings, locate_features, observe
from engine.systems.contract import TrainingSet
from engine.systems.features import Features
from engine.systems.registry import load_system
from engine.training.learning import train_system
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser

SMALL = {
    "bnface": {"iterations": 4},
    "gmm": {"gaussians": 64, "iterations": 4, "observations": 20_000},
    "hmm": {"iterations": 1, "alignments": 1},
    "p2dhmm": {"gaussians": 8, "states": 8, "overlap": 4, "iterations": 3, "alignments": 1},
    "eigenfaces": {},
    "fisherfaces": {},
}
ADAPTED = ("bnface", "gmm", "hmm", "p2dhmm")


@pytest.fixture(scope="module")
def faces(att_faces):
    def located(person, count):
        images = map(read_image, sample_pictures(att_faces, person)[:count])
        found = ((image, Localiser.shipped().locate(image)) for image in images)
        return [FaceImage.cut(image, faces[0].points) for image, faces in found if faces]

    return {person: located(person, 3) for person in TRAINING_PEOPLE} | {
        person: located(person, 5) for person in DEV_PEOPLE[:8]
    }


@pytest.fixture(scope="module")
def systems(faces):
    pairs = [(face, person) for person in TRAINING_PEOPLE for face in faces[person]]
    data = TrainingSet(*zip(*pairs, strict=True))
    return {name: train_system(name, data, settings) for name, settings in SMALL.items()}


@pytest.fixture
def pair(faces):
    """Two pictures of one person."""
    return faces[DEV_PEOPLE[0]][:2]


def described(system, faces):
    return Features.joined([*map(system.features, faces)])


def raw_scores(system, gallery, probe):
    people = system.stack([system.enrol(described(system, gallery))])
    return system.raw_scores(people, described(system, probe))


def covered(face, rows):
    hidden = np.zeros((70, 70), bool)
    hidden[rows] = True
    return replace(face, hidden=hidden)


@pytest.mark.parametrize("name", SMALL)
def test_people_who_never_trained_it_are_told_apart(name, systems, faces):
    system, tested = (
        systems[name],
        [described(systems[name], faces[person]).packed() for person in DEV_PEOPLE[:8]],
    )
    people = system.stack([system.enrol(own[:3]) for own in tested])
    scores = np.array([system.score(people, probe).raw_llr for own in tested for probe in own[3:]])
    genuine = np.repeat(np.eye(len(tested), dtype=bool), [len(own[3:]) for own in tested], axis=0)
    assert eer(Trials.of(scores[~genuine], scores[genuine])) < 0.2


@pytest.mark.parametrize("name", SMALL)
def test_one_picture_enrols_and_the_model_survives_its_file(name, systems, faces, pair, tmp_path):
    systems[name].save(tmp_path / "mine.livmodel")
    system, stranger = load_system(tmp_path / "mine.livmodel"), faces[DEV_PEOPLE[1]][0]
    own = raw_scores(system, pair[:1], pair[:1]).llr
    assert own == pytest.approx(raw_scores(systems[name], pair[:1], pair[:1]).llr)
    assert own > max(raw_scores(system, pair[:1], [stranger]).llr, 0)


@pytest.mark.parametrize("name", SMALL)
def test_strange_faces_get_finite_scores(name, systems, pair):
    face = pair[0]
    half = FaceImage(face.image[:, : face.image.shape[1] // 2].copy(), face.points)
    blank = FaceImage(np.zeros_like(face.image), face.points)
    outside, collapsed = FaceImage(face.image, face.points + 5000), FaceImage(face.image, 0 * face.points)
    for strange in (half, blank, outside, collapsed):
        for gallery, probe in (([strange], [face]), ([face], [strange])):
            assert np.isfinite(raw_scores(systems[name], gallery, probe).llr).all()


@pytest.mark.parametrize("name", ADAPTED)
def test_the_hypotheses_differ_by_the_raw_score(name, systems, pair):
    same, different = systems[name].hypotheses(pair[:1], pair[1:])
    assert same - different == pytest.approx(raw_scores(systems[name], pair[:1], pair[1:]).llr[0])


@pytest.mark.parametrize("name", ADAPTED)
def test_what_is_not_seen_is_no_evidence(name, systems, pair):
    system, (gallery, probe) = systems[name], pair
    whole, partly = (raw_scores(system, [gallery], [face]) for face in (probe, covered(probe, slice(40, 70))))
    assert 0 < partly.coverage[0] < whole.coverage[0] <= 1
    nothing = covered(probe, slice(None))
    for raw in (raw_scores(system, [gallery], [nothing]), raw_scores(system, [nothing], [gallery])):
        assert raw.llr[0] == raw.coverage[0] == 0


@pytest.mark.parametrize("name", ["gmm", "hmm", "p2dhmm"])
def test_the_shortlist_changes_the_ratio_little(name, systems, pair):
    scorer = systems[name].scorer
    client, grid = (
        scorer.enrol(described(systems[name], pair[:1]).embeddings),
        scorer.unpacked(scorer.extract(pair[1])).grid,
    )
    adapted = replace(scorer.world, mixtures=replace(scorer.world.mixtures, means=client.means))
    exact = adapted.log_likelihood(grid) - scorer.world.log_likelihood(grid)
    own = raw_scores(systems[name], pair[:1], pair[:1]).llr[0]
    assert abs(raw_scores(systems[name], pair[:1], pair[1:]).llr[0] - exact) < 0.1 * own


@pytest.mark.parametrize("name", SMALL)
def test_a_repeated_frame_is_summarised_as_itself(name, systems, pair):
    description = systems[name].describe(pair[0])
    np.testing.assert_allclose(
        systems[name].summarise(np.tile(description, (7, 1))).packed()[0], description, rtol=1e-5
    )


def test_bnface_summarises_a_clip_from_all_its_whole_frames(systems, pair):
    system = systems["bnface"]
    frames = described(system, [covered(pair[0], slice(40, 70)), *pair])
    summary = system.summarise(frames).embeddings[0]
    sources = (frames.embeddings[:, :-6].reshape(3, 25, -1) == summary[:-6].reshape(25, -1)).all(axis=2)
    assert sources[1:].sum(axis=1).tolist() == [13, 12]
    assert summary[-6:].all()


def test_the_shipped_systems_have_the_published_structure():
    bnface, p2dhmm = load_system("bnface"), load_system("p2dhmm")
    assert bnface.scorer.parameter_count == 6345
    assert (bnface.settings.block, bnface.settings.alpha) == (24, 0.4)
    assert p2dhmm.scorer.client_parameter_count == 16 * 4 * 64 * 18


def test_blocks_are_centred_on_their_landmarks_and_shifted_together(pair):
    points, settings = pair[0].points * 3, BNFaceSettings()
    image = np.zeros((400, 400, 3), np.uint8)
    x, y = np.rint(points[scheme.NOSE_TIP]).astype(int)
    image[y - 1 : y + 2, x - 1 : x + 2] = 255
    located = locate_features(FaceImage(image, points), settings)
    brightest = np.unravel_index(located.picture.argmax(), located.picture.shape)[::-1]
    np.testing.assert_allclose(located.corners[4] + 11.5, brightest, atol=1.6)

    located = locate_features(pair[0], settings)
    observations = observe(located, settings)
    assert observations.shape == (25, 6, 64)
    moved = observe(located._replace(corners=located.corners + np.array([2, 0])), replace(settings, shifts=0))
    np.testing.assert_allclose(observations[1], moved[0], atol=1e-4)


@pytest.mark.parametrize("name", SMALL)
def test_a_few_pictures_with_constant_pixels_are_enough_to_train(name, faces, pair):
    def with_black_brow(face):
        image = face.image.copy()
        image[: round(face.points[:, 1].min()) + 4] = 0
        return FaceImage(image, face.points)

    few = [(with_black_brow(face), person) for person in TRAINING_PEOPLE[:3] for face in faces[person][:2]]
    system = train_system(name, TrainingSet(*zip(*few, strict=True)), SMALL[name])
    assert np.isfinite(system.compare(*map(system.describe, pair)).raw_llr).all()


def test_more_coefficients_than_pixels_are_refused(pair):
    with pytest.raises(InputError, match="only 16 DCT coefficients"):
        train_system("bnface", TrainingSet(pair, ["a", "b"]), {"block": 4})


def test_the_shares_of_the_features_add_up_to_the_score_and_a_hidden_one_has_none(systems, pair):
    scorer = systems["bnface"].scorer
    client = scorer.enrol(described(systems["bnface"], pair[:1]).embeddings)
    whole, hidden = (explain_network(scorer, pair[1], client, features) for features in (set(), {0, 5}))
    assert whole.shares.sum() == pytest.approx(
        raw_scores(systems["bnface"], pair[:1], pair[1:]).llr[0], abs=0.2
    )
    assert hidden.shares.sum() == pytest.approx(
        scorer.score(scorer.stack([client]), hidden.features[None]).llr[0]
    )
    assert hidden.shares[0] == hidden.shares[5] == 0
    assert hidden.posteriors["M"].max() < whole.posteriors["M"].max()


def test_the_gmms_ratios_per_block_add_up_to_its_score(systems, pair):
    scorer = systems["gmm"].scorer
    explanation = explain_blocks(
        scorer, pair[1], scorer.enrol(described(systems["gmm"], pair[:1]).embeddings)
    )
    assert explanation.path is None
    assert explanation.ratios.sum() == pytest.approx(raw_scores(systems["gmm"], pair[:1], pair[1:]).llr[0])


def test_the_best_path_passes_through_every_state_in_order(systems, pair):
    main, embedded = explain_blocks(systems["p2dhmm"].scorer, pair[0], None).path.transpose(2, 0, 1)
    assert (main == main[:, :1]).all()
    assert list(dict.fromkeys(main[:, 0])) == list(range(8))
    assert all(list(dict.fromkeys(row)) == [0, 1, 2, 3] for row in embedded)


@pytest.mark.parametrize("name", ["eigenfaces", "fisherfaces"])
def test_more_directions_rebuild_more_of_the_face(name, systems, pair):
    scorer = systems[name].scorer
    for space in (scorer.space, scorer.textbook):
        kept = [explain_projection(scorer, space, pair[0], count).kept for count in (0, 3, 15)]
        assert 0 == kept[0] < kept[1] < kept[2] < 1
