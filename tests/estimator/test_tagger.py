"""What is particular to tags. test_contract.py has all that the tagger shares with the classifier."""

import contextlib
import copy
import itertools
import math
import os
import pickle
import random

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from river import checks, datasets, evaluate, feature_extraction, metrics
from scipy import sparse
from sklearn.metrics import f1_score, ndcg_score
from streams import blobs, f1, restored, run_python, state, tagged, teach, trained

from wltls_stream import WLTLSClassifier, WLTLSTagger, distributed
from wltls_stream.metrics import NDCGAtK, PrecisionAtK, TagF1

TRAIN, TEST = tagged(4000, 200), tagged(1500, 200, seed=1)
TAGS = sorted(set().union(*(y for _, y in TRAIN)))


@pytest.fixture(scope="module")
def learned():
    return teach(WLTLSTagger(seed=0), TRAIN)


@pytest.fixture
def tagger(learned):
    return copy.deepcopy(learned)


def test_rivers_checks(monkeypatch):
    """River's checks would download the Music data set, so one of the same shape replaces it."""
    rows = [(dict(enumerate(x.tolist())), {f"t{i}": bool(x[i] > 0) for i in range(6)}) for x, _ in blobs(500)]
    monkeypatch.setattr(datasets.Music, "__iter__", lambda self: iter(copy.deepcopy(rows)))
    assert not WLTLSTagger()._unit_test_skips()
    checks.check_estimator(WLTLSTagger())


def test_one_example_is_enough_to_start():
    tagger = WLTLSTagger(columns="auto")
    assert (dict(tagger.predict_one("a")), tagger.rank_one("a"), tagger.predict_proba_one("a")) == ({}, {}, {})
    tagger.learn_one("how long do I rest bread dough", {"bread", "dough"})
    for text, tags in [("a pan for steak", ["pans", "steak"]), ("hello", []), ("whisking egg whites", ["eggs"])]:
        assert dict(tagger.predict_one("my dough will not rise")) == {"bread": True, "dough": True}
        tagger.learn_one(text, tags)
        assert tagger.predict_one(text) == set(tags)


@pytest.mark.parametrize(("parameters", "least"), [({}, 0.74), ({"rerank": 0}, 0.5), ({"width": 4, "rerank": 8}, 0.65)])
def test_it_learns_and_estimates_its_own_f1(parameters, least):
    tagger = teach(WLTLSTagger(seed=0, **parameters), TRAIN)
    assert f1(tagger, TEST) > least
    assert tagger.stats()["recent_f1"] == pytest.approx(f1(tagger, TEST), abs=0.08)
    assert tagger.stats()["mean_tags"] == pytest.approx(1.5, abs=0.1)


def test_the_papers_graph_takes_tags():
    tagger = teach(WLTLSTagger(rerank=0, paper_classes=20, assignment="random", seed=0), tagged(2000, 20))
    assert f1(tagger, tagged(300, 20, seed=1)) > 0.6
    before = state(tagger)
    with pytest.raises(ValueError, match="n_classes=20"):
        tagger.learn_one({"a": 1}, {"t1", "one too many"})
    assert state(tagger) == before


def test_each_probability_is_calibrated(learned):
    probabilities, right = np.array([(p, tag in y) for x, y in TEST for tag, p in learned.rank_one(x).items()]).T
    for low, high, slack in [(0, 0.02, 0.003), (0.02, 0.5, 0.07), (0.5, 1.01, 0.05)]:
        in_bin = (low <= probabilities) & (probabilities < high)
        assert right[in_bin].mean() == pytest.approx(probabilities[in_bin].mean(), abs=slack)


def test_no_other_threshold_has_a_much_better_f1(learned):
    rankings = [(learned.rank_one(x), y) for x, y in TEST]
    for cut in (0.1, 0.2, 0.3, 0.4, 0.5, 0.7):
        metric = TagF1()
        for ranking, y in rankings:
            metric.update(y, {tag for tag, p in ranking.items() if p >= cut})
        assert metric.get() < f1(learned, TEST) + 0.01


@pytest.mark.parametrize("precision", [0.7, 0.9])
def test_a_precision_is_met_at_the_recall_that_was_promised(learned, precision):
    right = [tag in y for x, y in TEST for tag in learned.predict_one(x, precision=precision)]
    cut, recall = learned.threshold(precision)
    assert np.mean(right) >= precision and cut >= 2 * precision - 1
    assert sum(right) / sum(len(y) for _, y in TEST) == pytest.approx(recall + 0.04, abs=0.1)
    assert len(right) == sum(p >= cut for x, _ in TEST for p in learned.rank_one(x).values())
    young = teach(WLTLSTagger(), TRAIN[:12])
    assert young.threshold(precision) is None and not young.predict_one(TRAIN[0][0], precision=precision)


@pytest.mark.parametrize("size", [3, 40, 150])
def test_among_filters_and_changes_no_probability(learned, size):
    rng = random.Random(0)
    for x, y in TEST[:40]:
        allowed = {*rng.sample(TAGS, size), *sorted(y)[:1]}
        usual, some = learned.rank_one(x), learned.rank_one(x, 999, among={*allowed, "unknown"})
        assert some.keys() == allowed and list(some.values()) == sorted(some.values(), reverse=True)
        assert all(some[tag] == usual[tag] for tag in allowed & usual.keys())
        assert learned.predict_one(x).keys() & allowed <= learned.predict_one(x, among=allowed).keys() <= allowed


def test_no_answer_names_every_tag(learned):
    x = TEST[0][0]
    ranking, probabilities = learned.rank_one(x), learned.predict_proba_one(x)
    assert len(ranking) == 48 and dict(probabilities) == {tag: {False: 1 - p, True: p} for tag, p in ranking.items()}
    every = learned.rank_one(x, top_k=999)
    assert sorted(every) == TAGS and list(every.items())[:48] == list(ranking.items())
    assert all(probabilities[tag][True] == p for tag, p in every.items()) and len(probabilities) == 48


@pytest.mark.parametrize(
    "form",
    [
        lambda y: sorted(y, reverse=True) * 2,
        frozenset,
        iter,
        lambda y: np.array(sorted(y), str),
        lambda y: pd.Series(sorted(y)),
        lambda y: {tag: tag in y for tag in TAGS},
        lambda y: pd.Series({tag: int(tag in y) for tag in TAGS}),
        lambda y: dict.fromkeys(y, np.True_) | {"never": np.False_},
    ],
)
def test_every_form_of_y_gives_the_same_model(form):
    given = teach(WLTLSTagger(seed=0), [(x, form(y)) for x, y in TRAIN[:100]])
    assert state(given) == state(teach(WLTLSTagger(seed=0), TRAIN[:100]))


def test_the_iteration_order_of_a_set_does_not_change_the_model():
    code = "import streams as s, wltls_stream as w, hashlib\n"
    code += "print(hashlib.md5(repr(s.state(s.teach(w.WLTLSTagger(seed=0), s.tagged(200, most=9)))).encode()).digest())"
    assert len({run_python(code, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}) == 1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ("bread", r"bare string 'bread'; for one tag, write \{'bread'\}"),
        (b"bread", "bare string"),
        (7, "a set or a list of tags"),
        (None, "an empty one"),
        (["new", None], "is None"),
        ({"new", math.nan}, "missing value"),
        (["new", ["a"]], "hashable"),
        ({"new": True, "t1": 0.7}, "has 0.7 for 't1'"),
        ({"t1": "no"}, "has 'no' for 't1'"),
        ([True, False], "does not name its tags"),
        (np.array([0, 1, 0, 0]), "does not name its tags"),
        (itertools.count(), "more than 1,000 tags"),
    ],
)
def test_a_bad_y_is_refused_whole(tagger, y, message):
    before = state(tagger)
    with pytest.raises((TypeError, ValueError), match=message):
        tagger.learn_one({"a": 1}, y)
    with pytest.raises((TypeError, ValueError), match=f"row 1: .*{message}"):
        tagger.learn_many(np.ones((2, 1)), [{"fine"}, y])
    assert state(tagger) == before


@pytest.mark.parametrize("x", ["some words", np.arange(20.0), {"a": 1.5, "b": 2.5, "c": "words"}], ids=type)
def test_examples_with_no_tags_can_come_first_and_count_against(x):
    tagger = teach(WLTLSTagger(columns="auto", seed=0, forgetting=0.001, max_size=1), [(x, set())] * 30)
    tagger = pickle.loads(pickle.dumps(tagger))
    assert tagger.stats()["examples"] == 30 and tagger.classes == [] and not tagger.predict_one(x)
    assert teach(tagger, [(x, {"a", "b"})] * 60).predict_one(x) == {"a", "b"}
    assert not teach(tagger, [(x, set())] * 200).predict_one(x)


def test_a_word_that_mostly_comes_untagged_proves_little(tagger):
    teach(tagger, [({"spam": 1, f"x{i}": 1}, set()) for i in range(50)] + [({"spam": 1, "ham": 1}, {"t150"})])
    assert tagger.rank_one({"spam": 1}, 999)["t150"] < tagger.rank_one({"ham": 1}, 999)["t150"] / 3


@pytest.mark.parametrize("parameters", [{"width": 2}, {"width": 3, "assignment": "random"}, {}])
def test_many_new_tags_come_together_or_not_at_all(parameters, fail_after):
    sizes = [8, 1, 30, 0, 200, 1000] + [1000] * 3 * (not parameters)
    stream = [
        ({"all": 1, row: 1}, {(row, tag) for tag in range(n)} | {(0, 0)} - {(row, 0)}) for row, n in enumerate(sizes)
    ]
    stream = [(x, set(sorted(y)[:1000])) for x, y in stream]
    tagger = WLTLSTagger(seed=0, **parameters)
    for x, y in stream:
        before = state(tagger)
        for successes in itertools.count():
            tagger.predict_one(x)
            fail_after(successes)
            with contextlib.suppress(MemoryError):
                tagger.learn_one(x, y)
                break
            fail_after(-1)
            assert state(tagger) == before
        fail_after(-1)
    assert state(tagger) == state(restored(state(tagger))) == state(teach(WLTLSTagger(seed=0, **parameters), stream))
    assert set(tagger.rank_one({2: 1}, top_k=20)) < stream[2][1]


def test_a_failure_leaves_a_full_trellis_as_it_was(fail_after):
    """Taking a class back out of a slice that is then removed must not hide which paths are taken."""
    for successes in range(12):
        tagger, reference = (teach(WLTLSTagger(width=3, seed=0), [({"a": 1}, range(25))]) for _ in range(2))
        fail_after(successes)
        with contextlib.suppress(MemoryError):
            tagger.learn_one({"a": 1, "b": 1}, range(20, 90))
            continue
        fail_after(-1)
        rest = [({"a": 1}, [tag]) for tag in range(25, 40)]
        assert state(teach(tagger, rest)) == state(teach(reference, rest))


def test_tags_past_the_budget_refuse_their_example():
    tagger = teach(WLTLSTagger(max_size=0.1, seed=0), TRAIN[:50])
    before = state(tagger)
    with pytest.raises(ValueError, match="too small for"):
        tagger.learn_one({"a": 1}, range(500))
    assert state(tagger) == before


def test_tags_that_come_together_are_no_rivals():
    together = [(x, {f"{y}-{i}" for i in range(20)}) for x, y in blobs(600, 10)]
    assert f1(teach(WLTLSTagger(columns="auto", seed=0), together[:500]), together[500:]) > 0.95
    together = [(x, {f"{tag}-{i}" for tag in y for i in range(12)}) for x, y in tagged(2500, 20)]
    assert f1(teach(WLTLSTagger(seed=0), together[:2000]), together[2000:]) > 0.75


def test_a_file_learned_three_times_teaches_no_false_confidence(tagger, learned):
    teach(tagger, 2 * TRAIN)
    assert tagger.stats()["repeats"] > 1.9 * len(TRAIN) and f1(tagger, TEST) > f1(learned, TEST) - 0.02


@pytest.mark.parametrize("corrected", [{"t150", "t151"}, set(), {"t0", "brand new"}])
def test_a_corrected_example_gets_its_new_tags(tagger, learned, corrected):
    x = next(x for x, y in TRAIN if learned.predict_one(x) == y and len(y) == 3 and "t0" in y)
    assert teach(tagger, [(x, corrected)] * 4).predict_one(x) == corrected
    assert f1(tagger, TEST) > f1(learned, TEST) - 0.01


def test_a_removed_tag_can_be_learned_again_from_the_same_file(tagger):
    tagger.remove_class("t5")
    assert not any(tagger.predict_one(x)["t5"] for x, _ in TEST)
    teach(tagger, TRAIN)
    assert np.mean([tagger.predict_one(x)["t5"] for x, y in TEST if "t5" in y]) > 0.5


def test_a_tag_that_is_no_longer_given_is_soon_dropped(tagger):
    teach(tagger, [(x, y - {"t0"}) for x, y in tagged(1200, 200, seed=2)])
    assert np.mean([tagger.predict_one(x)["t0"] for x, y in TEST if "t0" in y]) < 0.1


def test_class_stats_cover_each_tag(learned):
    figures, chosen = learned.class_stats()["t0"], [("t0" in y, learned.predict_one(x)["t0"]) for x, y in TEST]
    assert figures["examples"] == sum("t0" in y for _, y in TRAIN)
    assert figures["recall"] == pytest.approx(np.mean([on for given, on in chosen if given]), abs=0.15)
    assert figures["precision"] == pytest.approx(np.mean([given for given, on in chosen if on]), abs=0.15)


def test_an_explanation_is_of_the_tags_own_odds(learned):
    x = {"w3x1": 1, "w3x2": 1, "w9x1": 1}
    best = learned.explain_one(x)[0]
    with_it, without = (learned.rank_one(one)["t3"] for one in (x, x | {best["for"][0]["feature"]: 0}))
    assert best["label"] == "t3" and "'t9'" in learned.debug_one(x)
    assert best["for"][0]["effect"] == pytest.approx(math.log(with_it / (1 - with_it) * (1 - without) / without), 0.01)


def test_pruning_and_copies_under_other_settings(tagger, learned):
    report = tagger.prune(validation=TEST[:300], max_loss=0.02)
    assert report["accuracy_before"] == np.mean([next(iter(learned.rank_one(x))) in y for x, y in TEST[:300]])
    assert report["weights_after"] < report["weights_before"] / 2
    plain = learned.clone({"rerank": 0}, include_attributes=True)
    assert f1(teach(plain.clone({"rerank": 16}, include_attributes=True), tagged(4000, 200, seed=2)), TEST) > 0.65
    learned.clone().mutate({"top_k": 2})


def test_each_estimator_refuses_the_others_file(learned, tmp_path):
    learned.save(tmp_path / "tagger")
    trained().save(tmp_path / "classifier")
    with pytest.raises(ValueError, match=r"holds a WLTLSTagger; open it with WLTLSTagger\.load"):
        WLTLSClassifier.load(tmp_path / "tagger")
    with pytest.raises(ValueError, match="holds a WLTLSClassifier"):
        WLTLSTagger.load(tmp_path / "classifier")


@pytest.mark.parametrize("common", [[5000], [1, 1], [0, 1]])
def test_an_impossible_list_of_frequent_tags_is_refused(learned, common):
    with pytest.raises(ValueError, match="common tag"):
        restored(state(learned).with_arrays(tag_commonest=common + [0] * (128 - len(common))))


def test_a_table_of_indicators_is_its_sets():
    X, table = np.random.default_rng(0).random((60, 5)), np.random.default_rng(1).random((60, 12)) < 0.2
    loop = teach(WLTLSTagger(seed=0), [(dict(enumerate(x)), np.flatnonzero(y)) for x, y in zip(X, table, strict=True)])
    for y in (table, table.astype(float), sparse.csr_matrix(table), pd.DataFrame(table)):
        tagger = WLTLSTagger(seed=0)
        tagger.learn_many(X, y)
        assert state(tagger) == state(loop)
    with pytest.raises(ValueError, match=r"row 1: .*has 7 for 0"):
        tagger.learn_many(X[:2], np.array([[0, 1], [7, 1]]))


def test_batches_answer_in_the_kind_that_they_came_in():
    texts, tags = [" ".join(x) for x, _ in TRAIN[:500]], [sorted(y) for _, y in TRAIN[:500]]
    tagger = WLTLSTagger(columns="auto", seed=0)
    tagger.learn_many(pl.Series(texts), pl.Series(tags))
    expected = [list(tagger.predict_one(text)) for text in texts]
    assert tagger.predict_many(pl.Series(texts)).to_list() == expected
    series = tagger.predict_many(pd.Series(texts, index=range(7, 507)), among=TAGS)
    assert series.index[0] == 7 and list(map(list, series)) == expected
    assert tagger.predict_proba_many(pd.Series(texts[:1])).iloc[0].to_dict() == tagger.rank_one(texts[0], 999)
    frame = dask.dataframe.from_pandas(pd.DataFrame({"text": texts}), npartitions=2)
    expected = [list(tagger.predict_one({"text": text})) for text in texts]
    assert list(map(list, distributed.predict(tagger, frame).compute(scheduler="synchronous"))) == expected


def test_rivers_evaluator_gives_true_figures():
    tags, stream = TAGS[:40], [(x, y) for x, y in TRAIN if y <= set(TAGS[:40])][:600]
    tagger, answers, rankings = WLTLSTagger(seed=0), [], []
    for x, y in stream:
        answers.append([tag in tagger.predict_one(x) for tag in tags])
        rankings.append(tagger.rank_one(x))
        tagger.learn_one(x, y)
    truth = np.array([[tag in y for tag in tags] for _, y in stream])
    whole = [(x, {tag: tag in y for tag in tags}) for x, y in stream]

    def score(metric, rows=whole):
        return evaluate.progressive_val_score(rows, WLTLSTagger(seed=0), metric).get()

    micro = f1_score(truth, answers, average="micro")
    assert score(metrics.multioutput.MicroAverage(metrics.F1())) == pytest.approx(micro)
    assert score(TagF1(), stream) == pytest.approx(micro)
    exact = pytest.approx((truth == answers).all(axis=1).mean())
    assert score(metrics.multioutput.ExactMatch()) == exact
    assert score(metrics.multioutput.ExactMatch(), [(x, dict.fromkeys(y, True)) for x, y in stream]) == exact
    hits = [len(y.intersection(list(best)[:3])) / 3 for (_, y), best in zip(stream, rankings, strict=True) if best]
    assert score(PrecisionAtK(3) + NDCGAtK(3), stream)[0] == pytest.approx(np.mean(hits))
    pipeline = feature_extraction.BagOfWords() | WLTLSTagger(idf=True)
    assert evaluate.progressive_val_score([(" ".join(x), y) for x, y in stream], pipeline, PrecisionAtK(1)).get() > 0.1


@pytest.mark.parametrize("k", [1, 3, 20])
def test_ndcg_is_scikit_learns_and_can_be_reverted(k):
    rng, metric = np.random.default_rng(0), NDCGAtK(k)
    truth, probabilities = rng.random((50, 8)) < 0.3, rng.random((50, 8))
    for y, row in zip(truth, probabilities, strict=True):
        metric.update(dict(enumerate(y)), {tag: {False: 1 - p, True: p} for tag, p in enumerate(row)})
    metric.update({1}, {1: 0.5}, w=3)
    metric.revert({1}, {1: 0.5}, w=3)
    assert metric.get() == pytest.approx(ndcg_score(truth, probabilities, k=k))
    with pytest.raises(TypeError, match="rank_one"):
        metric.update({1}, {1: True})


def test_a_rare_tag_is_not_taken_for_a_label_run_and_is_monitored():
    rare = teach(WLTLSTagger(seed=0), [(x, set(y) & {TAGS[0]}) for x, y in tagged(4000, 40)])
    assert rare.stats()["mean_tags"] < 0.3 and rare.stats()["shortlist_recall"] > 0.95
    assert rare.stats()["recent_f1"] > 0.3 and rare.threshold(0.3)[1] > 0.3


def test_a_few_examples_with_many_tags_that_keep_coming():
    sets = [{f"t{i}_{j}" for j in range(50)} for i in range(3)]
    model = teach(WLTLSTagger(columns="auto", seed=0), [(f"w{i % 3} common", sets[i % 3]) for i in range(300)])
    assert set(model.predict_one("w0 common")) == sets[0]


def test_a_tag_that_top_k_cuts_off_keeps_its_probability(learned):
    ranking, cut = learned.rank_one(TEST[0][0]), learned.predict_proba_one(TEST[0][0], 1)
    assert list(cut) == list(ranking)[:1] and {tag: cut[tag][True] for tag in ranking} == ranking
    assert list(learned.predict_proba_one(TEST[0][0], 150)) == list(learned.rank_one(TEST[0][0], 150))


def test_lists_and_items_mean_what_sets_and_dicts_do():
    model = teach(WLTLSTagger(columns="auto"), [("rye bread", {"a": True, "b": False}.items())])
    assert model.classes == ["a"] and model.predict_one("rye bread") == ["a"] != model.predict_one("rye", among=[])
    with pytest.raises(ValueError, match="give that column itself"):
        model.learn_many(["x"], pd.DataFrame({"tags": [["a"]]}))
