"""Merges copies of one model. Each copy's change is a set of sums, so changes add up in a tree of any shape."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from .._storage.schema import FIELDS
from .._storage.state import State
from ._contents import ROW_SHIFT, Contents, feature_names, read, term_of, write
from ._prints import merged_prints, new_prints
from ._table import Table

# Diagonal AROW does not see that features come together, so it underrates how much a shard's examples pin a weight
# down. Taken at face value, as with 1 here, the copies' equal corrections add up and overshoot.
DAMPING = 32
BONUS_FLOOR, CORRECTION_FLOOR = 0.03, 0.3  # Under the roots of the AdaGrad steps in _core/kernels/corrections.pxi.
NO_WEIGHT = (0.0, 1.0)
ADDED = ("examples", "weighted_examples", "burst_examples", "judged_examples", "repeated_examples")
# Not the covariance: the copies fitted the reranker to smaller sums than it will now see, so it stays ready to learn.
AVERAGED = (
    *("reranker_weights", "listed_weights", "mean_weight", "usual_size", "surprises", "copy_rates", "copy_counts"),
    *("shortlist_recall", "recent_accuracy", "repeat_share", "recorded_repeat_share"),
)


@dataclasses.dataclass(frozen=True)
class Change:
    """What one or more copies have learned since they parted from their ancestor."""

    n_old_features: int
    new_names: list[tuple[int, bytes]]
    scalars: dict[str, Any]  # What was added to each of ADDED, and each of AVERAGED times the number of examples.
    classes: np.ndarray  # examples, total
    class_rows: np.ndarray
    prints: np.ndarray
    features: Table  # examples
    weights: Table  # precision, pull on the mean
    terms: Table  # examples, total, pull on the bonus, the bonus's squares, the corrections' squares
    postings: Table  # total, pull on the correction

    def __sizeof__(self) -> int:
        tables = self.features, self.weights, self.terms, self.postings
        return (
            sum(table.keys.nbytes + table.values.nbytes for table in tables)
            + 128 * len(self.new_names)
            + self.prints.nbytes
        )

    def __add__(self, other: Change) -> Change:
        places = {name: place for place, name in enumerate(self.new_names)}
        moved = np.array([places.setdefault(name, len(places)) for name in other.new_names], np.int64)
        shifts = np.concatenate([np.zeros(self.n_old_features + 1, np.int64), moved - np.arange(len(moved))])

        def renumbered(table: Table) -> Table:
            return Table.sorting(table.keys + (shifts[table.keys >> ROW_SHIFT] << ROW_SHIFT), table.values)

        return dataclasses.replace(
            self,
            new_names=list(places),
            scalars={name: value + other.scalars[name] for name, value in self.scalars.items()},
            classes=self.classes + other.classes,
            class_rows=self.class_rows + other.class_rows,
            prints=np.concatenate([self.prints, other.prints]),
            features=self.features + renumbered(other.features),
            weights=self.weights + renumbered(other.weights),
            terms=self.terms + renumbered(other.terms),
            postings=self.postings + renumbered(other.postings),
        )


def disagreement(ancestor: State, copy: State) -> str | None:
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
    if reason := disagreement(ancestor, copy):
        raise ValueError(f"cannot merge a copy into a model: the copy {reason}")
    old, new = read(ancestor), read(copy)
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
        prints=new_prints(copy.array("prints"), ancestor.array("prints")),
        features=Table(features.keys, (features.values - old.features.at(features.keys))[:1]),
        weights=weight_changes(old, used(new.weights)),
        terms=term_changes(old, terms),
        postings=posting_changes(old, used(new.postings), terms),
    )


def weight_changes(old: Contents, weights: Table) -> Table:
    old_means, old_variances = old.weights.at(weights.keys, NO_WEIGHT)
    means, variances = weights.values
    gain = np.maximum(1 / variances.astype(np.float64) - 1 / old_variances, 0)
    pull = (means - old_means) * (1 / old_variances + DAMPING * gain)
    return Table(weights.keys, np.array([gain, pull], np.float32)).where((gain != 0) | (pull != 0))


def stiffness(floor: float, old_squares: np.ndarray, new_squares: np.ndarray) -> np.ndarray:
    """What AdaGrad divides a gradient by. A copy's step is multiplied by its own, and divided by the merged one."""
    return np.sqrt(floor + old_squares + np.maximum(new_squares, 0))


def term_changes(old: Contents, terms: Table) -> Table:
    before = old.terms.at(terms.keys)
    changes = terms.values - before
    changes[2] *= stiffness(BONUS_FLOOR, before[3], changes[3])
    return Table(terms.keys, changes)


def posting_changes(old: Contents, postings: Table, terms: Table) -> Table:
    changes = postings.values - old.postings.at(postings.keys)
    before = old.terms.at(terms.keys)[4]
    factors = stiffness(CORRECTION_FLOOR, before, terms.values[4] - before)
    changes[1] *= factors[np.searchsorted(terms.keys, term_of(postings.keys))]
    return Table(postings.keys, changes.astype(np.float32)).where(changes.any(axis=0))


def merged_weights(old: Contents, change: Change) -> Table:
    keys, (gain, pull) = change.weights.keys, change.weights.values
    means, variances = old.weights.at(keys, NO_WEIGHT)
    return old.weights.overwritten(keys, [means + pull / (1 / variances + DAMPING * gain), 1 / (1 / variances + gain)])


def merged_terms(old: Contents, change: Change) -> Table:
    before, changes = old.terms.at(change.terms.keys), change.terms.values.copy()
    changes[2] /= stiffness(BONUS_FLOOR, before[3], changes[3])
    changes[[0, 1, 3, 4]] = np.maximum(changes[[0, 1, 3, 4]], 0)  # Forgetting that was due can round either way.
    return old.terms + Table(change.terms.keys, changes)


def merged_postings(old: Contents, change: Change) -> Table:
    terms, changes = change.terms, change.postings.values.copy()
    factors = stiffness(CORRECTION_FLOOR, old.terms.at(terms.keys)[4], terms.values[4])
    changes[1] /= factors[np.searchsorted(terms.keys, term_of(change.postings.keys))]
    return old.postings + Table(change.postings.keys, changes)


def merged(ancestor: State, change: Change, n_edges: int) -> State:
    if change.scalars["examples"] == 0:
        return ancestor
    old = read(ancestor)
    scalars = {name: ancestor.scalar(name) + change.scalars[name] for name in ADDED}
    scalars |= {
        name: np.minimum(change.scalars[name] / change.scalars["examples"], FIELDS[name].most) for name in AVERAGED
    }
    scalars |= {"latest_class": 0, "latest_run": 0, "prints": merged_prints(ancestor.array("prints"), change.prints)}
    scalars |= {"unsplit_buckets": 0}
    scalars |= {"class_rows": np.minimum(ancestor.array("class_rows") + change.class_rows, 2**32 - 1)}
    # The copies' examples have no common order, so all that they used counts as just seen.
    used = change.features.keys
    seen = old.features.at(used)[0] + change.features.values[0]
    classes_seen = np.where(change.classes[0] > 0, scalars["examples"], old.classes[2])
    contents = Contents(
        features=old.features.overwritten(used, [seen, np.full(len(used), scalars["examples"])]),
        weights=merged_weights(old, change),
        terms=merged_terms(old, change),
        postings=merged_postings(old, change),
        classes=np.vstack([old.classes[:2] + change.classes, classes_seen]),
    )
    return write(ancestor, contents, change.new_names, n_edges, scalars)
