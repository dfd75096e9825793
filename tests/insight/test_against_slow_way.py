"""Every analysis on seeded random models: Bayesian, Markov and noisy-MAX, with zeros."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sumout.model.table import Table
from tests.insight.slow import cases, moved, posterior, target_joint
from tests.truth import full_joint, summed_to


def falls(scores):
    return np.all(np.diff(scores) <= 1e-8 * (1 + np.abs(scores[1:])))


def less(weights, variable):
    return {at: vector for at, vector in weights.items() if at != variable}


def test_impact_is_querying_again():
    for case, weights, target in cases(300):
        impact, now = case.impact(f"v{target}"), posterior(case.model, weights, target)
        assert sorted(each.variable for each in impact) == sorted(case.findings)
        assert falls([each.shift for each in impact])
        for effect in impact:
            before = posterior(case.model, less(weights, int(effect.variable[1:])), target)
            assert_allclose(list(effect.without.values()), before, rtol=1e-11)
            assert_allclose(list(effect.posterior.values()), now, rtol=1e-11)
            assert_allclose(effect.shift, abs(now - before).sum() / 2, atol=1e-12)
            if np.allclose(now, before, rtol=1e-13, atol=0):
                assert (effect.favours, effect.shift) == (None, 0)
            else:
                assert_allclose((now - before)[int(effect.favours[1:])], max(now - before))


def test_conflict_is_querying_again():
    for case, weights, _ in cases(300):
        weights = {at: vector / vector.max() for at, vector in weights.items()}

        def chance(some, model=case.model):
            return full_joint(model, some).sum() / full_joint(model).sum()

        conflict = case.conflict()
        assert len(conflict) == len(weights)
        assert falls([each.conflict for each in conflict])
        for surprise in conflict:
            at = int(surprise.variable[1:])
            alone, given_rest = (
                chance({at: weights[at]}),
                chance(weights) / chance(less(weights, at)),
            )
            assert_allclose(np.exp(surprise[2:4]), [alone, given_rest], rtol=1e-11)
            assert_allclose(surprise.conflict, np.log2(alone / given_rest), atol=1e-11)
        apart = np.prod([chance({at: vector}) for at, vector in weights.items()])
        assert_allclose(conflict.overall, np.log2(apart / chance(weights)), atol=1e-11)


def entropy(table):
    chances = table[table > 0] / table.sum()
    return -(chances * np.log2(chances)).sum()


def test_next_observations_have_the_mutual_information_of_the_full_joint():
    for case, weights, target in cases(300):
        joint, costs = full_joint(case.model, weights), {"v0": 0.1}
        ranked = case.next_observations(f"v{target}", costs)
        observed = {name for name, finding in case.findings.items() if isinstance(finding, str)}
        assert {each.variable for each in ranked} == set(case.variables) - observed - {f"v{target}"}
        assert falls([each.bits_per_cost for each in ranked])
        assert_allclose(ranked.entropy, entropy(summed_to(joint, [target])), atol=1e-12)
        for each in ranked:
            pair = summed_to(joint, [target, int(each.variable[1:])])
            bits = entropy(pair.sum(0)) + entropy(pair.sum(1)) - entropy(pair)
            assert_allclose(each.bits, bits, atol=1e-12)
            assert (each.bits == 0) == (bits < 1e-14)
            assert each.bits_per_cost == each.bits / costs.get(each.variable, 1)


def parameter_count(table):
    arrays = [table.values] if isinstance(table, Table) else [table.leak, *table.effects]
    return sum(array.size for array in arrays)


def test_derivatives_are_finite_differences():
    step = 1e-7
    for case, weights, target in cases(100):
        sensitivity, model = case.sensitivity(f"v{target}", "s0"), case.model
        assert len(sensitivity) == sum(map(parameter_count, model.tables))
        assert falls([abs(each.derivative) for each in sensitivity])
        for each in sensitivity:
            low, high = (
                posterior(moved(model, each, each.value + change), weights, target)[0]
                for change in (-step, step)
            )
            assert_allclose(each.derivative, (high - low) / (2 * step), rtol=1e-5, atol=1e-8)


def overtaken(model, weights, target, leader):
    joint = target_joint(model, weights, target)
    return joint.max() > joint[leader] * (1 + 1e-12)


def test_the_flip_works_and_no_smaller_change_does():
    flips = 0
    for case, weights, target in cases(160):
        sensitivity, model = case.sensitivity(f"v{target}"), case.model
        flip, leader, reach = sensitivity.flip, int(sensitivity.state[1:]), 1e6
        top = 1 if model.directed else np.inf
        assert not overtaken(model, weights, target, leader)
        if flip:
            flips += 1
            tied = target_joint(moved(model, flip.parameter, flip.threshold), weights, target)
            assert_allclose(tied[int(flip.winner[1:])], tied[leader], rtol=1e-9, atol=1e-14)
            assert any(
                overtaken(moved(model, flip.parameter, value), weights, target, leader)
                for value in np.clip(flip.threshold + np.array([-1e-5, 1e-5]), 0, top)
            )
            reach = abs(flip.threshold - flip.parameter.value) * (1 - 1e-6)
        for each in sensitivity:
            for value in np.clip([each.value - reach, each.value + reach], 0, top):
                assert not overtaken(moved(model, each, value), weights, target, leader)
    assert flips > 30


@pytest.mark.parametrize("analysis", ["impact", "sensitivity", "next_observations"])
def test_the_report_holds_the_same_analyses(analysis):
    for case, _, target in cases(30):
        report = case.compile().explain(f"v{target}")  # One kernel gives both, to the last bit.
        assert list(getattr(report, analysis)) == list(getattr(case, analysis)(f"v{target}"))
        assert f"v{target}" in repr(report)
