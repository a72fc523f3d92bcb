"""Access control, decided from a request's headers before any of its body is read."""

import dataclasses
import hmac
import ipaddress
import re

HOST_HEADER = re.compile(r"\[(.*)\](?::\d*)?|([^:]*)(?::\d*)?")


class Denied(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclasses.dataclass(frozen=True)
class AccessPolicy:
    token: bytes = dataclasses.field(repr=False)  # If it is empty, only requests for localhost are served.
    predict_token: bytes = dataclasses.field(repr=False)
    max_body_bytes: int

    def check(self, method: str, path: str, headers: dict[bytes, bytes]) -> None:
        if not self.token:
            self._check_host(headers.get(b"host", b"localhost"))
        elif path != "/health":
            self._check_token(headers.get(b"authorization", b""), path)
        if method != "POST":
            return
        if b"origin" in headers:
            raise Denied(403, "requests from web pages are refused")
        self.check_size(int(headers.get(b"content-length", 0)))
        # A browser lets any page post a form or plain text, but JSON needs a CORS preflight, which fails here.
        if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
            raise Denied(415, "the request needs the header Content-Type: application/json")

    def check_size(self, size: int) -> None:
        if size > self.max_body_bytes:
            raise Denied(413, f"the body is past the limit of {self.max_body_bytes:,} bytes")

    def _check_host(self, host: bytes) -> None:
        """Block DNS rebinding: a page whose domain is pointed at this machine still sends that domain as Host."""
        if host.partition(b":")[0] in (b"127.0.0.1", b"localhost"):
            return
        found = HOST_HEADER.fullmatch(host.decode("latin-1"))
        if not (found and is_loopback(found[1] or found[2] or "")):
            raise Denied(403, "without a token, the server answers only to the name localhost and its addresses")

    def _check_token(self, header: bytes, path: str) -> None:
        scheme, _, given = header.partition(b" ")
        given = given.strip() if scheme.lower() == b"bearer" else b""
        if hmac.compare_digest(given, self.token):
            return
        if not (given and hmac.compare_digest(given, self.predict_token)):
            raise Denied(401, "the request needs the header Authorization: Bearer TOKEN, with the server's token")
        if path != "/predict":
            raise Denied(403, "this token may only predict")
