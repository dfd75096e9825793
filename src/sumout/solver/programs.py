"""Compiled programs for queries that are asked often: when to build one, and when to use it.

Each query that is answered directly is credited, in modelled seconds, to the programs that could
have answered it. That credit is spent on compiling them, a short stage at a time.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Generator, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sumout.model.errors import BudgetError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.query import Query
from sumout.planning import costs
from sumout.planning.planner import Pause
from sumout.runtime import kernels
from sumout.runtime.settings import Settings
from sumout.runtime.watch import Watch, now
from sumout.solver.cache import Cache

if TYPE_CHECKING:
    from sumout.solver.compiler import Compiled

COMPILED = "compiled"

LONGEST_STAGE = 0.3
"""The seconds that a quick query may spend on preparing for later ones."""

MANY_RUNS = 1e5
_FEWEST_CALLS = 3  # A script that asks a question or two will not ask many.


class Request(NamedTuple):
    """What a program is compiled for."""

    query: Query
    inputs: Sequence[int]  # the variables that may have findings
    evidence: Evidence = Evidence()  # what holds in every run
    lanes: bool = False
    runs: float = MANY_RUNS  # how often it is expected to run, which says what planning is worth

    @property
    def key(self) -> Hashable:
        """By which a program for lanes is cached."""
        return self.query, self.inputs, self.evidence.key()


class Account:
    """The credit of one program, and how far its compiling has come."""

    def __init__(self) -> None:
        self.credit, self.calls = 0.0, 0
        self.last_seconds: dict[bool, float] = {}  # of a direct query for all variables, or a few
        self.next_stage = 0.0  # its seconds; infinite once the program has proved impossible
        self.stages: list[Generator[float, None, Compiled | None]] = []  # empty while one runs
        self.deadline = math.inf

    def pause(self) -> None:
        if now() > self.deadline:
            raise BudgetError


class Programs:
    """Programs for any evidence are cached by the query's form; others also by their inputs."""

    def __init__(self, model: Model, settings: Settings, cache: Cache) -> None:
        self._model, self._settings, self._cache = model, settings, cache
        self._everyone, self._room = range(len(model.variables)), settings.memory_budget
        self._surely_quick = costs.QUERY + len(model.unfolded_sizes) * costs.FIRST_TREE
        self._forced = cache.tactics.route == COMPILED

    def quickest(self, query: Query, evidence: Evidence) -> Compiled | None:
        """A program that is quicker than answering directly, if there is one."""
        general = self._cache.programs.get(query.form)
        if general and general.model is self._model:
            program = general.program
            if program.seconds <= self._surely_quick and program.bytes <= self._room:
                return general
        if query.random or query.families:
            return None
        # A program for any evidence cannot prune, so a slow one may lose to a small query.
        whole = query.asked == self._everyone
        account = self._cache.accounts.get((query.form, self._room))
        to_beat = (account.last_seconds if account else {}).get(whole, math.inf if whole else 0)
        to_beat = math.inf if self._forced else max(to_beat, self._surely_quick)
        for key, request in self._candidates(query, evidence):
            for_all = key == query.form and request.query.asked == self._everyone
            wanted = self._forced or (for_all and self._cache.eager)
            found = self.built(key, request) if wanted else self.find(key)
            if found and found.program.seconds <= to_beat:
                return found
        return None

    def find(self, key: Hashable) -> Compiled | None:
        """The program under a key, with this model's numbers, if it can take those and fits."""
        found = self._cache.programs.get(key)
        return found.serving(self._model) if found and found.program.bytes <= self._room else None

    def built(self, key: Hashable, request: Request, watch: Watch | None = None) -> Compiled | None:
        """The program under a key, compiled now if need be; None if that is not possible.

        Without the `watch` of a query that waits for it, no time limit applies.
        """
        if not (found := self.find(key)) and not kernels.status.broken:
            unlimited = self._settings._replace(time_limit=None, deadline=math.inf)
            with self._cache.compiling, Watch(unlimited) as own:
                watch = watch or own
                watch.begin("compiling", 0)
                if not (found := self.find(key)) and not self._cache.refused.get((key, self._room)):
                    account = Account()
                    account.stages.append(self._stages(key, request, watch.advance, math.inf))
                    while account.next_stage < math.inf:
                        found = self._advance(key, account)
                    watch.advance()  # To have run out of time is no reason to refuse next time.
                    self._cache.refused.put((key, self._room), not found)
        return found

    def expect_many(self) -> None:
        self._cache.eager = True
        query = Query(self._everyone)
        if found := self.built(query.form, Request(query, self._everyone)):
            found.run(query, Evidence())  # does the steps that no evidence will reach

    def credit_query(
        self, query: Query, evidence: Evidence, seconds: float, time_left: float
    ) -> None:
        """Note the work of a query that was answered directly, and perhaps compile a little."""
        kernels.status.seconds_without += seconds
        if query.random or query.families:
            return
        left = allowance(seconds, time_left)
        for key, request in self._candidates(query, evidence):
            self._account(key).last_seconds[query.asked == self._everyone] = seconds
            left -= self.credit(key, request, seconds, left)

    def credit(self, key: Hashable, request: Request, seconds: float, allowance: float) -> float:
        """Add to a program's credit, and spend up to `allowance` on it. Return what was spent."""
        account, spent = self._account(key), 0.0
        account.credit, account.calls = account.credit + seconds, account.calls + 1
        if account.calls < _FEWEST_CALLS or self._cache.tactics.route or self.find(key):
            return spent
        if not kernels.status.loaded:
            return _load_kernels(allowance)
        if account.calls == _FEWEST_CALLS or account.next_stage == 0:
            account.stages[:] = [self._stages(key, request, account.pause, LONGEST_STAGE / 2)]
        account.deadline = now() + 2 * allowance  # in case a stage takes far longer than modelled
        while account.next_stage <= min(account.credit, allowance - spent) and account.stages:
            account.credit -= account.next_stage
            spent += account.next_stage
            if self._advance(key, account):
                self._cache.accounts.pop(
                    (key, self._room)
                )  # If it is dropped, it must be earned anew.
        return spent

    def _advance(self, key: Hashable, account: Account) -> Compiled | None:
        """Run the next stage of compiling, and give the program if that was the last."""
        try:
            stages = account.stages.pop()
            account.next_stage = next(stages)
            account.stages.append(stages)
        except StopIteration as finished:
            account.next_stage = math.inf
            if found := finished.value:
                self._cache.programs.put(key, found, found.program.bytes, self._room)
            return found
        except BudgetError:
            account.next_stage = math.inf
        except IndexError:  # Another thread has just taken the stage.
            pass
        return None

    def _stages(
        self, key: Hashable, request: Request, pause: Pause, longest: float
    ) -> Generator[float, None, Compiled | None]:
        from sumout.solver.compiler import compile_in_stages

        outdated = self._cache.programs.get(key)
        return compile_in_stages(
            self._model, request, outdated, self._cache, self._room, pause, longest
        )

    def _account(self, key: Hashable) -> Account:
        if not (account := self._cache.accounts.get((key, self._room))):
            self._cache.accounts.put((key, self._room), account := Account())
        return account

    def _candidates(self, query: Query, evidence: Evidence) -> Iterator[tuple[Hashable, Request]]:
        """The programs that could answer: for any evidence, or for findings on these variables."""
        general = query._replace(count=0, relative=False)
        summed = not (query.kept or query.maximised)
        yield (
            query.form,
            Request(general._replace(targets=self._everyone if summed else ()), self._everyone),
        )
        if query.asked != self._everyone:
            inputs = tuple(sorted(evidence.variables(self._model)))
            yield (general, inputs), Request(general, inputs)


def allowance(seconds: float, time_left: float) -> float:
    """What a call that took so long may spend on preparing for later ones."""
    return min(max(LONGEST_STAGE, seconds), time_left / 4)


def _load_kernels(allowance: float) -> float:
    """Take one step toward a process with kernels, once enough work has been done without."""
    if kernels.status.seconds_without < costs.startup_seconds() or allowance < LONGEST_STAGE:
        return 0.0
    if "sumout.runtime.jit" in sys.modules:
        from sumout.solver.compiler import warm_up

        warm_up()
    import sumout.runtime.jit  # noqa: F401

    return allowance
