"""Compile a request: plan it, find the entries that matter, and assemble a program."""

import numpy as np

from sumout.engine.assemble import Assembler
from sumout.engine.choice import KernelChoice
from sumout.engine.inputs import Inputs
from sumout.engine.leaves import relevant, untouched
from sumout.engine.potential import Potential
from sumout.engine.program import Program
from sumout.engine.request import LANES, Request
from sumout.engine.storage import Storage
from sumout.engine.support import Support
from sumout.engine.walk import walk_of
from sumout.model.model import Model
from sumout.model.watch import Watch
from sumout.planning.core import Core
from sumout.planning.plan import BYTES_PER_ENTRY, arithmetic_seconds
from sumout.planning.schedule import Schedule, Wanted
from sumout.planning.search import Effort, search

_EFFORT = Effort(seconds_per_product=1e-4, entry_weight=4, most_seconds=0.8)
_LONGEST_RUN = 2.0  # Past this, preparing gains little over the dense kernels.
_LONGEST_LISTED_RUN = 0.05
_COPIES_OF_TABLES = 3  # the start, a buffer and the transpositions
_MOST_BYTES = 2**33  # Addresses have 32 bits.


def compile_request(model: Model, request: Request, memory: int, watch: Watch) -> Program | None:
    """The program, or None if it would not fit the memory or gain anything."""
    variables = relevant(model, request.inputs + request.targets + request.maximised + request.kept)
    leaves = untouched(model, variables)
    if any(leaf.in_logs for leaf in leaves.potentials):
        return None
    vectors = {}
    for variable in leaves.free(dict.fromkeys(request.inputs + request.maximised)):
        vectors[variable] = len(leaves.potentials)
        leaves.potentials.append(Potential((variable,), np.ones(model.sizes[variable])))

    core = Core(leaves.problem(leaves.free(request.kept), leaves.free(request.maximised)))
    tree = core.expand(search(core.problem, _EFFORT, watch.advance))
    schedule = Schedule(tree, Wanted(leaves.free(request.targets)))
    copies = _COPIES_OF_TABLES + LANES * request.many_cases
    room = min(memory, _MOST_BYTES) - sum(schedule.sizes) * copies * BYTES_PER_ENTRY
    if room < 0 or arithmetic_seconds(schedule) > _LONGEST_RUN:
        return None

    support = Support(schedule, leaves.potentials, watch.advance)
    choice = KernelChoice(schedule, support, all_listed=request.many_cases)
    if choice.code_bytes > room or (request.many_cases and choice.seconds > _LONGEST_LISTED_RUN):
        return None
    storage = Storage(schedule, support, choice.dense, vectors.values())
    assembly = Assembler(schedule, support, storage).assemble(
        leaves.potentials, choice.dense, watch.advance
    )
    inputs, walk = (
        Inputs(model, vectors, request.maximised),
        walk_of(model, schedule, storage, request.maximised),
    )
    return Program(model, request, assembly, inputs, walk, choice.seconds)
