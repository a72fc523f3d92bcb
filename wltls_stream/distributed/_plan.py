"""Which example is learned where. Each has a random time, and the plan cuts the stream that those times make."""

from __future__ import annotations

import dataclasses
import itertools
import zlib
from collections.abc import Hashable, Sequence

import numpy as np

from ._blocks import Block

# The warm-up and the finish each take this share of the examples, but no more than about this many.
SEQUENTIAL_SHARE = 0.1
MOST_SEQUENTIAL = 10_000


@dataclasses.dataclass(frozen=True)
class Survey:
    """What the plan needs to know of one partition."""

    n_rows: int
    checksum: tuple[int, ...]
    earliest: dict[Hashable, tuple[float, int]]  # The time and the row of each label's or column's first example.


@dataclasses.dataclass(frozen=True)
class Plan:
    n_rows: int
    sequential_share: float
    checksums: list[tuple[int, ...]]  # By partition, as the next one is.
    founders: list[list[int]]  # The rows that are the first of a class that the model lacks, or of a column.


@dataclasses.dataclass(frozen=True)
class Column:
    """Its first row settles its kind, on which the copies must agree. Unlike its bare name, this equals no label."""

    name: Hashable


def checksum(block: Block) -> tuple[int, ...]:
    assert block.summary
    return zlib.crc32(block.codes.data), *block.summary.checksum


def survey(block: Block) -> Survey:
    assert block.summary
    order = np.argsort(block.times)
    rows = order[np.unique(block.codes[order], return_index=True)[1]]
    firsts = zip(block.times[rows].tolist(), rows.tolist(), strict=True)
    columns = {Column(name): (float(block.times[row]), row) for name, row in block.summary.first_rows.items()}
    return Survey(len(block), checksum(block), dict(zip(block.labels, firsts, strict=True)) | columns)


def make_plan(surveys: Sequence[Survey], known_labels: Sequence[Hashable]) -> Plan:
    earliest: dict[Hashable, tuple[float, int, int]] = {}
    for number, found in enumerate(surveys):
        for label, (time, row) in found.earliest.items():
            if label not in earliest or time < earliest[label][0]:
                earliest[label] = time, number, row
    for label in known_labels:
        earliest.pop(label, None)
    founders: list[list[int]] = [[] for _ in surveys]
    for _, number, row in earliest.values():
        founders[number].append(row)
    n_rows = sum(found.n_rows for found in surveys)
    share = min(SEQUENTIAL_SHARE, MOST_SEQUENTIAL / max(n_rows, 1))
    return Plan(n_rows, share, [found.checksum for found in surveys], founders)


def cut(block: Block, number: int, plan: Plan, shards: int, rounds: int) -> list[Block]:
    """A partition's pieces: the warm-up's, one for each shard of each round, and the finish's."""
    if checksum(block) != plan.checksums[number]:
        raise ValueError(f"partition {number} was computed again and had other rows; it must be the same each time")
    share, last = plan.sequential_share, shards * rounds + 1
    progress = (block.times - share) / (1 - 2 * share)
    # Rows are dealt like cards, so that every shard sees every class even if the data is sorted by label.
    shard = np.empty(len(block), np.int64)
    shard[np.argsort(block.times, kind="stable")] = (number + np.arange(len(block))) % shards
    pieces = np.clip(1 + np.floor(progress * rounds).astype(np.int64) * shards + shard, 0, last)
    pieces[plan.founders[number]] = 0
    order = np.argsort(pieces, kind="stable")
    bounds = np.searchsorted(pieces[order], np.arange(last + 2))
    return [block.take(order[start:end]) for start, end in itertools.pairwise(bounds)]
