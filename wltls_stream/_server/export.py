"""The retained examples as JSON Lines that `wltls learn` reads."""

import itertools
from collections.abc import Iterator
from typing import Any

from .._estimator import internal_api
from .._recipe import Recipe, column_name
from ..readers._format import ID_COLUMN, SUBJECT_COLUMN, WEIGHT_COLUMN
from . import class_edits
from .items import gives_labels, labels_of
from .log import LoggedItem, Refused, encode_json, field_fragment, kind_fragment, search
from .replica import Replica

ITEMS_PER_CHUNK = 1000


def export_lines(replica: Replica, none_label: str | None) -> Iterator[bytes]:
    """Look for edits of classes and for weights now, and return an iterator over chunks of lines.

    An example of "none of these" gets `none_label`, or else the one that the model's files use, or else null.
    """
    state, adapter = replica.state.copy(), replica.adapter
    if none_label and adapter.has_class(none_label):
        raise Refused("the label in ?none= is a class of the model; choose another")
    recipe, none_label = internal_api.recipe_of(adapter.model), none_label or adapter.none_label

    def retained(*fragments: str) -> Iterator[LoggedItem]:
        found = search(replica.log, state.trimmed, state.applied.position, fragments)
        return (one for one in found if state.is_live_or_set_aside(one.position))

    edits = class_edits.ClassEdits(retained(*class_edits.FRAGMENTS))
    has_weights = any(one.item.get("w", 1) != 1 for one in retained(field_fragment("w")))
    label_column, weight_column = (recipe.label, recipe.weight or WEIGHT_COLUMN) if recipe else ("label", WEIGHT_COLUMN)

    def is_sent_again(one: LoggedItem) -> bool:
        """An example that was set aside has freed its id, so it may have come a second time."""
        is_set_aside = not state.is_live(one.position)
        return is_set_aside and state.position_of_change(replica.log.positions_of([one.id])[0]) > one.position

    def line_of(one: LoggedItem) -> str:
        if not gives_labels(one.kind, one.item) or is_sent_again(one):
            return ""
        labels = edits.present_labels(labels_of(one.item), one.position)
        if "y" in one.item and not (labels or adapter.has_tags):
            return ""
        row = _cells(one.item["x"], recipe, is_features=adapter.model.columns is None)
        row[label_column] = labels if adapter.has_tags else labels[0] if labels else none_label
        row |= {weight_column: one.item.get("w", 1)} if has_weights else {}
        return encode_json(row | {ID_COLUMN: one.id, SUBJECT_COLUMN: one.item.get("subject")}) + "\n"

    lines = map(line_of, retained(kind_fragment("learn"), kind_fragment("reject")))
    batches = iter(lambda: list(itertools.islice(lines, ITEMS_PER_CHUNK)), [])
    return filter(None, ("".join(batch).encode() for batch in batches))


def _cells(x: Any, recipe: Recipe | None, is_features: bool) -> dict[str, Any]:
    """Return an example as a row, under the names that the model's files use."""
    if not isinstance(x, dict):
        kinds = ("text", "words") if isinstance(x, str) else ("vector",)
        names = recipe.columns_of(*kinds) if recipe else []
        return {names[0] if names else kinds[0]: x}
    if recipe and recipe.has_columns:
        return {name: value for name, value in x.items() if column_name(name) in recipe.used}
    if is_features:
        return {"features": x}
    return {f"x {name}" if column_name(name) == "label" else name: value for name, value in x.items()}
