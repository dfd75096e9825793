"""Repeated all-marginals against compiled-knowledge, which needs Python 3.12."""

import numpy as np

from benchmarks import harness
from benchmarks.harness import Table, duration, per_call
from benchmarks.peers import knowledge_repeated

LONGEST_COMPILATION = 60


def peer(name):
    network = harness.open_model(name)
    return knowledge_repeated(network, harness.leaf_evidence(network, 64))


def main(names):
    header = "network", "sumout", "compiled-knowledge", "its compiling", "ratio"
    table = Table("All marginals, repeated, against compiled-knowledge", *header)
    for name in names:
        times = harness.in_child(peer, name, seconds=LONGEST_COMPILATION + 5)
        compiling, theirs = times or (None, None)
        network = harness.open_model(name).compile()
        cases = harness.leaf_evidence(network, 64)
        ours = per_call(lambda case, net=network: np.asarray(net.given(case).marginals()), cases)
        verdict = "answer differs" if compiling and not theirs else duration(theirs)
        table.row(name, duration(ours), verdict, duration(compiling), table.ratio(theirs, ours))
    table.summary()


if __name__ == "__main__":
    main(harness.chosen(harness.SMALL + harness.LARGE, __doc__))
