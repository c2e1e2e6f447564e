"""A face as a few numbers for each of 49 parts. Each part is projected and normalised on its own, so a
hidden one can be left out without touching the others.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from engine.arrays import Floats, Integers
from engine.norms import unit_length
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.features.sites import (
    MIRRORED_ORDER,
    SCALES,
    SIDE_SITES,
    SITES,
    VIEWS,
    SiteReader,
    to_parts,
)
from engine.vision.pose import to_complex, to_points
from engine.vision.registration import face_pose

_COMPONENTS = 64  # of a histogram's 128 numbers; the others hold little but noise
_WITHIN_SHRINKAGE = 0.3
_EVERY_SITE = np.ones(2 * SITES, np.float32)


@dataclass(frozen=True, eq=False)
class TextureReader:
    sites: SiteReader
    basis: Floats
    """(scales, gradients.LENGTH, components): the main ways in which a histogram varies."""

    @classmethod
    def learn(cls, faces: Sequence[FaceImage]) -> "TextureReader":
        mean = np.mean([face_pose(face).undo(to_complex(face.points)) for face in faces], axis=0)
        sites = SiteReader(to_points((mean - mean[list(scheme.MIRROR)].conj()) / 2))
        histograms = np.concatenate([_by_view(sites.read(face)[0]) for face in faces], axis=1)
        basis = [scipy.linalg.eigh(np.cov(each, rowvar=False))[1][:, -_COMPONENTS:] for each in histograms]
        return cls(sites, np.array(basis, np.float32))

    def read(self, face: FaceImage) -> Floats:
        """(2 views, SITES, t): each site's reduced histograms and shades, in the plain and mirrored view."""
        histograms, shades = self.sites.read(face)
        textures = np.empty((2, SITES, SCALES * self.basis.shape[2] + shades.shape[2]), np.float32)
        textures[..., -shades.shape[2] :] = shades
        plain, mirrored = textures[..., : -shades.shape[2]].reshape(2, SITES, SCALES, -1).swapaxes(1, 2)
        np.matmul(histograms.take(VIEWS[0], axis=1), self.basis, out=plain)
        np.matmul(histograms[:, SIDE_SITES:], self._mirrored_basis, out=mirrored)
        return textures

    @cached_property
    def _mirrored_basis(self) -> Floats:
        return self.basis.take(MIRRORED_ORDER, axis=1)


def _by_view(histograms: Floats) -> Floats:
    """(SCALES, 2 * SITES, gradients.LENGTH): the sites of the plain view, then those of the mirrored one."""
    return np.hstack([histograms[:, VIEWS[0]], histograms[:, VIEWS[1]][..., MIRRORED_ORDER]])


@dataclass(frozen=True, eq=False)
class SiteProjection:
    """For each site, the directions of its texture that best tell people apart."""

    means: Floats
    """(SITES, t)."""
    directions: Floats
    """(SITES, t, k)."""

    @classmethod
    def learn(cls, textures: Floats, people: Integers, size: int) -> "SiteProjection":
        """From (n, 2, SITES, t) textures. `people` counts from 0."""
        owners = np.repeat(people, 2)
        counts = np.bincount(owners)
        averaging = scipy.sparse.csr_array(
            (1 / counts[owners], (owners, np.arange(len(owners)))), dtype=np.float32
        )
        repeated = counts[owners] > 2  # the two views of one picture say little about how a person changes
        means, directions = [], []
        for site in range(SITES):
            rows = textures[:, :, site].reshape(len(owners), -1).astype(np.float32)
            centres = averaging @ rows
            means.append(centres.mean(axis=0))
            within, between = (
                scatter(rows[repeated] - centres[owners[repeated]]),
                scatter(centres - means[-1]),
            )
            # A tenth of the within scatter keeps directions beyond the number of people meaningful.
            last = len(within) - size, len(within) - 1
            values, vectors = scipy.linalg.eigh(
                shrunk(between + within / 10, 1e-6), shrunk(within, _WITHIN_SHRINKAGE), subset_by_index=last
            )
            scaled = vectors / np.sqrt(values)
            directions.append(scaled / np.abs(scaled).max())
        return cls(np.array(means, np.float32), np.array(directions, np.float32))

    def views(self, textures: Floats) -> Floats:
        """(n, 2, SITES, t) to (n, 2, SITES, k)."""
        by_site = (textures - self.means).reshape(-1, *self.means.shape).swapaxes(0, 1)
        return (by_site @ self.directions).swapaxes(0, 1).reshape(*textures.shape[:-1], -1)

    def parts(self, textures: Floats) -> Floats:
        """(n, 2, SITES, t) to (n, PARTS, k), each part of length 1."""
        return unit_length(to_parts(self.views(textures)))


def coherence(departures: Floats) -> float:
    """The log of the share of energy that all sites have in common, in one face's centred textures.

    It is high if one pattern, such as stripes, lies over the whole face.
    """
    rows = np.ascontiguousarray(departures[..., : SCALES * _COMPONENTS]).reshape(2 * SITES, -1)
    common = _EVERY_SITE @ rows
    return math.log(common @ common / (len(rows) * np.vdot(rows, rows)) + 1e-9)


def scatter(centred: Floats) -> Floats:
    return (centred.T @ centred / len(centred)).astype(np.float64)


def shrunk(covariance: Floats, share: float) -> Floats:
    size = len(covariance)
    return (1 - share) * covariance + (share * np.trace(covariance) / size + 1e-12) * np.eye(size)
