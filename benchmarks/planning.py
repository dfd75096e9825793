"""Contraction trees against those of cotengra's hyper-optimiser, given the same time to search.

Both get every table of the model, less its one-state variables, and minimise multiplications.
"""

import cotengra

from benchmarks import harness
from benchmarks.harness import Table, duration, timed
from sumout.engine.leaves import untouched
from sumout.planning.core import Core
from sumout.planning.search import Effort, search

SEARCH = Effort(seconds_per_product=1, entry_weight=0, most_seconds=2)


def ours(problem):
    core = Core(problem)
    return core.expand(search(core.problem, SEARCH, lambda: None)).products


def theirs(problem, seconds):
    """The best of its default methods, with and without refining each tree."""
    inputs = [tuple(map(cotengra.get_symbol, scope)) for scope in problem.scopes]
    sizes = {cotengra.get_symbol(variable): size for variable, size in enumerate(problem.sizes)}
    costs = []
    for refining in ({"reconf_opts": None}, {"reconf_opts": {}}, {"simulated_annealing_opts": {}}):
        optimiser = cotengra.HyperOptimizer(
            minimize="flops", max_time=seconds, max_repeats=10**6, parallel=False, **refining
        )
        costs.append(optimiser.search(inputs, (), sizes).contraction_cost())
    return min(costs)


def main(names):
    header = "model", "search", "sumout", "cotengra", "ratio", "default plan of P(e)"
    table = Table("Multiplications in one upward pass", *header)
    harness.open_model("alarm").compile().using(memory="3kB").marginals()
    for name in names:
        network = harness.open_model(name)
        problem = untouched(network.model, range(len(network.variables))).problem()
        seconds, products = timed(ours, problem)
        rival, default = theirs(problem, seconds), network.plan()
        table.row(
            name,
            duration(seconds),
            f"{products:.2g}",
            f"{rival:.2g}",
            table.ratio(rival, products),
            f"{default.operations / 3:.2g}",
        )
    table.summary()


if __name__ == "__main__":
    linkage = [name for name in harness.uai_names() if name.startswith("linkage")]
    main(harness.chosen(["link", "munin1", "barley", *linkage], __doc__))
