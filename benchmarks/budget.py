"""All marginals under a small memory budget: time, growth of the process, and the forecast."""

import re
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.harness import Table, duration, timed

BUDGET = "64MB"


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name, memory):
    """In a fresh process that has loaded the libraries: seconds, growth, plan and answers."""
    harness.open_model("ising-14").using(memory="200kB").compile().mpe()
    network = harness.open_model(name).using(memory=memory)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = resident("VmRSS")
    seconds, marginals = timed(network.marginals)
    growth, plan = resident("VmHWM") - before, network.plan()
    return seconds, growth, plan.peak_bytes, plan.slices, np.asarray(marginals)


def main(names):
    header = "model", "unbounded", "growth", "forecast", BUDGET, "growth", "forecast", "slices"
    table = Table(f"All marginals within {BUDGET}", *header)
    for name in names:
        free, bound = (
            harness.in_child(measure, name, each, seconds=600) for each in (None, BUDGET)
        )
        np.testing.assert_allclose(bound[-1], free[-1], atol=1e-10)
        cells = [
            [duration(run[0]), *(f"{size / 1e6:.0f} MB" for size in run[1:3])]
            for run in (free, bound)
        ]
        table.row(name, *cells[0], *cells[1], bound[3])


if __name__ == "__main__":
    main(harness.chosen(["ising-22", "munin1", "Grids_15"], __doc__))
