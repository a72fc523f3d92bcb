"""The questions that wait, and the figures of past ones. It follows from the log, and is stored in each snapshot."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from ..._estimator.label_matching import label_key
from ..items import labels_of

# Replays depend on these, so they cannot be tuned.
RECENT_REQUESTS = 10_000  # The automated share covers about this many predictions.
RECENT_AUDITS = 500


class Question(NamedTuple):
    position: int  # The example itself stays in the log.
    file: str | None  # The id of the uploaded file that it is a row of.
    audited: list[str] | None  # For an audit, the automatic answer: a classifier's one label, or a tagger's tags.


@dataclasses.dataclass
class ReviewQueue:
    waiting: dict[str, Question] = dataclasses.field(default_factory=dict)  # By id, and the oldest first.
    files: dict[str, int] = dataclasses.field(default_factory=dict)  # The position of each uploaded file, by its id.
    n_requests: float = 0  # A decaying count of the predictions that asked for review.
    n_automatic: float = 0  # Those of them that the model was sure of.
    audits: list[list[int]] = dataclasses.field(default_factory=list)  # Each one's right answers, and all its answers.
    # Each renaming is a position, an old label and a new one.
    renamings: list[list[Any]] = dataclasses.field(default_factory=list)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        waiting = {question_id: Question(*fields) for question_id, *fields in data["waiting"]}
        return cls(waiting, dict(data["files"]), data["requests"], data["automatic"], data["audits"], data["renamings"])

    def to_json(self) -> dict[str, Any]:
        """The dicts become lists, because a header sorts its keys."""
        waiting = [[question_id, *question] for question_id, question in self.waiting.items()]
        figures = {"requests": self.n_requests, "automatic": self.n_automatic, "audits": self.audits}
        return {"waiting": waiting, "files": list(self.files.items()), "renamings": self.renamings, **figures}

    def copy(self) -> Self:
        return dataclasses.replace(self, waiting=dict(self.waiting), files=dict(self.files))

    def keep(self, is_kept: Callable[[int], bool]) -> None:
        """Drop the questions and files whose positions fail the test."""
        self.waiting = {key: question for key, question in self.waiting.items() if is_kept(question.position)}
        self.files = {key: position for key, position in self.files.items() if is_kept(position)}

    def apply(self, kind: str, position: int, change_id: str, item: dict[str, Any]) -> None:
        if kind == "file":
            self.files[change_id] = position
        elif kind == "question":
            if item["waits"]:
                self.waiting[change_id] = Question(position, item.get("file"), item.get("audited"))
            n_requests, n_automatic = item.get("counts", (0, 0))
            decay = (1 - 1 / RECENT_REQUESTS) ** n_requests
            self.n_requests = self.n_requests * decay + n_requests
            self.n_automatic = self.n_automatic * decay + n_automatic
        elif kind in ("rename", "merge") and self.waiting:
            oldest = next(iter(self.waiting.values())).position
            renaming = [position, label_key(item["old"]), label_key(item["new" if kind == "rename" else "into"])]
            self.renamings = [*(one for one in self.renamings if one[0] > oldest), renaming]
        elif "question" in item and (question := self.waiting.pop(change_id, None)) and question.audited:
            audited = {self.present_label(label, question.position) for label in question.audited}
            n_right = len(audited.intersection(map(label_key, labels_of(item))))
            self.audits = [*self.audits[1 - RECENT_AUDITS :], [n_right, len(audited)]]

    def present_label(self, label: Any, position: int) -> Any:
        """Return what a label in the waiting question at that position is called now."""
        for renamed_at, old, new in self.renamings:
            if renamed_at > position and label_key(label) == old:
                label = new
        return label
