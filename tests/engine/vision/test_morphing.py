import cv2
import numpy as np
import pytest

from engine import FaceImage, InputError, Localiser, morph, read_image
from engine.vision.scheme import NOSE_TIP


@pytest.fixture(scope="module")
def faces(att_faces):
    images = [cv2.resize(read_image(att_faces / f"s{n}/1.pgm"), None, fx=3, fy=3) for n in (3, 7)]
    return [FaceImage(image, Localiser.shipped().locate(image)[0].points) for image in images]


def test_no_share_gives_the_first_picture_and_no_more_than_all_is_taken(faces):
    assert np.array_equal(morph(*faces, 0), faces[0].image)
    with pytest.raises(InputError, match="from 0 to 1"):
        morph(*faces, 1.5)


@pytest.mark.parametrize("grey", [(True, True), (True, False), (False, True)])
def test_grey_pictures_give_the_morph_of_their_rgb_copies(faces, grey):
    given = [
        FaceImage(face.image[..., 0].copy(), face.points) if one else face
        for face, one in zip(faces, grey, strict=True)
    ]
    expected = morph(*faces)[..., 0] if grey[0] else morph(*faces)
    np.testing.assert_allclose(morph(*given).astype(int), expected, atol=1)


def test_a_face_with_itself_turned_enlarged_and_darkened_stays_as_it_is(faces):
    face, move = faces[0], cv2.getRotationMatrix2D((0, 0), -20, 1.5) + np.array([[0, 0, 200], [0, 0, 30]])
    moved = cv2.warpAffine((face.image * 0.6).astype(np.uint8), move, (700, 700))
    blended = morph(face, FaceImage(moved, face.points @ move[:, :2].T + move[:, 2]), 1)
    assert abs(blended.astype(int) - face.image).mean() < 1


@pytest.mark.parametrize("weight", [0.25, 0.5, 1])
def test_a_landmark_lands_between_its_two_places(faces, weight):
    def marked(points):
        image = np.full_like(faces[0].image, 100)
        return FaceImage(cv2.circle(image, points[NOSE_TIP].astype(int).tolist(), 2, (250,) * 3, -1), points)

    own = faces[0].points.round()
    other = own.copy()
    other[NOSE_TIP] += (8, 0)
    rows, columns = np.nonzero(morph(marked(own), marked(other), weight)[..., 0] > 175)
    assert np.allclose([columns.mean(), rows.mean()], own[NOSE_TIP] + (8 * weight, 0), atol=0.8)
