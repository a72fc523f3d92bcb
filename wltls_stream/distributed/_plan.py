"""Assigns each example, by its random position in the stream, to the warm-up, to a shard or to the finish."""

import dataclasses
import itertools
import zlib
from collections.abc import Hashable, Sequence

import numpy as np

from ._blocks import Block

# The warm-up and the finish each learn this share of the examples, up to about this many, on a single worker. More
# gives better paths and a better reranker, but leaves the other workers idle for longer.
SEQUENTIAL_SHARE = 0.1
MAX_SEQUENTIAL = 10_000


@dataclasses.dataclass(frozen=True)
class PartitionStats:
    """What the plan needs to know of one partition."""

    n_rows: int
    checksum: tuple[int, ...]
    earliest: dict[Hashable, tuple[float, int]]  # This has the time and row of each label's and column's first example.


@dataclasses.dataclass(frozen=True)
class Plan:
    n_rows: int
    sequential_share: float
    checksums: list[tuple[int, ...]]  # This list and the next have an entry for each partition.
    # These are the first rows of new classes and of columns, which all copies must share.
    warm_up_rows: list[list[int]]


@dataclasses.dataclass(frozen=True)
class ColumnKey:
    """Wraps a column's name, so that it cannot collide with a label in a dict that has both."""

    name: Hashable


def checksum(block: Block) -> tuple[int, ...]:
    assert block.summary
    return zlib.crc32(block.label_ids.data), *block.summary.checksum


def partition_stats(block: Block) -> PartitionStats:
    assert block.summary
    order = np.argsort(block.times)
    rows = order[np.unique(block.label_ids[order], return_index=True)[1]]
    firsts = zip(block.times[rows].tolist(), rows.tolist(), strict=True)
    columns = {ColumnKey(name): (float(block.times[row]), row) for name, row in block.summary.first_rows.items()}
    return PartitionStats(len(block), checksum(block), dict(zip(block.labels, firsts, strict=True)) | columns)


def make_plan(partitions: Sequence[PartitionStats], known_labels: Sequence[Hashable]) -> Plan:
    earliest: dict[Hashable, tuple[float, int, int]] = {}
    for number, stats in enumerate(partitions):
        for label, (time, row) in stats.earliest.items():
            if label not in earliest or time < earliest[label][0]:
                earliest[label] = time, number, row
    for label in known_labels:
        earliest.pop(label, None)
    warm_up_rows: list[list[int]] = [[] for _ in partitions]
    for _, number, row in earliest.values():
        warm_up_rows[number].append(row)
    n_rows = sum(stats.n_rows for stats in partitions)
    share = min(SEQUENTIAL_SHARE, MAX_SEQUENTIAL / max(n_rows, 1))
    return Plan(n_rows, share, [stats.checksum for stats in partitions], warm_up_rows)


def split(block: Block, number: int, plan: Plan, shards: int, rounds: int) -> list[Block]:
    """Split a partition into a block for the warm-up, one for each shard of each round, and one for the finish."""
    if checksum(block) != plan.checksums[number]:
        raise ValueError(f"partition {number} was computed again and had other rows; it must be the same each time")
    share, last = plan.sequential_share, shards * rounds + 1
    progress = (block.times - share) / (1 - 2 * share)
    # Rows go to the shards in turn, in shuffled order, so that the shards have equal sizes and similar classes.
    shard = np.empty(len(block), np.int64)
    shard[np.argsort(block.times, kind="stable")] = (number + np.arange(len(block))) % shards
    parts = np.clip(1 + np.floor(progress * rounds).astype(np.int64) * shards + shard, 0, last)
    parts[plan.warm_up_rows[number]] = 0
    order = np.argsort(parts, kind="stable")
    bounds = np.searchsorted(parts[order], np.arange(last + 2))
    return [block.take(order[start:end]) for start, end in itertools.pairwise(bounds)]
