"""A Bayesian network as a classifier of scikit-learn."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sumout.cases.cells import coded
from sumout.cases.frames import as_frame
from sumout.cases.frames.base import Coded, Column, Frame
from sumout.cases.frames.column_frame import ColumnFrame, column_of
from sumout.cases.predictor import first_of_best
from sumout.fitting.structure import families_in, is_uncertain, uniform_model
from sumout.model.arrays import Floats, log
from sumout.model.errors import EvidenceError, QueryError, listing, require
from sumout.model.names import Names as NameMatcher
from sumout.model.names import is_blank_mark, is_null
from sumout.model.tabular import unused_title
from sumout.model.variable import BLANK, UNKNOWN, Variable
from sumout.network import Names, Network

if TYPE_CHECKING or require("sklearn", "sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

_OPTIONS = "prior", "only", "iterations", "tolerance", "experience", "restarts", "seed"


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts the `target` with a fitted copy of a `network`, or of the structure in `parents`.

    With neither, it is naive Bayes. `states` is as in `sumout.fit`, and the other parameters are as
    in `Network.fit`. After `fit`, the network is `network_`, and its target `target_`.
    """

    def __init__(
        self,
        network: Network | None = None,
        target: str | None = None,
        *,
        parents: Mapping[Any, Names] | None = None,
        states: Mapping[Any, Iterable[object]] | None = None,
        prior: float = 1,
        only: Names | None = None,
        iterations: int = 200,
        tolerance: float = 1e-6,
        experience: float | None = None,
        restarts: int = 0,
        seed: int | None = 0,
    ) -> None:
        self.network, self.target, self.parents, self.states = network, target, parents, states
        self.prior, self.only, self.experience = prior, only, experience
        self.iterations, self.tolerance = iterations, tolerance
        self.restarts, self.seed = restarts, seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Both the features and the labels may have blanks."""
        if not isinstance(self.network, Network | None):
            raise QueryError("network must be a sumout.Network: give a structure as parents=...")
        if self.network and (self.parents or self.states):
            raise QueryError("a network has its own parents and states: give one or the other")
        features, named = _features(X)
        labels, distinct = _labels(y, features.length)
        target = self._target(features.header if named else None, getattr(y, "name", None))
        self._titles = features.header if named else self._array_titles(features, target)
        self.n_features_in_ = len(self._titles)
        self.__dict__.pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array(self._titles, object)
        if target in self._titles:
            raise EvidenceError(f"the target {target!r} is also among the features: leave it out")

        columns = [*map(features.column, range(len(self._titles))), labels]
        cases = ColumnFrame([*self._titles, target], columns, features.length)
        naive = {target: (), **dict.fromkeys(self._titles, target)}
        weights = _weights(sample_weight, cases.length)
        parents = self.parents or naive
        start = self.network or Network(uniform_model(cases, parents, self.states))
        at = start.model.index(target)
        self.target_, variable = start.model.variables[at].name, start.model.variables[at]
        self.classes_ = distinct[[variable.finding(label) != BLANK for label in distinct]]
        self._class_states = _states_of(self.classes_, variable)
        options = {name: getattr(self, name) for name in _OPTIONS}
        self.network_ = start.fit(cases, weights=weights, **options)
        self.n_iter_ = self.network_.fit_report and self.network_.fit_report.iterations
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The posterior of each of `classes_`, given that the target is one of them."""
        check_is_fitted(self, "network_")
        features, named = _features(X)
        titles = features.header if named and hasattr(self, "feature_names_in_") else self._titles
        if len(features.header) != len(titles):
            raise ValueError(
                f"X has {len(features.header)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        columns = [self._findings(features, at, title) for at, title in enumerate(titles)]
        cases = ColumnFrame(titles, columns, features.length)
        chances = self.network_.predict(cases, self.target_)[:, self._class_states]
        if (undecided := ~(chances.sum(axis=1) > 0)).any():  # Such a row tells nothing.
            prior = np.asarray(self.network_.marginal(self.target_))[self._class_states]
            chances[undecided] = prior if prior.any() else 1
        return chances / chances.sum(axis=1, keepdims=True)

    def predict_log_proba(self, X: Any) -> Floats:
        return log(self.predict_proba(X))

    def predict(self, X: Any) -> Any:
        """The most probable label of each row; of tied ones, the first."""
        chances = self.predict_proba(X)
        return self.classes_[first_of_best(chances.T)]

    def _variables(self) -> list[str]:
        """The names in the given network or structure."""
        if self.network:
            return list(self.network.variables)
        return list(families_in(self.parents)) if self.parents else []

    def _target(self, titles: list[str] | None, label_name: object) -> str:
        """As given; or else the labels' own name; or else the one variable without a column."""
        if self.target is not None:
            return str(self.target)
        name = "" if label_name is None else str(label_name)
        if not (variables := self._variables()):
            return unused_title(name or "target", titles or ())
        names = NameMatcher(variables)
        if names.matches(name):
            return name
        taken = {at for title in titles or () for at in names.matches(title)}
        if len(others := [each for at, each in enumerate(variables) if at not in taken]) != 1:
            raise QueryError(
                f"name the target, which could be any of {listing(others or variables)}"
            )
        return others[0]

    def _array_titles(self, features: Frame, target: str) -> list[str]:
        """An array's columns are the variables other than the target, in their order."""
        variables = self._variables()
        if not variables or set(features.header) <= set(variables):
            return features.header
        own = self.network.model.index(target) if self.network else None
        others = [name for at, name in enumerate(variables) if name != target and at != own]
        if len(others) != len(features.header):
            raise EvidenceError(
                f"an array needs a column for each of {listing(others)}, but this has "
                f"{len(features.header)}: give a frame, whose columns have names"
            )
        return others

    def _findings(self, features: Frame, place: int, title: str) -> Column:
        """The column. If its states came from the training rows, any other value is a blank."""
        model = self.network_.model
        listed = [at for name in self.states or () for at in model.matches(name)]
        if self.network or len(matches := model.matches(title)) != 1 or matches[0] in listed:
            return features.column(place)
        codes, labels = coded(features, place, range(features.length))
        return Coded(codes, [_known(model.variables[matches[0]], label) for label in labels])


def _states_of(classes: Any, target: Variable) -> list[int]:
    states = list(map(target.finding, classes))
    if UNKNOWN in states:
        complaint = target.complaint(classes.tolist()[states.index(UNKNOWN)])
        if classes.tolist() == list(range(len(classes))):
            complaint += (
                ". cross_val_predict and ensembles turn labels into 0, 1 and so on: for those, "
                "give parents=... and leave out the network and the target's states"
            )
        raise EvidenceError(complaint)
    if len(set(states)) < len(states):
        raise EvidenceError(f"several labels mean the same state of {target.name!r}")
    return states


def _known(variable: Variable, label: object) -> object:
    return label if is_uncertain(label) or variable.finding(label) != UNKNOWN else None


def _features(table: Any) -> tuple[Frame, bool]:
    """The features, and whether their columns have names. An array's get x0, x1 and so on."""
    if hasattr(table, "columns"):
        return as_frame(table), True
    array = check_array(table, dtype=None, ensure_all_finite=False)
    titles = [f"x{at}" for at in range(array.shape[1])]
    return ColumnFrame(titles, list(map(column_of, array.T)), len(array)), False


def _weights(given: Any, length: int) -> Floats:
    weights = np.ones(length) if given is None else np.asarray(given, np.float64)
    if weights.shape != (length,) or not weights.any():
        raise ValueError(f"sample_weight needs {length:,} weights, which are not all zero")
    return weights


def _labels(y: Any, length: int) -> tuple[Coded, Any]:
    """The labels as a column, and the distinct ones in their own type."""
    # As objects, integers and truth values that have blanks among them do not become floats.
    plain = isinstance(getattr(y, "dtype", None), np.dtype) or not hasattr(y, "to_list")
    cells = column_or_1d(y if plain else np.array(y.to_list(), object), warn=True)
    if len(cells) != length:
        raise ValueError(f"there are {length:,} rows of features, but {len(cells):,} labels")
    if cells.dtype.kind in "biuf":
        known = cells == cells
    else:
        known = np.array([not is_null(each) for each in cells], bool)
        # Among names, a mark such as "NA" may be a state, which only the target can tell.
        if not all(isinstance(each, str) for each in cells[known]):
            known &= np.array([not is_blank_mark(each) for each in cells], bool)
    labels = cells[known]
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        labels = np.array(labels.tolist())
    check_classification_targets(labels)
    codes = np.full(length, BLANK)
    classes, codes[known] = np.unique(labels, return_inverse=True)
    return Coded(codes, list(classes)), classes
