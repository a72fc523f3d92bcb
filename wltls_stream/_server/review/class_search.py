"""Find classes by a few typed letters, for the review page."""

import heapq
from collections.abc import Callable
from typing import Any

from ..._estimator.label_matching import label_key, label_text

PAGE_SIZE = 50


def find_classes(model: Any, search: str, order: str, offset: int) -> dict[str, Any]:
    """Return a page of the classes whose labels have all the search's words, in any letter case.

    In the order "match" the closest labels come first, and have no figures, which take longer to collect.
    """
    figures = None if order == "match" else model.class_stats()
    labels = {label_text(label): label for label in (model.classes if figures is None else figures)}
    query, found = label_key(search).casefold(), list(labels)
    for word in query.split():
        found = [text for text in found if word in text.casefold()]

    def figure(text: str) -> Any:
        assert figures is not None
        value = figures[labels[text]][order]
        return (value is None, -value if order == "examples" else value or 0, text)  # The weakest class comes first.

    keys: dict[str, Callable[[str], Any]] = {
        "match": lambda text: (not text.casefold().startswith(query), len(text), text != search, text),
        "label": str.casefold,
    }
    page = heapq.nsmallest(offset + PAGE_SIZE, found, key=keys.get(order, figure))[offset:]
    return {
        "total": len(found),
        "page_size": PAGE_SIZE,
        "classes": [{"label": one, **(figures[labels[one]] if figures else {})} for one in page],
    }
