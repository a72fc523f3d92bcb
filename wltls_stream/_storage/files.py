"""Model files: the state as safetensors, with a checksum. docs/format.md describes them."""

import contextlib
import dataclasses
import errno
import functools
import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from . import schema
from .atomic import replacing
from .labels import label_from_json, label_to_json
from .migrations import types_of, upgraded
from .state import State
from .stored import Chunks, Stored

METADATA_KEY = "wltls_stream"  # There is only one key, because safetensors writes several in a varying order.
LABELS_PER_TENSOR = 1024
CHUNKS_PER_MODEL, MIN_CHUNK_BYTES = 512, 1 << 14  # Smaller chunks load in less memory, but lengthen the file's index.


def as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def checksum(header: dict[str, Any], tensors: Iterable[tuple[str, np.ndarray]]) -> str:
    digest = hashlib.sha256(as_json({key: header[key] for key in header if key != "sha256"}).encode())
    for name, tensor in tensors:
        digest.update(as_json([name, tensor.dtype.name, tensor.shape]).encode())
        digest.update(tensor.data)
    return digest.hexdigest()


def tensors_of(state: State) -> dict[str, np.ndarray]:
    """Split the arrays into small tensors, since a tensor is read whole and loading must not double the memory."""
    chunk_bytes = max(MIN_CHUNK_BYTES, sum(map(len, state.arrays.values())) // CHUNKS_PER_MODEL)
    tensors = {}
    for name in schema.FIELDS:
        array = state.array(name)
        step = chunk_bytes // array.itemsize
        for number, start in enumerate(range(0, len(array), step)):
            tensors[f"{name}.{number}"] = array[start : start + step]
    for number, start in enumerate(range(0, len(state.labels), LABELS_PER_TENSOR)):
        text = as_json([label_to_json(label) for label in state.labels[start : start + LABELS_PER_TENSOR]])
        tensors[f"labels.{number}"] = np.frombuffer(text.encode(), np.uint8)
    return tensors


def write(path: str | os.PathLike[str], header: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
    header = header | {"sha256": checksum(header, sorted(tensors.items()))}
    path = os.fsdecode(path)
    try:
        if path.endswith(("/", os.sep)):
            raise OSError(errno.EISDIR, "the path names a folder")
        with replacing(Path(path)) as draft:
            safetensors.numpy.save_file(tensors, draft, metadata={METADATA_KEY: as_json(header)})
    except safetensors.SafetensorError as error:
        number = re.search(r"os error (\d+)", str(error))
        raise OSError(number and int(number[1]), f"cannot save the model: {error}", path) from error
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, f"cannot save the model: {error.strerror}", path) from error


def save(path: str | os.PathLike[str], state: State, recipe: dict[str, Any] | None, **notes: Any) -> None:
    """Write a model file atomically. `notes` become extra keys of its header."""
    if not isinstance(state.settings["loss"], str):
        raise TypeError("save cannot store a custom loss, because loading runs no code. Use pickle for this model")
    if isinstance(state.settings["columns"], dict):  # JSON would turn integer keys into text, so pairs are stored.
        state = state.with_settings(columns=list(state.settings["columns"].items()))
    header = {"version": schema.VERSION, "settings": state.settings, "recipe": recipe, **notes}
    write(path, header, tensors_of(state))


def read_chunks(file: Any, names: list[str], dtype: str) -> Iterator[np.ndarray]:
    for name in names:
        tensor = file.get_tensor(name)
        if tensor.dtype != dtype or tensor.ndim != 1:
            raise ValueError(f"the type or shape of {name} is impossible")
        yield tensor


def arrays_of(file: Any, types: dict[str, str]) -> dict[str, Chunks]:
    """Group the tensors `NAME.0`, `NAME.1` and so on into one lazy reader for each array."""
    unused, arrays = set(file.keys()), dict[str, Chunks]()
    for array, dtype in types.items():
        names = list(itertools.takewhile(unused.__contains__, (f"{array}.{number}" for number in itertools.count())))
        unused.difference_update(names)
        arrays[array] = functools.partial(read_chunks, file, names, dtype)
    if unused:
        raise ValueError(f"it has the unknown array {min(unused)!r:.80}")
    return arrays


def read_header(file: Any) -> dict[str, Any]:
    if METADATA_KEY not in (file.metadata() or {}):
        raise ValueError("it is a safetensors file, but not a wltls_stream model")
    return json.loads(file.metadata()[METADATA_KEY])


def read(file: Any) -> Stored:
    """Verify an open file's checksum, and return its model in the current format version."""
    header = read_header(file)
    types = types_of(header["version"])
    if header["sha256"] != checksum(header, ((name, file.get_tensor(name)) for name in sorted(file.keys()))):
        raise ValueError("it is damaged: its checksum does not match")
    if not isinstance(header["settings"]["loss"], str):
        raise ValueError("its loss is impossible")
    if isinstance(header["settings"].get("columns"), list):
        header["settings"]["columns"] = dict(header["settings"]["columns"])
    arrays = arrays_of(file, types | {"labels": "<u1"})
    labels = [label_from_json(value) for chunk in arrays.pop("labels")() for value in json.loads(chunk.tobytes())]
    stored = Stored(header["version"], header["settings"], header["recipe"], labels, arrays, header.get("embedder"))
    return dataclasses.replace(upgraded(stored), none_label=header.get("none_label"))


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Stored]:
    """Open a model file. Its arrays are read lazily, so they must be used inside the `with` block."""
    with opened_safetensors(path) as file:
        yield read(file)


def header_of(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return a file's header without verifying the checksum, which would mean reading the whole file."""
    with opened_safetensors(path) as file:
        header = read_header(file)
        types_of(header["version"])
        return header | {"sha256": str(header["sha256"])}


@contextlib.contextmanager
def opened_safetensors(path: str | os.PathLike[str]) -> Iterator[Any]:
    """Open a file, and turn any error about its contents, also from the `with` block, into a ValueError naming it."""
    path = os.fsdecode(path)
    open(path, "rb").close()  # This raises the usual OSError for a missing or unreadable file.
    try:
        # The default backend maps the file, which would count as a second copy in memory.
        with safetensors.safe_open(path, "np", backend="pread") as file:
            yield file
        return
    except safetensors.SafetensorError as error:
        cause = f"it is cut short, damaged or not a model file ({str(error)!r:.200})"
    except json.JSONDecodeError:
        cause = "it is damaged: it holds broken JSON"
    except ValueError as error:
        cause = str(error)
    except (TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"its contents are impossible ({error!r:.200})"
    raise ValueError(f"cannot load {path!r}: {cause}")
