"""Bounds on the treewidth of the PACE 2017 graphs, in 10 s each, against the published values."""

import csv

from benchmarks.harness import Table, chosen, duration, shared, timed
from sumout import graph
from sumout.formats.pace import read_graph

SECONDS = 10


def main():
    folder = shared() / "corpus" / "treewidth"
    rows = csv.DictReader((folder / "optimal.tsv").read_text().splitlines(), delimiter="\t")
    published = {row["graph"].removesuffix(".gr"): int(row["treewidth"]) for row in rows}
    names = chosen(list(published), __doc__)
    table = Table("Treewidth", "graph", "vertices", "published", "lower", "upper", "time")
    met = proved = 0
    for name in names:
        subject = read_graph(folder / f"{name}.gr")
        seconds, found = timed(graph.treewidth, subject, SECONDS)
        assert found.lower <= published[name] <= found.upper == graph.width(subject, found.order)
        met += found.upper == published[name]
        proved += found.optimal
        size = len(subject.nodes)
        table.row(name, size, published[name], found.lower, found.upper, duration(seconds))
    print(f"\nOf {len(names)}, the upper bound meets {met}, and {proved} are proved.")


if __name__ == "__main__":
    main()
