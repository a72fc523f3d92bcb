"""Ids for the changes that come without one."""

import itertools
import secrets
import time

_PROCESS, _counter = secrets.token_hex(5), itertools.count()


def new_id() -> str:
    """They rise with time, so that a commit's ids share a page of the index."""
    return f"{int(time.time()):08x}-{_PROCESS}-{next(_counter):08x}"
