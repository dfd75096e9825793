"""The methods by name, as solvers or with a trace of their steps."""

import warnings
from dataclasses import replace

import numpy as np

from sumout.model.arrays import Scope
from sumout.model.errors import QueryError, SumoutWarning, suggestion
from sumout.model.evidence import Evidence
from sumout.model.factor import Factor, exp_text
from sumout.model.model import Model
from sumout.model.results import Marginals
from sumout.model.tabular import printable
from sumout.runtime.settings import ENGINE, Settings
from sumout.textbook import choices, notation
from sumout.textbook.answers import TextbookSolver
from sumout.textbook.belief_propagation import BeliefPropagation
from sumout.textbook.cutset_conditioning import CutsetConditioning
from sumout.textbook.enumeration import Enumeration
from sumout.textbook.factor_elimination import FactorElimination
from sumout.textbook.hugin import Hugin
from sumout.textbook.lauritzen_spiegelhalter import LauritzenSpiegelhalter
from sumout.textbook.method import Method
from sumout.textbook.narrator import Transcript
from sumout.textbook.node_joining import NodeJoining
from sumout.textbook.shenoy_shafer import ShenoyShafer
from sumout.textbook.steps import INSET, Part, Step
from sumout.textbook.variable_elimination import VariableElimination

METHODS: dict[str, type[Method]] = {
    "enumeration": Enumeration,
    "variable-elimination": VariableElimination,
    "factor-elimination": FactorElimination,
    "belief-propagation": BeliefPropagation,
    "cutset-conditioning": CutsetConditioning,
    "node-joining": NodeJoining,
    "lauritzen-spiegelhalter": LauritzenSpiegelhalter,
    "shenoy-shafer": ShenoyShafer,
    "hugin": Hugin,
}
TASKS = ("marginals", "joint", "evidence", "mpe", "map")


def solver(model: Model, settings: Settings) -> TextbookSolver:
    """The solver that the settings name, once they are found to make sense."""
    method = settings.method
    if not isinstance(method, str) or method not in METHODS:
        known = [ENGINE, *METHODS]
        advice = suggestion(method, known)
        guess = f"{advice} " if advice.endswith("?") else ""
        raise QueryError(f"there is no method {method!r}: {guess}choose from {', '.join(known)}")
    choices.check(model, settings)
    return TextbookSolver(model, settings, METHODS[method])


def warn_of_illegal_order(
    model: Model, settings: Settings, evidence: Evidence, variables: Scope
) -> None:
    """For a MAP on the engine, which finds its own order. A method warns by itself."""
    if settings.method == ENGINE and isinstance(settings.order, tuple):
        eliminating = solver(model, settings.changed(method="variable-elimination"))
        if fault := eliminating.fault_for_map(evidence, variables):
            warnings.warn(fault, SumoutWarning, stacklevel=1)


def trace(
    silent: TextbookSolver, evidence: Evidence, task: str, variables: Scope | None
) -> list[Step]:
    """Answer a query, and set down the question, each step and the answer."""
    if task not in TASKS:
        raise QueryError(f"there is no task {task!r}: {suggestion(task, TASKS)}")
    if task in ("joint", "map") and not variables:
        raise QueryError(f"the task {task!r} needs some variables")
    if task in ("evidence", "mpe") and variables:
        raise QueryError(f"the task {task!r} takes no variables")
    question = notation.question(silent.model, evidence, task, variables)
    told = Transcript([Step.of("question", f"{question}, by {silent.settings.method}")])
    if task == "map" and (fault := silent.fault_for_map(evidence, variables or ())):
        told.steps.append(Step.of("note", printable(fault[0].upper() + fault[1:])))
    parts, factors = _answer(replace(silent, transcript=told, memory={}), evidence, task, variables)
    if told.untold:
        told.steps.append(Step.of("note", f"({told.untold:,} more steps)"))
    return [*told.steps, Step.of("answer", "Answer", *parts, factors=factors)]


def _answer(
    solver: TextbookSolver, evidence: Evidence, task: str, variables: Scope | None
) -> tuple[list[Part], list[Factor]]:
    model = solver.model
    if task == "marginals":
        marginals = Marginals(model, variables, solver.marginals(evidence, variables))
        factors = [Factor([each.variable], np.asarray(each)) for each in marginals.values()]
        return [notation.grid(marginals)], factors
    if task == "joint":
        joint = solver.joint(evidence, variables or ())
        return [notation.grid(joint)], [joint]
    if task == "evidence":
        lines, event, logarithm = [], "e", solver.log_evidence(evidence)
    else:
        positions, logarithm = solver.maximise(evidence, variables or None)
        asked = [model.variables[at] for at in variables] if variables else model.variables
        states = {each.name: each.states[at] for each, at in zip(asked, positions, strict=True)}
        lines, event = [f"x: {notation.assignment(states)}"], "x, e"
    lines.append(f"{'P' if model.directed else 'Z'}({event}) = {exp_text(logarithm)}")
    return [INSET + line for line in lines], [Factor.from_logs([], np.array(logarithm))]
