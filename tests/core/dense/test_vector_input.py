"""Which values form a vector, and what is refused."""

import array
import random
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from streams import accuracy, blobs, captioned, measurements, state, teach, topics

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator import internal_api

STREAM = blobs(200, 8, length=20)
X, Y = np.array([x for x, _ in STREAM]), [y for _, y in STREAM]


def auto(**parameters):
    return WLTLSClassifier(**{"columns": "auto", "seed": 0} | parameters)


def learned(X, y=Y, **parameters):
    model = auto(**parameters)
    model.learn_many(X, y)
    return model


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.float64),
        lambda x: x.astype(">f4"),
        lambda x: np.repeat(x, 2)[::2],
        lambda x: x.tolist(),
        lambda x: tuple(x),
        lambda x: array.array("f", x),
        np.ma.array,
        pl.Series,
        pa.array,
    ],
)
def test_every_form_of_a_vector_is_the_same(form):
    assert state(teach(auto(), [(form(x), y) for x, y in STREAM])) == state(teach(auto(), STREAM))
    named = teach(auto(), [({"v": form(x)}, y) for x, y in STREAM])
    assert state(named) == state(teach(auto(), [({"v": x}, y) for x, y in STREAM]))


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, list, np.ndarray.tolist, pl.Series, lambda X: pd.Series([*X])]
)
def test_every_form_of_a_batch_of_vectors_is_a_loop(form):
    assert state(learned(form(X))) == state(teach(auto(), STREAM))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"v": [*X[:-1], None]}),
        pl.DataFrame({"v": [*X[:-1].tolist(), None]}),
        pl.DataFrame({"v": [*X[:-1].tolist(), None]}, schema={"v": pl.Array(pl.Float32, 20)}),
        pa.table({"v": pa.array([*X[:-1].tolist(), None], pa.list_(pa.float32(), 20))}),
    ],
)
def test_a_frames_array_column_is_a_vector(frame):
    assert state(learned(frame)) == state(teach(auto(), zip([*({"v": x} for x in X[:-1]), {}], Y, strict=True)))


@pytest.mark.parametrize("form", [np.asarray, lambda X: pl.DataFrame({"v": X}), lambda X: pd.DataFrame({"v": [*X]})])
def test_float32_is_not_copied(form):
    wide = np.random.default_rng(0).random((1000, 3072), np.float32)
    batch, model = form(wide), learned(form(wide[:2]), [0, 1])
    model.predict_many(form(wide[:2]))
    tracemalloc.start()
    try:
        model.predict_many(batch)
        assert tracemalloc.get_traced_memory()[1] < wide.nbytes / 8
    finally:
        tracemalloc.stop()


def test_an_array_that_changes_between_calls_is_read_again():
    model, buffer = auto(), np.zeros(20, np.float32)
    for x, y in STREAM:
        model.predict_one(buffer)
        buffer[:] = x
        model.learn_one(buffer, y)
    assert state(model) == state(teach(auto(), STREAM))


def test_a_plain_array_stands_for_the_only_vector_column_and_back():
    plain, named = teach(auto(), STREAM), teach(auto(), [({"v": x}, y) for x, y in STREAM])
    assert plain.predict_proba_one({"other": X[0]}) == named.predict_proba_one(X[0]) == plain.predict_proba_one(X[0])
    named.learn_many(X, Y)
    plain.learn_many([{"v": x} for x in X], Y)
    assert plain.stats() == named.stats() and named.stats()["dimensions"] == 20


def test_a_list_of_zeros_starts_a_vector_column():
    rest = [({"v": x}, y) for x, y in STREAM]
    assert state(teach(auto(), [({"v": [0] * 20}, "a"), *rest])) == state(
        teach(auto(), [({"v": np.zeros(20)}, "a"), *rest])
    )


def spoilt(value):
    return np.where(np.arange(20) == 3, value, X[0])


@pytest.mark.parametrize(
    ("known", "bad", "cause"),
    [
        (X[0], X[0][:19], "x has 19 values, but its vectors have had 20"),
        (X[0], spoilt(np.nan), "x has NaN at place 3"),
        (X[0], np.ma.masked_invalid(spoilt(np.nan)), "x has NaN at place 3"),
        (X[0], spoilt(-np.inf), "-inf at place 3 is not finite"),
        (X[0], X[:1], r"shape \(1, 20\)"),
        (X[0], X[0][:0], "empty"),
        (X[0], "a text", "no single column of text"),
        (X[0], dict(enumerate(X[0])), "record.*plain arrays"),
        (X[0], X[0].astype(str), "array of strings.*plain arrays"),
        (X[0], X[0].astype(object), "objects.*plain arrays"),
        (X[0], {"v": X[0], "w": X[1]}, "several vectors"),
        ({"v": X[0]}, {"v": [1.5, 2]}, "column 'v' has 2 values.*20"),
        ({"v": X[0]}, {"v": [None, *X[0][1:]]}, "column 'v' has NaN at place 0"),
        ({"v": X[0]}, {"v": 1.5}, "column 'v' has a number, but its kind.*vector"),
        ({"v": X[0]}, {"v": ["a"] * 20}, "column 'v' has a list"),
        ({"v": X[0]}, {"new": spoilt(np.nan)}, "column 'new' has NaN"),
        ({"v": X[0]}, {"new": np.ones(32_760)}, "limit is 32,768"),
        ({"v": X[0], "w": X[0]}, X[0], "no single vector column"),
        ({"a": 1, "b": 2}, X[0], "no single vector column"),
    ],
)
def test_a_bad_vector_is_refused_by_its_cause_and_changes_nothing(known, bad, cause):
    model, fresh = teach(auto(), [(known, "a")]), auto()
    before = state(model)
    for call in [lambda: model.learn_one(bad, "b"), lambda: model.predict_one(bad)]:
        with pytest.raises((TypeError, ValueError), match=cause):
            call()
    for learner in (model, fresh):
        with pytest.raises((TypeError, ValueError), match=f"row 1: .*{cause}"):
            learner.learn_many([known, bad], ["a", "b"])
    assert state(model) == before and state(fresh) == state(auto())


def test_a_vector_that_the_budget_cannot_hold_is_refused_and_numbers_stay_sparse():
    model = auto(max_size=0.2)
    with pytest.raises(ValueError, match=r"max_size.*vector of this length"):
        model.learn_one(np.ones(5000), "a")
    with pytest.raises(ValueError, match=r"max_size.*vector of this length"):
        model.learn_many(np.ones((100, 500)), range(100))
    assert state(model) == state(auto(max_size=0.2))
    assert teach(model, measurements(100, length=300)).stats()["dimensions"] == 0


def test_short_lists_are_nested_unless_they_are_declared():
    row = {"ids": list(range(30)), "pair": [0.5, 2.5], "long": [0.5] * 16}
    assert internal_api.column_kinds(teach(auto(), [(row, 1)])) == {"ids": "nested", "pair": "nested", "long": "vector"}
    declared = teach(auto(columns={"ids": "vector", "pair": "vector", "long": "nested"}), [(row, 1)])
    assert declared.stats()["dimensions"] == 32
    assert {"pair[1]", "long.15"} <= declared.features_one(row).keys()


@pytest.mark.parametrize("length", [6, 50])
def test_units_and_offsets_do_not_matter(length):
    stream, units = blobs(1500, 40, length=length, noise=length / 25), 10.0 ** np.linspace(-9, 9, length)
    moved = [((x.astype(float) + 1000) * units, y) for x, y in stream]
    first, second = teach(auto(), stream[:1000]), teach(auto(), moved[:1000])
    same = [first.predict_one(a) == second.predict_one(b) for (a, _), (b, _) in zip(stream, moved, strict=True)]
    assert np.mean(same[1000:]) > 0.95


@pytest.mark.parametrize("row", [0, 3, 500])
def test_one_outlier_does_not_flatten_its_column(row):
    stream = measurements(1500, length=3)
    clean = accuracy(teach(auto(), stream[:1000]), stream[1000:])
    stream[row][0]["m1"] = 1e300
    assert accuracy(teach(auto(), stream[:1000]), stream[1000:]) > clean - 0.04


@pytest.mark.parametrize("length", [12, 50])
def test_numbers_may_be_missing_or_come_late(length):
    stream, rng = measurements(2500, length=length), random.Random(0)
    early = [({"m0": x["m0"], "m1": x["m1"]}, y) for x, y in stream[:500]]
    gappy = [({name: value for name, value in x.items() if rng.random() < 0.9}, y) for x, y in stream[500:]]
    model = teach(auto(), early + gappy[:1500])
    assert model.stats()["dimensions"] == length and accuracy(model, gappy[1500:]) > 0.95
    backwards = [(dict(reversed(x.items())), y) for x, y in early + gappy[:1500]]
    assert state(teach(auto(), backwards)) == state(model)


def test_counts_of_words_stay_sparse():
    stream = topics(1500)
    model = teach(auto(), stream[:1000])
    assert model.stats()["dimensions"] == 0 and accuracy(model, stream[1000:]) > 0.95


def test_text_and_a_vector_beat_either_and_each_works_alone():
    rng = random.Random(0)
    stream = [(x | {"text": x["text"] if rng.random() < 0.6 else "hello"}, y) for x, y in captioned(4000, 200)]

    def only(name):
        return [({name: x[name]}, y) for x, y in stream]

    both = teach(auto(), stream[:3000])
    for name in ("text", "image"):
        alone = accuracy(teach(auto(), only(name)[:3000]), only(name)[3000:])
        assert accuracy(both, stream[3000:]) > alone + 0.08
        assert accuracy(both, only(name)[3000:]) > alone - 0.03


def test_a_vector_that_comes_late_does_not_hide_the_classes_that_lack_one():
    stream = captioned(2000)
    model = teach(auto(), [({"text": x["text"]}, y) for x, y in stream[:1000]])
    teach(model, [(x, y) for x, y in stream[1000:1030]])
    assert accuracy(model, stream[1500:]) > 0.9


def test_removing_a_class_deletes_its_exemplars():
    model = teach(auto(), STREAM)
    class_id, before = model.classes.index("c3"), state(model)
    model.remove_class("c3")
    after, sizes = state(model), before.array("profile_sizes")
    others = np.repeat(np.arange(len(sizes)) != class_id, 20 * sizes)
    assert sizes[class_id] and after.arrays["kept_bytes"] == before.array("kept_bytes")[others].tobytes()
    assert not after.array("profile_means").reshape(-1, 20)[class_id].any()


def test_the_budget_takes_exemplars_before_features():
    model = teach(auto(), captioned(2000, 100))
    before = model.stats()
    model.max_size = (before["bytes"] - 50 * before["kept_examples"]) / 2**20
    after = model.stats()
    assert 0 < after["kept_examples"] < before["kept_examples"] and after["weights"] == before["weights"]
