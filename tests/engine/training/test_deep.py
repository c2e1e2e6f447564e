import bz2
import io
import json
import pickle
import shutil
import sys

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from engine.errors import InputError, LivError, ModelError
from engine.files.databases import london
from engine.files.databases import samples as sample_faces
from engine.files.media.images import read_image
from engine.gallery import Gallery, Sample, default_gallery_path
from engine.progress import silent
from engine.systems.contract import TrainingSet
from engine.systems.deep import weights
from engine.systems.deep.scorer import DeepScorer, DeepSettings, fit_embeddings
from engine.systems.features import Features
from engine.systems.registry import load_system
from engine.training import deep
from engine.training.learning import train_system
from engine.vision.augmentation.occluders import occluded
from engine.vision.face import FaceImage
from engine.vision.features.networks import Convention, EmbeddingNetwork, network_input
from engine.vision.localiser import Localiser
from liv_gui.cli.main import main
from tests.file_server import file_server as file_server
from tests.file_server import sha256
from tests.staging import people_folder
from tests.tiny_network import projection, write_network
from tests.tiny_resnet import publish, tiny_resnet
from tests.tiny_resnet import resnet as resnet


@pytest.fixture(scope="module")
def faces(att_faces):
    """Two pictures of one person, and one of another."""
    pictures = [read_image(att_faces / name) for name in ("s3/1.pgm", "s3/2.pgm", "s4/1.pgm")]
    return [FaceImage.cut(picture, Localiser.shipped().locate(picture)[0].points) for picture in pictures]


@pytest.fixture
def at_terminal(monkeypatch, capsys):
    def will_type(answer):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer + "\n"))
        monkeypatch.setattr("liv_gui.cli.weights._at_terminal", lambda: True)

    return will_type


def ratios(system, faces):
    first, same, other = (system.describe(face) for face in faces)
    return system.compare(first, same).llr[0], system.compare(first, other).llr[0]


def test_without_weights_it_is_unavailable_with_the_remedy(capsys):
    assert main(["weights", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert not shown["available"] and "liv weights download" in shown["remedy"]
    with pytest.raises(ModelError, match="liv weights choose"):
        load_system("liv-deep")
    assert main(["weights", "learn"]) == 1


@pytest.mark.parametrize(
    ("convention", "low", "high"),
    [(Convention.SFACE, 0, 255), (Convention.ARCFACE, -1, 1), (Convention.UNIT, 0, 1)],
)
def test_the_network_gets_rgb_in_its_own_range(tmp_path, faces, convention, low, high):
    tinted = FaceImage((faces[0].image * [1.0, 0.7, 0.3]).astype(np.uint8), faces[0].points)
    picture = network_input(tinted, convention) / 255 * (high - low) + low
    expected = projection() @ picture.reshape(14, 8, 14, 8, 3).mean(axis=(1, 3)).transpose(2, 0, 1).ravel()
    embedding = EmbeddingNetwork(write_network(tmp_path / "网络.onnx"), convention).embed(tinted)
    np.testing.assert_allclose(embedding, expected / np.linalg.norm(expected), atol=1e-4)


@pytest.mark.parametrize("form", [{"channels_last": True}, {"with_length": True}])
def test_other_layouts_give_the_same_embedding_and_adaface_gets_bgr(tmp_path, faces, form):
    tinted = (faces[0].image * [1.0, 0.7, 0.3]).astype(np.uint8)
    face, swapped = (FaceImage(each.copy(), faces[0].points) for each in (tinted, tinted[..., ::-1]))
    usual = EmbeddingNetwork(write_network(tmp_path / "usual.onnx"), Convention.ARCFACE).embed(face)
    other = write_network(tmp_path / "other.onnx", **form)
    np.testing.assert_allclose(EmbeddingNetwork(other, Convention.ARCFACE).embed(face), usual, atol=1e-5)
    np.testing.assert_allclose(EmbeddingNetwork(other, Convention.ADAFACE).embed(swapped), usual, atol=1e-5)


def test_a_network_like_adaface_is_not_taken_for_rgb_and_another_size_is_named(tmp_path):
    with pytest.raises(deep.UnclearConvention, match="order of colours"):
        deep.choose_weights(write_network(tmp_path / "net.onnx", with_length=True))
    with pytest.raises(ModelError, match=r"shape \(224, 224, 3\)"):
        deep.choose_weights(write_network(tmp_path / "net.onnx", size=224, channels_last=True))


def test_the_pupils_land_where_the_network_expects_them(faces):
    marked = np.zeros_like(faces[0].image)
    for channel, (x, y) in enumerate(np.rint(faces[0].points[[31, 36]]).astype(int)):
        marked[y, x, channel] = 255
    picture = network_input(FaceImage(marked, faces[0].points), Convention.SFACE)
    places = [np.unravel_index(picture[..., channel].argmax(), (112, 112)) for channel in (0, 1)]
    np.testing.assert_allclose(places, [(51.7, 38.3), (51.5, 73.5)], atol=4)


def test_the_network_decides_its_convention_and_its_name_does_not(tmp_path):
    cosface = write_network(tmp_path / "cosface.onnx")
    assert deep.choose_weights(cosface).chosen.weights.convention is Convention.ARCFACE
    scaling = write_network(tmp_path / "arcface.onnx", steps=[("Sub", 127.5), ("Mul", 1 / 128)])
    assert deep.choose_weights(scaling).chosen.weights.convention is Convention.SFACE


def test_an_unclear_range_is_asked_for_once(tmp_path, capsys, at_terminal):
    choose = ["weights", "choose", str(write_network(tmp_path / "net.onnx", gain=1e-4))]
    assert main(choose) == 1
    assert "--convention" in capsys.readouterr().err and not weights.weights_folder().exists()
    at_terminal("unit")
    assert main(choose) == 0
    assert "Which is it" in capsys.readouterr().err
    deep.choose_weights(write_network(tmp_path / "other.onnx"))
    assert main(choose) == 0
    assert "Which is it" not in capsys.readouterr().err
    assert deep.status().chosen.weights.convention is Convention.UNIT


def test_the_evidence_is_that_of_the_dense_gaussian():
    random = np.random.default_rng(0)
    identity, noise = random.standard_normal((2, 3, 3)) * [[[2]], [[0.5]]]
    samples = (
        np.repeat(random.standard_normal((3000, 3)) @ identity, 4, 0)
        + random.standard_normal((12000, 3)) @ noise
    )
    settings = DeepSettings(shrinkage=0.001, iterations=30)
    arrays = fit_embeddings(weights.DLIB_RESNET, samples, np.arange(12000) // 4, settings, silent)
    back = np.linalg.inv(arrays["axes"].astype(float))
    between, within = back.T * arrays["gains"] @ back, back.T @ back
    np.testing.assert_allclose(between, identity.T @ identity, atol=0.3)
    np.testing.assert_allclose(within, noise.T @ noise, atol=0.05)
    centred = samples[:3] - arrays["mean"]
    dense = multivariate_normal(cov=np.kron(np.ones((3, 3)), between) + np.kron(np.eye(3), within))
    evidence = DeepScorer.load(arrays, settings).pool(centred @ arrays["axes"]).log_evidence
    assert evidence == pytest.approx(dense.logpdf(centred.ravel()), abs=1e-6)


def test_what_is_learned_stays_with_its_weights(tmp_path, faces, capsys, monkeypatch):
    monkeypatch.setattr(sample_faces, "PICTURES_EACH", 3)
    first, second = write_network(tmp_path / "first.onnx"), write_network(tmp_path / "second.onnx", seed=1)
    assert main(["weights", "choose", str(first), "--convention", "sface"]) == 0
    assert "uncalibrated" in capsys.readouterr().out
    unlearned = load_system("liv-deep")
    same, other = ratios(unlearned, faces)
    assert not unlearned.calibrated and same > other

    assert main(["weights", "learn"]) == 0
    learned = load_system("liv-deep")
    assert learned.calibrated and learned.fingerprint != unlearned.fingerprint
    before = ratios(learned, faces)
    assert before[0] > 0 > before[1]

    assert not deep.choose_weights(second, Convention.SFACE).calibrated
    assert load_system("liv-deep").fingerprint not in (learned.fingerprint, unlearned.fingerprint)
    assert ratios(pickle.loads(pickle.dumps(learned)), faces) == before
    assert not deep.choose_weights(first, Convention.ARCFACE).calibrated
    assert deep.choose_weights(first.rename(tmp_path / "renamed.onnx"), Convention.SFACE).calibrated


@pytest.mark.parametrize(
    "fault", ["absent", "empty", "text", "cut short", "no embedding", "other size", "bad.bz2"]
)
def test_weights_that_do_not_run_change_nothing(tmp_path, fault):
    good = deep.choose_weights(write_network(tmp_path / "good.onnx"))
    before = sorted(weights.weights_folder().iterdir())
    path = tmp_path / fault
    if fault in ("no embedding", "other size"):
        write_network(path, size=224 if fault == "other size" else 112, flat=fault == "other size")
    elif fault != "absent":
        path.write_bytes(
            {"empty": b"", "cut short": (tmp_path / "good.onnx").read_bytes()[:9000]}.get(fault, b"Hello")
        )
    with pytest.raises(LivError, match=fault):
        deep.choose_weights(path)
    assert deep.status() == good and sorted(weights.weights_folder().iterdir()) == before


def test_lost_weights_and_newer_records_are_named(tmp_path):
    network = write_network(tmp_path / "net.onnx")
    deep.choose_weights(network).chosen.weights.path.unlink()
    assert sha256(network.read_bytes())[:12] in deep.status().remedy
    record = weights.weights_folder() / "chosen.json"
    record.write_text('{"version": 99}')
    assert "newer" in DeepScorer.missing_requirement()
    with pytest.raises(ModelError, match="newer"):
        deep.choose_weights(network)
    assert record.read_text() == '{"version": 99}'


def test_a_download_is_checked_and_chosen(tmp_path, file_server, monkeypatch, capsys):
    content = write_network(tmp_path / "net.onnx").read_bytes()
    publish(monkeypatch, file_server, "sface", "sface.onnx", content)
    file_server.files["/sface.onnx"] = content[::-1]
    assert main(["weights", "download", "sface"]) == 1
    assert "wrong checksum" in capsys.readouterr().err and deep.status().chosen is None
    file_server.files["/sface.onnx"] = content
    assert main(["weights", "download", "sface", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert shown["weights"] == {"name": "sface.onnx", "convention": "sface", "sha256": sha256(content)}
    assert shown["available"] and not shown["calibrated"]


def test_the_default_download_is_dlibs_states_its_terms_and_is_unpacked(file_server, monkeypatch, capsys):
    content = tiny_resnet().content
    packed = publish(monkeypatch, file_server, "dlib", "net.dat.bz2", bz2.compress(content))
    assert main(["weights", "download"]) == 0
    said = capsys.readouterr().err
    assert all(words in said for words in ("21 MB", "public domain", packed.sha256, "Downloading"))
    assert deep.status().chosen.weights == weights.Weights(Convention.DLIB, sha256(content))


@pytest.mark.parametrize(("answer", "status"), [(None, 1), ("", 1), ("y", 0)])
def test_a_command_offers_the_download_at_a_terminal(
    file_server, monkeypatch, capsys, at_terminal, att_faces, answer, status
):
    publish(monkeypatch, file_server, "dlib", "net.dat.bz2", bz2.compress(tiny_resnet().content))
    if answer is not None:
        at_terminal(answer)
    pictures = [str(att_faces / "s1" / name) for name in ("1.pgm", "2.pgm")]
    assert main(["group", *pictures, "--system", "liv-deep"]) == status
    said = capsys.readouterr().err
    assert ("Download it?" in said) == (answer is not None)
    assert ("liv weights download dlib" in said) == bool(status) == (not file_server.asked)


def test_learning_takes_the_best_public_data_and_the_gallery_only_if_asked(
    tmp_path, att_faces, att_face, monkeypatch, capsys
):
    def learn(*arguments):
        assert main(["weights", "learn", "--json", *map(str, arguments)]) == 0
        shown = json.loads(capsys.readouterr().out)
        assert shown["calibrated"]
        return " ".join(shown["facts"])

    monkeypatch.setattr(sample_faces, "PICTURES_EACH", 3)
    deep.choose_weights(write_network(tmp_path / "net.onnx"), Convention.SFACE)
    with Gallery(default_gallery_path()) as gallery:
        for person in range(1, 21):
            gallery.enrol(f"P{person}", [Sample(att_face(f"s{person}", n), session="clip") for n in (1, 2)])
    said = learn()
    assert "of the AT&T faces" in said and "not downloaded" in said
    assert main(["weights", "learn", "--from", "gallery"]) == 1 and "it has 0" in capsys.readouterr().err
    assert main(["weights", "learn", "--from", "london"]) == 1

    folder = people_folder(london.london_folder(), att_faces, {f"s{n}": f"s{n}" for n in range(1, 25)}, 3)
    monkeypatch.setattr(london, "originals", lambda: [london.Original("", "", folder / "s1/1.pgm")])
    assert "people of london" in learn() and london.CREDIT in load_system("liv-deep").card.terms[0]

    with Gallery(default_gallery_path()) as gallery:
        for person in range(1, 21):
            gallery.add_samples(f"P{person}", [Sample(att_face(f"s{person}", 3))])
    assert "gallery" not in learn()
    assert "20 faces of 10 people of the gallery" in learn("--from", "gallery")
    assert "of the AT&T faces" in learn("--from", "samples")
    assert "people of mine" in learn(shutil.copytree(folder, tmp_path / "mine"))


def test_compressed_weights_are_the_same_weights(tmp_path):
    plain, packed = write_network(tmp_path / "net.onnx"), tmp_path / "net.onnx.bz2"
    packed.write_bytes(bz2.compress(plain.read_bytes()))
    assert deep.choose_weights(packed).chosen.weights == deep.choose_weights(plain).chosen.weights


@pytest.mark.parametrize("name", ["cut.dat", "cut.dat.bz2", "flipped.dat.bz2"])
def test_damaged_dlib_weights_change_nothing(tmp_path, name):
    content = tiny_resnet().content
    (tmp_path / "good.dat").write_bytes(content)
    good, before = deep.choose_weights(tmp_path / "good.dat"), sorted(weights.weights_folder().iterdir())
    packed = bz2.compress(content)
    damaged = {"cut.dat": content[:-900], "cut.dat.bz2": packed[:-900]}
    (tmp_path / name).write_bytes(damaged.get(name, packed[:900] + b"damage" + packed[906:]))
    with pytest.raises(LivError, match=name):
        deep.choose_weights(tmp_path / name)
    assert deep.status() == good and sorted(weights.weights_folder().iterdir()) == before


def test_many_faces_embed_as_each_does(tmp_path, faces):
    (tmp_path / "net.dat").write_bytes(tiny_resnet().content)
    network = EmbeddingNetwork(tmp_path / "net.dat", Convention.DLIB)
    np.testing.assert_allclose(network.embed_all(faces * 4), [network.embed(f) for f in faces * 4], atol=1e-6)


def test_a_model_with_the_mirror_setting_adds_the_mirror_images_embedding(tmp_path, faces):
    deep.choose_weights(write_network(tmp_path / "net.onnx"), Convention.SFACE)
    data = TrainingSet([*faces, faces[2].mirrored()], ["a", "a", "b", "b"])
    plain, mirrored = (train_system("liv-deep", data, {"mirror": on}).scorer for on in (False, True))
    blocks = network_input(faces[0], Convention.SFACE).reshape(14, 8, 14, 8, 3).mean(axis=(1, 3))
    own, other = (projection() @ each.transpose(2, 0, 1).ravel() for each in (blocks, blocks[:, ::-1]))
    both = own / np.linalg.norm(own) + other / np.linalg.norm(other)
    for scorer, expected in (plain, own), (mirrored, both):
        whitened = scorer.layout.unpack(scorer.extract(faces[0])).whitened
        embedding = whitened @ np.linalg.inv(scorer.axes) + scorer.mean
        np.testing.assert_allclose(embedding, expected / np.linalg.norm(expected), atol=1e-4)


def test_dlibs_resnet_comes_calibrated(resnet, faces, tmp_path):
    assert deep.choose_weights(resnet).calibrated
    same, other = ratios(load_system("liv-deep"), faces)
    assert same > 3 and other < -3
    with pytest.raises(InputError, match="come with"):
        deep.learn_weights_model()
    (tmp_path / "cut.dat").write_bytes(resnet.read_bytes()[:100_000])
    with pytest.raises(ModelError, match=r"cut\.dat"):
        deep.choose_weights(tmp_path / "cut.dat")
    changed = bytearray(resnet.read_bytes())
    changed[len(changed) // 2] ^= 1
    (tmp_path / "changed.dat").write_bytes(changed)
    with pytest.raises(ModelError, match="checksum"):
        deep.choose_weights(tmp_path / "changed.dat")
    assert deep.status().chosen.weights == weights.DLIB_RESNET


def test_the_shipped_calibration_has_a_weight_for_every_cue(resnet, faces):
    deep.choose_weights(resnet)
    system = load_system("liv-deep")
    features = system.features(faces[0])
    cues = system.raw_scores(system.stack([system.enrol(features)]), features).cues
    assert system.settings.second_opinion and cues.shape == (1, len(system.calibration.anywhere.weights))


def test_a_second_opinion_adds_the_default_systems_cues_and_keeps_the_raw_ratio(tmp_path, faces):
    deep.choose_weights(write_network(tmp_path / "net.onnx"), Convention.SFACE)
    data = TrainingSet([*faces, faces[2].mirrored()], ["a", "a", "b", "b"])

    def scored(system):
        first, same, other, covered = map(system.features, [*faces, occluded(faces[1], "scarf")])
        people = system.stack([system.enrol(Features.joined([first, covered])), system.enrol(other)])
        return system.raw_scores(people, system.summarise(Features.joined([same, first, covered])))

    alone, seconded = (scored(train_system("liv-deep", data, {"second_opinion": on})) for on in (False, True))
    default = scored(load_system())
    np.testing.assert_allclose(seconded.llr, alone.llr, rtol=1e-6)
    np.testing.assert_allclose(
        seconded.cues, np.column_stack([alone.cues, default.steady, default.cues]), rtol=1e-4, atol=1e-4
    )
