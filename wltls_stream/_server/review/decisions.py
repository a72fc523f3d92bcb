"""Read questions and decisions back from the log."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..items import gives_labels, labels_of
from ..log import LoggedItem, field_fragment, item_at, search
from ..replica import Replica
from ..schemas import MAX_ITEMS, format_time


def review_items(replica: Replica, after: int, end: int, fragments: Iterable[str]) -> Iterator[LoggedItem]:
    return (
        one for one in search(replica.log, after, end, fragments) if replica.state.is_live_or_set_aside(one.position)
    )


def waiting_question(replica: Replica, question_id: str) -> LoggedItem | None:
    question = replica.state.review.waiting.get(question_id)
    return item_at(replica.log, question.position) if question else None


def latest_decision(replica: Replica, question_id: str) -> LoggedItem | None:
    """Return the example that has that id, whether a reviewer or a caller gave its label."""
    position = replica.state.position_of_change(replica.log.positions_of([question_id])[0])
    found = item_at(replica.log, position) if position and replica.state.is_live_or_set_aside(position) else None
    return found if found and gives_labels(found.kind, found.item) else None


def decision_json(replica: Replica, decision: LoggedItem) -> dict[str, Any]:
    labels = labels_of(decision.item)
    label = labels if replica.adapter.has_tags else labels[0] if labels else None
    return {"id": decision.id, "label": label, "time": format_time(decision.time)}


def decisions_after(replica: Replica, after: int) -> dict[str, Any]:
    """Return the next decisions of callers' questions, and the position from which to ask for more."""
    end, decisions = replica.state.applied.position, []
    for one in review_items(replica, after, end, [field_fragment("question")]):
        if "question" in one.item and "file" not in one.item:
            decisions.append(decision_json(replica, one))
            if len(decisions) == MAX_ITEMS:
                return {"decisions": decisions, "next": one.position}
    return {"decisions": decisions, "next": max(end, after)}


def status_of(replica: Replica, question_id: str) -> dict[str, Any]:
    if question_id in replica.state.review.waiting:
        return {"status": "waiting"}
    decision = latest_decision(replica, question_id)
    return {"status": "decided", **decision_json(replica, decision)} if decision else {"status": "unknown"}
