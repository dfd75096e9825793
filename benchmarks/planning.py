"""Contraction trees against those of cotengra's hyper-optimiser, given the same time to search.

Both get every table of the model, less its one-state variables, and minimise multiplications.
"""

import cotengra

from benchmarks import harness
from benchmarks.harness import Table, duration, timed
from sumout.engine.leaves import untouched
from sumout.planning.core import Core
from sumout.planning.search import Effort, search

SECONDS = 2
SEARCH = Effort(seconds_per_product=1e-6, entry_weight=0, most_seconds=SECONDS)
REFINEMENTS = {"reconf_opts": None}, {"reconf_opts": {}}, {"simulated_annealing_opts": {}}


def ours(problem):
    core = Core(problem)
    return core.expand(search(core.problem, SEARCH, lambda: None)).products


def theirs(problem, refinement):
    inputs = [tuple(map(cotengra.get_symbol, scope)) for scope in problem.scopes]
    sizes = {cotengra.get_symbol(variable): size for variable, size in enumerate(problem.sizes)}
    optimiser = cotengra.HyperOptimizer(
        minimize="flops", max_time=SECONDS, max_repeats=10**6, parallel=False, **refinement
    )
    return optimiser.search(inputs, (), sizes).contraction_cost()


def main(names):
    header = "model", "our search", "sumout", "cotengra", "ratio", "default plan"
    table = Table("Multiplications in one upward pass", *header)
    harness.open_model("alarm").compile()
    for name in names:
        network = harness.open_model(name)
        problem = untouched(network.model, range(len(network.variables))).problem()
        seconds, products = timed(ours, problem)
        # It finishes the trial that it has begun, so it is stopped at twice its time.
        costs = [
            harness.in_child(theirs, problem, each, seconds=2 * SECONDS + 0.5)
            for each in REFINEMENTS
        ]
        rival = min(filter(None, costs), default=None)
        cells = (
            f"{products:.2g}",
            f"{rival:.2g}" if rival else "no tree",
            table.ratio(rival, products),
        )
        table.row(name, duration(seconds), *cells, f"{network.plan().operations / 3:.2g}")
    table.summary()


if __name__ == "__main__":
    linkage = [name for name in harness.uai_names() if name.startswith("linkage")]
    main(harness.chosen(["link", "munin1", "barley", *linkage], __doc__))
