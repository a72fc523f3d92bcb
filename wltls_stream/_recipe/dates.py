"""Parse dates as people write them. Patterns decide what is a date, because dateutil accepts almost anything."""

import datetime
import functools
import re
import warnings
from typing import Any

from .cells import fold, quote

DATE_ORDERS = ("dmy", "mdy")
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[a-z]{1,3}t|[-+]\d\d(?::?\d\d)?)){0,2}"
_THEN_TIME = rf"(?P<time>(?:,? |t)(?:at )?{_TIME})?"
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\.?"
)
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:\d\d){1,2}"
_YEAR_LAST = rf"(?P<a>\d\d?)(?P<mark>[/.-]) ?(?P<b>\d\d?)(?P=mark) ?(?P<year>{_YEAR}){_THEN_TIME}"
_WEEKDAY = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_YEAR_FIRST = rf"\d{{4}}([/.-])(?:\d\d?|{_MONTH})\1\d\d?"
# Hungarian, Korean and Croatian dates end in a dot.
_DOTTED = re.compile(r"^(\d{1,4})\. ?(\d\d?)\. ?(\d{1,4})\.?(?= |$)")
_EXCEL_EPOCH = datetime.datetime(1899, 12, 30)
_DAY_FIRST = rf"{_DAY}[ /-]?(?:of )?{_MONTH},?[ /-]?{_YEAR}"
_MONTH_FIRST = rf"{_MONTH}[ -]{_DAY},?[ -](?:{_TIME} \d{{4}}(?: [-+]\d{{4}})?|{_YEAR})"
_PLAIN = f"(?:{_WEEKDAY},? )?(?:{_YEAR_FIRST}|{_DAY_FIRST}|{_MONTH_FIRST}){_THEN_TIME}"


def _full_year(year: int) -> int:
    """Years of two digits are from 1969 to 2068, as in POSIX. dateutil's own range moves with the present year."""
    return year if year >= 100 else year + (1900 if year >= 69 else 2000)


@functools.cache
def _parser() -> Any:
    from dateutil import parser

    class FixedCentury(parser.parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if century_specified else _full_year(year)

    return parser.parser(FixedCentury())


@functools.lru_cache(maxsize=4096)
def _parse_candidates(text: str) -> dict[str, datetime.datetime]:
    text = re.sub(r"^(\d{4})年 ?(\d\d?)月 ?(\d\d?)日", r"\1-\2-\3", fold(text))
    text = _DOTTED.sub(r"\1.\2.\3", text)
    if match := re.fullmatch(_YEAR_LAST, text):
        a, mark, b, year, time = match.groups("")
        if len(year) == 2 and mark != "/" and len(a + b) < 4:  # A text such as 1.2.10 is a version number.
            return {}
        year = year if len(year) == 4 else str(_full_year(int(year)))
        text_by_order = {"dmy": f"{year}-{b}-{a}{time}", "mdy": f"{year}-{a}-{b}{time}"}
    else:
        text_by_order = dict.fromkeys(DATE_ORDERS, text) if re.fullmatch(_PLAIN, text) else {}
    candidates = {}
    for order, date_text in text_by_order.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                candidates[order] = _parser().parse(date_text.upper(), ignoretz=True)
        except (ValueError, OverflowError):
            continue
    if match and match["mark"] == "." and "dmy" in candidates:  # Where dates have dots, the day comes first.
        candidates.pop("mdy", None)
    return candidates


def date_candidates(text: str) -> dict[str, datetime.datetime]:
    """Return the date for each of `DATE_ORDERS` in which the text is valid, so nothing if it is not a date."""
    text = text.strip()
    if not 5 < len(text) < 60 or text.isalpha():
        return {}
    if text[4] == text[7:8] == "-":
        try:
            return dict.fromkeys(DATE_ORDERS, datetime.datetime.fromisoformat(text))
        except ValueError:
            pass
    return _parse_candidates(text) if any(map(str.isdecimal, text)) else {}


def is_date_serial(text: str) -> bool:
    """Whether this can be a date from 1954 to 2091 as Excel counts it, which it saves if a cell has lost its format."""
    return re.fullmatch(r"[2-6][0-9]{4}([.,][0-9]+)?", text.strip()) is not None


def describe_ambiguity(text: str) -> str:
    days = (f"{date.day} {date:%B}" for date in date_candidates(text).values())
    return f"the order of day and month is ambiguous: {quote(text)} can be {' or '.join(days)}"


class DateOrderError(ValueError):
    """The order of day and month is in doubt. The caller adds the advice, which differs between a file and a row."""


def to_date(text: str, order: str | None) -> datetime.datetime:
    """Parse a date. `order` settles the likes of 01/03/2026, which are an error without it."""
    candidates = date_candidates(text)
    if order in candidates:
        return candidates[order]
    if is_date_serial(text):
        return _EXCEL_EPOCH + datetime.timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if not candidates:
        try:
            return datetime.datetime.fromisoformat(text)
        except ValueError:
            raise ValueError(f"{quote(text)} is not a date such as 2026-03-01, 1 March 2026 or 01/03/2026") from None
    if len(set(candidates.values())) > 1:
        raise DateOrderError(describe_ambiguity(text))
    if order and "/" in text:  # A date in the other order means that earlier rows may have been misread.
        raise DateOrderError(f"{quote(text)} does not have the order {order} of day and month")
    return next(iter(candidates.values()))
