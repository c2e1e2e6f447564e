"""A morph of two faces: shapes and colours blended by their landmarks, inside the first one's head."""

import cv2
import numpy as np
from scipy.spatial import Delaunay

from engine.arrays import Floats, Pixels
from engine.errors import InputError
from engine.vision.face import FaceImage
from engine.vision.pose import Complex, to_complex, to_points
from engine.vision.registration import antialiased, face_pose
from engine.vision.scheme import LEFT_BROW, RIGHT_BROW
from engine.vision.triangles import sources

# In pupil distances.
_REACH = 2.2  # from the middle of the face to where the first picture stays as it is
_FOREHEAD = 0.3  # above the brows is blended too
_FEATHER = 0.07


def morph(first: FaceImage, second: FaceImage, weight: float = 0.5) -> Pixels:
    """The first picture, with a face in which the second has the share `weight`.

    Hair, background and the mean colour of the skin stay the first one's. For the full resolution, give
    whole pictures, as `FaceImage(image, face.points)`.
    """
    if not 0 <= weight <= 1:
        raise InputError(f"The weight is {weight:g}. Give the second face's share, from 0 to 1.")
    own, other = face_pose(first), face_pose(second)
    ours, theirs = to_complex(first.points), to_complex(second.points)
    scale, factor = abs(own.factor), own.factor / other.factor
    side = 2 * int(_REACH * scale) + 1
    corner = np.round(ours.mean()) - side // 2 * (1 + 1j)
    steps = np.linspace(0, side - 1, 5)
    frame = corner + np.array([x + 1j * y for x in steps for y in steps if {x, y} & {0, side - 1}])
    blended = ours + weight * (factor * (theirs - theirs.mean()) + ours.mean() - ours)
    target = to_points(np.append(blended, frame) - corner)
    triangles = Delaunay(target).simplices.astype(np.int64)

    def warped(image: Pixels, corners: Complex) -> Floats:
        places = sources(target, to_points(corners), triangles, side)
        moved = cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        return np.asarray(moved, np.float32)

    head = warped(first.image, np.append(ours, frame))
    their_frame = (frame - ours.mean()) / factor + theirs.mean()
    face = warped(antialiased(second.image, abs(factor)), np.append(theirs, their_frame))
    brows = blended[[*LEFT_BROW, *RIGHT_BROW]] - 1j * _FOREHEAD * own.factor
    mask = _feathered_hull(to_points(np.append(blended, brows) - corner), side, _FEATHER * scale)
    face *= (head * mask).sum(axis=(0, 1)) / np.maximum((face * mask).sum(axis=(0, 1)), 1e-6)
    square = np.rint(head + weight * mask * (face - head)).clip(0, 255).astype(np.uint8)
    return _pasted(first.image, square, int(corner.real), int(corner.imag))


def _feathered_hull(points: Floats, side: int, feather: float) -> Floats:
    """(side, side, 1): 0 outside the points' hull, rising smoothly to 1 within."""
    inside = np.zeros((side, side), np.uint8)
    cv2.fillConvexPoly(inside, cv2.convexHull(np.rint(points).astype(np.int32)), (1,))
    depth = np.minimum(cv2.distanceTransform(inside, cv2.DIST_L2, 5) / (3 * feather), 1)
    return (depth**2 * (3 - 2 * depth))[..., None]


def _pasted(image: Pixels, square: Pixels, left: int, top: int) -> Pixels:
    """The square may reach beyond the picture."""
    whole = image.copy()
    region = whole[max(top, 0) : max(top + len(square), 0), max(left, 0) : max(left + len(square), 0)]
    region[:] = square[max(-top, 0) :, max(-left, 0) :][: region.shape[0], : region.shape[1]]
    return whole
