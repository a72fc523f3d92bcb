"""How many planted mistakes `wltls audit` finds. A share of a training part's rows gets a wrong label."""

import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import raw_input

SHARE = 0.05
DEFAULT_MIN_SCORE = 0.5


def with_mistakes(labels: list[list[str]], kind: str) -> tuple[list[list[str]], set[int]]:
    """Replace one label in some rows: by a random row's, or by the class next to it in the alphabet.

    The second kind repeats the same confusions, and where labels are codes, it confuses related classes.
    """
    rng, classes = random.Random(0), sorted({label for row in labels for label in row})
    neighbour = dict(zip(classes, classes[1:] + classes[:1], strict=True))
    labels, planted = [list(row) for row in labels], set()
    for index in rng.sample(range(len(labels)), round(SHARE * len(labels))):
        row, at = labels[index], rng.randrange(len(labels[index]))
        wrong = neighbour[row[at]] if kind == "neighbour" else rng.choice(rng.choice(labels))
        if wrong not in row:
            row[at] = wrong
            planted.add(index)
    return labels, planted


def audited(texts: list[str], labels: list[list[str]]) -> list[dict[str, Any]]:
    options = ["--tag-separator=|"] if any(len(row) > 1 for row in labels) else []
    with tempfile.TemporaryDirectory() as scratch:
        with (path := Path(scratch, "rows.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("label", "text"), *zip(map("|".join, labels), texts, strict=True)])
        command = [sys.executable, "-m", "wltls_stream.cli", "audit", path, "--json", "--min-score=0", *options]
        return list(map(json.loads, subprocess.check_output(command).splitlines()))


def run(name: str, options) -> dict[str, Any]:
    """Return the percentages of the planted mistakes that are found, and of the listed rows that were planted."""
    texts, cells = raw_input.rows_of(options, name, "train")
    figures = {}
    for kind in ("random", "neighbour"):
        labels, planted = with_mistakes([cell.split("|") for cell in cells], kind)
        rows = audited(texts, labels)
        hits = [row["line"] - 2 in planted for row in rows]
        listed = hits[: sum(row["score"] > DEFAULT_MIN_SCORE for row in rows)]
        figures[kind] = {
            "planted": len(planted),
            "listed": len(listed),
            "found": 100 * sum(listed) / len(planted),
            "planted among the listed": 100 * statistics.fmean(listed or [0]),
            "planted among the first 100": 100 * statistics.fmean(hits[:100] or [0]),
            "found in as many rows as were planted": 100 * sum(hits[: len(planted)]) / len(planted),
        }
    return figures
