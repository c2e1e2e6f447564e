import numpy as np

from engine.compact import CompactMatrices


def test_compact_products_match_exact_ones_at_any_magnitude():
    random = np.random.default_rng(1)
    sizes = np.array([0, 1e-6, 1, 1e4])[:, None]
    matrices, vectors = random.normal(size=(3, 4, 37)), random.normal(size=(3, 37)).astype(np.float32)
    found = CompactMatrices(matrices * sizes).times(vectors).reshape(3, 4, 1)
    assert (np.abs(found - (matrices * sizes) @ vectors[..., None]) <= 1e-3 * sizes).all()


def test_each_weight_is_kept_to_half_a_step_of_its_row():
    matrices = np.random.default_rng(2).normal(size=(2, 3, 500)) * np.array([1e-6, 1, 1e4])[:, None]
    steps = np.abs(matrices).max(axis=2, keepdims=True) / 32767
    errors = (CompactMatrices(matrices).expanded(slice(None)) - matrices) / steps
    assert np.abs(errors).max() <= 0.505  # single precision adds a little
