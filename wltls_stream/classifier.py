"""The River classifier, for examples that have one label each."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

from river import base

from ._estimator import feedback
from ._estimator.estimator import Estimator
from ._estimator.parameter_types import Assignment, Loss
from ._estimator.settings import checked_precision, whole_number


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
        The most classes that the reranker orders. With 0, the loss alone chooses the answer.
    idf
        Whether to apply sublinear TF-IDF weighting. Use it for word counts. With `columns`, IDF is always applied.
    top_k
        How many classes the probability methods return by default, or `None` for all. It can change on a trained model.
    max_size
        The memory budget in MiB. The least important weights are dropped to meet it. It can change on a trained model.
    seed
        The seed of the random choices.
    forgetting
        How much of what was learned fades with each example: 0.0001 is a memory of about 10,000 examples. It can
        change on a trained model.
    assignment
        How a new class gets its path: "balanced", "greedy" or "random".
    paper_classes
        The number of classes, to run the W-LTLS paper's own algorithm. The class method `paper` sets it.
    columns
        With "auto", an example is a string, a vector, or a record whose columns' kinds are inferred from their first
        values. "text", "words" or "category" does the same, but gives every string that kind. A dict sets kinds by
        column name: those three, "number", "date", "nested", "vector" or "ignore". With `None`, an example is a dict
        of numeric features, which are used as they are.
    precision
        The share of answers that must be right, such as 0.95. `predict_one` then returns `None` where it is not sure
        enough. It can change on a trained model.
    embedder
        A sentence model that adds the meaning of each text to its words, such as "Xenova/all-MiniLM-L6-v2": a name on
        the Hugging Face hub or a folder, of a model in ONNX, or any object with `encode(texts)`. It needs `columns`.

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
        loss: Loss = "exponential",
        assignment: Assignment = "random",
    ) -> Self:
        """Return the W-LTLS paper's model: exactly `n_classes` paths, and every edge learns from every example.

        It has no scaling, constant feature, margin offset or reranker. Learning more than `n_classes` is an error.
        """
        n_classes = whole_number("n_classes", n_classes, 2, 2**31 - 1)
        return cls(width=width, loss=loss, rerank=0, seed=seed, assignment=assignment, paper_classes=n_classes)

    def learn_one(
        self, x: Any, y: Hashable, w: float = 1.0, *, served: Mapping[Any, float] | None = None, check_rate: float = 1.0
    ) -> None:
        """Learn that `x` has the label `y`, with the weight `w`. After an error the model is unchanged.

        The model records whether it would have been right. If the label comes late, give as `served` what
        `predict_proba_one(x, top_k=1)` returned at the time, and that is recorded instead. If only a share of such
        cases gets a label, give that as `check_rate`, and the result stands for the others too.
        """
        if served is None and check_rate == 1:
            self._engine.learn_one(x if self._convert is None else self._convert(x), y, w)
        else:
            self._engine.learn_one(self._features(x), y, w, feedback.for_labels(self._engine, [y], served, check_rate))

    def predict_one(  # type: ignore[override]
        self, x: Any, *, precision: float | None = None, among: Iterable[Hashable] | None = None
    ) -> Any:
        """Return the likeliest class, or `None` while there is none or if "none of these" is likelier.

        With a precision, it also returns `None` unless the answer is sure enough for that; see `threshold`. The default
        is the parameter, and 0 asks for none. With `among`, it chooses from those classes alone.
        """
        if precision is None and among is None:
            return self._engine.predict_one(x if self._convert is None else self._convert(x))
        if among is None:
            return self._engine.predict_one(self._features(x), checked_precision(precision))
        return self._engine.predict_among(self._features(x), among, self._resolve_precision(precision))

    def predict_proba_one(  # type: ignore[override]
        self, x: Any, top_k: int | None = None, *, among: Iterable[Hashable] | None = None
    ) -> dict[Any, float]:
        """Return the classes' probabilities, best first: all of them, or the `top_k` best, not renormalised.

        With `among`, the probabilities are over those classes. Labels that the model does not know are ignored.
        """
        if among is None:
            return self._engine.predict_proba_one(self._features(x), self._resolve_top_k(top_k))
        return dict(self._engine.rank_among(self._features(x), among, self._resolve_top_k(top_k) or sys.maxsize))

    @property
    def _multiclass(self) -> bool:
        return True
