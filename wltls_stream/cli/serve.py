"""`wltls serve`."""

import contextlib
import math
import os
import re
import socket
from pathlib import Path
from typing import Any

import click

from .._estimator import internal_api
from .._extras import optional
from .._storage.file_lock import locked
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from . import _options
from ._model_file import Model, check_writable
from ._output import note
from ._signals import deferred_signals

SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _microseconds(context: click.Context, option: click.Parameter, text: str) -> float:
    if text.strip().lower() == "forever":
        return math.inf
    found = re.fullmatch(r"([0-9]{1,5}(?:\.[0-9]+)?) ?([smhd])", text.strip().lower())
    if not found or float(found[1]) * SECONDS_PER_UNIT[found[2]] < 1:
        raise click.BadParameter("give a time of a second or more, such as 90s, 30m, 12h or 7d, or forever")
    return round(float(found[1]) * SECONDS_PER_UNIT[found[2]] * 1e6)


@click.command()
@_options.model
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but this machine's own needs WLTLS_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="0 is any.  [default: 8000]")
@click.option("--log", "url", envvar="WLTLS_LOG", metavar="URL", help="A redis:// log that replicas share.")
@click.option(
    "--retain",
    default="7d",
    callback=_microseconds,
    metavar="TIME",
    help="How far an undo reaches: 12h, 30d or forever.  [default: 7d]",
)
@click.option("--accept-loss", is_flag=True, help="Start even though the log has lost its latest entries.")
@click.option(
    "--max-queue",
    type=click.IntRange(0, 100_000),
    default=10_000,
    metavar="N",
    help="Examples that may wait for review.  [default: 10000]",
)
@click.option(
    "--snapshot-every", type=click.IntRange(1), default=10_000, metavar="N", help="In changes.  [default: 10000]"
)
@click.option(
    "--max-body", type=click.FloatRange(0.001, 256), default=4, metavar="MIB", help="The largest request.  [default: 4]"
)
@_options.precision("Answer only where it is right this often, as in 0.95; 0 is always.  [default: the model's]")
@click.option("--tags", is_flag=True, help="Make a model that gives each example any number of labels.")
@_options.embedder
@_options.width
@_options.parameters
def serve(
    model_path: str, host: str, port: int, url: str | None, retain: float, snapshot_every: int, **options: Any
) -> None:
    """Predict and learn over HTTP, and lose nothing. People can review examples at /review.

    If neither MODEL nor its log exists, it starts a new one, which the options from --tags on are for. Requests need
    the token in WLTLS_TOKEN if that is set, and one in WLTLS_PREDICT_TOKEN may only predict.
    """
    for library in ["httptools", "prometheus_client", "pydantic", "uvicorn"] + (["redis"] if url else []):
        optional(library, "serve", "the server")
    if url and not url.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError(
            "--log must start with redis://, rediss:// or unix://; without it, the log is beside the model"
        )
    from .._server import connections
    from .._server.app import App
    from .._server.auth import AccessPolicy
    from .._server.snapshots import SnapshotPolicy
    from .._server.startup import open_writer

    precision = options["precision"]
    parameters = _options.pop_parameters(options)
    model_type = WLTLSTagger if options["tags"] else WLTLSClassifier
    # An existing model has its embedder's revision, so the newest one is not fetched for it.
    unused: dict[str, Any] = {"embedder": None} if os.path.exists(model_path) else {}
    blank = model_type(columns="auto", **dict[str, Any](seed=0) | parameters | unused)
    parameters.pop("precision", None)  # It need not match an existing model's, because it only changes the answers.
    access = AccessPolicy(*_read_tokens(), round(options["max_body"] * 2**20))
    policy = SnapshotPolicy(retain, snapshot_every)
    check_writable(model_path)
    os.umask(0o077)  # A model reveals what it has learned, so only the owner may read one that the server creates.
    with contextlib.ExitStack() as stack:
        stack.enter_context(locked(model_path))
        listener = stack.enter_context(_bind(host, port, has_token=bool(access.token)))
        with contextlib.ExitStack() as running:
            writer = running.enter_context(
                open_writer(Path(model_path), url, blank, policy, note, options["accept_loss"])
            )
            _check_options_match(writer.replica.adapter.model, options["tags"], parameters)
            if embedder := internal_api.embedder_of(writer.replica.adapter.model):
                embedder.open()
            signals = stack.enter_context(deferred_signals())  # Signals stay deferred during the last snapshot.
            app = App(writer, access, precision, options["max_queue"])
            greeting = f"Serving {model_path} on {_url_of(listener)}"
            connections.run(app, listener, lambda: bool(signals), lambda: note(greeting))


def _read_tokens() -> tuple[bytes, bytes]:
    token, predict_token = (os.environ.get(name, "").strip() for name in ("WLTLS_TOKEN", "WLTLS_PREDICT_TOKEN"))
    if predict_token and token in ("", predict_token):
        raise ValueError("WLTLS_PREDICT_TOKEN needs a different WLTLS_TOKEN beside it, or it would keep nobody out")
    return os.fsencode(token), os.fsencode(predict_token)


def _bind(host: str, port: int, has_token: bool) -> socket.socket:
    """Bind without listening, so that a port in use fails early and no client waits while the model loads."""
    from .._server.auth import is_loopback

    if not (has_token or is_loopback(host)):
        raise ValueError(f"--host {host} lets other machines in, so it needs a token in the variable WLTLS_TOKEN")
    # asyncio sets TCP_NODELAY only if the protocol is named. Without that, each answer would wait 40 ms for an ACK.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise ValueError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    return listener


def _check_options_match(model: Model, wants_tags: bool, parameters: dict[str, Any]) -> None:
    """Refuse options for a new model that contradict the existing one, so that none is silently ignored."""
    if wants_tags and not isinstance(model, WLTLSTagger):
        raise ValueError("the model learns one label an example; --tags is for a new model")
    embedder = internal_api.embedder_of(model)
    for name, value in parameters.items():
        if not (embedder.is_called(value) if embedder and name == "embedder" else value == getattr(model, name)):
            option = "--" + name.replace("_", "-")
            hint = f", and `wltls learn {option}` changes an old one" if name in ("max_size", "forgetting") else ""
            raise ValueError(f"the model has {name} {getattr(model, name)}; {option} is for a new model{hint}")


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
