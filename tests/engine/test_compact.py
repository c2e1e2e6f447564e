import numpy as np

from engine.compact import CompactMatrices


def test_compact_products_match_exact_ones_at_any_magnitude():
    random = np.random.default_rng(1)
    sizes = np.array([0, 1e-6, 1, 1e4])[:, None]
    matrices, vectors = random.normal(size=(3, 4, 37)), random.normal(size=(3, 37)).astype(np.float32)
    found = CompactMatrices(matrices * sizes).times(vectors).reshape(3, 4, 1)
    assert (np.abs(found - (matrices * sizes) @ vectors[..., None]) <= 1e-3 * sizes).all()
