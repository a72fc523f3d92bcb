"""What operators use: a precision, allowed classes, merging, monitoring and explanations."""

import math
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import accuracy, hard, margins, paths, restored, state, teach, tickets, topics, trained

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator.feedback import PRECISION_MARGIN

TRAIN, TEST = hard(8000), hard(3000, seed=1)


def new(**parameters):
    return WLTLSClassifier(idf=True, seed=0, **parameters)


def answered(model, stream, precision):
    return [answer == y for x, y in stream if (answer := model.predict_one(x, precision=precision)) is not None]


@pytest.mark.parametrize("rerank", [0, 32])
def test_a_precision_is_met_and_the_threshold_tells_where(rerank):
    model = teach(new(rerank=rerank), TRAIN)
    threshold, coverage = model.threshold(0.8)
    right = answered(model, TEST, 0.8)
    assert np.mean(right) == pytest.approx(0.8, abs=0.08) and len(right) / len(TEST) == pytest.approx(coverage, abs=0.1)
    for x, _ in TEST[:300]:
        [(label, probability)] = model.predict_proba_one(x, top_k=1).items()
        assert model.predict_one(x, precision=0.8) == (label if probability >= threshold else None)


@settings(max_examples=10)
@given(st.integers(0, 99), st.floats(0.45, 0.8))
def test_the_threshold_equals_a_search_of_all_past_predictions(seed, precision):
    model, results = new(), []
    for x, y in hard(1500, 20, seed):
        results += [(probability, label == y) for label, probability in model.predict_proba_one(x, top_k=1).items()]
        model.learn_one(x, y)
    weights = (1 - 1 / 3000) ** np.arange(len(results))[::-1]
    order = np.argsort([-probability for probability, _ in results])
    rows, right = np.cumsum(weights[order]), np.cumsum((weights * [good for _, good in results])[order])
    margin = PRECISION_MARGIN * np.sqrt(precision * (1 - precision) * np.cumsum(weights[order] ** 2))
    is_likely = np.array([probability for probability, _ in results])[order] >= 2 * precision - 1
    best = rows[(right - margin >= precision * rows) & (rows >= 30) & is_likely].max(initial=0) / rows[-1]
    assert model.threshold(precision)[1] == pytest.approx(best, abs=0.06)


def test_too_little_evidence_or_too_little_skill_gives_no_answer():
    rows = topics(6, 3)
    for model in (
        new(),
        teach(new(), rows),
        teach(new(), rows * 50),
        teach(new(rerank=0), sorted(TRAIN[:400], key=lambda row: row[1])),
        teach(new(), sorted(TRAIN[:400], key=lambda row: row[1])),
    ):
        assert model.threshold(0.95) is None and not answered(model, rows + TEST[:100], 0.95)
    guessing = teach(new(), [(x, n % 7) for n, (x, _) in enumerate(TRAIN[:2000])])
    assert guessing.threshold(0.9) == (math.inf, 0) and not answered(guessing, TEST[:100], 0.9)


def test_no_target_has_no_threshold():
    with pytest.raises(ValueError, match="precision must"):
        new().threshold(0)


def test_learning_a_file_again_does_not_lower_the_threshold():
    model = teach(new(), TRAIN * 2)
    assert model.stats()["recent_accuracy"] > 0.7 and np.mean(answered(model, TEST, 0.85)) > 0.8


@pytest.mark.parametrize("precision", [1, 95, -0.5, math.nan, "0.9", True])
def test_a_bad_precision_is_named(precision):
    for call in new().threshold, lambda p: new().predict_one({}, precision=p):
        with pytest.raises((TypeError, ValueError), match="precision must"):
            call(precision)


@pytest.fixture(scope="module", params=[0, 32])
def large(request):
    return teach(new(rerank=request.param), hard(12_000, 1500))


def test_among_scores_exactly_the_known_allowed_classes(large):
    rng = random.Random(0)
    for size in [1, 2, 17, 64, 65, 300, 1400]:
        x, allowed = hard(1, 1500, size)[0][0], rng.sample(large.classes, size)
        probabilities = large.predict_proba_one(x, among=allowed)
        assert probabilities.keys() == set(allowed) and sum(probabilities.values()) == pytest.approx(1)
        assert list(probabilities.values()) == sorted(probabilities.values(), reverse=True)
        assert large.predict_one(x, among=iter(allowed)) == next(iter(probabilities))
        assert large.predict_proba_one(x, 3, among=dict.fromkeys(allowed)) == dict(list(probabilities.items())[:3])
        padded = large.predict_proba_one(x, among={*allowed, None, *range(3000)})
        assert padded == probabilities if size <= 64 else list(padded) == list(probabilities)
    assert large.predict_one(x, among=["unknown"]) is None and large.predict_proba_one(x, among=[]) == {}


def test_among_keeps_the_odds_of_shortlisted_classes():
    model = trained(900, 20)
    for x, _ in topics(20, 20, seed=1, noise=20):
        x = {key: value for key, value in x.items() if " " in key}
        everything, three = (
            model.predict_proba_one(x, among=model.classes),
            model.predict_proba_one(x, among=model.classes[:3]),
        )
        assert list(everything)[:5] == list(model.predict_proba_one(x, top_k=5))
        assert three == pytest.approx({y: everything[y] / sum(map(everything.get, three)) for y in three}, rel=1e-4)


@pytest.mark.parametrize("size", [10, 100, 1000])
def test_without_the_reranker_among_finds_the_cheapest_allowed_path(size):
    model, rng = teach(new(rerank=0, loss="squared"), hard(4000, 1500)), random.Random(0)
    edges = paths(model)
    for x, _ in hard(20, 1500, seed=1):
        allowed, f = set(rng.sample(model.classes, size)), margins(model, x)
        assert f[edges[model.predict_one(x, among=allowed)]].sum() == pytest.approx(
            max(f[edges[y]].sum() for y in allowed), abs=1e-4
        )


def test_a_large_set_is_not_read_whole_and_may_change(large):
    class Watched(set):
        def __iter__(self):
            raise AssertionError("it was read")

        def __contains__(self, label):
            asked.append(label)
            return super().__contains__(label)

    allowed, asked, x = Watched(large.classes[:1200]), [], TEST[0][0]
    first = large.predict_one(x, among=allowed)
    assert len(asked) < 400
    allowed.remove(first)
    assert large.predict_one(x, among=allowed) != first


def test_a_frozenset_of_mostly_unknown_labels_is_read_once_and_follows_new_classes():
    class Label(int):
        def __hash__(self):
            hashed.append(self)
            return int(self)

    hashed, model = [], trained()
    model.rename_class("c2", Label(2))
    allowed = frozenset({"c1", *range(1000, 6000)})
    assert model.predict_one({}, among=allowed) == "c1"
    hashed.clear()
    assert model.predict_one({}, among=allowed) == "c1" and not hashed
    model.learn_one({"new": 1}, 1000)
    assert model.predict_one({"new": 1}, among=allowed) == 1000


def test_confidence_does_not_jump_where_a_set_becomes_large(large):
    rng, sums = random.Random(0), np.zeros(2)
    for x, y in hard(200, 1500, seed=1):
        others = rng.sample(large.classes, 65)
        sums += [max(large.predict_proba_one(x, 1, among={y, *others[:n]}).values()) for n in (62, 65)]
    assert sums[1] == pytest.approx(sums[0], rel=0.1)


@pytest.mark.parametrize("among", ["c1", 7, [["c1"]]])
def test_a_bad_among_is_named(among):
    with pytest.raises(TypeError, match="among must"):
        trained(50).predict_one({}, among=among)


@pytest.mark.parametrize("among", [None, ["c3", "c1", "c2", "unknown"], []])
def test_batches_answer_as_single_calls_do(among):
    model, X = teach(new(columns="auto"), tickets(900)), [x for x, _ in tickets(40, seed=1)] + [{"text": "unknown"}]
    model.merge_classes("c9", "c2")
    expected = [model.predict_one(x, precision=0.99, among=among) for x in X]
    assert model.predict_many(X, precision=0.99, among=among).tolist() == expected and None in expected
    table = model.predict_proba_many(pd.DataFrame(X), among=among)
    assert [dict(row) for _, row in table.iterrows()] == [model.predict_proba_one(x, among=among) for x in X]
    labels, probabilities = model.predict_proba_many(X, 2, among=among)
    assert [dict(zip(*row, strict=True)) for row in zip(labels, probabilities, strict=True)] == [
        model.predict_proba_one(x, 2, among=among) for x in X
    ]


@pytest.mark.parametrize("rerank", [0, 32])
def test_merging_keeps_what_both_learned(rerank):
    model = teach(new(rerank=rerank), TRAIN)
    before, counts = restored(state(model)), model.class_stats()
    names = {"c1": "c40", "c20": "c40", "c5": "c6"}
    for old, into in ("c1", "c20"), ("c20", "c40"), ("c5", "c6"):
        model.merge_classes(old, into)
    assert set(model.classes) == set(before.classes) - names.keys() and model.stats()["classes"] == 57
    assert model.class_stats()["c40"]["examples"] == sum(counts[y]["examples"] for y in ["c1", "c20", "c40"])
    for x, _ in TEST[:200]:
        old, probabilities = before.predict_proba_one(x), model.predict_proba_one(x)
        assert probabilities.keys() == set(model.classes) and sum(probabilities.values()) == pytest.approx(1)
        assert probabilities["c40"] == pytest.approx(old["c1"] + old["c20"] + old["c40"], abs=0.04)
        assert (
            model.predict_one(x) == next(iter(probabilities)) and model.predict_proba_one(x, top_k=99) == probabilities
        )
        assert model.predict_proba_one(x, among=["c40", "c1", "c7"]).keys() == {"c40", "c7"}
    merged = [(x, names[y]) for x, y in TEST if y in names]
    assert accuracy(model, merged) >= accuracy(before, [row for row in TEST if row[1] in names])
    more, unpickled = [(x, names.get(y, y)) for x, y in hard(2000, seed=2)], pickle.loads(pickle.dumps(model))
    right = accuracy(model, merged)
    assert state(teach(unpickled, more)) == state(teach(model, more)) and accuracy(model, merged) > right - 0.05


def test_a_merged_class_is_removed_with_its_target_and_its_label_is_free(tmp_path):
    model = trained()
    model.merge_classes("c1", "c2")
    model.rename_class("c2", "both")
    model.learn_one({"something else": 1}, "c1")
    model.save(tmp_path / "model")
    model = WLTLSClassifier.load(tmp_path / "model")
    assert model.predict_one({"w1_0": 1, "w1_1": 1}) == "both" and model.class_stats()["c1"]["examples"] == 1
    model.remove_class("both")
    assert "both" not in restored(state(model)).predict_proba_one({"w1_0": 1})
    assert (state(model).array("class_paths") >= 0).sum() == model.stats()["classes"] == 29


@pytest.mark.parametrize(
    ("old", "into", "error"), [("c1", "c1", ValueError), ("no", "c1", KeyError), ("c1", "no", KeyError)]
)
def test_a_bad_merge_changes_nothing(old, into, error):
    model = trained()
    with pytest.raises(error):
        model.merge_classes(old, into)
    assert state(model) == state(trained())


@pytest.mark.parametrize("rerank", [0, 32])
def test_the_monitored_figures_equal_a_tally(rerank):
    model, stream = new(rerank=rerank), hard(300, 20) + hard(300, 20)[:100]
    results = []
    for x, y in stream:
        results.append((model.predict_one(x), y))
        model.learn_one(x, y, 2)
    stats = model.stats()
    assert stats["recent_accuracy"] == pytest.approx(np.mean([answer == y for answer, y in results]))
    assert 95 <= stats["repeats"] <= 100 and stats["repeat_share"] == pytest.approx(stats["repeats"] / 400)
    for label, figures in model.class_stats().items():
        own, given = [a == y for a, y in results if y == label], [a == y for a, y in results if a == label]
        assert (figures["examples"], figures["recall"]) == (len(own), pytest.approx(np.mean(own), abs=1e-5))
        assert len(given) > 50 or figures["precision"] == pytest.approx(np.mean(given), abs=1e-5)


def test_explain_one_is_debug_one_as_data():
    model = teach(
        new(columns="auto"), [({"payee": "Corner Grocer", "sum": 5}, "food"), ({"payee": "Fuel", "sum": 90}, "car")]
    )
    x = {"payee": "Corner Grocer", "sum": 90}
    best, other = model.explain_one(x)
    assert {one["label"]: one["probability"] for one in (best, other)} == model.predict_proba_one(x)
    [word] = [part for part in best["for"] if part.get("word") == "grocer"]
    assert word["column"] == "payee" and f"'grocer' in 'payee' {word['effect']:+.2f}" in model.debug_one(x)
    assert [part["column"] for part in best["against"]] == ["sum"] and new().explain_one({"a": 1}) == []
    assert trained().explain_one({"w3_1": 1})[0]["for"][0]["feature"] == "w3_1"
