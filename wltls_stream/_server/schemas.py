"""The schemas of request bodies, and a parser whose errors name the faulty field without quoting its value."""

import datetime
import re
import urllib.parse
from collections.abc import Callable
from typing import Annotated, Any, Generic, NotRequired, Required, TypeVar

import pydantic
import pydantic_core
from pydantic import ConfigDict, Field, PlainValidator, TypeAdapter, WithJsonSchema
from typing_extensions import TypedDict  # Before Python 3.12, pydantic rejects typing.TypedDict.

from .._estimator.feedback import MIN_CHECK_RATE
from .log import SECOND, Refused

MAX_ITEMS = 1000
MAX_LABEL_LENGTH = 1000
MAX_ID_LENGTH = 200
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
Body = TypeVar("Body")


def _check_example(x: Any) -> Any:
    if not (isinstance(x, str | dict) or (isinstance(x, list) and x and not isinstance(x[0], str))):
        raise ValueError("it must be a string, a record or a list of numbers")
    return x


def _check_label(label: Any) -> Any:
    if isinstance(label, str) and (not label.strip() or len(label) > MAX_LABEL_LENGTH):
        raise ValueError(f"a label must not be blank, or longer than {MAX_LABEL_LENGTH:,} characters")
    if not (isinstance(label, str) or (isinstance(label, int | float) and abs(label) < 2**63)):
        raise ValueError("a label must be a string, or a number within 64 bits")
    return label


def _check_labels(y: Any) -> Any:
    for label in y if isinstance(y, list | dict) else [y]:
        _check_label(label)
    return y


def _parse_served(served: Any) -> list[list[Any]]:
    """Convert an answer of /predict, or an object from labels to probabilities, to pairs of both."""
    match served:
        case {"labels": list(labels), "probabilities": list(probabilities)} if len(labels) == len(probabilities):
            pass
        case dict():
            labels, probabilities = list(served), list(served.values())
        case _:
            labels, probabilities = [None], [None]
    if not all(type(probability) in (int, float) and 0 <= probability <= 1 for probability in probabilities):
        raise ValueError("it must be an answer of /predict, or an object from labels to probabilities from 0 to 1")
    return [[_check_label(label), probability] for label, probability in zip(labels, probabilities, strict=True)]


def _check_id(value: Any) -> Any:
    text = str(value)
    if type(value) not in (str, int) or not 0 < len(text) <= MAX_ID_LENGTH or "\0" in text:
        raise ValueError(f"it must be a whole number, or a string of 1 to {MAX_ID_LENGTH} characters with no NUL")
    return value


def _parse_time(value: Any) -> int:
    """Convert seconds since 1970, or an ISO 8601 time with a zone, to the log's microseconds."""
    if type(value) in (int, float) and 0 <= value < 1e11:
        return round(value * SECOND)
    try:
        return (datetime.datetime.fromisoformat(value) - EPOCH) // datetime.timedelta(microseconds=1)
    except (TypeError, ValueError):
        raise ValueError("a time must be seconds since 1970, or have a zone, as in 2026-03-01T14:30:00Z") from None


def _checked(check: Callable[[Any], Any], *types: str) -> tuple[Any, Any]:
    """Return a field's validator, and the JSON types that /openapi.json shows for it."""
    return PlainValidator(check), WithJsonSchema({"type": list(types)})


Example = Annotated[Any, *_checked(_check_example, "string", "object", "array")]
Label = Annotated[Any, *_checked(_check_label, "string", "number", "boolean")]
Labels = Annotated[Any, *_checked(_check_labels, "string", "number", "boolean", "array", "object")]
Id = Annotated[Any, *_checked(_check_id, "string", "integer")]
Subject = Annotated[str, *_checked(lambda subject: str(_check_id(subject)), "string", "integer")]
Time = Annotated[int, *_checked(_parse_time, "string", "number")]
Weight = Annotated[float, Field(ge=0, le=1e12)]
Served = Annotated[Any, *_checked(_parse_served, "object")]
CheckRate = Annotated[float, Field(ge=MIN_CHECK_RATE, le=1)]
strict = pydantic.with_config(ConfigDict(extra="forbid", strict=True))


@strict
class PredictRequest(TypedDict, total=False):
    x: Required[Example]
    top_k: Annotated[int, Field(ge=1, le=MAX_ITEMS)] | None
    among: list[Label] | None
    precision: float | None
    explain: bool | None
    id: Id | None
    review: bool | None
    subject: Subject | None


@strict
class LearnRequest(TypedDict, total=False):
    x: Required[Example]
    y: Required[Labels]
    w: Weight | None
    id: Id | None
    served: Served | None
    check_rate: CheckRate | None
    subject: Subject | None
    replace: bool | None


@strict
class RejectRequest(TypedDict, total=False):
    x: Required[Example]
    answer: Label | None
    w: Weight | None
    id: Id | None
    served: Served | None
    check_rate: CheckRate | None
    subject: Subject | None
    replace: bool | None


@strict
class HeldOutExample(TypedDict):
    x: Example
    y: Labels | None
    subject: NotRequired[Subject | None]


@strict
class CalibrateRequest(TypedDict):
    examples: list[HeldOutExample]
    id: NotRequired[Id | None]


@strict
class UndoRequest(TypedDict, total=False):
    ids: Annotated[list[Id], Field(min_length=1, max_length=100 * MAX_ITEMS)]
    subject: Subject
    since: Time
    until: Time


@strict
class RenameRequest(TypedDict):
    old: Label
    new: Label
    id: NotRequired[Id | None]


@strict
class MergeRequest(TypedDict):
    old: Label
    into: Label
    id: NotRequired[Id | None]


@strict
class RemoveRequest(TypedDict):
    label: Label
    id: NotRequired[Id | None]


@strict
class ExportQuery(TypedDict, total=False):
    none: Label


class Parser(Generic[Body]):
    def __init__(self, schema: type[Body]) -> None:
        self._validate = TypeAdapter(schema).validator.validate_python
        self._fields = ", ".join(schema.__annotations__)

    def parse(self, data: bytes) -> Body:
        return self._validated(_parse_json(data), "")

    def parse_query(self, query: bytes) -> Body:
        return self._validated(dict(urllib.parse.parse_qsl(query.decode("latin-1"))), "", strict=False)

    def parse_one_or_list(self, data: bytes) -> tuple[list[Body], bool]:
        """Parse one body or a list of them. Return the bodies, and whether they came as a list."""
        parsed = _parse_json(data)
        if not isinstance(parsed, list):
            return [self._validated(parsed, "")], False
        if len(parsed) > MAX_ITEMS:
            raise Refused(f"a list can have {MAX_ITEMS:,} items")
        return [self._validated(item, f"item {index}: ") for index, item in enumerate(parsed)], True

    def _validated(self, parsed: Any, prefix: str, strict: bool | None = None) -> Body:
        if not isinstance(parsed, dict):
            raise Refused(f"{prefix}the body must be a JSON object, whose fields are {self._fields}")
        try:
            return self._validate(parsed, strict=strict)
        except pydantic.ValidationError as error:
            fault = error.errors(include_input=False, include_url=False)[0]
        if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
            raise Refused(f"{prefix}there is no field {fault['loc'][0]!r:.24}; the fields are {self._fields}")
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part:.24}" for part in fault["loc"])[1:]
        raise Refused(f"{prefix}{field}: {fault['msg'].removeprefix('Value error, ')}")


def _parse_json(data: bytes) -> Any:
    try:
        return pydantic_core.from_json(data, allow_inf_nan=False)
    except ValueError as error:
        cause = str(error)
    if re.search("hex escape|surrogate", cause):
        cause += "; a lone surrogate is not text"
    elif re.search(rb"[:,[]\s*-?(NaN|Infinity)", data):
        cause += "; JSON has no NaN or Infinity, and null is a missing value"
    raise Refused(f"the body is not valid JSON: {cause}")


def format_time(time: int | None) -> str | None:
    if time is None:
        return None
    return (EPOCH + datetime.timedelta(microseconds=time)).isoformat(timespec="microseconds").replace("+00:00", "Z")
