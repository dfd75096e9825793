"""A noisy-OR model that is far too wide as a whole, against Quickscore in exact fractions."""

import math

import numpy as np
import pyarrow as pa
import pytest

import sumout
from sumout import node
from sumout.model.evidence import Evidence
from sumout.model.query import Query
from sumout.runtime.settings import Settings
from sumout.runtime.watch import Watch
from sumout.solver.cache import Cache
from sumout.solver.solver import Solver
from tests.networks import BITS, noisy_diagnosis, symptoms_seen
from tests.routes import last_route
from tests.truth import quickscore

FAULTS = [f"f{at}" for at in range(200)]


@pytest.fixture(scope="module")
def net():
    return noisy_diagnosis(200, 600)


def chance(net, event, findings):
    return pytest.approx(
        float(quickscore(net, findings | event) / quickscore(net, findings)), 1e-11
    )


def test_a_case_costs_only_what_its_present_findings_cost(net):
    findings = symptoms_seen(600, 6, 200, seed=0)
    case = net.given(findings)
    assert case.plan("marginals", FAULTS).operations < 3000
    assert case.log_evidence == pytest.approx(math.log(quickscore(net, findings)), 1e-12)
    found = case.marginals(FAULTS)
    for name in [*net.parents(next(iter(findings))), "f0"]:
        assert found[name]["1"] == chance(net, {name: "1"}, findings)


def test_every_symptom_gets_its_posterior(net):
    findings = symptoms_seen(600, 6, 20, seed=1)
    case = net.given(findings)
    found = case.marginals()
    assert last_route(net) == "parts"
    for name in "s0", "s1", "s599":
        assert found[name]["1"] == chance(net, {name: "1"}, findings)
    event = {"s0": "1", "s1": "0", "f3": "0"}
    assert case.probability(event) == chance(net, event, findings)
    assert len(case.next_observations("f0", among=[f"s{at}" for at in range(600)])) == 574


def test_rows_are_scored_one_by_one(net):
    cases = [symptoms_seen(600, 6, 20, seed) for seed in range(50)]
    frame = pa.table({f"s{at}": [case.get(f"s{at}") for case in cases] for at in range(600)})
    scored = net.predict(frame)
    assert last_route(net) == "rows"
    assert scored["f7=1"][49].as_py() == chance(net, {"f7": "1"}, cases[49])
    expected = [net.given(case).log_evidence for case in cases]
    np.testing.assert_allclose(scored["log_evidence"], expected)


def test_gates_with_many_shared_causes_stay_narrow_in_any_order():
    random = np.random.default_rng(0)
    nodes = [node(name, BITS, [0.99, 0.01]) for name in FAULTS]
    for at in range(6):
        causes = random.permutation(FAULTS)[:80].tolist()
        strengths = dict(zip(causes, random.uniform(0.2, 0.9, 80), strict=True))
        nodes.append(node(f"s{at}", BITS, sumout.noisy_or(strengths, 0.002, present="1")))
    net, findings = sumout.bayesian(nodes), {f"s{at}": "1" for at in range(6)}
    case = net.given(findings)
    assert case.plan("evidence").operations < 1e8
    assert case.marginal("f0")["1"] == chance(net, {"f0": "1"}, findings)
    without = {name: "1" for name in findings if name != "s0"}
    effect = next(each for each in case.impact("f0") if each.variable == "s0")
    assert effect.without["1"] == chance(net, {"f0": "1"}, without)


def test_rows_to_explain_are_judged_by_their_search_and_not_by_a_hopeless_plan(net):
    evidence = Evidence().plus(net.model, symptoms_seen(600, 6, 20, seed=0))
    solver = Solver(net.model, Settings(), Cache())
    with Watch(solver.settings) as watch:
        assert solver.seconds(Query(count=1, maximised=range(800)), evidence, watch) < 0.5


def test_absent_findings_do_not_widen_an_explanation(net):
    findings = symptoms_seen(600, 3, 100, seed=1)
    case, absent = net.given(findings), list(findings)[-1]
    target = net.parents(absent)[0]
    [effect] = [each for each in case.impact(target) if each.variable == absent]
    del findings[absent]
    assert effect.without["1"] == chance(net, {target: "1"}, findings)
