"""One pass over the rows, with checkpoints."""

import time
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from .._estimator import internal_api
from .._estimator.sortedness import SortednessCheck
from ._batches import Batches, Row, results_of
from ._inputs import Inputs, Pair
from ._model_file import ModelFile
from ._resume import ResumableRows


class Training:
    """Predicts each row and then learns it, and keeps the progressive metrics."""

    def __init__(
        self, model_file: ModelFile, path: str, inputs: Inputs, resumable: ResumableRows, seconds_between_saves: float
    ) -> None:
        self.learned = self.untagged = self.rejected = 0
        self.sortedness = SortednessCheck()
        self._n_right = self._n_true_and_predicted = 0
        self._has_tags = model_file.has_tags
        self._model_file, self._path, self._inputs, self._resumable = model_file, path, inputs, resumable
        self._seconds_between_saves = seconds_between_saves
        self._repeats_before = model_file.model.stats()["repeats"]
        self._learned_at_save = 0
        self._time_of_save = time.monotonic()

    @property
    def repeats(self) -> int:
        return self._model_file.model.stats()["repeats"] - self._repeats_before

    def learn(self, rows: Iterable[Pair]) -> None:
        Batches(self._inputs, self._learn_batch, self._count).run(rows)

    def _learn_batch(self, rows: list[Row]) -> list[Any]:
        results: list[Any] = []
        for has_no_class, run in groupby(rows, lambda row: row[1] is None):
            if has_no_class:
                results += map(self._reject, run)
            else:
                results += results_of(self._learn_labelled, list(run))
        return results

    def _reject(self, row: Row) -> tuple[int, int] | Exception:
        """Teach that a row belongs to no class. It counts as right if the model had classes and chose none."""
        model, (x, _, info) = self._model_file.model, row
        try:
            is_right = model.predict_one(x, precision=0) is None and model.stats()["classes"] > 0
            model.reject_one(x, w=info.weight)
        except (TypeError, ValueError) as error:
            return error
        return 1, is_right

    def _learn_labelled(self, rows: list[Row]) -> list[Any]:
        X, y, infos = zip(*rows, strict=True)
        return internal_api.answer_and_learn(self._model_file.model, X, y, [info.weight for info in infos])

    def _count(self, row: Row, score: tuple[int, int]) -> None:
        label, (n_answers, n_right) = row[1], score
        self.learned += 1
        self.rejected += label is None
        self._n_right += n_right
        if self._has_tags:
            self._n_true_and_predicted += n_answers + len(label)
            self.untagged += not label
            label = label[0] if label else None
        self.sortedness.add(label)

    def stats(self) -> dict[str, Any]:
        if not self._has_tags:
            rejected = {} if self._model_file.none_label is None else {"rows_of_no_class": self.rejected}
            return rejected | {"progressive_accuracy": self._n_right / self.learned}
        f1 = 2 * self._n_right / max(self._n_true_and_predicted, 1)
        return {"rows_without_tags": self.untagged, "progressive_f1": f1}

    def save(self) -> None:
        self._model_file.bookmark = self._resumable.bookmark
        self._model_file.save(self._path)

    def checkpoint_if_due(self) -> None:
        if time.monotonic() - self._time_of_save < self._seconds_between_saves:
            return
        self._inputs.catch_up()  # The bookmark counts every row that has been read.
        if self.learned > self._learned_at_save:
            self.save()
            self._learned_at_save, self._time_of_save = self.learned, time.monotonic()
            self._inputs.log(f"Checkpoint saved; {self._resumable.resume_hint} goes on from it")
