"""Algebra and search on rich models, against the full joint; and problems that only they solve."""

import _thread
import itertools
import math
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sumout
from sumout import BudgetError, ImpossibleEvidenceError, node
from sumout.model.evidence import Evidence
from sumout.model.query import Query
from sumout.reduce.relevance import absorbed
from sumout.solver import race
from sumout.solver.searches import MpeSearch
from tests.networks import BITS, COPY, grid
from tests.routes import last_route, routed
from tests.truth import log_joint, log_summed_to, random_findings, rich_model

SEARCHES = "search", "search-algebra"


def cases(route, seeds):
    for seed in seeds:
        model = rich_model(seed)
        findings, weights = random_findings(model, seed)
        if len(findings) < 8:
            some = np.random.default_rng(seed).permutation(12)[: 4 + seed % 6].tolist()
            yield routed(model, route).given(findings), log_joint(model, weights), some


def names(variables):
    return [f"v{at}" for at in variables]


@pytest.mark.parametrize("route", ["zeros", "algebra", "kernel-blas"])
def test_reductions_keep_every_answer(route):
    for case, logs, some in cases(route, range(120)):
        total = np.logaddexp.reduce(logs, None)
        assert_allclose(case.log_evidence, total, rtol=1e-12, atol=1e-11)
        if total > -np.inf:
            expected = [np.exp(log_summed_to(logs, [at]) - total) for at in some]
            assert_allclose(case.marginals(names(some)), np.concatenate(expected), 1e-9, 1e-300)
            pair = log_summed_to(logs, some[:2]) - total
            assert_allclose(case.joint(names(some[:2])).logs, pair, atol=1e-9)
            assert_allclose(
                case.map(names(some)).log_joint, log_summed_to(logs, some).max(), atol=1e-9
            )


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("summing", [False, True], ids=["mpe", "map"])
@pytest.mark.parametrize("route", SEARCHES)
def test_a_search_finds_the_best(route, summing, count):
    searched = 0
    for case, logs, some in cases(route, range(120)):
        asked = some if summing else list(range(12))
        table = log_summed_to(logs, asked)
        if not len(expected := np.sort(table[table > -np.inf])[::-1][:count]):
            with pytest.raises(ImpossibleEvidenceError):
                case.explanations(count, names(some) if summing else None)
            continue
        found = case.explanations(count, names(some) if summing else None)
        states = [case.findings | each.states for each in found]
        places = [tuple(int(each[name][1:]) for name in names(asked)) for each in states]
        assert len(set(places)) == len(places)
        assert_allclose([table[place] for place in places], expected, atol=1e-9)
        assert_allclose([each.log_joint for each in found], expected, atol=1e-9)
        searched += last_route(case) == "search"
    assert searched > 60


@pytest.mark.parametrize("summing", [False, True], ids=["mpe", "map"])
def test_ties_go_the_same_way_on_every_route(summing):
    for seed in range(25):
        random, everyone = np.random.default_rng(seed), [str(at) for at in range(30)]
        pairs = [random.choice(everyone, 2, replace=False).tolist() for _ in range(60)]
        factors = [(pair, 1 - np.eye(3) / 2) for pair in pairs]  # colourings, with many best
        net = sumout.markov(dict.fromkeys(everyone, ("a", "b", "c")), factors)
        asked = everyone[:6] if summing else None
        routes = [routed(net.model, "search-algebra")] if summing else [net]
        expected = routed(net.model, "dense").explanations(1, asked)[0]
        assert all(each.explanations(1, asked)[0].states == expected.states for each in routes)


def attractive_grid(side):
    """Wide, but its bound is tight: neighbours like to agree, and each cell leans to a colour."""
    random, net = np.random.default_rng(0), grid(side)
    factors = [(factor.scope, 1 + COPY) for factor in net.factors]
    factors += [((name,), random.lognormal(0, 1, 2)) for name in net.variables]
    return sumout.markov(net.variables, factors)


def test_a_wide_mpe_is_searched_and_its_plan_says_so():
    net = attractive_grid(45)
    plan = net.plan("mpe")
    assert (plan.route, plan.seconds, plan.fits) == ("search", math.inf, True)
    assert "cannot be promised" in str(plan)
    found = net.explanations(3)
    assert last_route(net) == "search"
    assert [each.log_joint for each in found] == pytest.approx(
        [net.given(each.states).log_evidence for each in found], abs=1e-9
    )
    # Beside the optimum, a band that is narrow enough to contract must have the same optimum.
    rest = {name: state for name, state in found[0].states.items() if int(name) >= 45 * 8}
    assert routed(net.model, "dense").given(rest).mpe().states | rest == found[0].states


def test_a_map_of_many_causes_is_searched():
    random = np.random.default_rng(1)
    causes = [node(f"c{at}", BITS, random.dirichlet([1, 1])) for at in range(80)]
    chain = [node("p0", BITS, COPY, "c0")]
    for at in range(1, 80):
        table = random.dirichlet([0.3, 0.3], (2, 2))
        chain.append(node(f"p{at}", BITS, table, [f"p{at - 1}", f"c{at}"]))
    net = sumout.bayesian(causes, chain).given({"p79": "1"})
    found = net.map([each.name for each in causes])
    assert last_route(net) == "search"
    assert found.log_joint == pytest.approx(net.given(found.states).log_evidence)
    for name, state in found.states.items():
        other = found.states | {name: "01"[state == "0"]}
        assert net.given(other).log_evidence < found.log_joint


def test_the_mpe_of_a_present_noisy_or_with_many_causes():
    priors, strengths = np.random.default_rng(2).uniform(
        [[0.001], [0.1]], [[0.03], [0.9]], (2, 100)
    )
    causes = [node(f"c{at}", BITS, [1 - p, p]) for at, p in enumerate(priors)]
    links = {each.name: strength for each, strength in zip(causes, strengths, strict=True)}
    net = sumout.bayesian(causes, node("e", BITS, sumout.noisy_or(links, 1e-4, present="1")))
    found = net.given({"e": "1"}).mpe()
    # A second cause costs at least a factor of 30, and cannot gain a factor of 10.
    alone = np.log(priors / (1 - priors) * (1 - (1 - strengths) * (1 - 1e-4)))
    assert [name for name, state in found.states.items() if state == "1"] == [f"c{alone.argmax()}"]
    assert found.log_joint == pytest.approx(np.log1p(-priors).sum() + alone.max())


def spin_glass(count=90):
    random, everyone = np.random.default_rng(0), [str(at) for at in range(count)]
    pairs = itertools.combinations(everyone, 2)
    factors = [(pair, np.exp(random.normal() * (2 * COPY - 1))) for pair in pairs]
    return sumout.markov(dict.fromkeys(everyone, BITS), factors)


def test_a_search_that_runs_out_of_time_tells_how_far_it_came(monkeypatch):
    net = spin_glass()
    attractive_grid(45).mpe()  # loads the kernels
    monkeypatch.setattr(race, "LONGEST_SEARCH", 0.3)
    for limited in (net.using(time_limit=0.3), net):
        with pytest.raises(BudgetError, match="best explanation found has ln P") as raised:
            limited.mpe()
        best = raised.value.best
        assert best.log_joint == pytest.approx(net.given(best.states).log_evidence)
        assert best.log_joint < raised.value.bound < math.inf


def test_a_search_stops_short_of_the_memory():
    model, query = spin_glass(60).model, Query(count=1, maximised=range(60))
    attractive_grid(45).mpe()
    tracemalloc.start()
    search = MpeSearch(absorbed(model, Evidence(), query.asked), query, 2e6, None)
    list(search.steps())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    best, bound = search.result()
    assert best.log_total < bound
    assert 1e6 < peak < 2.5e6


def test_an_interrupt_stops_a_search():
    net = spin_glass()
    attractive_grid(45).mpe()
    for delay in np.linspace(0.001, 0.05, 40):  # Most come while a kernel runs.
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            threading.Timer(delay, _thread.interrupt_main).start()
            net.using(time_limit=5).mpe()


def test_algebra_sees_through_a_wide_circuit():
    """Each cell has the cells above and to the left as parents, and copies only one of them."""
    random, side = np.random.default_rng(0), 60
    copies = np.broadcast_to(COPY, (2, 2, 2)), np.broadcast_to(COPY[:, None], (2, 2, 2))
    nodes, sources = [], {}
    for row, column in itertools.product(range(side), repeat=2):
        name, parents = f"{row}.{column}", [f"{row - 1}.{column}", f"{row}.{column - 1}"]
        if row and column:
            nodes.append(node(name, BITS, copies[way := random.integers(2)], parents))
            sources[name] = sources[parents[1 - way]]
        else:
            nodes.append(node(name, BITS, [0.25, 0.75]))
            sources[name] = name
    observed = [f"{side - 1}.{column}" for column in range(side)]
    case = sumout.bayesian(nodes).given(dict.fromkeys(observed, "1"))
    assert case.plan("evidence").width <= 1
    assert case.log_evidence == pytest.approx(
        len({sources[each] for each in observed}) * math.log(0.75)
    )


def test_a_new_table_may_join_what_algebra_had_cut_off():
    """At first w ignores t, which cuts t off from the finding. Then w copies t."""
    random, ignoring = np.random.default_rng(0), [[0.4, 0.6]] * 2
    nodes = [node("t", BITS, [0.5, 0.5]), node("w", BITS, ignoring, "t")]
    for at in range(40):  # So many parents keep algebra from summing w out.
        parents = ["w", *(f"x{before}" for before in range(max(0, at - 12), at))]
        table = random.dirichlet([0.3, 0.3], (2,) * len(parents))
        nodes.append(node(f"x{at}", BITS, table, parents))
    case = routed(sumout.bayesian(nodes).model, "algebra").given({"x39": "1"})
    assert_allclose(case.marginal("t"), [0.5, 0.5])
    changed = case.with_table("w", COPY)
    assert_allclose(changed.marginal("t"), changed.using(method="hugin").marginal("t"))


def searched_briefly(net):
    """The best ln P(x, e), if a search proves it within two modelled seconds."""
    query = Query(count=1, maximised=range(len(net.variables)))
    evidence = Evidence().plus(net.model, net.findings)
    search = MpeSearch(absorbed(net.model, evidence, query.asked), query, 1e9, None)
    list(itertools.takewhile(lambda _: search.seconds < 2, search.steps()))
    best, missed = search.result()
    return best.log_total if missed == -math.inf else None


@pytest.mark.parametrize(("count", "edges"), [(100, 400), (500, 1800)])
def test_a_search_gives_up_choosing_among_countless_ties(count, edges):
    random, everyone = np.random.default_rng(3), [str(at) for at in range(count)]
    pairs = [random.choice(everyone, 2, replace=False).tolist() for _ in range(edges)]
    factors = [(pair, 1 - 0.9 * np.eye(5)) for pair in pairs]
    net = sumout.markov(dict.fromkeys(everyone, tuple("abcde")), factors)
    assert searched_briefly(net) == pytest.approx(0)
    assert [each.log_joint for each in net.explanations(3)] == pytest.approx([0, 0, 0])


def test_a_search_guesses_the_inputs_of_a_deep_circuit():
    random = np.random.default_rng(4)
    nodes = [node(f"g{at}", BITS, [0.5, 0.5]) for at in range(200)]
    for at in range(200, 2000):
        parents = random.choice(range(at - 150, at), random.choice([2, 2, 3]), replace=False)
        bits = np.indices((2,) * len(parents))
        gate = [bits.max(0), 1 - bits.min(0), bits.sum(0) % 2][random.integers(3)]
        nodes.append(node(f"g{at}", BITS, COPY[gate], [f"g{each}" for each in parents]))
    net = sumout.bayesian(nodes)
    drawn = net.sample(1, seed=0)
    case = net.given({f"g{at}": drawn[f"g{at}"][0] for at in range(1996, 2000)})
    assert searched_briefly(case) == pytest.approx(200 * math.log(0.5))


def test_ties_that_a_search_dropped_on_its_way_are_settled_at_the_end():
    settled = 0
    for seed in range(8):
        random, everyone = np.random.default_rng(seed), [str(at) for at in range(60)]
        pairs = [random.choice(everyone, 2, replace=False).tolist() for _ in range(120)]
        factors = [(pair, 1 - 0.9 * np.eye(3)) for pair in pairs]
        net = sumout.markov(dict.fromkeys(everyone, tuple("abc")), factors)
        query = Query(count=1, maximised=range(60))
        search = MpeSearch(absorbed(net.model, Evidence(), query.asked), query, 1e9, None)
        list(search.steps())
        states = ["abc"[at] for at in search.result()[0].states[:, 0]]
        if not search.ties_are_open():
            settled += 1
            assert states == list(routed(net.model, "dense").mpe().states.values())
    assert settled >= 7
