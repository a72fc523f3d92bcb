"""Detect a text file's format: by its suffix, or else by the model's own format, or else from its first lines."""

import re

from .._recipe import column_name, quote
from ._fasttext import LABEL, PREFIX
from ._format import ReadOptions
from ._libsvm import COUNTS_LINE

_SUFFIXES = {
    **dict.fromkeys(("csv", "tsv"), "csv"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "jsonl"),
    **dict.fromkeys(("svm", "libsvm"), "libsvm"),
    **{name: name for name in ("fasttext", "vw", "xlsx", "parquet")},
}
_UNREAD_SUFFIXES = {"yml": "YAML", "yaml": "YAML", "arff": "ARFF", "xml": "XML", "html": "HTML", "toml": "TOML"}
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")
_JSON = re.compile(r'\{\s*("|\}?$)')
_LIBSVM = re.compile(r"([^\s:]+\s+)?([^\s:]*\d,?\s+)*(qid:\S+\s+)?\d+:[-+.\d]")
_VOWPAL = re.compile(r"([-+]?[\d.][\d.,:]*\s[^|,;]*|'\S*\s*)?\|")


def format_by_suffix(file: str) -> str | None:
    stem, _, suffix = _COMPRESSED.sub("", file.lower()).rpartition(".")
    return _SUFFIXES.get(suffix) if stem else None


def _refuse_other_formats(file: str, first: list[str]) -> None:
    suffix = _COMPRESSED.sub("", file.lower()).rpartition(".")[2]
    is_arff = any(line.lower().startswith("@relation") for line in first)
    if name := "ARFF" if is_arff else _UNREAD_SUFFIXES.get(suffix):
        read = "CSV, TSV, Excel's .xlsx, JSON, JSON Lines, Parquet, Arrow, .npz, LIBSVM, fastText and Vowpal Wabbit"
        raise ValueError(f"{name} is not read; the formats that are: {read}")


def detect_format(file: str, head: list[str], options: ReadOptions) -> str:
    lines = [text for line in head if (text := line.strip()[:10_000]) and not text.startswith(("#", "//"))]
    _refuse_other_formats(file, lines[:1])
    first, model_format = lines[0] if lines else "", options.recipe and options.recipe.format
    names = [column_name(cell.strip(' "')) for cell in re.split("[\t,;|]", first)]
    is_json = _JSON.match(first) is not None
    is_labelled_text = first.startswith(PREFIX) and names[0] not in (PREFIX, options.label)
    by_suffix = format_by_suffix(file)
    # A JSON object or a fastText line cannot be a CSV header, so it overrides that suffix.
    if by_suffix and not (by_suffix == "csv" and (is_json or is_labelled_text)):
        return by_suffix
    if model_format == "fasttext" and not options.labels:
        return _detect_for_fasttext_model(first, names, options)
    if is_json:
        return "jsonl"
    if model_format in ("libsvm", "vw"):
        return str(model_format)
    if is_labelled_text:
        return "fasttext"
    names_the_columns = options.recipe and set(names).issuperset(options.recipe.used) and model_format != "fasttext"
    if options.label in names or names_the_columns:
        return "csv"
    if model_format == "fasttext" or any(LABEL.search(line) for line in lines[:20]):
        return "fasttext"
    if not model_format and _VOWPAL.match(first):
        return "vw"
    with_features = next((line for line in lines if len(line.split()) > 1), "")  # A row can be only a label.
    return "libsvm" if COUNTS_LINE.fullmatch(first) or _LIBSVM.match(with_features) else "csv"


def _detect_for_fasttext_model(first: str, names: list[str], options: ReadOptions) -> str:
    """Lines to predict have no __label__ and can hold anything, so assume fastText unless a `text` column shows."""
    if _JSON.match(first) and re.search(r'(?i)"text"\s*:', first):
        return "jsonl"
    if {options.label, "text"} <= set(names) or options.keep:
        return "csv"
    if "text" in names:
        options.note(f"the first line, {quote(first)}, was read as a text; if it is a header, give --format csv")
    return "fasttext"
