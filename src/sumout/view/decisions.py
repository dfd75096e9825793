"""What the page shows of an influence diagram: the best strategy, and each option's worth."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from sumout.decisions import InfluenceDiagram, Strategy
from sumout.insight.document import TOP, Document
from sumout.insight.section import Section
from sumout.insight.wording import PLAIN, Wording
from sumout.model.errors import BudgetError, QueryError, SumoutError
from sumout.model.results import Marginals
from sumout.model.tabular import Row
from sumout.network import Network

WORTH_DIGITS = 6


class Choices(Document):
    """A diagram under some findings. Decisions that are still open follow the best strategy."""

    def __init__(self, case: InfluenceDiagram, order: Sequence[str] | None) -> None:
        super().__init__(case)
        self._order = order
        findings = case.findings
        self.taken = [name for name in case.decisions if isinstance(findings.get(name), str)]
        self.open = [name for name in case.decisions if name not in self.taken]
        self.explained: Document | None = None  # a report to follow its own sections

    @cached_property
    def network(self) -> Network:
        """A decision that is taken is no evidence, so it is no finding here."""
        return self._required().network.without(self.taken)

    @property
    def conditional(self) -> list[str]:
        """The open decisions whose best option waits on something that is not yet known."""
        strategy = self._strategy
        return [name for name in self.open if strategy and strategy.policy(name).variables]

    def marginals(self, names: list[str]) -> Marginals:
        """With no strategy, only of those that no open decision bears on."""
        return self.network.marginals(names) if self._strategy else self._case.marginals()

    def worths(self, decision: str) -> dict[str, float]:
        """Of the options that have one. Findings may rest on the option that was taken."""
        if self._strategy is None:
            return {}
        try:
            return self._case.expected_utilities(decision, self._order)
        except SumoutError:
            if decision in self.open:
                return {}
            return {self._case.findings[decision]: self._strategy.expected_utility}

    def expectation(self, utility: str) -> float | None:
        if self._strategy is None:
            return None
        values, parents = self._case.utilities[utility], self._case.parents(utility)
        return float(
            (np.asarray(self.network.joint(parents)) * values).sum() if parents else values
        )

    def sections(self, top: int = TOP, words: Wording = PLAIN) -> Iterator[Section]:
        yield from self.overview(top, words)
        for decision in self.conditional:
            yield self.policy(decision, top, words)
        if self.explained:
            yield from self.explained.sections(top, words)

    def overview(self, top: int, words: Wording) -> Iterator[Section]:
        if self._strategy is None:
            yield Section("strategy", "", remark=f"There is no best strategy: {self._outcome}.")
            return
        total = words.text(words.number(self._strategy.expected_utility, WORTH_DIGITS))
        meaning = (
            "That is by the best strategy, which the probabilities assume. An option's figure is "
            "what you can expect if you commit to it now, and make any other decisions well."
        )
        remark = f"Expected utility = {total}"
        yield Section("strategy", "", remark=remark, help=meaning if self.open else "")
        for decision in self._strategy.order:
            yield self._options(decision, top, words)

    def policy(self, decision: str, top: int, words: Wording) -> Section:
        policy = self._required().policy(decision)

        def row(situation: tuple[str, ...]) -> Row:
            best, worth = policy[situation], policy.worth(situation)
            return [
                *map(words.state, policy.variables, situation),
                "cannot occur" if best is None else words.state(decision, best),
                *(words.number(worth[x], WORTH_DIGITS) if x in worth else "" for x in options),
            ]

        options, title = policy.options, f"The policy for {words.variable(decision)}"
        header = [*map(words.variable, policy.variables), "best"]
        header += [words.state(decision, option) for option in options]
        meaning = "The best option in each situation, and each option's expected utility there."
        return Section("policy", title, help=meaning).filled(header, map(row, policy), top)

    def _options(self, decision: str, top: int, words: Wording) -> Section:
        section = Section(f"options of {decision}", words.variable(decision))
        if not (worths := self.worths(decision)):
            return section._replace(remark="Its options cannot be weighed under these findings.")
        taken, best = self._case.findings.get(decision), max(worths.values())
        rows = (
            [
                words.option(decision, option),
                words.number(worth, WORTH_DIGITS),
                ", ".join(
                    ["best"] * (worth == best and len(worths) > 1) + ["taken"] * (option == taken)
                ),
            ]
            for option, worth in sorted(worths.items(), key=lambda pair: -pair[1])
        )
        if known := self._required().policy(decision).variables:
            names = ", ".join(map(words.variable, known))
            section = section._replace(remark=f"The best strategy first looks at {names}.")
        return section.filled(["option", "expected utility", ""], rows, top)

    @cached_property
    def _outcome(self) -> Strategy | SumoutError:
        try:
            return self._case.decide(self._order)
        except (QueryError, BudgetError) as error:
            return error

    @property
    def _strategy(self) -> Strategy | None:
        return self._outcome if isinstance(self._outcome, Strategy) else None

    def _required(self) -> Strategy:
        if isinstance(self._outcome, SumoutError):
            raise self._outcome
        return self._outcome

    def _title(self, words: Wording) -> str:
        return "Decisions"

    def _subjects(self) -> list[str]:
        return [*self._case.decisions]
