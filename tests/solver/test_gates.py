"""MPE through noisy-OR gates that are not written out, against the full joint and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sumout
from sumout import ImpossibleEvidenceError, node
from sumout.reduce import relevance
from sumout.solver import gates
from tests.networks import BITS
from tests.routes import last_route, routed


def gated(seed):
    """Gates on causes and on each other, with ties, sure and idle links, and either state first."""
    random, nodes, sizes = np.random.default_rng(seed), [], {}

    def chance():
        return random.choice([0, 1, 0.5, 0.5, 1e-30, *random.random(seed % 8)])

    for at in range(6):
        sizes[f"v{at}"] = size = random.choice([1, 2, 2, 2, 3])
        prior = random.dirichlet(np.ones(size)) if seed % 3 else np.ones(size) / size
        nodes.append(node(f"v{at}", list("012"[:size]), prior))
    for at in range(6, 10):
        order = random.choice([1, -1])
        effects = {
            name: {str(state): [1 - (p := chance()), p][::order] for state in range(1, sizes[name])}
            | {"0": [1, 0][::order]}
            for name in random.permutation(list(sizes))[: random.integers(1, 6)].tolist()
        }
        leak = [1 - (p := chance() / 2), p][::order]
        nodes.append(node(f"v{at}", BITS, sumout.noisy_max(effects, BITS[::order], leak)))
        sizes[f"v{at}"] = 2
    seen = [name for name in sizes if random.random() < 0.3 and sizes[name] > 1]
    return sumout.bayesian(nodes), {name: BITS[random.integers(2)] for name in seen}


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("candidates", [gates._CANDIDATES, (1,)], ids=["many", "few"])
def test_chains_of_maxima_find_the_best(monkeypatch, count, candidates):
    monkeypatch.setattr(relevance, "_LARGEST_WHOLE_GATE", 0)
    monkeypatch.setattr(gates, "_CANDIDATES", candidates)
    for seed in range(60):
        net, findings = gated(seed)
        case = routed(net.model, "search").given(findings)
        try:
            joint = routed(net.model, "dense").given(findings).joint(list(net.variables)).logs
        except ImpossibleEvidenceError:
            with pytest.raises(ImpossibleEvidenceError):
                case.mpe()
            continue
        found = case.explanations(count)
        expected = np.sort(joint[joint > -np.inf])[::-1][:count] + case.log_evidence
        assert_allclose([each.log_joint for each in found], expected, atol=1e-9)
        assert_allclose(
            [case.given(each.states).log_evidence for each in found], expected, atol=1e-9
        )
        assert found[0].states == routed(net.model, "dense").given(findings).mpe().states


def test_a_thousand_causes_and_unobserved_gates_beside_them():
    random, names = np.random.default_rng(0), [f"c{at}" for at in range(1000)]
    priors, strengths = random.uniform([[0.001], [0.1]], [[0.03], [0.9]], (2, 1000))
    nodes = [node(name, BITS, [1 - p, p]) for name, p in zip(names, priors, strict=True)]
    links = dict(zip(names, strengths, strict=True))
    nodes.append(node("seen", BITS, sumout.noisy_or(links, 1e-4, present="1")))
    for at in range(10):  # These bear only on the other causes, which stay absent.
        others = dict.fromkeys(random.choice(100, 30, replace=False).astype(str).tolist(), 0.6)
        nodes.append(node(f"e{at}", BITS, sumout.noisy_or(others, 0, present="1")))
    net = sumout.bayesian(nodes, [node(str(at), BITS, [0.9, 0.1]) for at in range(100)])
    found = net.given({"seen": "1"}).using(time_limit=60).mpe()
    assert last_route(net) == "search"
    alone = np.log(priors / (1 - priors) * (1 - (1 - strengths) * (1 - 1e-4)))
    assert found.log_joint == pytest.approx(
        np.log1p(-priors).sum() + alone.max() + 100 * np.log(0.9)
    )
