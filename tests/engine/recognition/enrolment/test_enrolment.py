from dataclasses import replace

import cv2
import numpy as np
import pytest

from engine.errors import Cancelled, NoFaceError
from engine.files.media.images import write_image
from engine.gallery import Gallery, Sample
from engine.recognition.enrolment.checks import enrolment_warnings
from engine.recognition.enrolment.collector import MOST_SAMPLES, PROMPTS, Collector
from engine.recognition.enrolment.files import enrol_folders, gather
from engine.recognition.enrolment.quality import FailureToEnrol, assess
from engine.recognition.recogniser import Recogniser
from engine.systems.registry import load_system
from engine.vision.localiser import Localiser
from engine.vision.quality import QualityFactor
from engine.vision.scheme import NOSE_TIP, pupil_distance
from tests.staging import people_folder, pictures, scene, write_clip, write_scene


@pytest.fixture(scope="module")
def localiser():
    return Localiser.shipped()


@pytest.fixture(scope="module")
def sitter(att_faces, localiser):
    image = scene(att_faces / "s13" / "1.pgm")
    return image, localiser.locate(image)[0]


def turned(face, amount):
    points = face.points.copy()
    points[NOSE_TIP, 0] += amount * pupil_distance(points)
    return replace(face, points=points)


def noisy(image, seed):
    return np.clip(image + np.random.default_rng(seed).normal(0, 3, image.shape), 0, 255).astype(np.uint8)


SPOILERS = {
    None: lambda image, face: (image // 2, face),
    QualityFactor.DARK: lambda image, face: (image // 8, face),
    QualityFactor.WASHED_OUT: lambda image, face: (cv2.convertScaleAbs(image, alpha=3), face),
    QualityFactor.BLURRED: lambda image, face: (cv2.GaussianBlur(image, (0, 0), 4.5), face),
    QualityFactor.SMALL: lambda image, face: (image[::3, ::3].copy(), replace(face, points=face.points / 3)),
    FailureToEnrol.CUT_OFF: lambda image, face: (image[: int(face.points[NOSE_TIP, 1])], face),
    FailureToEnrol.POOR_FIT: lambda image, face: (image, replace(face, quality=0.1)),
    QualityFactor.TURNED: lambda image, face: (image, turned(face, 0.8)),
}


@pytest.mark.parametrize("fault", SPOILERS)
def test_each_fault_is_told_by_its_name(sitter, fault):
    assert assess(*SPOILERS[fault](*sitter)).fault is fault


def test_ten_usable_seconds_go_through_every_prompt_and_keep_the_rare_poses(sitter):
    image, face = sitter
    collector, advice = Collector("print", "Camera"), []
    for index in range(61):
        faces = [] if 5 <= index < 15 else [turned(face, {20: -0.25, 30: 0.25}.get(index, 0))]
        advice.append(collector.offer(noisy(image, index), faces, index / 5 * 1.001))
    assert [each.done for each in advice] == [False] * 60 + [True]
    assert tuple(dict.fromkeys(each.prompt for each in advice)) == PROMPTS
    assert advice[10].skipped is FailureToEnrol.NO_FACE
    samples = collector.samples()
    assert len(samples) == MOST_SAMPLES
    assert len({sample.session for sample in samples}) == 1
    noses = [sample.face.points[NOSE_TIP, 0] - sample.face.points[0, 0] for sample in samples]
    assert np.ptp(noses) > 0.45 * pupil_distance(face.points)


def test_a_repeated_picture_is_kept_once_and_the_sharper_of_like_frames_wins(sitter):
    image, face = sitter
    collector = Collector("")
    collector.offer(cv2.GaussianBlur(image, (0, 0), 1), [face], 0)
    for index in range(1, 30):
        collector.offer(image, [face], index / 10)
    (kept,) = collector.faces
    assert np.array_equal(kept.image, assess(image, face).face.image)


def test_with_several_faces_only_a_picked_one_is_kept(att_faces, localiser):
    image = scene(att_faces / "s13" / "1.pgm", att_faces / "s4" / "1.pgm")
    faces = [replace(face, track=number) for number, face in enumerate(localiser.locate(image))]
    collector = Collector("")
    assert collector.offer(image, faces, 0).skipped is FailureToEnrol.SEVERAL
    with pytest.raises(NoFaceError, match="several faces"):
        collector.samples()
    assert collector.offer(image, faces, 1, track=1).kept == 1
    assert np.array_equal(collector.faces[0].points, assess(image, faces[1]).face.points)


def test_each_unusable_file_is_named_once_and_the_rest_go_in(att_faces, localiser, tmp_path):
    people_folder(tmp_path, att_faces, {"nested": "s13"})
    write_image(tmp_path / "wall.PNG", np.full((99, 99, 3), 120, np.uint8))
    write_scene(tmp_path / "pair.png", att_faces / "s13" / "3.pgm", att_faces / "s4" / "1.pgm")
    for name in ("broken.jpg", "._broken.jpg", "Thumbs.db", "notes.txt"):
        (tmp_path / name).write_text("no picture")
    gathered = gather([tmp_path, tmp_path / "wall.PNG"], localiser)
    assert [sample.origin for sample in gathered.samples] == ["1.pgm", "2.pgm"]
    broken, pair, wall = gathered.left_out
    assert str(broken).count("broken.jpg") == 1
    assert (pair.reason, len(pair.choices), wall.reason) == (
        FailureToEnrol.SEVERAL.value,
        2,
        FailureToEnrol.NO_FACE.value,
    )


def test_a_clip_is_one_session_and_a_clip_of_two_offers_both(att_faces, localiser, tmp_path):
    own = pictures(att_faces, "s13", 1, 2, 3)
    alone = write_clip(tmp_path / "alone.avi", [scene(each) for each in own])
    two = write_clip(tmp_path / "two.avi", [scene(own[0], att_faces / "s4" / "1.pgm")], repeat=4)
    gathered = gather([alone, two], localiser)
    assert len(gathered.samples) > 1
    assert len({sample.session for sample in gathered.samples}) == 1
    assert [len(left.choices) for left in gathered.left_out] == [2]


def test_a_distant_signing_face_before_a_webcam_is_accepted(shared_data, localiser):
    gathered = gather([shared_data / "webcam" / "b" / "milk.mkv"], localiser)
    assert len(gathered.samples) >= 5


def test_one_folder_per_person(att_faces, localiser, tmp_path):
    people_folder(tmp_path, att_faces, {"Zoë": "s13", "李": "s4"}, each=1)
    (tmp_path / "Empty").mkdir()

    def cancel(step):
        if step.done == 2:
            raise Cancelled

    with Gallery() as gallery:
        with pytest.raises(Cancelled):
            enrol_folders(gallery, tmp_path, localiser, progress=cancel)
        assert gallery.people() == []
        report = enrol_folders(gallery, tmp_path, localiser)
        assert report.enrolled == {"Zoë": 1, "李": 1}
        assert [(name, left.reason) for name, left in report.left_out] == [
            ("Empty", "There is no picture or video in it")
        ]
        again = enrol_folders(gallery, tmp_path, localiser)
        assert again.enrolled == {}
        assert "already enrolled" in again.left_out[-1][1].reason
        enrol_folders(gallery, tmp_path, localiser, add=True)
        assert [person.samples for person in gallery.people()] == [2, 2]


def test_doubts_about_a_double_and_about_a_stranger_among_the_samples(att_faces, localiser):
    with Gallery() as gallery:
        for name, files in {
            "Ann": pictures(att_faces, "s13", 1, 2, 3),
            "Anne": pictures(att_faces, "s13", 4, 5),
            "Bo": pictures(att_faces, "s4", 1, 2, 3, 4),
        }.items():
            gallery.enrol(name, gather(files, localiser).samples)
        recogniser = Recogniser(gallery, load_system(), localiser)
        assert enrolment_warnings(recogniser, "Bo").sentences == []
        assert enrolment_warnings(recogniser, "anne").lookalike.name == "Ann"
        gallery.add_samples("Bo", gather(pictures(att_faces, "s22", 9), localiser).samples)
        assert [record.origin for record in enrolment_warnings(recogniser, "Bo").mismatched] == ["9.pgm"]


@pytest.mark.parametrize(("own", "stranger"), [("s3", "s22"), ("s7", "s13"), ("s12", "s30")])
def test_the_warning_names_the_stranger_alone(att_face, own, stranger):
    faces = {"one": att_face(own, 1), "stranger": att_face(stranger, 1), "two": att_face(own, 2)}
    with Gallery() as gallery:
        gallery.enrol("Ann", [Sample(face, origin=name) for name, face in faces.items()])
        doubts = enrolment_warnings(Recogniser(gallery, load_system("liv-landmarks")), "Ann")
    assert [record.origin for record in doubts.mismatched] == ["stranger"]
