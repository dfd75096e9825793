"""Linear-Gaussian networks against the dense multivariate normal."""

import math
from fractions import Fraction

import numpy as np
import pytest

import sumout
from sumout.textbook.gaussian import linear_gaussian, normal


def random_network(random, count, spread=1.0):
    weights = np.tril(
        random.normal(size=(count, count)) * (random.random((count, count)) < 0.4), -1
    )
    means, variances = random.normal(size=count) * 5, 10 ** random.uniform(-spread, spread, count)
    nodes = [
        normal(at, means[at], variances[at], {p: w for p, w in enumerate(weights[at]) if w})
        for at in random.permutation(count)
    ]
    return linear_gaussian(nodes), weights, means, variances


def dense_posterior(weights, means, variances, findings):
    """The full mean and covariance, conditioned on one finding at a time, in exact fractions."""
    exact = np.vectorize(Fraction, otypes=[object])
    paths = exact(np.eye(len(means)))
    for at, row in enumerate(exact(weights)):
        paths[at] += row @ paths
    mean, covariance = paths @ exact(means), paths * exact(variances) @ paths.T
    log_density = 0
    for at, value in findings.items():
        surprise, variance = Fraction(value) - mean[at], covariance[at, at]
        log_density -= (math.log(2 * math.pi * variance) + surprise**2 / variance) / 2
        gain = covariance[at] / variance
        mean, covariance = mean + gain * surprise, covariance - np.outer(gain, covariance[at])
    return mean.astype(float), covariance.astype(float), log_density


@pytest.mark.parametrize(("spread", "tolerance"), [(1, 1e-11), (10, 1e-7)])
def test_agrees_with_conditioning_the_dense_normal(spread, tolerance):
    for seed in range(60):
        random = np.random.default_rng(seed)
        count = int(random.integers(1, 9))
        network, *parameters = random_network(random, count, spread)
        findings = {at: random.normal() * 3 for at in range(count) if random.random() < 0.4}
        mean, covariance, log_density = dense_posterior(*parameters, findings)
        case, asked = network.given(findings), random.permutation(count)[:4]
        deviations = np.sqrt(covariance.diagonal())

        assert case.log_evidence == pytest.approx(log_density, rel=tolerance)
        for at, (found_mean, found_variance) in case.marginals(range(count)).items():
            margin = tolerance * deviations[int(at)]
            assert found_mean == pytest.approx(mean[int(at)], rel=tolerance, abs=margin)
            assert found_variance == pytest.approx(deviations[int(at)] ** 2, rel=tolerance, abs=0)
        joint, scale = case.joint(asked), np.outer(deviations[asked], deviations[asked])
        assert np.all(abs(joint.covariance - covariance[np.ix_(asked, asked)]) <= tolerance * scale)
        assert np.all(abs(joint.mean - mean[asked]) <= tolerance * (deviations + abs(mean))[asked])


def test_a_long_random_walk_pinned_at_its_end_is_a_brownian_bridge():
    count = 2000
    steps = [normal(f"x{at}", parents={f"x{at - 1}": 1}) for at in range(2, count + 1)]
    found = linear_gaussian(normal("x1"), steps).given({f"x{count}": 100}).marginals()
    for at in (1, 500, 1999):
        assert found[f"x{at}"] == pytest.approx((100 * at / count, at * (count - at) / count))


def test_many_readings_of_one_quantity():
    readings = [normal(f"y{at}", variance=4, parents={"x": 1}) for at in range(1000)]
    case = linear_gaussian(normal("x"), readings).given({f"y{at}": 2 for at in range(1000)})
    assert case.marginal("x") == pytest.approx((500 / 251, 1 / 251))
    assert case.without(case.findings).marginal("y7") == pytest.approx((0, 5))


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        (lambda: [normal("x", variance=0)], "above zero"),
        (lambda: [normal("x", mean=math.nan)], "finite"),
        (lambda: [normal("x", parents=["y"])], "map names to weights"),
        (lambda: [normal("x", parents={"y": 1})], "no variable"),
        (lambda: [normal("x"), normal("x")], "more than one"),
        (lambda: [normal("x", parents={"y": 1}), normal("y", parents={"x": 1})], "cycle"),
        (lambda: [3], "made by normal"),
    ],
)
def test_bad_networks_are_refused(nodes, words):
    with pytest.raises(sumout.ModelError, match=words):
        linear_gaussian(nodes())


def test_bad_evidence_is_refused():
    network = linear_gaussian(normal("x"))
    for findings in ({"y": 1}, {"x": "high"}, {"x": math.inf}, {"x": 10**400}, ["x"]):
        with pytest.raises(sumout.EvidenceError):
            network.given(findings)
    with pytest.raises(sumout.ImpossibleEvidenceError):
        network.given({"x": 1}).given({"x": 2})


def test_a_variance_that_no_float_holds_is_refused():
    steps = [normal(at, parents={at - 1: 1e100}) for at in range(1, 5)]
    with pytest.raises(sumout.QueryError, match="range"):
        linear_gaussian(normal(0), steps).marginal(4)
