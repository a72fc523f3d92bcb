"""Finds a sentence model's files, in a folder or on the Hugging Face hub. Only data files are ever fetched."""

import contextlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .._extras import optional

GRAPHS = ("onnx/model.onnx", "model.onnx")
POOLING_FILES = ("modules.json", "sentence_bert_config.json", "*Pooling/config.json")
GRAPH_FILES = tuple(graph + suffix for graph in GRAPHS for suffix in ("", "_data", ".data"))
MODEL_FILES = (*GRAPH_FILES, *POOLING_FILES, "README.md", "config.json", "tokenizer.json", "tokenizer_config.json")
HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?")


class _NoBar(tqdm):
    """The client's own bars are drawn for cached files too, and displace those of the commands."""

    def __init__(self, *arguments: Any, name: str = "", **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def is_on_hub(name: str) -> bool:
    return not os.path.isdir(name) and HUB_NAME.fullmatch(name) is not None


def lasting_name(name: str) -> str:
    """Return a name that means the same in any working directory."""
    return name if is_on_hub(name) else os.path.abspath(name)


def find(name: str, revision: str | None) -> tuple[Path, str | None]:
    """Return the model's folder, and its commit if it is from the hub. A given `revision` overrides the name's."""
    if revision is None and os.path.isdir(name):
        return Path(name), None
    if not (found := HUB_NAME.fullmatch(name)):
        raise FileNotFoundError(f"the embedder {name!r:.200} is neither a folder nor a name on the hub, as owner/model")
    folder = _snapshot(found[1], revision or found[2], MODEL_FILES, is_commit=revision is not None)
    return folder, folder.name


def graph_in(folder: Path) -> Path | None:
    return next((folder / graph for graph in GRAPHS if (folder / graph).is_file()), None)


def original_of(folder: Path) -> Path | None:
    """Return the pooling files of the model that a conversion to ONNX names in its card, since it often lacks them."""
    hub, card = optional("huggingface_hub", "embed", "an embedder"), folder / "README.md"
    match (hub.metadata_load(card) or {}).get("base_model") if card.is_file() else None:
        case str(name) | [str(name)]:
            try:
                return _snapshot(name, None, POOLING_FILES, is_commit=False)
            except (OSError, ValueError):
                cause = f"the embedder was converted from {name}, whose pooling cannot be fetched; the mean is used"
                warnings.warn(cause, stacklevel=2)
    return None


def _snapshot(repo: str, revision: str | None, patterns: tuple[str, ...], is_commit: bool) -> Path:
    hub = optional("huggingface_hub", "embed", "an embedder")
    options = {"revision": revision, "allow_patterns": list(patterns), "tqdm_class": _NoBar}
    if is_commit:  # A commit never changes, so a cached copy needs no network.
        with contextlib.suppress(OSError):
            folder = Path(hub.snapshot_download(repo, local_files_only=True, **options))
            if graph_in(folder) and (folder / "tokenizer.json").is_file():
                return folder
    try:
        return Path(hub.snapshot_download(repo, **options))
    except Exception as error:  # The client's own HTTP library raises errors that are no OSError.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        command = f"hf download {repo}" + (f" --revision {revision}" if revision else "")
        raise OSError(
            f"cannot fetch the embedder {repo}, and it is not cached ({cause:.200}). Check the name, or run `{command}`"
            " where there is a network, and copy the cache or give the folder as the embedder"
        ) from error
