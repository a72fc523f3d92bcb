"""`python -m wltls_stream.demo` learns which module of Python's standard library a function comes from."""

import random
import re
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

from . import WLTLSClassifier
from ._estimator.internal_api import INSTRUCTION_SET

FUNCTION = re.compile(r"^( *)(?:async )?def .*\n(?:\1[ )].*\n|\s*\n)*", re.MULTILINE)
NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}
REPORTS = 10


def _functions() -> Iterator[tuple[str, str]]:
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        if NOT_THE_LIBRARY.isdisjoint(parts):
            module = ".".join(parts).removesuffix(".__init__")
            for function in FUNCTION.finditer(path.read_text(encoding="utf-8", errors="replace")):
                yield function[0], module


def _main() -> None:
    stream = list(_functions())
    if not stream:
        raise SystemExit("This Python has no source files of its standard library to learn from.")
    random.Random(0).shuffle(stream)
    print(f"Which module is this function from? {len(stream):,} functions of Python's standard library.")
    print(f"Each is predicted from its raw text and then learned, once, on the {INSTRUCTION_SET} kernels.\n")
    print(f"{'examples':>9} {'classes':>8} {'accuracy':>9} {'lately':>7} {'examples/s':>11}")
    model = WLTLSClassifier(columns="auto", seed=0)
    seen = correct = 0
    for report in range(1, REPORTS + 1):
        part = stream[seen : max(seen + 1, len(stream) * report // REPORTS)]
        part_correct = 0
        start = time.perf_counter()
        for x, y in part:
            part_correct += model.predict_one(x) == y
            model.learn_one(x, y)
        speed = len(part) / (time.perf_counter() - start)
        seen += len(part)
        correct += part_correct
        recent = part_correct / max(len(part), 1)
        print(f"{seen:9,} {len(model.classes):8,} {correct / seen:9.1%} {recent:7.1%} {speed:11,.0f}")


if __name__ == "__main__":
    _main()
