"""The commands, and the Python, that give what is on show."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence

from sumout.formats.examples import EXAMPLES, OTHER_NAMES
from sumout.model.about import FAULT
from sumout.model.findings import Jeffrey, Likelihood, StateSet
from sumout.model.names import number_text
from sumout.view.scene import Scene


def commands(scene: Scene) -> str:
    """A line for the bars, and one for each open part of the panel."""
    lines: list[str] = []
    if scene.model.diagram:
        lines += _decision_commands(scene)
        if scene.choices.open:  # The other commands take a diagram only once all is decided.
            return "\n".join(lines)
    lines.append(_command(scene, "query", _shown(scene) or ()))
    if scene.explains:
        state = [] if scene.state is None else ["--state", scene.state]
        lines.append(_command(scene, "explain", [scene.target], state))
    if _diagnoses(scene):
        lines.append(_command(scene, "explain"))
    if scene.has("mpe"):
        lines.append(_command(scene, "mpe"))
    return "\n".join(lines)


def python(scene: Scene) -> str:
    calls = [f"marginals({_shown(scene) or ''})"]
    if scene.explains:
        arguments = [scene.target] if scene.state is None else [scene.target, scene.state]
        calls.append(f"explain({', '.join(map(repr, arguments))})")
    calls += ["diagnose()"] * _diagnoses(scene) + ["mpe()"] * scene.has("mpe")
    lines = ["import sumout", "", f"case = {_loading(scene)}", *_python_findings(scene)]
    if scene.model.diagram:
        lines += _python_decisions(scene)
    return "\n".join([*lines, *(f"print(case.{call})" for call in calls)])


def _shown(scene: Scene) -> list[str] | None:
    variables = [box.key for box in scene.boxes if box.key in scene.model.positions]
    return variables if scene.part.around else None


def _diagnoses(scene: Scene) -> bool:
    """With no findings, there are causes to rank only if the model marks its faults."""
    marked = any(variable.about.role == FAULT for variable in scene.model.variables)
    return scene.has("causes") and (marked or bool(scene.observations))


def _decision_commands(scene: Scene) -> Iterator[str]:
    """A policy gives worths only by situation, so each of its options gets a line of its own."""
    order = scene.subject.source.order
    ordered = ["--order", ",".join(order)] if order else []
    yield _command(scene, "decide", more=ordered)
    for decision in scene.choices.conditional:
        for option in scene.choices.worths(decision):
            yield _command(scene, "decide", more=[*ordered, "-e", f"{decision}={option}"])


def _command(scene: Scene, name: str, targets: Sequence[str] = (), more: Sequence[str] = ()) -> str:
    path, encoding, slices, _ = scene.subject.source
    options = [*more]
    options += ["--encoding", encoding] if encoding else []
    options += ["--slices", str(slices)] if slices else []
    for variable, state in (scene.subject.done | scene.interventions).items():
        options += ["--do", f"{variable}={state}"]
    for variable, finding in scene.observations:
        options += ["-e", variable + _typed(finding)]
    operands = [path, *targets]
    dashed = any(each.startswith("-") for each in operands)  # It would be taken for an option.
    words = ["sumout", name, *([*options, "--", *operands] if dashed else [*operands, *options])]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _typed(finding: object) -> str:
    if isinstance(finding, StateSet):
        return f"!={','.join(map(str, finding.states))}"
    if isinstance(finding, Likelihood):
        pairs = map("{}:{}".format, finding.states or (), map(number_text, finding.weights))
        return ("~" if isinstance(finding, Jeffrey) else "=") + ",".join(pairs)
    return f"={finding}"


def _loading(scene: Scene) -> str:
    path, encoding, slices, _ = scene.subject.source
    if path in (*EXAMPLES, *OTHER_NAMES) and not os.path.isfile(path):
        return f"sumout.example({path!r})"
    options = {"encoding": encoding, "steps": slices}
    given = "".join(f", {name}={value!r}" for name, value in options.items() if value)
    return f"sumout.load({path!r}{given})"


def _python_findings(scene: Scene) -> Iterator[str]:
    if done := scene.subject.done | scene.interventions:
        yield f"case = case.do({done})"
    calls: list[dict[str, str]] = []
    for name, finding in scene.observations:
        if not calls or name in calls[-1]:  # A dict holds one finding for each variable.
            calls.append({})
        calls[-1][name] = _written(finding)
    for call in calls:
        items = "".join(f"    {name!r}: {text},\n" for name, text in call.items())
        yield f"case = case.given({{\n{items}}})"


def _python_decisions(scene: Scene) -> Iterator[str]:
    order, taken = scene.subject.source.order, scene.choices.taken
    yield f"strategy = case.decide({order or ''})"
    yield "print(strategy)"
    for decision in [*taken, *scene.choices.open]:
        if len(scene.choices.worths(decision)) > 1:
            yield f"print(case.expected_utilities({decision!r}{f', {order}' if order else ''}))"
    yield f"case = strategy.network{f'.without({taken})' if taken else ''}"


def _written(finding: object) -> str:
    if isinstance(finding, StateSet):
        return f"sumout.none_of({', '.join(map(repr, finding.states))})"
    if isinstance(finding, Likelihood):
        weights = dict(zip(finding.states or (), finding.weights, strict=True))
        return f"sumout.{type(finding).__name__.lower()}({weights})"
    return repr(finding)
