"""Parquet and Arrow, a batch at a time. Their rows count as lines."""

import contextlib
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import IO, Any

import numpy as np

from .._estimator.raw_batches import parts_of
from .._extras import optional
from .._recipe import Recipe, column_name, show, to_text
from ._errors import ReadError
from ._format import Format, Parser, Request, show_names

ROWS_AT_ONCE = 1024
PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class Arrow(Format):
    def __init__(self, stream: IO[bytes], format: str, file: str, request: Request) -> None:
        self._arrow, self._request = optional("pyarrow", "parquet", f"a file of {format.title()}"), request
        self._is_raw = not (request.recipe and request.recipe.makes_features)
        with self._reading(format, file):
            schema, batches = self._parquet(stream) if format == "parquet" else self._ipc(stream)
            first = next(batches, None)
        names = [column_name(name) for name in schema.names]
        if len(set(names)) < len(names):
            raise ValueError("two columns' names are the same, or differ only in letter case or spacing")
        if missing := sorted(request.wanted.difference(names)):
            raise ValueError(f"the file has no column {show_names(missing)}; it has {show_names(schema.names)}")
        self._columns = [] if first is None else [name for name in first.schema.names if self._is_column(name, first)]
        request.check_names(name for name in names if not PANDAS_INDEX.fullmatch(name))
        self.records = enumerate(self._rows(chain([] if first is None else [first], batches), format, file), 1)

    @contextlib.contextmanager
    def _reading(self, format: str, file: str) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (self._arrow.ArrowException, OSError, OverflowError, ValueError) as error:
            raise ReadError(file, None, f"it cannot be read as {format.title()}: {str(error)!r:.200}") from None

    def _parquet(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        # Without these two settings it would hold a whole group of rows, which can be the whole file.
        file = optional("pyarrow.parquet", "parquet", "Parquet").ParquetFile(
            stream, buffer_size=1 << 16, pre_buffer=False
        )
        self.n_rows, recipe = file.metadata.num_rows, self._request.recipe
        wanted = self._request.wanted | ({recipe.weight} if recipe else set())
        columns = [name for name in file.schema_arrow.names if not recipe or column_name(name) in wanted]
        return file.schema_arrow, file.iter_batches(ROWS_AT_ONCE, columns=columns, use_threads=False)

    def _ipc(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        file = (self._arrow.ipc.open_file if is_file else self._arrow.ipc.open_stream)(stream)
        batches = map(file.get_batch, range(file.num_record_batches)) if is_file else file
        parts = (batch.slice(at, ROWS_AT_ONCE) for batch in batches for at in range(0, len(batch), ROWS_AT_ONCE))
        return file.schema, parts

    def _is_column(self, name: str, first: Any) -> bool:
        if column_name(name) in self._request.wanted:
            return True
        try:
            self._plain(first.column(name))
        except self._arrow.ArrowInvalid:
            self._request.note(f"column {show(name)} was left out, because it holds bytes that are not text")
            return False
        return not PANDAS_INDEX.fullmatch(name)

    def _plain(self, column: Any) -> Any:
        """Old writers store text as bytes, and Python's times have no nanoseconds."""
        arrow = self._arrow
        if column.type in (arrow.binary(), arrow.large_binary(), arrow.binary_view()):
            return column.cast(arrow.large_string())
        if arrow.types.is_timestamp(column.type):
            return column.cast(arrow.timestamp("us", column.type.tz), safe=False)
        return column

    def _rows(self, batches: Iterator[Any], format: str, file: str) -> Iterator[dict[str, Any]]:
        while True:
            with self._reading(format, file):
                if (batch := next(batches, None)) is None:
                    return
                table = self._arrow.table(
                    {column_name(name): self._plain(batch.column(name)) for name in self._columns}
                )
                parts = list(parts_of(table)) if self._is_raw else [(table.column_names, table.to_pydict().values(), 0)]
            for names, columns, _ in parts:
                yield from map(dict, map(zip, repeat(names), zip(*columns, strict=True)))

    def cells(self, record: dict[str, Any]) -> dict[str, Any]:
        return record

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        labelling = self._request.labelling

        def parse(record: dict[str, Any]) -> tuple[dict[str, Any], Any]:
            x, label = recipe.encode(record, decimal), record[self._request.label] if self._request.labels else None
            if isinstance(label, list | np.ndarray):
                return x, labelling.of_list([to_text(one) for one in label])
            return x, None if label is None else labelling.of_cell(to_text(label))

        return parse
