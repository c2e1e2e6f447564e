"""Detection and landmarks beside OpenCV's Haar alt2 and dlib: accuracy, and time on one thread.

The peers need an environment of their own (README.md). The rows of a database that is not
given are left out.
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from beside_peers import Peer, Tally, open_peer
from localisation_wild import on_helen, on_lfw, under_masks
from report import Result, argument_parser, show
from threadpoolctl import threadpool_limits

from engine.errors import InputError
from engine.files.databases.landmarks import read_landmark_table
from engine.files.databases.shipped import shipped_protocol
from engine.files.media.images import read_image
from engine.files.media.video import read_frames
from engine.recognition.evidence import TrackEvidence
from engine.recognition.presentation import PresentationCheck
from engine.systems.registry import load_system
from engine.vision import ibug, scheme
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser, Method
from engine.vision.pose import to_complex
from engine.vision.tracking.tracker import Tracker

SMALLEST_FACE = 60
PUPILS = [scheme.LEFT_PUPIL, scheme.RIGHT_PUPIL]
SHARED_POINTS, SHARED_IN_DLIB = list(ibug.SHARED), list(ibug.SHARED.values())


def count_boxes(values: dict[str, list[float]], boxes: list[Any], eyes: np.ndarray) -> None:
    """One box that holds both true eyes is a find. Any other box is false."""
    found = any(((eyes >= box[:2]) & (eyes <= np.add(box[:2], box[2:]))).all() for box in boxes)
    values["found"].append(found)
    values["false"].append(len(boxes) - found)


def count_eyes(values: dict[str, list[float]], found: np.ndarray | None, eyes: np.ndarray) -> None:
    """A face that is not found counts as a failure."""
    error = np.inf if found is None else np.hypot(*(found - eyes).T).max() / np.hypot(*(eyes[0] - eyes[1]))
    for limit in (0.25, 0.10, 0.05):
        values[f"{limit}"].append(error <= limit)


def on_bioid(localiser: Localiser, folder: Path, peer: Peer) -> list[Result]:
    tally = Tally()
    for path in sorted(folder.glob("BioID_*.pgm")):
        try:
            image = read_image(path)
        except InputError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        eyes = np.loadtxt(path.with_suffix(".eye")).reshape(2, 2)[::-1]
        faces = localiser.locate(image, SMALLEST_FACE)
        count_boxes(tally.ours, [face.box for face in faces], eyes)
        count_eyes(tally.ours, faces[0].points[PUPILS] if faces else None, eyes)
        if answer := peer("boxes", image):
            count_boxes(tally.theirs, answer["boxes"], eyes)
            points = peer("landmarks", image)["points"]
            count_eyes(tally.theirs, points and np.reshape(points[36:48], (2, 6, 2)).mean(axis=1), eyes)
    return [
        tally.row(
            "found",
            f"BioID, {len(tally.ours['found'])} pictures: faces found",
            np.mean,
            "%",
            "Haar",
        ),
        tally.row("false", "BioID: false boxes", np.sum, "", "Haar"),
        tally.row("0.25", "BioID: worse eye within 0.25", np.mean, "%", "dlib"),
        tally.row("0.1", "BioID: worse eye within 0.10", np.mean, "%", "dlib"),
        tally.row("0.05", "BioID: worse eye within 0.05", np.mean, "%", "dlib"),
    ]


def on_muct(localiser: Localiser, root: Path, data: Path, group: str, peer: Peer) -> list[Result]:
    """The `muct-light` lists hold cameras a, d and e."""
    truths, tally = read_landmark_table(data / "muct-landmarks.csv"), Tally()
    for sample in shipped_protocol("muct-light", root).groups[group].samples:
        image, truth = read_image(sample.path), truths[sample.path.stem]
        unit = scheme.pupil_distance(truth)
        faces = localiser.locate(image, SMALLEST_FACE)
        tally.ours["missed"].append(not faces)
        if faces:
            errors = np.hypot(*(faces[0].points - truth).T) / unit
            tally.ours["nine"].append(errors[SHARED_POINTS].mean())
            tally.ours["me17"].append(errors[list(scheme.ME17)].mean())
        if answer := peer("landmarks", image):
            tally.theirs["missed"].append(not answer["points"])
            if answer["points"]:
                offsets = np.array(answer["points"])[SHARED_IN_DLIB] - truth[SHARED_POINTS]
                tally.theirs["nine"].append(np.hypot(*offsets.T).mean() / unit)
    title = f"MUCT {group}"
    return [
        tally.row("missed", f"{title}, {len(tally.ours['missed'])} pictures: missed", np.sum, "", "dlib"),
        tally.row("nine", f"{title}: error on the nine shared points", np.mean, "", "dlib"),
        tally.row("me17", f"{title}: mean me17", np.mean, "", ""),
    ]


def on_clips(localiser: Localiser, data: Path, peer: Peer) -> list[Result]:
    """Every frame of the 640x480 webcam clips goes from picture to score, with the check for prints.

    Every eighth goes to the peers.
    """
    system, tally = load_system("liv-landmarks"), Tally()
    PresentationCheck.warm_up(localiser.mean_shape)
    for clip in sorted((data / "webcam").glob("*/*.mkv")):
        frames = list(read_frames(clip))
        tracker, evidence, check = Tracker(localiser), TrackEvidence(system), PresentationCheck()
        first = FaceImage.cut(frames[0].image, tracker.update(frames[0].image)[0].points)
        system.warm_up(first)
        claimed = system.stack([system.enrol(system.describe(first))])
        evidence.add(first)
        shapes, shown = [], []
        for image, seconds in ((frame.image, frame.time) for frame in frames[1:]):
            with tally.timing("decision"):
                with tally.timing("tracking"):
                    faces = tracker.update(image)
                if faces:
                    evidence.add(FaceImage.cut(image, faces[0].points), faces[0].quality)
                    system.score(claimed, evidence.probe)
                    check.add(image, faces[0], seconds)
            shapes += [(image, to_complex(face.iterations[0])) for face in faces]
            shown += [face.points for face in faces[:1]]
            tally.ours["odd"].append(len(faces) != 1)
        tally.ours["jitter"] += jitter(np.array(shown))
        for image, start in shapes[::8]:
            time_beside_peers(localiser, image, start, peer, tally)
    tally.theirs["cascade"] = tally.theirs["locate"]
    decisions = tally.ours["decision"]
    return [
        tally.row("odd", "Webcam: frames without exactly one face", np.sum, "", ""),
        tally.row("jitter", "Webcam: jitter, in pupil distances", np.mean, "%", ""),
        tally.row("cascade", "640x480: the detector alone, three tilts", np.mean, "ms", "Haar"),
        tally.row("locate", "640x480: confirmed faces with landmarks", np.mean, "ms", "Haar"),
        tally.row("fit", "Landmarks of a tracked face", np.mean, "ms", "dlib"),
        tally.row("tracking", "Tracking, with the search for more faces", np.mean, "ms", ""),
        tally.row("decision", "Frame to decision while tracking", np.mean, "ms", "dlib"),
        Result("The slowest decision over the median", max(decisions) / np.median(decisions), ""),
    ]


def jitter(points: np.ndarray) -> list[float]:
    """For each of (frames, 68, 2): how far the inner landmarks lie from halfway between its neighbours'."""
    shapes = to_complex(points)[:, len(scheme.JAW) :]
    offsets = np.abs(shapes[1:-1] - (shapes[:-2] + shapes[2:]) / 2).mean(axis=1)
    return (offsets / np.median([scheme.pupil_distance(each) for each in points])).tolist()


def time_beside_peers(
    localiser: Localiser, image: np.ndarray, start: np.ndarray, peer: Peer, tally: Tally
) -> None:
    with tally.timing("cascade"):
        localiser.detector.detect(image, SMALLEST_FACE)
    with tally.timing("locate"):
        localiser.locate(image, SMALLEST_FACE)
    with tally.timing("fit"):
        localiser.follow(image, start) or localiser.fit(image, start)
    if answer := peer("boxes", image):
        tally.theirs["locate"].append(answer["seconds"])
        if (answer := peer("decision", image))["points"]:
            tally.theirs["fit"].append(answer["fit"])
            tally.theirs["decision"].append(answer["seconds"])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder with webcam/, london/ and muct-landmarks.csv")
    parser.add_argument("--bioid", type=Path, help="the folder of BioID's .pgm and .eye files")
    parser.add_argument("--muct", type=Path, help="the folder that holds MUCT's jpg/")
    parser.add_argument("--helen", type=Path, help="the folder of Helen's pictures and .pts files")
    parser.add_argument("--lfw", type=Path, help="LFW's folder of people")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval", help="of MUCT and LFW")
    parser.add_argument("--method", type=Method, choices=tuple(Method), default=Method.REGRESSION)
    parser.add_argument("--peer-python", type=Path, help="the Python of the peers' environment")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    localiser = Localiser.shipped(arguments.method)
    localiser.warm_up()
    results = []
    with threadpool_limits(1), open_peer(arguments.peer_python) as peer:
        if arguments.bioid:
            results += on_bioid(localiser, arguments.bioid, peer)
        if arguments.muct:
            results += on_muct(localiser, arguments.muct, arguments.data, arguments.group, peer)
        if arguments.helen:
            results += on_helen(localiser, arguments.helen, peer)
        if arguments.lfw:
            results += on_lfw(localiser, arguments.lfw, arguments.group, peer)
        results += under_masks(localiser, arguments.data / "london", peer)
        results += on_clips(localiser, arguments.data, peer)
    show(results, arguments.json)


if __name__ == "__main__":
    main()
