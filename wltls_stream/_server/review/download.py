"""An uploaded file, written again with its labels."""

import urllib.parse
from typing import Any

from ..._estimator import internal_api
from ..._tables import table_bytes
from ..class_edits import ClassEdits
from ..items import labels_of
from ..log import LoggedItem, Refused
from ..messages import Response
from ..model_adapter import ModelAdapter
from .questions import Questions

MAX_BLANK_ROWS = 100  # A longer gap between two rows is shortened to this.


def labelled_file(file: LoggedItem, items: list[LoggedItem], adapter: ModelAdapter, questions: Questions) -> Response:
    """`items` are the file's rows, their decisions, and the edits of classes since the upload."""
    edits, decisions = ClassEdits(items), {one.id: one for one in items if "question" in one.item}
    header, delimiter = list(file.item["header"]), file.item["delimiter"]
    for name in (file.item["label"], "labelled by", "probability"):
        header.append(f"{name} (review)" if name in (one.strip().lower() for one in header) else name)
    table, previous = list[list[Any]](), None
    for row in (one for one in items if one.kind == "question"):
        # Blank rows stay, so that the new columns can be pasted beside the original ones.
        table += [[None] * len(header)] * min(row.item["row"] - (previous or row.item["row"]) - 1, MAX_BLANK_ROWS)
        table.append([*row.item["cells"], *_label_cells(row, decisions.get(row.id), edits, adapter, questions)])
        previous = row.item["row"]
    suffix = ".xlsx" if delimiter is None else ".tsv" if delimiter == "\t" else ".csv"
    name = urllib.parse.quote(f"{file.item['name'].rpartition('.')[0] or 'rows'} labelled{suffix}", safe="")
    headers = [(b"content-type", b"application/octet-stream")]
    headers.append((b"content-disposition", f"attachment; filename*=UTF-8''{name}".encode()))
    try:
        return Response(200, table_bytes(header, table, delimiter), headers)
    except ValueError as error:  # The table is past one of Excel's limits.
        raise Refused(str(error)) from None


def _label_cells(
    row: LoggedItem, decision: LoggedItem | None, edits: ClassEdits, adapter: ModelAdapter, questions: Questions
) -> list[Any]:
    """Return a row's label, who gave it, and its probability. The model answers as it would now."""
    x = row.item["x"]
    recipe = internal_api.recipe_of(adapter.model)
    separator = (recipe and recipe.tag_separator) or "|"
    if decision:
        labels = edits.present_labels(given := labels_of(decision.item), decision.position)
        if labels or not given:
            return [separator.join(labels), "person", None]
    try:
        answer = adapter.predict(x, 1, None, questions.precision, False)
    except Refused:  # The model has been replaced by one that cannot read the row.
        return [None] * 3
    if not questions.is_sure(x, None, answer["label"]):
        return [None] * 3
    if adapter.has_tags:
        return [separator.join(map(str, answer["label"])), "model", None]
    return [str(answer["label"]), "model", round(answer["probabilities"][0], 4)]
