"""The point distribution model: a Procrustes mean, and PCA modes with limited coefficients."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.files.locations import shipped_model
from engine.files.model_file import read_model
from engine.vision import scheme
from engine.vision.pose import Complex, Pose, to_complex, to_points

_POINT_VARIANCE = 1e-4  # of a landmark about the modes, in squared pupil distances


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    """shape = pose(mean + sum_k b_k * deviations[k] * modes[k]), with every |b_k| at most `limit`."""

    mean: Floats
    """(68, 2): upright, centred, with the pupils one unit apart."""
    modes: Floats
    """(modes, 136): orthonormal rows of x0, y0, x1, y1 and so on."""
    deviations: Floats
    limit: float

    @classmethod
    def learn(cls, shapes: Complex, mode_count: int, limit: float) -> Self:
        """Learn the model from (samples, 68) shapes in any poses."""
        centred = shapes - shapes.mean(axis=1, keepdims=True)
        unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
        # The full Procrustes mean is the leading eigenvector of the complex scatter matrix.
        mean = np.linalg.eigh(unit.T @ unit.conj())[1][:, -1]
        mean = mean / (mean[scheme.RIGHT_PUPIL] - mean[scheme.LEFT_PUPIL])
        factors = centred @ mean.conj() / np.vdot(mean, mean).real
        residuals = to_points(centred / factors[:, None] - mean).reshape(len(shapes), -1).astype(np.float64)
        variances, vectors = np.linalg.eigh(residuals.T @ residuals / len(shapes))
        kept = np.argsort(-variances)[: max(min(mode_count, int((variances > 1e-9).sum())), 1)]
        deviations = np.sqrt(np.maximum(variances[kept], 1e-9))
        return cls(to_points(mean), vectors.T[kept].astype(np.float32), deviations.astype(np.float32), limit)

    @staticmethod
    def shipped() -> "ShapeSpace":
        arrays = read_model(shipped_model("shape"), "shape").arrays
        mean, modes, deviations, limit = (
            arrays[f"space.{each.name}"].astype("f4") for each in fields(ShapeSpace)
        )
        return ShapeSpace(mean, modes, deviations, float(limit))

    @property
    def mode_count(self) -> int:
        return len(self.deviations)

    @property
    def variance_shares(self) -> Floats:
        return self.deviations**2 / (self.deviations**2).sum()

    def shape(self, coefficients: Floats) -> Floats:
        """(68, 2) in the mean's frame, from the leading coefficients in standard deviations."""
        count = len(coefficients)
        return self.mean + ((coefficients * self.deviations[:count]) @ self.modes[:count]).reshape(-1, 2)

    def coefficients(self, points: Floats) -> Floats:
        """The modes' coefficients for (68, 2) points in any pose, in standard deviations."""
        shape = to_complex(points)
        return (
            self.modes @ (self.pose(shape).undo(shape) - self.mean_shape).view(np.float64) / self.deviations
        )

    @cached_property
    def mean_shape(self) -> Complex:
        return to_complex(self.mean)

    def pose(self, shape: Complex) -> Pose:
        factor, centre = self._pose_weights.dot(shape).tolist()
        return Pose(factor or 1e-6, centre)

    def at_eyes(self, eyes: Complex) -> Complex:
        """The mean shape with its pupils on these two points."""
        pupils = self.mean_shape[[scheme.LEFT_PUPIL, scheme.RIGHT_PUPIL]]
        return Pose.between(pupils, eyes).apply(self.mean_shape)

    def constrain(self, shape: Complex, mode_count: int | None = None) -> Complex:
        """The allowed shape nearest to `shape`, in the same pose."""
        pose = self.pose(shape)
        modes, limits = self._exact_modes[:mode_count], self._limits[:mode_count]
        amounts = modes.dot((pose.undo(shape) - self.mean_shape).view(np.float64))
        limited = np.minimum(np.maximum(amounts, -limits), limits)
        return pose.apply(self.mean_shape + limited.dot(modes).view(np.complex128))

    def completed(self, shape: Complex) -> Complex:
        """Fill in the NaN landmarks with their conditional mean, given the others."""
        given = np.flatnonzero(np.isfinite(shape))
        start = Pose.between(self.mean_shape[given], shape[given]).apply(self.mean_shape)
        return shape if len(given) == len(shape) else self.pull(start, given, shape[given])

    def pull(self, shape: Complex, indices: Integers, targets: Complex) -> Complex:
        """Move some landmarks to `targets`. The others follow by their conditional mean under the model."""
        pose = self.pose(shape)
        rows = np.stack([2 * indices, 2 * indices + 1], axis=1).ravel()
        offsets = ((targets - shape[indices]) / pose.factor).view(np.float64)
        known = self._covariance[np.ix_(rows, rows)] + _POINT_VARIANCE * np.eye(len(rows))
        change = self._covariance[:, rows] @ np.linalg.solve(known, offsets)
        pulled = shape + pose.factor * change.view(np.complex128)
        pulled[indices] = targets
        return pulled

    @cached_property
    def _pose_weights(self) -> Complex:
        centred = self.mean_shape - self.mean_shape.mean()
        return np.array(
            [centred.conj() / np.vdot(centred, centred).real, np.ones_like(centred) / len(centred)]
        )

    @cached_property
    def _exact_modes(self) -> Floats:
        return self.modes.astype(np.float64)

    @cached_property
    def _limits(self) -> Floats:
        return self.limit * self.deviations.astype(np.float64)

    @cached_property
    def _scaled_modes(self) -> Floats:
        return self.modes.astype(np.float64) * self.deviations[:, None]

    @cached_property
    def _covariance(self) -> Floats:
        """The landmarks' covariance: that of the modes, plus a little freedom in position, size and tilt."""
        ones = np.ones_like(self.mean_shape)
        rigid = 0.02 * np.array([ones, 1j * ones, self.mean_shape, 1j * self.mean_shape]).view(np.float64)
        return self._scaled_modes.T @ self._scaled_modes + rigid.T @ rigid
