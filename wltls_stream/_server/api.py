"""The table of all routes, from which requests are dispatched and /openapi.json is made."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any, NamedTuple

from . import response_schemas as out
from . import schemas as s
from .messages import Request
from .metrics import Metrics
from .openapi import document
from .review import schemas as rs
from .review.page import STATIC, redirect, static_file
from .review.routes import ReviewRoutes
from .routes import Routes

BYTES = "application/octet-stream"


class Route(NamedTuple):
    method: str
    path: str
    handler: Callable[[Request], Awaitable[Any]]
    summary: str | None  # A route without one is not published.
    takes: Any = None  # The schema of a JSON body, or else of the query.
    gives: Any = None  # The schema of a JSON answer, or the media type of another.
    body_type: str = "application/json"
    is_public: bool = False  # Whether it needs no token.


Get, Post = partial(Route, "GET"), partial(Route, "POST")


def _one_or_list(schema: Any) -> Any:
    return schema | list[schema]


def all_routes(routes: Routes, metrics: Metrics) -> list[Route]:
    describe = cache(lambda: document(table))

    async def openapi(_: Request) -> Any:
        return describe()

    table: list[Route] = [
        *_model_routes(routes),
        *_review_routes(routes.review),
        Get("/health", routes.health, "Whether the server learns", gives=out.Health, is_public=True),
        Get("/metrics", metrics.scrape, "Metrics for Prometheus", gives="text/plain"),
        Get("/openapi.json", openapi, "This document", gives=dict[str, Any], is_public=True),
    ]
    return table


def _model_routes(routes: Routes) -> list[Route]:
    learn, reject = partial(routes.feedback, "learn"), partial(routes.feedback, "reject")
    rename, merge, remove = (partial(routes.edit_class, kind) for kind in ("rename", "merge", "remove"))
    receipts = _one_or_list(out.FeedbackReceipt)
    return [
        Post("/predict", routes.predict, "Predict", _one_or_list(s.PredictRequest), _one_or_list(out.Prediction)),
        Post("/learn", learn, "Learn labelled examples", _one_or_list(s.LearnRequest), receipts),
        Post("/reject", reject, "Learn that no class fits, or not this one", _one_or_list(s.RejectRequest), receipts),
        Post("/calibrate", routes.calibrate, "Set the threshold anew", s.CalibrateRequest, out.CalibrationReceipt),
        Post("/undo", routes.undo, "Undo and erase changes, by ids, subject or time", s.UndoRequest, out.Undone),
        Get("/export", routes.export, "Stream the retained examples", s.ExportQuery, "application/jsonl"),
        Get("/classes", routes.classes, "List the classes with their figures", gives=list[out.Class]),
        Post("/classes/rename", rename, "Give a class another label", s.RenameRequest, out.Receipt),
        Post("/classes/merge", merge, "Merge one class into another", s.MergeRequest, out.Receipt),
        Post("/classes/remove", remove, "Remove a class", s.RemoveRequest, out.Receipt),
        Get("/model", routes.model, "What kind of model it is, and what input it takes", gives=out.ModelInfo),
        Get("/stats", routes.stats, "The model's figures", gives=dict[str, float | None]),
    ]


def _review_routes(review: ReviewRoutes) -> list[Route]:
    uploads, assets = review.uploads, [one.name for one in STATIC.iterdir() if one.name != "index.html"]
    return [
        Get("/review", partial(static_file, "index.html"), "The review page", gives="text/html", is_public=True),
        Get("/", partial(redirect, b"review"), None, is_public=True),
        Get("/review/", partial(redirect, b"../review"), None, is_public=True),
        *(Get(f"/review/{name}", partial(static_file, name), None, is_public=True) for name in assets),
        Get("/review/decisions", review.decisions, "The decisions after a position", rs.DecisionsQuery, out.Decisions),
        Get("/review/status", review.status, "What has become of one question", rs.StatusQuery, out.Status),
        Post("/review/next", review.next, "Take a question, with fresh suggestions", rs.NextRequest, out.NextQuestion),
        Post("/review/decide", review.decide, "Give a question its label", rs.DecideRequest, out.DecisionReceipt),
        Post("/review/undo", review.undo_decision, "Undo a decision", rs.UndoDecisionRequest, out.Undone),
        Get("/review/classes", review.classes, "Search the classes", rs.ClassesQuery, out.FoundClasses),
        Get("/review/summary", review.summary, "The automated share and its audited precision", gives=out.Summary),
        Get("/review/files", uploads.files, "List the uploaded files", gives=list[out.File]),
        Post("/review/upload", uploads.upload, "Upload a CSV or Excel file", rs.UploadQuery, out.File, BYTES),
        Get("/review/download", uploads.download, "Download a file with its labels", rs.FileRequest, BYTES),
        Post("/review/remove", uploads.remove, "Erase an uploaded file", rs.FileRequest, dict[str, str]),
    ]
