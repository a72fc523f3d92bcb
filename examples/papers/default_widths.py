"""Does training data alone choose a good width for the default model? Shares are in percent."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import corpora
import scores
from wltls_paper import training_examples

from wltls_stream import WLTLSClassifier
from wltls_stream.bounds import choose_width, compare_widths, error_bound

EXPONENTIAL_SAMPLE = 500  # Enough to show that this bound only counts the edges.


def check_choice(data: Path, name: str, seeds: Sequence[int]) -> Iterator[dict[str, Any]]:
    corpus = corpora.load(data, name)
    examples = training_examples(corpus)
    for seed in seeds:
        rows = compare_widths(examples, seed=seed)
        for row in rows:
            model = WLTLSClassifier(row["width"], seed=seed)
            model.learn_many(corpus.X, corpus.y)
            exponential = error_bound(model, examples[:EXPONENTIAL_SAMPLE], loss="exponential")
            yield {
                "width": row["width"],
                "seed": seed,
                "chosen": row["width"] == choose_width(rows),
                "progressive_accuracy": 100 * row["accuracy"],
                "accuracy": scores.accuracy(model, corpus.X_test, corpus.y_test),
                "bound": 100 * row["bound"],
                "exponential_bound": 100 * exponential["bound"],
            }
