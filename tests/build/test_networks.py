import numpy as np
import pytest

import sumout
from sumout.build import bayesian, markov, node
from tests.truth import full_joint

A = node("A", [0, 1], [0.7, 0.3])
B = node("B", [0, 1], {0: [0.9, 0.1], 1: [0.2, 0.8]}, parents="A")


def b_with(table):
    return bayesian(A, node("B", [0, 1], table, parents="A"))


@pytest.mark.parametrize(
    "table",
    [
        [[0.9, 0.1], [0.2, 0.8]],
        {1: [0.2, 0.8], "0": [0.9, 0.1]},
        {(1,): {1: 0.8, 0: 0.2}, ...: (0.9, 0.1)},
        sumout.Factor({"B": ["1", "0"], "A": ["0", "1"]}, [[0.1, 0.8], [0.9, 0.2]]),
    ],
    ids=["array", "rows", "default", "factor"],
)
def test_the_ways_to_write_a_table(table):
    assert b_with(table).marginal("B")[1] == pytest.approx(0.31)


def test_a_function_gets_its_parents_states_in_their_order():
    c = node("C", [0, 1], lambda b, a: a and not b, parents=["B", "A"])
    net = bayesian(c, [B, A])
    assert list(net.variables) == ["C", "B", "A"]
    assert net.marginal("C")[1] == pytest.approx(0.06)


def test_a_label_is_never_a_position():
    rows = {1: [0.9, 0.1], 2: [0.2, 0.8]}
    net = bayesian(node("A", [1, 2], {2: 0.3, 1: 0.7}), node("B", [0, 1], rows, parents="A"))
    assert net.given({"A": 1}).marginal("B")[1] == pytest.approx(0.1)


def test_a_network_keeps_its_own_copy_of_an_array():
    table = np.array([[0.9, 0.1], [0.2, 0.8]])
    net = b_with(table)
    table[:] = 0.5
    assert net.marginal("B")[1] == pytest.approx(0.31)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([0.9, 0.1, 0.2, 0.8], r"'B' needs the shape \(2, 2\), with the axes 'A', 'B'"),
        ([[0.9, 0.1], [1]], "'B' needs the shape .* no array of numbers"),
        ([[0.9, 0.2], [0.1, 0.8]], "row for A='[01]' in the table of 'B' sums to"),
        ({0: [0.9, 0.1]}, "'B' has no row for A='1'"),
        ({0: [0.9, 0.1], 1: [0.2, 0.7]}, "row for A='1' in the table of 'B' sums to 0.9"),
        ({0: [0.9, 0.1], 1: [2, -1]}, "row for A='1' .* holds -1"),
        ({0: [0.9, 0.1], 1: [np.nan, 1]}, "row for A='1' .* holds nan"),
        ({0: 0.9, 1: 0.2}, "row for 0 in the table of 'B' needs a number for each"),
        ({0: [1, 0], 2: [1, 0]}, "in the table of 'B', 'A' has no state 2"),
        ({0: [1, 0], "0": [1, 0]}, "more than one row"),
        ({(0, 0): [1, 0]}, "needs a state for each of 'A'"),
        (lambda a: a + 1, "gives 2 for A='1', but the states are '0', '1'"),
        (sumout.Factor({"B": ["0", "1"]}, [0.5, 0.5]), "must be over 'A', 'B'"),
    ],
)
def test_a_bad_table_names_the_variable_and_the_row(table, message):
    with pytest.raises(sumout.ModelError, match=message):
        b_with(table)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bayesian(node("A", [0, 1], lambda b: b, "B"), B), "cycle"),
        (lambda: bayesian(B), "unknown variable 'A'"),
        (lambda: bayesian(A, A), "more than one variable is named 'A'"),
        (lambda: bayesian(), "no variables"),
        (lambda: bayesian({"A": [0.5, 0.5]}), r"sumout\.node"),
        (lambda: bayesian(node("A", [1, "1"], [0.5, 0.5])), "more than one state"),
        (lambda: node("A", "yn", [0.5, 0.5]), "list of names"),
        (lambda: node("A", {0, 1}, [0.5, 0.5]), "list of names"),
        (lambda: node("C", [0, 1], max, parents={"A", "B"}), "order of variables matters"),
        (lambda: markov({"A": [0, 1]}, {"a": [1, 2]}), "did you mean 'A'"),
        (lambda: markov({"A": [0, 1]}, {"A": {0: 1}}), "no entry for A='1'"),
        (lambda: markov({"A": [0, 1]}, {("A", "A"): np.eye(2)}), "holds 'A' twice"),
        (lambda: markov({"A": [0, 1]}, [np.ones(2)]), r"pair \(scope, table\)"),
    ],
)
def test_a_bad_structure(make, message):
    with pytest.raises(sumout.ModelError, match=message):
        make()


def test_markov_factors_of_every_form_multiply():
    states = {"A": [0, 1], "B": [0, 1], "lone": ["x", "y", "z"]}
    by_states = {(0, 0): 1, (1, 0): 1, (0, 1): 2, (1, 1): 2}
    factor = sumout.Factor({"A": ["1", "0"]}, [3, 1])
    net = markov(states, [(("A", "B"), [[1, 1], [2, 2]]), (["B", "A"], by_states), factor])
    assert np.exp(net.log_evidence) == pytest.approx((2 + 8 * 3) * 3)
    assert net.marginal("A")[1] == pytest.approx(24 / 26)


def test_replacing_a_table_gives_a_new_network():
    asia = sumout.example("asia")
    changed = asia.with_table("either", lambda lung, tub: lung)
    assert changed.marginal("either")["yes"] == pytest.approx(0.055)
    assert asia.marginal("either")["yes"] == pytest.approx(0.064828)
    with pytest.raises(sumout.ModelError, match=r"'smoke' sums to 1\.1"):
        asia.with_table("smoke", [0.5, 0.6])


def test_a_function_never_gets_the_text_false():
    with pytest.raises(sumout.ModelError, match="as text"):
        sumout.example("burglary").with_table("Alarm", lambda b, e: b or e)


def test_replacing_a_markov_factor():
    net = markov({"A": [0, 1], "B": [0, 1]}, {("A", "B"): np.ones((2, 2))})
    changed = net.with_table(["B", "A"], [[1, 2], [3, 4]])
    np.testing.assert_array_equal(full_joint(changed.model), [[1, 3], [2, 4]])
    with pytest.raises(sumout.QueryError, match="0 factors"):
        net.with_table("A", [1, 1])
