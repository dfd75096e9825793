"""The E-step against the full joint, on every route."""

import numpy as np
import pandas as pd
import pytest

import sumout
from sumout.fitting import dataset
from sumout.solver.batches import RowByRow
from tests.fitting.slow import sampled, slow_counts
from tests.networks import chain, noisy_diagnosis, pair, voters
from tests.routes import last_route, routed
from tests.truth import random_findings, random_model, rich_model

ROUTES = {  # and what each is called when it has answered
    **dict.fromkeys(["dense", "zeros", "algebra", "sliced"], "dense"),
    **dict.fromkeys(["compiled", "compiled-strided", "compiled-mixed"], "lanes"),
    "gpu": "gpu",
    "rows": "rows",
}


def random_cases(model, seed, rows=21):
    """Findings of every kind, many of them impossible. One variable may have no column."""
    findings = [random_findings(model, [seed, row])[0] for row in range(rows)]
    names = list(model.positions)
    return pd.DataFrame(findings, columns=names[seed % 2 :] or names, dtype=object)


def assert_counts(found, expected):
    assert list(found) == list(expected)
    for name, counts in expected.items():
        np.testing.assert_allclose(found[name].values, counts, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("route", ROUTES)
def test_counts_on_every_route(route):
    taken = set()
    for seed in range(30):
        network = routed(random_model(seed, directed=True), route)
        frame, weights = random_cases(network.model, seed), np.random.default_rng(seed).random(21)
        found = network.expected_counts(frame, weights)
        assert_counts(found, slow_counts(network, frame, weights)[0])
        assert all(found[name].scope == network.table(name).scope for name in found)
        taken.add(last_route(network))
    assert taken - {""} == {ROUTES[route]}


@pytest.mark.parametrize("route", ROUTES)
def test_the_networks_findings_hold_in_every_row(route):
    for seed in range(12):
        network = routed(random_model(seed, directed=True, count=6, zeros=0.1), route)
        findings, frame = random_findings(network.model, seed)[0], random_cases(network.model, seed)
        given = network.given(findings)
        expected = dict.fromkeys(network.variables, 0)
        for row in frame.to_dict("records"):
            if (case := given.using(method="enumeration").given(row)).log_evidence > -np.inf:
                for name in expected:
                    expected[name] += case.joint(network.table(name).scope).values
        assert_counts(given.expected_counts(frame), expected)


@pytest.mark.parametrize("route", ["dense", "compiled", "rows"])
def test_zeros_copies_and_tiny_numbers(route):
    for seed in range(1, 24, 2):
        network = routed(rich_model(seed, count=9), route)
        frame = sampled(network, 20, blank=0.4, seed=seed)
        assert_counts(network.expected_counts(frame), slow_counts(network, frame)[0])


@pytest.mark.parametrize("route", ["dense", "compiled", "rows"])
def test_noisy_gates_are_counted_over_their_whole_families(route):
    network = routed(noisy_diagnosis(8, 2).model, route)
    frame = pd.DataFrame({"s0": ["1", "0", None], "s1": ["1", "0", "1"], "f0": [None, "1", "0"]})
    assert_counts(network.expected_counts(frame), slow_counts(network, frame)[0])


def test_a_gate_too_large_to_write_out_is_named():
    causes = [sumout.node(f"c{at}", [0, 1], [0.9, 0.1]) for at in range(30)]
    gate = sumout.noisy_or({each.name: 0.5 for each in causes}, present=1)
    network = sumout.bayesian(causes, sumout.node("effect", [0, 1], gate))
    with pytest.warns(sumout.SumoutWarning, match="'effect' have no counts"):
        counts = network.expected_counts(pd.DataFrame({"effect": [0]}))
    assert "effect" not in counts
    np.testing.assert_allclose(counts["c3"].values, np.array([0.9, 0.05]) / 0.95)


def test_cases_far_below_the_smallest_float():
    network = sumout.bayesian(sumout.node("x", [0, 1], [0.5, 0.5]), voters(1 - 1e-9, ["x"] * 120))
    frame = pd.DataFrame([[0] * 60 + [1] * 60, [1] * 120], columns=list(network.variables)[1:])
    counts = routed(network.model, "compiled").expected_counts(frame)
    np.testing.assert_allclose(counts["x"].values, [0.5, 1.5], rtol=1e-6)


def test_many_rows_take_the_lanes_unasked():
    network = sumout.Network(random_model(5, directed=True, count=20, zeros=0))
    network.fit(sampled(network, 100_000, blank=0.3), tolerance=1)
    assert last_route(network) == "lanes"


def test_complete_rows_need_no_inference():
    network = sumout.example("asia")
    frame = sampled(sumout.example("asia"), 200)
    assert_counts(network.expected_counts(frame), slow_counts(network, frame)[0])
    assert last_route(network) == ""


@pytest.mark.parametrize("blank", [None, "0"])
def test_impossible_rows_add_nothing(blank):
    frame = pd.DataFrame({"x0": ["0", "1", "0"], "x1": ["1", "1", "1"], "x2": [blank, "1", blank]})
    with pytest.warns(sumout.SumoutWarning, match="left out 2 cases"):
        counts = chain(3).expected_counts(frame)
    assert counts["x1"].values.tolist() == [[0, 0], [0, 1]]


def test_no_rows_give_no_counts():
    assert not pair().expected_counts(pd.DataFrame({"A": []}))["B"].values.any()


def test_rows_are_merged_across_blocks_and_kept_on_disk(monkeypatch):
    for name, value in {"_MOST_ROWS": 16, "_BYTES_IN_MEMORY": 100}.items():
        monkeypatch.setattr(dataset, name, value)
    network = sumout.example("cancer")
    frame = sampled(network, 400, blank=0.2).astype(object)
    name = frame.columns[0]
    frame.loc[[3, 100, 101], name] = [sumout.likelihood([at, 2]) for at in range(3)]
    assert_counts(network.expected_counts(frame), slow_counts(network, frame)[0])


def test_what_cannot_be_counted():
    frame = pd.DataFrame({"A": ["0"]})
    with pytest.raises(sumout.QueryError, match="only a Bayesian network"):
        sumout.markov({"A": [0, 1]}, {"A": [1, 2]}).expected_counts(frame)
    with pytest.raises(sumout.QueryError, match="stated posterior of 'B'"):
        pair().given({"B": sumout.jeffrey([0.5, 0.5])}).fit(frame)


@pytest.mark.parametrize("route", ROUTES)
def test_edges_out_of_complete_columns_are_cut(route):
    for seed in range(16):
        network = routed(random_model(seed, directed=True), route)
        frame = random_cases(network.model, seed)
        for name in frame.columns[::2]:
            frame[name] = np.random.default_rng(seed).choice(network.variables[name], len(frame))
        assert_counts(network.expected_counts(frame), slow_counts(network, frame)[0])
        fitted = network.fit(frame, only=list(network.variables), iterations=2)
        assert fitted.fit_report.log_likelihood == pytest.approx(slow_counts(fitted, frame)[1])


def test_a_wide_noisy_or_model_with_recorded_causes_is_not_fitted_row_by_row(monkeypatch):
    random, states = np.random.default_rng(0), ["yes", "no"]
    causes = [f"cause{at}" for at in range(60)]
    gates = {f"effect{at}": random.choice(causes, 8, replace=False).tolist() for at in range(100)}
    network = sumout.bayesian(
        [sumout.node(name, states, [0.1, 0.9]) for name in causes],
        [
            sumout.node(name, states, sumout.noisy_or(dict.fromkeys(own, 0.5), 0.1, "yes"))
            for name, own in gates.items()
        ],
    )
    frame = pd.DataFrame(random.choice(states, (200, 160)), columns=[*causes, *gates])
    monkeypatch.delattr(RowByRow, "__call__")
    fitted = network.fit(frame, iterations=2)
    expected = sum(fitted.given(row).log_evidence for row in frame.to_dict("records"))
    assert fitted.fit_report.log_likelihood == pytest.approx(expected)
