"""Serve the review page's own files."""

import importlib.resources

from ..messages import Request, Response

# The page runs only its own scripts, talks only to this server, and cannot be framed by another site.
PAGE_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
    b" form-action 'none'; frame-ancestors 'none'"
)
STATIC = importlib.resources.files(__package__) / "static"
MEDIA_TYPES = {"html": b"text/html", "css": b"text/css", "js": b"text/javascript", "svg": b"image/svg+xml"}


async def static_file(name: str, _: Request) -> Response:
    headers = [(b"content-type", MEDIA_TYPES[name.rpartition(".")[2]] + b"; charset=utf-8")]
    headers += (b"content-security-policy", PAGE_POLICY), (b"cache-control", b"no-cache")
    return Response(200, (STATIC / name).read_bytes(), headers)


async def redirect(location: bytes, _: Request) -> Response:
    return Response(302, b"", [(b"location", location)])
