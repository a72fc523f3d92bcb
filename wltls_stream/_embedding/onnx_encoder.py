"""Runs a sentence model in ONNX on the CPU."""

import collections
import functools
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._extras import optional
from . import source
from .pooling import MODES, Pooling, has_pooling, pooling_of

TOKENS_PER_RUN = 1024  # Larger runs need fewer calls, but leave the processor's cache.
MAX_CHARACTERS_PER_TOKEN = 32  # A text is cut to so many times the limit first, so that a huge one is not tokenized.
POOLED_OUTPUT = "sentence_embedding"


class OnnxEncoder:
    """`revision` and `pooling` are those of a saved model. The pooling serves only if the folder states none."""

    def __init__(self, name: str, revision: str | None = None, pooling: Pooling | None = None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Otherwise onnxruntime reports its use to its maker.
        for library in ("onnxruntime", "tokenizers"):
            optional(library, "embed", "an embedder")
        folder, self.revision = source.find(name, revision)
        if (graph := source.graph_in(folder)) is None or not (folder / "tokenizer.json").is_file():
            needed = f"tokenizer.json, and {' or '.join(source.GRAPHS)}"
            raise ValueError(f"the embedder {name} is no sentence model in ONNX, which has {needed}")
        try:
            if pooling is None or has_pooling(folder):
                original = source.original_of(folder) if self.revision and not has_pooling(folder) else None
                pooling = pooling_of(folder, original or folder)
            self.pooling = pooling
            self._session = _session(*_version_of(graph))
            self._tokenizer = _tokenizer(*_version_of(folder / "tokenizer.json"), pooling.max_tokens)
            self._input_types = {
                one.name: np.int32 if "int32" in one.type else np.int64 for one in self._session.get_inputs()
            }
            outputs = [one.name for one in self._session.get_outputs()]
            self._output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]
            self.encode(["a"])
        except Exception as error:  # The errors of onnxruntime and tokenizers have no narrower base.
            raise ValueError(f"cannot run the embedder {name}: {str(error).strip():.300}") from error

    def encode(self, texts: list[str]) -> np.ndarray:
        """Run texts of equal length together, so that no time goes to padding."""
        texts = [text[: MAX_CHARACTERS_PER_TOKEN * self.pooling.max_tokens].strip() for text in texts]
        texts = [text.lower() for text in texts] if self.pooling.lowers_case else texts
        ids = [encoding.ids or [0] for encoding in self._tokenizer.encode_batch(texts)]
        rows_by_length = collections.defaultdict(list)
        for row, tokens in enumerate(ids):
            rows_by_length[len(tokens)].append(row)
        order, parts = [], []
        for length, rows in rows_by_length.items():
            step = max(1, TOKENS_PER_RUN // length)
            order += rows
            parts += [self._run(np.array([ids[i] for i in rows[at : at + step]])) for at in range(0, len(rows), step)]
        vectors = np.concatenate(parts, dtype=np.float32)[np.argsort(order)]
        if self.pooling.normalizes:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def _run(self, ids: np.ndarray) -> np.ndarray:
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        if "position_ids" in self._input_types:
            known["position_ids"] = np.indices(ids.shape)[1]
        inputs = {name: known[name].astype(dtype) for name, dtype in self._input_types.items() if name in known}
        output = self._session.run([self._output], inputs)[0].astype(np.float32, copy=False)
        if output.ndim == 2:
            return output
        if not self.pooling.modes or not MODES.keys() >= set(self.pooling.modes):
            raise ValueError(f"it needs more than a known pooling, and its graph has no output {POOLED_OUTPUT}")
        return np.hstack([MODES[mode](output) for mode in self.pooling.modes])


def _version_of(path: Path) -> tuple[str, tuple[int, ...]]:
    """Return a key for the caches below, which changes when the file does."""
    status = path.stat()
    return os.path.abspath(path), (status.st_ino, status.st_size, status.st_mtime_ns)


@functools.lru_cache(maxsize=2)  # Copies of a model, and a server's snapshots, then share one session.
def _session(path: str, _: tuple[int, ...]) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The default counts the machine's cores and not this process's, and keeps them busy between calls.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else cores
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 4  # An error is raised, so it need not be printed too.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@functools.lru_cache(maxsize=2)
def _tokenizer(path: str, _: tuple[int, ...], max_tokens: int) -> Any:
    import tokenizers

    # Version 1 of tokenizers has other methods than the version that transformers needs, but both read the same JSON.
    truncation = {"max_length": max_tokens, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
    description = json.loads(Path(path).read_bytes()) | {"padding": None, "truncation": truncation}
    tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(description))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
