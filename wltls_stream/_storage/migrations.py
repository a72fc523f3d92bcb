"""Upgrades stored models to the current format version, one version at a time."""

import dataclasses
from typing import Any

from . import schema, schema_2
from .migration_1 import TYPES_1, from_version_1
from .migration_2 import from_version_2
from .stored import Stored, in_one_chunk

TYPES = {1: TYPES_1, 2: schema_2.TYPES, schema.VERSION: schema.TYPES}
MIGRATIONS = {1: from_version_1, 2: from_version_2}
SIMILARITY_ARRAYS, N_SIMILARITY_KINDS = ("similarity_weights", "similarity_sums", "similarity_squares"), 3


def types_of(version: Any) -> dict[str, str]:
    """Return the dtype of each array of a format version, or raise ValueError if that version cannot be read."""
    if type(version) is not int or version < 1:
        raise ValueError(f"its format version, {version!r:.80}, is impossible")
    if version > schema.VERSION:
        raise ValueError(
            f"it has format version {version}, and this wltls_stream reads up to {schema.VERSION}; upgrade the package"
        )
    return TYPES[version]


def upgraded(stored: Stored) -> Stored:
    while stored.version < schema.VERSION:
        stored = MIGRATIONS[stored.version](stored)
    return with_similarities(stored)


def with_similarities(stored: Stored) -> Stored:
    """Give empty sums to a model that was saved without similarities, as the first files of format 3 were too."""
    if any(len(chunk) for name in SIMILARITY_ARRAYS if name in stored.arrays for chunk in stored.arrays[name]()):
        return stored
    zeros = {name: in_one_chunk([0] * N_SIMILARITY_KINDS, schema.TYPES[name]) for name in SIMILARITY_ARRAYS}
    return dataclasses.replace(stored, arrays=stored.arrays | zeros)
