"""Time the whole `wltls learn` process against fastText's training with hierarchical softmax on one thread.

The comparison leans towards fastText. Its time is that of `train_supervised` alone, on a plain file, whereas that of
`wltls learn` includes starting Python, unzipping, predicting each row, and saving the model.
"""

import gzip
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import footprint


def fasttext_run(lines: Path, test: Path) -> tuple[float, float]:
    """Return the seconds and the accuracy. In a used process, training on one thread can end in NaN."""
    import fasttext

    start = time.perf_counter()
    model = fasttext.train_supervised(str(lines), loss="hs", thread=1, verbose=0)
    seconds = time.perf_counter() - start
    # fastText's own test leaves out the rows whose class training never showed. Here they are wrong for both.
    labels, texts = zip(*fasttext_rows(test), strict=True)
    answers, _ = model.predict(list(texts))
    return seconds, statistics.fmean(label in answer for label, answer in zip(labels, answers, strict=True))


def run(corpus, options) -> dict[str, Any]:
    train, test = options.data / corpus.name / "train.tsv.gz", options.data / corpus.name / "test.tsv.gz"
    our_seconds, their_seconds = [], []
    with tempfile.TemporaryDirectory() as scratch:
        model, lines = Path(scratch, "model.wltls"), Path(scratch, "train.txt")
        lines.write_text("".join(f"{label} {text}\n" for label, text in fasttext_rows(train)), encoding="utf-8")
        for _ in range(options.repeats):  # Interleaved, so that a busy moment slows both.
            model.unlink(missing_ok=True)
            start = time.perf_counter()
            wltls("learn", train, "--label", "label", "--model", model)
            our_seconds.append(time.perf_counter() - start)
            seconds, their_accuracy = footprint.in_new_process(fasttext_run, lines, test)
            their_seconds.append(seconds)
        our_accuracy = json.loads(wltls("evaluate", test, "--model", model, "--json"))["accuracy"]
    return {
        "wltls": {"seconds": statistics.median(our_seconds), "accuracy": our_accuracy},
        "fasttext": {"seconds": statistics.median(their_seconds), "accuracy": their_accuracy},
    }


def wltls(*arguments: str | Path) -> bytes:
    return subprocess.check_output([sys.executable, "-m", "wltls_stream.cli", *arguments])


def fasttext_rows(path: Path) -> list[tuple[str, str]]:
    """fastText splits only at spaces, so it is given the lower-case words that wltls finds for itself."""
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        next(lines)
        rows = (line.split("\t", 1) for line in lines)
        return [
            ("__label__" + "_".join(label.split()), " ".join(re.findall(r"\w+", text.lower()))) for label, text in rows
        ]
