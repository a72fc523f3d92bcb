"""The one versioned form of a model, behind pickle, deepcopy, files and merging. docs/format.md describes it."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .._core.python.export import export
from .._core.python.restore import restore
from .._estimator.settings import checked_together

if TYPE_CHECKING:
    import numpy as np

    from .._core.python.engine import Engine

FORMAT_VERSION = 1
COLUMNS = {  # In the order of _core/columns.pxd.
    "counters": "<u8",
    "totals": "<f8",
    "reranker": "<f8",
    "class_paths": "<i4",
    "class_totals": "<f8",
    "class_last_seen": "<u8",
    "class_epochs": "<u4",
    "key_kinds": "u1",
    "key_lengths": "<u4",
    "key_bytes": "u1",
    "feature_examples": "<f8",
    "feature_last_seen": "<u8",
    "feature_epochs": "<u4",
    "row_sizes": "<u2",
    "row_vectors": "<u2",
    "weight_edges": "<u2",
    "weight_means": "<f4",
    "weight_variances": "<f4",
    "term_sizes": "<u4",
    "term_dense_slots": "<u4",
    "term_totals": "<f8",
    "term_bonuses": "<f4",
    "posting_classes": "<i4",
    "posting_values": "<f4",
}


@dataclasses.dataclass
class State:
    settings: dict[str, Any]
    labels: list[Any]  # By class number, with None where a class was removed.
    columns: dict[str, bytes]

    @classmethod
    def of(cls, engine: Engine) -> State:
        settings, labels, columns = export(engine)
        return cls(settings, labels, dict(zip(COLUMNS, columns, strict=True)))

    def array(self, name: str) -> np.ndarray:
        import numpy as np

        return np.frombuffer(self.columns[name], COLUMNS[name])

    def engine(self) -> Engine:
        return engine_from(self.settings, self.labels, {name: [data] for name, data in self.columns.items()})


def check_version(version: Any) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"its format version, {version!r:.80}, is impossible")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and this wltls_stream reads up to {FORMAT_VERSION}; upgrade the package"
        )


def engine_from(settings: dict[str, Any], labels: list[Any], pieces: Mapping[str, Iterable[Any]]) -> Engine:
    """Each column comes as an iterable of byte buffers. Anything impossible raises ValueError or TypeError."""
    return restore(checked_together(**settings), labels, {name: pieces[name] for name in COLUMNS})
