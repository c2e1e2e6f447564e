"""`landmarks`, `systems`, `verify`, `identify` and `rebuild`."""

import json
import math

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from engine.vision.localiser import Localiser
from liv_gui.cli.main import main


@pytest.fixture
def liv(capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        output, errors = capsys.readouterr()
        if status:
            return errors
        return [json.loads(line) for line in output.splitlines()] if "--json" in arguments else output

    return run


@pytest.fixture
def pictures(att_faces, liv):
    for person in ("s3", "s7"):
        liv("enroll", person, *(att_faces / person / f"{number}.pgm" for number in (1, 3, 5)))
    return lambda person, number=2: att_faces / person / f"{number}.pgm"


@pytest.fixture
def blank(tmp_path):
    Image.new("RGB", (200, 200), "grey").save(tmp_path / "wall.png")
    return tmp_path / "wall.png"


def test_landmarks_are_those_of_the_upright_picture(liv, tmp_path, blank):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(astronaut()).save(tmp_path / "plain.png")
    Image.fromarray(np.rot90(astronaut()).copy()).save(tmp_path / "Zoë 张.JPG", exif=exif, quality=95)
    plain, turned, wall = liv("landmarks", tmp_path / "plain.png", tmp_path / "Zoë 张.JPG", blank, "--json")
    points = np.array(plain["faces"][0]["points"])
    assert points.shape == (68, 2) and len(plain["faces"][0]["box"]) == 4
    np.testing.assert_allclose(points[[31, 36]], [[203, 101], [247, 103]], atol=4)
    np.testing.assert_allclose(turned["faces"][0]["points"], points, atol=2)
    assert wall == {"file": str(blank), "frame": 0, "faces": []}
    assert "gone.jpg" in liv("landmarks", tmp_path / "gone.jpg", blank, status=1)


def test_landmarks_go_on_past_a_file_that_fails_in_an_unforeseen_way(att_faces, blank, monkeypatch, capsys):
    locate = Localiser.locate
    monkeypatch.setattr(Localiser, "locate", lambda own, image: locate(own, image) if image.std() else {}[0])
    assert main(["landmarks", str(blank), str(att_faces / "s3" / "1.pgm")]) == 1
    output, errors = capsys.readouterr()
    assert "wall.png: It could not be processed" in errors and "face at" in output


@pytest.mark.parametrize("command", ["landmarks", "identify", "enroll Ann", "group"])
def test_a_command_for_files_does_not_print_a_streams_password(liv, command):
    refusal = liv(*command.split(), "rtsp://me:hunter2@127.0.0.1/live", status=1)
    assert "`liv open`" in refusal and "hunter2" not in refusal


def test_systems_are_listed(liv):
    available = {each["name"]: each["available"] for each in liv("systems", "--json")[0]}
    assert available["liv-landmarks"] and available["bnface"] and not available["liv-deep"]
    assert "+mask" in liv("systems")
    masks = {each["name"]: each["takes_masks"] for each in liv("systems", "--json")[0]}
    assert masks["liv-plda"] and not masks["eigenfaces"]


def test_verify_accepts_rejects_and_weighs_the_prior(liv, pictures):
    (true,) = liv("verify", "s3", pictures("s3"), "--json")
    (false,) = liv("verify", "s3", pictures("s7"), "--prior", 0.2, "--json")
    assert (true["decision"], false["decision"]) == ("accept", "reject")
    assert false["probability"] == pytest.approx(1 / (1 + 4 * math.exp(-false["llr"])))
    assert liv("verify", "s3", pictures("s3"), pictures("s3"), "--json") == [true]
    assert liv("verify", "s3", pictures("s3"), "--false-accept", 1e-30).startswith("Undecided")


def test_identify_names_the_enrolled_and_nobody_else(liv, pictures):
    (known,) = liv("identify", pictures("s7"), "--adapt", "--json")
    assert known["name"] == "s7"
    assert known["unknown"] + sum(each["probability"] for each in known["candidates"]) == pytest.approx(1)
    assert liv("identify", pictures("s22"), "--json")[0]["name"] is None
    assert "(a stranger)" in liv("identify", pictures("s22")).splitlines()[0]


def test_bad_input_is_named(liv, pictures, blank, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    assert "wall.png" in liv("verify", "s3", blank, status=1)
    assert "notes.jpg" in liv("verify", "s3", tmp_path / "notes.jpg", status=1)
    assert "Ada" in liv("verify", "Ada", pictures("s3"), status=1)
    assert "cannot adapt" in liv("verify", "s3", pictures("s3"), "--adapt", "--system", "gmm", status=1)
    assert "'nothing'" in liv("rebuild", "nothing", "--muct", tmp_path, "--data", tmp_path, status=1)
    with pytest.raises(SystemExit, match="2"):
        main(["verify", "s3", str(blank), "--prior", "1"])


def test_four_people_at_one_webcam_are_accepted_as_themselves_alone(liv, shared_data):
    from engine import Gallery, Localiser, Recogniser, load_system
    from engine.gallery import default_gallery_path
    from engine.recognition.probes import read_probe

    clips = {person: sorted((shared_data / "webcam" / person).iterdir()) for person in "abcde"}
    for person in "abcd":
        liv("enroll", person, clips[person][0])
    assert liv("verify", "a", clips["a"][1], "--json")[0]["decision"] == "accept"
    system, localiser = load_system(), Localiser.shipped()
    with Gallery(default_gallery_path()) as gallery:
        recogniser = Recogniser(gallery, system, localiser)
        for person in "abcde":
            probe = read_probe(clips[person][-1:], system, localiser).features
            accepted = {claim for claim in "abcd" if recogniser.verify(claim, probe).verdict == "accept"}
            assert accepted == {person} - {"e"}
