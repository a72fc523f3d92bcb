"""`WLTLSClassifier` as a scikit-learn estimator."""

import contextlib
import copy
import numbers
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from ._estimator import frames, internal_api
from ._estimator.parameter_types import Assignment, Columns, Loss
from ._estimator.raw_batches import rows_of
from ._estimator.settings import MUTABLE
from ._estimator.sortedness import SortednessCheck
from ._extras import optional
from .classifier import WLTLSClassifier

optional("sklearn", "sklearn", "wltls_stream.sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import shuffle  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, unique_labels  # noqa: E402
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data  # noqa: E402

__all__ = ["Classifier"]

_FITTED_ATTRIBUTES = {"model_", "classes_", "n_features_in_", "feature_names_in_", "_names", "_fitted_embedder"}
_MIN_DENSE_SHARE = 0.1  # Numbers of which fewer are nonzero are taken for finished features, such as word counts.
_MAX_DENSE_COLUMNS = 32_768  # The core takes no longer vector.
_SAMPLED_VALUES = 1_000_000


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that has the parameters of `WLTLSClassifier` and learns the rows in one pass.

    With `columns=None`, the first X decides. A sparse matrix, or numbers that are nearly all zero, are finished
    features, and so are any numbers with `idf` or `paper_classes`. All else is read as with `"auto"`, so measurements
    and embeddings need no scaler. `seed=None` is 0, so that two fits agree. `precision` is only passed on to `model_`,
    because `predict` must return a class.

    Attributes
    ----------
    classes_
        The labels so far, sorted. They name the columns of `predict_proba`.
    model_
        The `WLTLSClassifier`, for saving, explaining and serving.

    Examples
    --------
    >>> from wltls_stream.sklearn import Classifier
    >>> model = Classifier().fit(["my card was charged twice", "the app crashes"], ["billing", "bugs"])
    >>> model.partial_fit(["where is my parcel"], ["shipping"]).predict(["a late parcel"]).tolist()
    ['shipping']
    """

    model_: WLTLSClassifier
    classes_: np.ndarray
    _fitted_embedder: Any
    precision: float | None = None  # An older pickle lacks these two.
    embedder: Any = None

    def __init__(
        self,
        width: int = 16,
        loss: Loss = "exponential",
        rerank: int = 32,
        idf: bool = False,
        top_k: int | None = None,
        max_size: float | None = None,
        seed: int | None = None,
        *,
        forgetting: float = 0.0,
        assignment: Assignment = "balanced",
        paper_classes: int | None = None,
        columns: Columns = None,
        precision: float | None = None,
        embedder: Any = None,
    ) -> None:
        self.width, self.loss, self.rerank, self.idf = width, loss, rerank, idf
        self.top_k, self.max_size, self.seed, self.forgetting = top_k, max_size, seed, forgetting
        self.assignment, self.paper_classes, self.columns = assignment, paper_classes, columns
        self.precision, self.embedder = precision, embedder

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from scratch, in row order. Without `forgetting`, rows that look sorted by label are shuffled."""
        sortedness, y = SortednessCheck(), _checked_labels(y)
        for label in y.tolist():
            sortedness.add(label)
        if sortedness.looks_sorted and not self.forgetting:
            # The oldest supported scikit-learn cannot index an Arrow table, so such a table takes its own rows.
            is_arrow = type(X).__module__.startswith("pyarrow")
            rows = np.arange(len(X)) if is_arrow else X
            rows, y, *weights = shuffle(rows, y, *[sample_weight] * np.ndim(sample_weight), random_state=0)
            X = X.take(rows) if is_arrow else rows
            sample_weight = weights[0] if weights else sample_weight
        return self._fit_from_scratch(X, y, None, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Continue learning. New classes may come at any time, and those in `classes` get a column in advance."""
        if not hasattr(self, "model_"):
            return self._fit_from_scratch(X, _checked_labels(y), classes, sample_weight)
        learned = internal_api.parameters_of(self.model_)
        changes = {
            name: value for name, value in self._parameters(learned["columns"]).items() if value != learned[name]
        }
        # A copy or a pickle of the model can hold the same embedder in another form, such as a folder's absolute path.
        embedder = internal_api.embedder_of(self.model_)
        if embedder and (self.embedder is self._fitted_embedder or embedder.is_called(self.embedder)):
            changes.pop("embedder", None)
        if fixed := changes.keys() - MUTABLE:
            raise ValueError(f"{', '.join(sorted(fixed))} cannot change between calls of partial_fit; use fit")
        self._learn(X, _checked_labels(y), classes, sample_weight, changes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.classes_[self._class_indices(self.model_.predict_many(self._checked_rows(X), precision=0))]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column for each of `classes_`. With `top_k`, the other classes get 0, so a row sums to under 1."""
        check_is_fitted(self)
        rows, model = self._checked_rows(X), self.model_
        if model.top_k is None:
            probabilities, indices = model.predict_proba_many(rows), self._class_indices(model.classes)
        else:
            labels, probabilities = model.predict_proba_many(rows)
            indices = self._class_indices(labels.ravel()).reshape(labels.shape)
        table = np.zeros((len(probabilities), len(self.classes_)))
        table[np.arange(len(table))[:, None], indices] = probabilities
        return table

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.columns is None
        tags.input_tags.string = tags.input_tags.dict = True
        return tags

    def _parameters(self, guessed_columns: Any) -> dict[str, Any]:
        columns = guessed_columns if self.columns is None else self.columns
        return self.get_params(deep=False) | {"seed": 0 if self.seed is None else self.seed, "columns": columns}

    def _fit_from_scratch(self, X: Any, y: np.ndarray, classes: Any, weights: Any) -> Self:
        """Fit a shallow copy and then adopt its attributes, so that an error leaves this estimator unchanged."""
        fresh = copy.copy(self)
        for name in vars(self).keys() & _FITTED_ATTRIBUTES:
            delattr(fresh, name)
        are_features = self.embedder is None and _are_numbers(X) and (self.idf or self.paper_classes or _are_sparse(X))
        fresh.model_ = WLTLSClassifier(**self._parameters(None if are_features else "auto"))
        fresh._fitted_embedder = self.embedder
        fresh._learn(X, y, classes, weights, {})
        self.__dict__ = fresh.__dict__
        return self

    def _learn(self, X: Any, y: np.ndarray, classes: Any, weights: Any, changes: dict[str, Any]) -> None:
        is_first = not hasattr(self, "classes_")
        rows = self._checked_rows(X, reset=is_first)
        with _ignore_many_classes_warning():
            label_sets = y, classes, getattr(self, "classes_", None)
            known = unique_labels(*(labels for labels in label_sets if labels is not None))
        if weights is not None and not isinstance(weights, numbers.Real):
            weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
            if weights.shape != y.shape:
                raise ValueError(f"sample_weight has the shape {weights.shape}, and y has {y.shape}")
        if is_first and weights is not None and not np.any(weights):
            raise ValueError("every sample_weight is zero, so there is nothing to learn")
        if changes:
            self.model_.mutate(changes)
        try:
            self.model_.learn_many(rows, y, 1 if weights is None else weights)
        except BaseException as error:
            if getattr(error, "rows_learned", 0):  # An interrupted call may have learned new classes.
                self.classes_ = known
            raise
        self.classes_ = known

    def _checked_rows(self, X: Any, reset: bool = False) -> Any:
        """Validate X as scikit-learn does, and return it in a form for which the model predicts arrays, not frames."""
        is_raw, is_table = self.model_.columns is not None, not _item_type(X)
        if not reset:
            self._check_form(X, is_table)
        if is_table and (reset or hasattr(self, "n_features_in_")):
            return self._table_rows(X, reset, is_raw)
        rows = list(rows_of(X))
        return rows if is_raw else internal_api.packed(self.model_, rows, [])

    def _check_form(self, X: Any, is_table: bool) -> None:
        """Refuse input whose columns cannot be matched to those of `fit`, since every feature would be unknown."""
        had_table, had_names = hasattr(self, "n_features_in_"), getattr(self, "_names", None)
        if had_table and not (had_names or is_table):
            raise ValueError("it was fitted on a table whose columns have no names, so X must be a table too")
        if is_table and not (had_table or frames.is_frame(X)):
            raise ValueError("it was fitted on texts or dicts, and X is a table whose columns have no names")

    def _table_rows(self, X: Any, reset: bool, is_raw: bool) -> Any:
        """Match a table's columns by name if they had names in `fit`, and otherwise by position."""
        own_names = _column_names(X)
        if reset:
            self._names = own_names  # Older scikit-learn misses the names of some kinds of frame.
        if is_raw and own_names and self._names:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return list(rows_of(X))
        dtype = object if is_raw and not _are_numbers(X) else "numeric"
        options = {"ensure_all_finite": dtype is not object, "accept_sparse": self.columns is None and "csr"}
        table = validate_data(self, X, reset=reset, dtype=dtype, **options)
        if is_raw and frames.is_sparse(table):  # It was fitted on dense numbers.
            table = table.toarray()
        if not self._names:
            return table
        if is_raw:
            return [dict(zip(self._names, row, strict=True)) for row in table.tolist()]
        return frames.numbers_as_matrix(table, own_names or self._names, internal_api.largest_value(self.model_))

    def _class_indices(self, labels: Any) -> np.ndarray:
        indices = {label: index for index, label in enumerate(self.classes_.tolist())}
        return np.fromiter(map(indices.__getitem__, labels), np.intp, len(labels))


def _checked_labels(y: Any) -> np.ndarray:
    if y is None:
        raise ValueError("Classifier requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and any(v is None or (isinstance(v, float) and v != v) for v in y):
        raise ValueError("y contains NaN or None, and every row needs a label")  # NumPy would make text of a NaN.
    if nw.dependencies.is_pandas_like_series(y) and not y.hasnans:
        y = y.to_numpy()  # scikit-learn would make floats of nullable integers.
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    with _ignore_many_classes_warning():
        check_classification_targets(y)
    return y


@contextlib.contextmanager
def _ignore_many_classes_warning() -> Iterator[None]:
    """Silence scikit-learn's warning that y has many distinct values, which is the normal case for this model."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield


def _column_names(X: Any) -> list[str] | None:
    names = nw.from_native(X).columns if frames.is_frame(X) else []
    return names if names and all(isinstance(name, str) for name in names) else None


def _item_type(X: Any) -> type | None:
    """Return `str` for a sequence of texts, `Mapping` for a sequence of dicts, and None for a table."""
    if isinstance(X, str):
        raise TypeError("X must be a list of texts, not one text")
    if frames.is_sparse(X) or not (isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1):
        return None
    first = next((x for x in X if not (x is None or isinstance(x, float))), None)
    is_text = isinstance(first, str) or type(first).__name__ == "NAType"
    return str if is_text else Mapping if isinstance(first, Mapping) else None


def _are_numbers(X: Any) -> bool:
    if frames.is_sparse(X):
        return True
    if nw.dependencies.is_pandas_like_dataframe(X):
        return all(getattr(dtype, "subtype", dtype).kind in frames.NUMERIC_KINDS for dtype in X.dtypes)
    if frames.is_frame(X):
        return all(dtype.is_numeric() or dtype == nw.Boolean for dtype in nw.from_native(X).schema.dtypes())
    if kind := _item_type(X):
        return kind is Mapping and all(isinstance(v, numbers.Real) for x in X for v in x.values())
    values = np.asarray(X)
    return values.dtype.kind not in "OUS" or all(isinstance(value, numbers.Real) for value in values.flat)


def _are_sparse(X: Any) -> bool:
    """Return whether these numbers are stored as sparse, nearly all zero, or too many for a vector."""
    if frames.is_sparse(X):
        return True
    if _item_type(X):
        n_nonzero = sum(value != 0 for x in X for value in x.values())
        return n_nonzero < _MIN_DENSE_SHARE * len(X) * len({key for x in X for key in x})
    table: Any = X if frames.is_frame(X) else np.asarray(X)
    if len(table.shape) != 2 or not 0 < table.shape[1] <= _MAX_DENSE_COLUMNS:
        return True
    rows = slice(None, None, 1 + table.shape[0] * table.shape[1] // _SAMPLED_VALUES)
    if nw.dependencies.is_pandas_like_dataframe(table):
        sample = table.iloc[rows].to_numpy(float, na_value=np.nan)
    else:
        sample = nw.from_native(table)[rows].to_numpy() if frames.is_frame(table) else table[rows]
    return np.count_nonzero(sample) < _MIN_DENSE_SHARE * sample.size
