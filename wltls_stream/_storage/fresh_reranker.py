"""Turns the reranker on or off in a trained model's state, so that every example gives the edges the same margins."""

import numpy as np

from .state import State

# The stored arrays with these prefixes take an untrained model's values, and the counters take 0.
RERANKER_PREFIXES = (
    *("reranker_", "first_stage_", "max_finalists", "posting_", "kept_", "sweep_", "probe_", "trace_"),
    *("tag_weights", "tag_curvatures", "squares_votes", "similarity_"),
)
RERANKER_COUNTERS = (
    *("term_sizes", "block_labels", "block_sums", "block_dense_slots"),
    *("block_weights", "block_weight_squares", "block_posting_squares"),
    *("class_examples", "class_sums", "class_squares", "class_laps"),
    *("profile_sizes", "profile_offers", "tag_commonest", "tag_biases", "tag_bias_squares"),
)
SIGNED_COLUMN_KINDS = (4, 6)  # Only numbers and nested values can give a raw example a negative feature.


def with_fresh_reranker(untrained: State, state: State) -> State:
    """Reset the reranker, its term statistics and the exemplars. The edge weights and class prototypes stay."""
    state = with_blocks_for_singletons(state)
    emptied = {name: untrained.array(name) for name in untrained.arrays if name.startswith(RERANKER_PREFIXES)}
    state = state.with_arrays(**emptied | {name: 0 * state.array(name) for name in RERANKER_COUNTERS})
    if state.scalar("splits_signs") or not untrained.scalar("splits_signs"):
        return state
    if state.settings["columns"] is None or np.isin(state.array("column_kinds"), SIGNED_COLUMN_KINDS).any():
        state = with_negative_terms(state)
    return state.with_arrays(splits_signs=1)


def with_blocks_for_singletons(state: State) -> State:
    """Give every term a block. A singleton's count, which scales the edges' inputs, would go with its posting."""
    lacks_block = state.array("term_has_blocks") == 0
    places = np.cumsum(~lacks_block)[lacks_block]
    values = {
        "block_counts": state.array("term_sizes")[lacks_block],
        "block_last_seen": state.scalar("examples") % 2**32,
        "row_epochs": state.scalar("epoch"),
    }
    arrays = {
        name: np.insert(state.array(name), places + name.startswith("row_"), values.get(name, 0))
        for name in state.arrays
        if name.startswith(("block_", "row_"))  # The constant feature has the first row, and no block.
    }
    return state.with_arrays(term_has_blocks=np.ones(len(lacks_block)), **arrays)


def with_negative_terms(state: State) -> State:
    """Give each feature a negative term with its edge weights negated. Nothing tells which ones have had that sign."""
    first_weight = int(state.array("row_sizes")[0])
    starts = {"term": 0, "block": 0, "row": 1, "weight": first_weight}  # The constant feature is not copied.
    copies = {
        name: state.array(name)[starts[kind] :] for name in state.arrays if (kind := name.split("_")[0]) in starts
    }
    copies |= {"term_hashes": copies["term_hashes"] | np.uint64(1), "weight_means": -copies["weight_means"]}
    return state.with_arrays(**{name: np.concatenate([state.array(name), copy]) for name, copy in copies.items()})
