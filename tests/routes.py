"""Ways of making a network take each of the engine's routes."""

import contextlib
import math
from unittest import mock

import array_api_strict

from sumout import Network
from sumout.engine import choice, dense, job, layout, programs
from sumout.engine.potential import Potential
from sumout.planning import slicing
from sumout.queries import marginals


def _insisting(model, **settings):
    """A network that compiles a program for every query, however small."""
    network = Network(model).using(**settings)
    earned = network._engine.programs.earned
    network._engine.programs.earned = lambda key, request, insist=True: earned(key, request, insist)
    network._engine.programs._surely_quick = math.inf
    return network


@contextlib.contextmanager
def routed(model, route):
    """The network of a model, whose queries in this context go by the named route."""
    with contextlib.ExitStack() as stack:

        def patch(module, name, value):
            stack.enter_context(mock.patch.object(module, name, value))

        if not route.startswith("compiled"):
            patch(programs, "_SECONDS_TO_COMPILE_A_TABLE", math.inf)
        if route == "log-space":
            patch(Potential, "multiplies_safely", lambda *_: False)
        if route == "pieces":
            patch(dense, "_PRODUCTS_PER_PIECE", 8)
            patch(layout, "_WORTH_CALLING_NUMBA", 8)
            patch(layout, "_WORTH_ARRANGING", 2)
            patch(dense, "_PRODUCTS_PER_BLOCK", 4)
        if route in ("compiled-dense", "compiled-mixed"):
            patch(
                choice,
                "_dense_seconds",
                lambda _, step, products: -1 if route == "compiled-dense" or step.result % 2 else 1,
            )
        if route == "sliced":
            patch(slicing, "_COMFORTABLE_BYTES", 0)
            patch(job, "_SECONDS_PER_CHUNK", 0)
            patch(slicing, "_FREE_OVERHEAD", 3.5)
            patch(slicing, "_best_cut", _at_most_three(slicing._best_cut))
        if route == "in-parts":
            patch(marginals, "_WORTH_SPLITTING_SECONDS", 0)
            patch(marginals, "_WORTH_SPLITTING_SHARE", math.inf)
        if route.startswith("compiled"):
            yield _insisting(model)
        elif route == "other-arrays":
            yield Network(model).using(device=array_api_strict)
        else:
            yield Network(model)


def _at_most_three(best_cut):
    def cut(schedule):
        problem = schedule.tree.problem
        fixed = {each for scope in problem.scopes for each in scope if problem.sizes[each] == 1}
        return best_cut(schedule) if len(fixed) < 3 else None

    return cut


ROUTES = [
    "direct",
    "log-space",
    "pieces",
    "sliced",
    "in-parts",
    "other-arrays",
    "compiled",
    "compiled-dense",
    "compiled-mixed",
]
