"""Tell a text file's format: by its suffix, or else by the model's own format, or else from its first lines."""

import re

from .._recipe import column_name, show
from ._fasttext import LABEL, PREFIX
from ._format import Request
from ._libsvm import COUNTS_LINE

_SUFFIXES = {
    **dict.fromkeys(("csv", "tsv"), "csv"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "jsonl"),
    **dict.fromkeys(("svm", "libsvm"), "libsvm"),
    **{name: name for name in ("fasttext", "vw", "xlsx", "parquet")},
}
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")
_JSON = re.compile(r'\{\s*("|\}?$)')
_LIBSVM = re.compile(r"([^\s:]+\s+)?([^\s:]*\d,?\s+)*(qid:\S+\s+)?\d+:[-+.\d]")
_VOWPAL = re.compile(r"([-+]?[\d.][\d.,:]*\s[^|,;]*|'\S*\s*)?\|")


def format_by_suffix(file: str) -> str | None:
    stem, _, suffix = _COMPRESSED.sub("", file.lower()).rpartition(".")
    return _SUFFIXES.get(suffix) if stem else None


def detect_format(file: str, head: list[str], request: Request) -> str:
    lines = [text for line in head if (text := line.strip()[:10_000]) and not text.startswith(("#", "//"))]
    first, own = lines[0] if lines else "", request.recipe and request.recipe.format
    names = [column_name(cell.strip(' "')) for cell in re.split("[\t,;|]", first)]
    is_json = _JSON.match(first) is not None
    is_labelled_text = first.startswith(PREFIX) and names[0] not in (PREFIX, request.label)
    by_suffix = format_by_suffix(file)
    # Neither kind of line can be a header.
    if by_suffix and not (by_suffix == "csv" and (is_json or is_labelled_text)):
        return by_suffix
    if own == "fasttext" and not request.labels:
        return _for_a_model_of_lines(first, names, request)
    if is_json:
        return "jsonl"
    if own in ("libsvm", "vw"):
        return str(own)
    if is_labelled_text:
        return "fasttext"
    if request.label in names or (request.recipe and set(names).issuperset(request.recipe.used) and own != "fasttext"):
        return "csv"
    if own == "fasttext" or any(LABEL.search(line) for line in lines[:20]):
        return "fasttext"
    if not own and _VOWPAL.match(first):
        return "vw"
    featured = next((line for line in lines if len(line.split()) > 1), "")  # a row can be a label alone
    return "libsvm" if COUNTS_LINE.fullmatch(first) or _LIBSVM.match(featured) else "csv"


def _for_a_model_of_lines(first: str, names: list[str], request: Request) -> str:
    """Lines to predict have no __label__ to show that they are fastText's, and can say anything."""
    if _JSON.match(first) and re.search(r'(?i)"text"\s*:', first):
        return "jsonl"
    if {request.label, "text"} <= set(names) or request.keep:
        return "csv"
    if "text" in names:
        request.note(f"the first line, {show(first)}, was read as a text; if it is a header, give --format csv")
    return "fasttext"
