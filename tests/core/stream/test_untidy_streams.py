"""Duplicates, heavy weights, new classes, drift and sorted files, each beside the same rows in a tidy stream."""

import collections
import itertools
import math
import random

import numpy as np
import pytest
from internals import SUM_ERROR, Index, posting_sums, term_hash
from sklearn import datasets
from streams import accuracy, hard, restored, scores, state, teach, teach_despite_failures, topics

from wltls_stream import WLTLSClassifier

TRAIN, TEST = hard(6000), hard(1500, seed=1)
BY_LABEL = sorted(TRAIN, key=lambda row: row[1])


def new(**parameters):
    return WLTLSClassifier(idf=True, seed=0, **parameters)


@pytest.fixture(scope="module")
def tidy():
    return teach(new(), TRAIN)


def copy_of(model):
    return restored(state(model))


def with_duplicates(stream):
    rng = random.Random(0)
    return [one for n, row in enumerate(stream, 1) for one in (row, stream[int(n ** rng.random()) - 1])]


def numbered(stream):
    return [(x | {f"T{10**5 + n}": 1}, y) for n, (x, y) in enumerate(stream)]


@pytest.mark.parametrize(
    "stream",
    [
        TRAIN * 2,
        with_duplicates(TRAIN),
        numbered(TRAIN * 2),
        TRAIN + [(x | {"re": 1}, y) for x, y in TRAIN],
        [row for row in TRAIN for _ in range(4)],
        BY_LABEL,
        TRAIN[:3000] + sorted(TRAIN[3000:], key=lambda row: row[1]),
    ],
    ids=["twice", "duplicates", "ticket numbers", "another word", "four in a row", "sorted", "then sorted"],
)
def test_it_stays_accurate_and_calibrated(tidy, stream):
    right, overrating = scores(teach(new(), stream), TEST)
    assert right > accuracy(tidy, TEST) - 0.03 and abs(overrating) < 0.06


@pytest.mark.parametrize("form", ["{} #{}", {"text": "{} ticket {}"}])
def test_raw_duplicates_may_differ_by_a_ticket_number(form):
    def example(x, n):
        return form.format(" ".join(x), n) if isinstance(form, str) else {"text": form["text"].format(" ".join(x), n)}

    model = teach(new(columns="auto"), [(example(x, 1000 + n), y) for n, (x, y) in enumerate(TRAIN[:500] * 2)])
    assert 480 < model.stats()["repeats"] <= 500


def test_numbers_under_the_same_keys_are_no_duplicates():
    rng = random.Random(0)
    assert teach(new(), [({"a": rng.random(), "b": rng.random()}, n % 2) for n in range(300)]).stats()["repeats"] == 0


def test_where_repeated_inputs_are_the_signal_the_most_frequent_label_wins():
    rng = random.Random(0)
    stream = [({f"after {x}": 1}, 3 * x + rng.choices(range(3), [6, 3, 1])[0]) for x in rng.choices(range(40), k=8000)]
    model = teach(new(), stream)
    assert sum(model.predict_one({f"after {x}": 1}) == 3 * x for x in range(40)) >= 37


@pytest.mark.parametrize("heavy", [100, len(TRAIN)])
@pytest.mark.parametrize("seed", range(3))
def test_heavy_weights(tidy, heavy, seed):
    model = new()
    for n, (x, y) in enumerate(random.Random(seed).sample(TRAIN, len(TRAIN))):
        model.learn_one(x, y, 100 if n < heavy else 1)
    assert accuracy(model, TEST) > accuracy(tidy, TEST) - 0.06


def test_a_wave_of_rare_classes_leaves_the_old_ones_alone():
    def is_late(row):
        return int(row[1][1:]) % 5 == 0

    model, old = teach(new(), itertools.filterfalse(is_late, TRAIN)), list(itertools.filterfalse(is_late, TEST))
    before = accuracy(model, old)
    teach(model, list(filter(is_late, TRAIN))[:60])
    assert accuracy(model, old) > before - 0.02 and set(model.classes) == {y for _, y in TRAIN}


def test_a_wave_too_wide_to_be_a_label_run_does_not_unsettle_the_shared_weights():
    rows, test = hard(20_000, 600), [row for row in hard(2000, 600, seed=1) if int(row[1][1:]) % 3]
    model = teach(new(), [row for row in rows if int(row[1][1:]) % 3])
    before = accuracy(model, test)
    assert accuracy(teach(model, [row for row in rows if not int(row[1][1:]) % 3][:1000]), test) > before - 0.05


def test_a_misspelt_label_captures_next_to_nothing_and_is_plain_to_see(tidy):
    for x, _ in hard(5, seed=3):
        model = teach(copy_of(tidy), [(x, "misspelt")])
        assert accuracy(model, [(x, "misspelt") for x, _ in TEST]) < 0.005
        assert model.class_stats()["misspelt"] == {"examples": 1, "precision": None, "recall": 0}


def test_an_example_that_always_had_one_label_is_certain():
    x, rows = {"reset": 1, "password": 1}, hard(4000, words=2)
    model = teach(new(), random.Random(0).sample(rows + [(x, "password")] * 200, 4200))
    assert model.predict_proba_one(x)["password"] > 0.97


def test_a_repeated_correction_wins(tidy):
    for x, y in TRAIN[:20]:
        other = "c7" if y != "c7" else "c8"
        assert teach(copy_of(tidy), [(x, y)] * 3 + [(x, other)] * 6).predict_one(x) == other


@pytest.mark.parametrize("forgetting", [0, 1e-6])
def test_old_classes_that_trade_labels_follow(forgetting):
    def rows(n, seed, names):
        return [(x, names.get(y, y)) for x, y in hard(n, 12, seed, words=14)]

    traded = {"c0": "c11", "c11": "c0", "c3": "c8", "c8": "c3"}
    model = teach(new(forgetting=forgetting), rows(60_000, 0, {}))
    assert state(model).scalar("edits") == 0
    before = accuracy(model, [row for row in rows(3000, 1, {}) if row[1] in traded])
    teach(model, rows(100, 2, traded))
    recalls = {y: figures["recall"] for y, figures in model.class_stats().items()}
    assert np.mean([recalls[y] for y in traded]) < np.mean(list(recalls.values())) - 0.03
    teach(model, rows(3600, 3, traded))
    assert accuracy(model, [row for row in rows(3000, 1, traded) if row[1] in traded]) > before - 0.08
    saved = state(model)
    squares = np.bincount(saved.array("posting_classes"), posting_sums(saved) ** 2)
    np.testing.assert_allclose(saved.array("class_squares"), squares, rtol=0.15 if forgetting else 0.06)


def test_scoring_held_out_examples_leaves_the_postings_as_they_were():
    rows = sorted(topics(1500, 20, signed=True), key=lambda row: row[1])
    rows = [(x | {f"only here {n:b}".replace("0", "o").replace("1", "i"): 5}, y) for n, (x, y) in enumerate(rows)]
    index, sums, counts = Index(teach(WLTLSClassifier(seed=0), rows)), collections.Counter(), collections.Counter()
    for x, y in rows:
        for key, value in x.items():
            sums[key, value < 0, y] += abs(value) / math.hypot(0.3, *x.values())
            counts[key, value < 0, y] += 1
    saved, terms = index.saved, {(key, sign): index.term(term_hash(key, sign)) for key, sign, _ in sums}
    assert len(saved.array("probe_classes")) > 100
    assert len(saved.array("posting_values")) == len(sums)
    for (key, sign, y), total in sums.items():  # Each addition is rounded, and the errors add up like a random walk.
        assert terms[key, sign].sums[y] == pytest.approx(total, rel=SUM_ERROR * counts[key, sign, y] ** 0.5)
    assert sum(term.sum for term in terms.values()) == pytest.approx(sums.total(), rel=1e-4)
    assert sum(term.count for term in terms.values()) == sum(len(x) for x, _ in rows)
    assert sum(term.labels for term in terms.values()) == sum(len(x) for x, _ in rows)
    assert saved.array("class_examples").sum() == len(rows)


MIXED = BY_LABEL[:900] + with_duplicates(TRAIN[:400]) + BY_LABEL[-900:]


@pytest.mark.parametrize("parameters", [{}, {"max_size": 1.5}, {"forgetting": 0.002}, {"rerank": 0}])
def test_resuming_and_batches_keep_the_same_bits(parameters):
    resumed = new(**parameters)
    for start in range(0, len(MIXED), 333):
        resumed = copy_of(resumed)
        for x, y in MIXED[start : start + 333]:
            resumed.predict_one(x, among={y, "c1"}, precision=0.5)
            resumed.learn_one(x, y)
    assert state(resumed) == state(teach(new(**parameters), MIXED))


def test_fingerprints_and_held_out_examples_count_in_the_budget_and_go_with_their_class():
    model = teach(new(), MIXED)
    saved, y = state(model), MIXED[-1][1]
    bare = saved.with_arrays(**{name: [] for name in saved.arrays if name.startswith(("print", "probe", "trace"))})
    assert model.stats()["bytes"] - restored(bare).stats()["bytes"] > len(saved.arrays["prints"]) + 16 * len(
        saved.array("trace_sums")
    )
    model.remove_class(y)
    assert teach(copy_of(model), MIXED[-1:]).stats()["repeats"] == model.stats()["repeats"]
    model.max_size = 0.3
    assert 0 < len(state(model).arrays["prints"]) < 0.3 * 2**20 / 16 and copy_of(model).stats() == model.stats()
    assert teach(model, MIXED[:300]).stats()["bytes"] <= 0.3 * 2**20


def test_a_failed_allocation_in_a_label_run_changes_nothing(fail_after):
    model = new()
    teach_despite_failures(model, BY_LABEL[:120], fail_after)
    assert state(model) == state(teach(new(), BY_LABEL[:120])) and len(state(model).array("probe_classes")) > 5


def test_a_model_that_has_held_out_examples_can_be_cloned_without_its_reranker():
    model = teach(WLTLSClassifier(seed=0), sorted(topics(2000, 20), key=lambda pair: pair[1]))
    assert len(state(model).array("probe_classes"))
    assert model.clone({"rerank": 0}, include_attributes=True).stats()["weights"] == model.stats()["weights"]


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer])
def test_an_early_mistake_does_not_reverse_a_small_models_answers(load, is_sorted):
    X, y = load(return_X_y=True)
    for seed in range(60):
        rows = np.random.default_rng(seed).permutation(len(y))[: 50 + seed]
        rows = rows[np.argsort(y[rows], kind="stable")] if is_sorted else rows
        model = WLTLSClassifier(columns="auto", seed=0)
        model.learn_many(X[rows], y[rows])
        assert (model.predict_many(X) == y).mean() > 0.83
