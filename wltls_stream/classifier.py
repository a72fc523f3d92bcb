"""The River classifier. It validates and delegates; the compiled core computes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Self

from river import base

from ._core.python import monitor
from ._estimator.estimator import Estimator
from ._estimator.settings import precision_of, whole_number


class WLTLSClassifier(Estimator, base.MiniBatchClassifier):
    """An online classifier for hundreds to millions of classes that nobody lists in advance.

    Each class is a path through a trellis, and each edge has a linear AROW learner. Decoding finds the classes with
    the least total loss, in time that grows with the logarithm of their number, and a small reranker orders them.

    Parameters
    ----------
    width
        The number of vertices in each slice of the trellis. Wider is more accurate, larger and slower.
    loss
        The decoding loss: "exponential", "squared", "log", "hinge", "squared_hinge", "hamming", a
        `river.optim.losses.BinaryLoss`, or a function `L(z)` of an array. It can change on a trained model.
    rerank
        How many classes the reranker orders. With 0, the loss alone chooses the answer.
    idf
        Whether to damp the values and weigh them by inverse document frequency. Use it for counts of words. Raw
        input is always weighed so.
    top_k
        The default of both probability methods; `None` gives every class. It can change on a trained model.
    max_size
        The memory budget in MiB. The model drops what matters least to stay inside it. It can change on a trained
        model.
    seed
        The seed of the random choices.
    forgetting
        How much of what was learned fades with each example: 0.0001 is a memory of about 10,000 examples. It can
        change on a trained model.
    assignment
        How a new class gets its path: "balanced", "greedy" or "random".
    paper_classes
        Turns on the paper's recipe, for that many classes. `paper` fills it in.
    columns
        With "auto", an example is a string, a vector, or a record whose columns get their kinds from their first
        values. "text", "words" or "category" does the same with that kind for every string. A dict gives columns their
        kinds by name: those three, "number", "date", "nested", "vector" or "ignore". With `None`, an example is a dict
        of finished features.

    Examples
    --------
    >>> from wltls_stream import WLTLSClassifier
    >>> model = WLTLSClassifier(columns="auto", seed=0)
    >>> model.learn_one("my card was charged twice", "billing")
    >>> model.learn_one("the app crashes on start", "bugs")
    >>> model.predict_one("charged twice again")
    'billing'

    References
    ----------
    [^1]: Evron, Moroshko and Crammer. Efficient loss-based decoding on graphs for extreme classification. NeurIPS 2018.
    [^2]: Joshi, Amini, Partalas, Ralaivola, Usunier and Gaussier. Multi-class to binary reduction of large-scale
        classification problems. BigTargets workshop, ECML 2015.
    """

    @classmethod
    def paper(
        cls,
        n_classes: int,
        width: int = 16,
        seed: int | None = None,
        *,
        loss: str | Callable[..., Any] = "exponential",
        assignment: str = "random",
    ) -> Self:
        """The W-LTLS paper's recipe: a graph of exactly `n_classes` paths, where every edge learns every example.

        It has no scaling, constant feature, offset or reranker. One class more than `n_classes` is an error.
        """
        n_classes = whole_number("n_classes", n_classes, 2, 2**31 - 1)
        return cls(width=width, loss=loss, rerank=0, seed=seed, assignment=assignment, paper_classes=n_classes)

    def learn_one(self, x: Any, y: Hashable, w: float = 1.0) -> None:
        """Learn that `x` has the label `y`, with the weight `w`. After an error the model is unchanged."""
        self._engine.learn_one(x if self._recipe is None else self._recipe(x), y, w)

    def predict_one(  # type: ignore[override]
        self, x: Any, *, precision: float | None = None, among: Iterable[Hashable] | None = None
    ) -> Any:
        """Return the likeliest class, or `None` while there is none.

        With `precision`, it also returns `None` unless answers this sure have lately been right that often; see
        `threshold`. With `among`, it chooses from those classes alone.
        """
        if precision is None and among is None:
            return self._engine.predict_one(x if self._recipe is None else self._recipe(x))
        if among is None:
            return self._engine.predict_one(self._features(x), precision_of(precision))
        ranked = self._engine.rank_among(self._features(x), among, 1, precision_of(precision))
        return ranked[0][0] if ranked else None

    def predict_proba_one(  # type: ignore[override]
        self, x: Any, top_k: int | None = None, *, among: Iterable[Hashable] | None = None
    ) -> dict[Any, float]:
        """Return the classes' probabilities, best first: all of them, or the `top_k` best, not renormalised.

        With `among`, the probabilities are over those classes. Labels that the model does not know are ignored.
        """
        if among is None:
            return self._engine.predict_proba_one(self._features(x), self._top(top_k))
        return dict(self._engine.rank_among(self._features(x), among, self._top(top_k) or sys.maxsize, 0))

    def threshold(self, precision: float) -> tuple[float, float] | None:
        """Return the least probability at which recent answers met `precision`, and the share of them that reached it.

        It is `None` while there are too few results to tell, and `(inf, 0.0)` if no probability is high enough. The
        results are those of the examples that were learned, so right answers must be fed back as well as corrections.
        """
        return monitor.threshold(self._engine, precision_of(precision, is_optional=False))

    @property
    def _multiclass(self) -> bool:
        return True
