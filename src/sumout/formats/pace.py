"""Graphs in the .gr format of the PACE treewidth challenges.

After "p tw VERTICES EDGES", each line holds an edge, and vertices count from 1. A line that starts
with "c" is a comment. Lone vertices, loops and repeated edges are allowed.
"""

import re

from sumout.formats.source import FilePath, LineError, naming, read_text
from sumout.graph.structure import Graph
from sumout.model.checks import MOST_VARIABLES, check_limit
from sumout.model.errors import ModelError

_HEADER = re.compile(r"p\s+tw\s+(\d{1,18})\s+(\d{1,18})", re.ASCII)
_EDGE = re.compile(r"(\d{1,18})\s+(\d{1,18})", re.ASCII)


def holds_graph(path: FilePath) -> bool:
    """Whether a file is meant as a graph, by its extension or else by its header."""
    if re.search(r"\.gr(\.gz)?$", str(path), re.IGNORECASE):
        return True
    with naming(path):
        return bool(re.match(r"(?:\s|c.*)*+p\s+tw\s", read_text(path)))


def read_graph(path: FilePath) -> Graph:
    with naming(path):
        return parse(read_text(path))


def parse(text: str) -> Graph:
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("c"))
    number, line = next(lines, (0, ""))
    if not (header := _HEADER.fullmatch(line)):
        raise LineError(f"expected 'p tw VERTICES EDGES', but found {line[:40]!r}", number)
    vertices, promised = map(int, header.groups())
    check_limit(vertices, MOST_VARIABLES, "vertices")
    edges = []
    for number, line in lines:
        if not (edge := _EDGE.fullmatch(line)):
            raise LineError(f"expected an edge of two vertices, but found {line[:40]!r}", number)
        edges.append(ends := tuple(map(int, edge.groups())))
        if not 1 <= min(ends) <= max(ends) <= vertices:
            raise LineError(f"the vertices are 1 to {vertices}, but the edge is {line!r}", number)
    if len(edges) != promised:
        raise ModelError(f"the header promises {promised:,} edges, but there are {len(edges):,}")
    return Graph(edges, range(1, vertices + 1))
