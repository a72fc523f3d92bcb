"""Merges copies of one model. Each copy's change is a set of sums, so changes add up in a tree of any shape."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from .._storage.schema import FIELDS
from .._storage.state import State
from ._fingerprints import merged_fingerprints, new_fingerprints
from ._state_tables import ROW_SHIFT, TERM_SUMS, StateTables, feature_names, term_of, to_state, to_tables
from ._table import Table

# Diagonal AROW ignores correlations between features, so it underestimates the precision that a shard adds, and the
# gain is multiplied by this. At 1, the copies' equal steps add up and overshoot. Higher values tend to their mean.
DAMPING = 32
TERM_EPSILON, POSTING_EPSILON = 0.03, 0.3  # These must equal the epsilons of the core's AdaGrad steps.
TERM_WEIGHT, TERM_SQUARES, POSTING_SQUARES = 2, 3, 4  # These rows of TERM are its weight and AdaGrad's accumulators.
PRIOR_WEIGHT = (0.0, 1.0)  # An edge weight that is not stored has this mean and variance.
ADDED = ("examples", "weighted_examples", "burst_examples", "judged_examples", "repeated_examples")
# The reranker keeps the ancestor's covariance, so that it can still adapt to the larger, merged statistics.
AVERAGED = (
    *("reranker_weights", "listed_weights", "mean_weight", "usual_size", "surprises", "copy_rates", "copy_counts"),
    *("shortlist_recall", "recent_accuracy", "repeat_share", "recorded_repeat_share"),
)


@dataclasses.dataclass(frozen=True)
class Change:
    """What one or more copies have learned since they were made from their common ancestor."""

    n_old_features: int
    new_names: list[tuple[int, bytes]]
    scalars: dict[str, Any]  # This has the increase of each of ADDED, and each of AVERAGED times the example count.
    classes: np.ndarray  # The rows are the increases of the example count and of the sum.
    class_rows: np.ndarray
    fingerprints: np.ndarray
    features: Table  # The one row is the increase of the example count.
    weights: Table  # The rows are the gain in precision, and the mean's step times the damped precision.
    terms: Table  # The rows are the changes of TERM, with the weight's multiplied by its AdaGrad divisor.
    postings: Table  # The rows are the changes of POSTING, with the weight's multiplied by its AdaGrad divisor.

    def __sizeof__(self) -> int:
        tables = self.features, self.weights, self.terms, self.postings
        table_bytes = sum(table.keys.nbytes + table.values.nbytes for table in tables)
        return table_bytes + 128 * len(self.new_names) + self.fingerprints.nbytes

    def __add__(self, other: Change) -> Change:
        """Add two changes. Each copy numbered its new features by itself, so `other`'s are renumbered to match."""
        indices = {name: index for index, name in enumerate(self.new_names)}
        moved = np.array([indices.setdefault(name, len(indices)) for name in other.new_names], np.int64)
        shifts = np.concatenate([np.zeros(self.n_old_features + 1, np.int64), moved - np.arange(len(moved))])

        def renumbered(table: Table) -> Table:
            return Table.from_unsorted(table.keys + (shifts[table.keys >> ROW_SHIFT] << ROW_SHIFT), table.values)

        return dataclasses.replace(
            self,
            new_names=list(indices),
            scalars={name: value + other.scalars[name] for name, value in self.scalars.items()},
            classes=self.classes + other.classes,
            class_rows=self.class_rows + other.class_rows,
            fingerprints=np.concatenate([self.fingerprints, other.fingerprints]),
            features=self.features + renumbered(other.features),
            weights=self.weights + renumbered(other.weights),
            terms=self.terms + renumbered(other.terms),
            postings=self.postings + renumbered(other.postings),
        )


def merge_obstacle(ancestor: State, copy: State) -> str | None:
    """Return why the copy cannot be merged into the ancestor, or None if it can."""

    def differ(*names: str) -> bool:
        return any(ancestor.arrays[name] != copy.arrays[name] for name in names)

    for name in ("width", "rerank", "idf", "paper_classes", "columns"):
        if ancestor.settings[name] != copy.settings[name]:
            return f"has another {name}"
    if differ("epoch", "epoch_phase"):
        return "has forgotten since they parted"
    if differ("edits", "evictions"):
        return "has been pruned, lost a class or been thinned to its max_size since they parted"
    if ancestor.labels != copy.labels or differ("class_paths"):
        return "does not have the same classes on the same paths"
    has_its_keys = all(copy.arrays[k].startswith(ancestor.arrays[k]) for k in ("key_kinds", "key_lengths", "key_bytes"))
    if copy.scalar("examples") < ancestor.scalar("examples") or not has_its_keys:
        return "does not descend from it"
    return None


def change_between(ancestor: State, copy: State) -> Change:
    """Return what the copy has learned, looking only at the features that it has used since it was made."""
    if reason := merge_obstacle(ancestor, copy):
        raise ValueError(f"cannot merge a copy into a model: the copy {reason}")
    old, new = to_tables(ancestor), to_tables(copy)
    is_used = np.concatenate([[True], new.features.values[1] > ancestor.scalar("examples")])

    def used(table: Table) -> Table:
        return table.where(is_used[table.keys >> ROW_SHIFT])

    features, terms = used(new.features), used(new.terms)
    added = {name: copy.scalar(name) - ancestor.scalar(name) for name in ADDED}
    return Change(
        n_old_features=len(old.features.keys),
        new_names=feature_names(copy, len(old.features.keys)),
        scalars=added | {name: added["examples"] * copy.array(name).astype(np.float64) for name in AVERAGED},
        classes=new.classes[:2] - old.classes[:2],
        class_rows=copy.array("class_rows").astype(np.int64) - ancestor.array("class_rows"),
        fingerprints=new_fingerprints(copy.array("prints"), ancestor.array("prints")),
        features=Table(features.keys, (features.values - old.features.lookup(features.keys))[:1]),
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


def merged_terms(old: StateTables, change: Change) -> Table:
    before, changes = old.terms.lookup(change.terms.keys), change.terms.values.copy()
    changes[TERM_WEIGHT] /= adagrad_divisor(TERM_EPSILON, before[TERM_SQUARES], changes[TERM_SQUARES])
    changes[TERM_SUMS] = np.maximum(changes[TERM_SUMS], 0)  # Rounding in the lazy decay can make a change negative.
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
    scalars["prints"] = merged_fingerprints(ancestor.array("prints"), change.fingerprints)
    scalars["class_rows"] = np.minimum(ancestor.array("class_rows") + change.class_rows, 2**32 - 1)
    # The copies' examples have no common order, so every feature and class that they used counts as just seen.
    used = change.features.keys
    seen = old.features.lookup(used)[0] + change.features.values[0]
    classes_seen = np.where(change.classes[0] > 0, scalars["examples"], old.classes[2])
    tables = StateTables(
        features=old.features.overwritten(used, [seen, np.full(len(used), scalars["examples"])]),
        weights=merged_weights(old, change),
        terms=merged_terms(old, change),
        postings=merged_postings(old, change),
        classes=np.vstack([old.classes[:2] + change.classes, classes_seen]),
    )
    return to_state(ancestor, tables, change.new_names, n_edges, scalars)
