"""The schemas of the review routes' bodies and queries."""

from typing import Annotated, Literal, NotRequired, Required

from pydantic import Field
from typing_extensions import TypedDict

from ..schemas import MAX_ID_LENGTH, MAX_LABEL_LENGTH, Id, Labels, Time, strict

Position = Annotated[int, Field(ge=0, lt=2**53)]
ShortText = Annotated[str, Field(max_length=MAX_ID_LENGTH)]


@strict
class NextRequest(TypedDict, total=False):
    reviewer: Required[ShortText]
    skipped: list[Id]
    id: Id | None
    file: ShortText | None


@strict
class DecideRequest(TypedDict):
    id: Id
    label: Labels | None
    allow_new: NotRequired[bool]


@strict
class UndoDecisionRequest(TypedDict):
    id: Id
    time: Time


@strict
class DecisionsQuery(TypedDict, total=False):
    after: Position


@strict
class StatusQuery(TypedDict):
    id: Id


@strict
class ClassesQuery(TypedDict, total=False):
    search: Annotated[str, Field(max_length=MAX_LABEL_LENGTH)]
    order: Literal["match", "label", "examples", "precision", "recall"]
    offset: Position


@strict
class UploadQuery(TypedDict, total=False):
    name: Required[ShortText]
    # A new model reads only these columns. They are given by their positions from 0, as in "1,3".
    columns: Annotated[str, Field(pattern=r"^[0-9]{1,5}(,[0-9]{1,5})*$")]
    date_order: Literal["dmy", "mdy"]
    decimal: Literal[".", ","]


@strict
class FileRequest(TypedDict):
    file: ShortText
