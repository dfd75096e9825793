"""The examples of the textbooks, with their figures and their steps."""

import math
import re

import numpy as np
import pytest

import sumout
from sumout import graph, textbook
from sumout.build import bayesian, markov, node
from sumout.textbook.joining import joined
from sumout.textbook.pruning import pruned

BURGLARY, SPRINKLER, CANCER, ASIA = map(sumout.example, ["burglary", "sprinkler", "cancer", "asia"])
CALLS = BURGLARY.given({"JohnCalls": True, "MaryCalls": True})


def rows(trace):
    """Each line's cells."""
    return [re.split(r"\s{2,}", line.strip()) for line in str(trace).splitlines()]


@pytest.mark.parametrize("method", textbook.METHODS)
def test_burglary(method):
    case = CALLS.using(method=method)
    posterior = np.asarray(case.marginal("Burglary"))
    np.testing.assert_allclose(
        posterior * math.exp(case.log_evidence), [0.00059224, 0.0014919], 1e-4
    )
    np.testing.assert_allclose(posterior, [0.284, 0.716], atol=5e-4)
    assert ["0.000592243", "0.00149186"] in rows(case.trace("joint", "Burglary"))


def test_mary_is_barren_for_john_given_a_burglary():
    case = BURGLARY.given({"Burglary": True})
    model, _ = pruned(case.model, case.evidence, case.model.scope("JohnCalls"))
    assert set(BURGLARY.variables) - set(model.positions) == {"MaryCalls"}
    assert "Barren, so pruned: MaryCalls" in str(case.trace("marginals", "JohnCalls"))


def test_the_expression_tree_of_burglary():
    found = rows(CALLS.using(method="enumeration").trace("marginals", "Burglary"))
    assert ["├─ Burglary=True", "0.001", "0.000592243"] in found
    assert ["│", "│", "├─ Alarm=True", "0.95 × 0.9 × 0.7", "1.197e-06"] in found


def test_a_poor_order_on_sprinkler_has_width_3_and_the_treewidth_is_2():
    a, b, c, d, e = SPRINKLER.variables
    dag = graph.of_model(SPRINKLER.model)
    assert graph.width(dag, [b, c, a, d]) == 3
    assert graph.treewidth(dag).lower == graph.treewidth(dag).upper == 2
    told = str(SPRINKLER.using(order=[b, c, a, d]).trace("marginals", e))
    steps = re.findall(r"Sum out (\w+) \(width (\d)\)", told)
    assert steps == [(b, "3"), (c, "3"), (a, "2"), (d, "1")]


def test_the_cliques_of_metastatic_cancer():
    a, b, c, d, e = CANCER.variables
    found = rows(CANCER.using(method="lauritzen-spiegelhalter").trace())
    abc = f"{a}, {b}, {c}"
    assert ["C1", abc, abc, f"P({a}) × P({b} | {a}) × P({c} | {a})"] in found
    assert ["C2", f"{b}, {c}, {d}", f"{b}, {c}", d, "C1", f"P({d} | {b}, {c})"] in found
    assert ["C3", f"{c}, {e}", c, e, "C1", f"P({e} | {c})"] in found
    cliques = graph.maximal_cliques(graph.of_model(CANCER.model))
    for parent in (0, 1):
        assert graph.Jointree(cliques, [(0, 1), (parent, 2)]).has_running_intersection()


def test_one_node_cuts_the_loop_of_asia():
    dag = graph.of_model(ASIA.model)
    assert len(graph.loop_cutset(dag)) == 1
    assert graph.find_loop(dag, given="lung") == ()
    assert graph.find_loop(dag, given="dysp")
    with pytest.raises(sumout.QueryError, match="'smoke', 'lung', 'either', 'dysp', 'bronc'"):
        ASIA.using(method="belief-propagation").marginal("tub")


def test_cases_are_weighted_by_their_joint_with_the_evidence():
    case = ASIA.given({"dysp": "yes"})
    told = str(case.using(method="cutset-conditioning").trace())
    weights = re.findall(r"Case (\w+)=(\w+): weight P\(c, e\) = (\S+)", told)
    assert len(weights) == 2
    for name, state, weight in weights:
        assert float(weight) == pytest.approx(ASIA.probability({name: state, "dysp": "yes"}), 1e-5)


def test_three_cutset_nodes_of_eight_states_mean_512_propagations():
    edges = [(f"{ring}{at}", f"{ring}{(at + 1) % 4}") for ring in "abc" for at in range(4)]
    rings = markov({name: range(8) for name, _ in edges}, dict.fromkeys(edges, np.ones((8, 8))))
    with pytest.raises(sumout.BudgetError, match="each of 512 cases"):
        rings.using(method="cutset-conditioning", time_limit=0.2).marginals()


def test_a_finding_on_one_part_of_a_compound_variable():
    network = bayesian(
        node("C", ["c1", "c2", "c3"], [0.2, 0.3, 0.5]), node("D", ["d1", "d2"], [0.4, 0.6])
    )
    model, evidence = joined(network.model, network.given({"D": "d2"}).evidence, (0, 1))
    assert model.variables[0].states[:4] == ("c1+d1", "c2+d1", "c3+d1", "c1+d2")
    assert np.exp(evidence.log_weights(model)[0]).tolist() == [0, 0, 0, 1, 1, 1]
    told = str(SPRINKLER.given({"rain": "no"}).using(method="node-joining").trace())
    assert "λ(rain) becomes (0, 0, 1, 1) on sprinkler+rain" in told


def test_an_elimination_tree_of_m_factors_sends_twice_m_minus_one_messages():
    assert str(ASIA.using(method="factor-elimination").trace()).count("→") == 2 * (9 - 1)
    assert str(SPRINKLER.using(method="factor-elimination").trace()).count("→") == 2 * (5 - 1)


@pytest.mark.parametrize("method", textbook.METHODS)
def test_every_task_has_a_trace_that_a_terminal_cannot_obey(method):
    bell = "\a\x1b[2J"
    network = bayesian(
        node(bell, [bell, "b"], [0.3, 0.7]), node("B\n", [bell, "b"], np.eye(2), bell)
    )
    case = network.given({"B\n": sumout.likelihood({bell: 3, "b": 1})}).using(method=method)
    for task, variables, figure in [
        ("marginals", None, "0.5625"),
        ("joint", [bell, "B\n"], "0.5625"),
        ("evidence", None, "1.6"),
        ("mpe", None, "0.9"),
        ("map", [bell], "0.9"),
    ]:
        trace = case.trace(task, variables)
        assert figure in trace.steps[-1]
        assert str(trace).replace("\n", "").isprintable()
