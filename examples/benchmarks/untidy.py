"""What it costs when a stream repeats itself or comes sorted by label."""

import comparison
import numpy as np
import sets
from options import Options

from wltls_stream import WLTLSClassifier


def by_order(name: str, options: Options) -> dict[str, float]:
    task, accuracies = sets.load(options.data, name), {}
    rows = np.arange(len(task.train))
    # Each row is followed by an earlier one, which is drawn log-uniformly so that the first few come very often.
    earlier = ((rows + 1) ** np.random.default_rng(0).random(len(rows))).astype(int) - 1
    orders = {
        "As it comes": rows,
        "Learned twice": np.tile(rows, 2),
        "Every other row a repeat": np.column_stack([rows, earlier]).ravel(),
        "Sorted by label": np.argsort([task.names[label] for label in task.train.y], kind="stable"),
    }
    for case, order in orders.items():
        model, train = WLTLSClassifier(columns=None if task.kind == "features" else "auto", seed=0), task.train[order]
        model.learn_many(train.for_wltls, train.y)
        accuracies[case] = comparison.accuracy_of(model, task.test)
    return accuracies
