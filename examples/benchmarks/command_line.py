"""Time the whole `wltls learn` process against Vowpal Wabbit and fastText, each reading its own file of plain words.

The comparison favours them. Their times are of training alone, on a plain file, whereas that of `wltls learn`
includes starting Python, unzipping, predicting each row, and saving the model.
"""

import collections
import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import footprint
import timing
import vowpal
import vowpalwabbit


def fasttext_run(lines: Path, test: Path) -> tuple[float, float]:
    """Return the seconds and the accuracy."""
    import fasttext

    start = time.perf_counter()
    model = fasttext.train_supervised(str(lines), loss="hs", thread=1, verbose=0)
    seconds = time.perf_counter() - start
    # fastText's own test leaves out the rows whose class training never showed. Here they are wrong for both.
    labels, texts = zip(*fasttext_rows(test), strict=True)
    answers, _ = model.predict(list(texts))
    return seconds, statistics.fmean(label in answer for label, answer in zip(labels, answers, strict=True))


def vowpal_seconds(lines: Path, n_classes: int, bits: int) -> float:
    start = time.perf_counter()
    vowpalwabbit.Workspace(f"{vowpal.arguments('VW log_multi', n_classes, min(bits, 24))} -d {lines}").finish()
    return time.perf_counter() - start


def run(corpus, options) -> dict[str, Any]:
    train, test = options.data / corpus.name / "train.tsv.gz", options.data / corpus.name / "test.tsv.gz"
    rows, seconds, accuracies = fasttext_rows(train), collections.defaultdict(list), {}
    numbers = {label: n for n, label in enumerate(dict.fromkeys(label for label, _ in rows), 1)}
    with tempfile.TemporaryDirectory() as scratch:
        model, lines, vowpal_lines = (Path(scratch, name) for name in ("model.wltls", "train.txt", "train.vw"))
        lines.write_text("".join(f"{label} {text}\n" for label, text in rows), encoding="utf-8")
        vowpal_lines.write_text("".join(f"{numbers[label]} | {text}\n" for label, text in rows), encoding="utf-8")
        for _ in range(options.repeats):  # The runs are interleaved, so that a busy moment slows all of them.
            for kind in ("text", "words"):
                model.unlink(missing_ok=True)
                seconds[kind].append(timing.seconds(wltls, "learn", train, "--model", model, f"--column=text={kind}"))
                accuracies[kind] = json.loads(wltls("evaluate", test, "--model", model, "--json"))["accuracy"]
            seconds["VW log_multi"].append(vowpal_seconds(vowpal_lines, len(numbers), options.bits))
            # On one thread fastText leaves most of its matrix unset, and can end in NaN. This makes glibc zero it.
            with mock.patch.dict(os.environ, MALLOC_PERTURB_="255"):
                their_seconds, accuracies["fastText"] = footprint.in_new_process(fasttext_run, lines, test)
            seconds["fastText"].append(their_seconds)
    return {
        name: {"seconds": statistics.median(own), "accuracy": accuracies.get(name)} for name, own in seconds.items()
    }


def wltls(*arguments: str | Path) -> bytes:
    return subprocess.check_output([sys.executable, "-m", "wltls_stream.cli", *arguments])


def fasttext_rows(path: Path) -> list[tuple[str, str]]:
    """Return each label and its text as lower-case words, because fastText splits only at spaces."""
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        next(lines)
        rows = (line.split("\t", 1) for line in lines)
        return [
            ("__label__" + "_".join(label.split()), " ".join(re.findall(r"\w+", text.lower()))) for label, text in rows
        ]
