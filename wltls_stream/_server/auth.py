"""Access control, decided from a request's headers before any of its body is read."""

import dataclasses
import hmac
import ipaddress
import re

HOST_HEADER = re.compile(r"\[(.*)\](?::\d*)?|([^:]*)(?::\d*)?")


class Denied(Exception):
    def __init__(self, status: int, cause: str, needs_token: bool = False) -> None:
        super().__init__(cause)
        self.status, self.needs_token = status, needs_token


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _is_from_own_page(headers: dict[bytes, bytes]) -> bool:
    """No script can set these headers. Sec-Fetch-Site survives a proxy that changes Host, but needs HTTPS."""
    if b"sec-fetch-site" in headers:
        return headers[b"sec-fetch-site"] == b"same-origin"
    return headers[b"origin"].partition(b"://")[2] == headers.get(b"host")


@dataclasses.dataclass(frozen=True)
class AccessPolicy:
    token: bytes = dataclasses.field(repr=False)  # If it is empty, only requests for localhost are served.
    predict_token: bytes = dataclasses.field(repr=False)
    max_body_bytes: int

    def check_caller(self, path: str, is_public: bool, headers: dict[bytes, bytes]) -> bool:
        """Raise Denied, or return whether the caller may also change things. A public route needs no token."""
        if not self.token:
            self._check_host(headers.get(b"host", b"localhost"))
            return True
        return not is_public and self._check_token(headers.get(b"authorization", b""), path)

    def check_post(self, body_type: str, headers: dict[bytes, bytes]) -> None:
        if b"origin" in headers and not _is_from_own_page(headers):
            raise Denied(403, "requests from other sites' pages are refused")
        self.check_size(int(headers.get(b"content-length", 0)))
        # A browser lets any page post a form or plain text, but other types need a CORS preflight, which fails here.
        if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != body_type.encode():
            raise Denied(415, f"the request needs the header Content-Type: {body_type}")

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

    def _check_token(self, header: bytes, path: str) -> bool:
        scheme, _, given = header.partition(b" ")
        given = given.strip() if scheme.lower() == b"bearer" else b""
        if hmac.compare_digest(given, self.token):
            return True
        if not (given and hmac.compare_digest(given, self.predict_token)):
            cause = "the request needs the header Authorization: Bearer TOKEN, with the server's token"
            raise Denied(401, cause, needs_token=True)
        if path != "/predict":
            raise Denied(403, "this token may only predict", needs_token=True)
        return False
