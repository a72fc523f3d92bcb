"""The search against brute force over the explicit code matrix."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import optim
from streams import paths, state, topics, trained

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine.engine import decode_margins

LOSSES = {
    "exponential": lambda z: np.exp(-z),
    "squared": lambda z: (1 - z) ** 2,
    "log": lambda z: np.log1p(np.exp(-z)),
    "hinge": lambda z: np.maximum(0, 1 - z),
    "squared_hinge": lambda z: np.maximum(0, 1 - z) ** 2,
    "hamming": lambda z: (1 - np.sign(z)) / 2,
    optim.losses.Hinge(threshold=2): lambda z: np.maximum(0, 2 - z),
    np.cos: np.cos,
}


def with_classes(model, n):
    model.learn_many(np.zeros((n, 0)), list(range(n)))
    return model


def code_matrix(model):
    matrix = -np.ones((len(model.classes), model.stats()["edges"]))
    for row, edges in zip(matrix, paths(model).values(), strict=True):
        row[edges] = 1
    return matrix


@st.composite
def models(draw):
    width, n, seed = draw(st.integers(2, 40)), draw(st.integers(2, 400)), draw(st.integers(0, 99))
    if draw(st.booleans()):
        model = WLTLSClassifier.paper(n + draw(st.sampled_from([0, 0, 50])), width, seed)
    else:
        assignment = draw(st.sampled_from(["balanced", "greedy", "random"]))
        model = WLTLSClassifier(width=draw(st.sampled_from([2, 3, 5, 16, width])), seed=seed, assignment=assignment)
    with_classes(model, n)
    for label in np.random.default_rng(seed).permutation(n)[: draw(st.sampled_from([0, 0, n // 2, n - 1]))]:
        model.remove_class(label)
    return model


@settings(max_examples=250)
@given(models(), st.sampled_from(list(LOSSES)), st.sampled_from([1, 2, 11, 32, 90, 500]), st.integers(0, 999))
def test_the_k_cheapest_paths_have_the_least_total_loss(model, loss, k, seed):
    model.loss = loss
    margins = np.random.default_rng(seed).normal(-0.5, 1.5, model.stats()["edges"]).astype(np.float32)
    totals = dict(zip(model.classes, LOSSES[loss](code_matrix(model) * margins).sum(axis=1), strict=True))
    found, _ = decode_margins(model._engine, margins, k)
    assert len(set(found)) == len(found) == min(k, len(totals))
    np.testing.assert_allclose([totals[y] for y in found], sorted(totals.values())[:k], rtol=0, atol=2e-3)


@pytest.mark.parametrize("loss", ["exponential", "hamming"])
@pytest.mark.parametrize("k", [1, 11, 32, 300])
def test_the_straight_scan_agrees_with_the_search_and_with_brute_force(loss, k):
    model = with_classes(WLTLSClassifier(seed=0, loss=loss, assignment="random"), 2049)
    margins = np.random.default_rng(k).normal(-0.5, 1.5, 544).astype(np.float32)
    searched, expansions = decode_margins(model._engine, margins, k + 1)
    assert expansions > 0
    model.remove_class(searched[0])
    assert decode_margins(model._engine, margins, k) == (searched[1:], 0)
    totals = dict(zip(model.classes, LOSSES[loss](code_matrix(model) * margins).sum(axis=1), strict=True))
    np.testing.assert_allclose([totals[y] for y in searched[1:]], sorted(totals.values())[:k], rtol=0, atol=2e-3)


def test_more_ties_than_the_scan_has_room_for():
    model = with_classes(WLTLSClassifier(seed=0), 2000)
    assert (
        decode_margins(model._engine, np.zeros(544, np.float32), 3)[0]
        == sorted(model.classes, key=paths(model).get)[:3]
    )


@given(models(), st.integers(0, 999))
def test_squared_loss_finds_the_heaviest_paths(model, seed):
    model.loss = "squared"
    margins = np.random.default_rng(seed).integers(-2000, 2000, model.stats()["edges"]).astype(np.float32) / 64
    weights = {y: margins[edges].sum() for y, edges in paths(model).items()}
    assert [weights[y] for y in decode_margins(model._engine, margins, 5)[0]] == sorted(weights.values(), reverse=True)[
        :5
    ]


@given(models(), st.sampled_from([1, 7, 32, 100]), st.integers(0, 999))
def test_ties_do_not_depend_on_k(model, k, seed):
    model.loss = "hamming"
    margins = np.random.default_rng(seed).choice([-1, -1, -1, 0, 1], model.stats()["edges"]).astype(np.float32)
    assert decode_margins(model._engine, margins, k)[0] == decode_margins(model._engine, margins, 1000)[0][:k]


@pytest.mark.parametrize(
    ("n_classes", "width", "edges"),
    [
        *[(105, 2, 28), (105, 5, 55), (105, 10, 126), (1000, 10, 221), (1000, 20, 472)],
        *[(12294, 20, 879), (11947, 50, 2839), (50, 50, 101), (50, 999, 101)],
    ],
)
def test_the_papers_graph_has_its_edges_and_exactly_k_paths(n_classes, width, edges):
    model = with_classes(WLTLSClassifier.paper(n_classes, width, seed=0), n_classes)
    assert model.stats()["edges"] == edges
    assert len({tuple(path) for path in paths(model).values()}) == n_classes
    before = state(model)
    with pytest.raises(ValueError, match=f"n_classes={n_classes}"):
        model.learn_one({"a": 1}, "one more")
    assert state(model) == before


def test_the_trellis_grows_only_when_full_and_moves_no_path():
    model = with_classes(WLTLSClassifier(seed=0), 4096)
    before = paths(model)
    assert model.stats()["edges"] == 544
    model.learn_one({"a": 1}, "new")
    assert model.stats()["edges"] == 816
    assert paths(model).items() > before.items()
    assert len(paths(model)["new"]) == 5


@pytest.mark.parametrize("case", ["full", "just grown", "one free path", "mass removal", "large"])
@pytest.mark.parametrize("tied", [True, False])
def test_the_search_expands_few_prefixes(case, tied):
    n = {"full": 4096, "just grown": 4097, "one free path": 4095}.get(case, 60_000)
    model = with_classes(WLTLSClassifier(seed=0, rerank=0), n)
    for label in range(n - 300) if case == "mass removal" else ():
        model.remove_class(label)
    margins = np.random.default_rng(0).normal(0, 1 - tied, model.stats()["edges"]).astype(np.float32)
    found, expansions = decode_margins(model._engine, margins, 5)
    assert len(found) == 5
    assert expansions < 250


@pytest.mark.parametrize("name", list(LOSSES)[:6])
def test_a_function_decodes_like_the_built_in_loss_on_a_trained_model(name):
    model, stream = trained(rerank=0), topics(100, seed=1)
    model.loss = name
    expected = [model.predict_one(x) for x, _ in stream]
    model.mutate({"loss": LOSSES[name]})
    assert [model.predict_one(x) for x, _ in stream] == expected


def test_a_river_loss_may_weigh_the_sides_differently():
    model = with_classes(WLTLSClassifier(loss=optim.losses.Log(weight_pos=5), seed=0), 50)
    margins = np.random.default_rng(0).normal(0, 2, 544).astype(np.float32)
    matrix = code_matrix(model)
    totals = (np.log1p(np.exp(-matrix * margins)) * np.where(matrix > 0, 5, 1)).sum(axis=1)
    assert decode_margins(model._engine, margins, 10)[0] == list(np.argsort(totals)[:10])
