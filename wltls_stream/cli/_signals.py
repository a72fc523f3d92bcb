"""Hold Ctrl-C, SIGTERM and SIGHUP back until the model is between two rows."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_signals(hangups: bool = False) -> Iterator[list[int]]:
    """Yield the list of signals received. A second one is deferred too, so that it cannot cut the save short."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    # A SIGHUP that is ignored, as under nohup, stays ignored.
    if hangups and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda number, frame: received.append(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
