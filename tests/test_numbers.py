"""Numbers as findings, and the mean and spread of a posterior."""

import math
import pickle
import subprocess
import sys
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import sumout
from sumout import bayesian, intervals, node
from tests.pump import pump

INF = math.inf


def lone(states, row=None, **about):
    return bayesian(node("x", states, row or [1 / len(states)] * len(states), **about))


def state_for(network, finding):
    return network.given({"x": finding}).findings["x"]


@pytest.mark.parametrize(
    "number", [47, 47.0, "47", " 4.7e1 ", "047", np.int8(47), np.float32(47), Decimal(47), 30]
)
def test_a_number_finds_its_interval_however_it_is_given(number):
    assert state_for(lone(intervals([0, 30, 50, 120])), number) == "30 to 50"


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([0, 30, 50], {0: 0, 29.999: 0, 30: 1, 50: 1}),
        ([50, 30, 0], {0: 1, 29.999: 1, 30: 0, 50: 0}),
        ([-INF, 0, INF], {-INF: 0, -1e300: 0, 0: 1, INF: 1}),
        ([1, 1, 5, 5], {1: 0, 1.01: 1, 4.99: 1, 5: 2}),
        ([0, 2, 2, 9], {1.9: 0, 2: 1, 2.1: 2, 9: 2}),
    ],
)
def test_the_lower_end_and_the_very_top_are_closed(edges, expected):
    network = lone(intervals(edges, range(100, 99 + len(edges))))
    assert {each: int(state_for(network, each)) - 100 for each in expected} == expected


@pytest.mark.parametrize("count", [3, 200])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_whole_array_is_binned_like_each_number(count, kind):
    edges = (np.arange(count + 1) * 7 / 10).tolist()
    scale = lone(intervals(edges)).model.variables[0].scale
    numbers = np.array(
        [-1, *edges, *np.random.default_rng(0).uniform(0, edges[-1], 500), 1e9], kind
    )
    expected = [
        next((at for at, (low, high) in enumerate(pairwise(edges)) if low <= x < high), -2)
        if x != edges[-1]
        else count - 1
        for x in map(float, map(str, numbers))
    ]
    assert scale.states_of(numbers).tolist() == expected


@pytest.mark.parametrize("number", [-0.1, 120.1, INF, "500"])
def test_a_number_outside_is_an_error_that_names_the_range(number):
    with pytest.raises(sumout.EvidenceError, match=f"'x'.*{number}.*range, 0 to 120"):
        state_for(lone(intervals([0, 30, 120])), number)


def test_a_name_wins_over_a_number_and_a_number_over_a_title():
    network = lone(intervals([0, 10, 20], ["15", "b"]), state_titles=["", "3"])
    assert [state_for(network, each) for each in (15, 15.0, 16, 3)] == ["15", "15", "b", "15"]


def test_a_truth_value_is_no_number():
    with pytest.raises(sumout.EvidenceError, match="give a number"):
        state_for(lone(intervals([0, 10, 20])), True)


def test_values_match_exactly_and_only_if_one_state_has_them():
    network = lone(["a", "b", "c", "d"], values=[0.1, 0, 7, 7])
    assert [state_for(network, each) for each in (0.1, np.float32(0.1), "0")] == ["a", "a", "b"]
    with pytest.raises(sumout.EvidenceError, match=r"values are 0\.1, 0, 7, 7"):
        state_for(network, 1)
    with pytest.raises(sumout.EvidenceError, match="more than one state"):
        state_for(network, 7)


@pytest.mark.parametrize("closed", ["left", "right", "neither"])
@pytest.mark.parametrize("suffix", [".bif", ".xdsl", ".net"])
def test_pandas_intervals_keep_their_closed_ends_even_in_a_file(closed, suffix, tmp_path):
    bins = pd.IntervalIndex.from_breaks([0, 0.3, 50, 120], closed)
    lone(bins).save(tmp_path / f"a{suffix}")
    for network in lone(bins), sumout.load(tmp_path / f"a{suffix}"):
        assert network.about("x").edges == (0, 0.3, 50, 120)
        for number in 0, 0.3, 7, 50, 120:
            if holders := [str(each) for each in bins if number in each]:
                assert [state_for(network, number)] == holders
            else:
                with pytest.raises(sumout.EvidenceError, match="0 to 120"):
                    state_for(network, number)


def test_pandas_intervals_may_come_in_any_order_and_leave_gaps():
    network = lone([pd.Interval(10, 20), pd.Interval(0, 4)], [0.25, 0.75])
    assert state_for(network, 20) == "(10, 20]"
    assert network.marginal("x").mean == pytest.approx(0.25 * 15 + 0.75 * 2)
    with pytest.raises(sumout.EvidenceError, match="leave that number out"):
        state_for(network, 7)


def test_numbers_serve_wherever_a_state_does():
    network = pump()
    assert network.do({"age": 7}).marginal("bearing")["worn"] == pytest.approx(0.3)
    assert network.probability({"age": sumout.one_of(1, 3)}) == pytest.approx(0.7)


def test_mean_and_std_are_those_of_uniform_intervals():
    posterior = lone(intervals([0, 2, 6, 20]), [0.3, 0.4, 0.3]).marginal("x")
    parts = list(zip([0.3, 0.4, 0.3], [0, 2, 6], [2, 6, 20], strict=True))
    first = sum(p * (b**2 - a**2) / 2 / (b - a) for p, a, b in parts)
    second = sum(p * (b**3 - a**3) / 3 / (b - a) for p, a, b in parts)
    assert (posterior.mean, posterior.std) == pytest.approx((first, math.sqrt(second - first**2)))


def test_a_small_spread_far_from_zero_keeps_its_digits():
    assert lone(["a", "b"], values=[1e12, 1e12 + 2]).marginal("x").std == 1


def test_states_that_are_numbers_have_a_mean():
    die = lone(range(1, 7)).marginal("x")
    assert (die.mean, die.std) == pytest.approx((3.5, math.sqrt(35 / 12)))


def test_an_open_ended_interval_has_no_mean_unless_it_is_impossible():
    with pytest.raises(sumout.QueryError, match="open-ended interval 'hot'"):
        _ = pump().marginal("heat").mean
    assert pump().given({"bearing": "sound"}).marginal("heat").mean == pytest.approx(
        0.2 * 70 + 0.8 * 40
    )
    capped = pump().with_about("heat", edges=[100, 80, 60, 20])
    assert capped.given({"heat": 95}).marginal("heat").std == pytest.approx(20 / math.sqrt(12))


def test_plain_states_have_no_mean():
    with pytest.raises(sumout.QueryError, match="'bearing' has no mean"):
        _ = pump().marginal("bearing").std


@pytest.mark.parametrize(
    "edges", [[1], [0, 2, 1], [0, math.nan], ["0", "1"], {0, 1}, [0, INF, INF]]
)
def test_bad_edges_are_refused(edges):
    with pytest.raises(sumout.ModelError, match="edges"):
        intervals(edges)


def test_intervals_survive_pickling_and_serve_other_builders():
    states = pickle.loads(pickle.dumps(intervals([0, 1, 3])))
    assert state_for(sumout.markov({"x": states}, {"x": [1, 1]}), 2) == "1 to 3"
    chain = sumout.hidden_markov([1], [[1]], [[0.5, 0.5]], 3, symbols=states)
    assert pickle.loads(pickle.dumps(chain)).about("symbol_2").edges == (0, 1, 3)


def test_a_first_query_imports_nothing_that_it_does_not_need(tmp_path):
    sumout.example("asia").save(tmp_path / "a.bif")
    script = "import sumout, sys; sumout.load('a.bif').marginals(); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert not {"dataclasses", "sumout.model.factor", "sumout.model.scale"} & {*done.stdout.split()}


def test_intervals_as_agrum_names_them():
    net = bayesian(node("x", ["[1.5;2.5[", "[2.5;4]"], [0.5, 0.5]))
    assert net.about("x").edges == (1.5, 2.5, 4)
    found = [net.given({"x": number}).findings["x"] for number in (1.5, 2.5, 4)]
    assert found == ["[1.5;2.5[", "[2.5;4]", "[2.5;4]"]
