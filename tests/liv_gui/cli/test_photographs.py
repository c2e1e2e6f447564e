"""Photographs as they come: on their side, or with several people in them."""

import json
import re

import numpy as np
import pytest

from engine import Gallery, read_image
from engine.acquisition.cached import acquire
from engine.acquisition.localisation import Localisation
from engine.evaluation.results.saved_runs import read_run
from engine.files.databases.landmarks import read_pts
from engine.files.media.images import write_image
from engine.gallery import default_gallery_path
from liv_gui.cli.main import main
from tests.staging import people_folder, pictures, scene, write_clip, write_scene


@pytest.fixture
def liv(capsys):
    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status
        output, errors = capsys.readouterr()
        return json.loads(output.splitlines()[0]) if output else None, errors

    return run


@pytest.fixture
def enrolled(liv, att_faces):
    for person in ("s3", "s7"):
        liv("enroll", person, *pictures(att_faces, person, 1, 3, 5))


@pytest.mark.parametrize(("turns", "words"), [(1, "90° clockwise"), (2, "180°"), (3, "90° anticlockwise")])
def test_a_turned_picture_gives_the_upright_one_s_result(liv, enrolled, att_faces, tmp_path, turns, words):
    plain, lying = write_scene(tmp_path / "plain.png", att_faces / "s3" / "2.pgm"), tmp_path / "lying.png"
    write_image(lying, np.rot90(read_image(plain), turns).copy())
    claim, said = liv("verify", "s3", lying)
    assert claim == liv("verify", "s3", plain)[0] and f"turned {words}" in said
    for command in (["identify"], ["decompose"], ["group"], ["landmarks"], ["enroll", "Lying"]):
        assert f"lying.png was turned {words}" in liv(*command, lying)[1]
    faces = acquire([plain, lying])
    with Gallery(default_gallery_path()) as gallery:
        stored = gallery.sample(gallery.records("Lying")[0].id).face
    assert np.array_equal(faces[0].image, faces[1].image) and np.array_equal(stored.image, faces[0].image)
    assert faces.notes == ["1 of 2 pictures had to be turned to show a face."]

    (upright,), (reported,) = (liv("landmarks", path)[0]["faces"] for path in (plain, lying))
    marked = np.zeros(read_image(plain).shape[:2])
    marked[tuple(np.rint(upright["points"][31][::-1]).astype(int))] = 1
    np.testing.assert_allclose(
        reported["points"][31][::-1], np.argwhere(np.rot90(marked, turns))[0], atol=0.51
    )
    corner, side = np.array(reported["box"][:2]), reported["box"][2]
    assert (corner < reported["points"][31]).all() and (reported["points"][31] < corner + side).all()


@pytest.mark.parametrize("name", ["two.png", "two.avi"])
def test_several_faces_are_mentioned_and_picked_from_the_left(liv, enrolled, att_faces, tmp_path, name):
    both, path = scene(att_faces / "s7" / "2.pgm", att_faces / "s3" / "2.pgm"), tmp_path / name
    write_image(path, both) if name == "two.png" else write_clip(path, [both], repeat=8)
    for command in (["verify", "s3"], ["identify"], ["decompose"]):
        assert re.search(r"2 faces\. Took face . from the left, the largest\. --face", liv(*command, path)[1])
        assert "2 faces. Took face 2 from the left" in liv(*command, path, "--face", 2)[1]
        assert "There are 2 faces, so there is no face 3" in liv(*command, path, "--face", 3, status=1)[1]
    assert [liv("identify", path, "--face", number)[0]["name"] for number in (1, 2)] == ["s7", "s3"]
    assert "Took the only face" in liv("identify", att_faces / "s3" / "2.pgm", "--face", 2)[1]
    assert liv("identify", att_faces / "s3" / "2.pgm")[1] == ""
    with pytest.raises(SystemExit, match="2"):
        liv("identify", path, "--face", 0)


def test_lfw_means_the_central_face(liv, att_faces, tmp_path):
    """A larger stranger stands beside each person."""
    stranger = scene(att_faces / "s5" / "1.pgm").repeat(3, 0).repeat(3, 1)[::2, ::2]
    for person in ("s3", "s7", "s13", "s22"):
        for number in (1, 2):
            own = scene(att_faces / person / f"{number}.pgm")
            own = np.pad(own, ((40, 40), (0, stranger.shape[1]), (0, 0)), "edge")
            write_image(tmp_path / "lfw" / person / f"{person}_{number:04}.png", np.hstack([stranger, own]))
    (tmp_path / "pairs.txt").write_text("2 1\ns3 1 2\ns3 1 s7 1\ns13 1 2\ns13 1 s22 1\n")
    for flags, rule, apart in (([], "central", True), (["--faces", "largest"], "largest", False)):
        out = tmp_path / rule
        printed, said = liv("evaluate", tmp_path / "pairs.txt", "--out", out, "--no-report", *flags)
        (result,) = read_run(out / "run.livrun")
        assert printed["systems"][0]["several_faces"] == result.several_faces == 6
        assert f"6 of 6 pictures had several faces, of which the {rule} was taken" in said
        assert result.record["Faces"] == f"the {rule}; 6 of 6 pictures had several"
        assert (result.groups["dev"].scores[1] < 0) == apart
    card = liv("train", "eigenfaces", tmp_path / "lfw", "--out", tmp_path / "m")[0]["card"]
    assert "8 of 8 pictures had several faces, of which the central was taken." in card["data"]


def test_landmarks_are_written_as_pts_that_are_read_back(liv, att_faces, tmp_path):
    folder, out = people_folder(tmp_path / "people", att_faces, {"a": "s3", "b": "s7"}, 1), tmp_path / "pts"
    write_scene(folder / "b" / "two.png", *pictures(att_faces, "s7", 2, 3))
    for _ in range(2):
        printed, _ = liv("landmarks", folder, "--pts", out)
    names = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.pts"))
    assert names == ["a/1.pts", "b/1.pts", "b/two_1.pts", "b/two_2.pts"]
    np.testing.assert_allclose(read_pts(out / "a" / "1.pts"), printed["faces"][0]["points"], atol=0.01)
    paths = [folder / "a" / "1.pgm", folder / "b" / "1.pgm", folder / "b" / "two.png"]
    for read, found in zip(acquire(paths, Localisation("given", out)), acquire(paths), strict=True):
        np.testing.assert_allclose(read.points, found.points, atol=0.01)
    (out / "a" / "1.pts").write_text("mine")
    assert "exists already" in liv("landmarks", folder, "--pts", out, status=1)[1]
    assert (out / "a" / "1.pts").read_text() == "mine"
