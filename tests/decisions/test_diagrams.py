"""Diagrams with known answers, and what users are told when there is none."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import sumout
from sumout import BudgetError, EvidenceError, ModelError, QueryError, decision, node, utility
from sumout.decisions.expectation import Expectation
from tests.networks import BITS, COPY


def wildcatter():
    """Raiffa's oil wildcatter."""
    seismic = {("yes", "dry"): [0.1, 0.3, 0.6, 0], ("yes", "wet"): [0.3, 0.4, 0.3, 0]}
    seismic |= {("yes", "soaking"): [0.5, 0.4, 0.1, 0], ...: [0, 0, 0, 1]}
    return sumout.influence_diagram(
        node("oil", ["dry", "wet", "soaking"], [0.5, 0.3, 0.2]),
        decision("test", ["yes", "no"]),
        node("result", ["closed", "open", "diffuse", "none"], seismic, ["test", "oil"]),
        decision("drill", ["yes", "no"], knows="result"),
        utility("cost", {"yes": -10, "no": 0}, "test"),
        utility("payoff", [[-70, 50, 200], [0, 0, 0]], ["drill", "oil"]),
    )


def maintenance(steps):
    """A machine is seen at each step, and may be repaired."""
    nodes = [node("s0", ["good", "worn"], [1, 0])]
    for at in range(steps):
        now = [f"s{at}", f"d{at}"]
        nodes.append(decision(f"d{at}", ["run", "repair"], knows=f"s{at}"))
        nodes.append(node(f"s{at + 1}", ["good", "worn"], WEAR, now))
        nodes.append(utility(f"u{at}", INCOME, now))
    return sumout.influence_diagram(nodes)


WEAR = np.array([[[0.8, 0.2], [1, 0]], [[0, 1], [0.9, 0.1]]])
INCOME = np.array([[10.0, 2.0], [4.0, -3.0]])


def test_the_oil_wildcatter():
    strategy = wildcatter().decide()
    drill = strategy.policy("drill")
    assert strategy.expected_utility == approx(22.5)
    assert (strategy.order, strategy.policy("test")()) == (("test", "drill"), "yes")
    assert strategy.policy("test").worth() == approx({"yes": 22.5, "no": 20})
    assert drill.variables == ("test", "result")
    assert drill.worth({"result": "closed", "test": "yes"}) == approx({"yes": 77.5, "no": -10})
    assert [drill["yes", each] for each in ("open", "diffuse", "none")] == ["yes", "no", None]
    assert drill.worth(("no", "none")) == approx({"yes": 20, "no": 0})
    assert "(cannot occur)" in repr(strategy)
    assert wildcatter().value_of_information("oil", "drill") == approx(55 - 22.5)
    assert json.loads(json.dumps(strategy.to_dict()))["policies"]["test"]["situations"][0]["best"]
    assert list(drill.to_frame()) == ["test", "result", "drill", "drill=yes", "drill=no"]
    assert len(strategy.to_frame()) == 10


def test_findings_and_decisions_taken():
    diagram = wildcatter()
    with pytest.raises(EvidenceError, match="'result' depends on the decision 'test'"):
        diagram.given({"result": "closed"}).decide()
    with pytest.raises(EvidenceError, match="decision 'test' cannot have the finding"):
        diagram.given({"test": sumout.likelihood([1, 2])}).decide()
    case = diagram.given({"result": "closed"}).given({"test": "yes"})
    assert pickle.loads(pickle.dumps(case)).decide().expected_utility == approx(77.5)
    assert case.marginal("oil")["soaking"] == approx(0.1 / 0.24)
    assert case.log_evidence == approx(np.log(0.24))
    assert diagram.do({"oil": "wet", "test": "no"}).decide().expected_utility == approx(50)
    assert diagram.with_table("cost", [-20, 0]).decide().policy("test")() == "no"


def test_chance_is_answered_only_where_no_open_decision_bears_on_it():
    diagram = wildcatter()
    assert list(diagram.marginals()) == ["oil"]
    for ask in (diagram.marginal, diagram.joint, lambda name: diagram.probability({name: "none"})):
        with pytest.raises(QueryError, match="'result' depends on the decision 'test'"):
            ask("result")
    with pytest.raises(QueryError, match=r"decide\(\).network"):
        diagram.mpe()
    with pytest.raises(QueryError, match="cycle"):
        diagram.value_of_information("result", "test")


def test_taking_a_decision_is_no_counterfactual():
    case = sumout.example("umbrella").given({"forecast": "rain"}).do({"umbrella": "leave"})
    assert case.decide().expected_utility == approx(28)
    tested = wildcatter().do({"test": "yes"}).do({"oil": "wet"})
    assert tested.decide().expected_utility == approx(40)
    assert tested.log_probability({"result": "open"}) == approx(np.log(0.4))
    with pytest.raises(QueryError, match="counterfactual"):
        case.do({"weather": "dry"})


def test_a_policy_says_nothing_of_situations_against_its_findings():
    policy = sumout.example("umbrella").given({"forecast": "rain"}).decide().policy("umbrella")
    assert (policy[()], policy[{"forecast": "Rain", "weather": "dry"}]) == ("take", "take")
    assert (policy[{"forecast": "sunny"}], policy.worth({"forecast": "sunny"})) == (None, {})
    with pytest.raises(KeyError, match=r"policy\[\(\)\]"):
        policy["rain"]


def test_rows_with_decisions_taken():
    frame = pd.DataFrame(
        {"test": ["yes", "yes", "no", None], "result": ["closed", "diffuse", None, None]}
    )
    scored = wildcatter().predict(frame)
    assert list(scored["best_drill"]) == ["yes", "no", "yes", "yes"]
    assert list(scored["expected_utility"]) == approx([77.5, -10, 20, 20])


def test_rows_that_an_open_decision_bears_on_are_marked():
    frame = pd.DataFrame({"test": ["yes", None, "no"], "result": ["closed", "open", None]})
    with pytest.raises(QueryError, match=r"row 1.*'result' depends on the decision 'test'"):
        wildcatter().predict(frame)
    with pytest.warns(sumout.SumoutWarning, match="1 row is marked"):
        scored = wildcatter().predict(frame, errors="mark")
    assert list(scored["expected_utility"]) == approx([77.5, np.nan, 20], nan_ok=True)
    with pytest.warns(sumout.SumoutWarning, match="1 row is marked"):
        scored = wildcatter().predict(frame, "result", errors="mark")
    assert list(scored["result=closed"]) == approx([0.24, np.nan, 0], nan_ok=True)
    scored = wildcatter().predict(frame.drop(1), "oil")
    assert list(scored["oil=soaking"]) == approx([0.1 / 0.24, 0.2])
    assert list(scored["log_evidence"]) == approx([np.log(0.24), 0], abs=1e-15)


@pytest.mark.parametrize("others", [[], [1e14, -1e14], [1e300]])
@pytest.mark.parametrize("sure", [0, 1e14, -1e14])
def test_a_huge_sure_amount_does_not_drown_what_decides(sure, others):
    diagram = sumout.influence_diagram(
        node("x", BITS, [0.5, 0.5]),
        decision("d", BITS),
        utility("u", sure + np.array([[2, 0], [0, 3]]), ["x", "d"]),
        [utility(f"u{at}", [each, each], "d") for at, each in enumerate(others)],
    )
    strategy = diagram.decide()
    assert strategy.policy("d")() == "1"
    assert strategy.expected_utility == approx(sum(others) + sure + 1.5, rel=1e-15)
    assert diagram.value_of_information("x") == approx(1)


def test_a_huge_loss_hides_neither_a_small_gain_nor_a_rare_risk():
    diagram = sumout.influence_diagram(
        node("leak", BITS, [1 - 1e-280, 1e-280]),
        decision("plan", ["a", "b", "c", "d"]),
        utility("harm", [[0, 0, 0, -1e300], [0, 0, -3e280, 0]], ["leak", "plan"]),
        utility("gain", [1, 1 + 1e-9, 3, 9], "plan"),
    )
    policy = diagram.decide().policy("plan")
    assert policy() == "b"
    assert policy.worth() == approx({"a": 1, "b": 1 + 1e-9, "c": 0, "d": -1e300}, 1e-12, 1e-11)


def test_findings_too_improbable_for_a_float():
    signs = [node(f"e{at}", BITS, [[1 - 1e-9, 1e-9], [1 - 1e-9, 1e-9]], "x") for at in range(100)]
    diagram = sumout.influence_diagram(
        node("x", BITS, [0.25, 0.75]), signs, decision("d", BITS), utility("u", COPY, ["x", "d"])
    )
    strategy = diagram.given({each.name: 1 for each in signs}).decide()
    assert strategy.policy("d").worth() == approx({"0": 0.25, "1": 0.75})


def test_a_long_chain_has_small_stages_and_new_findings_redo_few(monkeypatch):
    diagram, value = maintenance(200), np.zeros(2)
    for _ in range(200):
        value = (INCOME + WEAR @ value).max(axis=1)
    strategy = diagram.decide()
    assert strategy.expected_utility == approx(value[0])
    assert strategy.policy("d100").variables == ("s100",)
    assert strategy.policy("d0").worth("good")["run"] == approx(value[0])
    assert diagram.plan().operations < 200 * 50
    redone, posed = [], Expectation._posed
    monkeypatch.setattr(Expectation, "_posed", lambda *all: redone.append(1) or posed(*all))
    assert diagram.given({"s0": "good"}).decide().expected_utility == approx(value[0])
    assert len(redone) == 2


def test_many_utilities_on_parallel_chains_stay_narrow():
    nodes = [decision("d", BITS)]
    for step in range(25):
        for chain in range(25):
            name, before = f"x{chain}.{step}", f"x{chain}.{step - 1}" if step else "d"
            nodes += (
                node(name, BITS, [[0.9, 0.1], [0.1, 0.9]], before),
                utility(f"u{name}", [0, 1], name),
            )
    diagram = sumout.influence_diagram(nodes)
    assert diagram.plan().width < 9
    expected = 25 * sum(0.5 + 0.5 * 0.8**step for step in range(1, 26))
    assert diagram.decide().expected_utility == approx(expected)


def test_a_policy_too_large_is_refused_by_name():
    signs = [node(f"e{at}", BITS, [[0.8, 0.2], [0.3, 0.7]], "x") for at in range(60)]
    choice = decision("d", BITS, knows=[each.name for each in signs])
    diagram = sumout.influence_diagram(
        node("x", BITS, [0.5, 0.5]), signs, choice, utility("u", COPY, ["x", "d"])
    )
    with pytest.raises(BudgetError, match="policy of 'd' depends on 60 variables"):
        diagram.decide()
    assert diagram.given({each.name: 1 for each in signs[1:]}).decide().policy("d")["0"] == "1"


def test_noisy_gates_are_taken_as_they_are():
    causes = [node(f"c{at}", [False, True], [0.99, 0.01]) for at in range(80)]
    alarm = node("alarm", [False, True], sumout.noisy_or({each.name: 0.5 for each in causes}))
    gain = utility("u", lambda alarm, d: 10 * alarm - 3 if d == "act" else 0, ["alarm", "d"])
    diagram = sumout.influence_diagram(causes, alarm, decision("d", ["wait", "act"]), gain)
    assert diagram.decide().policy("d").worth()["act"] == approx(10 * (1 - 0.995**80) - 3)


@pytest.mark.parametrize(
    ("nodes", "complaint"),
    [
        ([decision("d", BITS, "x"), node("x", BITS, COPY, "d")], "cycle"),
        ([decision("d", BITS), utility("u", [0, np.nan], "d")], "'u' is nan for d='1'"),
        ([decision("d", BITS), utility("u", [0, 1, 2], "d")], "utility 'u' needs the shape"),
        ([decision("d", BITS), utility("d", [0, 1], "d")], "more than one node is named 'd'"),
        ([decision("d", BITS), utility("u", [0, 1], "e")], "unknown variable 'e'"),
    ],
)
def test_faulty_diagrams(nodes, complaint):
    with pytest.raises(ModelError, match=complaint):
        sumout.influence_diagram(nodes)


def test_a_utility_from_a_long_form_frame_is_read_by_its_labels():
    frame = pd.DataFrame({"gain": [4, 1, 3, 2], "d": ["1", "0", "0", "1"], "x": [1, 0, 1, 0]})
    nodes = node("x", BITS, [0.5, 0.5]), decision("d", BITS)
    diagram = sumout.influence_diagram(*nodes, utility("u", frame, ["x", "d"]))
    assert diagram.utilities["u"].tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ModelError, match="twice"):
        diagram.with_table("u", pd.concat([frame, frame[:1]]))


def test_a_utility_has_no_posterior():
    with pytest.raises(EvidenceError, match="'payoff' is a utility"):
        wildcatter().marginal("payoff")
