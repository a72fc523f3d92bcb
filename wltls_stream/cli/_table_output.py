"""`wltls predict --output`: the input's columns and the answers, as a table with a header."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from .._estimator.explanation import format_part
from .._recipe import column_name
from .._storage.atomic import replacing
from .._tables import Cell, CsvWriter, ParquetWriter, TableWriter, WorkbookWriter
from ._batches import Row
from ._inputs import Inputs
from ._model_file import check_writable

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def check_output(path: str, *other_paths: str) -> None:
    """Refuse a path whose suffix names no format, or that would replace one of the other files."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise ValueError(f"--output must end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}")
    check_writable(path)
    if any(Path(path).resolve().is_relative_to(Path(other).resolve()) for other in other_paths if os.path.isdir(other)):
        raise ValueError(f"--output would add {path} to the folder that this command reads")
    if os.path.exists(path) and any(os.path.exists(other) and os.path.samefile(path, other) for other in other_paths):
        raise ValueError(f"--output would replace {path}, which this command reads")


class TableOutput:
    """Writes a row for every row of the input, even a skipped one."""

    def __init__(self, inputs: Inputs, keep: tuple[str, ...], separator: str | None, top_k: int, explain: bool) -> None:
        """`separator` joins a tagger's tags, and is None for a classifier."""
        self._inputs, self._keep, self._separator, self._top_k, self._explain = inputs, keep, separator, top_k, explain
        self._errors_by_row: dict[int, str] = {}
        self._table: TableWriter | None = None
        self._n_written = 0
        inputs.on_bad_row = lambda row, error: self._errors_by_row.update({row: f"line {error.line}: {error.cause}"})

    @contextlib.contextmanager
    def writing(self, path: str) -> Iterator[None]:
        """Write to that path within the block. The file appears only once it is whole."""
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            self._file, self._suffix = file, Path(path).suffix.lower()
            try:
                yield
                self._write_skipped()
            finally:
                (self._table or self._open(file)).close()

    def write(self, row: Row, answer: dict[str, Any]) -> None:
        self._write_skipped()
        table, cells = self._table or self._open(self._file), list(row[2].kept)
        record = {column_name(str(name)): value for name, value in row[0].items()} if self._numbers else {}
        for index, name in self._numbers.items():
            # A workbook gets numbers so that they can be summed. A long id stays text, since it would be rounded.
            if isinstance(cells[index], str) and abs(record.get(name, math.inf)) < 1e15:
                cells[index] = record[name]
        table.add([*cells, *self._answer_cells(answer), *[None] * self._inputs.skips_bad_rows])
        self._n_written += 1

    def _write_skipped(self) -> None:
        while (cause := self._errors_by_row.pop(self._n_written + 1, None)) is not None:
            table = self._table or self._open(self._file)
            table.add([*[None] * (self._width - 1), cause])
            self._n_written += 1

    def _open(self, file: IO[bytes]) -> TableWriter:
        """Start the table. This waits for the first row, since the input's columns are not known before."""
        own, recipe = list(self._keep or self._inputs.header), self._inputs.recipe
        is_typed = recipe and not recipe.makes_features and self._suffix == ".xlsx" and not self._keep
        kinds = recipe.used if recipe and is_typed else {}
        self._numbers = {i: column_name(name) for i, name in enumerate(own) if kinds.get(column_name(name)) == "number"}
        added = self._answer_columns() + ["error"] * self._inputs.skips_bad_rows
        header = _distinct([*own, *added])
        self._width = len(header)
        if self._suffix == ".parquet":
            shares = [index for index, name in enumerate(added, len(own)) if name.startswith("probability")]
            self._table = ParquetWriter(file, header, shares)
        elif self._suffix == ".xlsx":
            self._table = WorkbookWriter(file, header)
        else:
            self._table = CsvWriter(file, header, "\t" if self._suffix == ".tsv" else ",")
        return self._table

    def _answer_columns(self) -> list[str]:
        ranking = [f"{name}_{rank}" for rank in range(1, self._top_k + 1) for name in ("label", "probability")]
        return ["prediction", "probability", *ranking, *["explanation"] * self._explain]

    def _answer_cells(self, answer: dict[str, Any]) -> list[Cell]:
        """Return the cells of `_answer_columns`. A tagger's probability is that of its least likely chosen tag."""
        probabilities = {
            label: float(f"{p:.6g}") for label, p in zip(answer["labels"], answer["probabilities"], strict=True)
        }
        chosen = answer["label"] if self._separator else [] if answer["label"] is None else [answer["label"]]
        cells: list[Cell] = [(self._separator or "").join(map(str, chosen))]
        cells.append(min((probabilities[label] for label in chosen if label in probabilities), default=None))
        ranking: list[Cell] = [cell for label, p in probabilities.items() for cell in (str(label), p)]
        cells += (ranking + [None] * 2 * self._top_k)[: 2 * self._top_k]
        if self._explain:
            cells.append(
                ", ".join(format_part(p) for best in answer["explanation"][:1] for p in best["for"] + best["against"])
            )
        return cells


def _distinct(names: list[str]) -> list[str]:
    """Number a name that has come before, as in "prediction (2)"."""
    result: dict[str, str] = {}
    for name in names:
        unused, number = name, 1
        while unused.casefold() in result:
            unused = f"{name} ({(number := number + 1)})"
        result[unused.casefold()] = unused
    return list(result.values())
