"""A folder of Parquet parts, as Spark, Dask and DuckDB write one. It implements `Source`."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._source import Source

_TABLE_METADATA = ("_delta_log", ".hoodie", "metadata/*.metadata.json")  # These are Delta's, Hudi's and Iceberg's.


def is_folder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and source != "-" and os.path.isdir(source)


def parts_of(folder: str | os.PathLike[str]) -> list[Path]:
    """Return the parts in the order of their numbers, without the writers' own files, such as _SUCCESS."""

    def by_number(path: Path) -> list[Any]:
        return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split("([0-9]+)", str(path)))]

    if any(any(Path(folder).glob(pattern)) for pattern in _TABLE_METADATA):
        raise ValueError("it is a Delta, Hudi or Iceberg table, which keeps outdated parts too; export it as Parquet")
    paths = (path for path in Path(folder).rglob("*.parquet") if path.is_file())
    parts = [one for one in paths if not any(name.startswith(("_", ".")) for name in one.relative_to(folder).parts)]
    if not parts:
        raise ValueError("it is a folder, and has no .parquet files")
    return sorted(parts, key=by_number)


class Folder(Source):
    def __init__(self, path: Any) -> None:
        self.path, self.parts = path, parts_of(path)
        self.size, self.bytes_read, self._start = sum(part.stat().st_size for part in self.parts), 0, 0

    def binary_format(self) -> str:
        return "parquet"

    @contextlib.contextmanager
    def reopened(self) -> Iterator[Source]:
        yield self
