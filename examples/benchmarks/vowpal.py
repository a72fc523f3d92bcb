"""Vowpal Wabbit's three tree modes, driven through its Python package."""

import itertools
import time
from pathlib import Path

import pylibvw
import vowpalwabbit

MODES = {
    "VW log_multi": "--log_multi {}",
    "VW recall_tree": "--recall_tree {} --loss_function logistic",
    "VW plt": "--plt {} --top_k 1 --loss_function logistic",
}


def arguments(mode: str, n_classes: int, bits: int, rate: float = 0.5) -> str:
    return f"{MODES[mode].format(n_classes)} -b {bits} -l {rate} --quiet"


def feature_lines(X) -> list[str]:
    cells = [f"{column}:{value:.6g}" for column, value in zip(X.indices.tolist(), X.data.tolist(), strict=True)]
    return [" | " + " ".join(cells[a:b]) for a, b in itertools.pairwise(X.indptr.tolist())]


def labelled(mode: str, lines: list[str], y) -> list[str]:
    first = 0 if mode == "VW plt" else 1
    return [f"{label + first}{line}" for label, line in zip(y, lines, strict=True)]


class Learner:
    def __init__(self, mode: str, n_classes: int, bits: int, rate: float = 0.5) -> None:
        self.mode = mode
        self.workspace = vowpalwabbit.Workspace(arguments(mode, n_classes, bits, rate))

    def test_then_train(self, lines: list[str], y) -> float:
        """Return the seconds spent. Parsing is not among them."""
        examples = [self.workspace.parse(line) for line in labelled(self.mode, lines, y)]
        predict, learn, kind = self.workspace.predict, self.workspace.learn, self.workspace.get_prediction_type()
        start = time.perf_counter()
        for example in examples:
            predict(example, kind)
            learn(example)
        seconds = time.perf_counter() - start
        for example in examples:
            self.workspace.finish_example(example)
        return seconds

    def predict(self, lines: list[str]) -> list[int]:
        answers = [self.workspace.predict(line) for line in lines]
        return (
            [answer[0] if answer else -1 for answer in answers] if self.mode == "VW plt" else [a - 1 for a in answers]
        )


def seconds_from_cache(options: str, cache: Path) -> float:
    """Time a pass over VW's own cache file, with no Python in the loop. Setting up its table is not counted."""
    workspace = vowpalwabbit.Workspace(f"{options} --cache_file {cache}")
    start = time.perf_counter()
    pylibvw.vw.run_parser(workspace)
    seconds = time.perf_counter() - start
    if not workspace.get_weighted_examples():
        raise RuntimeError("Vowpal Wabbit read nothing from its cache")
    workspace.finish()
    return seconds


def write_cache(options: str, lines: list[str], cache: Path) -> None:
    text = cache.with_suffix(".txt")
    text.write_text("\n".join(lines) + "\n")
    vowpalwabbit.Workspace(f"{options} -d {text} --cache_file {cache}").finish()
