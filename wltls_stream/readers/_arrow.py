"""Parquet and Arrow, read a batch at a time. Errors give a row's number as its line."""

import contextlib
import dataclasses
import re
import urllib.parse
from collections.abc import Callable, Iterator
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
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def _check_required(names: list[str], options: ReadOptions) -> None:
    if missing := sorted(options.required.difference(map(column_name, names))):
        raise ValueError(f"the file has no column {quote_names(missing)}; it has {quote_names(names)}")


class Arrow(Format):
    def __init__(self, stream: IO[bytes], format: str, file: str, options: ReadOptions, is_part: bool = False) -> None:
        """A part of a folder may lack columns, since its path or other parts may have them."""
        self._arrow, self._options = optional("pyarrow", "parquet", f"a file of {format.title()}"), options
        with self._wrap_errors(format, file):
            schema, batches = self._open_parquet(stream) if format == "parquet" else self._open_ipc(stream)
            first = next(batches, None)
        names = [column_name(name) for name in schema.names]
        if len(set(names)) < len(names):
            raise ValueError("two columns' names are the same, or differ only in letter case or spacing")
        if not is_part:
            _check_required(schema.names, options)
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

    def _open_parquet(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        # Without the first two settings pyarrow would hold a whole group of rows, which can be the whole file. Without
        # the third, the INT96 dates of Spark and Hive would overflow silently outside the years 1678 to 2262.
        settings = {"buffer_size": 1 << 16, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
        file = optional("pyarrow.parquet", "parquet", "Parquet").ParquetFile(stream, **settings)
        self.n_rows, columns = file.metadata.num_rows, self._wanted(file.schema_arrow)
        return file.schema_arrow, file.iter_batches(ROWS_PER_BATCH, columns=columns, use_threads=False)

    def _open_ipc(self, stream: IO[bytes]) -> tuple[Any, Iterator[Any]]:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        file = (self._arrow.ipc.open_file if is_file else self._arrow.ipc.open_stream)(stream)
        batches = map(file.get_batch, range(file.num_record_batches)) if is_file else file
        parts = (batch.slice(at, ROWS_PER_BATCH) for batch in batches for at in range(0, len(batch), ROWS_PER_BATCH))
        return file.schema, parts

    def _converters_of(self, schema: Any) -> dict[str, _arrow_values.Convert]:
        """Return a converter for each column of maps or class numbers.

        A column gets none if the model has learned its unconverted values, since it would not know the converted ones.
        """
        options, recipe, converters = self._options, self._options.recipe, dict[str, _arrow_values.Convert]()
        if not recipe or recipe.keeps_map_keys or recipe.format not in ("parquet", "arrow"):
            converters = {one.name: to for one in schema if (to := _arrow_values.with_dicts(self._arrow, one.type))}
        for name, names in _arrow_values.class_names(schema).items():
            if column_name(name) == options.label:
                some = list(enumerate(names))[:20]
                knows_numbers = sum(options.is_class(str(n)) - options.is_class(str(one)) for n, one in some) > 0
            else:
                knows_numbers = recipe is not None and recipe.used.get(column_name(name)) == "number"
            if not knows_numbers:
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
        try:
            column = self._to_python_types(batch.column(name))
        except self._arrow.ArrowInvalid:  # The first batch had no value in this column, or only text.
            self._converters[name] = _arrow_values.spelled_bytes
            return self._values(batch, name)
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
            x, label = recipe.encode(row, decimal), row.get(self._options.label) if self._options.labels else None
            if isinstance(label, list | np.ndarray):
                return x, label_parser.parse_list([to_text(one) for one in label])
            return x, None if label is None else label_parser.parse_cell(to_text(label))

        return parse


class ArrowParts(Arrow):
    """A folder of Parquet files, read one after another. A subfolder such as label=tea gives a column of text."""

    def __init__(self, folder: Folder, options: ReadOptions) -> None:
        self._options, self._folder, self.n_rows = options, folder, 0
        names: dict[str, None] = {}
        notes: dict[str, None] = {}  # Most parts give the same ones.
        for path in folder.parts:
            with self._opened(path, notes.setdefault) as part:
                names |= dict.fromkeys([*(part.header or ()), *self._path_cells(path)])
                self.n_rows += part.n_rows or 0
        self.header = list(names)
        _check_required(self.header, options)
        for note in notes:
            options.note(note)
        self.rows = enumerate(self._rows_of_parts(), 1)

    @contextlib.contextmanager
    def _opened(self, path: Path, note: Callable[[str], Any]) -> Iterator[Arrow]:
        with path.open("rb") as stream:
            yield Arrow(stream, "parquet", str(path), dataclasses.replace(self._options, note=note), is_part=True)

    def _path_cells(self, path: Path) -> dict[str, str | None]:
        pairs = (name.partition("=") for name in path.relative_to(self._folder.path).parent.parts if "=" in name)
        return {key: None if text == HIVE_NULL else urllib.parse.unquote(text) for key, _, text in pairs}

    def _rows_of_parts(self) -> Iterator[dict[str, Any]]:
        for path in self._folder.parts:
            shared = {column_name(name): text for name, text in self._path_cells(path).items()}
            with self._opened(path, lambda _: None) as part:
                yield from (shared | row for _, row in part.rows)
