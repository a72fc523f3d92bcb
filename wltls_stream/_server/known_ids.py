"""Decide what an item means whose id is known: a retry, a decision of a question, a replacement, or a conflict."""

from typing import Any

from .._estimator.label_matching import label_key
from .items import Item, gives_labels, labels_of
from .log import REVIEW_KINDS, UNDO, Change, Conflict, LoggedItem, items_at
from .replica import Replica

INHERITED_FIELDS = ("subject", "question", "file")  # An item takes these from the question or item that it succeeds.
LABEL_FIELDS = ("answer", "old", "new", "into", "label")


def new_items(replica: Replica, change: Change, positions: dict[str, int]) -> list[Item | None]:
    """Return each item as it is to be logged, or None if it is a retry. `positions` has each id's latest position."""
    state, waiting = replica.state, replica.state.review.waiting
    known = {one: state.position_of_change(positions[one]) for one in change.ids}
    known = {one: position for one, position in known.items() if state.is_live(position)}
    if waiting:
        known |= {one: waiting[one].position for one in change.ids if one in waiting}
    if change.kind in (UNDO, *REVIEW_KINDS):
        # An item of these kinds whose id is taken is a duplicate, even if its content differs.
        first_index = {one: index for index, one in reversed(list(enumerate(change.ids)))}
        pairs = enumerate(zip(change.ids, change.items, strict=True))
        return [item if first_index[one] == index and one not in known else None for index, (one, item) in pairs]
    logged = items_at(replica.log, known.values()) if known else {}
    result: list[Item | None] = []
    in_request: dict[str, Item] = {}
    for index, (one, sent) in enumerate(zip(change.ids, change.items, strict=True)):
        prefix = f"item {index}: " if len(change.ids) > 1 else ""
        item = {name: value for name, value in sent.items() if name != "replace"} if "replace" in sent else sent
        if one in in_request:
            if not _is_same(item, in_request[one]):
                raise Conflict(f"{prefix}an earlier item has the same id, and differs")
            result.append(None)
            continue
        in_request[one] = item
        earlier = logged.get(known[one]) if one in known else None
        if "question" in item and (one not in waiting or known[one] != item["question"]):
            # This is a reviewer's decision, whose question has been decided or erased since it was read.
            if not (earlier and earlier.item.get("question") == item["question"] and _is_same(item, earlier.item)):
                raise Conflict(f"{prefix}the question no longer waits")
            result.append(None)
        elif earlier is None:  # An id is free once its change has been erased.
            result.append(item)
        elif one in waiting:
            if not gives_labels(change.kind, item):
                raise Conflict(f"{prefix}the id is that of a question, which only a label or a plain /reject decides")
            result.append(_of_question(replica, earlier) | item | {"question": earlier.position})
        elif earlier.kind == change.kind and _is_same(item, earlier.item):
            result.append(None)
        elif sent.get("replace") and earlier.kind in ("learn", "reject"):
            result.append(_inherited(earlier.item) | item | {"replaces": earlier.position})
        else:
            can_replace = {earlier.kind, change.kind} <= {"learn", "reject"}
            advice = 'to correct that one, add "replace": true' if can_replace else "give this one another id"
            raise Conflict(f"{prefix}the id is that of a different change; {advice}")
    return result


def _inherited(earlier: Item) -> Item:
    return {name: earlier[name] for name in INHERITED_FIELDS if name in earlier}


def _of_question(replica: Replica, question: LoggedItem) -> Item:
    """Return what a decision takes from its question, which includes the answer that was served then."""
    item, present = question.item, replica.state.review.present_label
    taken = _inherited(item) | ({"check_rate": item["check_rate"]} if "check_rate" in item else {})
    if "served" in item:
        taken["served"] = [[present(label, question.position), probability] for label, probability in item["served"]]
    return taken


def _is_same(item: Item, earlier: Item) -> bool:
    """Whether a retry teaches what the earlier item did. It may leave out the subject."""
    return _taught(item) == _taught(earlier) and item.get("subject") in (None, earlier.get("subject"))


def _taught(item: Item) -> Any:
    """Return the parts of an item that affect the model, with labels in the form in which they are compared."""
    if "examples" in item:
        return list(map(_taught, item["examples"]))
    labels = {name: label_key(item[name]) for name in LABEL_FIELDS if name in item}
    return item.get("x"), set(map(label_key, labels_of(item))), item.get("w", 1), labels
