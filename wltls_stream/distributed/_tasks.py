"""What the workers run. No task changes its arguments, so Dask can repeat any of them after losing a worker."""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Hashable, Sequence
from typing import Any

from .._estimator import internal_api
from .._estimator.frames import by_row
from .._estimator.internal_api import located
from .._storage.state import State
from ..classifier import WLTLSClassifier
from . import _plan as planning
from ._blocks import Block, Reader, printed_vectors, teach
from ._merge import Change, change_between, merged


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """A model on its way between workers."""

    state: State
    n_edges: int

    @classmethod
    def of(cls, model: WLTLSClassifier) -> Snapshot:
        return cls(internal_api.state_of(model), model.stats()["edges"])

    def __sizeof__(self) -> int:
        return sum(map(len, self.state.arrays.values()))


def model_of(state: State) -> WLTLSClassifier:
    return internal_api.with_state(WLTLSClassifier(), state)


def read(reader: Reader, partition: Any, number: int) -> Block:
    try:
        return reader(partition, number)
    except (TypeError, ValueError) as error:
        raise located(error, f"partition {number}") from None


def plan(start: Snapshot, surveys: Sequence[planning.Survey]) -> planning.Plan:
    return planning.make_plan(surveys, start.state.labels)


def learn_in_order(start: Snapshot, blocks: Sequence[Block]) -> Snapshot:
    model = model_of(start.state)
    teach(model, blocks)
    return Snapshot.of(model)


def learn_shard(ancestor: Snapshot, blocks: Sequence[Block]) -> Change:
    """A copy that has dropped something could not be merged, so `max_size` and sweeps wait for the merged model."""
    model = model_of(ancestor.state.with_settings(max_size=None).with_arrays(next_discount=2**62, sweep_left=0))
    teach(model, blocks)
    copy = internal_api.state_of(model)
    del model
    return change_between(ancestor.state, copy)


def apply_change(ancestor: Snapshot, change: Change) -> Snapshot:
    state = merged(ancestor.state, change, ancestor.n_edges)
    if state.settings["max_size"] is None:
        return Snapshot(state, ancestor.n_edges)
    model = model_of(state)
    model.max_size = model.max_size  # Setting it is what thins a model.
    return Snapshot.of(model)


def is_pair(item: Any) -> bool:
    """Two numbers are a vector."""
    return isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item[0], numbers.Real)


def predict_items(model: WLTLSClassifier, items: Any, number: int) -> list[Any]:
    examples = (item[0] if is_pair(item) else item for item in items)
    try:
        return list(by_row(model.predict_one, examples))
    except (TypeError, ValueError) as error:
        raise located(error, f"partition {number}") from None


def predict_frame(frame: Any, model: WLTLSClassifier, label: Hashable, dtype: Any, partition_info: Any = None) -> Any:
    features = frame if label is None else frame.drop(columns=[label], errors="ignore")
    try:
        answers = model.predict_many(features)
    except (TypeError, ValueError) as error:
        cause = printed_vectors(model, features)
        raise located(TypeError(cause) if cause else error, f"partition {partition_info['number']}") from None
    return answers.astype(dtype).rename(label)
