"""The W-LTLS paper's bound on the training error, and choosing a width from training data alone.

The bound is a heuristic. It is often above 1, it takes codewords to be 4 apart where shortcuts can bring them to 3,
and it knows nothing of the reranker.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ._estimator import internal_api
from ._estimator.losses import sided_losses
from ._estimator.settings import checked_loss
from .classifier import WLTLSClassifier

__all__ = ["choose_width", "compare_widths", "error_bound"]

_CODE_DISTANCE = 4  # This is the paper's rho: the two closest paths differ by two edges each.
_NEGLIGIBLE_ACCURACY = 0.0025  # `choose_width` gives up this much accuracy for a smaller and faster model.


def error_bound(
    model: WLTLSClassifier,
    examples: Iterable[tuple[Any, Hashable]],
    *,
    loss: str | Callable[..., Any] = "squared_hinge",
) -> dict[str, float]:
    """Measure a trained model on the pairs `(x, y)` that it learned, in one pass and without changing it.

    Returns `binary_loss`, the mean loss over examples and edges; `bound`, the heuristic
    `edges * binary_loss / (4 * loss(0))`; and `training_error`, the share that `predict_one` gets wrong.

    `loss` takes what the classifier's does. The default is the one that AROW minimises, and not the model's decoding
    loss: the exponential and log losses charge for every edge that rightly says no, so they mostly count the edges.
    """
    if not issubclass(type(model), WLTLSClassifier):  # `isinstance` would accept a River pipeline that ends in one.
        raise TypeError(f"model must be a WLTLSClassifier, not a {type(model).__name__}")
    loss = checked_loss(loss)
    loss_at_zero = float(np.min(sided_losses(loss, np.zeros(1))))
    if loss_at_zero <= 0:
        raise ValueError(f"the bound divides by the loss at a margin of 0, which must be above 0, not {loss_at_zero:g}")
    paths = {label: np.array(edges) for label, edges in internal_api.edges_by_class(model).items()}
    count, mistakes, total_loss = 0, 0, 0.0
    for x, y in examples:
        if y not in paths:
            raise ValueError(f"the model has no class {y!r:.80}; the bound is for examples that it has learned")
        on_path, losses = sided_losses(loss, np.array(internal_api.edge_margins(model, x), np.float64))
        losses[paths[y]] = on_path[paths[y]]
        total_loss += float(losses.sum())
        mistakes += not _same_label(WLTLSClassifier.predict_one(model, x, precision=0), y)
        count += 1
    if not count:
        raise ValueError("there are no examples")
    return {
        "binary_loss": total_loss / (count * model.stats()["edges"]),
        "bound": total_loss / (count * _CODE_DISTANCE * loss_at_zero),
        "training_error": mistakes / count,
    }


def compare_widths(
    examples: Iterable[tuple[Any, Hashable]], widths: Iterable[int] = (4, 8, 16, 32, 64), **model_parameters: Any
) -> list[dict[str, Any]]:
    """Train a `WLTLSClassifier(width, **model_parameters)` for each width, and return a row for each, in order.

    `examples` is read twice for each width, so it must be a list or another re-iterable, not an iterator.
    The seed is 0 unless one is given. A row has `width`, `edges`, `bytes`, the three figures of `error_bound` (whose
    `bound` is a heuristic), and the `accuracy` and `seconds` of one pass that predicts each example before learning
    it. The time leaves out reading the examples. Shares are fractions.
    """
    if isinstance(examples, Iterator):
        raise TypeError("examples is read more than once, so it cannot be an iterator; pass list(examples)")
    if "width" in model_parameters:
        raise TypeError("compare_widths takes widths, not width")
    model_parameters.setdefault("seed", 0)
    # Every model is constructed first, so that a bad width is refused before any training.
    untrained = [WLTLSClassifier(width, **model_parameters) for width in widths]
    if not untrained:
        raise ValueError("there are no widths")
    return [_evaluate(model.clone(), examples) for model in untrained]


def choose_width(rows: Iterable[Mapping[str, Any]]) -> int:
    """Return the narrowest width of `compare_widths` whose accuracy is within a quarter of a point of the best.

    The paper reads the width off the bound. Progressive accuracy needs no held-out data either, and it sees the
    reranker, which the bound does not.
    """
    rows = list(rows)
    if not rows:
        raise ValueError("there are no rows to choose from")
    good_enough = max(row["accuracy"] for row in rows) - _NEGLIGIBLE_ACCURACY
    return min(row["width"] for row in rows if row["accuracy"] >= good_enough)


def _evaluate(model: WLTLSClassifier, examples: Iterable[tuple[Any, Hashable]]) -> dict[str, Any]:
    count, correct, seconds = 0, 0, 0.0
    for x, y in examples:
        start = time.perf_counter()
        answer = model.predict_one(x, precision=0)
        model.learn_one(x, y)
        seconds += time.perf_counter() - start
        correct += _same_label(answer, y)
        count += 1
    stats = model.stats()
    return {
        "width": model.width,
        "edges": stats["edges"],
        **error_bound(model, _read_again(examples, count)),
        "accuracy": correct / count,
        "bytes": stats["bytes"],
        "seconds": seconds,
    }


def _read_again(examples: Iterable[tuple[Any, Hashable]], expected: int) -> Iterator[tuple[Any, Hashable]]:
    """Yield the examples again, and raise if their number has changed, as it does for an iterable that wraps a pipe."""
    count = 0
    for example in examples:
        count += 1
        yield example
    if count != expected:
        raise ValueError(f"examples gave {expected:,} pairs and then {count:,}; it must give the same ones each time")


def _same_label(answer: Any, y: Hashable) -> bool:
    return y in {answer}  # The model compares labels like a set. NumPy's == would broadcast over a tuple.
