"""Looking terms up, scaling them and choosing the edges' inputs, by the margins that NumPy gets from the same rows."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import Index, term_hash, tuning
from streams import margins, restored, state, teach, topics

from wltls_stream import WLTLSClassifier


def scaled(values, counts, n_examples, with_idf):
    """Return the values' magnitudes and the constant feature, at unit length together."""
    values = np.abs(values)
    if with_idf:
        values = values * (1 + np.maximum(0, np.log((n_examples + 1) / (counts + 1))))
        values /= math.hypot(*values)
    length = math.hypot(tuning.CONSTANT_FEATURE, *values)
    return values / length, tuning.CONSTANT_FEATURE / length


def check_margins(model, x, hashes, values, constant, is_input):
    """The chosen terms are scaled to the length that all had."""
    index, found = Index(model), margins(model, x)
    rows = np.array([index.edge_weights(hashed, len(found)) for hashed in hashes])
    inputs = values * is_input * math.hypot(*values) / math.hypot(1e-10, *values[is_input])
    expected = tuning.MARGIN_OFFSET + constant * index.edge_weights(None, len(found)) + inputs @ rows
    np.testing.assert_allclose(found, expected, atol=1e-4)
    return rows


@pytest.fixture(scope="module", params=[{}, {"idf": True}, {"idf": True, "forgetting": 0.001}, {"rerank": 8}], ids=str)
def model(request):
    return teach(WLTLSClassifier(seed=0, **request.param), topics(3000, 100, signed=True))


@settings(max_examples=20)
@given(st.integers(1, 9), st.integers(0, 20), st.sampled_from([1e-3, 1, 1e3, 1e200]), st.integers(0, 999))
def test_the_known_terms_reach_the_edges(model, n_parts, n_unknown, scale, seed):
    x = {key: value * scale for part, _ in topics(n_parts, 100, seed, signed=True) for key, value in part.items()}
    x = dict(list(x.items())[: tuning.MAX_TRELLIS_TERMS]) | {n: scale for n in range(n_unknown)}
    index, hashes = Index(model), [term_hash(key, value < 0) for key, value in x.items()]
    counts, values = np.array([index.term(hashed).count for hashed in hashes]), np.abs(list(x.values()))
    values = scaled(
        np.log1p(values) if model.idf else values, counts, index.saved.scalar("weighted_examples"), model.idf
    )
    check_margins(model, x, hashes, *values, (counts > 0) | (model.rerank < tuning.MIN_TWO_STAGE_LENGTH))


@settings(max_examples=10)
@given(st.integers(1, 100), st.integers(0, 999))
def test_only_the_largest_terms_of_a_long_example_reach_the_edges(n_more, seed):
    model, rng, n = (
        teach(WLTLSClassifier(seed=0), topics(1500, 60)),
        random.Random(seed),
        tuning.MAX_TRELLIS_TERMS + n_more,
    )
    keys = rng.sample(sorted({key for x, _ in topics(1500, 60) for key in x}), n)
    x = {key: 1 + rank for rank, key in enumerate(keys)}
    values, is_input = scaled(list(x.values()), 0, 0, with_idf=False), np.arange(n) >= n_more
    assert check_margins(model, x, [term_hash(key) for key in x], *values, is_input).any()


def test_all_terms_reach_the_edges_if_too_few_are_rare_enough_to_vote():
    rng, n = np.random.default_rng(0), 2 * tuning.MAX_TRELLIS_TERMS
    stream = [(dict(enumerate(rng.uniform(0.1, 1, n).tolist())), y) for y in rng.integers(50, size=400).tolist()]
    model, x = teach(WLTLSClassifier(seed=0), stream), stream[0][0]
    values = scaled(list(x.values()), 0, 0, with_idf=False)
    assert check_margins(model, x, [term_hash(key) for key in x], *values, np.ones(n, bool)).any(axis=1).all()


def test_pairs_never_reach_the_edges_and_ngrams_only_for_an_unknown_word():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=7)) for _ in range(40)]
    stream = [(f"{words[y]} {words[y - 1]}", rng.choice([y, y + 1, y + 2])) for y in rng.choices(range(40), k=1500)]
    # It learns with every term on the edges, so that one which is wrongly chosen later has weights to show it.
    start = state(teach(WLTLSClassifier(seed=0, columns="auto"), stream[:1])).with_arrays(max_trellis_terms=0)
    model = restored(state(teach(restored(start), stream)).with_arrays(max_trellis_terms=tuning.MAX_TRELLIS_TERMS))
    index, kinds = Index(model), set()
    for y in range(10):
        unknown = words[y + 10][:-1]
        text = f"{words[y]} {words[y - 1]} {unknown}"
        features = model.features_one(text)
        # A new model stores its first example's terms in the reverse order of the features.
        hashes = state(teach(model.clone(), [(text, y)])).array("term_hashes").tolist()[::-1]
        counts = np.array([index.term(hashed).count for hashed in hashes])
        kind = np.array([kind_of(name, unknown) for name in features])
        values = scaled(list(features.values()), counts, index.saved.scalar("weighted_examples"), with_idf=True)
        rows = check_margins(model, text, hashes, *values, np.isin(kind, ["word", "spelling"]) & (counts > 0))
        kinds |= set(kind[rows.any(axis=1)])
    assert kinds == {"word", "pair", "spelling", "n-gram"}


@settings(max_examples=20)
@given(st.lists(st.integers(2, 6), min_size=2, max_size=5), st.integers(0, 999))
def test_sentences_are_weighed_by_their_focus(lengths, seed):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcdefghijklmnop", k=5)) for _ in range(60)]
    stream = [(f"{words[y]} {words[y + 1]} {rng.choice(words[:45])}", y) for y in rng.choices(range(20), k=200)]
    model = teach(WLTLSClassifier(seed=0, columns="auto", rerank=8), stream)
    unused = iter(rng.sample(words[:12], 2) + words[12:20] + rng.sample(words[20:], 20))
    sentences = [[next(unused) for _ in range(length)] for length in lengths]
    record = {"text": ". ".join(map(" ".join, sentences)) + " so that it is long"}
    check_sentences(model, record, [f"text:{first}" for first, *_ in sentences])


@pytest.mark.parametrize("others", [{}, {"n": 5, "by": "web"}, *({name: "?! what"} for name in "abcdef")], ids=str)
@pytest.mark.parametrize("ending", ["Thanks", "Thanks for my order", "Thanks!"])
def test_a_sign_off_is_a_sentence_that_ends_with_its_column(ending, others):
    texts = ["where is my order", "cancel my order", "thanks for that", "what is this"]
    stream = [({"text": texts[y % 4]} | others, y % 3) for y in range(40)]
    model = teach(WLTLSClassifier(seed=0, columns="auto", rerank=8), stream)
    check_sentences(model, {"text": f"where is my order. {ending}"} | others, ["text:where", "text:thanks"])


def check_sentences(model, record, first_words):
    """The sentences of the column `text` are scaled by their mean focus, and all other features stay as they are."""
    # The entries are in the order of the columns' hashes, and the crosses come last.
    features = model.features_one({name: record[name] for name in sorted(record, key=term_hash)})
    features, index = dict(sorted(features.items(), key=lambda item: " with " in item[0])), Index(model)
    hashes = state(teach(model.clone(), [(record, 0)])).array("term_hashes").tolist()[::-1]
    sizes, labels, counts = np.array([(len(t.sums), t.labels, t.count) for t in map(index.term, hashes)]).T
    focus = np.maximum(1 - sizes / (labels + 1) - sizes / (model.stats()["classes"] + 1), 0) * (sizes > 0)
    weights = np.array([0 if "~" in n else 1 if n[5:].isalpha() else tuning.PAIR_FOCUS_WEIGHT for n in features])
    values, in_text = np.array(list(features.values())), np.array([name.startswith("text:") for name in features])
    sentence = np.cumsum([name in first_words for name in features])[in_text] - 1
    means = np.bincount(sentence, (weights * focus)[in_text]) + tuning.PRIOR_FOCUS * tuning.PRIOR_FOCUS_WORDS
    means /= np.bincount(sentence, weights[in_text]) + tuning.PRIOR_FOCUS_WORDS
    weighed = values[in_text] * means[sentence]
    values[in_text] = weighed * math.hypot(*values[in_text]) / math.hypot(*weighed)
    values = scaled(values, counts, index.saved.scalar("weighted_examples"), with_idf=True)
    assert check_margins(model, record, hashes, *values, np.ones(len(hashes), bool)).any()


def kind_of(name, unknown_word):
    if name.startswith("~"):
        return "spelling" if name[1:] in f"<{unknown_word}>" else "n-gram"
    return "pair" if " " in name else "word"
