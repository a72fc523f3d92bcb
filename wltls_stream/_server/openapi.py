"""Describe the routes as OpenAPI 3.1."""

from __future__ import annotations

import importlib.metadata
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from .response_schemas import Error

if TYPE_CHECKING:
    from .api import Route

JSON = "application/json"
ERRORS = {
    "409": "The id is that of a different change, or a question has been decided",
    "422": "Bad input, of which nothing was learned",
    "4XX": "No access, or a body that is too large or of the wrong type",
    "503": "The log fails, and nothing was changed",
    "504": "The change may have been made; send it again with the same ids",
}


def document(routes: list[Route]) -> dict[str, Any]:
    components: dict[str, Any] = {}

    def schema_of(kind: Any) -> dict[str, Any]:
        schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
        components.update(schema.pop("$defs", {}))
        return schema

    def content_of(kind: Any) -> dict[str, Any]:
        return {kind: {}} if isinstance(kind, str) else {JSON: {"schema": schema_of(kind)}}

    components["Error"] = schema_of(Error)
    error = {JSON: {"schema": {"$ref": "#/components/schemas/Error"}}}
    paths: dict[str, Any] = {}
    for route in routes:
        if route.summary is None:
            continue
        responses = {"200": {"description": "Done", "content": content_of(route.gives)}}
        for status in ERRORS if route.method == "POST" else ["4XX"]:
            responses[status] = {"description": ERRORS[status], "content": error}
        operation: dict[str, Any] = {"summary": route.summary, "responses": responses}
        operation["operationId"] = route.path[1:].replace("/", "_").replace(".", "_")
        has_json_body = route.method == "POST" and route.body_type == JSON
        if route.method == "POST":
            operation["requestBody"] = {
                "required": True,
                "content": content_of(route.takes if has_json_body else route.body_type),
            }
        if route.takes and not has_json_body:
            query = schema_of(route.takes)
            operation["parameters"] = [
                {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
                for name, schema in query["properties"].items()
            ]
        paths[route.path] = {route.method.lower(): operation | ({"security": []} if route.is_public else {})}
    return {
        "openapi": "3.1.0",
        "info": {"title": "wltls serve", "version": importlib.metadata.version("wltls_stream")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}],
    }
