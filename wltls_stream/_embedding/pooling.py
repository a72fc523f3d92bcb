"""How a sentence model turns its tokens' vectors into one, as the files of sentence-transformers say."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

DEFAULT_MAX_TOKENS = 512

# Each mode pools an array of texts, tokens and values that has no padding. The order is that of sentence-transformers.
MODES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(1),
    "mean": lambda tokens: tokens.mean(1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(1) / tokens.shape[1] ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 1, np.arange(1, tokens.shape[1] + 1)),
    "lasttoken": lambda tokens: tokens[:, -1],
}
OLDER_KEYS = ("cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken")


class Pooling(NamedTuple):
    modes: tuple[str, ...]  # Their results are concatenated. There are none if the graph must give the pooled vector.
    normalizes: bool
    max_tokens: int
    lowers_case: bool


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError:
        raise ValueError(f"{path} is not valid JSON") from None


def has_pooling(folder: Path) -> bool:
    return (folder / "modules.json").is_file()


def pooling_of(folder: Path, described_in: Path) -> Pooling:
    """Read the pooling from `described_in`. Where that is silent, it is the normalized mean, at the model's length."""
    options = read_json(described_in / "sentence_bert_config.json")
    limits = (
        read_json(folder / "tokenizer_config.json").get("model_max_length"),
        read_json(folder / "config.json").get("max_position_embeddings"),
    )
    longest = min((int(limit) for limit in limits if limit and limit < 2**20), default=DEFAULT_MAX_TOKENS)
    length = options.get("max_seq_length") or longest, bool(options.get("do_lower_case"))
    if not has_pooling(described_in):
        return Pooling(("mean",), True, *length)
    paths = {module["type"].rpartition(".")[2]: module["path"] for module in read_json(described_in / "modules.json")}
    if "Pooling" not in paths or paths.keys() - {"Transformer", "Pooling", "Normalize"}:
        return Pooling((), "Normalize" in paths, *length)
    config = read_json(described_in / paths["Pooling"] / "config.json")
    older = [mode for mode, key in zip(MODES, OLDER_KEYS, strict=True) if config.get(f"pooling_mode_{key}")]
    modes = config.get("pooling_mode") or older or "mean"
    return Pooling((modes,) if isinstance(modes, str) else tuple(modes), "Normalize" in paths, *length)
