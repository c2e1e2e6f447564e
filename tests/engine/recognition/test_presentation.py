"""Flat or solid, from the flow between two views to the verdict on a track."""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
import pytest

from engine import Localiser
from engine.acquisition.finding import find_in_file
from engine.explain.relief import relief_of
from engine.recognition.presentation import Presentation, PresentationCheck, Solidity
from engine.vision.parallax import RESOLUTION, SIDE, FaceView, measure_flow
from engine.vision.pose import Pose, to_complex, to_points
from engine.vision.scheme import NOSE_TIP
from engine.vision.tracking.tracker import Tracker
from tests.staging import turning


def tracked(frames):
    tracker = Tracker(Localiser.shipped())
    return [(image, tracker.update(image)[0]) for image in frames]


def followed(frames):
    check = PresentationCheck()
    return [check.add(image, face, index / 30) for index, (image, face) in enumerate(frames)]


@pytest.fixture(scope="module")
def clips(att_face):
    return {kind: tracked(turning(att_face("s3", 1), kind)) for kind in ("flat", "bent", "solid")}


def test_the_flow_follows_the_picture_and_not_the_landmarks(att_face):
    face = att_face("s3", 1)
    first = FaceView.of(face.image, face.points)
    homography = np.array([[0.92, 0.02, 3], [0.01, 1, -0.5], [3e-4, 0, 0.985]])
    second = replace(first, grey=cv2.warpPerspective(0.7 * first.grey + 20, homography, (SIDE, SIDE)))
    flow = measure_flow(first, second)
    middle = (SIDE - 1) / 2
    moved = cv2.perspectiveTransform(flow.places[None] * RESOLUTION + middle, homography)[0]
    start, end = to_complex(flow.places), to_complex(moved - middle) / RESOLUTION
    expected = to_points(Pose.between(start, end).undo(end) - start)
    errors = np.linalg.norm(flow.moves - expected, axis=1)
    assert np.median(errors) < 0.006 < 0.02 < np.median(np.linalg.norm(expected, axis=1))


@pytest.mark.parametrize(("kind", "verdict"), [("flat", "flat"), ("bent", "flat"), ("solid", "solid")])
def test_a_turn_tells_a_print_from_a_head(clips, kind, verdict):
    found = followed(clips[kind])
    assert list(dict.fromkeys(each.verdict for each in found)) == ["unknown", verdict]
    assert max(found[-1].evidence) == getattr(found[-1].evidence, kind)


def test_a_face_that_never_turns_stays_unknown(clips):
    assert {each.verdict for each in followed(clips["solid"][:1] * 90)} == {Solidity.UNKNOWN}


def test_a_verdict_outlasts_the_views_that_gave_it(clips):
    assert followed(clips["flat"] + clips["flat"][-1:] * 300)[-1].verdict is Solidity.FLAT


def test_a_print_that_takes_over_a_head_s_track_is_found(clips):
    found = followed(clips["solid"] + clips["flat"][:1] * 200 + clips["flat"])
    assert (found[59].verdict, found[-1].verdict) == (Solidity.SOLID, Solidity.FLAT)


def test_badly_fitted_frames_say_nothing(clips):
    assert followed([(image, replace(face, quality=0.1)) for image, face in clips["flat"]])[-1].llr == 0


def test_a_blank_view_says_nothing(att_face):
    face = att_face("s3", 1)
    found = Presentation.between(*(FaceView.of(image, face.points) for image in (face.image, 0 * face.image)))
    assert found.llr == pytest.approx(0) and not relief_of(found.flow).left_over.any()


def test_the_nose_is_left_after_the_flat_fit_and_nothing_of_a_print(clips):
    flat, solid = (followed(clips[kind])[-1].flow for kind in ("flat", "solid"))
    column, row = np.rint(solid.first.points[NOSE_TIP]).astype(int)
    assert relief_of(flat).left_over.max() < 0.02 < 0.03 < relief_of(solid).left_over[row, column]


def test_real_heads_that_turn_are_solid_and_never_flat(shared_data):
    checks, verdicts = defaultdict(PresentationCheck), set()
    for seen in find_in_file(shared_data / "head-pose" / "two-people.gif", Localiser.shipped()):
        verdicts |= {checks[face.track].add(seen.image, face, seen.seconds).verdict for face in seen.faces}
    assert Solidity.FLAT not in verdicts
    assert [check.presentation.verdict for check in checks.values()] == [Solidity.SOLID] * 2
