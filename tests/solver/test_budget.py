"""Memory, time, and stopping."""

import _thread
import threading
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sumout
from sumout import BudgetError, QueryError
from sumout.model.query import Query
from sumout.runtime import amounts, limits
from sumout.runtime.watch import Watch
from sumout.solver.programs import Request
from tests.networks import BITS, diagnosis, grid, pair
from tests.routes import routed

QUERIES = {
    "evidence": lambda net: net.log_evidence,
    "marginals": lambda net: np.asarray(net.marginals()),
    "joint": lambda net: np.asarray(net.joint(["0", "77", "143"])),
    "mpe": lambda net: [each.log_joint for each in net.explanations(2)],
    "map": lambda net: net.map(["0", "77", "143"]).log_joint,
}


@pytest.mark.parametrize("task", QUERIES)
def test_slices_give_the_same_answers_within_the_budget(task):
    net = grid(12)
    variables = ["0", "77", "143"] if task in ("joint", "map") else None
    small = net.using(memory=net.plan(task, variables).peak_bytes / 4)
    plan = small.plan(task, variables)
    assert plan.slices > 1
    assert plan.peak_bytes <= small.settings.memory
    assert_allclose(QUERIES[task](small), QUERIES[task](net), rtol=1e-11)


def test_sliced_samples_follow_the_marginals():
    net = grid(9)
    small = net.using(memory=net.plan("sample").peak_bytes / 3)
    assert small.plan("sample").slices > 1
    draws = np.vstack([small.sample(50, seed=seed) for seed in range(20)])
    assert_allclose(draws.mean(axis=0), np.asarray(net.marginals())[1::2], atol=0.07)


@pytest.mark.parametrize("budget", [None, "6MB"])
def test_the_forecast_is_near_the_measured_peak(budget):
    grid(17).using(memory=budget).marginals()  # loads the kernels
    net = grid(17).using(memory=budget)
    net.plan()
    tracemalloc.start()
    net.marginals()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < peak / net.plan().peak_bytes < 1.5


def test_hopeless_work_is_refused_with_its_size():
    net = grid(40)
    assert not net.plan().fits
    with pytest.raises(BudgetError, match=r"width \d+ and needs .* operations.*Allow more memory"):
        net.marginals()


def test_results_count_against_the_budget():
    with pytest.raises(BudgetError, match="joint table of these 49 variables"):
        grid(7).joint(range(49))
    with pytest.raises(BudgetError, match="samples need 8 TB"):
        sumout.example("asia").sample(10**12)


def test_the_time_limit_stops_work_and_leaves_the_network_usable():
    net = grid(8)
    with pytest.raises(BudgetError, match="time"):
        net.using(time_limit=1e-6).marginals()
    assert_allclose(net.marginals(), grid(8).marginals())


def test_an_interrupt_leaves_the_network_usable():
    net = grid(18).using(memory="300kB")
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        net.marginals()
    assert_allclose(net.using(memory=None).marginal("0"), grid(18).marginal("0"))


@pytest.mark.parametrize(
    ("text", "count"), [("64MB", 64e6), (" 1.5 gib", 1.5 * 2**30), (1e9, 1e9), ("2g", 2e9)]
)
def test_amounts_of_memory(text, count):
    assert amounts.parse_bytes(text) == count


@pytest.mark.parametrize(
    "setting",
    [
        {"memory": "lots"},
        {"memory": -1},
        {"memory": 0.5},
        {"time_limit": 0},
        {"workers": 1.5},
        {"device": "tpu"},
        {"memroy": 1},
        {"order": 3},
    ],
)
def test_bad_settings_are_refused_at_once(setting):
    with pytest.raises(QueryError):
        sumout.example("asia").using(**setting)


def test_container_limits_of_both_versions(tmp_path):
    (tmp_path / "groups").write_text("0::/pod/job\n4:cpu,memory:/old\n3:pids:/other\n")
    files = {
        "pod/job/memory.max": "max",
        "pod/job/memory.high": 1500,
        "pod/memory.max": 2000,
        "memory/old/memory.limit_in_bytes": 3000,
        "pod/cpu.max": "max 100000",
        "pod/job/cpu.max": "250000 100000",
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/old/cpu.cfs_quota_us": 50000,
        "cpu/old/cpu.cfs_period_us": 100000,
    }
    for name, limit in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n")
    places = str(tmp_path / "groups"), str(tmp_path)
    assert list(limits.container_memory(*places)) == [2000, 1500, 3000]
    assert list(limits.container_cores(*places)) == [3, 1]


def test_a_diagnosis_model_too_wide_as_a_whole_is_answered_symptom_by_symptom():
    net = diagnosis(causes=120, effects=500)
    case = net.given({"e0": 1, "e1": 0})
    assert case.plan().width < 10
    found = case.marginals()
    for name in [*net.parents("e0"), "c7", "e1", "e2", "e499"]:
        assert_allclose(found[name], case.using(method="variable-elimination").marginal(name))


def test_one_easy_part_does_not_stand_for_the_others():
    table = [[[0.4, 0.6], [0.9, 0.1]], [[0.3, 0.7], [0.5, 0.5]]]
    lattice = [
        sumout.node(f"x{at}", BITS, table, [f"x{at - 1}", f"x{at - 40}"])
        if at >= 40
        else sumout.node(f"x{at}", BITS, [0.5, 0.5])
        for at in range(1640)
    ]
    easy = sumout.node("easy", BITS, [0.5, 0.5])
    assert not sumout.bayesian(easy, lattice).plan().fits


def test_the_time_limit_covers_all_the_runs_of_one_call():
    with pytest.raises(BudgetError, match="time limit"):
        grid(6).using(time_limit=0.3).explanations(10**9)


def test_samples_need_little_memory_beyond_their_own():
    case = pair().given({"B": 1}).using(memory="8MB")
    tracemalloc.start()
    samples = case.sample(1_500_000, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6
    assert np.asarray(samples)[:, 0].mean() == pytest.approx(0.24 / 0.31, abs=0.002)


def test_interrupts_at_any_moment_leave_no_clock_running():
    net = grid(4).using(time_limit=0.2)
    for _ in range(100):
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            threading.Timer(0.002, _thread.interrupt_main).start()
            while True:
                routed(net.model, "dense").using(time_limit=0.2).marginal("0")
    time.sleep(0.25)
    assert_allclose(net.marginals(), grid(4).marginals())


def test_derivatives_for_a_target_of_many_states_are_refused_before_they_fill_the_memory():
    states = [str(at) for at in range(10_000)]
    table = np.random.default_rng(0).dirichlet([1, 1], len(states))
    nodes = sumout.node("x", states, np.full(len(states), 1e-4)), sumout.node("y", BITS, table, "x")
    with pytest.raises(BudgetError, match="10,000 states of 'x'"):
        sumout.bayesian(nodes).given({"y": 1}).using(memory="100MB").impact("x")


def test_a_refusal_counts_the_workers():
    net = grid(14).using(memory="8kB", time_limit=4)
    assert not net.using(workers=1).plan("evidence").fits
    with ProcessPoolExecutor(1) as pool:
        shared = net.using(workers=10_000, executor=pool).plan("evidence")
    assert shared.fits
    assert shared.seconds > 4 > shared.seconds / shared.workers


def test_the_time_limit_stops_the_compiling_of_a_batch_and_not_the_next_one():
    solver = routed(grid(6).model, "compiled")._engine
    request = Request(Query((0,)), (1, 2), lanes=True)
    with Watch(solver.settings._replace(time_limit=1e-9)) as watch, pytest.raises(BudgetError):
        solver.programs.built(request.key, request, watch)
    assert not solver.programs.find(request.key)
    assert solver.programs.built(request.key, request)
