"""All the analyses of `explain` at once, against the slow way of querying again.

The slow way takes a query for each finding, for each state of each candidate, and for each table
entry on a new model. A sample of each kind is timed, checked against the report, and scaled up.
"""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

import sumout
from benchmarks.harness import Table, bnlearn, chosen, duration, leaf_evidence, timed

SAMPLED = 3
STEP = 1e-6


def check_effect(case, target, effect):
    assert_allclose(case.without(effect.variable).marginal(target), [*effect.without.values()])


def check_observation(case, target, observation):
    def entropy(network):
        return -sum(p * np.log2(p) for p in network.marginal(target).values() if p)

    outcomes = case.marginal(observation.variable).items()
    left = sum(p * entropy(case.given({observation.variable: x})) for x, p in outcomes if p)
    assert_allclose(entropy(case) - left, observation.bits, atol=1e-9)


def check_parameter(case, target, state, parameter):
    """By a finite difference, toward the middle of the entry's range."""
    tables, step = list(case.model.tables), STEP if parameter.value < 0.5 else -STEP
    *row, entry = (case.variables[name].index(x) for name, x in parameter.states.items())
    values = np.array(tables[parameter.table].values)
    rest = np.delete(values[tuple(row)], entry)
    shares = rest / rest.sum() if rest.any() else np.full(len(rest), 1 / len(rest))
    values[tuple(row)] += step * np.insert(-shares, entry, 1)
    tables[parameter.table] = replace(tables[parameter.table], values=values)
    changed = sumout.Network(replace(case.model, tables=tuple(tables)), case.evidence)
    slope = (changed.marginal(target)[state] - case.marginal(target)[state]) / step
    assert_allclose(slope, parameter.derivative, rtol=1e-2, atol=1e-7)


def slow_seconds(check, items, total, *arguments):
    sample = items[:SAMPLED]
    return sum(timed(check, *arguments, item)[0] for item in sample) / len(sample) * total


def main():
    table = Table(
        "Impact, conflict, next observations and sensitivity together, once compiled",
        *["network", "findings", "target's states", "parameters"],
        *["explain", "slow way (scaled up)", "ratio"],
    )
    for name in chosen(["alarm", "hepar2", "pathfinder", "pigs", "munin"], __doc__):
        network = sumout.load(bnlearn(name)).compile()
        [findings] = leaf_evidence(network, 1)
        case = network.given(findings)
        # The most uncertain variable has many states, and the work grows with those.
        beliefs = case.marginals()
        target = min(beliefs, key=lambda each: max(beliefs[each].values()))
        seconds, report = timed(case.explain, target)
        impact, ranked, slopes = report.impact, report.next_observations, report.sensitivity
        interior = [each for each in slopes[:10_000] if 0.01 < each.value < 0.99]
        slow = (
            slow_seconds(check_effect, impact, len(impact), case, target)
            + slow_seconds(check_observation, ranked, len(ranked), case, target)
            + slow_seconds(check_parameter, interior, len(slopes), case, target, slopes.state)
        )
        counts = [f"{len(each):,}" for each in (findings, beliefs[target], slopes)]
        table.row(name, *counts, duration(seconds), duration(slow), table.ratio(slow, seconds))


if __name__ == "__main__":
    main()
