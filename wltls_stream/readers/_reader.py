"""The iterator of `(x, y)` over a file of any format."""

import dataclasses
import sys
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, Self

from .._recipe import DATE_ORDERS, ReaderRecord, Recipe, column_name, quote
from ._decimal_mark import DecimalMark
from ._errors import FileFault, MalformedRow, ReadError, RowError
from ._folder import Folder, is_folder
from ._format import Format, Parser, ReadOptions
from ._labels import SingleLabelParser, TagParser, find_unsplit_label
from ._open import FORMAT_NAMES, open_format
from ._read_ahead import ReadAhead
from ._resolve_recipe import RecipeResolver
from ._row_metadata import RowMetadata
from ._source import Openable, Source, source_name

Pairs = Generator[tuple[dict[Any, Any], Any], None, None]

MAX_NOTES = 20
LABEL_SAMPLE_ROWS = 2000  # The rows checked for unsplit tags. More would find rarer ones, and warn later.


class Reader:
    r"""An iterator of `(x, y)` over a table, JSON, or a file of LIBSVM, fastText or Vowpal Wabbit.

    `x` is a record for a model with `columns`: the row's typed cells, by lower-case names. For LIBSVM and Vowpal Wabbit
    it is the row's features. `y` is the label as typed, always a string. Blank lines are not rows. A line may have
    4,000,000 characters. Whatever is broken or ambiguous raises `ReadError`. Memory is constant, except that an `.npz`
    file is loaded whole. A binary file's rows count as its lines.

    Parameters
    ----------
    source
        A path, `"-"` for standard input, or a binary stream, which is left open. Any of them may be compressed.
        A folder is read as the parts of one Parquet file.
    label
        The label's column, in any letter case. The default is the recipe's, or else `"label"`.
    recipe
        How the columns are read. Pass the training file's to read any other file for the same model.
        By default it is inferred from the first 1,000 rows, and from later ones for what those leave open.
    columns
        Kinds that override the inferred ones, by column: `"text"`, `"words"`, `"category"`, `"number"`, `"date"`,
        `"nested"`, `"vector"` or `"ignore"`.
    labels
        If true, rows with no label are counted and passed over. If false, every row is yielded, and `y` is None.
    raw
        If true, dense LIBSVM rows get the zeros that the file leaves out, for a model with `columns`, and a stored
        `recipe` of format 1 gives records instead of finished features. A model without `columns` takes a table's
        numbers, unscaled, only if this is true.
    skip
        How many rows to pass over without parsing them: the `rows` of an earlier reader, to go on where it stopped.
    format
        To override the guess: csv, tsv, xlsx, parquet, arrow, npz, jsonl, json, libsvm, fasttext or vw.
    encoding
        A Python codec's name, to override the guess.
    delimiter
        One character, to override the guess among tab, comma, semicolon and bar.
    decimal
        `"."` or `","`, to settle numbers such as `1,234`.
    tags
        If true, `y` is a list of tags for a `WLTLSTagger`. It is empty for an empty cell, list or field of labels.
    tag_separator
        What stands between the tags in a cell; it implies `tags`. The default is the recipe's.
    names
        The columns of a table that has no header.
    date_order
        `"dmy"` or `"mdy"`, to settle dates such as `01/03/2026`.
    weight
        The column of the rows' weights. The default is the recipe's.
    keep
        Columns whose cells are wanted as they were typed, or `True` for all of `header`. A workbook's numbers and dates
        are then tuples of the text, the value and its format.
    on_bad_row
        A function that gets each bad row's `ReadError`, after which the reading goes on.
    is_class
        A function that says whether a label is one of the model's classes. It settles three doubts. If the recipe has
        `names` and the first row has a known label, that row is data and not a header. If the model knows a Hugging
        Face file's classes by their numbers, the numbers are not replaced by names. If it has a class `Total`, a last
        row of numbers with that label is an example.

    Attributes
    ----------
    recipe
        The recipe in use. For finished features, its `idf` says whether the model should have `idf=True`.
    rows
        Rows consumed so far, the skipped, the bad and the unlabelled included.
    unlabelled
        Rows passed over so far because they have no label.
    line
        The line on which the latest row starts.
    weight, kept
        The latest row's weight, for `learn_one`, and its cells in the columns of `keep`.
    header, delimiter
        A table's column names as they were typed, or with `keep=True` JSON's keys, and the delimiter of a CSV file.
    is_table
        Whether the file is CSV, TSV or a workbook.
    notes
        Sentences for the user about what was guessed or left out. Reading can add to them.
    size
        The file's size in bytes, or None for a stream.

    Examples
    --------
    >>> import io
    >>> train = Reader(io.BytesIO(b"Intent;Text\n007;Book a flight\n;No label\n"), label="intent")
    >>> list(train)
    [({'text': 'Book a flight'}, '007')]
    >>> train.rows, train.unlabelled
    (2, 1)
    >>> list(Reader(io.BytesIO(b'{"text": "Book it"}'), recipe=train.recipe, labels=False))
    [({'text': 'Book it'}, None)]
    >>> list(Reader(io.BytesIO(b"Label;Item;Price\ntea;Earl Grey;2,5\n")))
    [({'item': 'Earl Grey', 'price': 2.5}, 'tea')]
    """

    def __init__(
        self,
        source: Openable,
        label: str | None = None,
        *,
        recipe: Recipe | None = None,
        columns: Mapping[str, str] | None = None,
        labels: bool = True,
        raw: bool = False,
        skip: int = 0,
        format: str | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        tags: bool = False,
        tag_separator: str | None = None,
        names: Sequence[str] | None = None,
        date_order: str | None = None,
        weight: str | None = None,
        keep: Sequence[str] | Literal[True] = (),
        on_bad_row: Callable[[ReadError], object] | None = None,
        is_class: Callable[[str], bool] = lambda label: False,
    ) -> None:
        if isinstance(names, str) or isinstance(keep, str):
            raise TypeError("names and keep must be lists of columns, not one string")
        self.weight, self.kept, self._on_bad_row = 1.0, list[Any](), on_bad_row
        self.rows = self.unlabelled = self.line = 0
        self.notes: list[str] = []
        self._name = source_name(source)
        label = column_name(label) if label is not None else recipe.label if recipe else "label"
        if raw and recipe and recipe.makes_features and recipe.has_columns:
            recipe = dataclasses.replace(recipe, scales={}, version=2)
        if format == "tsv":
            format, delimiter = "csv", delimiter or "\t"
        delimiter, tag_separator = ("\t" if text == "\\t" else text for text in (delimiter, tag_separator))
        separator = recipe.tag_separator if recipe and tag_separator is None else tag_separator
        label_parser = TagParser(separator) if tags or separator is not None else SingleLabelParser()
        self._checks_labels, self._label_parser = labels, label_parser
        options = ReadOptions(
            *(label, labels, raw, recipe, delimiter, self._note, label_parser),
            names=None if names is None else list(names),
            weight=None if weight is None else column_name(weight),
            keep=() if keep is True else tuple(map(column_name, keep)),
            keeps_all=keep is True,
            skips_bad_rows=on_bad_row is not None,
            kinds={column_name(name): kind for name, kind in (columns or {}).items()},
            decimal=decimal,
            date_order=date_order,
            is_class=is_class,
        )
        try:
            _check_options(options, skip, format)
            self._source = Folder(source) if is_folder(source) else Source(source)
        except (OSError, ValueError) as error:
            raise ReadError(self._name, None, getattr(error, "strerror", None) or str(error)) from None
        self.size = self._source.size
        try:
            ahead = ReadAhead(self._source, self._name, options, format, encoding)
            format, file, lines = open_format(self._source, self._name, options, format, encoding)
            self._n_rows, self._is_text = file.n_rows, format not in ("npz", "parquet", "arrow")
            resolver = RecipeResolver(file, lines, options, ahead)
            self.recipe, mark = resolver.resolve(format), resolver.decimal
            self._add_to_recipe(tag_separator=tag_separator, weight=options.weight)
            self._checks_labels &= format not in ("libsvm", "fasttext", "vw")
            if keep is True and file.header is None:
                file.header = resolver.all_keys() if self.recipe.has_columns else []
            self.is_table = format == "csv"
            self.header, self.delimiter = file.header, None if file.is_sheet else file.delimiter
            weight = (self.recipe.weight or file.weight_column) if labels and file.has_columns else None
            self._metadata = RowMetadata(file, options, weight, mark) if weight or keep else None
            parse = self._rejecting_bad_bytes(self._watching_for_decimal_mark(file, mark))
            self._pairs = self._read(file, parse if raw else _marking_records(parse, self.recipe), skip, labels)
        except BaseException as error:
            self._source.close()
            if isinstance(error, ValueError) and not isinstance(error, ReadError):
                raise ReadError(self._name, None, str(error)) from None
            raise

    @property
    def bytes_read(self) -> int:
        """How much of `size` has been read, for a progress bar."""
        return (self.size or 0) * self.rows // self._n_rows if self._n_rows else self._source.bytes_read

    def __iter__(self) -> Iterator[tuple[dict[Any, Any], Any]]:
        return self._pairs  # A loop then avoids a Python call of __next__ for each row.

    def __next__(self) -> tuple[dict[Any, Any], Any]:
        return next(self._pairs)

    def close(self) -> None:
        """Close the file. Reaching its end or an error does so too."""
        self._pairs.close()
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _note(self, sentence: str) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes.append(sentence)

    def _add_to_recipe(self, **fields: str | None) -> None:
        changes = {name: value for name, value in fields.items() if value not in (None, getattr(self.recipe, name))}
        if changes:
            self.recipe = dataclasses.replace(self.recipe, **changes)  # type: ignore[arg-type]

    def _watching_for_decimal_mark(self, file: Format, decimal: DecimalMark) -> Parser:
        """Return the file's parser. Until the decimal mark is settled, it looks at each row for that first."""
        parse = file.parser(self.recipe, decimal.mark)

        def watch_and_parse(row: Any) -> tuple[dict[Any, Any], Any]:
            nonlocal parse
            if not decimal.is_settled:
                before = decimal.mark
                decimal.see([(self.line, file.cells(row))])
                parse = parse if decimal.mark == before else file.parser(self.recipe, decimal.mark)
            return parse(row)

        return parse if decimal.is_settled else watch_and_parse

    def _rejecting_bad_bytes(self, parse: Parser) -> Parser:
        """Wrap `parse` to reject undecodable bytes, which the decoder lets through when bad rows are skipped."""

        def parse_if_text(row: Any) -> tuple[dict[Any, Any], Any]:
            try:
                (row if isinstance(row, str) else "".join(row)).encode()
            except UnicodeEncodeError:
                raise ValueError("the row has bytes that are not text; repair it or set the encoding") from None
            return parse(row)

        return parse_if_text if self._on_bad_row and self._is_text else parse

    def _read(self, file: Format, parse: Parser, skip: int, labels: bool) -> Pairs:
        first_labels: list[Any] | None = [] if self._checks_labels else None
        with self._source:
            for self.line, _ in islice(file.rows, min(skip, sys.maxsize)):
                self.rows += 1
            for self.line, row in file.rows:
                try:
                    if type(row) is MalformedRow:
                        raise row
                    pair = parse(row)
                    if self._metadata:
                        self.weight, self.kept = self._metadata.read(self.line, row)
                except FileFault as fault:
                    raise ReadError(self._name, self.line, str(fault)) from None
                except ReadError:
                    raise
                except ValueError as error:
                    if self._on_bad_row is None:
                        raise RowError(self._name, self.line, str(error)) from None
                    self.rows += 1
                    self._on_bad_row(RowError(self._name, self.line, str(error)))
                    continue
                self.rows += 1
                if pair[1] is None and labels:
                    self.unlabelled += 1
                    continue
                if first_labels is not None:
                    first_labels.append(pair[1])
                    if len(first_labels) == LABEL_SAMPLE_ROWS:
                        self._note_unsplit_label(first_labels)
                        first_labels = None
                yield pair
            self._note_unsplit_label(first_labels or [])
            file.add_closing_notes()
            if (n_blank := file.n_blank_lines) and not labels:
                self._note(f"{n_blank:,} blank line{'s were' if n_blank > 1 else ' was'} passed over")

    def _note_unsplit_label(self, ys: list[Any]) -> None:
        labels = dict.fromkeys(label for y in ys for label in ([y] if isinstance(y, str) else y))
        are_tags = isinstance(self._label_parser, TagParser)
        if found := find_unsplit_label(labels, bool(getattr(self._label_parser, "separator", None))):
            label, flags = found
            fix = f"its cell needs {flags.removeprefix('--tags ')}" if are_tags else f"learn a new model with {flags}"
            self._note(f"{quote(label)} was read as one label; if it is several, {fix}")


def _marking_records(parse: Parser, recipe: Recipe) -> Parser:
    """Wrap `parse` so that a model without `columns` refuses its records. It refuses a text without any mark."""

    def parse_and_mark(row: Any) -> tuple[dict[Any, Any], Any]:
        x, y = parse(row)
        return ReaderRecord(x), y

    return parse_and_mark if recipe.has_columns and not (recipe.makes_features or recipe.is_one_text) else parse


def _check_options(options: ReadOptions, skip: int, format: str | None) -> None:
    if not options.label:
        raise ValueError("the label's column needs a name")
    if options.recipe and options.label in options.recipe.used:
        raise ValueError(f"column {quote(options.label)} cannot be the label, because the model learned from it")
    if skip < 0:
        raise ValueError("the number of rows to skip cannot be negative")
    if (weight := options.weight) in ("", options.label, *(options.recipe.used if options.recipe else ())):
        raise ValueError(f"column {quote(weight)} cannot be the weight: it is the label, or the model's feature")
    if options.names is not None and not any(map(column_name, options.names)):
        raise ValueError("the names must name a column")
    if options.date_order not in (None, *DATE_ORDERS):
        raise ValueError(f"the order of dates must be dmy or mdy, not {quote(options.date_order)}")
    if format not in (None, *FORMAT_NAMES):
        raise ValueError(f"the format must be one of {', '.join(FORMAT_NAMES)}, not {quote(format)}")
    if (delimiter := options.delimiter) is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
        raise ValueError(f"the delimiter must be one character, and no quote or line break, not {quote(delimiter)}")
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {quote(options.decimal)}")
