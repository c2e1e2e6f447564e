"""Face morphs: two faces' shapes and colours are blended by their landmarks, inside the first head."""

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
_FOREHEAD = 0.3  # the height above the brows that is blended too
_FEATHER = 0.07


def morph(first: FaceImage, second: FaceImage, weight: float = 0.5) -> Pixels:
    """Blend the second face into the first picture.

    The hair, the background and the mean skin colour stay those of the first picture.

    Parameters
    ----------
    first, second : FaceImage
        The two faces. For full resolution, give whole pictures, as `FaceImage(image, face.points)`.
    weight : float, default 0.5
        The second face's share of the shape and texture, from 0 to 1.

    Returns
    -------
    ndarray of uint8
        The morph, with the shape of `first.image`.

    Raises
    ------
    InputError
        If `weight` is not between 0 and 1.

    Examples
    --------
    >>> from engine import FaceImage, Localiser, morph, read_image, sample_folder
    >>> images = [read_image(sample_folder() / name / "1.pgm") for name in ("s3", "s7")]
    >>> faces = [FaceImage(image, Localiser.shipped().locate(image)[0].points) for image in images]
    >>> morph(*faces, weight=0.5).shape
    (112, 92, 3)
    """
    if not 0 <= weight <= 1:
        raise InputError(f"The weight is {weight:g}. Give the second face's share, from 0 to 1.")
    first_pose, second_pose = face_pose(first), face_pose(second)
    first_shape, second_shape = to_complex(first.points), to_complex(second.points)
    scale, factor = abs(first_pose.factor), first_pose.factor / second_pose.factor
    side = 2 * int(_REACH * scale) + 1
    corner = np.round(first_shape.mean()) - side // 2 * (1 + 1j)
    steps = np.linspace(0, side - 1, 5)
    frame = corner + np.array([x + 1j * y for x in steps for y in steps if {x, y} & {0, side - 1}])
    blended = first_shape + weight * (
        factor * (second_shape - second_shape.mean()) + first_shape.mean() - first_shape
    )
    target = to_points(np.append(blended, frame) - corner)
    triangles = Delaunay(target).simplices.astype(np.int64)

    def warped(image: Pixels, corners: Complex) -> Floats:
        places = sources(target, to_points(corners), triangles, side)
        moved = cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        if moved.ndim != first.image.ndim:
            moved = cv2.cvtColor(moved, cv2.COLOR_GRAY2RGB if moved.ndim == 2 else cv2.COLOR_RGB2GRAY)
        return np.atleast_3d(moved).astype(np.float32)

    head = warped(first.image, np.append(first_shape, frame))
    second_frame = (frame - first_shape.mean()) / factor + second_shape.mean()
    face = warped(antialiased(second.image, abs(factor)), np.append(second_shape, second_frame))
    brows = blended[[*LEFT_BROW, *RIGHT_BROW]] - 1j * _FOREHEAD * first_pose.factor
    mask = _feathered_hull(to_points(np.append(blended, brows) - corner), side, _FEATHER * scale)
    face *= (head * mask).sum(axis=(0, 1)) / np.maximum((face * mask).sum(axis=(0, 1)), 1e-6)
    square = np.rint(head + weight * mask * (face - head)).clip(0, 255).astype(np.uint8)
    return _pasted(
        first.image, square.reshape(side, side, *first.image.shape[2:]), int(corner.real), int(corner.imag)
    )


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
