"""Pruned and joined networks give the answers of the full joint."""

import networkx as nx
import numpy as np
import pytest

import sumout
from sumout import graph
from sumout.model.evidence import Evidence
from sumout.textbook.joining import joined
from sumout.textbook.pruning import pruned
from tests.textbook.test_methods import with_noisy_max
from tests.truth import full_joint, random_findings, random_model, summed_to


def joint_under(model, evidence):
    return full_joint(model, {at: np.exp(logs) for at, logs in evidence.log_weights(model).items()})


def test_pruning_keeps_the_targets_joint_with_the_evidence():
    for seed in range(150):
        random, model = np.random.default_rng(seed), random_model(seed)
        if seed % 4 == 1:
            model = with_noisy_max(model, random)
        findings, weights = random_findings(model, seed)
        target = int(random.integers(len(model.variables)))
        small, evidence = pruned(model, Evidence().plus(model, findings), (target,))
        found = summed_to(joint_under(small, evidence), [small.index(f"v{target}")])
        np.testing.assert_allclose(found, summed_to(full_joint(model, weights), [target]))
        if model.directed:
            observed = [name for name, finding in findings.items() if isinstance(finding, str)]
            expected = graph.prune(graph.of_model(model), [f"v{target}", *findings], observed)
            assert graph.of_model(small).scopes == expected.scopes


def test_joining_keeps_the_joint_with_the_evidence():
    done = 0
    for seed in range(150):
        model = random_model(seed, count=5)
        findings, weights = random_findings(model, seed)
        try:
            new, evidence = joined(model, Evidence().plus(model, findings), (3, 1))
        except sumout.QueryError:
            theirs = graph.of_model(model).to_networkx()
            paths = [
                *nx.all_simple_paths(theirs, "v1", "v3"),
                *nx.all_simple_paths(theirs, "v3", "v1"),
            ]
            assert max(map(len, paths)) > 2
            continue
        expected = full_joint(model, weights).transpose(0, 1, 3, 2, 4).reshape(new.sizes)
        np.testing.assert_allclose(joint_under(new, evidence), expected)
        assert list(new.positions) == ["v0", "v3+v1", "v2", "v4"]
        done += 1
    assert done > 100


def test_a_noisy_gate_cannot_be_joined():
    model = with_noisy_max(sumout.example("burglary").model, np.random.default_rng(0))
    with pytest.raises(sumout.QueryError, match="noisy"):
        joined(model, Evidence(), (0, 1))
