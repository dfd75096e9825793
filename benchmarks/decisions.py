"""Influence diagrams beside pyAgrum's ShaferShenoyLIMIDInference, with nothing forgotten."""

import json
import warnings
from statistics import median

import numpy as np

import sumout
from benchmarks import harness, models
from benchmarks.harness import Table, duration, per_call, timed

GENERATED = [(20, 2), (20, 4), (50, 3), (50, 4), (100, 3), (100, 4), (200, 3), (200, 4)]
PEER_SECONDS = 60


def real_files():
    known = json.loads((harness.shared() / "answers" / "decisions.json").read_text())
    return [*known, "wild/xmlbif/OilWildcatter.xml", "wild/xmlbif/decAsia.xml"]


def opened(name):
    if isinstance(name, tuple):
        return models.diagram(*name)
    with warnings.catch_warnings(action="ignore"):
        return sumout.load(harness.shared() / "corpus" / name)


def new_findings(diagram, count=20_000):
    """Fresh likelihoods on up to three variables that no decision bears on. None comes twice."""
    random, free = np.random.default_rng(0), list(diagram.marginals())
    names = random.permutation(free)[:3].tolist()
    sizes = {name: len(diagram.variables[name]) for name in names}
    return [
        {name: random.random(size).tolist() for name, size in sizes.items()} for _ in range(count)
    ]


def ours(name):
    first, strategies = zip(*(timed(opened(name).decide) for _ in range(5)), strict=True)
    diagram = opened(name)
    cases = [
        {variable: sumout.likelihood(weights) for variable, weights in case.items()}
        for case in new_findings(diagram)
    ]
    if not cases[0]:
        return median(first), None, [strategies[0].expected_utility]

    def solve(case):
        return diagram.given(case).decide().expected_utility

    per_call(solve, cases[::-1], seconds=2)  # The stages compile themselves meanwhile.
    again = per_call(solve, cases)
    return median(first), again, [strategies[0].expected_utility, solve(cases[0])]


def theirs(name):
    import pyagrum

    diagram = opened(name)
    with warnings.catch_warnings(action="ignore"):
        model, order = diagram.to_pyagrum(), list(diagram.decisions)

    def solved():
        engine = pyagrum.ShaferShenoyLIMIDInference(model)
        engine.addNoForgettingAssumption(order)
        engine.makeInference()
        return engine, engine.MEU()["mean"]

    def solve(case):
        engine.setEvidence(case)
        engine.makeInference()
        return engine.MEU()["mean"]

    try:
        first, (engine, value) = timed(solved)
    except pyagrum.GumException:
        return None
    first = min([first] + [timed(solved)[0] for _ in range(4 * (first < 1))])
    if not (cases := new_findings(diagram))[0]:
        return first, None, [value]
    return first, per_call(solve, cases, fewest=1), [value, solve(cases[0])]


def main():
    harness.load_kernels()
    rows = []
    for name in [*real_files(), *GENERATED]:
        title = "{} nodes, {} decisions".format(*name) if name in GENERATED else name.split("/")[-1]
        mine, rival = ours(name), harness.in_child(theirs, name, seconds=PEER_SECONDS)
        if rival and not np.allclose(mine[2], rival[2], rtol=1e-6, atol=1e-9):
            raise AssertionError(f"{title}: pyAgrum gives {rival[2]}, and sumout {mine[2]}")
        rows.append((title, mine, rival or (None, None)))
    for column, job in enumerate(["A first solution", "Again, under new findings"]):
        table = Table(job, "diagram", "sumout", "pyAgrum", "ratio")
        for title, mine, rival in rows:
            times = mine[column], rival[column]
            table.row(title, *map(duration, times), table.ratio(*times[::-1]))
        table.summary()


if __name__ == "__main__":
    main()
