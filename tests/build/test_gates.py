from itertools import product

import numpy as np
import pytest

import sumout
from sumout.build import bayesian, node, noisy_max, noisy_or


def many_causes(count, prior, strength):
    causes = [node(f"c{at}", [False, True], [1 - prior, prior]) for at in range(count)]
    gate = noisy_or({cause.name: strength for cause in causes})
    return bayesian(causes, node("effect", [False, True], gate))


@pytest.mark.parametrize(("count", "prior"), [(40, 0.1), (1000, 0.001)])
def test_a_noisy_or_is_never_expanded(count, prior):
    posteriors = many_causes(count, prior, 0.5).given({"effect": True}).marginals()
    silent = 1 - prior * 0.5
    expected = prior * (1 - 0.5 * silent ** (count - 1)) / (1 - silent**count)
    assert len(posteriors) == count + 1
    assert posteriors["c7"][True] == pytest.approx(expected, rel=1e-10)


def test_a_noisy_or_with_a_leak_and_named_states():
    gate = noisy_or({"flu": 0.8, "cold": {"mild": 0.1, "bad": 0.4}}, leak=0.05, present="yes")
    net = bayesian(
        node("flu", ["no", "yes"], [0.5, 0.5]),
        node("cold", ["bad", "none", "mild"], [0.2, 0.5, 0.3]),
        node("fever", ["yes", "no"], gate),
    )
    fever = net.given({"flu": "yes", "cold": "mild"}).marginal("fever")
    assert fever["no"] == pytest.approx(0.2 * 0.9 * 0.95)


@pytest.mark.parametrize("seed", range(15))
def test_a_noisy_max_agrees_with_its_definition_and_mpe_sums_what_is_hidden(seed):
    random = np.random.default_rng(seed)
    ranking = random.permutation(3).tolist()
    priors, leak = random.dirichlet([1, 1], 2), random.dirichlet([1] * 3)
    effects = random.dirichlet([1] * 3, (2, 2))
    joint = np.zeros((2, 2, 3))
    for a, b, *caused in product(range(2), range(2), *[range(3)] * 3):
        chance = effects[0, a, caused[0]] * effects[1, b, caused[1]] * leak[caused[2]]
        joint[a, b, max(caused, key=ranking.index)] += priors[0, a] * priors[1, b] * chance
    gate = noisy_max(
        {"b": dict(enumerate(effects[1])), "a": dict(enumerate(effects[0]))}, ranking, leak
    )
    causes = [node(name, [0, 1], prior) for name, prior in zip("ab", priors, strict=True)]
    net = bayesian(causes, node("c", [0, 1, 2], gate, parents=["a", "b"]))
    np.testing.assert_allclose(net.joint(["a", "b", "c"]), joint, rtol=1e-12)
    best = net.mpe()
    assert list(best.states) == ["a", "b", "c"]
    assert best.probability == pytest.approx(joint.max())


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        (noisy_or({"a": 0.5}), "present=True, 'c' has no state True"),
        (noisy_or({"a": 1.5}, present="yes"), "strength of 'a' must be from 0 to 1"),
        (noisy_or({"a": 0.5}, leak="low", present="yes"), "the leak must be from 0 to 1"),
        (noisy_or({"a": {"on": 0.5}}, present="yes"), "'a' has no state 'on'"),
        (noisy_max({"a": {"yes": [0.5, 0.4]}}, ["no", "yes"]), "a='yes' in .*'c' sums to 0.9"),
        (noisy_max({"a": [0.5, 0.5]}, ["no", "yes"]), "a row for each active state of 'a'"),
        (noisy_max({"a": {}}, ["no"]), "must rank each"),
        (noisy_max({"b": {}}, ["no", "yes"]), "each of its parents once"),
    ],
)
def test_a_bad_gate(gate, message):
    with pytest.raises(sumout.ModelError, match=message):
        bayesian(node("a", ["yes", "no"], [0.5, 0.5]), node("c", ["yes", "no"], gate, parents="a"))
