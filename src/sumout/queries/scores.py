"""Many cases at once, as arrays: side by side in the sparse kernel, or along a dense axis."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sumout.engine.absorb import absorb
from sumout.engine.engine import Engine
from sumout.engine.leaves import Leaves
from sumout.engine.potential import CASES, Potential
from sumout.engine.request import Request
from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch
from sumout.planning.plan import SECONDS_PER_STEP, Plan
from sumout.planning.schedule import Wanted
from sumout.queries.marginals import beliefs, normalised
from sumout.queries.maximum import add_handicaps, winner

_BATCH_BYTES = 2**26
_DEVICE_BATCH_BYTES = 2**32
_SECONDS_PER_STEP_AND_CASE = 1e-7


class Scores(NamedTuple):
    """Arrays with a last axis for the cases. An impossible case has -inf, and else no meaning."""

    log_totals: Floats  # ln P(e) or, if variables were maximised, ln P(x, e)
    posteriors: Floats  # the targets' vectors end to end
    states: Integers  # a row for each maximised variable


@dataclass(frozen=True)
class Scorer:
    """Answers one question, on `targets` or on `maximised`, for cases with findings on `columns`.

    The cases come as positions of states, with a row for each column and -1 for a blank. Call
    `expecting` first. The scorer that it returns may be shared by threads, and pickled.
    """

    engine: Engine
    evidence: Evidence
    columns: Scope
    targets: Scope = ()
    maximised: Scope = ()
    compiled: bool = False

    def expecting(self, cases: int) -> "Scorer":
        """This scorer, compiled if that pays for so many more cases."""
        request = self._request()
        program = self.engine.programs.earned(request, request)
        if not program and (planned := self._planned(Watch(self.engine.settings))):
            self.engine.programs.spend(request, cases * _seconds_per_case(planned[1]))
            program = self.engine.programs.earned(request, request)
        return replace(self, compiled=program is not None)

    def seconds_per_case(self) -> float:
        """A rough cost, for choosing the size of chunks."""
        if self.compiled and (program := self.engine.cache.programs.get(self._request())):
            return program.seconds / 3
        planned = self._planned(Watch(self.engine.settings))
        return _seconds_per_case(planned[1]) if planned else _SECONDS_PER_STEP_AND_CASE

    def peak_bytes(self) -> float:
        """The working memory of one call, besides its cases and its results."""
        if self.compiled and (program := self.engine.cache.programs.get(self._request())):
            return program.bytes
        planned = self._planned(Watch(self.engine.settings))
        return self._batch(planned[1]) * planned[1].peak_bytes if planned else 1

    def _batch(self, plan: Plan) -> int:
        """How many cases the dense kernels take at once."""
        room = _BATCH_BYTES if self.engine.settings.device == "cpu" else _DEVICE_BATCH_BYTES
        return max(1, int(min(room, plan.memory_budget) // plan.peak_bytes))

    def __call__(self, cases: Integers, watch: Watch) -> Scores:
        request = self._request()
        program = (
            self.engine.programs.earned(request, request, insist=True) if self.compiled else None
        )
        if not program:
            return self._densely(cases, watch)
        by_variable = dict(zip(self.columns, cases, strict=True))
        scores = Scores(*program.solve_many(self.evidence, by_variable, cases.shape[1]))
        if (lost := np.isnan(scores.log_totals)).any():
            for whole, part in zip(scores, self._densely(cases[:, lost], watch), strict=True):
                whole[..., lost] = part
        return scores

    def _request(self) -> Request:
        inputs = {*self.columns, *self.evidence.variables(self.engine.model)}
        return Request(tuple(sorted(inputs)), self.targets, self.maximised, many_cases=True)

    def _planned(self, watch: Watch) -> tuple[Leaves, Plan] | None:
        """Leaves that begin with a stand-in for each column, or None if no case can be possible."""
        try:
            leaves = absorb(
                self.engine.model, self.evidence, self.columns + self.targets + self.maximised
            )
        except ImpossibleEvidenceError:
            return None
        add_handicaps(leaves, self.maximised)
        maximised = leaves.free(self.maximised)
        leaves.potentials.insert(0, Potential((CASES,), np.ones(1)))
        leaves.potentials[:0] = [leaves.findings(each, np.full(1, -1)) for each in self.columns]
        wanted = Wanted(leaves.free(self.targets), decoded=bool(maximised))
        return leaves, self.engine.plan(leaves.problem(maximised=maximised), wanted, watch)

    def _densely(self, cases: Integers, watch: Watch) -> Scores:
        count, sizes = cases.shape[1], [self.engine.model.sizes[each] for each in self.targets]
        scores = Scores(
            np.full(count, -np.inf),
            np.full((sum(sizes), count), np.nan),
            np.zeros((len(self.maximised), count), np.int32),
        )
        if not (planned := self._planned(watch)):
            return scores
        leaves, plan = planned
        length = self._batch(plan)
        for start in range(0, count, length):
            part = slice(start, start + length)
            findings = list(map(leaves.findings, self.columns, cases[:, part]))
            findings.append(Potential((CASES,), np.ones(cases[:, part].shape[1])))
            leaves.potentials[: len(findings)] = findings
            job = self.engine.job(plan, leaves, watch)
            if self.maximised:
                scores.log_totals[part], scores.states[:, part] = winner(
                    job, leaves, self.maximised
                )
            else:
                scores.log_totals[part], logs = beliefs(job, leaves, self.targets, (CASES,))
                scores.posteriors[:, part] = normalised(logs, sizes)
        return scores


def _seconds_per_case(plan: Plan) -> float:
    steps = (len(plan.schedule.steps) + 1) * plan.slices
    return plan.seconds - steps * (SECONDS_PER_STEP - _SECONDS_PER_STEP_AND_CASE)
