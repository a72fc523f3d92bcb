"""Cells and column names as text."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, Literal

Features = dict[Any, float]


def normalize(form: Literal["NFC", "NFKC"], text: str) -> str:
    """`unicodedata.normalize`, with long runs of combining marks sorted first, since its own sort is quadratic."""
    if len(text) > 1000:
        parts = {c: unicodedata.normalize(form[:-1] + "D", c) for c in set(text)}  # type: ignore[arg-type]
        if marks := "".join(c for c in parts if all(map(unicodedata.combining, parts[c]))):
            pieces = re.split(f"([{marks}]{{32,}})", text)
            runs = ("".join(map(parts.__getitem__, run)) for run in pieces[1::2])
            pieces[1::2] = ["".join(sorted(run, key=unicodedata.combining)) for run in runs]
            text = "".join(pieces)
    return unicodedata.normalize(form, text)


def clean_label(text: str) -> str | None:
    """Strip a label and normalise its accents to NFC. An empty one is None."""
    return (text if text.isascii() else normalize("NFC", text)).strip() or None


def quote(value: object) -> str:
    """Quote a user's value for a message: short, and with control characters escaped."""
    return repr(value[:60]) + "..." * (len(value) > 60) if isinstance(value, str) else repr(value)[:80]


def fold(text: str) -> str:
    """Normalise letter case, spacing and Unicode form, so that texts that differ only in those compare equal."""
    if not text.isascii():
        text = normalize("NFKC", text.encode(errors="replace").decode())
    return " ".join(text.casefold().split())


@lru_cache(maxsize=8192)
def column_name(name: str) -> str:
    """Fold a name until it stops changing, because a saved name must equal itself when it is folded again."""
    while (folded := fold(name)) != name:
        name = folded
    return name


def to_text(value: Any) -> str:
    """Return a Python value as a file would spell it, and a missing one as an empty cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | set | dict | bytes) or getattr(value, "ndim", 0) > 0:
        raise ValueError(f"expected one text or number, not a {type(value).__name__}")
    text = str(value)
    # Data frames turn whole numbers into floats as soon as one is missing.
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")
