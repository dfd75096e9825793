"""The public class, on inputs where other tools go wrong."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013

import sumout
from sumout import EvidenceError, ImpossibleEvidenceError, QueryError, node
from tests.networks import BITS, COPY, chain, grid, pair
from tests.routes import routed
from tests.truth import full_joint


@pytest.fixture
def asia():
    return sumout.example("asia")


def with_joint(*entries):
    return sumout.markov({"A": BITS, "B": BITS}, {("A", "B"): np.reshape(entries, (2, 2))})


def test_impossible_evidence_is_named_even_where_pruning_would_hide_it(asia):
    case = asia.given({"xray": "yes", "lung": "yes", "dysp": "no", "either": "no"})
    assert case.log_evidence == -math.inf
    for target in asia.variables:
        with pytest.raises(
            ImpossibleEvidenceError, match="lung=yes and either=no cannot"
        ) as raised:
            case.marginal(target)
    assert pickle.loads(pickle.dumps(raised.value)).variables == ("lung", "either")


@pytest.mark.parametrize("compiled", [False, True])
def test_findings_on_one_variable_multiply(asia, compiled):
    smoker = (asia.compile() if compiled else asia).given({"smoke": "yes"})
    assert smoker.given({"smoke": "yes"}).log_evidence == approx(math.log(0.5))
    with pytest.raises(ImpossibleEvidenceError, match="smoke=yes and smoke=no"):
        smoker.given({"smoke": "no"}).given({"smoke": "yes"}).marginals()
    assert smoker.given({"smoke": "no"}).without("smoke").marginal("smoke")["yes"] == approx(0.5)
    assert smoker.probability({"smoke": "no"}) == 0


def test_zeros_do_not_wipe_out_the_result():
    case = pair(b_given_not_a=0).given({"B": 1})
    assert dict(case.marginal("A")) == {"0": 0, "1": 1}
    assert case.log_evidence == approx(math.log(0.24))


def test_equal_factors_both_count():
    net = sumout.markov({"A": BITS, "B": BITS}, [(("A", "B"), [[1, 1], [2, 2]])] * 2)
    assert (math.exp(net.log_evidence), net.marginal("A")[1]) == approx((10, 0.8))


def test_a_loop_is_not_a_tree():
    copies = [node(name, [0, 1], COPY, "A") for name in "BC"]
    net = sumout.bayesian(
        node("A", BITS, [0.5, 0.5]), copies, node("D", [0, 1], lambda b, c: b ^ c, ["B", "C"])
    )
    assert net.marginal("D")[1] == 0


def test_evidence_does_not_fade_along_a_chain():
    assert_allclose(chain(700).given({"x699": 1}).marginals(), [0, 1] * 700)
    assert_allclose(chain(700).marginals(), 0.5)


def test_many_one_state_variables():
    names = list(map(str, range(40)))
    net = sumout.markov(dict.fromkeys(names, ("only",)), {tuple(names): np.full([1] * 40, 3.0)})
    for _ in ("first", "compiled"):
        assert_allclose(net.marginals(), np.ones(40))
        assert net.joint(names).values.shape == (1,) * 40
        assert net.mpe().log_joint == approx(math.log(3))
        net.compile()


def test_map_is_not_mpe():
    net = with_joint(0.4, 0, 0.3, 0.3)
    assert (net.mpe().states, net.mpe().probability) == ({"A": "0", "B": "0"}, approx(0.4))
    assert (net.map(["A"]).states, net.map("A").probability) == ({"A": "1"}, approx(0.6))
    assert with_joint(0, 0.4, 0.35, 0.25).mpe().states == {"A": "0", "B": "1"}


def test_mpe_does_not_build_the_joint():
    best = sumout.bayesian(
        [node(str(at), list("abcde"), [0.4] + [0.15] * 4) for at in range(20)]
    ).mpe()
    assert (set(best.states.values()), best.probability) == ({"a"}, approx(0.4**20))


def test_mpe_respects_the_evidence(asia):
    best = asia.given({"dysp": "yes"}).mpe()
    assert list(best.states) == list(asia.variables)[:-1]
    assert best.log_joint == approx(math.log(full_joint(asia.model)[..., 0].max()))


def test_interventions():
    assert pair().do({"B": 1}).marginal("A")[1] == approx(0.3)
    assert pair().do({"A": 1}).marginal("B")[1] == approx(0.8)
    with pytest.raises(QueryError, match="Intervene first"):
        pair().given({"B": 1}).do({"A": 1})
    with pytest.raises(QueryError, match="Markov"):
        with_joint(1, 1, 1, 1).do({"A": 1})


@pytest.mark.parametrize("label", [1, 1.0, "1", np.int8(1)])
def test_a_label_is_not_a_position(label):
    assert pair(states=[1, 2]).given({"A": label}).marginal("B")[1] == approx(0.1)


def test_true_is_the_state_named_true():
    assert pair(states=["TRUE", "FALSE"]).given({"A": True}).marginal("B")[1] == approx(0.1)
    with pytest.raises(EvidenceError):
        pair().given({"A": True})


@pytest.mark.parametrize(
    "weights", [[0.2, 0.8], [1, 4], {"1": 4, "0": 1}, pd.Series({"1": 4, "0": 1})]
)
def test_likelihoods_are_ratios(weights):
    assert pair().given({"B": sumout.likelihood(weights)}).marginal("A")[1] == approx(
        0.5285, abs=5e-5
    )


@pytest.mark.parametrize(
    "weights",
    [
        [-1, 2],
        [0, 0],
        [math.nan, 1],
        [math.inf, 1],
        [1],
        [1, 2, 3],
        {"1": 4},
        {1: 1, "1": 2},
        {1, 4},
        "ab",
        "14",
        3,
    ],
)
def test_bad_weights(weights):
    with pytest.raises(EvidenceError):
        pair().given({"B": sumout.likelihood(weights)})


def test_jeffreys_rule_fixes_the_posterior_whatever_else_is_known(asia):
    case = pair().given({"B": sumout.jeffrey([0.2, 0.8])})
    assert case.marginal("A")[1] == approx(0.6367, abs=5e-5)
    later = asia.given({"xray": sumout.jeffrey({"yes": 0.7, "no": 0.3})}).given({"smoke": "no"})
    assert later.marginal("xray")["yes"] == approx(0.7)
    assert later.log_evidence == approx(math.log(0.5))
    with pytest.raises(EvidenceError, match="depend on their order"):
        case.given({"A": sumout.jeffrey([0.5, 0.5])})
    with pytest.raises(ImpossibleEvidenceError):
        asia.given({"lung": "yes", "either": sumout.jeffrey([0.5, 0.5])}).marginals()


def test_sets_of_states():
    net = sumout.bayesian(node("X", [0, 1, 2], [0.5, 0.3, 0.2]))
    for finding in (
        sumout.one_of(0, 1),
        sumout.one_of([0, 1]),
        sumout.none_of(2),
        ~sumout.one_of(2),
    ):
        assert_allclose(net.given({"X": finding}).marginal("X"), [0.625, 0.375, 0])
        assert net.probability({"X": finding}) == approx(0.8)
    with pytest.raises(EvidenceError, match="no event"):
        net.probability({"X": sumout.likelihood([1, 2, 3])})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda net: net.given({"xrey": "yes"}), "did you mean 'xray'"),
        (lambda net: net.given({"xray": "yess"}), "did you mean 'yes'"),
        (lambda net: net.given({"xray": ["yes"]}), "no state"),
        (lambda net: net.given(["xray"]), "must map"),
        (lambda net: net.marginal("Lungs"), "did you mean 'lung'"),
        (lambda net: net.marginals()["lungs"], "did you mean 'lung'"),
        (lambda net: net.joint(["lung", "lung"]), "twice"),
        (lambda net: net.without("xrey"), "did you mean"),
        (lambda net: net.joint(None), "no variable None"),
        (lambda net: net.do(["smoke"]), "must map"),
        (lambda net: net.do({"smoke": sumout.one_of("yes", "no")}), "one state"),
        (lambda net: net.sample(-1), "whole number"),
        (lambda net: net.sample(1, seed=-1), "seed"),
        (lambda net: net.plan("map"), "needs variables"),
        (lambda net: net.given({"xray": "yes"}).save("lost.bif"), "would be lost"),
    ],
)
def test_a_mistake_is_explained_and_does_no_damage(asia, mistake, message):
    with pytest.raises(sumout.SumoutError, match=message):
        mistake(asia)
    assert asia.marginal("lung")["yes"] == approx(0.055)


def test_empty_questions(asia):
    assert len(asia.marginals([])) == len(asia.explanations(0)) == len(asia.sample(0)["lung"]) == 0
    assert (asia.map([]).probability, float(asia.joint([]).values)) == approx((1, 1))


def test_names_stay_text_when_results_are_shown():
    net = sumout.bayesian(node("<b>", ["\x1b[31m", "&"], [0.25, 0.75]))
    for result in (
        net.marginal("<b>"),
        net.marginals(),
        net.joint(["<b>"]),
        net.mpe(),
        net.sample(20, seed=0),
    ):
        assert "&lt;b&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
        assert "\x1b" not in repr(result)


def test_a_hopeless_part_that_the_evidence_cuts_off_is_left_out():
    field = grid(40)
    corner = field.given({"1": 0, "40": 0})
    expected = math.prod(np.asarray(each)[:, 0] for each in field.factors if "0" in each.scope)
    assert_allclose(corner.marginal("0"), expected / expected.sum())


def test_the_labels_of_pandas_are_never_read_as_positions():
    prior = pd.Series({"no": 0.9, "yes": 0.1})
    rows = pd.DataFrame({"no": [0.8, 0.3], "yes": [0.2, 0.7]}, index=["no", "yes"])
    net = sumout.bayesian(node("a", ["yes", "no"], prior), node("b", ["yes", "no"], rows, "a"))
    assert net.marginal("b")["yes"] == approx(0.1 * 0.7 + 0.9 * 0.2)
    with pytest.raises(sumout.ModelError, match="by position"):
        net.with_table("b", [prior, prior])
    with pytest.raises(sumout.ModelError, match="by position"):
        sumout.hidden_markov([0.5, 0.5], rows, COPY, 3)
    with pytest.raises(sumout.ModelError, match="by position"):
        sumout.Factor({"a": ["yes", "no"]}, prior)


def test_a_large_number_names_only_its_own_state():
    net = pair(states=[2**53, 2**53 + 1])
    assert net.given({"A": 2**53 + 1}).marginal("B")[1] == approx(0.8)
    with pytest.raises(EvidenceError):
        net.given({"A": 10**400})


@pytest.mark.parametrize("winner", [0, 1])
def test_the_breaking_of_ties_does_not_add_up_over_many_variables(winner):
    prior = np.roll([0.5 + 2e-9, 0.5 - 2e-9], winner)
    found = chain(700).with_table("x0", prior).explanations(10**30)
    assert [each.states["x0"] for each in found] == [str(winner), str(1 - winner)]
    assert [each.probability for each in found] == approx(sorted(prior)[::-1], abs=1e-12)


def test_a_compiled_joint_notices_a_clash_on_a_variable_with_one_state():
    net = sumout.bayesian(node("u", ["only"], [1]), node("a", BITS, [0.3, 0.7]))
    same = routed(net.model, "compiled")
    with pytest.raises(ImpossibleEvidenceError):
        same.given({"u": sumout.none_of("only")}).joint(["a"])


def test_a_pandas_series_is_read_by_its_labels_wherever_a_mapping_is_taken():
    asia, costs = sumout.example("asia"), {"xray": 2.0, "dysp": 1.0}
    assert asia.do(pd.Series({"smoke": "yes"})).marginal("lung")["yes"] == approx(0.1)
    by_series = asia.next_observations("lung", costs=pd.Series(costs))
    assert by_series.to_dict() == asia.next_observations("lung", costs=costs).to_dict()
    either = asia.given({"lung": sumout.one_of(pd.Series(["no", "yes"]).unique())})
    assert either.log_evidence == approx(0)
    oil, row = sumout.example("oil-wildcatter"), pd.Series({"result": "diffuse", "test": "yes"})
    assert oil.decide().policy("drill")[row] == "no"
    assert oil.probability(pd.Series({"oil": "wet"})) == approx(0.3)
