"""The default system's own code in double precision, so that mathematics and rounding are tested apart."""

from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import blas, lapack

from engine.files.model_file import DERIVED
from engine.systems import vectors
from engine.systems.landmarks import encoders, scorer, visible
from engine.systems.landmarks.stored import derived_arrays
from engine.systems.registry import load_system
from engine.training.learning import train_system
from engine.vision.regions import Region
from tests.engine.systems.landmarks.test_liv_landmarks import SMALL, condition, dense_evidence

SCARF, SUNGLASSES = (Region.MOUTH, Region.NOSE), (Region.LEFT_EYE, Region.RIGHT_EYE)
every_occlusion = pytest.mark.parametrize(
    "hidden", [((), (), ()), (SCARF, (), SUNGLASSES), ((), (), SCARF), (SCARF, SCARF, SCARF)]
)


class ExactMatrix:
    """Stands in for `CompactMatrices` of one group, without quantising."""

    def __init__(self, matrices):
        (self.matrix,) = matrices

    def arrays(self, name):
        return {name: self.matrix}

    @classmethod
    def stored(cls, arrays, name):
        return cls([arrays[name]])

    def times(self, vector):
        return self.matrix @ vector


@contextmanager
def exact_scorer(system):
    """The system's scorer, with 64-bit floats wherever it uses 32-bit floats or 16-bit integers."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (encoders, scorer, vectors, visible):
            patch.setattr(module, "np", SimpleNamespace(**vars(np) | {"float32": np.float64}))
        for library, routine in ((lapack, "potrf"), (blas, "trsm"), (blas, "trsv")):
            patch.setattr(library, f"s{routine}", getattr(library, f"d{routine}"))
        patch.setattr(encoders, "CompactMatrices", ExactMatrix)
        arrays = {name: x for name, x in system.model.arrays.items() if not name.startswith(DERIVED)}
        yield replace(system.scorer, models=visible.VisibleModels(arrays, derived_arrays(arrays)), axes=None)


@pytest.fixture(scope="module")
def small(att_face):
    return train_system("liv-landmarks", condition(att_face, ["s1", "s2", "s5", "s6"]), SMALL)


def read_faces(system, att_face, hidden, people=("s3", "s3", "s3")):
    """With exactly these regions hidden, whatever the system finds."""
    return [
        system.scorer.read(att_face(person, number))._replace(
            visible=np.array([x not in regions for x in Region])
        )
        for number, (person, regions) in enumerate(zip(people, hidden, strict=True), 1)
    ]


def log_ratio(scorer, faces):
    """Of the last face against the others."""
    rows = np.array([scorer.encode(face) for face in faces])
    return scorer.score(scorer.stack([scorer.enrol(rows[:-1])]), rows[-1:]).llr[0]


@every_occlusion
def test_evidence_and_ratio_are_exactly_those_of_the_dense_gaussian(small, att_face, hidden):
    faces = read_faces(small, att_face, hidden)
    sides = faces, faces[:2], faces[2:]
    with exact_scorer(small) as exact:
        dense = [dense_evidence(exact, [face[:2] for face in side]) for side in sides]
        found = [exact.pool(np.array([exact.encode(face) for face in side])).log_evidence for side in sides]
        assert found == pytest.approx(dense, rel=1e-11)
        assert log_ratio(exact, faces) == pytest.approx(dense[0] - dense[1] - dense[2], rel=1e-9)


@every_occlusion
@pytest.mark.parametrize("probe", ["s3", "s7"])
def test_quantisation_barely_moves_the_shipped_model_s_ratio(att_face, hidden, probe):
    system = load_system()
    faces = read_faces(system, att_face, hidden, ("s3", "s3", probe))
    with exact_scorer(system) as exact:
        expected = log_ratio(exact, faces)
    assert log_ratio(system.scorer, faces) == pytest.approx(expected, abs=1e-3)
