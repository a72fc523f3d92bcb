"""The requests and responses that routes see."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .log import encode_json

Header = tuple[bytes, bytes]
JSON_TYPE = (b"content-type", b"application/json")


class Request(NamedTuple):
    body: bytes
    query: bytes
    may_change: bool  # It is False for the token that may only predict.


class Response(NamedTuple):
    status: int
    body: bytes | Iterator[bytes]  # An iterator is streamed, and is advanced in a thread.
    headers: list[Header]


def json_response(content: Any, status: int = 200, *headers: Header) -> Response:
    return Response(status, encode_json(content).encode(), [JSON_TYPE, *headers])


def json_list_response(items: list[Any]) -> Response:
    """Call this in a thread. It encodes an item at a time, because the encoder holds the GIL until it returns."""
    return Response(200, f"[{','.join(map(encode_json, items))}]".encode(), [JSON_TYPE])
