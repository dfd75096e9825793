"""Time and memory from a file to an answer, on thin models of 5,000 and 50,000 variables."""

import tempfile
from pathlib import Path

import sumout
from benchmarks import harness
from benchmarks.budget import resident
from benchmarks.harness import Table, duration, timed

COUNTS = 5_000, 50_000


def measure(path, findings, query):
    sumout.example("asia").mpe()
    before = resident("VmRSS")
    seconds, _ = timed(lambda: getattr(sumout.load(path).given(findings), query)())
    return seconds, resident("VmHWM") - before


def main(names):
    header = "model", "query", *(f"{count:,} variables" for count in COUNTS), "time", "memory"
    table = Table("Growth with ten times the variables", *header)
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            files = []
            for count in COUNTS:
                network, path = harness.open_model(f"{name}-{count}"), Path(folder, f"{count}.bif")
                network.save(path)
                files.append((path, harness.leaf_evidence(network, 1)[0]))
            for query in ("marginals", "mpe"):
                small, large = (
                    harness.in_child(measure, *file, query, seconds=600) for file in files
                )
                cells = [
                    f"{duration(seconds)}, {size / 1e6:.0f} MB" for seconds, size in (small, large)
                ]
                table.row(
                    name,
                    query,
                    *cells,
                    *(f"{b / a:.1f}×" for a, b in zip(small, large, strict=True)),
                )


if __name__ == "__main__":
    main(harness.chosen(["chain", "tree", "hub"], __doc__))
