"""A precision that is delivered, "none of these", rejected answers, served answers and calibration."""

import copy
import math
import pickle
import random

import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import compose
from streams import accuracy, as_text, blobs, hard, restored, scores, state, tagged, teach, topics

from wltls_stream import WLTLSClassifier, WLTLSTagger, distributed
from wltls_stream._core.bindings.engine.engine import replace_results
from wltls_stream._estimator.feedback import PRECISION_MARGIN

TRAIN, TEST = hard(6000), hard(3000, seed=1)


@pytest.fixture(scope="module")
def learned():
    return teach(WLTLSClassifier(idf=True, seed=0), TRAIN)


@pytest.fixture
def model(learned):
    return copy.deepcopy(learned)


@pytest.fixture
def tagger():
    return teach(WLTLSTagger(seed=0), tagged(1500))


def delivered(model, rows, precision=None):
    """Return the precision and the coverage."""
    right = [answer == y for x, y in rows if (answer := model.predict_one(x, precision=precision)) is not None]
    return np.mean(right) if right else 1, len(right) / len(rows)


def off_topic(n, seed):
    rng = random.Random(seed)
    return [
        dict.fromkeys([*(f"weather {rng.randrange(40)}" for _ in range(3)), rng.choice(list(x))], 1)
        for x, _ in hard(n, seed=seed)
    ]


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(20, 3000), st.sampled_from([0.5, 0.8, 0.95]))
def test_the_threshold_is_the_lowest_that_a_search_of_wilsons_bounds_accepts(seed, n, precision):
    rng, model = np.random.default_rng(seed), WLTLSClassifier()
    confidence = rng.beta(3, 1, n)
    is_right = rng.random(n) < confidence
    replace_results(model._engine, list(zip(confidence.tolist(), is_right.tolist(), strict=True)), 0)
    bins = np.minimum(80 * (1 - np.sqrt(1 - confidence)), 79).astype(int)
    answers, hits = (np.repeat(np.bincount(bins, w, 80) / 4, 4)[::-1] for w in (None, is_right))
    edges = 1 - (np.arange(321) / 320) ** 2
    count, z = np.maximum(np.cumsum(answers), 1e-9), PRECISION_MARGIN
    share = np.cumsum(hits) / count
    spread = z * np.sqrt(share * (1 - share) / count + z**2 / 4 / count**2)
    lower = (share + z**2 / 2 / count - spread) / (1 + z**2 / count)
    is_accepted = (lower >= precision) & (count >= 30) & (answers > 0) & (edges[:-1] > 2 * precision - 1)
    if n < max(30, z**2 * precision / (1 - precision)):
        assert model.threshold(precision) is None
    elif not is_accepted.any():
        assert model.threshold(precision) == (math.inf, 0)
    else:
        last = np.flatnonzero(is_accepted)[-1]
        assert model.threshold(precision) == pytest.approx((max(edges[last + 1], 2 * precision - 1), count[last] / n))


def test_a_model_that_is_always_right_answers_neither_junk_nor_other_topics():
    model = teach(WLTLSClassifier(columns="auto", precision=0.95), [(as_text(x), y) for x, y in topics(1000, 4)])
    assert model.threshold()[0] >= 2 * 0.95 - 1
    assert delivered(model, [(as_text(x), y) for x, y in topics(200, 4, 1)])[1] > 0.9
    junk = [
        "",
        "...",
        "vrkq zzplm",
        "какая завтра погода",
        "best soup recipe",
        as_text(topics(1, 4)[0][0]).split()[0] + " qq zz xx",
    ]
    assert [model.predict_one(x) for x in junk] == list(model.predict_many(junk)) == [None] * 6
    assert list(model.predict_many(junk, among={"c0"})) == [None] * 6
    assert None not in model.predict_many(junk, precision=0)


def test_a_tagger_gives_no_tags_at_a_precision_where_nothing_is_known():
    tagger = teach(WLTLSTagger(precision=0.9), [(x, {"always", y}) for x, y in topics(1000)])
    assert "always" in tagger.predict_one(topics(1, seed=1)[0][0])
    assert not tagger.predict_one({"unknown": 1}) and not tagger.predict_one({}, among={"always"})


def test_precision_is_a_parameter(model, tmp_path):
    answers = [model.predict_one(x, precision=0.9) for x, _ in TEST[:200]]
    model.precision = 0.9
    model.save(tmp_path / "model")
    for other in (model, WLTLSClassifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        pipeline = compose.FuncTransformer(dict) | other
        assert [pipeline.predict_one(x) for x, _ in TEST[:200]] == answers
    assert None in answers and model.clone().precision == 0.9 and model.threshold() == model.threshold(0.9)
    for wrong in (0, 1, 95, "high"):
        with pytest.raises((TypeError, ValueError), match="precision"):
            model.precision = wrong
    model.precision = None
    assert model.predict_one({}) is not None


@pytest.mark.parametrize("share", [1, 0.5, 0.25])
def test_the_precision_is_delivered_after_a_cut(model, share):
    model.max_size = share * model.stats()["bytes"] / 2**20
    precision, coverage = delivered(model, TEST, 0.8)
    assert precision >= 0.8 and coverage > 0.2


def test_one_allowed_class_is_answered_only_if_it_fits(model):
    def answered(choose):
        return np.mean([model.predict_one(x, among={choose(y)}, precision=0.9) is not None for x, y in TEST[:300]])

    assert answered(lambda y: y) > 0.5 and answered(lambda y: f"c{(int(y[1:]) + 30) % 60}") < 0.05


def test_one_example_of_each_class_gives_honest_probabilities():
    seeds = list({y: (x, y) for x, y in topics(2000, 100, noise=10_000)}.values())
    model = teach(WLTLSClassifier(seed=0), seeds)
    right, overconfidence = scores(model, topics(500, 100, seed=1, noise=10_000))
    assert right > 0.3 and abs(overconfidence) < 0.2
    assert all(model.predict_proba_one(x)[y] > 0.5 for x, y in seeds)


@pytest.mark.parametrize("rerank", [0, 32])
def test_none_of_these_is_learned_and_is_no_class(rerank):
    model, rows = WLTLSClassifier(idf=True, seed=0, rerank=rerank), TRAIN + [(x, None) for x in off_topic(300, 2)]
    for x, y in random.Random(0).sample(rows, len(rows)):
        model.reject_one(x) if y is None else model.learn_one(x, y)
    assert accuracy(model, [(x, None) for x in off_topic(200, 3)]) > 0.9
    assert delivered(model, TEST)[1] > 0.97
    classes, x = {y for _, y in TRAIN}, off_topic(1, 3)[0]
    assert set(model.classes) == model.class_stats().keys() == classes and model.stats()["classes"] == len(classes)
    for probabilities in (model.predict_proba_one(x), model.predict_proba_one(x, top_k=100)):
        assert probabilities.keys() == classes and sum(probabilities.values()) == pytest.approx(1)
    assert model.predict_one(x, among={"c1"}) is None
    assert {entry["label"] for entry in model.explain_one(x)} <= classes
    assert state(teach(restored(state(model)), TEST[:50])) == state(teach(model, TEST[:50]))


@pytest.mark.parametrize("x", ["how tall is Everest", {"text": "how tall", "amount": 3.0}, np.arange(40.0)])
def test_none_of_these_can_come_before_any_class_and_outlast_them(x):
    model = WLTLSClassifier(columns="auto", seed=0)
    for _ in range(2):
        model.reject_one(x)
        model = copy.deepcopy(model)
        assert model.predict_one(x) is None and model.predict_proba_one(x) == {} and model.classes == []
        assert list(model.predict_many([x])) == [None] and model.predict_proba_many([x]).shape == (1, 0)
        other = -x if isinstance(x, np.ndarray) else "a refund" if isinstance(x, str) else {"text": "a refund"}
        model.learn_one(other, "billing")
        assert model.predict_one(other) == "billing" and model.predict_one(x) is None
        assert model.predict_proba_one(x, top_k=3) == {"billing": pytest.approx(1)}
        model.remove_class("billing")


def test_a_cluster_goes_on_from_a_model_with_none_of_these():
    model = teach(WLTLSClassifier(idf=True, seed=0), TRAIN[:1000])
    for x in off_topic(50, 2):
        model.reject_one(x)
    with dask.config.set(scheduler="synchronous"):
        model = distributed.learn(model, dask.bag.from_sequence([*TRAIN[1000:4000], ({"z": 1}, "z")], npartitions=2))
    assert accuracy(model, [(x, None) for x in off_topic(100, 3)]) > 0.8 and model.predict_one({"z": 1}) == "z"


@pytest.mark.parametrize("rows", [TRAIN[:1000], blobs(600, 20)], ids=["features", "vectors"])
@pytest.mark.parametrize("rerank", [0, 32])
def test_a_rejected_answer_is_not_given_again_until_it_is_taught(rows, rerank):
    model = WLTLSClassifier(seed=0, rerank=rerank, columns=None if isinstance(rows[0][0], dict) else "auto")
    teach(model, rows)
    for x, _ in rows[:10]:
        rejected = []
        for _ in range(3):
            rejected.append(model.predict_one(x))
            model.reject_one(x, rejected[-1])
            model = copy.deepcopy(model)
            assert model.predict_one(x) not in rejected
        assert sum(model.predict_proba_one(x).values()) == pytest.approx(1)
        before = model.predict_proba_one(x)[rejected[0]]
        assert teach(model, [(x, rejected[0])]).predict_proba_one(x)[rejected[0]] > before


def test_rejecting_the_only_class_leaves_no_answer():
    model = teach(WLTLSClassifier(), [({"a": 1}, "only")])
    model.reject_one({"a": 1}, "only")
    assert model.predict_one({"a": 1}) is None and model.predict_one({"a": 1, "b": 1}) == "only"


def test_a_rejection_never_teaches_the_models_own_answer_or_one_that_was_rejected():
    model, x = teach(WLTLSClassifier(), [({"a": 1}, "A"), ({"b": 1}, "B")] * 3), {"a": 2, "b": 1}
    before = state(model).array("class_examples").tolist()
    model.reject_one(x, "B")
    model.reject_one(x, "A")
    assert state(model).array("class_examples").tolist() == before and model.predict_one(x) is None


def test_the_runner_up_is_not_answered_at_a_precision_until_a_label_comes():
    model = teach(WLTLSClassifier(seed=0, precision=0.9), topics(1000, 3))
    for x, y in topics(20, 3, seed=1):
        model.reject_one(x, y)
        assert model.predict_one(x) is None and model.predict_one(x, among={"c0", "c1", "c2"}) is None
        assert model.predict_one(x, precision=0) not in (None, y)
        teach(model, [(x, y), *topics(100, 3, seed=len(str(x)))])
    assert model.predict_one(x, precision=0) == y


def test_a_run_of_rejections_leaves_other_examples_alone():
    model = teach(WLTLSClassifier(seed=0), topics(1500, 10))
    for x in off_topic(200, 2):
        x |= {f"w{len(x)}_1": 0.2}
        model.reject_one(x, model.predict_one(x))
    assert accuracy(model, topics(300, 10, seed=1)) > 0.98


def test_one_label_undoes_a_mistaken_none_of_these(model):
    for x, y in TEST[:20]:
        model.reject_one(x)
        assert teach(model, [(x, y)]).predict_one(x) == y


def test_a_served_example_that_is_rightly_declined_counts_as_right():
    model = teach(WLTLSClassifier(seed=0), topics(500))
    for (x, y), other in zip(topics(1500, seed=1), off_topic(1500, 2), strict=True):
        model.learn_one(x, y, served=model.predict_proba_one(x, top_k=1))
        model.reject_one(other, served=model.predict_proba_one(other, top_k=1))
    assert model.stats()["recent_accuracy"] > 0.95


def test_a_small_tagger_keeps_many_rejections_and_records_only_those_of_its_answers():
    tagger, texts = teach(WLTLSTagger(), [({"a": 1}, {"A", "B"}), ({"c": 1}, {"C"})]), range(1, 200)
    before = tagger.stats()["recent_accuracy"]
    for n in texts:
        tagger.reject_one({"a": 1, n: 0.01}, "C")
    assert tagger.stats()["recent_accuracy"] == before
    for n in texts:
        tagger.reject_one({"a": 1, n: 0.01}, "A", w=1e-9)
    assert not any("A" in tagger.predict_one({"a": 1, n: 0.01}) for n in texts) and tagger.predict_one({"a": 1})["A"]


def test_the_best_label_is_found_when_only_none_of_these_is_listed():
    model = teach(WLTLSClassifier(rerank=1, seed=0), topics(1000, 60))
    for n in range(1, 50):
        model.merge_classes(f"c{n}", "c0")
    for _ in range(5):
        model.reject_one({"weather": 1})
    assert len(model.predict_proba_one({"weather": 1}, top_k=1)) == 1


def test_rejections_teach_more_than_the_examples_themselves():
    results = []
    for rejects in (False, True):
        model = teach(WLTLSClassifier(idf=True, seed=0), TRAIN[:200])
        for x, y in TRAIN[200:]:
            if (answer := model.predict_one(x)) == y:
                model.learn_one(x, y)
            elif rejects:
                model.reject_one(x, answer)
        results.append((accuracy(model, TEST), model.stats()["recent_accuracy"]))
    assert results[1][0] > results[0][0] and results[0][1] > 0.95
    assert results[1][1] == pytest.approx(results[1][0], abs=0.08)


def test_a_tagger_drops_a_rejected_tag_and_keeps_the_others(tagger):
    x = next(x for x, _ in tagged(100, seed=1) if len(tagger.predict_one(x)) > 1)
    first, *others = tagger.predict_one(x)
    similar = x | {"one more": 0.1}
    before = tagger.rank_one(similar)[first]
    tagger.reject_one(x, first)
    assert list(tagger.predict_one(x)) == others and tagger.rank_one(similar)[first] < before
    assert state(teach(copy.deepcopy(tagger), [(x, set())])) == state(tagger.reject_one(x) or tagger)


def test_served_answers_and_the_check_rate_keep_the_record_true():
    rng, waiting, results, coverages = random.Random(0), [], [], []
    model = teach(WLTLSClassifier(idf=True, seed=0, precision=0.85), TRAIN[:3000])
    for x, y in hard(12_000, seed=2):
        served, is_automatic = model.predict_proba_one(x, top_k=1), model.predict_one(x) is not None
        results.append((y in served, is_automatic))
        coverages.append(model.threshold()[1])
        if not is_automatic or rng.random() < 0.2:
            waiting.append((x, y, served, 0.2 if is_automatic else 1))
        if len(waiting) > 200:
            x, y, served, rate = waiting.pop(0)
            model.learn_one(x, y, served=served, check_rate=rate)
    is_right, is_automatic = np.array(results[-5000:]).T
    assert model.stats()["recent_accuracy"] == pytest.approx(is_right.mean(), abs=0.04)
    assert np.mean(coverages[-5000:]) == pytest.approx(is_automatic.mean(), abs=0.06)
    assert is_right[is_automatic].mean() >= 0.84


def test_the_served_answer_is_recorded_in_place_of_the_present_one(tagger):
    model = teach(WLTLSClassifier(seed=0), topics(2000))
    for x, y in topics(2000, seed=1):
        model.learn_one(x, y, served={"c1" if y == "c0" else "c0": 0.999})
    for x, y in tagged(1500, seed=1):
        tagger.learn_one(
            x, y, served={next(tag for tag in tagger.classes if tag not in y): {False: 0.001, True: 0.999}}
        )
    assert model.stats()["recent_accuracy"] < 0.2 and tagger.stats()["recent_accuracy"] < 0.2
    assert model.threshold(0.9)[1] == tagger.threshold(0.9)[1] == 0


def test_an_answer_that_was_served_under_a_former_name_is_no_mistake():
    model = teach(WLTLSClassifier(seed=0), topics(1000, 3))
    model.rename_class("c0", "renamed")
    for x, y in topics(1000, 3, seed=1):
        model.learn_one(x, "renamed" if y == "c0" else y, served={y: 0.99})
    assert model.stats()["recent_accuracy"] > 0.99


def test_pruning_measures_accuracy_whatever_the_precision(model):
    plain = copy.deepcopy(model).prune(validation=TEST[:100])
    model.precision = 0.99
    assert model.prune(validation=TEST[:100]) == plain


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("a", "b")])
def test_a_cluster_passes_on_that_there_is_no_answer(labels):
    model = teach(WLTLSClassifier(columns="auto"), [({"text": "rye"}, labels[0]), ({"text": "oak"}, labels[1])])
    model.reject_one({"text": "weather"})
    frame = dask.dataframe.from_pandas(pd.DataFrame({"text": ["oak", "weather"]}), npartitions=1)
    answers = distributed.predict(model, frame).compute(scheduler="synchronous")
    assert answers[0] == labels[1] and pd.isna(answers[1])


def test_calibration_restores_the_precision_in_a_world_that_has_moved(model):
    rng = random.Random(0)
    moved = [(x, y if rng.random() < 0.88 else None) for x, y in hard(8000, seed=2)]
    assert delivered(model, moved[4000:], 0.7)[0] < 0.69
    before = state(model)
    model.calibrate(*map(list, zip(*moved[:4000], strict=True)))
    precision, coverage = delivered(model, moved[4000:], 0.7)
    assert precision >= 0.7 and coverage > 0.2
    changed = {name for name, data in state(model).arrays.items() if data != before.arrays[name]}
    similarities = {"similarity_weights", "similarity_sums", "similarity_squares"}
    assert changed == {"band_answers", "band_mistakes", "band_squares"} | similarities


def test_a_tagger_is_calibrated_on_its_tags():
    texts = [(as_text(x), y) for x, y in tagged(3000)]
    tagger = teach(WLTLSTagger(columns="auto", seed=0), texts[:1500])
    tagger.calibrate(*map(list, zip(*texts[1500:], strict=True)))
    chosen = [(set(tagger.predict_one(x, precision=0.9)), y) for x, y in texts[1500:]]
    hits = sum(len(tags & y) for tags, y in chosen)
    assert hits / sum(len(tags) for tags, _ in chosen) >= 0.9
    assert hits / sum(len(y) for _, y in chosen) == pytest.approx(tagger.threshold(0.9)[1], abs=0.02)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda model: model.reject_one("a b", "no such class"), KeyError, "no such class"),
        (lambda model: model.reject_one("a b", ["c1"]), TypeError, "hashable"),
        (lambda model: model.reject_one(None), TypeError, "None"),
        (lambda model: model.reject_one("a b", w=-1), ValueError, "weight"),
        (lambda model: model.learn_one("a b", "c1", served="c1"), TypeError, "served"),
        (lambda model: model.learn_one("a b", "c1", served={"c1": 97}), ValueError, "at most 1"),
        (lambda model: model.learn_one("a b", "c1", served={"c1": math.nan}), ValueError, "served"),
        (lambda model: model.learn_one("a b", "c1", check_rate=0), ValueError, "check_rate"),
        (lambda model: model.reject_one("a b", "c1", check_rate=5), ValueError, "check_rate"),
        (lambda model: model.calibrate(["a"] * 10, ["c1"] * 10), ValueError, "at least 30"),
        (lambda model: model.calibrate(["a"] * 40, ["c1"] * 41), ValueError, "40 rows"),
        (lambda model: model.clone({"precision": 0.99}).calibrate(["a"] * 99, ["c1"] * 99), ValueError, "at least 163"),
        (lambda model: model.threshold(), TypeError, "needs a precision"),
    ],
)
def test_bad_feedback_names_its_cause_and_changes_nothing(call, error, cause):
    model = teach(WLTLSClassifier(columns="auto"), [(as_text(x), y) for x, y in topics(100)])
    before = state(model)
    with pytest.raises(error, match=cause):
        call(model)
    assert state(model) == before


@pytest.mark.parametrize("has_answer", [False, True])
def test_a_failed_allocation_in_a_rejection_changes_nothing(has_answer, fail_after):
    model, x = teach(WLTLSClassifier(seed=0), topics(200)), {"w1_1": 1, "w2_1": 1, "w2_2": 1, "new": 1}
    before, answer = state(model), model.predict_one(x) if has_answer else None
    for successes in range(200):
        fail_after(successes)
        try:
            model.reject_one(x, answer)
            break
        except MemoryError:
            fail_after(-1)
            assert state(model) == before
    fail_after(-1)
    assert successes > 0 and state(model) != before
