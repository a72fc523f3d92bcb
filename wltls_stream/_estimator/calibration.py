"""Replaces the record from which a precision's threshold comes by a model's results on held-out rows."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._core.bindings.engine import engine as core
from .._core.bindings.engine.engine import Engine
from .._core.bindings.errors import in_row
from .._core.bindings.inputs.inputs import check_labels, parse_tags
from .feedback import MIN_CALIBRATION_ROWS, PRECISION_MARGIN, Result, results_of

# The model has forgotten some fingerprints. If it has learned more of the rows than this, beyond the repeats that its
# traffic usually has, then too many of the others are learned rows as well.
MAX_LEARNED_SHARE = 0.5


class ScoredRow(NamedTuple):
    results: tuple[Result, ...]
    n_labels: int
    was_learned: bool  # The model has a fingerprint of this row with these labels.


def min_calibration_size(precision: float) -> int:
    """Return the fewest rows, or true tags for a tagger, that can show this precision."""
    return max(MIN_CALIBRATION_ROWS, math.ceil(PRECISION_MARGIN**2 * precision / (1 - precision)))


class HeldOutRows:
    """Collects a model's results a batch at a time. Only `apply` changes the model."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._has_tags = engine, "tags" in engine.settings
        self._rows: list[ScoredRow] = []

    @property
    def n_learned(self) -> int:
        """The number of rows that the model has learned before, with the same labels."""
        return sum(row.was_learned for row in self._rows)

    def add(self, recipe: Any, X: Any, y: Any) -> None:
        from . import batches, frames
        from .packed_batch import pack

        engine = self._engine
        if isinstance(X, list) and engine.settings["columns"] is None:  # Held-out features usually come as dicts.
            X = pack(engine, recipe, X)
        source = batches.as_source(engine, recipe, X)
        y = frames.as_tags(y) if self._has_tags else frames.as_list(y, "y")
        if len(y) != source.n_rows:
            raise ValueError(f"X has {source.n_rows} rows, but y has {len(y)}")
        y = [None if isinstance(label, float) and math.isnan(label) else label for label in y]  # This is pandas's None.
        truths = list(_tag_sets(y) if self._has_tags else _label_sets(y))
        for (answers, was_learned), labels in zip(core.score_held_out(engine, source, truths), truths, strict=True):
            self._rows.append(ScoredRow(tuple(results_of(answers, labels, self._has_tags)), len(labels), was_learned))

    def check(self) -> None:
        """Refuse rows that are too few to show the model's precision, or that it has mostly learned."""
        weights, needed = self._weights(), min_calibration_size(self._engine.settings["precision"] or 0)
        too_few = f"calibrate needs at least {needed} {'true tags' if self._has_tags else 'rows'}, and got"
        if (n := self._size([1] * len(weights))) < needed:
            raise ValueError(f"{too_few} {n:.0f}")
        learned = f"the model has already learned {self.n_learned:,} of the {len(weights):,} rows"
        if math.fsum(weights) < (1 - MAX_LEARNED_SHARE) * len(weights):
            raise ValueError(f"{learned}, so they would promise too much; give it rows that it has not seen")
        if (n := self._size(weights)) < needed:
            raise ValueError(f"{too_few} {math.floor(n)} that count, since {learned}")

    def apply(self) -> None:
        self.check()
        weights = self._weights()
        results = [result for row in self._rows for result in row.results]
        result_weights = [weight for row, weight in zip(self._rows, weights, strict=True) for _ in row.results]
        core.replace_results(self._engine, results, self._size(weights) if self._has_tags else 0, result_weights)

    def _weights(self) -> list[float]:
        """Return each row's weight. Together, the learned rows count for at most the stream's share of duplicates.

        Real traffic repeats that often, and leaving its repeats out would understate the model. One more new row is
        assumed, so that a stream of nothing but repeats can be calibrated.
        """
        n_learned, share = self.n_learned, core.usual_duplicate_share(self._engine)
        n_expected = (len(self._rows) - n_learned + 1) * share / max(1 - share, 1e-9)
        weight = min(n_expected / max(n_learned, 1), 1)
        return [weight if row.was_learned else 1 for row in self._rows]

    def _size(self, weights: list[float]) -> float:
        """Return the weighted number of rows, or for a tagger of true tags."""
        pairs = zip(self._rows, weights, strict=True)
        return math.fsum(weight * (row.n_labels if self._has_tags else 1) for row, weight in pairs)


def _label_sets(y: list[Any]) -> Iterable[set[Any]]:
    check_labels([0 if label is None else label for label in y])
    return (set() if label is None else {label} for label in y)


def _tag_sets(y: list[Any]) -> Iterable[set[Any]]:
    for row, tags in enumerate(y):
        try:
            yield set() if tags is None else set(parse_tags(tags))
        except (TypeError, ValueError) as error:
            raise in_row(error, row) from None
