"""The River estimator for examples that have any number of labels."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river import base

from ._core.bindings.engine import engine as core
from ._core.bindings.inputs.inputs import parse_tags
from ._estimator import feedback
from ._estimator.estimator import Estimator
from ._estimator.tag_answers import Probabilities, Tags


# River's evaluator asks for probabilities only from a `Classifier`, so the tagger is one as well.
class WLTLSTagger(Estimator, base.MultiLabelClassifier, base.Classifier):
    """An online tagger for hundreds to millions of tags that nobody lists in advance.

    The trellis, the example's rare terms and the most frequent tags fill a shortlist, and each tag on it gets an
    independent probability. The parameters are those of `WLTLSClassifier`, of which three differ in meaning.

    Parameters
    ----------
    rerank
        The length of the shortlist, which also grows with the mean number of tags. With 0, only the trellis scores.
    top_k
        How many tags the probability methods return by default, or `None` for the whole shortlist.
    paper_classes
        The number of tags, to use the W-LTLS paper's graph and edge updates.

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

    def learn_one(  # type: ignore[override]
        self,
        x: Any,
        y: Iterable[Hashable] | Mapping[Any, bool],
        w: float = 1.0,
        *,
        served: Mapping[Any, Any] | None = None,
        check_rate: float = 1.0,
    ) -> None:
        """Learn that `x` has the tags `y` and no others, with the weight `w`. After an error the model is unchanged.

        `y` is a set or a list of up to 1,000 tags, which may be empty, or a dict from tags to True or False. `served`
        is what `rank_one(x)` returned at the time; it and `check_rate` work as in the classifier.
        """
        if served is None and check_rate == 1:
            self._engine.learn_one(x if self._convert is None else self._convert(x), y, w)
        else:
            tags = set(parse_tags(y))
            self._engine.learn_one(
                self._features(x), tags, w, feedback.for_labels(self._engine, tags, served, check_rate)
            )

    def predict_one(  # type: ignore[override]
        self, x: Any, *, precision: float | None = None, among: Iterable[Hashable] | None = None
    ) -> dict[Any, bool]:
        """Return `{tag: True}` for each chosen tag, best first. Looking up any other tag in it gives False.

        The probability threshold is the one that maximises F1, or with a precision, the one for that; see `threshold`.
        The default is the parameter, and 0 asks for none. With `among`, it chooses from those tags alone.
        """
        return Tags(core.predict_tags(self._engine, self._features(x), self._resolve_precision(precision), among))

    def rank_one(
        self, x: Any, top_k: int | None = None, *, among: Iterable[Hashable] | None = None
    ) -> dict[Any, float]:
        """Return the `top_k` likeliest tags, or the shortlist, with each one's own probability, best first."""
        return core.rank_tags(self._engine, self._features(x), self._resolve_top_k(top_k), among)[0]

    def predict_proba_one(  # type: ignore[override]
        self, x: Any, top_k: int | None = None, *, among: Iterable[Hashable] | None = None
    ) -> dict[Any, dict[bool, float]]:
        """Return what `rank_one` does in River's shape, `{tag: {False: 1 - p, True: p}}`.

        Looking up any other tag in it gives that tag's probability, which is small if it is not on the shortlist.
        """
        x, top_k = self._features(x), self._resolve_top_k(top_k)
        among = None if among is None else core.allowed_set(among)
        probabilities, default = core.rank_tags(self._engine, x, None, among)
        if top_k and top_k > len(probabilities) and among is None:
            probabilities, default = core.rank_tags(self._engine, x, top_k, None)
        return Probabilities(probabilities, default, top_k)
