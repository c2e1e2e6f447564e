from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from engine.errors import ModelError
from engine.files.model_file import DERIVED
from engine.systems.landmarks.stored import derived_arrays, with_derived
from engine.systems.landmarks.visible import VisibleModels
from engine.systems.registry import load_system
from engine.systems.system import System
from engine.vision.features.sites import PART_REGIONS, PARTS
from engine.vision.regions import Region

SIZE = 3 * PARTS


def test_every_pattern_is_the_dense_gaussian_of_what_shows():
    random = np.random.default_rng(0)
    arrays = {
        "mean": random.normal(size=SIZE),
        "identity_factors": random.normal(0, 0.3, (SIZE, 6)),
        "noise_factors": random.normal(0, 0.1, (SIZE, 110)),
        "noise_variance": random.uniform(0.5, 2, SIZE),
        "cover_factors": random.normal(0, 0.3, (len(Region), SIZE, 2)),
        "site_directions": np.ones((1, 1, 3)),
    }
    models, sample = VisibleModels(arrays, derived_arrays(arrays)), random.normal(size=SIZE)
    identity, rows = random.normal(size=6), random.normal(size=(4, 6))
    for visible in map(np.array, product([False, True], repeat=len(Region))):
        encoder, shown = models.encoder(visible.tobytes()), np.repeat(visible[PART_REGIONS], 3)
        noise = np.hstack([arrays["noise_factors"], *arrays["cover_factors"][~visible]])[shown]
        covariance = noise @ noise.T + np.diag(arrays["noise_variance"][shown])
        factors, centred = models.whole.identity_factors[shown], (sample - arrays["mean"])[shown]
        pull = np.zeros((SIZE, 6))
        pull[shown] = np.linalg.solve(covariance, factors)
        precision = factors.T @ pull[shown]
        linear, distance = encoder.encode(sample)
        np.testing.assert_allclose(linear, centred @ pull[shown], atol=3e-4)
        np.testing.assert_allclose(encoder.pull(identity), pull @ identity, atol=1e-4)
        own = np.diag(encoder.precision) if visible.all() else encoder.precision
        np.testing.assert_allclose(own, precision, atol=1e-4)
        density = multivariate_normal.logpdf(centred, cov=covariance) if visible.any() else 0
        assert encoder.log_normaliser - distance / 2 == pytest.approx(density, abs=1e-3)
        alone, pair = (np.linalg.inv(np.eye(6) + count * precision) for count in (1, 2))
        assert encoder.own_terms(rows) == pytest.approx(np.vdot(rows @ (pair - alone), rows) / 8, abs=1e-5)


def test_the_shipped_model_scores_as_it_does_without_its_derived_arrays(att_face):
    shipped = load_system()
    learned = {name: x for name, x in shipped.model.arrays.items() if not name.startswith(DERIVED)}
    assert with_derived(learned).keys() == shipped.model.arrays.keys() != learned.keys()
    bare = System.of(replace(shipped.model, arrays=learned), type(shipped.scorer))
    assert (bare.fingerprint, bare.scorer.parameter_count) == (
        shipped.fingerprint,
        shipped.scorer.parameter_count,
    )
    np.testing.assert_allclose(*(each.describe(att_face("s3", 1)) for each in (bare, shipped)), atol=1e-3)


@pytest.mark.parametrize(
    "name", ["encoder.units", "encoder.counts", "sites.counts", "likeness.counts", "gains"]
)
def test_derived_arrays_of_another_size_are_refused(name):
    shipped = load_system()
    arrays = {key: x[..., 1:] if key.endswith(f".{name}") else x for key, x in shipped.model.arrays.items()}
    with pytest.raises(ModelError, match="incomplete"):
        System.of(replace(shipped.model, arrays=arrays), type(shipped.scorer))
