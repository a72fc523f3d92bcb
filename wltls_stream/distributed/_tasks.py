"""What the workers run. No task changes its arguments, so Dask can repeat any of them after losing a worker."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any

from .._core.python.engine import Engine
from .._storage.state import State
from ..classifier import WLTLSClassifier
from . import _plan as planning
from ._blocks import Block, Reader, located, teach
from ._merge import Change, change_between, merged


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """A model on its way between workers."""

    state: State
    n_edges: int
    n_examples: int

    @classmethod
    def of(cls, engine: Engine) -> Snapshot:
        stats = engine.stats()
        return cls(State.of(engine), stats["edges"], stats["examples"])

    def __sizeof__(self) -> int:
        return sum(map(len, self.state.columns.values()))


def read(reader: Reader, partition: Any, number: int) -> Block:
    try:
        return reader(partition, number)
    except (TypeError, ValueError) as error:
        raise located(error, f"partition {number}") from None


def plan(start: Snapshot, surveys: Sequence[planning.Survey]) -> planning.Plan:
    return planning.make_plan(surveys, start.state.labels)


def learn_in_order(start: Snapshot, blocks: Sequence[Block]) -> Snapshot:
    engine = start.state.engine()
    teach(engine, blocks)
    return Snapshot.of(engine)


def learn_shard(ancestor: Snapshot, blocks: Sequence[Block]) -> Change:
    """A copy that was thinned could not be merged, so `max_size` waits for the merged model."""
    engine = dataclasses.replace(ancestor.state, settings=ancestor.state.settings | {"max_size": None}).engine()
    teach(engine, blocks)
    copy = State.of(engine)
    del engine
    return change_between(ancestor.state, copy)


def apply_change(ancestor: Snapshot, change: Change) -> Snapshot:
    state = merged(ancestor.state, change, ancestor.n_edges)
    if state.settings["max_size"] is not None:
        state = State.of(state.engine())
    return Snapshot(state, ancestor.n_edges, ancestor.n_examples + change.examples)


def predict_items(model: WLTLSClassifier, items: Any, number: int) -> list[Any]:
    labels = []
    for row, item in enumerate(items):
        try:
            labels.append(model.predict_one(item[0] if isinstance(item, tuple | list) and len(item) == 2 else item))
        except (TypeError, ValueError) as error:
            raise located(error, f"partition {number}: row {row}") from None
    return labels


def predict_frame(frame: Any, model: WLTLSClassifier, label: Hashable, dtype: Any, partition_info: Any = None) -> Any:
    features = frame if label is None else frame.drop(columns=[label], errors="ignore")
    try:
        answers = model.predict_many(features)
    except (TypeError, ValueError) as error:
        raise located(error, f"partition {partition_info['number']}") from None
    return answers.astype(dtype).rename(label)
