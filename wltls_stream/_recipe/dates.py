"""Dates as people spell them. The patterns say what is a whole date, since dateutil takes almost anything."""

import datetime
import functools
import re
import warnings

from .cells import fold, show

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
_DAY_FIRST = rf"{_DAY}[ /-]?(?:of )?{_MONTH},?[ /-]?{_YEAR}"
_MONTH_FIRST = rf"{_MONTH}[ -]{_DAY},?[ -](?:{_TIME} \d{{4}}(?: [-+]\d{{4}})?|{_YEAR})"
_PLAIN = f"(?:{_WEEKDAY},? )?(?:{_YEAR_FIRST}|{_DAY_FIRST}|{_MONTH_FIRST}){_THEN_TIME}"


@functools.lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, datetime.datetime]:
    from dateutil import parser

    text = re.sub(r"^(\d{4})年 ?(\d\d?)月 ?(\d\d?)日", r"\1-\2-\3", fold(text))
    if found := re.fullmatch(_YEAR_LAST, text):
        a, mark, b, year, time = found.groups("")
        if len(year) == 2 and mark != "/" and len(a + b) < 4:  # 1.2.10 is a version.
            return {}
        year = year if len(year) == 4 else ("19" if year >= "69" else "20") + year
        spellings = {"dmy": f"{year}-{b}-{a}{time}", "mdy": f"{year}-{a}-{b}{time}"}
    else:
        spellings = dict.fromkeys(DATE_ORDERS, text) if re.fullmatch(_PLAIN, text) else {}
    readings = {}
    for order, spelling in spellings.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                readings[order] = parser.parse(spelling.upper(), ignoretz=True)
        except (ValueError, OverflowError):
            continue
    if found and found["mark"] == "." and "dmy" in readings:  # Where dates have dots, the day comes first.
        readings.pop("mdy", None)
    return readings


def date_readings(text: str) -> dict[str, datetime.datetime]:
    """Return the date under each order of day and month that it can be read in."""
    text = text.strip()
    if not 5 < len(text) < 60 or text.isalpha():
        return {}
    if text[4] == text[7:8] == "-":
        try:
            return dict.fromkeys(DATE_ORDERS, datetime.datetime.fromisoformat(text))
        except ValueError:
            pass
    return _readings(text) if any(map(str.isdecimal, text)) else {}


def doubt_about(text: str) -> str:
    days = (f"{date.day} {date:%B}" for date in date_readings(text).values())
    return f"the order of day and month is ambiguous: {show(text)} can be {' or '.join(days)}"


def to_date(text: str, order: str | None) -> datetime.datetime:
    readings = date_readings(text)
    if order in readings:
        return readings[order]
    if not readings:
        try:
            return datetime.datetime.fromisoformat(text)
        except ValueError:
            raise ValueError(f"{show(text)} is not a date such as 2026-03-01, 1 March 2026 or 01/03/2026") from None
    if len(set(readings.values())) > 1:
        raise ValueError(f"{doubt_about(text)}; give --date-order dmy or mdy")
    if order and "/" in text:  # The rows before it may have been misread.
        raise ValueError(f"{show(text)} does not have the order {order} of day and month; give --date-order")
    return next(iter(readings.values()))
