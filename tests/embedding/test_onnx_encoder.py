"""Models in ONNX, against NumPy."""

import os
import subprocess
import sys

import embedders
import numpy as np
import pytest
from embedders import word_vector, write_model

from wltls_stream._embedding.onnx_encoder import OnnxEncoder

TEXTS = ["my refund", "the crash my parcel", "money", "the freeze", "parcel my the money crash refund"]


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda v: v[0]),
        ({"pooling_mode_mean_tokens": True}, lambda v: sum(v) / len(v)),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, lambda v: sum(v) / np.sqrt(len(v))),
        ({"pooling_mode": "weightedmean"}, lambda v: sum(i * x for i, x in enumerate(v, 1)) / sum(range(len(v) + 1))),
        ({"pooling_mode": ["lasttoken", "max"]}, lambda v: [*v[-1], *np.max(v, 0)]),
    ],
)
def test_it_follows_the_pooling_and_the_length_limit(tmp_path, config, pool):
    encoder = OnnxEncoder(write_model(tmp_path, pooling=config, max_tokens=4))
    expected = [pool([word_vector(word) for word in text.split()[:4]]) for text in TEXTS]
    np.testing.assert_allclose(encoder.encode(TEXTS * 400), expected * 400, atol=1e-6)


@pytest.mark.parametrize("pooling", [None, {"pooling_mode": "mean"}])
def test_it_normalizes_if_the_model_says_so_or_is_silent(tmp_path, pooling):
    encoder = OnnxEncoder(write_model(tmp_path, pooling=pooling, modules=("Transformer", "Pooling", "Normalize")))
    mean = word_vector("my") + word_vector("refund")
    np.testing.assert_allclose(encoder.encode(["my refund"])[0], mean / np.linalg.norm(mean), atol=1e-6)


def test_a_model_that_it_cannot_run_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no sentence model in ONNX"):
        OnnxEncoder(str(tmp_path))
    with pytest.raises(ValueError, match="more than a known pooling"):
        OnnxEncoder(write_model(tmp_path, pooling={"pooling_mode": "mean"}, modules=("Pooling", "Dense")))
    (tmp_path / "model.onnx").write_bytes(b"not a graph")
    with pytest.raises(ValueError, match="cannot run the embedder"):
        OnnxEncoder(str(tmp_path))


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError, match=r"wltls_stream\[embed\]"):
        OnnxEncoder(embedders.REAL)


def test_offline_the_error_says_what_to_fetch(tmp_path):
    code = f"import wltls_stream; wltls_stream.WLTLSClassifier(columns='auto', embedder={embedders.REAL!r})"
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert f"hf download {embedders.REAL}" in done.stderr.splitlines()[-1]


def test_the_real_model_gives_the_similarities_that_its_makers_publish():
    # These are from the quick start of sentence-transformers, for all-MiniLM-L6-v2.
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    vectors = OnnxEncoder(embedders.real()).encode(texts)
    np.testing.assert_allclose((vectors @ vectors.T)[[0, 0, 1], [1, 2, 2]], [0.6660, 0.1046, 0.1411], atol=2e-4)
