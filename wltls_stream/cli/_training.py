"""One pass over the rows, with checkpoints."""

import time
from collections.abc import Iterable
from typing import Any

from ._inputs import Inputs, Pair
from ._model_file import ModelFile


class Training:
    def __init__(self, saved: ModelFile, path: str, inputs: Inputs, seconds_between_saves: float) -> None:
        self.learned = self.correct = self.untagged = 0
        self._hits = self._tags = 0
        self._saved, self._path, self._inputs = saved, path, inputs
        self._seconds_between_saves = seconds_between_saves
        self._repeats_before = saved.model.stats()["repeats"]
        self._learned_at_save = 0
        self._time_of_save = time.monotonic()

    @property
    def repeats(self) -> int:
        return self._saved.model.stats()["repeats"] - self._repeats_before

    def learn(self, rows: Iterable[Pair]) -> None:
        predict_one, learn_one, has_tags = (
            self._saved.model.predict_one,
            self._saved.model.learn_one,
            self._saved.has_tags,
        )
        with self._inputs.naming_the_row():
            for x, y in rows:
                if has_tags:
                    self._score_tags(predict_one(x), y)
                else:
                    self.correct += predict_one(x) == y
                learn_one(x, y)
                self.learned += 1

    def _score_tags(self, chosen: dict[Any, bool], tags: list[Any]) -> None:
        self._hits += sum(map(chosen.__contains__, tags))
        self._tags += len(chosen) + len(tags)
        self.untagged += not tags

    def figures(self) -> dict[str, Any]:
        if not self._saved.has_tags:
            return {"progressive_accuracy": self.correct / self.learned}
        return {"rows_without_tags": self.untagged, "progressive_f1": 2 * self._hits / max(self._tags, 1)}

    def checkpoint_if_due(self) -> None:
        is_due = time.monotonic() - self._time_of_save >= self._seconds_between_saves
        if is_due and self.learned > self._learned_at_save:
            self._saved.save(self._path)
            self._learned_at_save, self._time_of_save = self.learned, time.monotonic()
            # After a crash or a bad row, this line is the only record of where to go on.
            self._inputs.tell(f"Checkpoint saved; --skip {self._inputs.rows} goes on from it")
