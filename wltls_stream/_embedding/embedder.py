"""A model's embedder: it remembers recent vectors, and refuses to stand in for an embedder that gave others."""

import collections
import hashlib
import os
import threading
from typing import Any, Self

import numpy as np

from .onnx_encoder import OnnxEncoder
from .pooling import Pooling
from .source import lasting_name

# A larger cache lets a late label reuse its prediction's vector, and costs 4 bytes a dimension for each text.
REMEMBERED_TEXTS = 4096
TEXTS_PER_CALL = 2048
# A file has the vectors of these texts, so they must never change. The long one shows where the embedder cuts a text.
PROBES = (
    "Where is my refund? Café №7, 退款",
    " ".join(f"{subject} " * 100 for subject in ("rain", "money", "dog", "music", "train", "bread")),
)
MAX_PROBE_DISTANCE = 0.02  # As a share of a vector's length. It allows for rounding, but not for 8-bit weights.

Record = dict[str, Any]  # It is the key `embedder` of a file's header, which docs/format.md describes.


class Embedder:
    """`source` is a name, a folder or an object with `encode`. `record` is that of the model's earlier embedder."""

    def __init__(self, source: Any, record: Record | None = None) -> None:
        self._is_named = isinstance(source, str | os.PathLike)
        if not self._is_named and (isinstance(source, type | bytes) or not callable(getattr(source, "encode", None))):
            raise TypeError(f"embedder must be a name, a folder or an object with encode(texts), not {source!r:.80}")
        self.source, self._record = source, record
        self._name = lasting_name(os.fsdecode(source)) if self._is_named else None
        self._encoder: Any = None
        self._recent: collections.OrderedDict[bytes, np.ndarray] = collections.OrderedDict()
        self._lock = threading.Lock()

    @classmethod
    def of_record(cls, record: Any, source: Any = None) -> Self:
        """Return the embedder that a file names, or `source` in its place. It is not opened yet."""
        match record:
            case {"name": str(), "revision": str() | None, "pooling": [list(), bool(), int(), bool()]}:
                source = record["name"] if source is None else source
            case {"name": None, "type": str(kind)}:
                if source is None:
                    raise ValueError(f"it needs its embedder, a {kind:.200}; in Python, use load(path, embedder=...)")
            case _:
                raise ValueError("its embedder is impossible")
        probes = np.array(record["probes"], np.float32)
        if probes.ndim != 2 or len(probes) != len(PROBES) or not np.isfinite(probes).all():
            raise ValueError("its embedder is impossible")
        return cls(source, record)

    def open(self) -> Self:
        """Fetch and start the embedder unless that has been done, and check it against the record."""
        if self._encoder is not None:
            return self
        encoder, record = self.source, self._record or {}
        if self._name is not None:
            pooling = Pooling(*record["pooling"]) if record.get("name") else None
            encoder = OnnxEncoder(self._name, record["revision"] if record.get("name") == self._name else None, pooling)
        if record:
            expected, found = np.array(record["probes"], np.float32), _encode(encoder, list(PROBES))
            allowed = MAX_PROBE_DISTANCE * np.linalg.norm(expected, axis=1)
            if found.shape != expected.shape or (np.linalg.norm(found - expected, axis=1) > allowed).any():
                raise ValueError(
                    f"the embedder {self._name or _type_name(encoder)} gives other vectors than the model has learned,"
                    f" from {_describe(record)}. Give it that embedder, or learn a new model"
                )
            self._record = self._identity(encoder) | {"probes": record["probes"]}
        self._encoder = encoder
        return self

    def is_called(self, name: Any) -> bool:
        return isinstance(name, str | os.PathLike) and self._name == lasting_name(os.fsdecode(name))

    def record(self) -> Record:
        if self._record is None:
            encoder = self.open()._encoder
            probes = [[float(f"{value:.4g}") for value in row] for row in _encode(encoder, list(PROBES)).tolist()]
            self._record = self._identity(encoder) | {"probes": probes}
        return self._record

    def _identity(self, encoder: Any) -> Record:
        if self._name is None:
            return {"name": None, "type": _type_name(encoder)}
        modes, *rest = encoder.pooling
        return {"name": self._name, "revision": encoder.revision, "pooling": [list(modes), *rest]}

    def vectors(self, texts: list[str]) -> list[np.ndarray]:
        """Return each text's vector. A text is embedded once, however often it comes here or came lately."""
        encoded = [text.encode(errors="replace") for text in texts]  # Tokenizers refuse a lone surrogate.
        keys = [hashlib.blake2b(data, digest_size=16).digest() for data in encoded]
        with self._lock:
            found = {key: self._recent[key] for key in keys if key in self._recent}
        missing = list({key: data for key, data in zip(keys, encoded, strict=True) if key not in found}.items())
        for first in range(0, len(missing), TEXTS_PER_CALL):
            part = dict(missing[first : first + TEXTS_PER_CALL])
            rows = _encode(self.open()._encoder, [data.decode() for data in part.values()])
            found.update(zip(part, map(np.copy, rows), strict=True))  # A view would keep its whole batch in memory.
        with self._lock:
            for key in keys[-REMEMBERED_TEXTS:]:
                self._recent[key] = found[key]
                self._recent.move_to_end(key)
            while len(self._recent) > REMEMBERED_TEXTS:
                self._recent.popitem(last=False)
        return [found[key] for key in keys]

    def __reduce__(self) -> tuple[Any, ...]:
        return Embedder, (self._name, self.record()) if self._is_named else (self.source, self._record)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # It learns nothing, and may be large, so copies of a model share it.


def _encode(encoder: Any, texts: list[str]) -> np.ndarray:
    vectors = np.asarray(encoder.encode(texts), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise ValueError(
            f"the embedder must give a vector for each of {len(texts)} texts, not the shape {vectors.shape}"
        )
    if not np.isfinite(vectors).all():
        raise ValueError("the embedder gave a vector that is not finite")
    return vectors


def _type_name(encoder: Any) -> str:
    return f"{type(encoder).__module__}.{type(encoder).__qualname__}"


def _describe(record: Record) -> str:
    if record["name"] is None:
        return f"a {record['type']}"
    return record["name"] + (f" at the revision {record['revision']}" if record["revision"] else "")
