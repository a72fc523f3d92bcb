"""What the routes take."""

import datetime
import re
from typing import Annotated, Any, Generic, NotRequired, Required, TypeVar

import pydantic
import pydantic_core
from pydantic import AfterValidator, ConfigDict, Field, PlainValidator, TypeAdapter
from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.

from .log import SECOND, Refused

MOST_ITEMS = 1000
LONGEST_LABEL = 1000
LONGEST_ID = 200
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
Body = TypeVar("Body")


def _example(x: Any) -> Any:
    if not (isinstance(x, str | dict) or (isinstance(x, list) and x and not isinstance(x[0], str))):
        raise ValueError("it must be a string, a record or a list of numbers")
    return x


def _label(label: Any) -> Any:
    if isinstance(label, str) and (not label.strip() or len(label) > LONGEST_LABEL):
        raise ValueError(f"a label must not be blank, or longer than {LONGEST_LABEL:,} characters")
    if not (isinstance(label, str) or (isinstance(label, int | float) and abs(label) < 2**63)):
        raise ValueError("a label must be a string, or a number within 64 bits")
    return label


def _labels(y: Any) -> Any:
    for label in y if isinstance(y, list | dict) else [y]:
        _label(label)
    return y


def _id(given: Any) -> str:
    text = str(given)
    if type(given) not in (str, int) or not 0 < len(text) <= LONGEST_ID or "\0" in text:
        raise ValueError(f"an id must be a whole number, or a string of 1 to {LONGEST_ID} characters with no NUL")
    return given


def _moment(given: Any) -> int:
    if type(given) in (int, float) and 0 <= given < 1e11:
        return round(given * SECOND)
    try:
        return (datetime.datetime.fromisoformat(given) - EPOCH) // datetime.timedelta(microseconds=1)
    except (TypeError, ValueError):
        raise ValueError("a time must be seconds since 1970, or have a zone, as in 2026-03-01T14:30:00Z") from None


Example = Annotated[Any, AfterValidator(_example)]
Label = Annotated[Any, AfterValidator(_label)]
Id = Annotated[Any, AfterValidator(_id)]
Moment = Annotated[int, PlainValidator(_moment)]
strictly = pydantic.with_config(ConfigDict(extra="forbid", strict=True))


@strictly
class Question(TypedDict, total=False):
    x: Required[Example]
    top_k: Annotated[int, Field(ge=1, le=MOST_ITEMS)] | None
    among: list[Label] | None
    precision: float | None
    explain: bool | None


@strictly
class Lesson(TypedDict):
    x: Example
    y: Annotated[Any, AfterValidator(_labels)]
    w: NotRequired[Annotated[float, Field(ge=0, le=1e12)] | None]
    id: NotRequired[Id | None]


@strictly
class Undo(TypedDict, total=False):
    ids: Annotated[list[Id], Field(min_length=1, max_length=100 * MOST_ITEMS)]
    since: Moment
    until: Moment


@strictly
class Rename(TypedDict):
    old: Label
    new: Label
    id: NotRequired[Id | None]


@strictly
class Merge(TypedDict):
    old: Label
    into: Label
    id: NotRequired[Id | None]


@strictly
class Remove(TypedDict):
    label: Label
    id: NotRequired[Id | None]


class Parser(Generic[Body]):
    def __init__(self, shape: type[Body]) -> None:
        self._validate = TypeAdapter(shape).validator.validate_python
        self._fields = ", ".join(shape.__annotations__)

    def one(self, data: bytes) -> Body:
        return self._checked(_parsed(data), "")

    def one_or_list(self, data: bytes) -> tuple[list[Body], bool]:
        """Also return whether it was a list."""
        parsed = _parsed(data)
        if not isinstance(parsed, list):
            return [self._checked(parsed, "")], False
        if len(parsed) > MOST_ITEMS:
            raise Refused(f"a list can have {MOST_ITEMS:,} items")
        return [self._checked(one, f"item {number}: ") for number, one in enumerate(parsed)], True

    def _checked(self, parsed: Any, where: str) -> Body:
        if not isinstance(parsed, dict):
            raise Refused(f"{where}the body must be a JSON object, whose fields are {self._fields}")
        try:
            return self._validate(parsed)
        except pydantic.ValidationError as error:
            fault = error.errors(include_input=False, include_url=False)[0]
        if fault["type"] == "extra_forbidden":
            raise Refused(f"{where}there is no field {fault['loc'][0]!r:.24}; the fields are {self._fields}")
        field = "".join(f"[{part}]" if isinstance(part, int) else part for part in fault["loc"])
        raise Refused(f"{where}{field}: {fault['msg'].removeprefix('Value error, ')}")


def _parsed(data: bytes) -> Any:
    try:
        return pydantic_core.from_json(data, allow_inf_nan=False)
    except ValueError as error:
        cause = str(error)
    if re.search("hex escape|surrogate", cause):
        cause += "; a lone surrogate is not text"
    elif re.search(rb"[:,[]\s*-?(NaN|Infinity)", data):
        cause += "; JSON has no NaN or Infinity, and null is a missing value"
    raise Refused(f"the body is not valid JSON: {cause}")


def as_iso(moment: int | None) -> str | None:
    if moment is None:
        return None
    return (EPOCH + datetime.timedelta(microseconds=moment)).isoformat(timespec="microseconds").replace("+00:00", "Z")
