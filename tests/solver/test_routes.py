"""The solver takes its fast paths unasked, `plan` names them, and its plans are good."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import sumout
from sumout.backends.compiled.program import Program
from sumout.planning.planner import Planner
from sumout.solver import compiler, outline, programs
from tests.networks import BITS, chain, diagnosis, grid, noisy_diagnosis, pair, symptoms_seen
from tests.routes import last_route, routed

QUERIES = {
    ("marginals", None): lambda net: net.marginals(),
    ("evidence", None): lambda net: net.log_evidence,
    ("joint", ("1", "7")): lambda net: net.joint(["1", "7"]),
    ("mpe", None): lambda net: net.mpe(),
    ("map", ("1", "7")): lambda net: net.map(["1", "7"]),
}


@pytest.fixture(autouse=True)
def kernels_loaded():
    compiler.warm_up()


@pytest.mark.parametrize("route", ["dense", "kernel", "compiled", "gpu"])
@pytest.mark.parametrize("task", QUERIES, ids=lambda task: task[0])
def test_a_forced_route_answers_by_itself(task, route):
    case = routed(grid(4).model, route).given({"3": 1})
    QUERIES[task](case)
    assert last_route(case) == case.plan(*task).route == route


@pytest.mark.parametrize("task", QUERIES, ids=lambda task: task[0])
def test_a_first_query_goes_to_the_kernel_and_later_ones_to_a_program(task):
    net, routes = grid(5), []
    for turn in range(3000):
        case = net.given({"3": turn % 2, "20": turn // 2 % 2})
        QUERIES[task](case)
        routes.append(last_route(net))
    assert (routes[0], routes[-1], case.plan(*task).route) == ("kernel", "compiled", "compiled")


def test_a_tiny_model_needs_no_plan():
    case = pair().given({"B": 1})
    assert case.plan().route == "joint"
    assert case.marginal("A")[1] == pytest.approx(0.24 / 0.31)
    assert last_route(case) == "joint"


def test_tables_of_cases_go_into_lanes_when_long_or_when_they_keep_coming():
    net, cells = grid(5), np.random.default_rng(0).choice(BITS, (2, 20_000))
    frame = pa.table({"0": cells[0], "24": cells[1]})
    net.predict(frame)
    assert last_route(net) == "lanes"
    net = grid(5).compile()
    net.predict(frame[:8])
    assert last_route(net) == "rows"  # each by the program that is at hand
    for _ in range(2000):
        net.predict(frame[:8])
    assert last_route(net) == "lanes"


def test_cases_bound_for_lanes_get_no_long_plan_for_dense_tables(monkeypatch):
    spent, improve = [], Planner.improve

    def noted(planner, price, most_seconds):
        improve(planner, price, most_seconds)
        spent.append(planner.spent)

    monkeypatch.setattr(Planner, "improve", noted)
    net, cells = grid(12), np.random.default_rng(0).choice(BITS, (2, 5000))
    net.predict(pa.table({"0": cells[0], "143": cells[1]}), ["70"])
    assert last_route(net) == "lanes"
    assert 0 < max(spent) < 0.1


@pytest.mark.parametrize("compiled", [False, True])
def test_a_new_table_keeps_the_plans(monkeypatch, compiled):
    net = diagnosis(causes=12, effects=30)
    case = (net.compile() if compiled else net).given({"e0": 1})
    case.marginals()
    expected = sumout.Network(net.with_table("c3", [0.5, 0.5]).model, case.evidence).marginals()
    monkeypatch.setattr(outline, "greedy_tree", None)
    monkeypatch.setattr(Program, "__init__", None)
    assert_allclose(case.with_table("c3", [0.5, 0.5]).marginals(), expected)
    assert last_route(case) == ("compiled" if compiled else "kernel")


def test_a_program_that_counts_on_a_zero_does_not_serve_a_table_without_it():
    net = chain(14).compile().with_table("x5", [[0.5, 0.5], [0.25, 0.75]])
    assert net.given({"x0": 0}).marginal("x13")[1] == pytest.approx(0.5)


def test_no_query_of_a_stream_prepares_much_for_later_ones(monkeypatch):
    net, spent, credit = noisy_diagnosis(60, 150), [], programs.Programs.credit
    monkeypatch.setattr(
        programs.Programs, "credit", lambda *all: spent.append(credit(*all)) or spent[-1]
    )
    for seed in range(300):
        net.given(symptoms_seen(150, 3, 10, seed)).marginal("f0")
    assert 0 < max(spent) <= programs.LONGEST_STAGE


@pytest.mark.parametrize(("side", "ceiling"), [(18, 2e8), (22, 6e9)])
def test_the_planner_stays_under_its_ceilings(side, ceiling):
    """Greedy trees need 4e8 and 4e10 operations."""
    assert grid(side).plan("evidence").operations < ceiling
