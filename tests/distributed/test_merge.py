"""Merging, checked against a reference implementation that works on dicts, one number at a time."""

import copy
import functools
import math
import operator
import struct
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import accuracy, restored, state, teach, topics, trained

from wltls_stream import WLTLSClassifier
from wltls_stream.distributed import _merge as merge
from wltls_stream.distributed import _state_tables as state_tables


def merged(ancestor, copies):
    start = state(ancestor)
    change = functools.reduce(operator.add, [merge.change_between(start, state(model)) for model in copies])
    return restored(merge.merged(start, change, ancestor.stats()["edges"]))


def trained_copies(ancestor, shards):
    return [teach(copy.deepcopy(ancestor), shard) for shard in shards]


def halves(value):
    """Return the 16-bit words of the two floats whose top halves a posting packs."""
    return 0, value & 0xFFFF, 0, value >> 16


def as_dicts(model):
    saved = state(model)
    column = {name: iter(saved.array(name).tolist()) for name in saved.arrays}
    found = {"weights": {}, "terms": {}, "postings": {}}

    def take(name, n):
        return tuple(next(column[name]) for _ in range(n))

    def one_each(*names):
        return tuple(next(column[name]) for name in names)

    def read_row(key):
        for edge in take("weight_edges", next(column["row_sizes"])):
            found["weights"][key, edge] = take("weight_means", 1) + take("weight_variances", 1)

    read_row("constant")
    for term, has_block, size in zip(
        column["term_hashes"], column["term_has_blocks"], column["term_sizes"], strict=True
    ):
        for class_id in take("posting_classes", size):
            weight, total = struct.unpack("<2f", struct.pack("<4H", *halves(next(column["posting_values"]))))
            found["postings"][term, class_id] = total, weight
        if has_block:
            found["terms"][term] = one_each(*state_tables.BLOCK[:-1])
            read_row(term)
        else:
            found["terms"][term] = 1, 1, total, 0, 0, 0
    return found | {
        "classes": {label: one_each("class_examples", "class_sums", "class_squares") for label in saved.labels}
    }


def naive_merge(old, copies):
    def versions(table, absent):
        for key in set().union(*[model[table] for model in copies]):
            yield key, old[table].get(key, absent), [model[table].get(key, absent) for model in copies]

    def added(before, afters):
        return [value + sum(after[i] - value for after in afters) for i, value in enumerate(before)]

    def adagrad(before, afters, squares, all_squares, epsilon):
        gradient = sum((after - before) * math.sqrt(own + epsilon) for after, own in zip(afters, squares, strict=True))
        return before + gradient / math.sqrt(all_squares + epsilon)

    if all(model == old for model in copies):  # Only a real merge sums the squares anew, from the rounded postings.
        return old
    new = defaultdict(dict)
    for key, (mean, variance), afters in versions("weights", (0, 1)):
        gains = [1 / after - 1 / variance for _, after in afters]
        steps = [(m - mean) * (1 / variance + merge.DAMPING * gain) for (m, _), gain in zip(afters, gains, strict=True)]
        moved = mean + sum(steps) / (1 / variance + merge.DAMPING * sum(gains))
        new["weights"][key] = moved, 1 / (1 / variance + sum(gains))
    for key, before, afters in versions("terms", (0,) * 6):
        term = new["terms"][key] = added(before, afters)
        term[3] = adagrad(before[3], [a[3] for a in afters], [a[4] for a in afters], term[4], 0.03)
    squares = defaultdict(float)
    for (term, class_id), before, afters in versions("postings", (0, 0)):
        own = [model["terms"].get(term, (0,) * 6)[5] for model in copies]
        total = added(before, afters)[0]
        term_class_weight = adagrad(before[1], [a[1] for a in afters], own, new["terms"][term][5], 0.3)
        new["postings"][term, class_id] = total, term_class_weight
        squares[class_id] += total**2
    for label, before, afters in versions("classes", None):
        new["classes"][label] = *added(before, afters)[:2], squares[list(old["classes"]).index(label)]
    return new


def assert_close(found, expected):
    for name, table in found.items():
        assert table.keys() == expected[name].keys(), name
        wanted = [expected[name][key] for key in table]
        # A merged posting is rounded to eight significant bits, and a class's last number is a sum of their squares.
        bounds = {"postings": 2**-8 + 1e-4, "classes": np.array([1e-4, 1e-4, 2**-7 + 1e-4])}.get(name, 1e-4)
        assert np.allclose(list(table.values()), wanted, rtol=bounds, atol=1e-5), name


KEYS = st.sampled_from([*"abcdef", b"a", 1, "1", 2**70, 0.5, None, ("a", 1), "", "a key of more than fifteen bytes"])
EXAMPLES = st.dictionaries(KEYS, st.sampled_from([-2, -0.5, 0, 0.25, 1, 3]), max_size=5)
STREAMS = st.lists(st.tuples(EXAMPLES, st.integers(0, 4)), max_size=15)
SETTINGS = [{}, {"width": 2}, {"rerank": 0}, {"idf": True}, {"rerank": 0, "paper_classes": 5, "width": 2}]


@given(st.sampled_from(SETTINGS), STREAMS, st.lists(STREAMS, min_size=1, max_size=4))
def test_a_merge_equals_the_reference_implementation(settings, shared, shards):
    ancestor = teach(WLTLSClassifier(seed=0, **settings), [({"a": 1}, y) for y in range(5)] + shared)
    copies = trained_copies(ancestor, shards)
    model = merged(ancestor, copies)
    assert_close(as_dicts(model), naive_merge(as_dicts(ancestor), [as_dicts(each) for each in copies]))
    assert model.stats()["examples"] == 5 + len(shared) + sum(map(len, shards))


def test_dense_rows_and_terms_merge_and_go_on_learning():
    ancestor = trained(300, 40, width=4)
    copies = trained_copies(ancestor, [topics(300, 40, seed=seed, signed=True) for seed in (1, 2, 3)])
    model = merged(ancestor, copies)
    assert_close(as_dicts(model), naive_merge(as_dicts(ancestor), [as_dicts(each) for each in copies]))
    assert state(model).array("row_vectors").any() and state(model).array("block_dense_slots").any()
    assert accuracy(teach(model, topics(2000, 60, seed=4)), topics(300, 60, seed=5)) > 0.9


@pytest.mark.parametrize("past_forgetting", [0, 0.01])
def test_merging_one_copy_gives_that_copy(past_forgetting):
    ancestor = trained(forgetting=past_forgetting)
    ancestor.forgetting = 0
    [only] = trained_copies(ancestor, [topics(100, seed=1)])
    found, expected = (state_tables.to_tables(state(model)) for model in (merged(ancestor, [only]), only))
    found.terms.values[state_tables.LAST_SEEN] = expected.terms.values[state_tables.LAST_SEEN]  # A merge has no order.
    for name in ("weights", "terms", "postings"):
        np.testing.assert_array_equal(getattr(found, name).keys, getattr(expected, name).keys)
        np.testing.assert_allclose(getattr(found, name).values, getattr(expected, name).values, rtol=1e-4, atol=1e-5)


def test_a_term_has_no_block_only_if_it_came_once_in_all():
    ancestor = trained()
    copies = trained_copies(ancestor, [[({"once": 1, "twice": 1}, "c0")], [({"twice": 1}, "c1")]])
    n_old = ancestor.stats()["features"]
    assert not any(state(each).array("term_has_blocks")[n_old:].any() for each in copies)
    saved = state(merged(ancestor, copies))
    assert sorted(zip(saved.array("term_has_blocks")[n_old:], saved.array("term_sizes")[n_old:], strict=True)) == [
        (0, 1),
        (1, 2),
    ]


def test_an_integer_key_of_any_copy_is_remembered():
    ancestor = trained()
    copies = trained_copies(ancestor, [[({"a": 1}, "c0")], [({7: 1}, "c0")]])
    assert [state(merged(ancestor, copies[:n])).scalar("has_integer_keys") for n in (1, 2)] == [0, 1]


def test_both_stages_of_the_reranker_take_the_copies_mean():
    ancestor = trained(600, 100)
    copies = trained_copies(ancestor, [topics(300, 100, seed=seed) for seed in (1, 2)])
    for name in ("first_stage_weights", "reranker_weights"):
        mean = np.mean([state(each).array(name) for each in copies], axis=0)
        assert not np.allclose(mean, state(ancestor).array(name))
        np.testing.assert_allclose(state(merged(ancestor, copies)).array(name), mean)


def test_forgetting_that_is_due_is_applied_as_the_core_would():
    model = trained(forgetting=0.01)
    model.forgetting = 0
    before = state_tables.to_tables(state(model))
    model.learn_one({key: 1 for x, _ in topics(600, signed=True) for key in x}, "c0", w=1e-12)
    model.learn_one(
        {key: -1 for x, _ in topics(600, signed=True) for key in x}, "c0", w=1e-12
    )  # Each sign decays alone.
    after = state_tables.to_tables(state(model))
    assert len(set(state(model).array("row_epochs"))) == 1
    for name in ("weights", "postings"):
        table = getattr(before, name)
        np.testing.assert_allclose(table.values, getattr(after, name).lookup(table.keys), rtol=1e-4, atol=1e-5)


def test_copies_that_make_the_same_update_do_not_overshoot():
    x = {f"word {i}": 1 for i in range(30)}
    ancestor = teach(WLTLSClassifier(seed=0, rerank=0), [(x, "old"), ({"other": 1}, "new")] * 20)
    [corrected] = trained_copies(ancestor, [[(x, "new")] * 20])
    start, one, many = (as_dicts(m)["weights"] for m in (ancestor, corrected, merged(ancestor, [corrected] * 16)))

    def distance(weights):
        return sum(abs(mean - start.get(key, (0, 1))[0]) for key, (mean, _) in weights.items())

    assert distance(one) <= distance(many) < 1.5 * distance(one)


def forget(model):
    model.forgetting = 1e-6
    model.learn_one({"a": 1}, "c0")


def replace_a_class(model):
    model.remove_class("c0")
    model.learn_one({"a": 1}, "c0")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (forget, "forgotten"),
        (lambda model: model.prune(0.01), "pruned"),
        (replace_a_class, "lost a class"),
        (lambda model: setattr(model, "max_size", 0.6 * model.stats()["bytes"] / 2**20), "thinned"),
        (lambda model: model.learn_one({"a": 1}, "a new class"), "same classes"),
        (lambda model: model.rename_class("c0", "renamed"), "same classes"),
    ],
)
def test_a_copy_with_unmergeable_edits_is_refused(edit, message):
    ancestor = trained()
    other = copy.deepcopy(ancestor)
    edit(other)
    with pytest.raises(ValueError, match=message):
        merged(ancestor, [other])


@pytest.mark.parametrize(
    ("other", "message"),
    [({"width": 8}, "another width"), ({"assignment": "random"}, "paths"), ({"n": 500}, "descend")],
)
def test_a_model_that_is_no_copy_of_the_ancestor_is_refused(other, message):
    with pytest.raises(ValueError, match=message):
        merged(trained(), [trained(**other)])


def test_a_copy_with_other_rules_for_text_is_refused():
    with pytest.raises(ValueError, match="other rules for text"):
        merged(trained(), [restored(state(trained()).with_arrays(text_rules=1))])
