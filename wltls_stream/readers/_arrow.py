"""Parquet and Arrow, read a batch at a time. Errors give a row's number as its line."""

import contextlib
import re
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any

import narwhals.stable.v2 as nw
import numpy as np

from .._estimator.raw_batches import values_of
from .._extras import optional
from .._recipe import Recipe, column_name, quote, to_text
from . import _arrow_values
from ._errors import ReadError
from ._folder import Folder
from ._format import Format, Parser, ReadOptions, quote_names

ROWS_PER_BATCH = 1024  # Larger batches convert faster and take more memory.
PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class Arrow(Format):
    def __init__(self, stream: IO[bytes] | Folder, format: str, file: str, options: ReadOptions) -> None:
        self._arrow, self._options = optional("pyarrow", "parquet", f"a file of {format.title()}"), options
        with self._wrap_errors(format, file):
            if isinstance(stream, Folder):
                schema, batches = self._open_folder(stream)
            else:
                schema, batches = self._open_parquet(stream) if format == "parquet" else self._open_ipc(stream)
            first = next(batches, None)
        names = [column_name(name) for name in schema.names]
        if len(set(names)) < len(names):
            raise ValueError("two columns' names are the same, or differ only in letter case or spacing")
        if missing := sorted(options.required.difference(names)):
            raise ValueError(f"the file has no column {quote_names(missing)}; it has {quote_names(schema.names)}")
        self._converters = self._converters_of(schema)
        self._columns = [] if first is None else [name for name in first.schema.names if self._is_usable(name, first)]
        self.header = self._columns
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

    def _wanted(self, schema: Any) -> list[str]:
        options, recipe = self._options, self._options.recipe
        wanted = options.required | ({recipe.weight, *options.keep} if recipe else set())
        return [name for name in schema.names if not recipe or options.keeps_all or column_name(name) in wanted]

    def _parquet_file(self, source: Any) -> Any:
        # Without the first two settings pyarrow would hold a whole group of rows, which can be the whole file. Without
        # the third, the INT96 dates of Spark and Hive would overflow silently outside the years 1678 to 2262.
        settings = {"buffer_size": 1 << 16, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
        return optional("pyarrow.parquet", "parquet", "Parquet").ParquetFile(source, **settings)

    def _open_parquet(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        file = self._parquet_file(stream)
        self.n_rows, columns = file.metadata.num_rows, self._wanted(file.schema_arrow)
        return file.schema_arrow, file.iter_batches(ROWS_PER_BATCH, columns=columns, use_threads=False)

    def _open_folder(self, folder: Folder) -> tuple[Any, Iterator[Any]]:
        """Subfolders such as label=tea give columns of text. A part that lacks a column has it empty."""
        arrow, datasets = self._arrow, optional("pyarrow.dataset", "parquet", "Parquet")
        schemas, self.n_rows = [], 0
        for part in folder.parts:
            with self._parquet_file(part) as file:
                schemas.append(file.schema_arrow)
                self.n_rows += file.metadata.num_rows
        folders = (name for part in folder.parts for name in part.relative_to(folder.path).parent.parts)
        keys = dict.fromkeys(name.partition("=")[0] for name in folders if "=" in name)
        schema = arrow.unify_schemas(schemas, promote_options="permissive")
        by_path = arrow.schema([(key, arrow.string()) for key in keys if key not in schema.names])
        schema = arrow.unify_schemas([schema, by_path])
        dataset = datasets.dataset(
            [part.as_posix() for part in folder.parts],
            schema,
            datasets.ParquetFileFormat(coerce_int96_timestamp_unit="us", pre_buffer=False),
            partitioning=datasets.partitioning(by_path, flavor="hive"),
            partition_base_dir=Path(folder.path).as_posix(),
        )
        settings = {"columns": self._wanted(schema), "batch_size": ROWS_PER_BATCH, "use_threads": False}
        batches = (batch for part in dataset.get_fragments() for batch in part.to_batches(schema, **settings))
        return schema, filter(len, batches)

    def _open_ipc(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        file = (self._arrow.ipc.open_file if is_file else self._arrow.ipc.open_stream)(stream)
        batches = map(file.get_batch, range(file.num_record_batches)) if is_file else file
        parts = (batch.slice(at, ROWS_PER_BATCH) for batch in batches for at in range(0, len(batch), ROWS_PER_BATCH))
        return file.schema, parts

    def _converters_of(self, schema: Any) -> dict[str, _arrow_values.Convert]:
        """Return a function for the values of each column that has maps or the numbers of named classes."""
        converters = {
            one.name: to_dicts for one in schema if (to_dicts := _arrow_values.with_dicts(self._arrow, one.type))
        }
        learned = self._options.recipe.used if self._options.recipe else {}
        for name, names in _arrow_values.class_names(schema).items():
            if learned.get(column_name(name)) != "number":
                converters[name] = _arrow_values.named_classes(names)
        return converters

    def _is_usable(self, name: str, first: Any) -> bool:
        """Whether to read a column, judged by the first batch. Binary data and pandas' index are left out."""
        is_required = column_name(name) in self._options.required
        try:
            self._to_python_types(first.column(name))
        except self._arrow.ArrowInvalid:
            if not (is_required or self._options.keeps_all):
                self._options.note(f"column {quote(name)} was left out, because it holds bytes that are not text")
                return False
            self._converters[name] = _arrow_values.spelled_bytes
        return is_required or not PANDAS_INDEX.fullmatch(name)

    def _to_python_types(self, column: Any) -> Any:
        """Cast bytes to text, which old writers stored so, and times to the microseconds that Python has."""
        arrow, kind = self._arrow, column.type
        if kind in (arrow.binary(), arrow.large_binary(), arrow.binary_view()) or arrow.types.is_fixed_size_binary(
            kind
        ):
            return column.cast(arrow.large_string())
        if arrow.types.is_timestamp(kind):
            return column.cast(arrow.timestamp("us", kind.tz), safe=False)
        if kind in (arrow.time64("ns"), arrow.duration("ns")):
            return column.cast(arrow.time64("us") if kind == arrow.time64("ns") else arrow.duration("us"), safe=False)
        return column

    def _values(self, batch: Any, name: str) -> list[Any]:
        if convert := self._converters.get(name):
            return list(map(convert, batch.column(name).to_pylist()))
        column = self._to_python_types(batch.column(name))
        # A list of floats is faster as an array, but a recipe that makes features takes only plain lists.
        if not self._arrow.types.is_nested(column.type) or (
            self._options.recipe and self._options.recipe.makes_features
        ):
            return column.to_pylist()
        return values_of(nw.from_native(self._arrow.chunked_array([column]), series_only=True))

    def _iter_rows(self, batches: Iterator[Any], format: str, file: str) -> Iterator[dict[str, Any]]:
        names = list(map(column_name, self._columns))
        while True:
            with self._wrap_errors(format, file):
                if (batch := next(batches, None)) is None:
                    return
                columns = [self._values(batch, name) for name in self._columns]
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
