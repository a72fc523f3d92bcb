"""What both heads do with an example's terms, in NumPy.

A posting is rounded at random, so a reference with a state of its own would drift away from the model. This one starts
each example from the model's stored state, and must arrive at the next one to within a single rounding.
"""

import copy
import math

import numpy as np
from internals import SUM_ERROR, WEIGHT_ERROR, Index, term_hash, tuning


class Example:
    """An example's scaled values, and its terms as the model has them before it learns."""

    def __init__(self, model, x):
        self.index, self.hashes = Index(model), [term_hash(key, value < 0) for key, value in x.items()]
        self.values = np.abs(list(x.values())) / math.hypot(tuning.CONSTANT_FEATURE, *x.values())
        self.terms = [self.index.term(hashed) for hashed in self.hashes]
        self.is_rare = np.array([term.is_rare for term in self.terms])

    def statistic(self, name):
        return np.array([getattr(term, name) for term in self.terms])

    def postings(self, name, labels):
        return np.array([[getattr(term, name).get(label, 0) for term in self.terms] for label in labels])

    def pair_features(self, labels, path_scores, rare_only=False):
        """Return a row for each label, by the formulas in rerank/pair_features.pxd."""
        v, counts, sums = self.values, self.statistic("count"), self.statistic("sum")
        is_used = self.is_rare | (not rare_only)
        y, class_weights = (self.postings(name, labels) * is_used for name in ("sums", "class_weights"))
        n, class_sums, class_squares = np.array([self.index.totals(label) for label in labels]).T
        share, norms = y / (sums + 1), np.linalg.norm(v) * np.sqrt(class_squares)
        repetition = np.maximum(
            0, 1 - np.array([len(term.sums) for term in self.terms]) / (self.statistic("labels") + 1)
        )
        cosine, counted = np.minimum(y @ v / norms, 1), np.maximum(n, 1)
        estimates = y * counts / np.maximum(sums * (counts + tuning.ESTIMATE_PRIOR_COUNT), 1e-9)
        columns = [
            *[path_scores, np.log(counted), 1 / counted, np.minimum(class_squares / n**2, 1), cosine**0.5, cosine],
            *[np.minimum(np.sqrt(y) @ v / np.sqrt(class_sums), 1), np.log(tuning.SHARE_FLOOR + share @ v)],
            *[np.sqrt(share) @ v, np.sqrt(share) @ (v * repetition), (y > 0) @ (v * repetition) / v.sum()],
            *[(y > 0) @ (v * self.statistic("weight")), class_weights @ v, np.minimum(estimates.max(axis=1), 1)],
        ]
        return np.stack(columns, axis=1)

    def associations(self, labels):
        """Return the association of each tag with each term, before the tag's own count is taken into account."""
        counts = self.statistic("count")
        together = self.postings("sums", labels) * counts / np.maximum(self.statistic("sum"), 1e-9)
        return together / (counts + tuning.ASSOCIATION_PRIOR_COUNT) ** (2 / 3)

    def check_learning(self, model, labels, w, errors, moved, squared_error, global_lr, local_lr):
        """Check the terms and the classes' totals of a model that has now learned the example.

        The terms' weights learn from `errors`, and the postings' weights from `moved`. Both are by label.
        """
        after = Index(model, self.index.epoch)
        for hashed, v, old in zip(self.hashes, self.values, self.terms, strict=True):
            new, found = copy.copy(old), after.term(hashed)
            gradient = v * sum(error for label, error in errors.items() if label in old.sums)
            new.weight_squares += global_lr * gradient**2
            new.weight += global_lr * gradient / math.sqrt(new.weight_squares + tuning.TERM_WEIGHT_DAMPING)
            new.posting_squares += local_lr * v * v * squared_error
            step = local_lr * v / math.sqrt(new.posting_squares + tuning.TERM_CLASS_WEIGHT_DAMPING)
            new.count, new.labels, new.sum = old.count + 1, old.labels + len(labels), old.sum + w * v
            if found.form == "singleton":  # Its posting is all that it has.
                assert old.form == "unknown" and len(labels) == 1
                new.sum, new.posting_squares = sum(found.sums.values()), 0
            for name in ("count", "labels", "sum", "weight", "weight_squares", "posting_squares"):
                assert math.isclose(getattr(found, name), getattr(new, name), rel_tol=1e-4, abs_tol=1e-4), name
            assert found.sums.keys() == {*old.sums, *labels}
            # Forgetting rounds a posting once more.
            roundings = 1.01 if self.index.epoch == 0 else 2
            for label, y in found.sums.items():
                expected = old.sums.get(label, 0) + w * v * (label in labels)
                assert math.isclose(y, expected, rel_tol=roundings * SUM_ERROR * (label in labels or roundings == 2))
                before = old.class_weights.get(label, 0)
                expected = before + step * moved.get(label, 0)
                margin = roundings * WEIGHT_ERROR * max(abs(before), abs(expected)) + 1e-4
                assert abs(found.class_weights[label] - expected) <= margin, (label, old.form)
        for label in labels:
            y, added = self.postings("sums", [label])[0], w * self.values
            expected = self.index.totals(label) + np.array([w, added.sum(), added @ (2 * y + added)])
            np.testing.assert_allclose(after.totals(label), expected, rtol=1e-5 if roundings < 2 else WEIGHT_ERROR)
        return after.saved
