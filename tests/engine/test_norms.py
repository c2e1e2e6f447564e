import numpy as np
import pytest

from engine.norms import unit_length


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vectors_get_length_one_and_keep_their_type(dtype):
    vectors = np.array([[3, -4], [3e-12, 4e-12], [0, 0], [np.nan, 1]], dtype)
    expected = np.array([[0.6, -0.8], [0.6, 0.8], [0, 0], [np.nan, np.nan]], dtype)
    np.testing.assert_allclose(unit_length(vectors), expected, rtol=1e-6, strict=True)
    np.testing.assert_allclose(unit_length(vectors[0]), expected[0], rtol=1e-6, strict=True)
