"""What the workers run. No task changes its arguments, so Dask can repeat any of them after losing a worker."""

import dataclasses
import numbers
from collections.abc import Hashable, Sequence
from typing import Any, Self

from .._estimator import internal_api
from .._estimator.frames import map_rows
from .._estimator.internal_api import located
from .._storage.state import State
from ..classifier import WLTLSClassifier
from ._blocks import Block, PartitionReader, learn_blocks
from ._merge import Change, change_between, merged
from ._plan import PartitionStats, Plan, make_plan
from ._stringified import check_not_stringified, stringified_vector_error


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """A model in the form that is sent between workers."""

    state: State
    n_edges: int

    @classmethod
    def of(cls, model: WLTLSClassifier) -> Self:
        return cls(internal_api.state_of(model), model.stats()["edges"])

    def __sizeof__(self) -> int:
        return sum(map(len, self.state.arrays.values()))


def model_of(state: State) -> WLTLSClassifier:
    return internal_api.with_state(WLTLSClassifier(), state)


def read(reader: PartitionReader, partition: Any, number: int) -> Block:
    try:
        return reader(partition, number)
    except (TypeError, ValueError) as error:
        raise located(error, f"partition {number}") from None


def plan(start: Snapshot, partitions: Sequence[PartitionStats]) -> Plan:
    return make_plan(partitions, start.state.labels)


def learn_in_order(start: Snapshot, blocks: Sequence[Block]) -> Snapshot:
    model = model_of(start.state)
    learn_blocks(model, blocks)
    return Snapshot.of(model)


def learn_shard(ancestor: Snapshot, blocks: Sequence[Block]) -> Change:
    """Learn a shard on a copy. Eviction and garbage collection are off, since a copy that drops data cannot merge."""
    model = model_of(ancestor.state.with_settings(max_size=None).with_arrays(next_discount=2**62, sweep_left=0))
    learn_blocks(model, blocks)
    copy = internal_api.state_of(model)
    del model
    return change_between(ancestor.state, copy)


def apply_change(ancestor: Snapshot, change: Change) -> Snapshot:
    state = merged(ancestor.state, change, ancestor.n_edges)
    if state.settings["max_size"] is None:
        return Snapshot(state, ancestor.n_edges)
    model = model_of(state)
    model.max_size = model.max_size  # Assigning the budget prunes the model to fit it.
    return Snapshot.of(model)


def is_pair(item: Any) -> bool:
    """Return whether a Bag's item is a pair (x, y). A sequence that starts with a number is a vector instead."""
    return isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item[0], numbers.Real)


def predict_items(model: WLTLSClassifier, items: Any, number: int) -> list[Any]:
    examples = (item[0] if is_pair(item) else item for item in items)
    try:
        return list(map_rows(model.predict_one, internal_api.embedded(model, examples)))
    except (TypeError, ValueError) as error:
        raise located(error, f"partition {number}") from None


def predict_frame(frame: Any, model: WLTLSClassifier, label: Hashable, dtype: Any, partition_info: Any = None) -> Any:
    features = frame if label is None else frame.drop(columns=[label], errors="ignore")
    try:
        check_not_stringified(model, features)
        answers = model.predict_many(features)
    except (TypeError, ValueError) as error:
        cause = stringified_vector_error(model, features)
        raise located(TypeError(cause) if cause else error, f"partition {partition_info['number']}") from None
    return answers.astype(dtype).rename(label)
