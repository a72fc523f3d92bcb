"""Making an engine: a new one, a saved one, or a trained one under other settings."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from .._core.python.engine import Engine
from .losses import compile_loss
from .settings import checked_together

if TYPE_CHECKING:  # Storage needs NumPy, which is slow to import.
    from .._storage.migrations import Stored
    from .._storage.state import State


def new_engine(**parameters: Any) -> Engine:
    settings = checked_together(**parameters)
    seed = int.from_bytes(os.urandom(8)) if settings["seed"] is None else settings["seed"] % 2**64
    engine = Engine(settings, seed, compile_loss)
    engine.configure({"max_size": settings["max_size"]})
    return engine


def restored(stored: Stored) -> Engine:
    from .._storage.state import fill

    engine = Engine(checked_together(**stored.settings), 0, compile_loss)
    fill(engine, stored)
    return engine


def state_of(engine: Engine) -> State:
    from .._storage.state import State

    return State.of(engine)


def under_other_settings(trained: Engine, changes: dict[str, Any]) -> Engine:
    """A new engine that has all that this one has learned."""
    fresh, changed = new_engine(**trained.settings | changes), changes.keys()
    start, state = state_of(fresh), state_of(trained)
    if not state.scalar("examples"):
        return fresh
    for name in sorted(changed & {"width", "paper_classes", "columns"}):
        raise ValueError(f"{name} shapes all that was learned, so a trained copy cannot have another")
    if "seed" in changed:
        state = state.with_arrays(random_state=start.scalar("random_state"))
    if bool(start.settings["rerank"]) != bool(state.settings["rerank"]):
        state = with_reranker_of(start, state)
    engine = restored(state.with_settings(**start.settings).stored())
    if "max_size" in changed:
        engine.configure({"max_size": start.settings["max_size"]})
    return engine


def with_reranker_of(start: State, state: State) -> State:
    """Keep the edges and the classes' vectors, and let the reranker, its sums and the kept examples start again."""
    lists = ("reranker_", "term_", "posting_", "kept_", "sweep_", "probe_", "trace_", "tag_weights", "tag_curvatures")
    counts = (
        *("term_sizes", "class_examples", "class_sums", "class_squares", "class_laps"),
        *("profile_sizes", "profile_offers", "tag_commonest", "tag_biases", "tag_bias_squares"),
    )
    emptied = {name: start.array(name) for name in start.arrays if name.startswith(lists)}
    return state.with_arrays(**emptied | {name: 0 * state.array(name) for name in counts})
