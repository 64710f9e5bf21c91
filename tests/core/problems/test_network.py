import numpy as np
import pytest

from descent_lab.core.problems.networks.network import (
    ACTIVATIONS,
    CROSS_ENTROPY,
    SIGMOID,
    SQUARED_ERROR,
    Training,
    cross_entropy,
    softmax,
)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("head", [CROSS_ENTROPY, SQUARED_ERROR], ids=["entropy", "squares"])
def test_gradients_match_finite_differences(seed, activation, head):
    random = np.random.default_rng(seed)
    sizes = random.integers(2, 6, seed + 2).tolist()
    inputs = random.normal(size=(5, sizes[0]))
    targets = np.eye(sizes[-1])[random.integers(sizes[-1], size=5)]
    training = Training(sizes, ACTIVATIONS[activation], head, inputs, targets)
    size = len(training.names)
    xs, nudges = random.normal(size=(3, size)), 1e-6 * np.eye(size)
    for x, in_batch in zip(xs, training.gradient(xs), strict=True):
        differences = (training.value(x + nudges) - training.value(x - nudges)) / 2e-6
        assert training.gradient(x) == pytest.approx(differences, abs=1e-7)
        assert training.gradient(x) == pytest.approx(in_batch)


@pytest.mark.parametrize("size", [1e3, 1e300, np.finfo(float).max])
def test_extreme_inputs_stay_finite(size):
    nets = np.array([[size, -size, 0.0]] * 3)
    with np.errstate(over="ignore"):
        assert softmax(nets)[0].tolist() == [1, 0, 0]
        losses = cross_entropy(nets, np.eye(3))
    assert np.isfinite(losses).all()
    assert (losses[0], losses[2]) == (0, size)
    assert SIGMOID.apply(nets)[0] == pytest.approx([1, 0, 0.5])
