import csv
import gzip
import json
import subprocess
import sys
from functools import cache
from itertools import islice

import networkx as nx
import pytest

import sumout
from sumout import graph
from sumout.formats import pace
from sumout.graph.widths.annealing import lower_upper_bound
from sumout.graph.widths.bracket import Bracket
from sumout.graph.widths.exact import raise_lower_bound
from tests.graph.samples import random_graphs


def brute_force(subject):
    """The least width over all orders, by the set of variables that have gone."""
    theirs = subject.to_networkx()

    def degree(name, gone):
        reached, pending = {name}, [name]
        while pending:
            found = set(theirs[pending.pop()]) - reached
            reached |= found
            pending += found & gone
        return len(reached - gone) - 1

    @cache
    def least(gone):
        ways = [max(least(gone - {last}), degree(last, gone - {last})) for last in gone]
        return min(ways, default=0)

    return least(frozenset(theirs))


def test_equals_brute_force():
    for subject, _ in random_graphs(150, most=11):
        found, truth = graph.treewidth(subject), brute_force(subject)
        assert found.optimal
        assert found.lower == graph.width(subject, found.order) == truth
        unaided = Bracket(subject, 0, subject.adjacency)
        list(raise_lower_bound(unaided))
        assert unaided.lower == unaided.upper == truth


def test_lower_bounds_match_networkx():
    for subject, _ in random_graphs(100, most=16):
        theirs, clique = subject.to_networkx(), graph.largest_clique(subject)
        assert len(clique) == max(map(len, nx.find_cliques(theirs)))
        assert not list(nx.non_edges(theirs.subgraph(clique)))
        assert graph.max_min_degree(subject) == max(nx.core_number(theirs).values())


@pytest.mark.parametrize(
    ("subject", "known"),
    [(nx.petersen_graph(), 4), (nx.grid_2d_graph(5, 5), 5), (nx.hypercube_graph(4), 6)],
)
def test_proves_known_treewidths(subject, known):
    found = graph.treewidth(graph.from_networkx(subject), time_limit=60)
    assert (found.lower, found.upper) == (known, known)


def test_annealing_finds_the_width_of_a_grid_that_min_fill_misses():
    grid = graph.from_networkx(nx.grid_2d_graph(9, 9))
    bracket = Bracket(grid, 9, grid.adjacency)
    bracket.order = graph.elimination_order(grid)
    bracket.upper = graph.width(grid)
    assert bracket.upper > 9
    assert any(bracket.closed for _ in islice(lower_upper_bound(bracket), 2000))
    assert graph.width(grid, bracket.order) == 9


def test_a_search_cut_short_is_not_called_optimal():
    grid = graph.from_networkx(nx.grid_2d_graph(15, 15))
    found = graph.treewidth(grid, time_limit=0.05)
    assert found.lower <= 15 <= found.upper == graph.width(grid, found.order)
    assert not found.optimal


def test_bounds_hold_the_published_values(shared):
    folder = shared / "corpus" / "treewidth"
    for row in csv.DictReader((folder / "optimal.tsv").read_text().splitlines(), delimiter="\t"):
        found = graph.treewidth(pace.read_graph(folder / row["graph"]), time_limit=0.1)
        assert found.lower <= int(row["treewidth"]) <= found.upper


def test_a_graph_file_may_have_comments_loops_and_lone_vertices(tmp_path):
    path = tmp_path / "graph.txt"
    path.write_bytes(
        gzip.compress(b"\xef\xbb\xbfc hi\r\np  tw 4 3\r\n1 2\r\nc\r\n\r\n2\t1 \r\n3 3")
    )
    assert pace.holds_graph(path)
    subject = pace.read_graph(path)
    assert (subject.nodes, subject.edges) == (tuple("1234"), (("1", "2"),))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "expected 'p tw"),
        ("c\n1 2", "line 2: expected 'p tw"),
        ("p tw 2 1\n0 1", "line 2: the vertices are 1 to 2"),
        ("p tw 2 1\n1 b", "line 2: expected an edge"),
        ("p tw 3 2\n1 2", "promises 2 edges"),
        ("p tw 99999999999 0", "too many vertices"),
    ],
)
def test_bad_graph_files_are_refused(text, words):
    with pytest.raises(sumout.ModelError, match=words):
        pace.parse(text)


def test_the_command_takes_a_graph_or_a_model(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "sumout", "treewidth", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    (path := tmp_path / "ring.gr").write_text("p tw 4 4\n1 2\n2 3\n3 4\n4 1\n")
    found = json.loads(run(str(path), "--json"))
    assert sorted(found.pop("order")) == list("1234")
    assert found == {"lower": 2, "upper": 2, "optimal": True}
    assert "2 (proved optimal)" in run("asia")
