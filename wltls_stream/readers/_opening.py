"""From a source of bytes to the format that reads it."""

from collections.abc import Callable

from .._recipe import Recipe
from ._detect import detect_format, format_by_suffix
from ._encoding import decode
from ._fasttext import FastText
from ._format import Format, Request
from ._json_array import START, JsonArray
from ._jsonl import JsonLines
from ._libsvm import Libsvm
from ._lines import MAX_HEAD, Lines
from ._source import Source
from ._table import Table
from ._vowpal import Vowpal

_OF_TEXT: dict[str, Callable[[Lines, Request], Format]] = {
    "csv": Table,
    "jsonl": JsonLines,
    "libsvm": Libsvm,
    "fasttext": FastText,
    "vw": Vowpal,
}
_BINARY = ("npz", "parquet", "arrow", "xlsx")
FORMAT_NAMES = ("tsv", "json", *_OF_TEXT, *_BINARY)


def open_format(
    source: Source, name: str, request: Request, format: str | None, encoding: str | None
) -> tuple[str, Format, Lines]:
    """Also return the format's name in a recipe, and its lines, of which a binary one has none."""
    recipe, by_suffix = request.recipe, format_by_suffix(name)
    format = format or source.binary_format() or (by_suffix if by_suffix in _BINARY else None)
    if format in _BINARY:
        _check_fit(format, request)
        return _open_binary(source, name, request, format)
    lines = Lines(decode(source, encoding, request.note, "surrogateescape" if request.goes_on else "strict"), name)
    is_table = request.delimiter or request.names is not None
    can_be_json = (format or by_suffix) in ("jsonl", "json") or not (format or is_table)
    if can_be_json and START.match(lines.opening()):
        _check_fit("jsonl", request)
        return "jsonl", JsonArray(lines, request), lines
    head = lines.head(1 if recipe else 20)  # a model that predicts from a pipe must not wait for more rows
    if not any(line.strip() for line in head):
        raise ValueError("the file is empty" if len(head) < MAX_HEAD else f"the first {MAX_HEAD:,} lines are blank")
    format = "jsonl" if format == "json" else format or ("csv" if is_table else detect_format(name, head, request))
    _check_fit(format, request)
    return format, _OF_TEXT[format](lines, request), lines


def _open_binary(source: Source, name: str, request: Request, format: str) -> tuple[str, Format, Lines]:
    """Their modules are slow to import."""
    no_lines = Lines(iter(()), name)
    if format == "xlsx":
        from ._workbook import first_sheet

        return "csv", *first_sheet(source.whole(), name, request)
    if format == "npz":
        from ._npz import Npz

        return format, Npz(source.whole(), request), no_lines
    from ._arrow import Arrow

    return format, Arrow(source.whole(), format, name, request), no_lines


def _family(format: str) -> str:
    return format if format in ("libsvm", "vw") else "columns"


def _check_fit(format: str, request: Request) -> None:
    recipe: Recipe | None = request.recipe
    if recipe and _family(format) != _family(recipe.format):
        raise ValueError(f"the file is {format}, and the model learned from {recipe.format}")
    if request.names is not None and format not in ("csv", "xlsx"):
        raise ValueError(f"the file is {format}, and names are for CSV, TSV or .xlsx with no header")
    if format in ("libsvm", "fasttext") and (request.weight or request.keep):
        raise ValueError(f"{format} files have no column to weigh by or to keep")
    if format == "vw" and not {request.weight or "weight", *request.keep} <= {"weight", "tag"}:
        raise ValueError("the only columns of a vw file are weight and tag")
