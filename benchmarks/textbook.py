"""Variable elimination and Hugin against pgmpy's VariableElimination and BeliefPropagation.

Each call has new evidence, and asks for one marginal or for all. pgmpy's objects are built outside
the timing, and it is credited with the fastest of its ways to answer. Its junction tree comes from
our min-fill order: on its own tree, one query on alarm did not end in 40 s.
"""

import logging
import warnings
from functools import partial

import numpy as np

import sumout
from benchmarks.harness import Table, bnlearn, chosen, duration, leaf_evidence, per_call

CASES = 8


def ours(network, case):
    targets, findings = case
    return np.asarray(network.given(findings).marginals(targets))


def by_elimination(inference, order, case):
    """A query for each target, since pgmpy would build the joint of several."""
    targets, findings = case
    query = partial(
        inference.query, evidence=findings, elimination_order=order, show_progress=False
    )
    return np.concatenate([query([name]).values for name in targets])


def by_calibration(inference_class, junction_tree, case):
    """Enter the findings, calibrate once and read the cliques.

    pgmpy's `query` would rebuild and calibrate the tree for every target.
    """
    targets, findings = case
    inference = inference_class(junction_tree)
    for name, state in findings.items():
        potential = next(each for each in inference.junction_tree.factors if name in each.variables)
        states = np.moveaxis(potential.values, potential.variables.index(name), 0)
        states[np.array(potential.state_names[name]) != state] = 0
    inference.calibrate()
    vectors = []
    for name in targets:
        belief = next(each for each in inference.clique_beliefs.values() if name in each.variables)
        others = [other for other in belief.variables if other != name]
        vectors.append(belief.marginalize(others, inplace=False).normalize(inplace=False).values)
    return np.concatenate(vectors)


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    from pgmpy.inference import BeliefPropagation, VariableElimination

    table = Table("Textbook methods", "network", "method", "query", "pgmpy", "sumout", "ratio")
    for name in chosen(["alarm", "hepar2", "win95pts"], __doc__):
        network = sumout.load(bnlearn(name))
        findings, random = leaf_evidence(network, CASES), np.random.default_rng(0)
        free = [[each for each in network.variables if each not in some] for some in findings]
        queries = {"one marginal": [[random.choice(some).item()] for some in free], "all": free}
        peer = network.to_pgmpy()
        triangulated = peer.to_markov_model()
        triangulated.triangulate(order=sumout.graph.elimination_order(network.graph), inplace=True)
        elimination = partial(by_elimination, VariableElimination(peer))
        peers = {
            "variable-elimination": [
                partial(elimination, order) for order in ("greedy", "MinFill")
            ],
            "hugin": [partial(by_calibration, BeliefPropagation, triangulated.to_junction_tree())],
        }
        for method, ways in peers.items():
            for query, targets in queries.items():
                cases = list(zip(targets, findings, strict=True))
                own = partial(ours, network.using(method=method))
                np.testing.assert_allclose(own(cases[0]), ways[0](cases[0]), atol=1e-6)
                theirs, mine = (
                    min(per_call(way, cases, fewest=1) for way in ways),
                    per_call(own, cases),
                )
                table.row(
                    name, method, query, duration(theirs), duration(mine), table.ratio(theirs, mine)
                )
    table.summary()


if __name__ == "__main__":
    main()
