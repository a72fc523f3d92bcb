"""Fails if a module imports from a layer above its own, or if one above the estimators reaches into them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGE = "wltls_stream"
LAYERS = [  # From the top down, as in docs/architecture.md.
    ["cli", "demo"],
    ["distributed", "bounds", "sklearn", "_server"],
    ["readers", "_tables"],
    ["__init__"],
    ["classifier", "tagger", "metrics"],
    ["_estimator"],
    ["_recipe", "_embedding"],
    ["_storage", "_extras"],
    *(
        [f"_core.{name}"]
        for name in [
            "bindings",
            "model",
            "stream",
            "dense",
            "rerank",
            "trellis",
            "features",
            "kernels",
            "base",
            "tuning",
        ]
    ),
    ["_core"],
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names}
IMPORT = re.compile(r"^\s*(?:from ([\w.]+) c?import (\([^)]*\)|.*)|c?import ([\w.]+))", re.MULTILINE)
PRIVATE_OF_A_MODEL = re.compile(r"[\w)\]]\._(engine|recipe|embedder|convert|features|get_params)\b")


def depth_of(module: list[str]) -> int | None:
    return DEPTHS.get(".".join(module[:2]), DEPTHS.get(module[0]))


def is_data_for_kernels(importer: Path, module: list[str]) -> bool:
    """The kernels loop over the structs of four parts above them, and may not call those parts' extensions."""
    is_kernel = importer.parts[1:3] == ("_core", "kernels")
    parts = ("features", "trellis", "rerank", "dense")
    return is_kernel and len(module) > 3 and module[1] in parts and module[2] != module[1]


def imports_of(source: str, folder: list[str]) -> Iterator[list[str]]:
    """Yield each imported name of the package, as its parts below the package."""
    for origin, names, module in IMPORT.findall(source):
        path = (origin or module).lstrip(".")
        dots = len(origin or module) - len(path)
        parts = [*folder[: len(folder) - dots + 1 if dots else 0], *filter(None, path.split("."))]
        if parts[0] == PACKAGE:
            for name in re.findall(r"\w+", re.sub(r" as \w+|#.*", "", names)) or ["__init__"]:
                yield [*parts[1:], name]


def faults(root: Path) -> Iterator[str]:
    for path in sorted((root / PACKAGE).rglob("*")):
        if path.suffix not in (".py", ".pyi", ".pyx", ".pxd", ".pxi"):
            continue
        where, source = path.relative_to(root), path.read_text(encoding="utf-8")
        depth = depth_of(list(where.with_suffix("").parts[1:]))
        if depth is None:
            yield f"{where} is in no layer"
            continue
        is_outside = depth < DEPTHS["__init__"]
        for module in imports_of(source, list(where.parts[:-1])):
            other = depth_of(module)
            if (DEPTHS["__init__"] if other is None else other) < depth and not is_data_for_kernels(where, module):
                yield f"{where} imports {'.'.join(module)} from a layer above it"
            elif is_outside and module[0] == "_core":
                yield f"{where} imports {'.'.join(module)}, past the estimators"
        if is_outside and (found := PRIVATE_OF_A_MODEL.search(source)):
            yield f"{where} uses a model's private _{found[1]}; _estimator/internal_api.py has what it may use"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parent.parent)) or None)
