"""The methods on real networks, at extreme magnitudes, and past their budgets."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

import sumout
from sumout import textbook
from sumout.build import bayesian, markov, node, noisy_or
from sumout.textbook.narrator import MOST_STEPS, Narrator

every_method = pytest.mark.parametrize("method", textbook.METHODS)
WITH_LOOPS = [name for name in textbook.METHODS if name != "belief-propagation"]


def copies(count):
    names = [f"x{at}" for at in range(count)]
    links = [node(child, [0, 1], np.eye(2), parent) for parent, child in pairwise(names)]
    return bayesian(node("x0", [0, 1], [0.7, 0.3]), links)


@pytest.mark.parametrize("name", ["alarm", "child", "hepar2"])
@pytest.mark.parametrize("method", WITH_LOOPS[1:])
def test_agrees_with_the_engine(shared, name, method):
    network = sumout.load(shared / "corpus" / "bnlearn" / f"{name}.bif.gz")
    names, sample = list(network.variables), network.sample(1, seed=0)
    case = network.given({each: sample[each][0] for each in names[::3]})
    ours = case.using(method=method)
    if (name, method) == ("hepar2", "node-joining"):
        with pytest.raises(sumout.BudgetError):
            ours.using(memory="2GB").marginals()
        return
    np.testing.assert_allclose(np.asarray(ours.marginals()), np.asarray(case.marginals()), 1e-10)
    np.testing.assert_allclose(ours.joint(names[4:6]), case.joint(names[4:6]), 1e-10)
    assert ours.log_evidence == pytest.approx(case.log_evidence, rel=1e-12)
    for found, expected in [(ours.mpe(), case.mpe()), (ours.map(names[1:3]), case.map(names[1:3]))]:
        assert found.states == expected.states
        assert found.log_joint == pytest.approx(expected.log_joint, rel=1e-12)


@every_method
def test_ties_are_broken_as_by_the_engine(method):
    network = markov(
        dict.fromkeys("ABCD", range(3)), dict.fromkeys(pairwise("ABCD"), 1 - np.eye(3))
    )
    assert network.using(method=method).mpe().states == network.mpe().states
    assert network.using(method=method).map(["D", "B"]).states == network.map(["D", "B"]).states


@every_method
def test_1500_findings_do_not_underflow(method):
    features = [node(at, [0, 1], [[0.9, 0.1], [0.1, 0.9]], "class") for at in range(1500)]
    network = bayesian(node("class", [0, 1], [0.5, 0.5]), features).using(method=method)
    case = network.given({at: int(at < 751) for at in range(1500)})
    assert case.marginal("class")[1] == pytest.approx(81 / 82, rel=1e-9)


@pytest.mark.parametrize("method", list(textbook.METHODS)[1:])
def test_evidence_does_not_fade_along_a_chain(method):
    case = copies(1200).using(method=method).given({"x1199": 1})
    assert np.asarray(case.marginals()).tolist() == [0, 1] * 1200


@pytest.mark.parametrize("method", list(textbook.METHODS)[1:])
def test_z_does_not_overflow(method):
    network = markov(dict.fromkeys(range(400), range(2)), {at: [10, 10] for at in range(400)})
    assert network.using(method=method).log_evidence == pytest.approx(400 * math.log(20))


@pytest.mark.parametrize("method", list(textbook.METHODS)[1:])
def test_a_noisy_or_is_not_expanded(method):
    causes = [node(at, [0, 1], [0.9, 0.1]) for at in range(40)]
    network = bayesian(
        causes, node("effect", [0, 1], noisy_or(dict.fromkeys(range(40), 0.5), present=1))
    )
    found = network.using(method=method).given({"effect": 1}).marginals()
    assert len(found) == 41
    assert found[17][1] == pytest.approx(0.106985, abs=1e-6)


@pytest.mark.parametrize("method", WITH_LOOPS)
def test_pruning_does_not_hide_impossible_evidence(method):
    case = sumout.example("asia").using(method=method).given({"lung": "yes", "either": "no"})
    assert case.log_evidence == -math.inf
    with pytest.raises(sumout.ImpossibleEvidenceError) as caught:
        case.marginal("smoke")
    assert set(caught.value.variables) == {"lung", "either"}


def test_enumeration_is_refused_with_its_cost():
    with pytest.raises(sumout.BudgetError, match=r"years.*1\.26765e\+30 leaves"):
        copies(100).using(method="enumeration").marginals()


@pytest.mark.parametrize("method", WITH_LOOPS)
def test_a_wide_grid_is_refused_with_its_cost(method):
    rows = [[f"{row},{column}" for column in range(30)] for row in range(30)]
    edges = [edge for line in (*rows, *zip(*rows, strict=True)) for edge in pairwise(line)]
    grid = markov(
        {name: [0, 1] for row in rows for name in row}, dict.fromkeys(edges, np.eye(2) + 1)
    )
    with pytest.raises(sumout.BudgetError, match=rf"{method} would (need|take about) \d"):
        grid.using(method=method).marginals()


def test_the_memory_setting_is_honoured():
    with pytest.raises(sumout.BudgetError, match="the budget is 100 B"):
        copies(10).using(method="hugin", memory=100).marginals()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"method": "huggin"}, "did you mean 'hugin'.*engine"),
        ({"method": "hugin", "order": "minfill"}, "did you mean 'min-fill'"),
        ({"method": "hugin", "order": ["x0", "y"]}, "'y', which is no variable"),
        ({"method": "hugin", "order": ["x0", "x0"]}, "twice"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, words):
    with pytest.raises(sumout.QueryError, match=words):
        copies(2).using(**settings)


def test_a_method_that_cannot_sample_names_those_that_can():
    with pytest.raises(sumout.QueryError, match="'variable-elimination'"):
        copies(2).using(method="enumeration").sample(1)


def test_retraction_recomputes_only_the_messages_that_the_finding_reached(monkeypatch):
    sent = []
    monkeypatch.setattr(Narrator, "message", lambda _, tree, *edge: sent.append(edge[:2]))
    case = copies(10).using(method="shenoy-shafer").given({"x9": 1})
    case.marginals()
    assert len(sent) == 16
    sent.clear()
    assert case.without("x9").marginal("x3")[1] == pytest.approx(0.3)
    assert sent == [(at, at - 1) for at in range(8, 0, -1)]


def test_threads_can_share_the_kept_messages():
    network = sumout.example("asia")
    shared = network.using(method="shenoy-shafer")
    cases = [{name: state} for name in network.variables for state in ("yes", "no")] * 8
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda case: np.asarray(shared.given(case).marginals()), cases))
    expected = [np.asarray(network.given(case).marginals()) for case in cases]
    np.testing.assert_allclose(found, expected, 1e-12)


def test_a_very_long_trace_is_cut_short():
    steps = copies(3000).trace().steps
    assert len(steps) == MOST_STEPS + 2
    assert steps[-2].endswith("more steps)")
    assert "(Below these: x7, x8)" in str(copies(9).using(method="enumeration").trace())
