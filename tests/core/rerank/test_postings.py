"""A term's postings in their four forms, against plain dicts."""

import collections
import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import SUM_ERROR, Index, postings, term_hash, tuning
from streams import restored, state

from wltls_stream import WLTLSClassifier, WLTLSTagger

ALONE = 1 / math.hypot(1, tuning.CONSTANT_FEATURE)  # The scaled value of an example's only feature.


def with_classes(n, estimator=WLTLSClassifier):
    model = estimator(seed=0)
    for y in range(n):
        model.learn_one({f"own {y}": 1}, [y] if estimator is WLTLSTagger else y)
    return model


def shared(model):
    return Index(model).term(term_hash("shared"))


def test_a_term_grows_through_every_form_and_keeps_its_postings():
    model, forms, sums = with_classes(200), [], {}
    for y in random.Random(0).sample(range(200), 200):
        model.learn_one({"shared": 1}, y)
        term = shared(model)
        assert term.sums == sums | {y: pytest.approx(ALONE, rel=SUM_ERROR)}
        forms, sums = [*forms, term.form], term.sums
    assert list(dict.fromkeys(forms)) == ["singleton", "rare", "hashed", "dense"]
    assert forms.index("hashed") == tuning.MAX_RARE_CLASSES


@pytest.mark.parametrize("has_memory", [True, False])
@pytest.mark.parametrize(
    ("n_classes", "n_shared", "form"), [(32, 32, "dense"), (250, 250, "dense"), (250, 52, "hashed")]
)
def test_a_term_shrinks_and_grows_again(fail_after, has_memory, n_classes, n_shared, form):
    """The smallest dense term has fewer bytes of values than the rare one that it becomes."""
    model, rng = with_classes(n_classes), random.Random(0)
    labels = rng.sample(range(n_classes), n_shared)
    for y in labels:
        model.learn_one({"shared": 1, "also shared": 2}, y)
    assert shared(model).form == form
    expected, removed = postings(model), rng.sample(labels, n_shared - 3)
    for y in removed:
        fail_after(-1 if has_memory else 0)
        model.remove_class(y)
        fail_after(-1)
        expected = {key: value for key, value in expected.items() if key[1] != y}
        assert postings(model) == expected
    twin = restored(state(model))
    assert twin.stats() == model.stats()
    for y in removed:
        model.learn_one({"shared": 1}, y)
        twin.learn_one({"shared": 1}, y)
    assert shared(model).sums.keys() == set(labels)
    assert state(twin) == state(model)


@settings(max_examples=6)
@given(st.sampled_from([WLTLSClassifier, WLTLSTagger]), st.sampled_from([45, 300]), st.integers(0, 999))
def test_any_mix_of_learning_and_removal_leaves_the_postings_that_a_dict_has(estimator, n_classes, seed):
    model, rng = with_classes(n_classes, estimator), random.Random(seed)
    expected, twin = set(postings(model)), restored(state(model))
    for n in range(500):
        if rng.random() < (0.7 if 250 < n < 330 else 0.05) and model.classes:
            y = rng.choice(model.classes)
            model.remove_class(y)
            twin.remove_class(y)
            expected = {key for key in expected if key[1] != y}
        else:
            x = {key: rng.choice([-1, 1, 2]) for key in range(12) if rng.random() < 0.6**key}
            labels = rng.sample(range(n_classes + n // 4), rng.randint(0, 3) if estimator is WLTLSTagger else 1)
            for learner in (model, twin):
                learner.learn_one(x, labels if estimator is WLTLSTagger else labels[0])
            expected |= {(term_hash(key, value < 0), y) for key, value in x.items() for y in labels}
        if n % 50 == 49:
            assert postings(model).keys() == expected
            assert state(twin) == state(model)  # A restored term has its buckets filled in another order.
            twin = restored(state(model))
            assert twin.stats() == model.stats()


def test_rounding_has_no_bias_and_lets_a_large_sum_grow_by_small_amounts():
    """To the nearest, a sum would stop at about 256 times what one example adds."""
    model, rng, exact = WLTLSClassifier(seed=0), random.Random(0), collections.Counter()
    for _ in range(8000):
        x, y = {key: rng.uniform(0.9, 1.1) for key in rng.sample(range(60), 30)}, rng.randrange(4)
        model.learn_one(x, y)
        length = math.hypot(tuning.CONSTANT_FEATURE, *x.values())
        exact.update({(key, y): value / length for key, value in x.items()})
    index = Index(model)
    assert index.saved.scalar("weighted_examples") == pytest.approx(8000, rel=1e-3)
    errors = np.array([index.term(term_hash(key)).sums[y] / total - 1 for (key, y), total in exact.items()])
    assert abs(errors.mean()) < 0.015  # This is three standard errors.
    assert errors.std() < 0.08
