"""Pictures that lie upside down, are crowded or thin, or cannot be read at all."""

import tracemalloc

import cv2
import numpy as np
import pytest

from engine import Localiser, read_image
from engine.acquisition.cached import acquire
from engine.acquisition.finding import find_in_picture
from engine.acquisition.orientation import turned
from engine.files.databases.reading import Arrangement, open_database
from engine.recognition.enrolment.files import gather
from tests.staging import people_folder, pictures


@pytest.fixture(scope="module")
def localiser():
    return Localiser.shipped()


def test_no_upside_down_face_passes_for_an_upright_one(localiser, att_faces):
    upright = [read_image(att_faces / f"s{person}" / "4.pgm") for person in range(1, 41)]
    assert {find_in_picture(image, localiser).turns for image in upright} == {0}
    assert {find_in_picture(turned(image, 2), localiser).turns for image in upright} == {2}


@pytest.mark.parametrize(
    "name",
    [
        "cid22-333963.jpg",
        "cid22-1044329.jpg",
        "cid22-2020432.jpg",
        "cid22-2062426.jpg",
        "cid22-3DPieChart.jpg",
    ],
)
def test_turning_finds_no_face_where_there_is_none(localiser, shared_data, name):
    image = read_image(shared_data / "negatives" / name)
    assert [find_in_picture(each, localiser).turns for each in (image, cv2.flip(image, 1))] == [0, 0]


def test_the_back_rows_of_a_class_are_found_too(localiser, att_faces):
    photo = np.full((2400, 3200), 90, np.uint8)
    for place, scale in enumerate([1.6, 1.1, 0.7, 0.6, 0.6]):
        face = cv2.resize(read_image(att_faces / f"s{place + 3}" / "1.pgm")[..., 0], None, fx=scale, fy=scale)
        photo[900 : 900 + face.shape[0], 500 * place + 200 :][:, : face.shape[1]] = face
    assert len(localiser.locate(photo)) == 5


@pytest.mark.parametrize("shape", [(2, 3000), (1_000_000, 12), (48, 12_000)])
def test_a_strip_takes_memory_by_its_area(localiser, shape):
    localiser.warm_up()
    tracemalloc.start()
    faces = find_in_picture(np.full(shape, 128, np.uint8), localiser).faces
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not faces and peak < 40e6


@pytest.mark.parametrize("standing", [False, True])
def test_a_tilted_face_is_found_anywhere_along_a_strip(localiser, att_faces, standing):
    face = cv2.copyMakeBorder(
        read_image(att_faces / "s3" / "1.pgm")[..., 0], 14, 14, 24, 24, cv2.BORDER_REPLICATE
    )
    face = cv2.warpAffine(face, cv2.getRotationMatrix2D((70, 70), 35, 1), (140, 140), borderValue=90)
    (alone,) = localiser.locate(face)
    for start in (500, 1130, 1860):
        strip = np.full((2000, 140) if standing else (140, 2000), 90, np.uint8)
        (strip[start : start + 140] if standing else strip[:, start : start + 140])[:] = face
        (found,) = localiser.locate(strip)
        assert np.abs(found.points - alone.points - ((0, start) if standing else (start, 0))).mean() < 2


def test_no_single_file_ends_a_batch(localiser, att_faces, monkeypatch):
    files, locate = pictures(att_faces, "s3", 1, 2, 3), Localiser.locate
    cursed = read_image(files[1])

    def stumbling(self, image):
        return {}["unforeseen"] if np.array_equal(image, cursed) else locate(self, image)

    monkeypatch.setattr(Localiser, "locate", stumbling)
    gathered = gather(files, localiser)
    assert len(gathered.samples) == 2 and "2.pgm: It could not be processed" in str(gathered.left_out[0])
    assert list(acquire(files).failures) == [1]


def test_pictures_that_cannot_be_read_are_named(localiser, att_faces, tmp_path):
    folder = people_folder(tmp_path, att_faces, {"Ann": "s3", "Bo": "s4"})
    for name in ("a.CR3", "b.jxl", "notes.txt"):
        (folder / "Ann" / name).write_bytes(b"\xff\x0a")
    gathered = gather([folder / "Ann"], localiser)
    assert [left.path.name for left in gathered.left_out] == ["a.CR3", "b.jxl"] and len(gathered.samples) == 2
    protocol = open_database(folder, arrangement=Arrangement(split="dev"))
    assert protocol.groups["dev"].trial_counts() == (2, 2)
    assert "a.CR3" in protocol.notes[-1] and "b.jxl" in protocol.notes[-1]
