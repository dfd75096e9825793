"""A whole process, from the file to all marginals, against the same script on pyAgrum."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.harness import Table, duration, timed

OURS = """
import json, sys, numpy, sumout
network = sumout.load(sys.argv[1]).given(json.loads(sys.argv[2]))
print(json.dumps(numpy.asarray(network.marginals()).tolist()))
"""
THEIRS = """
import json, sys, pyagrum
network = pyagrum.loadBN(sys.argv[1])
engine = pyagrum.{engine}(network)
engine.setNumberOfThreads({threads})
engine.setEvidence(json.loads(sys.argv[2]))
print(json.dumps([p for node in sorted(network.nodes()) for p in engine.posterior(node).tolist()]))
"""


def run(*arguments, repeats=3):
    """The best time of a Python process, and what it printed."""

    def once():
        return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout

    return min(timed(once) for _ in range(repeats))


def main(names):
    header = "network", "sumout script", "sumout command", "pyAgrum script", "ratio of scripts"
    table = Table("A whole process, from the file to all marginals", *header)
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            path = Path(folder, f"{name}.bif")
            path.write_bytes(gzip.decompress(harness.bnlearn(name).read_bytes()))
            [case] = harness.leaf_evidence(harness.open_model(name), 1)
            ours, found = run("-c", OURS, path, json.dumps(case))
            command, _ = run(
                "-m", "sumout", "query", path, *(f"-e{key}={case[key]}" for key in case)
            )
            theirs, expected = min(
                run(
                    "-c",
                    THEIRS.format(engine=engine, threads=threads),
                    path,
                    json.dumps(case),
                    repeats=2,
                )
                for engine in ("LazyPropagation", "ShaferShenoyInference")
                for threads in (1, 2)
            )
            # pyAgrum reads BIF in single precision.
            np.testing.assert_allclose(json.loads(found), json.loads(expected), atol=1e-5)
            table.row(
                name, duration(ours), duration(command), duration(theirs), table.ratio(theirs, ours)
            )
    table.summary()
    for arguments in (["--help"], ["query", "asia", "-e", "xray=yes"]):
        print(
            f"`sumout {' '.join(arguments)}` takes {duration(run('-m', 'sumout', *arguments)[0])}."
        )


if __name__ == "__main__":
    main(harness.chosen(["alarm", "hepar2", *harness.LARGE], __doc__))
