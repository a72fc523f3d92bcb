"""Creates engines: untrained, from a stored state, or as a trained copy with other settings."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._core.bindings.engine.engine import Engine
from .settings import checked_settings

if TYPE_CHECKING:  # Storage needs NumPy, which is slow to import.
    from .._storage.migrations import Stored
    from .._storage.state import State

# To reset the reranker, the stored arrays with these prefixes take an untrained model's values, and the counters 0.
RERANKER_PREFIXES = (
    *("reranker_", "term_", "posting_", "kept_", "sweep_", "probe_", "trace_"),
    *("tag_weights", "tag_curvatures"),
)
RERANKER_COUNTERS = (
    *("term_sizes", "class_examples", "class_sums", "class_squares", "class_laps"),
    *("profile_sizes", "profile_offers", "tag_commonest", "tag_biases", "tag_bias_squares"),
)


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
    if bool(untrained.settings["rerank"]) != bool(state.settings["rerank"]):
        state = with_fresh_reranker(untrained, state)
    engine = restored(state.with_settings(**untrained.settings).stored())
    if "max_size" in changed:
        engine.configure({"max_size": untrained.settings["max_size"]})
    return engine


def with_fresh_reranker(untrained: State, state: State) -> State:
    """Reset the reranker, its term statistics and the exemplars. The edge weights and class prototypes stay."""
    emptied = {name: untrained.array(name) for name in untrained.arrays if name.startswith(RERANKER_PREFIXES)}
    return state.with_arrays(**emptied | {name: 0 * state.array(name) for name in RERANKER_COUNTERS})
