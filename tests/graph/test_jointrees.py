"""Orders, triangulations and trees."""

from itertools import combinations, pairwise

import networkx as nx
import pytest

import sumout
from sumout import graph
from tests.graph.samples import SPRINKLER, random_graphs


def cases():
    for dag, draw in random_graphs(120, graph.DAG):
        own = draw.sample(dag.nodes, len(dag.nodes))
        yield (
            dag,
            graph.elimination_order(dag, draw.choice([own, own[:2], *graph.HEURISTICS])),
            draw,
        )


def assert_jointree(tree, subject):
    theirs = tree.to_networkx()
    assert nx.is_tree(theirs)
    for name in subject.nodes:
        holding = [at for at, cluster in enumerate(tree.clusters) if name in cluster]
        assert nx.is_connected(theirs.subgraph(holding))
    assert all(any({*scope} <= {*cluster} for cluster in tree.clusters) for scope in subject.scopes)
    assert tree.has_running_intersection()


def test_width_fill_in_and_cliques_match_elimination_by_hand():
    for dag, order, _ in cases():
        assert sorted(order) == sorted(dag.nodes)
        left, added, widest = nx.moral_graph(dag.to_networkx()), [], 0
        for name in order:
            widest = max(widest, left.degree[name])
            added += [pair for pair in combinations(left[name], 2) if not left.has_edge(*pair)]
            left.add_edges_from(combinations(left[name], 2))
            left.remove_node(name)
        assert graph.width(dag, order) == widest
        assert nx.utils.edges_equal(graph.fill_in(dag, order), added)
        chordal = graph.triangulate(dag, order).to_networkx()
        assert nx.is_chordal(chordal)
        cliques = graph.maximal_cliques(dag, order)
        assert sorted(map(sorted, cliques)) == sorted(map(sorted, nx.find_cliques(chordal)))


def test_conversions_keep_the_width():
    for dag, order, _ in cases():
        width, tree = graph.width(dag, order), graph.jointree(dag, order)
        spanning = graph.spanning_jointree(graph.maximal_cliques(dag, order))
        factors = graph.elimination_tree(dag, order)
        for each in (tree, spanning, factors, factors.absorbed()):
            assert_jointree(each, dag)
            assert graph.width(dag, each.order()) <= each.width <= width
        assert tree.width == spanning.width == width
        assert list(map(set, factors.scopes[: len(dag.nodes)])) == list(map(set, dag.scopes))


def test_the_spanning_tree_is_a_maximum_one():
    for dag, order, _ in cases():
        cliques = graph.maximal_cliques(dag, order)
        links = nx.Graph(
            [(a, b, {"weight": len({*a} & {*b})}) for a, b in combinations(cliques, 2)]
        )
        separators = graph.spanning_jointree(cliques).separators.values()
        assert sum(map(len, separators)) == nx.maximum_spanning_tree(links).size("weight")


def test_merging_and_extending_keep_a_jointree():
    for dag, order, draw in cases():
        tree, names = graph.jointree(dag, order), draw.sample(dag.nodes, min(3, len(dag.nodes)))
        covering = tree.covering(names)
        assert_jointree(covering, dag)
        assert set(names) <= set(covering.clusters[0])
        for edge in tree.edges:
            assert_jointree(merged := tree.merged(*edge), dag)
            assert len(merged.clusters) == len(tree.clusters) - 1


def test_an_elimination_tree_has_separators_from_both_sides():
    tree = graph.EliminationTree(SPRINKLER.scopes, [(0, 1), (1, 3), (3, 2), (3, 4)])
    separators = ["".join(each) for each in tree.separators.values()]
    assert separators == ["A", "AB", "AC", "C"]
    assert (tree.clusters[3], tree.width) == (tuple("ABCD"), 3)


def test_running_intersection_can_fail():
    assert not graph.Jointree(["AB", "BC", "CA"], [(0, 1), (1, 2)]).has_running_intersection()
    with pytest.raises(sumout.ModelError, match="triangulate"):
        graph.spanning_jointree(["AB", "BC", "CA"])
    with pytest.raises(sumout.ModelError, match="one tree"):
        graph.Jointree(["AB", "BC", "CD"], [(0, 1)])


def test_each_heuristic_has_its_own_first_choice():
    ring = [("degree", "a"), ("a", "size"), ("size", "b"), ("b", "c"), ("c", "degree")]
    sizes = {"degree": 9, "size": 9, "a": 2, "b": 2, "c": 9, "fill": 9}
    subject = graph.Graph([*ring, ("fill", "c", "x", "y")], sizes)
    firsts = [graph.elimination_order(subject, name)[0] for name in graph.HEURISTICS[:4]]
    assert firsts == ["fill", "degree", "size", "fill"]
    assert graph.elimination_order(graph.Graph(ring, sizes), "weighted-min-fill")[1] == "size"
    assert graph.elimination_order(SPRINKLER, "reverse-topological")[-1] == "A"


def test_a_constrained_order_ends_with_the_map_variables():
    star = graph.Graph(["XA", "XB", "XC"])
    for order in (None, list("ABCX")):
        constrained = graph.elimination_order(star, order, last=list("ABC"))
        assert (constrained[0], graph.width(star, constrained)) == ("X", 3)


def test_a_long_chain_needs_no_recursion():
    chain = graph.DAG(pairwise(range(5000)))
    assert graph.jointree(chain).width == graph.elimination_tree(chain).width == 1
    assert graph.d_separated(chain, 0, 4999, 2500)
    assert graph.loop_cutset(chain) == graph.loop_free_groups(chain) == ()
