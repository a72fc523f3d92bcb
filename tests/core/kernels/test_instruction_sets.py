"""Whole models on each instruction set. simd.c compares the primitives."""

import os

import pytest
from streams import run_python

from wltls_stream._core import kernels

HASH_MODELS = """
import hashlib, pickle, streams
from wltls_stream import WLTLSClassifier as Model, WLTLSTagger as Tagger
from wltls_stream._core import kernels
digest = hashlib.sha256()
stream = streams.topics(1500, 300, signed=True) + sorted(streams.topics(300, 12), key=lambda pair: pair[1])
for model in [
    Model(seed=1), Model(seed=1, width=5, idf=True, rerank=200, forgetting=0.01), Model.paper(300, 20, seed=1),
    Model(seed=1, max_size=0.3), *[Model(seed=1, rerank=0, loss=loss) for loss in ["squared_hinge", "hamming", "log"]],
]:
    streams.teach(model, stream)
    digest.update(pickle.dumps([model, [model.predict_proba_one(x) for x, _ in stream[:30]]]))
digest.update(pickle.dumps(streams.teach(Model(seed=1, columns="auto"), streams.tickets(300))))
for make in [streams.blobs, streams.measurements, streams.captioned]:
    stream = make(800, 50) + sorted(make(300, 9, seed=1), key=lambda pair: pair[1])
    model = streams.teach(Model(seed=1, columns="auto", forgetting=0.001), stream)
    digest.update(pickle.dumps([model, [model.predict_proba_one(x) for x, _ in stream[:30]]]))
captions = [(x, {y, y[-1]}) for x, y in streams.captioned(400, 90)]
for stream, columns in [(streams.tagged(600, 200, most=9), None), (captions, "auto")]:
    for rerank in (32, 0):
        digest.update(pickle.dumps(streams.teach(Tagger(seed=1, rerank=rerank, columns=columns), stream)))
print(kernels.NAME, digest.hexdigest())
"""


def test_every_instruction_set_and_hash_seed_gives_the_same_bits():
    names = [*kernels.supported(), "portable"]
    runs = [
        run_python(HASH_MODELS, env=os.environ | {"WLTLS_SIMD": name, "PYTHONHASHSEED": str(seed)}).split()
        for seed, name in enumerate(names)
    ]
    assert [name for name, _ in runs] == names
    assert len({digest for _, digest in runs}) == 1


def test_an_unknown_instruction_set_is_refused():
    with pytest.raises(AssertionError, match="WLTLS_SIMD is 'mmx'"):
        run_python("import wltls_stream", env=os.environ | {"WLTLS_SIMD": "mmx"})
