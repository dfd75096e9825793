"""Compile a request: plan it, find the entries that matter, and assemble a program."""

import numpy as np

from sumout.engine.assemble import Assembly, Kernels
from sumout.engine.leaves import relevant, untouched
from sumout.engine.potential import Potential
from sumout.engine.program import Program
from sumout.engine.request import LANES, Request
from sumout.engine.support import Support
from sumout.model.model import Model
from sumout.model.watch import Watch
from sumout.planning.core import Core
from sumout.planning.plan import BYTES_PER_ENTRY, Plan
from sumout.planning.schedule import Schedule, Wanted
from sumout.planning.search import Effort, search

_EFFORT = Effort(seconds_per_product=1e-4, entry_weight=4, most_seconds=0.8)
_LONGEST_RUN = 2.0  # Past this, preparing gains little over the dense kernels.
_LONGEST_LISTED_RUN = 0.05
_COPIES_OF_TABLES = 3  # the start, a buffer and the transpositions
_MOST_ENTRIES = 2**30  # Addresses have 32 bits.


def compile_request(model: Model, request: Request, memory: int, watch: Watch) -> Program | None:
    """The program, or None if it would not fit the memory or gain anything."""
    variables = relevant(model, request.inputs + request.targets + request.maximised + request.kept)
    leaves = untouched(model, variables)
    if any(leaf.in_logs for leaf in leaves.potentials):
        return None
    first_input = len(leaves.potentials)
    weighted = leaves.free(dict.fromkeys(request.inputs + request.maximised))
    leaves.potentials += [
        Potential((variable,), np.ones(model.sizes[variable])) for variable in weighted
    ]
    inputs = range(first_input, len(leaves.potentials))

    core = Core(leaves.problem(leaves.free(request.kept), leaves.free(request.maximised)))
    tree = core.expand(search(core.problem, _EFFORT, watch.advance))
    schedule = Schedule(tree, Wanted(leaves.free(request.targets)))
    entries = sum(schedule.sizes) * (_COPIES_OF_TABLES + LANES * request.many_cases)
    table_bytes = entries * BYTES_PER_ENTRY
    if (
        table_bytes > memory
        or entries > _MOST_ENTRIES
        or not Plan(schedule, {}, memory, _LONGEST_RUN).fits
    ):
        return None
    support = Support(schedule, leaves.potentials, watch.advance)
    kernels = Kernels(schedule, support, all_listed=request.many_cases)
    if table_bytes + kernels.code_bytes > memory or (
        request.many_cases and kernels.seconds > _LONGEST_LISTED_RUN
    ):
        return None
    assembly = Assembly(schedule, leaves.potentials, support, kernels.dense, inputs, watch.advance)
    return Program(
        model,
        request,
        schedule,
        assembly,
        dict(zip(weighted, inputs, strict=True)),
        kernels.seconds,
    )
