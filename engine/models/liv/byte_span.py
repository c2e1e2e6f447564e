"""A basis stored in 8 bits, because its two products per video frame are limited by memory bandwidth."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.kernels import kernel
from engine.models.liv.noise import BasisSpan, row_blocks

_FEW_VECTORS = 8  # for more vectors, it is faster to convert the basis to floats and use BLAS


@dataclass(frozen=True, eq=False)
class ByteSpan(BasisSpan):
    def expand(self, columns: Floats, features: Integers | slice = slice(None)) -> Floats:
        basis, vectors = self.basis[features], np.array(columns.T, np.float32, order="C", ndmin=2)
        expanded = (
            _expanded(basis, vectors)
            if len(vectors) <= _FEW_VECTORS
            else np.vstack([basis[rows].astype(np.float32) @ vectors.T for rows in row_blocks(len(basis))])
        )
        return expanded.reshape(len(basis), *columns.shape[1:])

    def reduce(self, rows: Floats) -> Floats:
        vectors = np.array(rows, np.float32, order="C", ndmin=2)
        reduced = (
            _reduced(self.basis, vectors)
            if len(vectors) <= _FEW_VECTORS
            else vectors @ self.basis.astype(np.float32)
        )
        return reduced.reshape(*rows.shape[:-1], self.basis.shape[1])


@kernel
def _expanded(basis: np.ndarray, vectors: Floats) -> Floats:
    """`basis @ vectors.T`, two vectors at a time, since converting a byte costs more than its product."""
    expanded = np.empty((len(basis), len(vectors)), np.float32)
    for feature in range(len(basis)):
        row = basis[feature]
        for which in range(0, len(vectors), 2):
            other = min(which + 1, len(vectors) - 1)
            first, second = vectors[which], vectors[other]
            first_total = second_total = np.float32(0)
            for i in range(len(row)):
                first_total += np.float32(row[i]) * first[i]
                second_total += np.float32(row[i]) * second[i]
            expanded[feature, which], expanded[feature, other] = first_total, second_total
    return expanded


@kernel
def _reduced(basis: np.ndarray, vectors: Floats) -> Floats:
    reduced = np.zeros((len(vectors), basis.shape[1]), np.float32)
    for which in range(len(vectors)):
        out = reduced[which]
        for feature in range(len(basis)):
            row, weight = basis[feature], vectors[which, feature]
            for i in range(len(row)):
                out[i] += np.float32(row[i]) * weight
    return reduced
