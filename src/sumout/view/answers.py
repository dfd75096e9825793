"""The answers to the page's questions, as plain data. All numbers are put into words here."""

import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sumout.insight.departures import departures
from sumout.insight.document import evidence_texts
from sumout.insight.section import Section
from sumout.insight.wording import Figure, Mention, Wording
from sumout.model.diagram import CHANCE, DECISION, UTILITY
from sumout.model.errors import BudgetError, SumoutError
from sumout.model.results import Explanation
from sumout.show.diagram import Box, percent
from sumout.view import findings
from sumout.view.decisions import WORTH_DIGITS
from sumout.view.scene import Scene
from sumout.view.tables import table_sections

Answer = dict[str, Any]

_SECONDS_FOR_PRIORS = 20.0
_MOST_TOLD = 8  # findings of a clash


def picture(scene: Scene) -> Answer:
    return {"svg": scene.picture.svg, "names": [box.key for box in scene.boxes]}


def meanings(scene: Scene) -> Answer:
    """What each finding means, and what is wrong with them, if anything. It takes no inference."""
    found = [findings.meaning(scene.model, entry) for entry in scene.entries]
    try:
        _ = scene.case
    except SumoutError as error:
        return {"meanings": found, "error": str(error)}
    return {"meanings": found}


def clash_text(scene: Scene, names: Collection[str]) -> str:
    """Impossible evidence, told by the titles that the boxes show, if findings are to blame."""
    said = [scene.words.finding(name, str(x)) for name, x in scene.observations if name in names]
    if not said:
        return ""
    if len(said) == 1:
        return f"The evidence is impossible: {said[0]} has probability zero."
    if len(said) > _MOST_TOLD:
        return f"The evidence is impossible: the {len(said)} red findings cannot hold together."
    return f"The evidence is impossible: {' and '.join(said)} cannot hold together."


def filled_boxes(scene: Scene) -> list[Box]:
    """The boxes on show, with their posteriors, means and expected utilities."""
    fillers = {CHANCE: _with_posterior, DECISION: _with_worths, UTILITY: _with_expectation}
    return [fillers[scene.subject.nodes[box.key].kind](scene, box) for box in scene.boxes]


def _with_posterior(scene: Scene, box: Box) -> Box:
    if (posterior := scene.posteriors.get(box.key)) is None:
        return box._replace(figures=("?",) * len(box.bars), lines=("",) * len(box.lines))
    bars = zip((label for label, _ in box.bars), posterior.to_dict().values(), strict=True)
    return box._replace(bars=tuple(bars), lines=(scene.words.mean(posterior),) if box.lines else ())


def _with_worths(scene: Scene, box: Box) -> Box:
    """The best option has a full bar."""
    worths, options = scene.choices.worths(box.key), scene.model.states[box.key]
    best = max(worths.values()) if len(worths) > 1 else math.nan
    shares = [float(worths.get(option) == best) for option in options]
    return box._replace(
        bars=tuple(zip((label for label, _ in box.bars), shares, strict=True)),
        figures=tuple([_worth(scene, worths.get(option)) for option in options]),
    )


def _with_expectation(scene: Scene, box: Box) -> Box:
    return box._replace(lines=(_worth(scene, scene.choices.expectation(box.key)),))


def _worth(scene: Scene, worth: float | None) -> str:
    return "" if worth is None else scene.words.number(worth, WORTH_DIGITS)


def beliefs(scene: Scene) -> Answer:
    boxes = filled_boxes(scene)
    observed = any(scene.subject.nodes[name].kind == CHANCE for name, _ in scene.observations)
    trivial = scene.model.directed and not observed  # A decision is no evidence.
    evidence, explained = ("", "") if trivial else evidence_texts(scene.case, scene.words)
    return {
        "probabilities": [share for box in boxes for _, share in box.bars],
        "figures": [x for box in boxes for x in box.figures or [percent(p) for _, p in box.bars]],
        "lines": [line for box in boxes for line in box.lines],
        "evidence": evidence,
        "help": explained,
    }


def decisions(scene: Scene) -> Answer:
    return _sections(scene.choices.overview(scene.rows, scene.words))


def report(scene: Scene) -> Answer:
    return _sections(report_sections(scene, scene.words))


def report_sections(scene: Scene, words: Wording) -> Iterator[Section]:
    if scene.subject.nodes[scene.target].kind == DECISION:
        yield scene.choices.policy(scene.target, scene.rows, words)
    elif not scene.explains:
        worth = _worth(scene, scene.choices.expectation(scene.target)) or "not known"
        yield Section("utility", "", remark=f"Its expected value is {worth}.")
    else:
        yield from scene.network.explain(scene.target, scene.state).own_sections(scene.rows, words)
        if scene.model.diagram and scene.choices.open:
            yield Section("held", "", help="In all of these, the present policies are held fixed.")


def diagnosis(scene: Scene) -> Answer:
    return _sections(scene.network.diagnose().sections(scene.rows, scene.words))


def table(scene: Scene) -> Answer:
    return _sections(table_sections(scene))


def best_explanation(scene: Scene) -> Answer:
    best, sections = explanation_sections(scene, scene.rows, scene.words)
    return {"states": list(best.states.items()), **_sections(sections)}


def explanation_sections(
    scene: Scene, top: int, words: Wording
) -> tuple[Explanation, list[Section]]:
    """The most probable explanation or, if time runs out, the best that was found."""
    try:
        best = scene.network.mpe()
        lead = _how_probable(best, words)
    except BudgetError as error:
        if error.best is None:
            raise
        best = error.best
        lead = Section("mpe", "Not proved to be the most probable", remark=f"Because {error}.")
    network = scene.network if scene.model.diagram else scene.subject.network
    try:
        limit = network.settings.time_limit or _SECONDS_FOR_PRIORS
        priors = network.without(network.findings).using(time_limit=limit).marginals()
    except BudgetError:
        rows = ([words.variable(name), words.state(name, x)] for name, x in best.states.items())
        remark = "The usual states are too costly to find, so these are in the model's order."
        header = "variable", "state"
        return best, [lead, Section("all", "", remark=remark).filled(header, rows, top)]
    return best, [lead, *departures(best.states, priors, top, words)]


def _how_probable(best: Explanation, words: Wording) -> Section:
    if (logarithm := best.quick_log_probability()) is None:
        meaning = "Its probability given the findings needs P(e), which is too costly here."
        return Section("mpe", "", remark=f"ln P(x, e) = {best.log_joint:.6g}", help=meaning)
    meaning = "That is how probable all these states are together. They are green in the picture."
    return Section("mpe", "", remark=f"P(x | e) = {words.log_chance(logarithm)}", help=meaning)


def _sections(sections: Iterable[Section]) -> Answer:
    def plain(section: Section) -> Answer:
        return section._asdict() | {"rows": [list(map(_cell, row)) for row in section.rows]}

    return {"sections": list(map(plain, sections))}


def _cell(cell: str | float) -> Answer:
    if isinstance(cell, Figure):
        return {"text": cell, "figure": True, "bar": cell.bar}
    if isinstance(cell, Mention):
        return {"text": cell, "variable": cell.variable, "option": cell.option}
    return {"text": cell}
