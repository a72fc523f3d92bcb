"""Parse numbers and prices as people write them."""

import re
from math import isfinite
from typing import Any

from .cells import fold, quote, to_text

MAX_LENGTH = 400  # Longer texts are never numbers. This fits any float and bounds the time that the patterns take.
EXCEL_ERRORS = frozenset({"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})  # As saved in CSV.
_MISSING_MARKERS = {"", "-", "?", "na", "n/a", "nan", "null", "none", "\\n", *map(str.lower, EXCEL_ERRORS)}
_PLAIN = r"(?:\d+(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?"
_GROUPED = r"[1-9]\d{{0,2}}(?:(?:{group}\d\d)*|(?:{group}\d{{3}})*){group}\d{{3}}(?:{mark}\d*)?"
_PATTERN_BY_DECIMAL_MARK = {
    mark: re.compile(f"[-+]?(?:{_PLAIN}|{_GROUPED})".format(mark=f"[{mark}]", group=f"[{group} ']"))
    for mark, group in (".,", ",.")
}

_CURRENCY = (
    r"(?:us|au|ca|nz|hk|[acr])?\$|[£¥€₹₩₽₺₪₫₴₱฿]|usd|eur|gbp|jpy|chf|cad|aud|cny|inr|sek|nok|dkk|pln|kr\.?|zł|kč"
)
_PRICE = re.compile(rf"([-+(]?) ?(?:(?:{_CURRENCY}) ?(.+)|(.+?) ?(?:{_CURRENCY})([-)]?))")
_CURRENCY_WITH_DECIMAL_POINT = re.compile(r"\W{0,2}[$£¥₹]")


def _without_currency(text: str) -> str:
    """Fold the text, and drop a currency's sign or code."""
    text = fold(text).replace("\u2212", "-").replace("\u2019", "'")
    return "".join(price.groups("")) if len(text) < MAX_LENGTH and (price := _PRICE.fullmatch(text)) else text


def is_price(text: str) -> bool:
    return len(text) < MAX_LENGTH and _PRICE.fullmatch(fold(text)) is not None


def may_group_by_dots(text: str) -> bool:
    """Whether this is a price such as 15.000 €, whose dot more likely groups thousands than starts decimals."""
    return "." in text and is_price(text) and not re.search("[$£¥₹]|usd|gbp|[ac][au]d|cny|jpy|inr", fold(text))


def number_candidates(text: str) -> dict[str, float]:
    """Return the value of `text` for each decimal mark with which it is a valid number."""
    text = _without_currency(text)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    return {
        mark: float(re.sub(f"[^-+e\\d{mark}]", "", text).replace(",", "."))
        for mark, pattern in _PATTERN_BY_DECIMAL_MARK.items()
        if len(text) < MAX_LENGTH and pattern.fullmatch(text)
    }


def is_missing_marker(text: str) -> bool:
    return (folded := fold(text)) in _MISSING_MARKERS or (len(folded) < 6 and _without_currency(folded) == "-")


def to_number(value: Any, decimal: str | None) -> float | None:
    """Return a finite number, or None for a missing one. `decimal` only settles the likes of 1,234 and 1.234."""
    if not isinstance(value, str):
        value, decimal = to_text(int(value) if isinstance(value, bool) else value), "."
    if decimal != "," and "_" not in value:
        try:
            if isfinite(number := float(value)):
                return number
        except ValueError:
            pass
    if is_missing_marker(value):
        return None
    candidates = number_candidates(value)
    if len(set(candidates.values())) > 1:
        if decimal is None and "," in value and not _CURRENCY_WITH_DECIMAL_POINT.match(value):
            raise ValueError(f"{quote(value)} can be {candidates['.']:g} or {candidates[',']:g}; set the decimal mark")
        return candidates[decimal or "."]
    for number in candidates.values():
        if isfinite(number):
            return number
    raise ValueError(f"{quote(value)} is not a finite number")
