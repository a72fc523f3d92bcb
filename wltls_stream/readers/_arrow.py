"""Parquet and Arrow, read a batch at a time. Errors give a row's number as its line."""

import contextlib
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import IO, Any

import numpy as np

from .._estimator.raw_batches import table_chunks
from .._extras import optional
from .._recipe import Recipe, column_name, quote, to_text
from ._errors import ReadError
from ._format import Format, Parser, ReadOptions, quote_names

ROWS_PER_BATCH = 1024  # Larger batches convert faster and take more memory.
PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class Arrow(Format):
    def __init__(self, stream: IO[bytes], format: str, file: str, options: ReadOptions) -> None:
        self._arrow, self._options = optional("pyarrow", "parquet", f"a file of {format.title()}"), options
        with self._wrap_errors(format, file):
            schema, batches = self._open_parquet(stream) if format == "parquet" else self._open_ipc(stream)
            first = next(batches, None)
        names = [column_name(name) for name in schema.names]
        if len(set(names)) < len(names):
            raise ValueError("two columns' names are the same, or differ only in letter case or spacing")
        if missing := sorted(options.required.difference(names)):
            raise ValueError(f"the file has no column {quote_names(missing)}; it has {quote_names(schema.names)}")
        self._columns = [] if first is None else [name for name in first.schema.names if self._is_usable(name, first)]
        options.note_unknown_columns(name for name in names if not PANDAS_INDEX.fullmatch(name))
        self.rows = enumerate(self._iter_rows(chain([] if first is None else [first], batches), format, file), 1)

    @contextlib.contextmanager
    def _wrap_errors(self, format: str, file: str) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (self._arrow.ArrowException, OSError, OverflowError, ValueError) as error:
            raise ReadError(file, None, f"it cannot be read as {format.title()}: {str(error)!r:.200}") from None

    def _open_parquet(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        # Without these two settings pyarrow would hold a whole group of rows, which can be the whole file.
        file = optional("pyarrow.parquet", "parquet", "Parquet").ParquetFile(
            stream, buffer_size=1 << 16, pre_buffer=False
        )
        self.n_rows, recipe = file.metadata.num_rows, self._options.recipe
        required = self._options.required | ({recipe.weight} if recipe else set())
        columns = [name for name in file.schema_arrow.names if not recipe or column_name(name) in required]
        return file.schema_arrow, file.iter_batches(ROWS_PER_BATCH, columns=columns, use_threads=False)

    def _open_ipc(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        file = (self._arrow.ipc.open_file if is_file else self._arrow.ipc.open_stream)(stream)
        batches = map(file.get_batch, range(file.num_record_batches)) if is_file else file
        parts = (batch.slice(at, ROWS_PER_BATCH) for batch in batches for at in range(0, len(batch), ROWS_PER_BATCH))
        return file.schema, parts

    def _is_usable(self, name: str, first: Any) -> bool:
        """Whether to read a column, judged by the first batch. Binary data and pandas' index are left out."""
        if column_name(name) in self._options.required:
            return True
        try:
            self._to_python_types(first.column(name))
        except self._arrow.ArrowInvalid:
            self._options.note(f"column {quote(name)} was left out, because it holds bytes that are not text")
            return False
        return not PANDAS_INDEX.fullmatch(name)

    def _to_python_types(self, column: Any) -> Any:
        """Cast bytes to text, which old writers stored so, and timestamps to the microseconds that Python has."""
        arrow = self._arrow
        if column.type in (arrow.binary(), arrow.large_binary(), arrow.binary_view()):
            return column.cast(arrow.large_string())
        if arrow.types.is_timestamp(column.type):
            return column.cast(arrow.timestamp("us", column.type.tz), safe=False)
        return column

    def _iter_rows(self, batches: Iterator[Any], format: str, file: str) -> Iterator[dict[str, Any]]:
        while True:
            with self._wrap_errors(format, file):
                if (batch := next(batches, None)) is None:
                    return
                cast = {column_name(name): self._to_python_types(batch.column(name)) for name in self._columns}
                table = self._arrow.table(cast)
                if self._options.recipe and self._options.recipe.makes_features:  # Such a recipe takes plain lists.
                    parts: Any = [(table.column_names, table.to_pydict().values(), 0)]
                else:
                    parts = list(table_chunks(table))
            for names, columns, _ in parts:
                yield from map(dict, map(zip, repeat(names), zip(*columns, strict=True)))

    def cells(self, row: dict[str, Any]) -> dict[str, Any]:
        return row

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        label_parser = self._options.label_parser

        def parse(row: dict[str, Any]) -> tuple[dict[str, Any], Any]:
            x, label = recipe.encode(row, decimal), row[self._options.label] if self._options.labels else None
            if isinstance(label, list | np.ndarray):
                return x, label_parser.parse_list([to_text(one) for one in label])
            return x, None if label is None else label_parser.parse_cell(to_text(label))

        return parse
