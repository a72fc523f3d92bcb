"""Learn a backlog, or score a table, on a Dask cluster. docs/distributed.md gives the method and its limits."""

import copy
import functools
import operator
import uuid
import warnings
from collections.abc import Hashable
from typing import Any, TypeVar

from .._estimator import internal_api
from .._estimator.batch_output import label_array
from .._estimator.settings import whole_number
from .._extras import optional
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from . import _plan, _tasks
from ._blocks import NO_VECTORS, PartitionReader, check_portable
from ._stringified import check_labels_not_stringified
from ._tasks import Snapshot

__all__ = ["learn", "predict"]

_Model = TypeVar("_Model", bound=WLTLSClassifier)
_MAX_DEFAULT_SHARDS = 16  # More shards learn faster, but lose more accuracy in the merge.
_MIN_DASK_VERSION = (2025, 5)


def learn(model: _Model, data: Any, *, label: Hashable = None, shards: int | None = None, rounds: int = 1) -> _Model:
    """Return a copy of `model` that has also learned every example of `data`, once and in a random order.

    It runs on the current Dask client, or with none on local threads. `model` itself never changes. The same model,
    partitions, `shards` and `rounds` give the same result on any cluster.

    Parameters
    ----------
    model
        A `WLTLSClassifier`, trained or not, with `forgetting=0`. Vectors are refused, in the model and in the data.
    data
        A Dask Bag of pairs `(x, y)`, or a Dask DataFrame.
    label
        The name of a DataFrame's label column. The other columns are the features.
    shards
        How many copies of the model learn side by side. The default is the cluster's number of threads, up to 16.
    rounds
        How many times the copies are merged. With more, a shard holds less data at a time, and more models are moved.

    Examples
    --------
    >>> import dask.bag
    >>> from wltls_stream import WLTLSClassifier, distributed
    >>> pairs = dask.bag.from_sequence([({"card": 1}, "billing"), ({"crash": 1}, "bugs")] * 50, npartitions=4)
    >>> model = distributed.learn(WLTLSClassifier(seed=0), pairs, shards=2)
    >>> model.stats()["examples"], model.predict_one({"crash": 1})
    (100, 'bugs')
    """
    if issubclass(type(model), WLTLSTagger):
        raise TypeError("distributed.learn cannot merge copies of a WLTLSTagger; use learn_many")
    is_frame = _check_arguments(model, data, label)
    if is_frame and (label is None or label not in data.columns):
        raise ValueError(f"label must name the DataFrame's label column, and {label!r:.80} is not one of its columns")
    if is_frame:
        check_labels_not_stringified(model, data, label)
    if model.forgetting:
        raise ValueError("copies that forget cannot be merged; set model.forgetting = 0, and restore it on the result")
    if model.embedder is not None:
        raise ValueError(f"the model has an embedder, and {NO_VECTORS}")
    if model.stats()["dimensions"]:
        raise ValueError(f"the model has learned vectors, or numbers as a vector, and {NO_VECTORS}")
    if isinstance(model.columns, dict) and "vector" in model.columns.values():
        raise ValueError(f"the model has a vector column, and {NO_VECTORS}")
    shards = _default_shards() if shards is None else whole_number("shards", shards, 1)
    rounds = whole_number("rounds", rounds, 1)
    start = Snapshot.of(model)
    # The copies could not agree on a dense index, so number columns must stay sparse features during the job.
    were_sparse = start.state.scalar("sparse_numbers")
    start = Snapshot(start.state.with_arrays(sparse_numbers=1), start.n_edges)
    settings: dict[str, Any] = start.state.settings | {"max_size": None}
    untrained = internal_api.with_recipe(WLTLSClassifier(**settings), internal_api.recipe_of(model))
    reader = PartitionReader(untrained, label, start.state.scalar("random_state"))
    state = _learning_graph(start, reader, data.to_delayed(), shards, rounds).compute().state
    # With several common number columns they stay sparse for good, since a later dense index would lack this data.
    values = state.array("column_values")
    has_numbers = (2 * values[state.array("column_sample_sizes") > 0] > values.max(initial=0)).sum() > 1
    if has_numbers and not were_sparse:
        warnings.warn("distributed.learn takes numbers one by one; learn_many is more accurate on them", stacklevel=2)
    state = state.with_arrays(sparse_numbers=were_sparse or has_numbers)
    # The original settings hold the caller's own loss function, where the workers' hold a pickled copy.
    return internal_api.with_state(model, state.with_settings(**start.state.settings))


def predict(model: WLTLSClassifier | WLTLSTagger, data: Any, *, label: Hashable = None) -> Any:
    """Return each row's likeliest class, or its tags, lazily: a Dask Bag for a Bag, and a Dask Series for a DataFrame.

    The answers are those of the model as it is at this call, even if it learns before they are computed.

    Parameters
    ----------
    model
        A `WLTLSClassifier` or a `WLTLSTagger`.
    data
        A Dask Bag of examples `x` or of pairs `(x, y)`, or a Dask DataFrame.
    label
        The name of a DataFrame's label column, if it has one. That column is no feature, and the Series takes its name.
    """
    is_frame = _check_arguments(model, data, label)
    import dask.bag

    frozen = _constant(copy.deepcopy(model), "model")
    if is_frame:
        has_only_classes = isinstance(model, WLTLSClassifier) and not internal_api.can_decline(model)
        dtype = label_array(model.classes if has_only_classes else [None]).dtype
        if isinstance(model, WLTLSClassifier) and set(map(type, model.classes)) == {str}:
            import pandas

            dtype = pandas.Series([""]).dtype  # From pandas 3 on, Parquet refuses the dtype `object`.
        return data.map_partitions(_tasks.predict_frame, frozen, label, dtype, meta=(label, dtype))
    answer = dask.delayed(_tasks.predict_items)
    return dask.bag.from_delayed([answer(frozen, part, number) for number, part in enumerate(data.to_delayed())])


def _learning_graph(start: Snapshot, reader: PartitionReader, partitions: list[Any], shards: int, rounds: int) -> Any:
    """Build the job as one task graph. Its shape fixes the order of every sum, so the result is deterministic."""
    import dask

    task = functools.partial(dask.delayed, pure=False)
    model, shared_reader = _constant(start, "model"), _constant(reader, "reader")
    read = [task(_tasks.read)(shared_reader, partition, number) for number, partition in enumerate(partitions)]
    plan = task(_tasks.plan)(model, [task(_plan.partition_stats)(block) for block in read])
    split = task(_plan.split, nout=shards * rounds + 2)
    parts = [split(block, number, plan, shards, rounds) for number, block in enumerate(read)]
    warm_up, *middle, finish = map(list, zip(*parts, strict=True))
    model = task(_tasks.learn_in_order)(model, warm_up)
    for first in range(0, len(middle), shards):
        changes = [task(_tasks.learn_shard)(model, shard) for shard in middle[first : first + shards]]
        while len(changes) > 1:
            sums = [task(operator.add)(*pair) for pair in zip(changes[::2], changes[1::2], strict=False)]
            changes = sums + changes[2 * len(sums) :]
        model = task(_tasks.apply_change)(model, changes[0])
    return task(_tasks.learn_in_order)(model, finish)


def _constant(value: Any, name: str) -> Any:
    """Wrap a value as one node of the graph. Unlike scattered data, a node survives the loss of a worker."""
    import dask

    return dask.delayed(value, name=f"{name}-{uuid.uuid4().hex}", traverse=False)


def _check_arguments(model: Any, data: Any, label: Hashable) -> bool:
    """Check the arguments that `learn` and `predict` share, and return whether `data` is a DataFrame."""
    for module in ("dask.bag", "dask.dataframe"):
        optional(module, "distributed", "wltls_stream.distributed")
    import dask

    if tuple(map(int, dask.__version__.split(".")[:2])) < _MIN_DASK_VERSION:  # Older ones leave results Delayed.
        raise ImportError(f"wltls_stream.distributed needs Dask 2025.5 or newer, not {dask.__version__}")
    if not issubclass(type(model), WLTLSClassifier | WLTLSTagger):  # `isinstance` would accept a River pipeline.
        kind = type(model).__name__
        raise TypeError(f"model must be a WLTLSClassifier or a WLTLSTagger, not a {kind}; make features with data.map")
    check_portable(model.classes)
    if isinstance(data, dask.dataframe.DataFrame):
        return True
    if not isinstance(data, dask.bag.Bag):
        kind = f"{type(data).__module__}.{type(data).__name__}"
        raise TypeError(f"data must be a Dask Bag or a Dask DataFrame, not a {kind}")
    if label is not None:
        raise TypeError("label names a column of a DataFrame; a Bag holds pairs (x, y)")
    return False


def _default_shards() -> int:
    import dask.distributed
    import dask.system

    try:
        threads = sum(dask.distributed.get_client().nthreads().values())
    except ValueError:  # There is no client.
        threads = 0
    return min(threads or dask.system.CPU_COUNT, _MAX_DEFAULT_SHARDS)
