"""Ordinary ways to use the model that could give a wrong answer in silence, each beside the same rows used plainly."""

import copy
import datetime
import random

import pytest
from streams import accuracy, f1, hard, scores, state, tagged, teach, topics

from wltls_stream import WLTLSClassifier, WLTLSTagger

TRAIN, TEST = hard(4000), hard(1000, seed=1)
PAYEES = {"Bean Bar": "coffee", "Leaf Cafe": "coffee", "Corner Grocer": "food", "City Water": "home", "Star": "fun"}


def auto(**parameters):
    return WLTLSClassifier(columns="auto", seed=0, **parameters)


def weighted(stream, weights, model=None):
    model = model or WLTLSClassifier(idf=True, seed=0)
    for (x, y), w in zip(stream, weights, strict=True):
        model.learn_one(x, y, w)
    return model


@pytest.mark.parametrize("scale", [2.0**-20, 2.0**20])
@pytest.mark.parametrize("parameters", [{}, {"rerank": 0}, {"forgetting": 0.001}, {"max_size": 0.5}])
def test_the_scale_of_the_weights_does_not_matter(scale, parameters):
    weights = random.Random(0).choices([0.5, 1, 1, 3], k=1000)
    plain, scaled = (
        state(weighted(TRAIN[:1000], [factor * w for w in weights], WLTLSClassifier(seed=0, **parameters)))
        for factor in (1, scale)
    )
    assert scaled.scalar("usual_weight") == scale * plain.scalar("usual_weight")
    assert scaled.with_arrays(usual_weight=plain.scalar("usual_weight")) == plain


def test_a_later_batch_of_light_examples_stays_light():
    model = weighted(topics(4500), [1] * 3000 + [0.01] * 1500)
    assert 3000 * 0.9 < state(model).array("class_examples").sum() < 3000 + 1500 * 0.03


@pytest.mark.parametrize("first", [1e-6, 1e-3, 1e3, 1e6])
def test_an_unusual_first_weight_does_not_set_the_unit(first):
    model = weighted(topics(1000), [first] + [1] * 999)
    assert state(model).array("class_examples").sum() == pytest.approx(1000, rel=0.03)


def test_light_examples_are_little_evidence_of_drift():
    wrong = [(x, f"c{(int(y[1:]) + 1) % 30}") for x, y in topics(600, seed=2)]
    model = weighted(topics(6000) + wrong, [1] * 6000 + [0.01] * 600)
    assert accuracy(model, topics(300, seed=1)) > 0.95


def test_one_heavy_example_does_not_spoil_a_smaller_budget():
    results = []
    for last in (1, 1000):
        model = weighted(TRAIN, [1] * (len(TRAIN) - 1) + [last])
        model.max_size = model.stats()["bytes"] / 2**21
        results.append(accuracy(model, TEST))
    assert results[1] > results[0] - 0.03


def test_weights_that_vary_take_no_more_memory():
    weights = [random.Random(n).uniform(0.5, 1.5) for n in range(len(TRAIN))]
    assert weighted(TRAIN, weights).stats()["bytes"] < 1.05 * weighted(TRAIN, [1] * len(TRAIN)).stats()["bytes"]


@pytest.mark.parametrize("is_shuffled", [True, False])
@pytest.mark.parametrize("form", ["invoice for account {}", "invoice {1} for account {0}"])
def test_an_account_number_decides_in_a_sentence_that_is_otherwise_the_same(form, is_shuffled):
    rng = random.Random(0)
    accounts = [(10_000 + 37 * n, "general" if rng.random() < 0.85 else f"q{rng.randrange(10)}") for n in range(600)]

    def invoices():
        return [(form.format(account, rng.randrange(10**6, 10**7)), y) for account, y in accounts]

    rows = [(" ".join(x), y) for x, y in TRAIN[:2000]] + invoices() + invoices() + invoices()
    model = teach(auto(), rng.sample(rows, len(rows)) if is_shuffled else rows)
    assert accuracy(model, [row for row in invoices() if row[1] != "general"]) > 0.9


def payments(n, seed=0, categories=PAYEES):
    rng, start = random.Random(seed), datetime.date(2025, 1, 1)
    return [
        ({"date": start + datetime.timedelta(day), "payee": payee, "amount": round(rng.uniform(3, 40), 2)}, y)
        for day, (payee, y) in enumerate(rng.choices(list(categories.items()), k=n))
    ]


@pytest.mark.parametrize("n_earlier", [300, 3000])
@pytest.mark.parametrize("n_between", [0, 10])
def test_a_payee_that_moves_is_followed_after_three_corrections(n_earlier, n_between):
    model, others = teach(auto(), payments(n_earlier)), dict(list(PAYEES.items())[1:])
    for seed in range(1, 4):
        teach(model, payments(1, seed, {"Bean Bar": "food"}) + payments(n_between, seed, others))
    assert accuracy(model, payments(50, 9, {"Bean Bar": "food"})) > 0.9
    assert accuracy(model, payments(100, 9, others)) == 1


@pytest.mark.parametrize("form", ["{}", "card payment to {} ref {}"])
@pytest.mark.parametrize("seed", range(3))
def test_a_payee_that_moves_is_followed_in_plain_strings(form, seed):
    rng, others = random.Random(seed), list(PAYEES)[1:]

    def rows(payees, classes=PAYEES):
        return [(form.format(payee, rng.randrange(10**7)), classes[payee]) for payee in payees]

    model = teach(auto(), rows(rng.choices(list(PAYEES), k=3000)))
    for _ in range(8):
        teach(model, rows(["Bean Bar"], {"Bean Bar": "food"}) + rows(rng.choices(others, k=5)))
    assert accuracy(model, rows(["Bean Bar"], {"Bean Bar": "food"}) + rows(others)) == 1


def test_fast_forgetting_leaves_the_rankers_weights_sound():
    model = teach(auto(forgetting=0.005), [(" ".join(x), y) for x, y in hard(12_000)])
    assert abs(state(model).array("reranker_weights")).max() < 40


def test_single_wrong_labels_do_not_move_a_payee():
    model = teach(auto(), payments(600))
    for seed in range(1, 6):
        teach(model, payments(1, seed, {"Bean Bar": "food"}))
        assert accuracy(model, payments(20, 9, {"Bean Bar": "coffee"})) == 1
        teach(model, payments(10, seed + 10, {"Bean Bar": "coffee"}))


def test_a_record_with_a_number_is_known_again_after_its_column_has_changed():
    rows = payments(200) + [(x | {"amount": 100 * x["amount"]}, y) for x, y in payments(800, seed=1)]
    model = teach(auto(), rows)
    before = model.stats()["repeats"]
    assert teach(model, rows[:200]).stats()["repeats"] > before + 190


def test_altered_copies_are_not_taken_for_skill_and_new_examples_count_again_afterwards():
    model = teach(WLTLSClassifier(idf=True, seed=0), TRAIN)
    right, _ = scores(model, TEST)
    teach(model, [(x | {"forwarded": 1, "message": 1}, y) for x, y in TRAIN])
    assert scores(model, TEST)[0] > right - 0.03 and scores(model, TEST)[1] < 0.05
    before = state(model).scalar("weighted_examples")
    assert state(teach(model, hard(500, seed=2))).scalar("weighted_examples") > before + 490


def test_an_input_that_always_had_one_label_follows_four_corrections():
    x, model = {"reset": 1, "password": 1}, teach(WLTLSClassifier(seed=0), TRAIN[:1000])
    teach(model, [row for other in TRAIN[1000:1100] for row in (other, (x, "c1"))])
    assert teach(copy.deepcopy(model), [(x, "c2")]).predict_one(x) == "c1"
    assert teach(model, [(x, "c2")] * 4).predict_one(x) == "c2"


def test_a_negation_that_was_taught_is_answered_as_it_was_taught():
    moods = {"up": ["happy", "fine", "good", "great", "calm"], "down": ["sad", "bad", "awful", "sick", "tired"]}
    rows = [(f"{start} {mood}", y) for y in moods for mood in moods[y] for start in ("i am", "i feel", "feeling")]
    negated = [(f"i am not {mood}", "down" if y == "up" else "up") for y in moods for mood in moods[y][:4]]
    model = teach(auto(), random.Random(0).sample(rows + negated, len(rows + negated)))
    assert accuracy(model, rows + negated) == 1


def test_a_long_run_of_one_class_leaves_the_others():
    model = teach(WLTLSClassifier(idf=True, seed=0), topics(3000))
    teach(model, [(x, "other") for x, _ in hard(10_000)])
    assert accuracy(model, topics(300, seed=1)) > 0.95


def test_untagged_rows_at_the_end_of_a_sheet_leave_the_tags():
    rows, test, rng = tagged(2000), tagged(300, seed=1), random.Random(0)
    words = sorted({word for x, _ in rows for word in x})
    model = teach(WLTLSTagger(seed=0), rows)
    before = f1(model, test)
    teach(model, [(dict.fromkeys([rng.choice(words), *x], 1), set()) for x, _ in hard(5000)])
    assert f1(model, test) > before - 0.1
