"""The rows of `localisation.py` on everyday photographs and on masked faces."""

from pathlib import Path

import cv2
import numpy as np
from beside_peers import Peer, Tally
from report import Result

from engine.files.databases.shipped import shipped_protocol
from engine.files.media.images import list_pictures, read_image
from engine.training.sources import HELEN_FOR_REPORTS
from engine.vision import ibug, scheme
from engine.vision.localiser import Localiser

LARGEST_PUPIL_DISTANCE = 90
IBUG_OPENING = (62, 66)
SAME_FACE = 0.25  # pupil distances, on the shared points
MASK_COLOURS = ((150, 195, 225), (240, 240, 240), (30, 30, 35))


def reduced(path: Path) -> tuple[np.ndarray, np.ndarray, float]:
    """The picture, iBUG's points and the distance between their eyes."""
    image, truth = read_image(path), np.loadtxt(path.with_suffix(".pts")) - 1
    unit = float(np.hypot(*(truth[36:42].mean(axis=0) - truth[42:48].mean(axis=0))))
    factor = min(LARGEST_PUPIL_DISTANCE / unit, 1)
    image = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return image, (truth + 0.5) * factor - 0.5, unit * factor


def opening(points: np.ndarray, lips: tuple[int, int]) -> float:
    return float(np.hypot(*(points[lips[0]] - points[lips[1]])))


def slope(openings: list[tuple[float, float]]) -> float:
    return float(np.polyfit(*np.transpose(openings), 1)[0])


def on_helen(localiser: Localiser, folder: Path, peer: Peer) -> list[Result]:
    tally, theirs = Tally(), list(ibug.SHARED.values())
    for path in sorted(list_pictures(folder), key=lambda path: path.name)[-HELEN_FOR_REPORTS:]:
        image, truth, unit = reduced(path)
        ours = [face.points for face in localiser.locate(image)]
        sides = [(tally.ours, ours, list(ibug.SHARED), scheme.MOUTH_OPENING)]
        if answer := peer("every_face", image):
            sides.append((tally.theirs, np.array(answer["faces"]), theirs, IBUG_OPENING))
        for values, faces, shared, lips in sides:
            errors = [np.hypot(*(points[shared] - truth[theirs]).T).mean() / unit for points in faces]
            values["missed"].append(missed := min(errors, default=np.inf) > SAME_FACE)
            if not missed:
                values["nine"].append(min(errors))
                fitted = opening(faces[np.argmin(errors)], lips)
                values["slope"].append((opening(truth, IBUG_OPENING) / unit, fitted / unit))
    title, peer_name = f"Helen's last {HELEN_FOR_REPORTS}", "dlib, which probably trained on them"
    return [
        tally.row("missed", f"{title}: missed", np.sum, "", peer_name),
        tally.row("nine", f"{title}: error on the nine shared points", np.mean, "", peer_name),
        tally.row("slope", f"{title}: slope of the mouth's opening", slope, "", peer_name),
    ]


def on_lfw(localiser: Localiser, root: Path, group: str, peer: Peer) -> list[Result]:
    """A trial fails if either of its pictures shows no face."""
    listed, tally = shipped_protocol("lfw-days", root).groups[group], Tally()
    for side, templates in (("enrolled", listed.enrolled), ("probes", listed.probes)):
        for template in templates:
            image = read_image(template.samples[0].path)
            tally.ours[side].append(bool(localiser.locate(image)))
            if answer := peer("landmarks", image):
                tally.theirs[side].append(bool(answer["points"]))
    for values in (tally.ours, tally.theirs):
        if values["probes"]:
            values["failed"].append(1 - np.mean(values["enrolled"]) * np.mean(values["probes"]))
    return [tally.row("failed", f"lfw-days {group}: trials that fail to acquire", np.mean, "%", "dlib")]


def with_surgical_mask(image: np.ndarray, points: np.ndarray, colour: tuple[int, ...]) -> np.ndarray:
    """From the bridge of the nose to below the chin, with pleats and straps. Training draws its own."""
    bridge = (points[[37, 45]].mean(axis=0) + points[scheme.NOSE_TIP]) / 2
    drawn, outline = image.copy(), np.vstack([points[1:14], bridge])
    width = max(round(scheme.pupil_distance(points) / 50), 1)
    cv2.fillPoly(drawn, [outline.astype(np.int32)], colour, cv2.LINE_AA)
    for left, right in ((2, 12), (3, 11), (4, 10), (0, 1), (13, 14)):
        pleat = points[[left, right]].astype(np.int32)
        cv2.polylines(drawn, [pleat], False, [0.8 * value for value in colour], width, cv2.LINE_AA)
    return drawn


def under_masks(localiser: Localiser, london: Path, peer: Peer) -> list[Result]:
    tally = Tally()
    for number, path in enumerate(sorted(london.glob("*/neutral.*"))):
        image = read_image(path)
        plain = localiser.locate(image)[0].points
        masked, eyes = with_surgical_mask(image, plain, MASK_COLOURS[number % 3]), slice(27, 37)
        offsets = [np.hypot(*(face.points - plain)[eyes].T).mean() for face in localiser.locate(masked)]
        error = min(offsets, default=np.inf) / scheme.pupil_distance(plain)
        tally.ours["found"].append(error < SAME_FACE)
        tally.ours["eyes"].append(error)
        if answer := peer("landmarks", masked):
            tally.theirs["found"].append(bool(answer["points"]))
    return [
        tally.row("found", "London under a drawn mask: found", np.mean, "%", "dlib"),
        tally.row("eyes", "London under a drawn mask: median shift of the eyes", np.median, "", ""),
    ]
