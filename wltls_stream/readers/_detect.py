"""Tell a file's format from its name and first lines."""

import re

from .._recipe import Recipe, column_name
from ._fasttext import LABEL, PREFIX
from ._libsvm import COUNTS_LINE

_EXTENSIONS = {"csv": "csv", "tsv": "csv", "jsonl": "jsonl", "ndjson": "jsonl", "svm": "libsvm", "libsvm": "libsvm"}
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")
_JSON = re.compile(r'(\[\s*)?\{\s*("|\}?$)|\[$')
_LIBSVM = re.compile(r"([^\s:]+\s+)?([^\s:]*\d,?\s+)*(qid:\S+\s+)?\d+:[-+.\d]")


def detect_format(file: str, head: list[str], label: str, recipe: Recipe | None) -> str:
    lines = [text for line in head if (text := line.strip()[:10_000]) and not text.startswith(("#", "//"))]
    first = lines[0] if lines else ""
    if _JSON.match(first):
        return "jsonl"
    if first.startswith(PREFIX):
        return "fasttext"
    if by_name := _EXTENSIONS.get(_COMPRESSED.sub("", file.lower()).rpartition(".")[2]):
        return by_name
    if recipe and recipe.format == "libsvm":
        return "libsvm"
    names = {column_name(cell.strip(' "')) for cell in re.split("[\t,;|]", first)}
    if label in names or (recipe and names.issuperset(recipe.used)):
        return "csv"
    # Lines to predict have no __label__ to show that they are fastText's.
    if (recipe and recipe.format == "fasttext") or any(LABEL.search(line) for line in lines[:20]):
        return "fasttext"
    featured = next((line for line in lines if len(line.split()) > 1), "")  # a row can be a label alone
    return "libsvm" if COUNTS_LINE.fullmatch(first) or _LIBSVM.match(featured) else "csv"
