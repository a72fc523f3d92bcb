"""Choose and open the format that reads a source of bytes."""

from collections.abc import Callable

from ._csv import Csv
from ._detect import detect_format, format_by_suffix
from ._encoding import decode
from ._fasttext import FastText
from ._folder import Folder
from ._format import RESERVED_COLUMNS, Format, ReadOptions
from ._jsonl import ARRAY_START, JsonArray, JsonLines, WrappedJsonArray
from ._libsvm import Libsvm
from ._lines import MAX_HEAD_LINES, Lines
from ._source import Source
from ._vw import VowpalWabbit
from ._wrapped_json import wrapped_rows

_TEXT_FORMATS: dict[str, Callable[[Lines, ReadOptions], Format]] = {
    "csv": Csv,
    "jsonl": JsonLines,
    "libsvm": Libsvm,
    "fasttext": FastText,
    "vw": VowpalWabbit,
}
_BINARY_FORMATS = ("npz", "parquet", "arrow", "xlsx")
FORMAT_NAMES = ("tsv", "json", *_TEXT_FORMATS, *_BINARY_FORMATS)


def open_format(
    source: Source, name: str, options: ReadOptions, format: str | None, encoding: str | None
) -> tuple[str, Format, Lines]:
    """Return the format's name as a recipe stores it, the opened format, and its lines, which may be none."""
    recipe, by_suffix = options.recipe, format_by_suffix(name)
    if isinstance(source, Folder) and format not in (None, "parquet"):
        raise ValueError(f"a folder is read as Parquet, and not as {format}")
    format = format or source.binary_format() or (by_suffix if by_suffix in _BINARY_FORMATS else None)
    if format in _BINARY_FORMATS:
        _check_options_for(format, options)
        return _open_binary(source, name, options, format)
    errors = "surrogateescape" if options.skips_bad_rows else "strict"
    lines = Lines(decode(source, encoding, options.note, errors), name)
    is_table = options.delimiter or options.names is not None
    can_be_json = (format or by_suffix) in ("jsonl", "json") or not (format or is_table)
    if can_be_json and ARRAY_START.match(lines.peek_text()):
        _check_options_for("jsonl", options)
        return "jsonl", JsonArray(lines, options), lines
    if can_be_json and (rows := wrapped_rows(lines, options)) is not None:
        _check_options_for("jsonl", options)
        return "jsonl", WrappedJsonArray(rows, options), lines
    head = lines.head(1 if recipe else 20)  # A model that predicts from a pipe must not wait for more rows.
    if not any(line.strip() for line in head):
        is_empty = len(head) < MAX_HEAD_LINES
        raise ValueError("the file is empty" if is_empty else f"the first {len(head):,} lines are blank")
    format = "jsonl" if format == "json" else format or ("csv" if is_table else detect_format(name, head, options))
    _check_options_for(format, options)
    return format, _TEXT_FORMATS[format](lines, options), lines


def _open_binary(source: Source, name: str, options: ReadOptions, format: str) -> tuple[str, Format, Lines]:
    """Open a binary format. These modules are imported only here, because they are slow to import."""
    no_lines = Lines(iter(()), name)
    if format == "xlsx":
        from ._xlsx import first_sheet

        return "csv", *first_sheet(source.seekable_stream(), name, options)
    if format == "npz":
        from ._npz import Npz

        return format, Npz(source.seekable_stream(), options), no_lines
    from ._arrow import Arrow, ArrowParts

    if isinstance(source, Folder):
        return format, ArrowParts(source, options), no_lines
    return format, Arrow(source.seekable_stream(), format, name, options), no_lines


def _family(format: str) -> str:
    """A model that learned from one format can read the others of its family."""
    return format if format in ("libsvm", "vw") else "columns"


def _check_options_for(format: str, options: ReadOptions) -> None:
    if (recipe := options.recipe) and _family(format) != _family(recipe.format):
        raise ValueError(f"the file is {format}, and the model learned from {recipe.format}")
    if options.names is not None and format not in ("csv", "xlsx"):
        raise ValueError(f"the file is {format}, and names are for CSV, TSV or .xlsx with no header")
    keep = set(options.keep).difference(RESERVED_COLUMNS)
    if format in ("libsvm", "fasttext") and (options.weight or keep):
        raise ValueError(f"{format} files have no column to weigh by or to keep")
    if format == "vw" and not {options.weight or "weight", *keep} <= {"weight", "tag"}:
        raise ValueError("the only columns of a vw file are weight and tag")
