"""MPE beside toulbar2 and pyAgrum, and the cost of a repeated MPE against all marginals."""

import tempfile
import warnings
from pathlib import Path

import numpy as np

import sumout
from benchmarks import harness
from benchmarks.harness import Table, duration, per_call, timed
from benchmarks.peers import agrum_engines

PEER_SECONDS = 6
COMPETITION = [
    "CSP_11",
    "DBN_11",
    "Grids_11",
    "Grids_15",
    "ObjectDetection_11",
    "Pedigree_11",
    "Promedus_11",
    "Segmentation_11",
    "linkage_11",
    "linkage_21",
]


def case_of(name):
    network = harness.open_model(name)
    return (
        network.given(harness.leaf_evidence(network, 1)[0]) if network.model.directed else network
    )


def first_mpe(name):
    case = case_of(name)
    seconds, best = timed(case.mpe)
    return seconds, case.findings | best.states


def toulbar2(name):
    import pytoulbar2

    case = case_of(name)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        case.without(case.findings).save(Path(folder, "model.uai"))
        solver = pytoulbar2.CFN(resolution=7)
        solver.Read(str(Path(folder, "model.uai")))
    for variable, state in case.findings.items():
        solver.Assign(case.model.index(variable), case.variables[variable].index(state))
    seconds, (positions, *_) = timed(solver.Solve)
    return seconds, {
        variable: states[at]
        for (variable, states), at in zip(case.variables.items(), positions, strict=True)
    }


def agrum(name):
    import pyagrum

    case = case_of(name)
    runs = []
    for engine in agrum_engines(case.without(case.findings), ["LazyPropagation"]):
        engine.setEvidence(case.findings)
        try:
            seconds, best = timed(engine.mpe)
        except pyagrum.GumException:
            return None
        runs.append((seconds, best.todict(withLabels=True)))
    return min(runs, key=lambda run: run[0])


def compare_first(names):
    table = Table(
        "A first MPE, in a fresh process", "model", "sumout", "toulbar2", "ratio", "pyAgrum"
    )
    for name in names:
        case = case_of(name)
        ours, states = harness.in_child(first_mpe, name, seconds=600)
        best, cells, times = case.given(states).log_evidence, [], []
        for peer in (toulbar2, agrum)[: 1 + case.model.directed]:
            seconds, states = harness.in_child(peer, name, seconds=PEER_SECONDS) or (None, None)
            gap = best - case.given(states).log_evidence if states else np.nan
            assert not gap < -1e-8, f"{peer.__name__} found a better explanation of {name}"
            times.append(seconds if gap < 1e-4 else None)
            cells.append("no answer" if not states else duration(seconds) if times[-1] else "wrong")
        table.row(
            name, duration(ours), cells[0], table.ratio(times[0], ours), *(cells[1:] or ["–"])
        )
    table.summary()


def compare_repeated(names):
    table = Table("A repeated MPE", "network", "MPE", "all marginals", "MPE ÷ marginals")
    for name in names:
        network = harness.open_model(name).compile()
        cases = harness.leaf_evidence(network, 64)
        first = sumout.Network(network.model).given(cases[0]).mpe()
        assert network.given(cases[0]).mpe().states == first.states
        mpe = per_call(lambda case, net=network: net.given(case).mpe(), cases)
        marginals = per_call(
            lambda case, net=network: np.asarray(net.given(case).marginals()), cases
        )
        table.row(name, duration(mpe), duration(marginals), f"{mpe / marginals:.1f}")


def main(names):
    compare_repeated([name for name in names if harness.bnlearn(name).exists()])
    compare_first(names)


if __name__ == "__main__":
    main(harness.chosen([*harness.SMALL, *harness.LARGE, "link", "munin1", *COMPETITION], __doc__))
