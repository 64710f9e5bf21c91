import numpy as np
import pytest

from descent_lab.core.basics.errors import quietly
from descent_lab.core.sources.networks import Iris

PROBLEM = Iris().build(quietly)


def measures_at(xs):
    return PROBLEM.evaluate(xs).measures


def trained(seeds, adagrad=False):
    ends = []
    for seed in seeds:
        x, accumulator = PROBLEM.default_start(seed), 0.1
        for epoch in range(100):
            for rows in np.random.default_rng([seed, epoch]).permutation(75)[:72].reshape(9, 8):
                gradient = PROBLEM.objective.on_rows(rows).gradient(x)
                accumulator = accumulator + gradient**2 if adagrad else 1
                x = x - 0.04 * gradient / np.sqrt(accumulator)
        ends.append(x)
    return np.array(ends)


def test_the_table_is_the_corrected_one():
    assert PROBLEM.classifier.features.sum(axis=0) == pytest.approx([876.5, 458.6, 563.7, 179.9])
    assert PROBLEM.classifier.class_names == ("setosa", "versicolor", "virginica")
    assert (PROBLEM.rows, PROBLEM.classifier.sizes, PROBLEM.size) == (75, (4, 25, 25, 3), 853)
    assert PROBLEM.classifier.is_test[:3].tolist() == [False, True, False]


@pytest.mark.parametrize("adagrad", [False, True])
def test_median_accuracy(adagrad):
    assert np.median(measures_at(trained(range(20), adagrad))["test_accuracy"]) >= 0.96


def test_batches_average_to_the_full_gradient():
    x = PROBLEM.default_start(0)
    gradients = [
        PROBLEM.objective.on_rows(rows).gradient(x) for rows in np.arange(75).reshape(5, 15)
    ]
    assert np.mean(gradients, axis=0) == pytest.approx(PROBLEM.objective.gradient(x))


def test_an_ignorant_network_guesses():
    measures = measures_at(np.zeros((11, PROBLEM.size)))
    for name, value in {"objective": np.log(3), "test_loss": np.log(3)}.items():
        assert measures[name] == pytest.approx([value] * 11)
    assert measures["train_accuracy"] == pytest.approx([1 / 3] * 11)


def test_the_views_agree_with_the_measures():
    xs = trained([0])
    confusion = PROBLEM.classifier.confusion(xs[0])
    assert confusion.sum(axis=1).tolist() == [25, 25, 25]
    assert confusion.trace() / 75 == measures_at(xs)["test_accuracy"][0]
    petals = np.array([1.5, 4.2, 6.0, 6.5]), np.array([0.2, 1.3, 2.2])
    regions = PROBLEM.classifier.regions(xs[0], (2, 3), petals)
    assert regions.shape == (3, 4)
    assert regions.diagonal().tolist() == [0, 1, 2]
