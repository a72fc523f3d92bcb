"""One pass over the rows, with checkpoints."""

import time
from collections.abc import Iterable
from typing import Any

from .._estimator.sortedness import SortednessCheck
from ._course import Course
from ._inputs import Inputs, Pair
from ._model_file import ModelFile


class Training:
    def __init__(self, saved: ModelFile, path: str, inputs: Inputs, course: Course, seconds_between_saves: float):
        self.learned = self.correct = self.untagged = 0
        self.order = SortednessCheck()
        self._hits = self._tags = 0
        self._saved, self._path, self._inputs, self._course = saved, path, inputs, course
        self._seconds_between_saves = seconds_between_saves
        self._repeats_before = saved.model.stats()["repeats"]
        self._learned_at_save = 0
        self._time_of_save = time.monotonic()

    @property
    def repeats(self) -> int:
        return self._saved.model.stats()["repeats"] - self._repeats_before

    def learn(self, rows: Iterable[Pair]) -> None:
        model, inputs, has_tags, count = self._saved.model, self._inputs, self._saved.has_tags, self.order.add
        predict_one, learn_one = model.predict_one, model.learn_one
        for x, y in rows:
            try:
                answer = predict_one(x)
                learn_one(x, y, inputs.weight)
            except (TypeError, ValueError) as error:
                inputs.refuse(error)
                continue
            self.learned += 1
            if has_tags:
                self._score_tags(answer, y)
            else:
                self.correct += answer == y
                count(y)

    def _score_tags(self, chosen: dict[Any, bool], tags: list[Any]) -> None:
        self._hits += sum(map(chosen.__contains__, tags))
        self._tags += len(chosen) + len(tags)
        self.untagged += not tags
        self.order.add(tags[0] if tags else None)

    def figures(self) -> dict[str, Any]:
        if not self._saved.has_tags:
            return {"progressive_accuracy": self.correct / self.learned}
        return {"rows_without_tags": self.untagged, "progressive_f1": 2 * self._hits / max(self._tags, 1)}

    def save(self) -> None:
        self._saved.bookmark = self._course.bookmark
        self._saved.save(self._path)

    def checkpoint_if_due(self) -> None:
        is_due = time.monotonic() - self._time_of_save >= self._seconds_between_saves
        if is_due and self.learned > self._learned_at_save:
            self.save()
            self._learned_at_save, self._time_of_save = self.learned, time.monotonic()
            self._inputs.tell(f"Checkpoint saved; {self._course.way_back} goes on from it")
