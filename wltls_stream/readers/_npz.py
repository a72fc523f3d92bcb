"""NumPy's .npz: each array is a column, and one of two dimensions is a column of vectors."""

import zipfile
import zlib
from typing import IO, Any

import numpy as np

from .._recipe import Recipe, column_name, quote, to_text
from ._format import Format, Parser, ReadOptions, quote_names

_DEFAULT_LABEL_ALIASES = ("y", "labels")


def _load_arrays(stream: IO[bytes]) -> dict[str, np.ndarray]:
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
    def __init__(self, stream: IO[bytes], options: ReadOptions) -> None:
        arrays, self._options = _load_arrays(stream), options
        if {"indptr", "indices", "data"} <= arrays.keys() or {"row", "col", "data"} <= arrays.keys():
            raise ValueError("it holds a SciPy sparse matrix; save that as LIBSVM")
        label_names = (options.label, *(_DEFAULT_LABEL_ALIASES if options.label == "label" else ()))
        label = next((name for name in label_names if name in arrays), None)
        if label is None and options.labels:
            expected = " or ".join(map(quote, label_names))
            raise ValueError(f"there is no array named {expected}; there is {quote_names(arrays)}")
        if label is not None:
            arrays[options.label] = arrays.pop(label)
            if arrays[options.label].ndim != 1:
                raise ValueError(f"{quote(label)} has the shape {arrays[options.label].shape}, and not one label a row")
        leading = arrays[options.label] if label else max(arrays.values(), key=np.size, default=np.empty(0))
        self.n_rows = len(np.atleast_1d(leading))
        self._arrays = {name: array for name, array in arrays.items() if self._is_usable(name, array)}
        self._match_names()
        self.rows = enumerate(range(self.n_rows), 1)

    def _is_usable(self, name: str, array: np.ndarray) -> bool:
        if array.shape[:1] != (self.n_rows,) and array.ndim < 2:
            self._options.note(f"the array {quote(name)} was left out, because it does not have a value for each row")
            return False
        if len(array) != self.n_rows:
            raise ValueError(f"{quote(name)} has {len(array):,} rows, and the others have {self.n_rows:,}")
        if array.ndim > 2 or array.dtype.kind not in ("biuf" if array.ndim == 2 else "biufUS"):
            raise ValueError(f"{quote(name)} is {array.dtype} in the shape {array.shape}; give it one vector a row")
        return True

    def _match_names(self) -> None:
        """Check that the file has the model's columns. If both have only one, its name does not matter."""
        used = list(self._options.recipe.used) if self._options.recipe else []
        names = [name for name in self._arrays if name != self._options.label]
        if len(used) == len(names) == 1:
            self._arrays[used[0]] = self._arrays.pop(names[0])
        elif missing := [name for name in used if name not in names]:
            raise ValueError(f"the model learned from {quote_names(missing)}, and the file has {quote_names(names)}")

    def cells(self, row: int) -> dict[str, Any]:
        cells = {name: array[row] if array.ndim > 1 else array.item(row) for name, array in self._arrays.items()}
        return {name: value.decode() if isinstance(value, bytes) else value for name, value in cells.items()}

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        def parse(row: int) -> tuple[dict[str, Any], Any]:
            cells = self.cells(row)
            parse_cell = self._options.label_parser.parse_cell
            label = parse_cell(to_text(cells[self._options.label])) if self._options.labels else None
            return recipe.encode(cells, decimal), label

        return parse
