"""Numbers that few records have, and numbers whose meaning depends on a string beside them."""

import datetime
import random

import numpy as np
import pytest
from river import feature_extraction
from streams import accuracy, hard, restored, state, teach

from wltls_stream import WLTLSClassifier


def auto():
    return WLTLSClassifier(columns="auto", seed=0)


@pytest.mark.parametrize("n", [200, 2000])
@pytest.mark.parametrize("extractor", [feature_extraction.TFIDF, feature_extraction.BagOfWords])
def test_finished_features_are_learned_as_well_as_without_columns(extractor, n):
    stream = [(" ".join(x), y) for x, y in hard(n + 1000, 30)]
    models = [extractor() | WLTLSClassifier(columns=columns, seed=0) for columns in (None, "auto")]
    without, with_columns = (accuracy(teach(model, stream[:n]), stream[n:]) for model in models)
    assert with_columns > without - 0.03


def test_the_sign_of_a_finished_feature_counts_and_a_zero_is_no_sign_of_it():
    rng = random.Random(0)
    pairs = [(rng.randrange(100), rng.choice([-1, 1])) for _ in range(1500)]
    stream = [({f"f{key}": sign * rng.uniform(0.1, 1)}, (key % 5, sign)) for key, sign in pairs]
    model = teach(auto(), stream[:1200])
    assert accuracy(model, stream[1200:]) > 0.95 and model.features_one({"new": 0}) == {}


def test_measurements_that_are_seldom_taken_still_count_by_their_values():
    rng = np.random.default_rng(0)
    centres, units = rng.normal(size=(8, 200)), 10 ** rng.uniform(-2, 3, 200)
    stream = [
        ({f"m{j}": units[j] * rng.normal(5 + centres[y, j], 0.5) for j in rng.choice(200, 10, replace=False)}, y)
        for y in rng.integers(8, size=3500).tolist()
    ]
    assert accuracy(teach(auto(), stream[:3000]), stream[3000:]) > 0.9


def payments(n, seed, amounts, form):
    """One payee in twenty has two classes, by the amount. The other payees' amounts say nothing."""
    rng, stream = random.Random(seed), []
    others = {"Corner Grocer": "food", "Bean Bar": "coffee", "Hilltop Fuel": "car", "Star Cinema": "fun"}
    for i in range(n):
        payee, y = rng.choice(list(others.items()))
        amount = rng.uniform(2, 90)
        if i % 20 == 19:
            payee, y = "Motorway Services", ["coffee", "car"][i // 20 % 2]
            amount = rng.uniform(*amounts[y == "car"])
        day = datetime.date(2025, 1, 1) + datetime.timedelta(rng.randrange(365))
        stream.append(({"date": day, "payee": form.format(payee, rng.randrange(10**6)), "amount": round(amount, 2)}, y))
    return stream


@pytest.mark.parametrize("form", ["{}", "CARD PAYMENT TO {} {:06}"])
@pytest.mark.parametrize("amounts", [[(2, 6), (55, 70)], [(2, 4), (12, 20)], [(-60, -40), (40, 60)]], ids=str)
def test_a_payee_has_two_classes_by_the_amount(amounts, form):
    model = teach(auto(), payments(240, 0, amounts, form))
    assert accuracy(model, payments(800, 1, amounts, form)[19::20]) > 0.95
    assert accuracy(model, payments(400, 2, amounts, form)) > 0.98


@pytest.mark.parametrize("number", [3, 4, -0.3, 1e300])
def test_a_number_lies_in_the_intervals_of_its_crosses(number):
    names = [name for name in auto().features_one({"payee": "Tea Co", "n": number}) if name.endswith("with payee")]
    assert len(names) == 2
    for name in names:
        low, high = map(float, name.partition("[")[2].partition(")")[0].split(","))
        assert low <= number < high and max(low / high, high / low) == pytest.approx(4)


def crosses(record):
    return {
        name.rpartition(" with ")[2]
        for name in auto().features_one(record)
        if name.startswith("n in") and "with" in name
    }


@pytest.mark.parametrize("separator", [" ", ". "])
@pytest.mark.parametrize("words", ["abcdefghi", "aaaaaaaaa"])
def test_a_string_of_up_to_eight_words_is_crossed(words, separator):
    assert crosses({"payee": separator.join(words[:8]), "n": 3}) == {"payee"}
    assert crosses({"payee": separator.join(words), "n": 3}) == set()


def test_a_record_with_a_long_text_has_no_crosses():
    assert crosses({"payee": "Tea Co", "note": "word " * 16, "n": 3}) == {"payee"}
    assert crosses({"payee": "Tea Co", "note": "word " * 17, "n": 3}) == set()


def test_every_word_of_a_string_of_two_sentences_counts_in_its_crosses():
    # The reference number makes the whole value id-like, so only the words tell these payees apart.
    stream = [
        ({"payee": f"{name}. Ltd {10**5 + i} payments", "n": n}, (name == "Acme") == (n < 10))
        for i, (name, n) in enumerate([("Acme", 3), ("Acme", 90), ("Bolt", 3), ("Bolt", 90)] * 60)
    ]
    assert accuracy(teach(auto(), stream[:200]), stream[200:]) == 1


def test_an_older_model_keeps_the_features_of_its_numbers():
    older = restored(state(teach(auto(), [({"payee": "Tea"}, "y")])).with_arrays(text_rules=1))
    names = {name for name in older.features_one({"payee": "Tea", "n": 12.5}) if name.startswith("n")}
    assert names == {"n in [12, 14)", "n in [12, 16)", "n in [8, 16)"}
