"""Every query on models that were not tuned to: first, repeated, and as a whole command."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import sumout
from benchmarks import harness
from benchmarks.harness import Table, duration, per_call, timed

MODELS = ["shuffled-alarm", "grid-12", "pedigree-300", "noisy-45", "chain-500"]
WARMING_SECONDS = 1.2


def queries(asked, frame):
    """By name: a function of a case that gives numbers, and the command's words if it has any."""
    return {
        "one marginal": (lambda case: case.marginal(asked[0]), ["query", asked[0]]),
        "all marginals": (lambda case: case.marginals(), ["query"]),
        "P(e)": (lambda case: case.log_evidence, None),
        "joint of 3": (lambda case: case.joint(asked), ["query", *asked, "--joint"]),
        "MPE": (lambda case: case.mpe().log_joint, ["mpe"]),
        "MAP of 3": (lambda case: case.map(asked).log_joint, ["map", *asked]),
        "top 5": (
            lambda case: [each.log_joint for each in case.explanations(5)],
            ["mpe", "--top", "5"],
        ),
        "10,000 samples": (lambda case: case.sample(10_000, seed=0), None),
        "predict 10,000": (
            lambda case: case.without(case.findings).predict(frame, asked),
            ["predict", "cases.csv", *(f"-t{name}" for name in asked)],
        ),
        "explain": (lambda case: len(str(case.explain(asked[0]))) > 0, ["explain", asked[0]]),
        "plan": (lambda case: case.plan().fits, ["plan"]),  # Its width changes with the route.
    }


def measure(name, folder):
    """By query: the seconds of the first call, of a repeated call, and of the command."""
    model = harness.open_model(name)
    model.save(path := Path(folder, "model.xdsl"))
    cases = harness.leaf_evidence(model, 32, same_leaves=True)
    frame = pd.DataFrame(cases).sample(10_000, replace=True, random_state=0).astype("category")
    frame.to_csv(Path(folder, "cases.csv"), index=False)
    hidden = [variable for variable in model.variables if variable not in cases[0]]
    asked = np.random.default_rng(0).choice(hidden, 3, replace=False).tolist()
    check(model.given(cases[0]), asked)
    times = {"load": (timed(sumout.load, path)[0], None, None)}
    for title, (query, words) in queries(asked, frame).items():
        network = sumout.Network(model.model)
        first, answer = timed(query, network.given(cases[0]))

        def ask(case, query=query, network=network):
            return query(network.given(case))

        network.compile()
        per_call(ask, cases, seconds=min(WARMING_SECONDS, 300 * first), fewest=1)
        np.testing.assert_allclose(np.asarray(ask(cases[0])), np.asarray(answer), atol=1e-9)
        findings = [f"-e{key}={state}" for key, state in cases[0].items() if "predict" not in title]
        command = words and [sys.executable, "-m", "sumout", words[0], path, *words[1:], *findings]
        whole = (
            words
            and timed(
                lambda line=command: subprocess.run(
                    line, check=True, capture_output=True, cwd=folder
                )
            )[0]
        )
        times[title] = first, per_call(ask, cases, seconds=0.3, fewest=1), whole
    return times


def check(case, asked):
    """The engine against variable elimination, which shares no code with it."""
    textbook = case.using(method="variable-elimination")
    np.testing.assert_allclose(case.joint(asked), textbook.joint(asked), atol=1e-9)
    np.testing.assert_allclose(case.marginals(asked), textbook.marginals(asked), atol=1e-9)
    np.testing.assert_allclose(case.map(asked).log_joint, textbook.map(asked).log_joint)


def main(names):
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(name, folder) for name in names]
    for at, title in enumerate(["The first call", "A repeated call", "The whole command"]):
        table = Table(title, "query", *names)
        for query in columns[0]:
            if columns[0][query][at]:
                table.row(query, *(duration(column[query][at]) for column in columns))
    alarm = harness.open_model("alarm")
    for kind, case in (
        ("prior", alarm),
        ("posterior", alarm.given(harness.leaf_evidence(alarm, 1)[0])),
    ):
        print(f"\nA million {kind} samples of alarm take {duration(timed(case.sample, 10**6)[0])}.")


if __name__ == "__main__":
    main(harness.chosen(MODELS, __doc__))
