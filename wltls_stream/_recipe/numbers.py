"""Numbers as people spell them."""

import re
from math import isfinite
from typing import Any

from .cells import fold, show, to_text

_NO_NUMBER = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_PLAIN = r"(?:\d+(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?"
_GROUPED = r"[1-9]\d{{0,2}}(?:(?:{group}\d\d)*|(?:{group}\d{{3}})*){group}\d{{3}}(?:{mark}\d*)?"
_SPELLINGS = {
    mark: re.compile(f"[-+]?(?:{_PLAIN}|{_GROUPED})".format(mark=f"[{mark}]", group=f"[{group} ']"))
    for mark, group in (".,", ",.")
}

_CURRENCY = (
    r"(?:us|au|ca|nz|hk|[acr])?\$|[£¥€₹₩₽₺₪₫₴₱฿]|usd|eur|gbp|jpy|chf|cad|aud|cny|inr|sek|nok|dkk|pln|kr\.?|zł|kč"
)
_PRICE = re.compile(rf"([-+(]?) ?(?:(?:{_CURRENCY}) ?(.+)|(.+?) ?(?:{_CURRENCY})([-)]?))")
_HAS_DECIMAL_POINT = re.compile(r"\W{0,2}[$£¥₹]")


def _amount(text: str) -> str:
    """Fold the text, and drop a currency's sign or code."""
    text = fold(text).replace("\u2212", "-").replace("\u2019", "'")
    return "".join(price.groups("")) if len(text) < 400 and (price := _PRICE.fullmatch(text)) else text


def is_price(text: str) -> bool:
    return len(text) < 400 and _PRICE.fullmatch(fold(text)) is not None


def may_group_by_dots(text: str) -> bool:
    """15.000 € is more often thousands than a price with three decimals."""
    return "." in text and is_price(text) and not re.search("[$£¥₹]|usd|gbp|[ac][au]d|cny|jpy|inr", fold(text))


def number_readings(text: str) -> dict[str, float]:
    """Return the value of `text` under each decimal mark that it can be read with."""
    text = _amount(text)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    return {
        mark: float(re.sub(f"[^-+e\\d{mark}]", "", text).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if len(text) < 400 and spelling.fullmatch(text)
    }


def means_no_number(text: str) -> bool:
    return (folded := fold(text)) in _NO_NUMBER or (len(folded) < 6 and _amount(folded) == "-")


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
    if means_no_number(value):
        return None
    readings = number_readings(value)
    if len(set(readings.values())) > 1:
        if decimal is None and "," in value and not _HAS_DECIMAL_POINT.match(value):
            raise ValueError(f"{show(value)} can be {readings['.']:g} or {readings[',']:g}; set the decimal mark")
        return readings[decimal or "."]
    for number in readings.values():
        if isfinite(number):
            return number
    raise ValueError(f"{show(value)} is not a finite number")
