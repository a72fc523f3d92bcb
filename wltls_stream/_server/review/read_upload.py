"""Read an uploaded table into examples. Where it leaves something open, the reviewer is asked."""

import dataclasses
import io
import re
import zipfile
from typing import Any

from ..._recipe import Recipe, column_name
from ..._tables import cell_text
from ...readers import Reader, ReadError
from ...readers._model_input import ModelInput
from ..items import Item
from ..log import Refused
from ..tuning import MAX_FILE_CHARACTERS, MAX_FILE_ROWS

TOO_LARGE = f"a file can have {MAX_FILE_ROWS:,} rows and {MAX_FILE_CHARACTERS:,} characters; split this one"
# The readers end a message with advice about an option. These are the options that the page can offer instead.
CHOICES = {
    "; give --date-order": ("date_order", {"dmy": "Day first: 31/12/2026", "mdy": "Month first: 12/31/2026"}),
    "; set the decimal mark": ("decimal", {".": "A point: 1,234.50", ",": "A comma: 1.234,50"}),
}
OTHER_ADVICE = re.compile(r"\. If the file has no header.*|; if that is several columns.*|; give --.*")


class NeedsChoice(Refused):
    """The upload must be sent again with a query parameter, which has one of the options, or several."""

    def __init__(self, cause: str, parameter: str, options: dict[str, str], several: bool = False) -> None:
        super().__init__(cause)
        self.choice = {"parameter": parameter, "options": list(options.items()), "several": several}


@dataclasses.dataclass
class Table:
    reader: Reader
    rows: list[tuple[dict[str, Any], list[Any], int]]  # Each row's record, its cells, and its number in a spreadsheet.


def read_upload(data: bytes, query: Any, model: Any) -> tuple[Item, list[Item]]:
    """Return the log's item for the file, and for each row an item with its `x`, `cells` and `row`."""
    try:
        model_input = ModelInput.of(model)
        table, recipe, as_x = _read_for(model_input, data, query)
        rows = [{"x": as_x(record), "cells": cells, "row": number} for record, cells, number in table.rows]
    except (ValueError, zipfile.BadZipFile) as error:
        for advice, (parameter, options) in CHOICES.items():
            if advice in str(error) and parameter not in query:
                raise NeedsChoice(str(error).partition(advice)[0], parameter, options) from None
        raise Refused(OTHER_ADVICE.sub("", str(error))) from None
    reader, label = table.reader, model_input.recipe.label if model_input.recipe else "label"
    header, notes = reader.header or [], [OTHER_ADVICE.sub("", note) for note in reader.notes]
    names = list(map(column_name, header))
    if label in names and any(row["cells"][names.index(label)] for row in rows):
        notes.append("the labels that the file already has are not used")
    # A single column shows no delimiter.
    delimiter = "," if reader.delimiter and len(header) == 1 else reader.delimiter
    file = {"name": query["name"], "header": header, "delimiter": delimiter, "label": label}
    return file | {"rows": len(rows), "columns": list(recipe.used), "notes": notes}, rows


def _read_for(model_input: ModelInput, data: bytes, query: Any) -> tuple[Table, Recipe, Any]:
    """Return the table, the recipe of the columns that the model reads, and a function from a record to its `x`."""
    own = model_input.served_recipe(None)
    takes_one_text = own.is_one_text if own else model_input.form == "strings"
    if own:
        try:
            table = _read_table(data, query, own)
            return table, table.reader.recipe, lambda record: model_input.as_json(record, table.reader.recipe)
        except ReadError as error:
            if not (takes_one_text and error.cause.startswith("the header has no column")):
                raise
    table = _read_table(data, query, None)
    recipe, records = table.reader.recipe, [record for record, _, _ in table.rows]
    if takes_one_text and (texts := recipe.columns_of("text", "words")):
        longest = max(texts, key=lambda name: sum(len(record.get(name, "")) for record in records))
        return table, dataclasses.replace(recipe, columns={longest: "text"}), lambda record: record.get(longest, "")
    if model_input.form == "records" and len(recipe.used) > 1:
        recipe = _with_chosen_columns(recipe, table.reader.header or [], query)
    return table, recipe, lambda record: model_input.as_json({k: record[k] for k in record if k in recipe.used}, recipe)


def _with_chosen_columns(recipe: Recipe, header: list[str], query: Any) -> Recipe:
    """A new model keeps the columns of its first examples, so it must not get a ticket's number by accident."""
    options = {str(index): name for index, name in enumerate(header) if column_name(name) in recipe.used}
    if not (chosen := {column_name(options[key]) for key in query.get("columns", "").split(",") if key in options}):
        cause = "the model is new; choose the columns that tell the class, which later files will need too"
        raise NeedsChoice(cause, "columns", options, several=True)
    return dataclasses.replace(recipe, columns={name: recipe.used[name] for name in chosen})


def _read_table(data: bytes, query: Any, recipe: Recipe | None) -> Table:
    stream = io.BytesIO(data)
    if zipfile.is_zipfile(stream):  # A workbook's strings are loaded whole, before its first row is counted.
        with zipfile.ZipFile(stream) as archive:
            if sum(one.file_size for one in archive.filelist) > 10 * MAX_FILE_CHARACTERS:
                raise ValueError(TOO_LARGE)
    stream.seek(0)
    stream.name = query["name"]
    options = {name: query.get(name) for name in ("date_order", "decimal")}
    rows, n_characters, n_inner_lines = [], 0, 0
    with Reader(stream, recipe=recipe, labels=False, raw=True, keep=True, **options) as reader:
        if not reader.is_table:
            raise ValueError("the file must be a table: CSV, TSV or .xlsx")
        for record, _ in reader:
            rows.append((record, reader.kept, reader.line - n_inner_lines))
            text = "".join(map(cell_text, reader.kept))
            n_characters += len(text)
            n_inner_lines += text.count("\n") if reader.delimiter else 0
            if len(rows) > MAX_FILE_ROWS or n_characters > MAX_FILE_CHARACTERS:
                raise ValueError(TOO_LARGE)
    if not rows:
        raise ValueError(f"{query['name']} has no rows")
    return Table(reader, rows)
