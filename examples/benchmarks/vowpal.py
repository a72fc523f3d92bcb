"""Vowpal Wabbit's multiclass modes, driven through its Python package."""

import time
from typing import Any

import vowpalwabbit

TREES = ("log_multi", "recall_tree", "plt")


def arguments(mode: str, n_classes: int, bits: int, rate: float = 0.5, top_k: int = 1) -> str:
    loss = "" if mode == "log_multi" else " --loss_function logistic"
    ranking = f" --top_k {top_k}" if mode == "plt" else ""
    return f"--{mode} {n_classes}{loss}{ranking} -b {bits} -l {rate} --quiet"


def first_label(mode: str) -> int:
    return 0 if mode == "plt" else 1


def labelled(mode: str, lines: list[str], labels: list[list[int]]) -> list[str]:
    first = first_label(mode)
    return [f"{','.join(str(n + first) for n in row)} {line}" for row, line in zip(labels, lines, strict=True)]


class Stream:
    """A model that predicts and then learns each row. Both methods return the seconds that this took."""

    def __init__(self, mode: str, n_classes: int, bits: int) -> None:
        self.mode = mode
        self.workspace = vowpalwabbit.Workspace(arguments(mode, n_classes, bits))

    def on_lines(self, lines: list[str], labels: list[list[int]]) -> float:
        return self._timed(lines, labelled(self.mode, lines, labels))

    def on_parsed_examples(self, lines: list[str], labels: list[list[int]]) -> float:
        examples = [self.workspace.parse(line) for line in labelled(self.mode, lines, labels)]
        seconds = self._timed(examples, examples)
        for example in examples:
            self.workspace.finish_example(example)
        return seconds

    def _timed(self, asked: list[Any], learned: list[Any]) -> float:
        predict, learn, kind = self.workspace.predict, self.workspace.learn, self.workspace.get_prediction_type()
        start = time.perf_counter()
        for question, example in zip(asked, learned, strict=True):
            predict(question, kind)
            learn(example)
        return time.perf_counter() - start
