"""One pass over the rows, with checkpoints."""

import time
from collections.abc import Iterable
from typing import Any

from .._estimator.sortedness import SortednessCheck
from ._inputs import Inputs, Pair
from ._model_file import ModelFile
from ._resume import ResumableRows


class Training:
    """Predicts each row and then learns it, and keeps the progressive metrics."""

    def __init__(
        self, model_file: ModelFile, path: str, inputs: Inputs, resumable: ResumableRows, seconds_between_saves: float
    ) -> None:
        self.learned = self.correct = self.untagged = 0
        self.sortedness = SortednessCheck()
        self._true_positives = self._n_true_and_predicted = 0
        self._model_file, self._path, self._inputs, self._resumable = model_file, path, inputs, resumable
        self._seconds_between_saves = seconds_between_saves
        self._repeats_before = model_file.model.stats()["repeats"]
        self._learned_at_save = 0
        self._time_of_save = time.monotonic()

    @property
    def repeats(self) -> int:
        return self._model_file.model.stats()["repeats"] - self._repeats_before

    def learn(self, rows: Iterable[Pair]) -> None:
        model, inputs, has_tags = self._model_file.model, self._inputs, self._model_file.has_tags
        predict_one, learn_one, track_label = model.predict_one, model.learn_one, self.sortedness.add
        for x, y in rows:
            try:
                answer = predict_one(x)
                learn_one(x, y, inputs.weight)
            except (TypeError, ValueError) as error:
                inputs.reject_row(error)
                continue
            self.learned += 1
            if has_tags:
                self._score_tags(answer, y)
            else:
                self.correct += answer == y
                track_label(y)

    def _score_tags(self, chosen: dict[Any, bool], tags: list[Any]) -> None:
        self._true_positives += sum(map(chosen.__contains__, tags))
        self._n_true_and_predicted += len(chosen) + len(tags)
        self.untagged += not tags
        self.sortedness.add(tags[0] if tags else None)

    def stats(self) -> dict[str, Any]:
        if not self._model_file.has_tags:
            return {"progressive_accuracy": self.correct / self.learned}
        f1 = 2 * self._true_positives / max(self._n_true_and_predicted, 1)
        return {"rows_without_tags": self.untagged, "progressive_f1": f1}

    def save(self) -> None:
        self._model_file.bookmark = self._resumable.bookmark
        self._model_file.save(self._path)

    def checkpoint_if_due(self) -> None:
        is_due = time.monotonic() - self._time_of_save >= self._seconds_between_saves
        if is_due and self.learned > self._learned_at_save:
            self.save()
            self._learned_at_save, self._time_of_save = self.learned, time.monotonic()
            self._inputs.log(f"Checkpoint saved; {self._resumable.resume_hint} goes on from it")
