import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sumout
from tests.fitting.slow import sampled

pytest.importorskip("sklearn")

from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer

from sumout import NetworkClassifier

ASIA = sumout.example("asia")
CASES = sampled(ASIA, 600, blank=0.1).dropna(subset="bronc")
X, Y = CASES.drop(columns="bronc"), CASES["bronc"]


def test_scikit_learns_own_checks():
    pytest.importorskip(
        "sklearn", "1.7"
    )  # Older checks cannot be imported beside array-api-compat.
    from sklearn.utils.estimator_checks import check_estimator

    allowed = {
        "check_supervised_y_no_nan": "A label may be blank.",
        "check_sample_weight_equivalence_on_dense_data": "Rows of weight 0 also give states.",
    }
    results = check_estimator(NetworkClassifier(), expected_failed_checks=allowed, on_skip=None)
    assert [each["status"] for each in results].count("passed") > 40


def test_the_default_is_naive_bayes():
    random = np.random.default_rng(0)
    features, labels = random.integers(3, size=(200, 4)), random.integers(3, size=200)
    peer = CategoricalNB(class_prior=(np.bincount(labels) + 1) / 203).fit(features, labels)
    found = NetworkClassifier().fit(features, labels).predict_proba(features)
    np.testing.assert_allclose(found, peer.predict_proba(features))


@pytest.mark.parametrize("given", ["network", "parents"])
def test_it_predicts_as_the_fitted_network_does(given):
    parents = {name: ASIA.parents(name) for name in ASIA.variables}
    network = ASIA.fit(CASES) if given == "network" else sumout.fit(CASES, parents)
    expected = network.predict(X, "bronc")[["bronc=no", "bronc=yes"]]
    classifier = NetworkClassifier(**{given: ASIA if given == "network" else parents})
    classifier = pickle.loads(pickle.dumps(classifier.fit(X, Y.to_numpy())))
    for features in X, X[X.columns[::-1]], pl.from_pandas(X), X.to_numpy():
        np.testing.assert_allclose(classifier.predict_proba(features), expected, atol=1e-9)


def test_pipelines_and_searches():
    features, labels = load_iris(return_X_y=True)
    bins = KBinsDiscretizer(4, encode="ordinal", strategy="uniform")
    assert cross_val_score(make_pipeline(bins, NetworkClassifier()), features, labels).mean() > 0.85
    search = GridSearchCV(
        NetworkClassifier(ASIA, "bronc"), {"prior": [1, 1e6]}, scoring="neg_log_loss"
    )
    assert search.fit(X, Y).best_params_ == {"prior": 1}
    assert NetworkClassifier(ASIA, "bronc").fit(X.to_numpy(), Y).score(X.to_numpy(), Y) > 0.75


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ([10, 9, 10, 9], "i"),
        ([True, False, True, False], "b"),
        ([1.0, 2.0, np.nan, 2.0], "f"),
        (["a", "b", "a", "b"], "U"),
        (pd.Series([10, 9, None, 9], dtype="Int64"), "i"),
        (pd.Series([10, 9, None, 9], dtype="Int64").astype("category"), "i"),
        (pd.Series(["a", "b", None, "b"]), "O"),
        (pd.Series([10, 9, "?", 9]), "i"),
    ],
)
def test_labels_keep_their_type(labels, kind):
    found = NetworkClassifier().fit([["p"], ["q"], ["p"], [None]], labels).predict([["p"], ["q"]])
    assert (found.tolist(), found.dtype.kind) == (list(labels[:2]), kind)


def test_a_value_that_training_did_not_show_is_a_blank():
    classifier = NetworkClassifier().fit([["p"], ["q"], ["p"]], [0, 1, 0])
    np.testing.assert_allclose(classifier.predict_proba([["r"], [None]]), [[0.6, 0.4]] * 2)
    with pytest.raises(sumout.EvidenceError, match="no state 'perhaps'"):
        NetworkClassifier(ASIA).fit(X, Y).predict(X.assign(xray="perhaps"))


def test_the_target_cannot_be_a_feature():
    with pytest.raises(sumout.EvidenceError, match="also among the features"):
        NetworkClassifier(ASIA, "bronc").fit(CASES, Y)


def test_all_else_works_without_scikit_learn():
    script = """import sys; sys.modules["sklearn"] = None
import pydoc, sumout; from sumout import *; pydoc.render_doc(sumout)
try: sumout.NetworkClassifier
except QueryError as error: print(error)"""
    assert "'sklearn' extra" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize(
    ("states", "classes"),
    [(None, ["EU", "NA"]), (["NA", "EU", "?"], ["?", "EU", "NA"]), (["EU", "US"], ["EU"])],
)
def test_the_targets_states_tell_a_label_from_a_blank(states, classes):
    classifier = NetworkClassifier(target="region", states=states and {"region": states})
    classifier.fit([["p"], ["q"], ["p"], ["r"]], ["NA", "EU", "NA", "?"])
    assert classifier.classes_.tolist() == classes


def test_renumbered_labels_need_a_structure():
    with pytest.raises(sumout.EvidenceError, match=r"cross_val_predict .* give parents"):
        cross_val_predict(NetworkClassifier(ASIA), X, Y, method="predict_proba")
    parents = {name: ASIA.parents(name) for name in ASIA.variables}
    chances = cross_val_predict(NetworkClassifier(parents=parents), X, Y, method="predict_proba")
    assert ((chances[:, 1] > 0.5) == (Y == "yes")).mean() > 0.75
