"""The schemas of the routes' responses, for /openapi.json."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict


class Error(TypedDict):
    detail: str
    ids: NotRequired[list[str | int]]
    choice: NotRequired[dict[str, Any]]


class Prediction(TypedDict):
    label: Any
    labels: list[Any]
    probabilities: list[float]
    explanation: NotRequired[list[dict[str, Any]]]
    ignored_columns: NotRequired[list[str]]
    review: NotRequired[Literal["queued", "audit", "known", "full", "unavailable"] | None]


class Receipt(TypedDict):
    id: str | int
    duplicate: bool
    time: str | None


class FeedbackReceipt(Receipt, total=False):
    new_classes: list[Any]
    ignored_columns: list[str]


class CalibrationReceipt(Receipt, total=False):
    precision: float
    threshold: float | None
    coverage: float | None


class Undone(TypedDict):
    undone: int | None
    lapsed: list[str] | None
    out_of_reach: NotRequired[int]


class Class(TypedDict):
    label: Any
    examples: NotRequired[int]
    precision: NotRequired[float | None]
    recall: NotRequired[float | None]


class ModelInfo(TypedDict):
    tags: bool
    retention: float | None
    none_label: str | None
    input: dict[str, Any]


class Health(TypedDict):
    status: Literal["ok", "not learning"]
    position: int


class Decision(TypedDict):
    id: str
    label: Any
    time: str


class Decisions(TypedDict):
    decisions: list[Decision]
    next: int


class Status(TypedDict):
    status: Literal["waiting", "decided", "unknown"]
    id: NotRequired[str]
    label: NotRequired[Any]
    time: NotRequired[str]


class Suggestion(TypedDict):
    label: str
    probability: float
    chosen: bool
    reasons: list[dict[str, Any]]


class Question(TypedDict):
    id: str
    time: str
    audit: bool
    x: Any
    suggestions: list[Suggestion]
    file: NotRequired[str]
    row: NotRequired[int]
    cells: NotRequired[list[list[str]]]


class NextQuestion(TypedDict):
    waiting: int
    tags: bool
    question: Question | None


class DecisionReceipt(TypedDict):
    id: str
    time: str | None


class FoundClasses(TypedDict):
    total: int
    page_size: int
    classes: list[Class]


class Summary(TypedDict):
    waiting: int
    max_queue: int
    automated: float | None
    precision: float
    audits: int
    audited_precision: float | None
    classes: int
    examples: int


class File(TypedDict):
    file: str
    name: str
    rows: int
    waiting: int
    columns: list[str]
    notes: list[str]
    time: NotRequired[str]
