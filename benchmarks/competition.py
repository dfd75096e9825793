"""`sumout solve --task MAR` with default settings on the problems of the UAI 2014 competition."""

import subprocess
import sys

import numpy as np

from benchmarks import harness
from benchmarks.harness import Table, duration, timed

TARGET_SECONDS = 30


def solve(name):
    """The seconds that the whole command takes, and a verdict on its answer."""
    command = [sys.executable, "-m", "sumout", "solve", harness.uai(name, "gz"), "--task", "MAR"]
    command += ["--evidence", harness.uai(name, "evid")]
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    if done.returncode:
        return seconds, f"refused with status {done.returncode}"
    found, published = (
        np.array(text.split()[1:], float)
        for text in (done.stdout, harness.uai(name, "MAR").read_text())
    )
    gap = np.abs(found - published).max()
    return seconds, "matches" if gap < 1e-5 else f"differs by {gap:.2g}"


def main(names):
    results = {name: solve(name) for name in names}
    table = Table(
        "UAI 2014, all marginals, whole command", "problems", "count", "slowest", "answer"
    )
    groups = {}
    for name, (seconds, verdict) in results.items():
        ordinary = verdict == "matches" and seconds < 5
        groups.setdefault(name.partition("_")[0] if ordinary else name, []).append(
            (seconds, verdict)
        )
    for group, runs in groups.items():
        table.row(group, len(runs), duration(max(runs)[0]), runs[0][1])
    solved = sum(
        verdict == "matches" and seconds <= TARGET_SECONDS for seconds, verdict in results.values()
    )
    print(f"\n{solved} of {len(results)} match within {TARGET_SECONDS} s.")


if __name__ == "__main__":
    main(harness.chosen(harness.uai_names(), __doc__))
