"""The texture of a face at 49 sites, both in the original view and warped to a frontal view.

A site on the right of the face is read as a left one of the mirrored picture, so one model serves both.
"""

import cv2
import numpy as np

from engine.arrays import Floats
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.features import gradients
from engine.vision.patches import FacePatches
from engine.vision.pose import Complex, Pose, to_complex, to_points
from engine.vision.regions import Region
from engine.vision.registration import face_pose
from engine.vision.splines import spline_weights

_LEFT: dict[Region, tuple[scheme.Mix, ...]] = {
    Region.FOREHEAD: ({22: 1.0, 23: 1.0, 31: -1.0},),
    Region.LEFT_EYE: ((21,), (22, 26), (23, 25), (24,), (27,), (31,), (29,), (0, 21), {30: 0.8, 3: 0.2}),
    Region.LEFT_CHEEK: ((30, 39, 2), (39, 2, 48), (1,), (3,), (4, 5)),
    Region.NOSE: ((38,), (39, 40)),
    Region.MOUTH: ((48,), (49, 40), (59, 6)),
}
_MIDDLE: dict[Region, tuple[scheme.Mix, ...]] = {
    Region.FOREHEAD: ({24: 1.5, 18: 1.5, 29: -1.0, 34: -1.0}, (24, 18)),
    Region.NOSE: ((37, 45, 38, 44), (67,), (41,)),
    Region.MOUTH: ((51,), (57,), (57, 7), (7,)),
}
_LEFT_REGIONS, _MIDDLE_REGIONS = (
    [key for key, sites in half.items() for _ in sites] for half in (_LEFT, _MIDDLE)
)
_LEFT_WEIGHTS, _MIDDLE_WEIGHTS = (
    scheme.mean_weights([site for sites in half.values() for site in sites]) for half in (_LEFT, _MIDDLE)
)

SIDE_SITES = len(_LEFT_REGIONS)
SITES = SIDE_SITES + len(_MIDDLE_REGIONS)
"""The sites of one view: the left ones, then those on the middle line."""
PART_REGIONS = np.array([*_LEFT_REGIONS, *(each.mirrored for each in _LEFT_REGIONS), *_MIDDLE_REGIONS])
PARTS = len(PART_REGIONS)
"""The number of parts: the left sites, the right sites, then the middle ones."""
PART_WEIGHTS = np.vstack([_LEFT_WEIGHTS, _LEFT_WEIGHTS[:, list(scheme.MIRROR)], _MIDDLE_WEIGHTS])
"""(PARTS, 68): multiplied by the landmarks, it gives the parts' positions."""
VIEWS = np.array([np.r_[:SIDE_SITES, 2 * SIDE_SITES : PARTS], np.r_[SIDE_SITES:PARTS]])
"""(2, SITES): the part that each site of the plain and of the mirrored view reads."""

# In pixels between the pupils.
ORIGINAL_RESOLUTIONS = (48, 34, 24, 16, 11)
FRONTAL_RESOLUTIONS = (48, 34, 24, 16)
_SHADE_RESOLUTION, _SHADE_CELLS = 10, 5
_SPAN = 3.5  # pupil distances across the frontal view
_NODES = 21  # across the grid on which its warp is exact
_STIFFNESS = 0.02  # of the warp, which would otherwise follow every slip of a landmark
_SIDE = round(_SPAN * FRONTAL_RESOLUTIONS[0])
_FRONTAL = Pose(FRONTAL_RESOLUTIONS[0], (1 + 1j) * (_SIDE - 1) / 2)

SCALES = len(ORIGINAL_RESOLUTIONS) + len(FRONTAL_RESOLUTIONS)


def _mirrored_order() -> np.ndarray:
    """The permutation that turns a gradient histogram into its mirror image's. It is its own inverse."""
    turned = (gradients.DIRECTIONS // 2 - np.arange(gradients.DIRECTIONS)) % gradients.DIRECTIONS
    cells = np.arange(gradients.LENGTH).reshape(-1, gradients.CELLS, gradients.DIRECTIONS)
    return cells[:, ::-1, turned].ravel()


MIRRORED_ORDER = _mirrored_order()
_SHADE_GRID = np.add.outer(*np.outer([1j, 1], np.arange(_SHADE_CELLS) - _SHADE_CELLS // 2)).ravel()
_SHADE_NUMBERS = np.arange(PARTS * _SHADE_CELLS**2).reshape(PARTS, _SHADE_CELLS, _SHADE_CELLS)
_SHADES_BY_VIEW = np.reshape([_SHADE_NUMBERS[VIEWS[0]], _SHADE_NUMBERS[VIEWS[1], :, ::-1]], (2, SITES, -1))
_SHADE_SIDE = round(_SPAN * _SHADE_RESOLUTION)


class SiteReader:
    """Extracts the sites' features. `frontal` is the (68, 2) target shape, in the frame of `face_pose`."""

    def __init__(self, frontal: Floats) -> None:
        self.frontal = frontal
        self._sites = PART_WEIGHTS @ to_complex(frontal)
        middles = self._sites[:, None] * _SHADE_RESOLUTION
        self._shade_places = to_points(middles + _SHADE_GRID) + np.float32((_SHADE_SIDE - 1) / 2)
        axis = ((np.arange(_NODES) + 0.5) / _NODES - 0.5) * _SPAN
        self._nodes = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        self._spline = spline_weights(frontal, self._nodes.astype(np.float32), _STIFFNESS)

    def read(self, face: FaceImage) -> tuple[Floats, Floats]:
        """The unmirrored histograms (SCALES, PARTS, gradients.LENGTH), and shades (2 views, SITES, cells)."""
        pose = face_pose(face)
        original, shape = FacePatches(face.image, pose), pose.undo(to_complex(face.points))
        frontal = self._turned_to_front(original.view(pose, _FRONTAL.scale, _SIDE), shape)
        sites = PART_WEIGHTS @ shape
        histograms = [
            *(gradients.describe(original, pose, sites, resolution) for resolution in ORIGINAL_RESOLUTIONS),
            *(
                gradients.describe(frontal, _FRONTAL, self._sites, resolution)
                for resolution in FRONTAL_RESOLUTIONS
            ),
        ]
        return np.array(histograms), self._shades(frontal).take(_SHADES_BY_VIEW)

    def _turned_to_front(self, view: Floats, shape: Complex) -> FacePatches:
        """Warp to the frontal shape by a thin-plate spline, which also closes the mouth."""
        places = self._spline @ shape.view(np.float64).reshape(-1, 2)
        moves = ((places - self._nodes) * _FRONTAL.scale).astype(np.float32).reshape(_NODES, _NODES, 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        turned = cv2.remap(view, cv2.resize(moves, view.shape), None, flags, borderMode=cv2.BORDER_REPLICATE)
        return FacePatches(np.asarray(cv2.convertScaleAbs(turned), np.uint8), _FRONTAL)

    def _shades(self, frontal: FacePatches) -> Floats:
        """Log brightness around each site, less the median. Gradients cannot tell dark brows from fair."""
        view = np.log(frontal.view(_FRONTAL, _SHADE_RESOLUTION, _SHADE_SIDE) + 8)
        shades = np.asarray(cv2.remap(view, self._shade_places, None, cv2.INTER_LINEAR), np.float32)
        return 0.25 * (shades - np.sort(shades, axis=None)[shades.size // 2])  # the median of an odd number


def to_parts(views: Floats) -> Floats:
    """(..., 2, sites, k) to (..., parts, k). A middle site is the mean of its two views."""
    return joined_views(views, SIDE_SITES)


def joined_views(views: Floats, sides: int) -> Floats:
    plain, mirrored = views[..., 0, :, :], views[..., 1, :, :]
    middle = (plain[..., sides:, :] + mirrored[..., sides:, :]) / 2
    return np.concatenate([plain[..., :sides, :], mirrored[..., :sides, :], middle], axis=-2)
