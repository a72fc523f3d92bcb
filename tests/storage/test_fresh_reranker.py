"""Turning the reranker on or off in a trained copy."""

import numpy as np
import pytest
from streams import accuracy, as_text, hard, margins, state, teach, tickets, topics

from wltls_stream import WLTLSClassifier


@pytest.mark.parametrize(("before", "after"), [(0, 32), (32, 0)])
@pytest.mark.parametrize(
    ("parameters", "stream"),
    [({}, topics(600, signed=True)), ({"idf": True}, hard(600)), ({"columns": "auto"}, tickets(600))],
    ids=["signed", "singletons", "records"],
)
def test_the_edges_give_the_same_margins(before, after, parameters, stream):
    model = teach(WLTLSClassifier(seed=0, rerank=before, **parameters), stream[:500])
    switched = model.clone({"rerank": after}, include_attributes=True)
    for other in (switched, switched.clone({"rerank": before}, include_attributes=True)):
        for x, _ in stream[400:]:
            np.testing.assert_allclose(margins(other, x), margins(model, x), atol=1e-5)


def test_a_new_reranker_tells_the_signs_apart():
    stream = [({"a": a, "b": b, "c": c}, (a, b, c)) for a in (1, -1) for b in (1, -1) for c in (1, -1)]
    model = teach(WLTLSClassifier(seed=0, rerank=0), stream * 30).clone({"rerank": 32}, include_attributes=True)
    assert accuracy(model, stream) == accuracy(teach(model, stream * 30), stream) == 1
    assert state(model).array("term_sizes").tolist() == [4] * 6


def test_text_gets_no_negative_terms():
    model = teach(WLTLSClassifier(seed=0, rerank=0, columns="auto"), [(as_text(x), y) for x, y in topics(100)])
    assert model.clone({"rerank": 32}, include_attributes=True).stats()["features"] == model.stats()["features"]


def test_the_budget_still_holds():
    model = teach(WLTLSClassifier(seed=0, rerank=0, max_size=0.3), topics(600, signed=True))
    assert model.clone({"rerank": 32}, include_attributes=True).stats()["bytes"] <= 0.3 * 2**20
