import numpy as np
import pytest

from engine.vision.features import gradients
from engine.vision.landmarks import local_models
from engine.vision.landmarks.network_training import Components, NetworkTrainer, Widths
from engine.vision.pose import Pose, to_points

SAMPLES, OUTPUTS = 90, 3


@pytest.fixture
def views():
    random = np.random.default_rng(0)
    histograms = random.uniform(0, 0.25, (SAMPLES, 68, gradients.LENGTH)).astype(np.float32)
    return histograms, random.normal(0, 0.1, (SAMPLES, 68, 2)) @ [1, 1j]


@pytest.fixture
def learner(views):
    components = Components.learn(20.0, views[0], to_points(views[1].mean(axis=0)))
    inputs = components.inputs(zip(*views, strict=True), SAMPLES)
    return NetworkTrainer(inputs, Widths(2, 3, 2, 6), np.zeros(OUTPUTS), np.random.default_rng(1))


@pytest.mark.parametrize("layer", range(6))
def test_the_gradients_are_those_of_finite_differences(learner, layer):
    rows, random = np.arange(SAMPLES), np.random.default_rng(2)
    targets, losses = random.normal(size=(SAMPLES, OUTPUTS)), []

    def squared_error(outputs, _rows):
        losses.append(((outputs - targets) ** 2).sum() / 2 / SAMPLES)
        return outputs - targets

    def backward():
        learner._random = np.random.default_rng(3)  # the same landmarks are dropped each time
        return learner._backward(rows, squared_error)

    gradient = backward()[layer]
    step = 3e-3 * gradient / np.linalg.norm(gradient)
    for sign in (1, -2):
        learner._parameters[layer] += sign * step
        backward()
    assert (losses[1] - losses[2]) / 2 == pytest.approx((gradient * step).sum(), rel=0.03)


def test_the_stored_network_is_the_one_that_was_learned(learner, views, monkeypatch):
    targets = views[0][:, 5, :OUTPUTS] * 10
    learner.fit(lambda outputs, rows: outputs - targets[rows], 1, 0.0, lambda *_: None)
    assert np.abs(learner.outputs() - targets).mean() < 0.7 * np.abs(targets - targets.mean()).mean()
    network = learner.network(unit=2.0)
    monkeypatch.setattr(local_models.gradients, "describe", lambda *_: views[0][7])
    features = network.features.of(None, Pose(1, 0), views[1][7])
    np.testing.assert_allclose(network.outputs(features), 2 * learner.outputs()[7], atol=0.05)
