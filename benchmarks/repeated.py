"""Repeated queries on compiled networks, with new evidence each time, against pyAgrum."""

import numpy as np

import sumout
from benchmarks import harness
from benchmarks.harness import Table, duration, per_call, timed
from benchmarks.peers import agrum_repeated


def main(names):
    sumout.example("asia").compile()  # loads numba
    rows = []
    table = Table("All marginals, repeated", "network", "compile", "sumout", "pyAgrum", "ratio")
    for name in names:
        network = harness.open_model(name)
        compiling, _ = timed(network.compile)
        cases = harness.leaf_evidence(network, 64)
        ours = per_call(lambda case, net=network: np.asarray(net.given(case).marginals()), cases)
        theirs = agrum_repeated(network, cases)
        table.row(
            name, duration(compiling), duration(ours), duration(theirs), table.ratio(theirs, ours)
        )
        rows.append((name, network, cases))
    table.summary()

    table = Table(
        "One target, repeated", "network", "sumout", "pyAgrum", "ratio", "one finding changed"
    )
    for name, network, cases in rows:
        one_target(table, name, network, cases)
    table.summary()


def one_target(table, name, network, cases):
    """The mean over three random targets that are not leaves."""
    childless = set(harness.leaves(network))
    hidden = [each for each in network.variables if each not in childless]
    ours = theirs = changed = 0
    for target in np.random.default_rng(0).choice(hidden, 3, replace=False).tolist():

        def query(case, target=target):
            return np.asarray(network.given(case).marginal(target))

        ours += per_call(query, cases, seconds=0.2) / 3
        theirs += agrum_repeated(network, cases, [target]) / 3
        changed += per_call(query, list(one_at_a_time(cases[0])), seconds=0.2) / 3
    table.row(name, duration(ours), duration(theirs), table.ratio(theirs, ours), duration(changed))


def one_at_a_time(case):
    """Retract each finding in turn, and enter it again."""
    for name in case:
        yield {other: state for other, state in case.items() if other != name}
        yield case


if __name__ == "__main__":
    main(harness.chosen(harness.SMALL + harness.LARGE, __doc__))
