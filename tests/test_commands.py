"""The commands query, mpe, map, plan and solve, as a user runs them."""

import json
import math
import os
import pty
import signal
import subprocess
import sys

import pytest
from pytest import approx  # noqa: PT013

import sumout
from sumout.cli import main
from sumout.cli.findings import parse_finding
from tests.networks import chain, grid

PAIR = "BAYES 2  2 2  2  1 0  2 0 1  2 .7 .3  4 .9 .1 .2 .8"
COMMAND = [sys.executable, "-m", "sumout"]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pair.uai").write_text(PAIR)
    (tmp_path / "pair.evid").write_text("1 1 1")
    (tmp_path / "pair.query").write_text("1 0")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["sumout", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("finding", "posterior"),
    [
        ("1=1", 0.24 / 0.31),
        ("1!=0", 0.24 / 0.31),
        ("1=0,1", 0.3),
        ("1=0:1,1:4", 0.5285),
        ("1~0:.2,1:.8", 0.6367),
    ],
)
def test_every_kind_of_finding(run, finding, posterior):
    status, printed, errors = run(f"query pair.uai 0 -e {finding} --json")
    assert (status, errors) == (0, "")
    assert json.loads(printed)["marginals"] == {
        "0": approx({"0": 1 - posterior, "1": posterior}, abs=5e-5)
    }


def test_names_that_look_like_syntax():
    states = ["(0, 5]", ">=7.5", "a:1"]
    model = sumout.bayesian(sumout.node("x=y", states, [0.2, 0.3, 0.5])).model
    assert [parse_finding(model, f"x=y={state}") for state in states] == [
        {"x=y": each} for each in states
    ]
    assert parse_finding(model, "x=y=(0, 5], a:1") == {"x=y": sumout.one_of("(0, 5]", "a:1")}
    assert parse_finding(model, "x=y=(0, 5]:1,>=7.5:2,a:1:3") == {
        "x=y": sumout.likelihood(dict(zip(states, (1, 2, 3), strict=True)))
    }


def test_findings_are_matched_as_in_python(run):
    assert run("query asia -e XRay=YES,No -e Dysp=Yes -e tub=?") == run("query asia -e dysp=yes")


@pytest.mark.parametrize(
    "line",
    [
        "query m.bif --trace",
        "query m.bif --trace --json",
        "mpe m.bif --trace --method hugin",
        "explain m.bif 肺",
        "treewidth m.bif",
        "draw m.bif",
        "predict m.bif m.csv --mpe",
        "query m.bif 肝",
    ],
)
def test_redirected_output_holds_any_name(tmp_path, line):
    sumout.bayesian(sumout.node("肺", ["да", "нет"], [0.2, 0.8])).save(tmp_path / "m.bif")
    (tmp_path / "m.csv").write_text("肺\nда\n", "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [*COMMAND, *line.split()]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == (2 if "肝" in line else 0)
    assert "肺" in (done.stdout + done.stderr).decode()


def test_the_encoding_of_a_model(run, tmp_path):
    text = "variable Да { type discrete [2] { a, b }; } probability (Да) { table .2, .8; }"
    (tmp_path / "m.bif").write_text("network n {} " + text, "cp1251")
    (tmp_path / "m.csv").write_text("Да\nb\n", "koi8-r")
    assert "Да" in run("query m.bif --encoding cp1251")[1]
    assert "Да" in run("treewidth m.bif --encoding cp1251")[1]
    assert "Да" in run("predict m.bif m.csv --model-encoding cp1251 --encoding koi8-r")[1]


def test_help_and_mistakes_in_usage(run):
    status, printed, _ = run("-h")
    names = [line.split()[0] for line in printed.partition("Commands:\n")[2].splitlines()]
    assert (status, names[0]) == (0, "query")
    for name in names:
        assert f"Example: sumout {name} " in run(f"{name} --help")[1]
    assert run("--version")[1].startswith("sumout 0.")
    for line in "", "qery", "query", "query asia --jsn", "mpe asia --top 0":
        assert run(line)[:2] == (2, "")


def test_a_query_imports_little():
    script = "import atexit, sys, sumout.cli; atexit.register(lambda: print(*sys.modules))"
    command = [sys.executable, "-c", f"{script}; sumout.cli.main()", "query", "asia"]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "sumout.cli.query" in loaded
    assert not loaded & {"sumout.cli.predict", "numba", "pyarrow", "rich", "importlib.metadata"}


def test_joint_intervention_and_trace(run):
    _, printed, errors = run("query pair.uai 1 0 --joint --do 1=1 --json --trace")
    assert json.loads(printed)["joint"] == [[0, 0], approx([0.7, 0.3])]
    assert errors


def test_explanations(run):
    found = json.loads(run("mpe pair.uai --top 2 --json")[1])["explanations"]
    assert [each["probability"] for each in found] == approx([0.63, 0.24])
    assert run("map pair.uai 0 -e 1=1")[1].split()[:4] == ["variable", "state", "0", "1"]


def test_plan(run):
    assert json.loads(run("plan asia --json")[1])["width"] == 2
    chain(1200, [[0.9, 0.1], [0.2, 0.8]]).save("chain.bif")
    names = " ".join(f"x{at}" for at in range(1200))
    assert json.loads(run(f"plan chain.bif {names} --task joint --json")[1])["fits"] is False


@pytest.mark.parametrize(
    ("task", "numbers"),
    [
        ("PR", [math.log10(0.31)]),
        ("MAR", [2, 2, 7 / 31, 24 / 31, 2, 0, 1]),
        ("MPE", [2, 1, 1]),
        ("MAP", [2, 1, 1]),
        ("MMAP --query pair.query", [1, 0, 1]),
    ],
)
def test_solve(run, task, numbers):
    title, line = run(f"solve pair.uai --evidence pair.evid --task {task}")[1].splitlines()
    assert (title, list(map(float, line.split()))) == (task.split()[0], approx(numbers))


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("query nowhere.bif", 2, "no file 'nowhere.bif'"),
        ("query asia lunk", 2, "did you mean 'lung'"),
        ("query asia -e xray", 2, "VARIABLE=STATE"),
        ("query asia -e xray=", 2, "VARIABLE=STATE"),
        ("query asia -e xray=yes:much,no:1", 2, "with a number"),
        ("query asia --method hugn", 2, "did you mean 'hugin'"),
        ("query asia --do smoke=yes --do smoke=no", 2, "once"),
        ("query asia --joint", 2, "targets"),
        ("solve pair.uai --task MMAP", 2, "--query"),
        ("solve pair.uai --task PR --evidence nowhere", 2, "nowhere"),
        ("query asia smoke -e lung=yes -e either=no", 3, "lung=yes and either=no"),
        ("mpe asia --memory 10", 4, "too large"),
    ],
)
def test_errors_are_one_line_and_a_status(run, line, status, message):
    code, printed, errors = run(line)
    assert (code, printed, errors.count("\n")) == (status, "", 1)
    assert message in errors


@pytest.mark.parametrize("sink", ["closed pipe", "/dev/full"])
def test_output_that_cannot_be_written_gives_no_traceback(sink):
    if sink == "closed pipe":
        reader, writer = os.pipe()
        os.close(reader)
    elif os.path.exists(sink):
        writer = os.open(sink, os.O_WRONLY)
    else:
        pytest.skip(f"this system has no {sink}")
    done = subprocess.run(
        [*COMMAND, "query", "asia"], stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    assert done.returncode != 0
    assert done.stderr in ("", "sumout: error: [Errno 28] No space left on device\n")


def test_long_work_shows_progress_on_a_terminal_and_stops_on_interrupt(tmp_path):
    grid(18).save(tmp_path / "grid.uai")
    screen, terminal = pty.openpty()
    command = [*COMMAND, "query", tmp_path / "grid.uai", "--memory", "300kB"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = b""
        while b"solving" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == (b"", 130)
    os.close(screen)


def test_a_title_may_start_with_a_name_and_a_sign():
    net = sumout.bayesian(sumout.node("smell", ["yes", "no"], [0.5, 0.5], title="Smell = gas"))
    assert parse_finding(net.model, "Smell = gas=yes") == {"smell": "yes"}
    assert parse_finding(net.model, "Smell = yes") == {"smell": "yes"}


def test_an_explanation_cut_down_to_what_is_unusual(run):
    line = "mpe asia -e xray=yes -e dysp=yes -e smoke=yes --unusual"
    table, figures = run(line)[1].split("\n\n")
    assert [row.split() for row in table.splitlines()] == [
        ["variable", "state", "usually"],
        ["lung", "yes", "no"],
        ["either", "yes", "no"],
        ["bronc", "yes", "no"],
    ]
    assert figures.startswith("P(x | e)")
    both = run("mpe asia -e smoke=no --top 2 --unusual")[1].split("\n\n")[0]
    assert both.split()[4:] == ["dysp", "no", "yes", "no", "bronc", "no", "yes", "no"]
    assert run(f"{line} --json")[0] == 2


@pytest.mark.parametrize("method", ["", "--method hugin"])
def test_an_illegal_order_for_map_is_explained_once(method):
    def warned(order):
        words = f"map sprinkler rain --order {order} {method}".split()
        return subprocess.run([*COMMAND, *words], capture_output=True, text=True, check=True).stderr

    assert warned("rain,winter").count("illegal for MAP: it maximises 'rain'") == 1
    assert "illegal" not in warned("winter,rain")
