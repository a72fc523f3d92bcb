"""The River estimator for examples that have any number of labels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river import base

from ._core.python import monitor, tagging
from ._core.python.among import allowed_set
from ._estimator.estimator import Estimator
from ._estimator.settings import precision_of
from ._estimator.tag_answers import Probabilities, Tags


# As a Classifier too, it is asked for probabilities by River's evaluator when a metric needs them.
class WLTLSTagger(Estimator, base.MultiLabelClassifier, base.Classifier):
    """An online tagger for hundreds to millions of tags that nobody lists in advance.

    It has the core and the parameters of `WLTLSClassifier`. The trellis, the rare words and the commonest tags fill a
    shortlist, and each tag on it gets a probability of its own.

    Parameters
    ----------
    width
        The number of vertices in each slice of the trellis. Wider is more accurate, larger and slower.
    loss
        The decoding loss, as for the classifier. It can change on a trained model.
    rerank
        The length of the shortlist, which also grows with the number of tags that examples have. With 0, the trellis
        alone judges the tags.
    idf
        Whether to damp the values and weigh them by inverse document frequency. Use it for counts of words.
    top_k
        The default of the methods that give probabilities; `None` gives the shortlist. It can change on a trained
        model.
    max_size
        The memory budget in MiB. It can change on a trained model.
    seed
        The seed of the random choices.
    forgetting
        How much of what was learned fades with each example. It can change on a trained model.
    assignment
        How a new tag gets its path: "balanced", "greedy" or "random".
    paper_classes
        Turns on the paper's graph and edge updates, for that many tags.
    columns
        With "auto", an example is a string, a vector or a record, as for the classifier. With `None`, it is a dict of
        finished features.

    Examples
    --------
    >>> from wltls_stream import WLTLSTagger
    >>> tagger = WLTLSTagger(columns="auto", seed=0)
    >>> tagger.learn_one("how long do I rest bread dough", {"bread", "dough"})
    >>> tagger.learn_one("which pan is best for steak", ["pans", "steak"])
    >>> tagger.predict_one("my dough will not rise")
    {'bread': True, 'dough': True}
    """

    _has_tags = True

    def learn_one(self, x: Any, y: Iterable[Hashable] | Mapping[Any, bool], w: float = 1.0) -> None:  # type: ignore[override]
        """Learn that `x` has the tags `y` and no others, with the weight `w`. After an error the model is unchanged.

        `y` is a set or a list of up to 1,000 tags, which may be empty, or a dict from tags to True or False.
        """
        tagging.learn_one(self._engine, x if self._recipe is None else self._recipe(x), y, w)

    def predict_one(  # type: ignore[override]
        self, x: Any, *, precision: float | None = None, among: Iterable[Hashable] | None = None
    ) -> dict[Any, bool]:
        """Return `{tag: True}` for each chosen tag, best first. Looking up any other tag in it gives False.

        It chooses as many as give the best F1, or with `precision`, as many as have lately been right that often; see
        `threshold`. With `among`, it chooses from those tags alone.
        """
        x = x if self._recipe is None else self._recipe(x)
        return Tags(tagging.chosen(self._engine, x, 0 if precision is None else precision_of(precision), among))

    def rank_one(
        self, x: Any, top_k: int | None = None, *, among: Iterable[Hashable] | None = None
    ) -> dict[Any, float]:
        """Return the `top_k` likeliest tags, or the shortlist, with each one's own probability, best first."""
        return tagging.ranking(self._engine, self._features(x), self._top(top_k), among)[0]

    def predict_proba_one(  # type: ignore[override]
        self, x: Any, top_k: int | None = None, *, among: Iterable[Hashable] | None = None
    ) -> dict[Any, dict[bool, float]]:
        """Return what `rank_one` does in River's shape, `{tag: {False: 1 - p, True: p}}`.

        Looking up any other tag in it gives that tag's probability, which is a small one if it is off the shortlist.
        """
        x, top_k = self._features(x), self._top(top_k)
        among = None if among is None else allowed_set(among)
        chances, unlisted = tagging.ranking(self._engine, x, None, among)
        if top_k and top_k > len(chances) and among is None:
            chances, unlisted = tagging.ranking(self._engine, x, top_k, None)
        return Probabilities(chances, unlisted, top_k)

    def threshold(self, precision: float) -> tuple[float, float] | None:
        """Return the least probability at which recent tags met `precision`, and the recall that this leaves.

        It is `None` while there are too few results to tell, and `(inf, 0.0)` if no probability is high enough.
        """
        return monitor.threshold(self._engine, precision_of(precision, is_optional=False))
