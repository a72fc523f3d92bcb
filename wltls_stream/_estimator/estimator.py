"""The base class of the classifier and the tagger: their parameters, and the methods that work alike for both."""

from __future__ import annotations

import copy
import math
import os
import sys
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from river import base

from .._core.bindings.engine import engine as core
from .._core.bindings.inputs.inputs import check_example
from . import engine_factory, feedback
from .calibration import HeldOutRows
from .embedded_input import EmbeddedInput
from .parameter_types import Assignment, Columns, Loss
from .settings import MUTABLE, Setting, checked, checked_precision, checked_threads, real_number

if TYPE_CHECKING:
    from .._embedding.embedder import Embedder
    from .._recipe import Recipe
    from .._storage.stored import Stored


class Estimator(base.Estimator):
    """Checks arguments and delegates to the compiled engine. Imports are local where they would load NumPy."""

    _has_tags: ClassVar[bool] = False

    width = Setting()
    loss = Setting()
    rerank = Setting()
    idf = Setting()
    top_k = Setting()
    max_size = Setting()
    seed = Setting()
    forgetting = Setting()
    assignment = Setting()
    paper_classes = Setting()
    columns = Setting()
    precision = Setting()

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
        self._engine = engine_factory.new_engine(
            width=width,
            loss=loss,
            rerank=rerank,
            idf=idf,
            top_k=top_k,
            max_size=max_size,
            seed=seed,
            forgetting=forgetting,
            assignment=assignment,
            paper_classes=paper_classes,
            columns=columns,
            precision=precision,
            tags=self._has_tags,
        )
        self._convert: Any = None  # It applies the recipe and the embedder, and is None if there is neither.
        if embedder is not None:
            from .._embedding.embedder import Embedder

            self._set_input(None, own := Embedder(embedder))
            own.open()

    @property
    def embedder(self) -> Any:
        """The parameter, which cannot change. In a loaded model, a folder's path is absolute."""
        return None if self._embedder is None else self._embedder.source

    def reject_one(
        self,
        x: Any,
        answer: Hashable | None = None,
        w: float = 1.0,
        *,
        served: Mapping[Any, Any] | None = None,
        check_rate: float = 1.0,
    ) -> None:
        """Learn that `x` belongs to no class, or that `answer` is wrong for it while the right one is not known.

        After the first kind, a classifier's `predict_one` returns `None` for examples like it. After the second, this
        very example no longer gets that answer. The other arguments are those of `learn_one`.
        """
        x = self._features(x)
        if answer is not None:
            rejection = feedback.for_rejection(answer, self._has_tags, served, check_rate)
            core.reject_one(self._engine, x, answer, w, rejection)
        elif self._has_tags:
            self._engine.learn_one(x, (), w, feedback.for_labels(self._engine, (), served, check_rate))
        else:
            core.reject_one(self._engine, x, None, w, feedback.for_labels(self._engine, (), served, check_rate))

    def calibrate(self, X: Any, y: Any) -> None:
        """Set the threshold for a precision from rows that the model has not learned, and learn nothing else.

        Their results replace the model's record. For a classifier, the label `None` means "none of these".

        Rows that the model has already learned are weighted down, until they count for no more than the usual share
        of duplicates in its stream. If the excess is over half of all the rows, this raises a ValueError.
        """
        rows = HeldOutRows(self._engine)
        rows.add(self._convert, X, y)
        rows.apply()

    def learn_many(self, X: Any, y: Any, w: Any = 1) -> None:
        """Learn a frame, a matrix, or with `columns` a list or a series, just as a loop over `learn_one` would.

        If a row is invalid, none is learned. After an interrupt, the exception's `rows_learned` counts the rows done.
        """
        from . import batches

        batches.learn(self._engine, self._convert, X, y, w)

    def predict_many(
        self, X: Any, *, precision: float | None = None, among: Iterable[Hashable] | None = None, threads: int = 1
    ) -> Any:
        """Return what `predict_one` would for each row: a series for a frame or a series, and otherwise an array.

        The rows are split among `threads` threads, which changes no answer, and -1 means one for each core. With
        `among`, only one thread is used.
        """
        from . import batches

        threads = checked_threads(threads)
        return batches.predict(self._engine, self._convert, X, self._resolve_precision(precision), among, threads)

    def predict_proba_many(
        self, X: Any, top_k: int | None = None, *, among: Iterable[Hashable] | None = None, threads: int = 1
    ) -> Any:
        """Return a frame or an array with a column for each of `classes`, or for those of them that are in `among`.

        With `top_k`, a frame has the columns `label_1`, `probability_1`, `label_2` and so on, and a matrix gets a
        pair of arrays, the labels and the probabilities, with `top_k` columns each. `threads` is as in `predict_many`.
        """
        from . import batches

        threads = checked_threads(threads)
        return batches.predict_proba(self._engine, self._convert, X, self._resolve_top_k(top_k), among, threads)

    def features_one(self, x: Any) -> dict[Any, float]:
        """Return the features that the model extracts from `x`, by readable names, before IDF weighting."""
        x = self._features(x)
        if self.columns is not None:
            return core.named_features(self._engine, x)
        check_example(x, self._engine.max_value)
        return {key: float(value) for key, value in x.items() if value}

    def explain_one(self, x: Any, *, among: Iterable[Hashable] | None = None) -> list[dict[str, Any]]:
        """Return `debug_one`'s report as data: each top class's `label`, `probability`, `for` and `against`.

        `for` and `against` list the most influential parts of `x`: a `feature`, `column` or `word`, and its `effect`.
        If `x` has a vector, `nearest` is the distance to the class's nearest exemplar, from 0 to 2, or `None`.
        """
        from .explanation import explain

        return explain(self._engine, self._convert, x, among)

    def debug_one(self, x: Any) -> str:
        """Return a report of the best classes, and of the words, columns or features for and against each."""
        from .explanation import report

        return report(self._engine, self._convert, x)

    @property
    def classes(self) -> list[Any]:
        """The labels in order of arrival, except that a new class takes the position of a removed one."""
        return self._engine.classes()

    def stats(self) -> dict[str, Any]:
        """Return the counts of examples, classes, edges, features, weights, bytes, evictions and repeats.

        `dimensions` is the length of the vectors, and `kept_examples` is how many of them are stored as exemplars.

        Three rates cover about the last thousand examples: `recent_accuracy` of the predictions made just before
        learning, `shortlist_recall` of the true class on the shortlist, and `repeat_share` of duplicate examples.
        A tagger's accuracy is that of its likeliest tag. It also reports `recent_f1` and `mean_tags` per example.
        """
        return self._engine.stats()

    def class_stats(self) -> dict[Any, dict[str, Any]]:
        """Return each class's `examples`, and its `precision` and `recall` over about 50 recent results, or `None`."""
        return core.class_stats(self._engine)

    def threshold(self, precision: float | None = None) -> tuple[float, float] | None:
        """Return the probability that an answer needs for `precision`, and the coverage that this has lately left.

        Coverage is the share of examples that a classifier answers, or a tagger's recall. The result is `None` while
        there are too few results to tell, and `(inf, 0.0)` if no probability is high enough. Only examples that get
        feedback count, so feed back right answers as well as mistakes. `precision` defaults to the parameter.
        """
        if precision is None and self.precision is None:
            raise TypeError("threshold needs a precision, such as 0.95, since the model has none")
        precision = self.precision if precision is None else precision
        return core.confidence_threshold(self._engine, checked_precision(precision, is_optional=False))

    def remove_class(self, y: Hashable) -> None:
        """Stop predicting `y`, and delete its path and exemplars. Weights that classes share are not unlearned.

        A large model deletes the class's term statistics gradually as it goes on learning, or at once in `prune`.
        """
        core.remove_class(self._engine, y)

    def merge_classes(self, old: Hashable, into: Hashable) -> None:
        """Answer `into` wherever the answer was `old`, and keep all that both have learned."""
        core.merge_classes(self._engine, old, into)

    def rename_class(self, old: Hashable, new: Hashable) -> None:
        """Give a class another label, and keep all that was learned."""
        core.rename_class(self._engine, old, new)

    def prune(
        self,
        threshold: float | None = None,
        *,
        validation: Iterable[tuple[Any, Any]] | None = None,
        max_loss: float = 0.01,
    ) -> dict[str, Any]:
        """Drop the edge weights in `[-threshold, threshold]`, and return the sizes before and after.

        In place of a threshold, give `validation` pairs `(x, y)`: it then takes the largest threshold that lowers
        their accuracy by at most `max_loss`, where 0.01 is one point. A tagger is scored by its likeliest tag.
        """
        if (threshold is None) == (validation is None):
            raise ValueError("prune takes either a threshold or validation examples")
        accuracies: dict[str, float] = {}
        if validation is not None:
            from .pruning import largest_threshold

            max_loss = real_number("max_loss", max_loss, 0, 1)
            pairs = list(validation)
            examples = list(zip(self._features_of_all([x for x, _ in pairs]), (y for _, y in pairs), strict=True))
            if not examples or any(y is None for _, y in examples):
                raise ValueError("validation must have examples, each with a label")
            threshold, accuracies = largest_threshold(self._engine, examples, max_loss)
        threshold = real_number("threshold", threshold, 0, math.inf)
        before, after = self._engine.prune(threshold)
        report = {"threshold": threshold}
        for name in ("weights", "bytes"):
            report |= {f"{name}_before": before[name], f"{name}_after": after[name]}
        return report | accuracies

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically: a crash leaves either the old file or the new one.

        It raises an `OSError` while a server or a command is changing that file.
        """
        from .._storage import files
        from .._storage.file_lock import check_unlocked

        check_unlocked(path)
        files.save(path, engine_factory.state_of(self._engine), self._recipe_json(), **self._header_notes())
        if self._embedder and (kind := self._embedder.record().get("type")):
            advice = "to load the model, give the same one again, as in load(path, embedder=...)"
            warnings.warn(f"a file cannot hold the embedder, a {kind}; {advice}", stacklevel=2)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, embedder: Any = None) -> Self:
        """Read a model that `save` wrote. It runs no code from the file, and a bad file is a `ValueError`.

        `embedder` takes the place of the one that the file names. Either must give the vectors that the model learned.
        """
        from .._storage import files

        model = cls.__new__(cls)
        with files.opened(path) as stored:
            model._restore(stored, embedder)
        if model._embedder:
            model._embedder.open()
        return model

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """Return an untrained model with the same parameters, or with `include_attributes`, a trained copy."""
        new_params, embedder = dict(new_params or {}), self._embedder
        if (source := new_params.pop("embedder", self.embedder)) is not self.embedder:
            embedder = self._other_embedder(source, must_match=include_attributes and self.stats()["examples"] > 0)
        # River would copy the embedder, which is shared instead.
        fresh = super().clone(new_params | ({"embedder": None} if self._embedder else {}))
        fresh._set_input(self._recipe, embedder)
        if not include_attributes:
            return fresh
        trained = copy.deepcopy(self)
        changes = {name: getattr(fresh, name) for name in new_params if getattr(fresh, name) != getattr(self, name)}
        if settings := {name: changes.pop(name) for name in changes.keys() & self._engine.settings.keys()}:
            trained._engine = engine_factory.copy_with_settings(trained._engine, settings)
        trained._set_input(self._recipe, embedder)
        for name, value in changes.items():
            setattr(trained, name, value)
        return trained

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change parameters on a trained model. If any value is invalid, none changes."""
        # The changes are tried on an untrained model first, so that an error leaves this one as it was.
        trial = object.__new__(type(self))
        untrained = engine_factory.new_engine(**copy.deepcopy(self._engine.settings) | {"max_size": None})
        extras = {k: copy.deepcopy(v) if k in new_attrs else v for k, v in self._extra_attributes().items()}
        vars(trial).update(extras, _engine=untrained, _convert=None)
        base.Base.mutate(trial, new_attrs)
        settings = {name: value for name, value in untrained.settings.items() if name in new_attrs}
        self._engine.configure(settings)
        base.Base.mutate(self, {name: value for name, value in new_attrs.items() if name not in settings})

    def __getstate__(self) -> dict[str, Any]:
        state = engine_factory.state_of(self._engine)
        embedder = {"embedder": self._embedder} if self._embedder else {}
        return state.pickled(self._recipe_json()) | embedder | {"attributes": self._extra_attributes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .._storage.state import unpickled

        try:
            self._restore(unpickled(state))
        except ValueError as error:
            raise ValueError(f"cannot unpickle the model: {error}") from None
        self._set_input(self._recipe, state.get("embedder"))
        vars(self).update(state["attributes"])

    def _restore(self, stored: Stored, embedder: Any = None) -> None:
        from .._recipe import Recipe

        if bool(stored.settings.get("tags")) != self._has_tags:
            kind = "WLTLSClassifier" if self._has_tags else "WLTLSTagger"
            raise ValueError(f"it holds a {kind}; open it with {kind}.load")
        if stored.embedder is not None:
            from .._embedding.embedder import Embedder

            embedder = Embedder.of_record(stored.embedder, embedder)
        elif embedder is not None:
            raise ValueError("it was learned without an embedder, and cannot take one")
        self._engine = engine_factory.restored(stored)
        if isinstance(stored.none_label, str):
            self._none_label = stored.none_label
        self._set_input(None if stored.recipe is None else Recipe.from_json(stored.recipe), embedder)

    @property
    def _recipe(self) -> Recipe | None:
        """A model made by the command line converts each row with this."""
        return self._convert.recipe if isinstance(self._convert, EmbeddedInput) else self._convert

    @_recipe.setter
    def _recipe(self, recipe: Recipe | None) -> None:
        self._set_input(recipe, self._embedder)

    @property
    def _embedder(self) -> Embedder | None:
        return self._convert.embedder if isinstance(self._convert, EmbeddedInput) else None

    def _set_input(self, recipe: Recipe | None, embedder: Embedder | None) -> None:
        self._convert = recipe if embedder is None else EmbeddedInput(self._engine, embedder, recipe)

    def _other_embedder(self, source: Any, must_match: bool) -> Embedder | None:
        from .._embedding.embedder import Embedder

        if not must_match:
            return None if source is None else Embedder(source).open()
        if source is None or self._embedder is None:
            raise ValueError("a trained model cannot gain or lose an embedder")
        return Embedder(source, self._embedder.record()).open()

    def _header_notes(self) -> dict[str, Any]:
        notes = {"embedder": self._embedder and self._embedder.record(), "none_label": vars(self).get("_none_label")}
        return {name: note for name, note in notes.items() if note}

    def _recipe_json(self) -> dict[str, Any] | None:
        return None if self._recipe is None else self._recipe.to_json()

    def _extra_attributes(self) -> dict[str, Any]:
        """Return the instance attributes that a subclass or a caller has added."""
        return {name: value for name, value in vars(self).items() if name not in ("_engine", "_convert")}

    def _features(self, x: Any) -> Any:
        return x if self._convert is None else self._convert(x)

    def _features_of_all(self, X: Iterable[Any]) -> list[Any]:
        return self._convert.many(X) if self._embedder else list(map(self._features, X))

    def _resolve_precision(self, precision: float | None) -> float:
        return checked_precision(self._engine.settings["precision"] if precision is None else precision)

    def _resolve_top_k(self, top_k: int | None) -> int | None:
        if top_k is None:
            return self._engine.settings["top_k"]
        return top_k if type(top_k) is int and 0 < top_k <= sys.maxsize else checked("top_k", top_k)

    @property
    def _mutable_attributes(self) -> set[str]:
        return set(MUTABLE)
