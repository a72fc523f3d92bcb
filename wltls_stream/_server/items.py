"""What a logged item says. An item is one example, or one other change, as a request sent it."""

from typing import Any

Item = dict[str, Any]


def gives_labels(kind: str, item: Item) -> bool:
    """Whether it has an example's true labels, or says that there are none. A rejected answer does neither."""
    return kind in ("learn", "reject") and "answer" not in item


def labels_of(item: Item) -> list[Any]:
    """Return the label or the tags of an example. "None of these" has none."""
    y = item.get("y", [])
    return [tag for tag, is_on in y.items() if is_on] if isinstance(y, dict) else y if isinstance(y, list) else [y]
