"""A jointree, a cutset or an order of the user's own."""

import pickle
import warnings

import numpy as np
import pytest

import sumout
from sumout import graph, textbook
from sumout.runtime.settings import Settings
from tests.textbook.test_methods import check, random_order, with_noisy_max
from tests.truth import random_model

ASIA = sumout.example("asia")
CASE = ASIA.given({"dysp": "yes"})
TREE_METHODS = ["hugin", "shenoy-shafer", "lauritzen-spiegelhalter", "factor-elimination"]
CLUSTERS = [
    ["asia", "tub"],
    ["tub", "lung", "either"],
    ["either", "xray"],
    ["smoke", "lung", "either"],
    ["smoke", "bronc", "either"],
    ["bronc", "either", "dysp"],
]
EDGES = [(0, 1), (1, 2), (1, 3), (3, 4), (4, 5)]


def models(count):
    for seed in range(count):
        random = np.random.default_rng(seed)
        model = random_model(seed, zeros=0.2 * (seed % 3 == 0))
        if model.directed and seed % 2 == 0:
            model = with_noisy_max(model, random)
        yield seed, model, random


def steps_of(trace, kind):
    return [step for step in trace.steps if step.kind == kind]


@pytest.mark.parametrize("method", TREE_METHODS)
def test_any_jointree_agrees_with_the_full_joint(method):
    for seed, model, random in models(50):
        build = graph.elimination_tree if seed % 3 else graph.jointree
        tree = build(graph.of_model(model), random_order(model, random))
        if seed % 4 == 0:
            tree = [tree.clusters[at] for at in random.permutation(len(tree.clusters))]
        settings = sumout.Network(model).using(method=method, jointree=tree).settings
        solver = textbook.solver(model, settings)
        for case in (seed, seed + 1000):
            check(solver, model, case, random)


def test_any_cutset_agrees_with_the_full_joint_or_is_refused():
    refused = 0
    for seed, model, random in models(120):
        cutset = tuple(name for name in model.positions if random.random() < 0.3)
        settings = Settings("cutset-conditioning", cutset=cutset)
        if graph.find_loop(graph.of_model(model), cutset):
            refused += 1
            with pytest.raises(sumout.QueryError, match=r"leaves the loop.*add one of '"):
                textbook.solver(model, settings)
        else:
            check(textbook.solver(model, settings), model, seed, random)
    assert 5 < refused < 100


@pytest.mark.parametrize("method", TREE_METHODS)
def test_the_tree_is_run_as_it_stands(method):
    own = CASE.using(method=method, jointree=graph.Jointree(CLUSTERS, EDGES))
    trace = own.trace("marginals", "asia")
    (tree,) = steps_of(trace, "tree")
    assert [set(each.scope) for each in tree.factors] == list(map(set, CLUSTERS))
    both_ways = [*EDGES, *(edge[::-1] for edge in EDGES)]
    assert set(trace.factors) == {f"C{a + 1} → C{b + 1}" for a, b in both_ways}
    joint = own.trace("joint", ["bronc", "dysp"])
    assert set(joint.factors) == {"C1 → C2", "C3 → C2", "C2 → C4", "C4 → C5", "C5 → C6"}
    assert not steps_of(joint, "note")
    assert "No cluster holds all of asia, dysp" in str(own.trace("joint", ["asia", "dysp"]))


def test_a_message_is_the_one_worked_out_by_hand():
    trace = ASIA.using(method="shenoy-shafer", jointree=CLUSTERS).trace()
    assert trace.factors["C1 → C2"]["yes"] == pytest.approx(0.01 * 0.05 + 0.99 * 0.01)


def test_each_table_of_an_elimination_tree_stays_at_its_node():
    scopes = ASIA.graph.scopes
    tree = graph.EliminationTree(scopes, [(0, at) for at in range(1, len(scopes))])
    (step,) = steps_of(ASIA.using(method="factor-elimination", jointree=tree).trace(), "tree")
    for potential, table in zip(step.factors, ASIA.factors, strict=True):
        np.testing.assert_allclose(
            potential.project(*table.scope).conditional(table.scope[-1]), table
        )


def test_samples_and_runners_up_on_a_jointree():
    own = CASE.using(jointree=CLUSTERS)
    assert [each.states for each in own.explanations(4)] == [
        each.states for each in CASE.explanations(4)
    ]
    share = np.mean(own.sample(20_000, seed=1)["bronc"] == "yes")
    assert share == pytest.approx(CASE.marginal("bronc")["yes"], abs=0.01)


def test_the_cutset_is_the_users_even_where_it_is_barren():
    trace = ASIA.using(cutset=["lung", "xray"]).trace("marginals", "smoke")
    assert "Loop cutset: lung, xray. Cases to propagate: 4" in trace.steps
    expected = ASIA.probability({"lung": "no", "xray": "yes"})
    assert trace.factors["lung=no, xray=yes"][()] == pytest.approx(expected)


def test_a_choice_brings_its_method_and_lasts_until_the_graph_changes():
    assert ASIA.using(cutset="lung").settings.method == "cutset-conditioning"
    assert ASIA.using(method="shenoy-shafer").using(jointree=CLUSTERS).settings.method != "hugin"
    own = CASE.using(jointree=CLUSTERS)
    assert own.settings.method == "hugin"
    assert str(pickle.loads(pickle.dumps(own)).trace()) == str(own.trace())
    for other in (own.pruned("lung"), own.joined(["lung", "bronc"]), own.using(jointree=None)):
        assert other.settings.jointree is None
        assert other.marginal("tub")["yes"] == pytest.approx(CASE.marginal("tub")["yes"])
    drawn = [set(box.lines[0].split(", ")) for box in own.draw("jointree").diagram.boxes[:6]]
    assert drawn == list(map(set, CLUSTERS))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"jointree": CLUSTERS[1:]}, "leaves out 'asia'"),
        (
            {"jointree": [*CLUSTERS, ["lungs"]]},
            "'lungs', which is no variable: did you mean 'lung'",
        ),
        (
            {"jointree": [*CLUSTERS[:5], ["bronc", "dysp"]]},
            "family of 'dysp' {'bronc', 'either', 'dysp'}",
        ),
        (
            {"jointree": graph.Jointree(CLUSTERS, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)])},
            "running intersection.*'lung' is in .* not in {'either', 'xray'}, which lies between",
        ),
        ({"jointree": ASIA.graph.scopes}, "running intersection"),
        ({"jointree": (CLUSTERS, EDGES)}, r"Jointree\(clusters, edges\)"),
        ({"jointree": "asia,tub"}, "list of clusters"),
        ({"jointree": CLUSTERS, "method": "enumeration"}, "takes no jointree: choose 'hugin'"),
        ({"jointree": CLUSTERS, "method": "engine"}, "takes no jointree"),
        ({"cutset": "lung", "method": "hugin"}, "takes no cutset"),
        ({"cutset": []}, "leaves the loop through 'smoke', 'lung', 'either', 'dysp', 'bronc'"),
        ({"cutset": ["dysp"]}, "head at 'dysp'.*add one of 'smoke', 'lung', 'either', 'bronc'$"),
        ({"cutset": ["Lungs"]}, "did you mean 'lung'"),
        ({"cutset": 1.5}, "list of variables"),
    ],
)
def test_what_is_wrong_is_said_at_once(settings, words):
    with pytest.raises(sumout.QueryError, match=words):
        ASIA.using(**settings)


@pytest.mark.parametrize(
    ("edges", "words"),
    [
        ([(0, 1), (1, 2), (2, 0)], "from {'C'} to {'A'} closes a cycle"),
        ([(0, 1)], "no path leads from {'A'} to {'C'}"),
        ([0, 1], "pair of cluster numbers"),
    ],
)
def test_edges_that_form_no_tree(edges, words):
    with pytest.raises(sumout.ModelError, match=words):
        graph.Jointree("ABC", edges)


def test_a_gate_too_large_to_multiply_out_is_refused():
    causes = [sumout.node(at, [0, 1], [0.9, 0.1]) for at in range(50)]
    gate = sumout.noisy_or(dict.fromkeys(range(50), 0.5), present=1)
    network = sumout.bayesian(causes, sumout.node("effect", [0, 1], gate))
    with pytest.raises(sumout.BudgetError, match="table of 'effect'"):
        network.using(jointree=[network.variables]).marginals()


@pytest.mark.parametrize("method", [None, "variable-elimination", "enumeration", *TREE_METHODS[:3]])
def test_an_illegal_order_for_map_is_explained(method):
    case = CASE.using(method=method, order=["asia", "lung", "smoke", "tub", "either", "bronc"])
    words = "illegal for MAP: it maximises 'lung' before it sums out 'smoke', 'tub', 'either'"
    with pytest.warns(sumout.SumoutWarning, match=words) as caught:
        found = case.explanations(3, ["lung", "bronc"])
    assert len(caught) == 1
    assert found[0].states == CASE.map(["lung", "bronc"]).states
    assert words in steps_of(case.trace("map", ["lung", "bronc"]), "note")[0]
    with pytest.warns(sumout.SumoutWarning, match="before it sums out 'asia'"):
        case.using(order=["lung"]).map("lung")


@pytest.mark.parametrize("method", ["variable-elimination", *TREE_METHODS])
def test_a_legal_order_needs_no_word(method):
    legal = ["dysp", "xray", "asia", "smoke", "tub", "either", "bronc", "lung"]
    with warnings.catch_warnings(action="error"):
        for order in (legal, legal[1:], [*legal[1:], "dysp"], legal[:3], "reverse-topological"):
            case = CASE.using(method=method, order=order)
            assert case.map(["lung", "bronc"]).states == CASE.map(["lung", "bronc"]).states
            assert case.mpe().states == CASE.mpe().states
            assert not steps_of(case.trace("map", ["lung", "bronc"]), "note")
