"""Creates engines: untrained, from a stored state, or as a trained copy with other settings."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._core.bindings.engine.engine import Engine
from .settings import checked_settings

if TYPE_CHECKING:  # Storage needs NumPy, which is slow to import.
    from .._storage.state import State
    from .._storage.stored import Stored


def compile_loss(loss: Any) -> Callable[[bytes], bytes]:
    """Wrap a custom loss as the core's callback."""
    from .losses import edge_costs

    return functools.partial(edge_costs, loss)


def new_engine(**parameters: Any) -> Engine:
    settings = checked_settings(**parameters)
    seed = int.from_bytes(os.urandom(8)) if settings["seed"] is None else settings["seed"] % 2**64
    engine = Engine(settings, seed, compile_loss)
    engine.configure({"max_size": settings["max_size"]})
    return engine


def restored(stored: Stored) -> Engine:
    from .._storage.state import fill

    engine = Engine(checked_settings(**stored.settings), 0, compile_loss)
    fill(engine, stored)
    return engine


def state_of(engine: Engine) -> State:
    from .._storage.state import State

    return State.of(engine)


def copy_with_settings(trained: Engine, changes: dict[str, Any]) -> Engine:
    """Return a new engine with the changed settings and all that `trained` has learned."""
    fresh, changed = new_engine(**trained.settings | changes), changes.keys()
    untrained, state = state_of(fresh), state_of(trained)
    if not state.scalar("examples"):
        return fresh
    if fixed := changed & {"width", "paper_classes", "columns"}:
        raise ValueError(f"{min(fixed)} shapes all that was learned, so a trained copy cannot have another")
    if "seed" in changed:
        state = state.with_arrays(random_state=untrained.scalar("random_state"))
    switches_reranker = bool(untrained.settings["rerank"]) != bool(state.settings["rerank"])
    if switches_reranker:
        from .._storage.fresh_reranker import with_fresh_reranker

        state = with_fresh_reranker(untrained, state)
    engine = restored(state.with_settings(**untrained.settings).stored())
    if "max_size" in changed or switches_reranker:  # A switch can make the terms larger.
        engine.configure({"max_size": untrained.settings["max_size"]})
    return engine
