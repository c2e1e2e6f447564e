"""Detecting occluded regions: each site votes by its texture, and a regression combines the votes."""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from engine.arrays import Booleans, Floats
from engine.models.logistic import fit_log_ratio
from engine.systems.landmarks.parts import scatter, shrunk
from engine.vision.face import FaceImage
from engine.vision.features.sites import PART_REGIONS, SITES, VIEWS, to_parts
from engine.vision.regions import Region, outline
from engine.vision.registration import SQUARE, transform_points, window_transform

HIDDEN_SHARE = 0.3
"""A region is hidden when this much of it is occluded."""
# A region occluded by more than this but less than `HIDDEN_SHARE` is left out of training.
_GRAZED_SHARE = 0.08
_RIM = 24  # pixels by which a mask is continued beyond its window, since the face is larger
_PRIOR_LOG_ODDS = -2.0  # most regions of most faces are visible
_MIRRORED = [region.mirrored for region in Region]


def occluded_shares(face: FaceImage, hidden: Booleans) -> Floats:
    """(regions,): the share of each region that a (70, 70) mask hides."""
    mask, transform = np.pad(hidden, _RIM, "edge"), window_transform(face, SQUARE)
    shares = []
    for region in Region:
        inside, corners = np.zeros(mask.shape, np.uint8), outline(region, face.points)
        cv2.fillPoly(
            inside, [(transform_points(corners, transform) + _RIM).clip(-999, 999).astype(np.int32)], 1
        )
        shares.append((inside & mask).sum() / max(inside.sum(), 1))
    return np.array(shares)


@dataclass(frozen=True, eq=False)
class OcclusionDetector:
    site_weights: Floats
    """(SITES, t + 1): each site's linear discriminant of occluder against face, with its offset last."""
    region_weights: Floats
    """(regions, PARTS + 1): logistic regression on the parts' votes."""

    @classmethod
    def learn(cls, textures: Floats, shares: Floats) -> "OcclusionDetector":
        """Learn from (n, 2, SITES, t) textures and the (n, regions) shares that are occluded.

        The site weights are learned on one half of the faces, and the region weights on the other.
        """
        half = len(shares) // 2
        site_weights = np.array(
            [
                _site_weights(textures[:half, :, site], shares[:half, PART_REGIONS[VIEWS[:, site]]])
                for site in range(SITES)
            ],
            np.float32,
        )
        votes = np.concatenate([_votes(site_weights, textures[half:, ::way]) for way in (1, -1)])
        region_weights = np.zeros((len(Region), votes.shape[1] + 1), np.float32)
        for region, region_shares in enumerate(np.vstack([shares[half:], shares[half:, _MIRRORED]]).T):
            hidden, clear = votes[region_shares > HIDDEN_SHARE], votes[region_shares < _GRAZED_SHARE]
            if len(hidden) and len(clear):
                region_weights[region] = fit_log_ratio([hidden], [clear], ridge=1e-3)
        return cls(site_weights, region_weights)

    def log_odds(self, textures: Floats) -> Floats:
        """(..., regions): the log odds that each region is occluded, from (..., 2, SITES, t) textures."""
        weighed = _votes(self.site_weights, textures) @ self.region_weights[:, :-1].T
        return weighed + self.region_weights[:, -1] + _PRIOR_LOG_ODDS


def _votes(site_weights: Floats, textures: Floats) -> Floats:
    ratios = np.vecdot(textures, site_weights[:, :-1]) + site_weights[:, -1]
    return np.tanh(to_parts(ratios[..., None])[..., 0] / 10)


def _site_weights(textures: Floats, shares: Floats) -> Floats:
    hidden, clear = (
        textures[rows].astype(np.float32) for rows in (shares > HIDDEN_SHARE, shares < _GRAZED_SHARE)
    )
    if not len(hidden) or not len(clear):
        return np.zeros(textures.shape[-1] + 1)
    occluder, face = hidden.mean(axis=0), clear.mean(axis=0)
    within = shrunk(scatter(np.vstack([hidden - occluder, clear - face])), 0.2)
    direction = scipy.linalg.solve(within, occluder - face, assume_a="pos")
    return np.append(direction, -direction @ (occluder + face) / 2)
