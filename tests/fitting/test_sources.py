"""Frames, files, weights and workers; and states that are found in the columns."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sumout
from sumout.cases import chunked
from sumout.fitting import dataset
from tests.cases.test_workers import client  # noqa: F401
from tests.fitting.slow import sampled, tables
from tests.networks import pair
from tests.routes import routed

THREE = pd.DataFrame({"A": ["0", "1", "1"], "B": ["0", None, "1"]}, index=["x", "y", "z"])


def assert_as_if_repeated(cases, **options):
    expected = pair().fit(THREE.loc[["x", "x", "y", "y", "y"]])
    found = pair().fit(cases, **options)
    np.testing.assert_allclose(tables(found), tables(expected), atol=1e-12)
    assert found.fit_report.cases == 5


@pytest.mark.parametrize("kind", [pd.DataFrame, pa.table, pl.from_pandas])
def test_weights_in_a_column(kind):
    assert_as_if_repeated(kind(THREE.assign(n=[2, 3, 0]).reset_index(drop=True)), weights="N")
    assert_as_if_repeated(kind(THREE.assign(numcases=["2", "3.0", "0"]).reset_index(drop=True)))


def test_weights_by_position_or_by_label():
    assert_as_if_repeated(THREE, weights=[2, 3, 0])
    assert_as_if_repeated(THREE, weights=pd.Series({"z": 0, "y": 3, "x": 2}))


@pytest.mark.parametrize(
    "text",
    [
        "// ~->[CASE-1]->~\nIDnum NumCases A B\n1 2 0 0\n2 3 1 *\n",
        "A title\n\nA;B;NumCases\n0;0;2\n1;;1,5\n1;?;1,5\n",
    ],
)
def test_weights_in_a_file(text, tmp_path):
    (path := tmp_path / "cases.txt").write_text(text)
    assert_as_if_repeated(path)


@pytest.mark.parametrize(
    ("cells", "weights", "words"),
    [
        ([1, -2, 1], "n", r"row 1 .*, column 'n': a weight must .* unlike '-2'"),
        ([1, 1, None], "n", r"row 2 .* unlike a blank"),
        (["1", "1,000", "1"], "n", "unlike '1,000'"),
        ([1e308] * 3, "n", "more than a float"),
        ([0, 0, 0], "n", "nothing to fit"),
        (1, "m", "no column 'm'"),
        (1, "A", "is a variable's"),
        (1, [1, 2], "each of the 3 rows"),
        (1, [1, np.inf, 1], "row 1 .* unlike inf"),
        (1, pd.Series([1, 2, 3]), "index must hold"),
    ],
)
def test_bad_weights(cells, weights, words):
    with pytest.raises(sumout.EvidenceError, match=words):
        pair().fit(THREE.assign(n=cells), weights=weights)


def test_numbers_find_their_intervals_and_a_bad_cell_is_named(tmp_path):
    network = sumout.bayesian(sumout.node("age", sumout.intervals([0, 30, 120]), [0.5, 0.5]))
    (path := tmp_path / "ages.csv").write_text("Age\n3\n30\n47.5\n>30\n")
    assert network.fit(path, prior=0).table("age").values.tolist() == [0.25, 0.75]
    path.write_text("Age\n3\n300\n")
    with pytest.raises(sumout.EvidenceError, match=r"ages\.csv: row 2 .*'Age'"):
        network.fit(path)


@pytest.fixture
def fitted(monkeypatch):
    """Fits one table of cases, in many blocks and chunks, under any settings."""
    monkeypatch.setattr(chunked, "_CHUNK_ROWS", 8)
    monkeypatch.setattr(dataset, "_MOST_ROWS", 128)
    model = sumout.example("asia").model
    frame = sampled(sumout.Network(model), 1000, blank=0.2)

    def fit(**settings):
        return tables(routed(model, "compiled").using(**settings).fit(frame, iterations=3))

    return fit


def test_the_result_does_not_depend_on_the_threads(fitted):
    expected = fitted(workers=1)
    for workers in 2, 5:
        np.testing.assert_array_equal(fitted(workers=workers), expected)


def test_rounds_are_spread_over_executors(fitted, client):  # noqa: F811
    with ThreadPoolExecutor(3) as threads:
        expected = fitted(executor=threads)
    np.testing.assert_allclose(expected, fitted(), rtol=1e-12)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        for executor in processes, client:
            np.testing.assert_array_equal(fitted(executor=executor), expected)


def test_workers_get_the_same_task_in_each_round(fitted, monkeypatch):
    from sumout.runtime import pools

    keys = []

    def pool_for(executor, task, workers):
        if workers == 1:  # and so not one of the threads that read
            keys.append(pools._packed(task)[0])
        return pools.Pool(executor, task, workers)

    monkeypatch.setattr(pools, "pool_for", pool_for)
    with ThreadPoolExecutor(1) as executor:
        fitted(executor=executor, workers=1)
    assert (len(keys), len(set(keys))) == (4, 1)


@pytest.mark.parametrize("kind", [pd.DataFrame, pa.table, pl.from_pandas, "file"])
def test_states_are_found_in_the_columns(kind, tmp_path):
    frame = pd.DataFrame(
        {
            "n": [10, 9, None, 10],
            "wet": [True, False, True, True],
            "sky": ["grey ", "blue", "?", "{blue, grey}"],
            "id": range(4),
        }
    )
    frame.to_csv(path := tmp_path / "cases.csv", index=False)
    with pytest.warns(sumout.SumoutWarning, match="name no variable.*'id'"):
        network = sumout.fit(path if kind == "file" else kind(frame), {"wet": ["sky", "n"]})
    states = {"n": ("9", "10"), "wet": ("False", "True"), "sky": ("blue", "grey")}
    assert list(network.variables.items()) == list(states.items())
    assert network.parents("wet") == ("sky", "n")
    assert network.fit_report.cases == 4


def test_a_structure_is_fitted_with_the_options():
    frame = pd.DataFrame({"a": list("xxy"), "b": list("pqq"), "n": [1, 2, 3]})
    network = sumout.fit(frame, {"b": "a"}, prior=0, weights="n")
    assert network.table("b").values.tolist() == [[1 / 3, 2 / 3], [0, 1]]


def test_categories_and_listed_states_keep_their_order():
    size = pd.Categorical(["large", "small"], ["small", "medium", "large"], ordered=True)
    frame = pd.DataFrame({"size": size, "age": [3, 40]})
    states = {"age": sumout.intervals([0, 30, 120]), "h": ["b", "a"]}
    for cases in frame, pa.table(frame):
        network = sumout.fit(cases, {"size": "h", "age": "h"}, states=states)
        assert network.variables["size"] == ("small", "medium", "large")
        assert (network.about("age").edges, network.variables["h"]) == ((0, 30, 120), ("b", "a"))


def test_doubtful_states_get_a_warning():
    with pytest.warns(sumout.SumoutWarning, match="only in letter case: 'Yes', 'yes'"):
        sumout.fit(pd.DataFrame({"a": ["yes", "Yes", "no"]}), {"a": []})
    with pytest.warns(sumout.SumoutWarning, match="for measurements"):
        sumout.fit(pd.DataFrame({"a": np.arange(50) / 7}), {"a": []})


@pytest.mark.parametrize(
    ("parents", "options", "words"),
    [
        ([("A", "B")], {}, "must map variables to their parents"),
        ({"A": "B", "B": "A"}, {}, "cycle"),
        ({"A": "C"}, {}, "no column for 'C'"),
        ({"A": "blank"}, {}, "'blank' is blank"),
        ({"A": {"B", "blank"}}, {}, "order of the parents"),
        ({"A": "B"}, {"states": {"C": [0, 1]}}, "no variable 'C'"),
    ],
)
def test_bad_structures(parents, options, words):
    with pytest.raises(sumout.SumoutError, match=words):
        sumout.fit(THREE.assign(blank=None), parents, **options)


def test_names_that_look_like_blanks_are_states():
    regions = pd.Categorical(["NA", "EU", "NA", "?"])
    frame = pd.DataFrame({"region": regions, "ion": ["Na", "K", "Na", "N/A"]})
    net = sumout.fit(frame, {"region": [], "ion": []}, prior=0)
    assert net.marginal("region").to_dict() == pytest.approx({"EU": 1 / 3, "NA": 2 / 3}, abs=1e-3)
    assert net.marginal("ion").to_dict() == pytest.approx({"K": 1 / 3, "Na": 2 / 3}, abs=1e-3)


def test_intervals_in_text_come_in_rising_order():
    net = sumout.fit(pd.DataFrame({"x": ["(10, 20]", "(0, 5]", "(5, 10]"]}), {"x": []})
    assert net.about("x").edges == (0, 5, 10, 20)


def test_what_cannot_be_fitted_to_is_named():
    net = sumout.example("asia")
    samples = net.sample(3, seed=0)
    with pytest.raises(sumout.EvidenceError, match="give its to_frame"):
        net.fit(samples)
    with pytest.raises(sumout.EvidenceError, match="all have weight 0"):
        net.fit(samples.to_frame(), weights=[0, 0, 0])
    with pytest.raises(sumout.QueryError, match="prior must be at most"):
        net.fit(samples.to_frame(), prior=1e308)
