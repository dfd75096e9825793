import math
import operator
import pickle
from fractions import Fraction

import numpy as np
import pytest

import sumout
from sumout import Factor
from sumout.model.extended import ExtendedFactor

RANDOM = np.random.default_rng(0)
AB, CB = RANDOM.random((2, 3)), RANDOM.random((4, 3))
LEFT, RIGHT = Factor({"A": "pq", "B": "xyz"}, AB), Factor({"C": range(4), "B": "xyz"}, CB)
PRODUCT = np.einsum("ab,cb->abc", AB, CB)


def test_operations_match_numpy():
    both = LEFT * RIGHT
    assert both.scope == ("A", "B", "C")
    np.testing.assert_array_equal(both, PRODUCT)
    np.testing.assert_allclose(both.sum_out("B"), PRODUCT.sum(1))
    np.testing.assert_array_equal(both.max_out("C", "A"), PRODUCT.max((0, 2)))
    np.testing.assert_allclose(both.project("C", "A"), PRODUCT.sum(1).T)
    np.testing.assert_array_equal(both.reduce({"B": "z", "D": "?"}), PRODUCT[:, 2])
    np.testing.assert_allclose(both.normalise(), PRODUCT / PRODUCT.sum())
    np.testing.assert_allclose(LEFT.conditional("B"), AB / AB.sum(1, keepdims=True))
    np.testing.assert_allclose((both / RIGHT).max_out("C"), AB)
    np.testing.assert_allclose(LEFT + RIGHT, AB[:, :, None] + CB.T)
    assert both["q", "x", 3] == both[{"C": "3", "B": "x", "A": "q"}] == PRODUCT[1, 0, 3]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(both)), PRODUCT)


def test_zero_over_zero_is_zero_and_one_over_zero_an_error():
    some = Factor({"A": "pq"}, [0, 2])
    assert (some / some).values.tolist() == [0, 1]
    with pytest.raises(sumout.QueryError, match="by zero"):
        LEFT / some


def test_an_extended_factor_keeps_the_winners():
    extended = ExtendedFactor(LEFT, "B")
    np.testing.assert_array_equal(extended.factor, AB.max(1))
    assert [extended.winner({"A": state}) for state in "pq"] == ["xyz"[at] for at in AB.argmax(1)]
    with pytest.raises(sumout.EvidenceError, match="'A'"):
        extended.winner({})


def test_an_entry_far_below_its_neighbour_can_come_back():
    factor = Factor({"A": "pqr"}, [1, 1, 0])
    for weights in [[1e-200, 1e200, 1]] * 50 + [[1e200, 1e-200, 1]] * 50:
        factor *= Factor({"A": "pqr"}, weights)
    np.testing.assert_allclose(factor.normalise(), [0.5, 0.5, 0])


@pytest.mark.parametrize("spread", [1, 30, 300])
def test_long_runs_of_operations_match_exact_fractions(spread):
    random, exact = np.random.default_rng(spread), np.vectorize(Fraction, otypes=[object])
    factor, truth = LEFT, exact(AB)
    for step in range(60):
        values = 10.0 ** random.uniform(-spread, spread, (3, 2))
        if step % 4 != 1:
            values[step % 3, 0] = 0
        operation = [operator.mul, operator.truediv, operator.mul, operator.add][step % 4]
        factor = operation(factor, Factor(LEFT.variables[::-1], values))
        truth = operation(truth, exact(values).T)
        for found, expected in [(factor, truth), (factor.sum_out("B"), truth.sum(1))]:
            logs = [
                math.log(each.numerator) - math.log(each.denominator) if each else -math.inf
                for each in expected.ravel()
            ]
            np.testing.assert_allclose(found.logs.ravel(), logs, rtol=0, atol=1e-10)
        assert factor.argmax("B").tolist() == truth.argmax(1).tolist()


def test_totals_beyond_floats():
    huge = Factor.from_logs(LEFT.variables[:1], np.array([5000.0, 5000.0]))
    assert huge.log_total == pytest.approx(5000 + math.log(2), rel=1e-15)
    assert "2.96763e+2171" in repr(huge)


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda: Factor({"A": "pq"}, [1, -1]), sumout.ModelError),
        (lambda: Factor({"A": "pq"}, [1, math.nan]), sumout.ModelError),
        (lambda: Factor({"A": "pq"}, [1, 2, 3]), sumout.ModelError),
        (lambda: Factor({"A": "pq"}, [1, [2, 3]]), sumout.ModelError),
        (lambda: Factor({"A": "pp"}, [1, 2]), sumout.ModelError),
        (lambda: Factor({"A": []}, []), sumout.ModelError),
        (lambda: LEFT * Factor({"A": "qp"}, [1, 2]), sumout.ModelError),
        (lambda: LEFT.sum_out("C"), sumout.EvidenceError),
        (lambda: LEFT["p"], sumout.EvidenceError),
        (lambda: Factor({"A": "pq"}, [0, 0]).normalise(), sumout.ImpossibleEvidenceError),
    ],
)
def test_mistakes_are_refused(mistake, error):
    with pytest.raises(error):
        mistake()
