"""Loading files: against pyAgrum, and as models grow tenfold."""

import gzip
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pyagrum as gum

import sumout
from benchmarks.harness import Table, bnlearn, chosen, duration, timed
from sumout.build import bayesian, from_pyagrum, node
from sumout.formats import numbers, read

NETWORKS = ["munin", "diabetes", "mildew", "pathfinder", "barley"]
PARENT_OF = {"chain": lambda at: at - 1, "tree": lambda at: (at - 1) // 2, "hub": lambda at: 0}


def best_time(load, path, repeats=3):
    """The best of a few loads, none of which gains from numbers that an earlier one parsed."""
    times = []
    for _ in range(repeats):
        numbers.number.cache_clear()
        seconds, network = timed(load, str(path))
        times.append(seconds)
    return min(times), network


def check_same(ours, theirs):
    for one, other in zip(ours.model.tables, from_pyagrum(theirs).model.tables, strict=True):
        values = other.values.transpose([other.scope.index(at) for at in one.scope])
        np.testing.assert_allclose(one.values, values, atol=1e-6)  # pyAgrum reads float32


def against_pyagrum(names, folder):
    table = Table("Loading a file", "network", "file", "sumout", "pyAgrum", "ratio")
    for name in names:
        bif, our_net, their_net = (folder / each for each in ("a.bif", "ours.net", "theirs.net"))
        bif.write_bytes(gzip.decompress(bnlearn(name).read_bytes()))
        sumout.load(bif).save(our_net)
        gum.saveBN(gum.loadBN(str(bif)), str(their_net))
        for kind, path in {"BIF": bif, "NET, ours": our_net, "NET, pyAgrum's": their_net}.items():
            ours, our_network = best_time(sumout.load, path)
            theirs, their_network = best_time(gum.loadBN, path)
            check_same(our_network, their_network)
            table.row(name, kind, duration(ours), duration(theirs), table.ratio(theirs, ours))
    table.summary()


def grown(shape, count):
    rows = [[0.9, 0.1], [0.2, 0.8]]
    children = (node(f"v{at}", [0, 1], rows, f"v{PARENT_OF[shape](at)}") for at in range(1, count))
    return bayesian(node("v0", [0, 1], [0.5, 0.5]), children)


def peak_bytes(path):
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling(shape, suffix, folder):
    costs = []
    for count in (5_000, 50_000):
        path = folder / f"grown{suffix}"
        grown(shape, count).save(path)
        seconds, model = best_time(read, path, repeats=2)
        assert len(model.variables) == count
        costs.append((seconds, peak_bytes(path)))
    (small, small_peak), (large, large_peak) = costs
    ratios = f"{large / small:.1f}×", f"{large_peak / small_peak:.1f}×"
    return duration(small), duration(large), *ratios


def main():
    """Takes names of networks, and shapes with an extension, such as hub.xdsl."""
    names = chosen([*NETWORKS, "chain.bif", "tree.bif", "hub.bif"], main.__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        if networks := [name for name in names if "." not in name]:
            against_pyagrum(networks, Path(temporary))
        if shapes := [Path(name) for name in names if "." in name]:
            table = Table("Loading large models", "file", "5,000", "50,000", "time", "memory")
            for shape in shapes:
                table.row(shape, *scaling(shape.stem, shape.suffix, Path(temporary)))


if __name__ == "__main__":
    main()
