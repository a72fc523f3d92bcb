"""Embedders for tests: an object, a tiny model in ONNX, and the real one."""

import functools
import json
import zlib

import numpy as np
import pytest

from wltls_stream import WLTLSClassifier

REAL = "Xenova/all-MiniLM-L6-v2"
SYNONYMS = {"billing": ("refund", "money"), "bugs": ("crash", "freeze"), "shipping": ("parcel", "package")}
TAUGHT = [(f"my {words[0]}", label) for label, words in SYNONYMS.items()]
ASKED = [f"the {words[1]}" for words in SYNONYMS.values()]
WORDS = ["[UNK]", "my", "the", *(word for words in SYNONYMS.values() for word in words)]


def word_vector(word, seed=0):
    """Synonyms share a vector, and other words have shorter ones."""
    label = next((label for label, words in SYNONYMS.items() if word in words), None)
    vector = np.random.default_rng([seed, zlib.crc32((label or word).encode())]).normal(size=32)
    return (vector if label else vector / 10).astype(np.float32)


class Encoder:
    def __init__(self, seed=0):
        self.seed, self.calls = seed, []

    def encode(self, texts):
        self.calls.append(texts)
        return [np.mean([word_vector(word, self.seed) for word in text.split()], 0) for text in texts]


def write_model(folder, seed=0, pooling=None, modules=("Transformer", "Pooling"), max_tokens=16):
    """Write a model whose tokens' vectors are those of `word_vector`. With a `pooling`, it has files that state it."""
    from onnx import TensorProto, helper, numpy_helper, save

    table = numpy_helper.from_array(np.array([word_vector(word, seed) for word in WORDS]), "table")
    inputs = [helper.make_tensor_value_info(x, TensorProto.INT64, ["n", "t"]) for x in ("input_ids", "attention_mask")]
    output = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["n", "t", 32])
    node = helper.make_node("Gather", ["table", "input_ids"], ["tokens"])
    graph = helper.make_graph([node], "tiny", inputs, [output], [table])
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 14)]), folder / "model.onnx")
    words = {"type": "WordPiece", "vocab": {word: i for i, word in enumerate(WORDS)}, "unk_token": "[UNK]"}
    words |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    files = {"tokenizer.json": {"version": "1.0", "model": words, "pre_tokenizer": {"type": "Whitespace"}}}
    if pooling:
        files["modules.json"] = [{"type": f"sentence_transformers.models.{m}", "path": f"1_{m}"} for m in modules]
        files |= {"1_Pooling/config.json": pooling, "sentence_bert_config.json": {"max_seq_length": max_tokens}}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return str(folder)


def taught(embedder, model_type=WLTLSClassifier):
    model = model_type(columns="auto", embedder=embedder, seed=0)
    for x, y in TAUGHT:
        model.learn_one(x, y if model_type is WLTLSClassifier else [y])
    return model


@functools.cache
def _why_no_real_model():
    try:
        WLTLSClassifier(columns="auto", embedder=REAL)
    except OSError as error:
        return str(error)


def real():
    if cause := _why_no_real_model():
        pytest.skip(cause)
    return REAL
