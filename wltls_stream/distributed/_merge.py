"""Merges copies of one model. Each copy's change is a set of sums, so changes add up in a tree of any shape."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from .._storage.schema import FIELDS
from .._storage.state import State
from ._fingerprints import merged_fingerprints, new_fingerprints
from ._state_tables import (
    LAST_SEEN,
    POSTING_SQUARES,
    ROW_SHIFT,
    TERM_SQUARES,
    TERM_SUMS,
    TERM_WEIGHT,
    StateTables,
    term_of,
    to_state,
    to_tables,
)
from ._table import Table

# Diagonal AROW ignores correlations between features, so it underestimates the precision that a shard adds, and the
# gain is multiplied by this. At 1, the copies' equal steps add up and overshoot. Higher values tend to their mean.
DAMPING = 32
TERM_EPSILON, POSTING_EPSILON = 0.03, 0.3  # These must equal the epsilons of the core's AdaGrad steps.
PRIOR_WEIGHT = (0.0, 1.0)  # An edge weight that is not stored has this mean and variance.
ADDED = ("examples", "weighted_examples", "burst_examples", "judged_examples", "repeated_examples")
# The reranker's stages keep the ancestor's covariances, so that they can still adapt to the larger, merged statistics.
AVERAGED = (
    *("reranker_weights", "first_stage_weights", "listed_weights", "usual_weight", "usual_size", "surprises"),
    *("log_concentrations", "conflict_share", "shortlist_recall", "recent_accuracy", "accuracy_weight", "repeat_share"),
)


@dataclasses.dataclass(frozen=True)
class Change:
    """What one or more copies have learned since they were made from their common ancestor."""

    n_old_terms: int
    new_hashes: np.ndarray
    has_integer_keys: bool
    scalars: dict[str, Any]  # This has the increase of each of ADDED, and each of AVERAGED times the example count.
    classes: np.ndarray  # The rows are the increases of the example count and of the sum.
    class_rows: np.ndarray
    fingerprints: np.ndarray
    weights: Table  # The rows are the gain in precision, and the mean's step times the damped precision.
    terms: Table  # The rows are the changes of a term's values, with the weight's multiplied by its AdaGrad divisor.
    postings: Table  # The rows are the changes of the sum and the weight, the latter multiplied by its AdaGrad divisor.

    def __sizeof__(self) -> int:
        tables = self.weights, self.terms, self.postings
        table_bytes = sum(table.keys.nbytes + table.values.nbytes for table in tables)
        return table_bytes + self.new_hashes.nbytes + self.fingerprints.nbytes

    def __add__(self, other: Change) -> Change:
        """Add two changes. Each copy numbered its new terms by itself, so `other`'s are renumbered to match."""
        new_hashes, moved = appended(self.new_hashes, other.new_hashes)
        shifts = np.concatenate([np.zeros(self.n_old_terms + 1, np.int64), moved - np.arange(len(moved))])

        def renumbered(table: Table) -> Table:
            return Table.from_unsorted(table.keys + (shifts[table.keys >> ROW_SHIFT] << ROW_SHIFT), table.values)

        return dataclasses.replace(
            self,
            new_hashes=new_hashes,
            has_integer_keys=self.has_integer_keys or other.has_integer_keys,
            scalars={name: value + other.scalars[name] for name, value in self.scalars.items()},
            classes=self.classes + other.classes,
            class_rows=self.class_rows + other.class_rows,
            fingerprints=np.concatenate([self.fingerprints, other.fingerprints]),
            weights=self.weights + renumbered(other.weights),
            terms=self.terms + renumbered(other.terms),
            postings=self.postings + renumbered(other.postings),
        )


def appended(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `first` followed by the hashes that only `second` has, and the index in that of each hash of `second`."""
    _, in_first, in_second = np.intersect1d(first, second, assume_unique=True, return_indices=True)
    indices = np.full(len(second), -1)
    indices[in_second] = in_first
    is_new = indices < 0
    indices[is_new] = len(first) + np.arange(np.count_nonzero(is_new))
    return np.concatenate([first, second[is_new]]), indices


def merge_obstacle(ancestor: State, copy: State) -> str | None:
    """Return why the copy cannot be merged into the ancestor, or None if it can."""

    def differ(*names: str) -> bool:
        return any(ancestor.arrays[name] != copy.arrays[name] for name in names)

    for name in ("width", "rerank", "idf", "paper_classes", "columns"):
        if ancestor.settings[name] != copy.settings[name]:
            return f"has another {name}"
    if differ("text_rules"):
        return "has other rules for text"
    if differ("epoch", "epoch_phase"):
        return "has forgotten since they parted"
    if differ("edits", "evictions"):
        return "has been pruned, lost a class or been thinned to its max_size since they parted"
    if ancestor.labels != copy.labels or differ("class_paths"):
        return "does not have the same classes on the same paths"
    has_its_terms = copy.arrays["term_hashes"].startswith(ancestor.arrays["term_hashes"])
    if copy.scalar("examples") < ancestor.scalar("examples") or not has_its_terms:
        return "does not descend from it"
    return None


def change_between(ancestor: State, copy: State) -> Change:
    """Return what the copy has learned, looking only at the terms that it has used since it was made."""
    if reason := merge_obstacle(ancestor, copy):
        raise ValueError(f"cannot merge a copy into a model: the copy {reason}")
    old, new = to_tables(ancestor), to_tables(copy)
    n_old_terms = len(old.terms.keys)
    is_used = np.ones(len(new.terms.keys) + 1, bool)
    is_used[1 : n_old_terms + 1] = (new.terms.values[:, :n_old_terms] != old.terms.values).any(axis=0)

    def used(table: Table) -> Table:
        return table.where(is_used[table.keys >> ROW_SHIFT])

    terms = used(new.terms)
    added = {name: copy.scalar(name) - ancestor.scalar(name) for name in ADDED}
    return Change(
        n_old_terms=n_old_terms,
        new_hashes=copy.array("term_hashes")[n_old_terms:].copy(),
        has_integer_keys=bool(copy.scalar("has_integer_keys")),
        scalars=added | {name: added["examples"] * copy.array(name).astype(np.float64) for name in AVERAGED},
        classes=new.classes[:2] - old.classes[:2],
        class_rows=copy.array("class_rows").astype(np.int64) - ancestor.array("class_rows"),
        fingerprints=new_fingerprints(copy.array("prints"), ancestor.array("prints")),
        weights=weight_changes(old, used(new.weights)),
        terms=term_changes(old, terms),
        postings=posting_changes(old, used(new.postings), terms),
    )


def weight_changes(old: StateTables, weights: Table) -> Table:
    old_means, old_variances = old.weights.lookup(weights.keys, PRIOR_WEIGHT)
    means, variances = weights.values
    gain = np.maximum(1 / variances.astype(np.float64) - 1 / old_variances, 0)
    step = (means - old_means) * (1 / old_variances + DAMPING * gain)
    return Table(weights.keys, np.array([gain, step], np.float32)).where((gain != 0) | (step != 0))


def adagrad_divisor(epsilon: float, old_squares: np.ndarray, new_squares: np.ndarray) -> np.ndarray:
    """Return AdaGrad's divisor. A copy's step is multiplied by the copy's divisor, then divided by the merged one."""
    return np.sqrt(epsilon + old_squares + np.maximum(new_squares, 0))


def term_changes(old: StateTables, terms: Table) -> Table:
    before = old.terms.lookup(terms.keys)
    changes = terms.values - before
    changes[TERM_WEIGHT] *= adagrad_divisor(TERM_EPSILON, before[TERM_SQUARES], changes[TERM_SQUARES])
    return Table(terms.keys, changes)


def posting_changes(old: StateTables, postings: Table, terms: Table) -> Table:
    changes = postings.values - old.postings.lookup(postings.keys)
    before = old.terms.lookup(terms.keys)[POSTING_SQUARES]
    divisors = adagrad_divisor(POSTING_EPSILON, before, terms.values[POSTING_SQUARES] - before)
    changes[1] *= divisors[np.searchsorted(terms.keys, term_of(postings.keys))]
    return Table(postings.keys, changes.astype(np.float32)).where(changes.any(axis=0))


def merged_weights(old: StateTables, change: Change) -> Table:
    keys, (gain, step) = change.weights.keys, change.weights.values
    means, variances = old.weights.lookup(keys, PRIOR_WEIGHT)
    return old.weights.overwritten(keys, [means + step / (1 / variances + DAMPING * gain), 1 / (1 / variances + gain)])


def merged_terms(old: StateTables, change: Change, n_examples: int) -> Table:
    before, changes = old.terms.lookup(change.terms.keys), change.terms.values.copy()
    changes[TERM_WEIGHT] /= adagrad_divisor(TERM_EPSILON, before[TERM_SQUARES], changes[TERM_SQUARES])
    changes[TERM_SUMS] = np.maximum(changes[TERM_SUMS], 0)  # Rounding in the lazy decay can make a change negative.
    changes[LAST_SEEN] = n_examples % 2**32 - before[LAST_SEEN]
    return old.terms + Table(change.terms.keys, changes)


def merged_postings(old: StateTables, change: Change) -> Table:
    terms, changes = change.terms, change.postings.values.copy()
    old_squares = old.terms.lookup(terms.keys)[POSTING_SQUARES]
    divisors = adagrad_divisor(POSTING_EPSILON, old_squares, terms.values[POSTING_SQUARES])
    changes[1] /= divisors[np.searchsorted(terms.keys, term_of(change.postings.keys))]
    return old.postings + Table(change.postings.keys, changes)


def merged(ancestor: State, change: Change, n_edges: int) -> State:
    """Return the ancestor's state with the change applied."""
    if change.scalars["examples"] == 0:
        return ancestor
    old = to_tables(ancestor)
    scalars = {name: ancestor.scalar(name) + change.scalars[name] for name in ADDED}
    scalars |= {
        name: np.minimum(change.scalars[name] / change.scalars["examples"], FIELDS[name].maximum) for name in AVERAGED
    }
    scalars |= {"latest_class": 0, "latest_run": 0, "unsplit_buckets": 0}
    scalars["has_integer_keys"] = ancestor.scalar("has_integer_keys") or change.has_integer_keys
    scalars["prints"] = merged_fingerprints(ancestor.array("prints"), change.fingerprints)
    scalars["class_rows"] = np.minimum(ancestor.array("class_rows") + change.class_rows, 2**32 - 1)
    # The copies' examples have no common order, so every term and class that they used counts as just seen.
    classes_seen = np.where(change.classes[0] > 0, scalars["examples"], old.classes[2])
    tables = StateTables(
        weights=merged_weights(old, change),
        terms=merged_terms(old, change, scalars["examples"]),
        postings=merged_postings(old, change),
        classes=np.vstack([old.classes[:2] + change.classes, classes_seen]),
    )
    return to_state(ancestor, tables, change.new_hashes, n_edges, scalars)
