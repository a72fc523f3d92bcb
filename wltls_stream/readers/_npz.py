"""NumPy's .npz: each array is a column, and one of two dimensions is a column of vectors."""

import zipfile
import zlib
from typing import IO, Any

import numpy as np

from .._recipe import Recipe, column_name, show, to_text
from ._format import Format, Parser, Request, show_names

_OTHER_LABELS = ("y", "labels")


def _arrays(stream: IO[bytes]) -> dict[str, np.ndarray]:
    try:
        with np.lib.npyio.NpzFile(stream) as file:
            arrays = {column_name(name): np.asarray(file[name]) for name in file}
            if len(arrays) < len(file):
                raise ValueError("two arrays' names differ only in letter case or spacing")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise ValueError(f"it is not a whole .npz file ({error})") from None
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise ValueError("an array holds Python objects, which could run code; save it as numbers or str") from None
    return {name: array[:, 0] if array.shape[1:] == (1,) else array for name, array in arrays.items()}


class Npz(Format):
    def __init__(self, stream: IO[bytes], request: Request) -> None:
        arrays, self._request = _arrays(stream), request
        if {"indptr", "indices", "data"} <= arrays.keys() or {"row", "col", "data"} <= arrays.keys():
            raise ValueError("it holds a SciPy sparse matrix; save that as LIBSVM")
        wanted = (request.label, *(_OTHER_LABELS if request.label == "label" else ()))
        label = next((name for name in wanted if name in arrays), None)
        if label is None and request.labels:
            raise ValueError(f"there is no array named {' or '.join(map(show, wanted))}; there is {show_names(arrays)}")
        if label is not None:
            arrays[request.label] = arrays.pop(label)
            if arrays[request.label].ndim != 1:
                raise ValueError(f"{show(label)} has the shape {arrays[request.label].shape}, and not one label a row")
        leading = arrays[request.label] if label else max(arrays.values(), key=np.size, default=np.empty(0))
        self.n_rows = len(np.atleast_1d(leading))
        self._arrays = {name: array for name, array in arrays.items() if self._is_column(name, array)}
        self._match_names()
        self.records = enumerate(range(self.n_rows), 1)

    def _is_column(self, name: str, array: np.ndarray) -> bool:
        if array.shape[:1] != (self.n_rows,) and array.ndim < 2:
            self._request.note(f"the array {show(name)} was left out, because it does not have a value for each row")
            return False
        if len(array) != self.n_rows:
            raise ValueError(f"{show(name)} has {len(array):,} rows, and the others have {self.n_rows:,}")
        if array.ndim > 2 or array.dtype.kind not in ("biuf" if array.ndim == 2 else "biufUS"):
            raise ValueError(f"{show(name)} is {array.dtype} in the shape {array.shape}; give it one vector a row")
        return True

    def _match_names(self) -> None:
        """A model's only column is the file's only one, whatever it is called."""
        used = list(self._request.recipe.used) if self._request.recipe else []
        names = [name for name in self._arrays if name != self._request.label]
        if len(used) == len(names) == 1:
            self._arrays[used[0]] = self._arrays.pop(names[0])
        elif missing := [name for name in used if name not in names]:
            raise ValueError(f"the model learned from {show_names(missing)}, and the file has {show_names(names)}")

    def cells(self, record: int) -> dict[str, Any]:
        cells = {name: array[record] if array.ndim > 1 else array.item(record) for name, array in self._arrays.items()}
        return {name: value.decode() if isinstance(value, bytes) else value for name, value in cells.items()}

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        def parse(record: int) -> tuple[dict[str, Any], Any]:
            cells = self.cells(record)
            of_cell = self._request.labelling.of_cell
            label = of_cell(to_text(cells[self._request.label])) if self._request.labels else None
            return recipe.encode(cells, decimal), label

        return parse
