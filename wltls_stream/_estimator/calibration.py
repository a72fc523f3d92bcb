"""Replaces the record from which a precision's threshold comes by a model's results on held-out rows."""

import math
from array import array
from collections.abc import Iterable
from typing import Any

from .._core.bindings.engine import engine as core
from .._core.bindings.engine.engine import Engine
from .._core.bindings.errors import in_row
from .._core.bindings.inputs.inputs import check_labels, parse_tags
from .feedback import MIN_CALIBRATION_ROWS, PRECISION_MARGIN, Result, results_of

# Rows are refused if the model recognises more than this share of them as learned, not counting the duplicates that
# are usual in its stream. It does not recognise every learned row, so many of the others would be learned ones too.
MAX_LEARNED_SHARE = 0.5


def min_calibration_size(precision: float) -> int:
    """Return the fewest rows, or true tags for a tagger, that can show this precision."""
    return max(MIN_CALIBRATION_ROWS, math.ceil(PRECISION_MARGIN**2 * precision / (1 - precision)))


class HeldOutRows:
    """Collects a model's results a batch at a time. Only `apply` changes the model."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._has_tags = engine, "tags" in engine.settings
        self._n_rows = self.n_learned = 0  # A row is learned if the model has its fingerprint with the same labels.
        self._new_size = self._learned_size = 0  # These count rows, or for a tagger true tags.
        self._results: list[Result] = []
        self._was_learned, self._is_of_old_class = bytearray(), bytearray()
        self._similarity_kinds, self._similarities = bytearray(), array("d")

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
        scored = core.score_held_out(engine, source, truths)
        for (answers, was_learned, (kind, similarity, is_of_old_class)), labels in zip(scored, truths, strict=True):
            size = len(labels) if self._has_tags else 1
            self._n_rows += 1
            self.n_learned += was_learned
            self._learned_size += size if was_learned else 0
            self._new_size += 0 if was_learned else size
            for result in results_of(answers, labels, self._has_tags):
                self._results.append(result)
                self._was_learned.append(was_learned)
                self._is_of_old_class.append(is_of_old_class)
                self._similarity_kinds.append(kind)
                self._similarities.append(similarity)

    @property
    def are_mostly_learned(self) -> bool:
        """Whether most rows are ones that the model has learned, beyond the repeats that its traffic usually has."""
        return (1 - self._learned_weight()) * self.n_learned > MAX_LEARNED_SHARE * self._n_rows

    def check(self) -> None:
        """Refuse rows that are too few to show the model's precision, or that it has mostly learned."""
        weight, needed = self._learned_weight(), min_calibration_size(self._engine.settings["precision"] or 0)
        too_few = f"calibrate needs at least {needed} {'true tags' if self._has_tags else 'rows'}, and got"
        if (size := self._size(1)) < needed:
            raise ValueError(f"{too_few} {size:.0f}")
        learned = f"the model has already learned {self.n_learned:,} of the {self._n_rows:,} rows"
        if self.are_mostly_learned:
            raise ValueError(f"{learned}, so they would promise too much; give it rows that it has not seen")
        if (size := self._size(weight)) < needed:
            raise ValueError(f"{too_few} {math.floor(size)} that count, since {learned}")

    def apply(self) -> None:
        self.check()
        weight = self._learned_weight()
        weights = [weight if was_learned else 1 for was_learned in self._was_learned]
        similarities = zip(self._similarity_kinds, self._similarities, map(bool, self._is_of_old_class), strict=True)
        n_tags = self._size(weight) if self._has_tags else 0
        core.replace_results(self._engine, self._results, n_tags, weights, similarities)

    def _learned_weight(self) -> float:
        """Return the weight at which the learned rows together count for at most the stream's share of duplicates.

        Real traffic repeats that often, and leaving its repeats out would understate the model. One more new row is
        assumed, so that a stream of nothing but repeats can be calibrated.
        """
        share = core.usual_duplicate_share(self._engine)
        n_expected = (self._n_rows - self.n_learned + 1) * share / max(1 - share, 1e-9)
        return min(n_expected / max(self.n_learned, 1), 1)

    def _size(self, learned_weight: float) -> float:
        return self._new_size + learned_weight * self._learned_size


def _label_sets(y: list[Any]) -> Iterable[set[Any]]:
    check_labels([0 if label is None else label for label in y])
    return (set() if label is None else {label} for label in y)


def _tag_sets(y: list[Any]) -> Iterable[set[Any]]:
    for row, tags in enumerate(y):
        try:
            yield set() if tags is None else set(parse_tags(tags))
        except (TypeError, ValueError) as error:
            raise in_row(error, row) from None
