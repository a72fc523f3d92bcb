"""Follow a logged label through the renames, merges and removals that came after it."""

import bisect
import collections
from collections.abc import Iterable
from typing import Any

from .._estimator.label_matching import label_key
from .log import LoggedItem, kind_fragment

KINDS = ("rename", "merge", "remove")
FRAGMENTS = [kind_fragment(kind) for kind in KINDS]


class ClassEdits:
    def __init__(self, items: Iterable[LoggedItem]) -> None:
        """`items` are in the log's order, and those of other kinds are ignored."""
        self._edits: dict[str, list[tuple[int, str | None]]] = collections.defaultdict(list)
        for one in items:
            if one.kind == "remove":
                self._edits[label_key(one.item["label"])].append((one.position, None))
            elif one.kind in KINDS:
                new = one.item["new" if one.kind == "rename" else "into"]
                self._edits[label_key(one.item["old"])].append((one.position, label_key(new)))

    def present_labels(self, labels: list[Any], position: int) -> list[str]:
        """Return what the labels at that position are called now. A removed one is left out."""
        present = (self._present_label(label_key(label), position) for label in labels)
        return [label for label in dict.fromkeys(present) if label is not None]

    def _present_label(self, label: str | None, position: int) -> str | None:
        while label is not None and (edits := self._edits.get(label)):
            if (index := bisect.bisect(edits, position, key=lambda edit: edit[0])) == len(edits):
                break
            position, label = edits[index]
        return label
