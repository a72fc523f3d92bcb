"""The estimators with an embedder."""

import copy
import pickle
import subprocess
import sys
import threading

import dask.bag
import embedders
import numpy as np
import pandas as pd
import pytest
import streams
from embedders import ASKED, SYNONYMS, TAUGHT, Encoder, taught, write_model
from sklearn.base import clone

from wltls_stream import WLTLSClassifier, WLTLSTagger, distributed
from wltls_stream._storage import files
from wltls_stream.sklearn import Classifier

LABELS = list(SYNONYMS)


def test_both_estimators_answer_by_meaning():
    assert list(map(taught(Encoder()).predict_one, ASKED)) == LABELS
    tagger = taught(Encoder(), WLTLSTagger)
    assert [next(iter(tagger.rank_one(x))) for x in ASKED] == LABELS


@pytest.mark.parametrize("form", [list, pd.Series, lambda texts: pd.DataFrame({"text": texts})])
def test_a_batch_is_one_call_and_learns_as_a_loop_does(form):
    texts, labels = map(list, zip(*TAUGHT * 2, strict=True))
    batch, loop = (WLTLSClassifier(columns="auto", embedder=Encoder(), seed=0) for _ in range(2))
    batch.learn_many(form(texts), labels)
    for x, y in zip(texts, labels, strict=True):
        loop.learn_one({"text": x} if isinstance(form(texts), pd.DataFrame) else x, y)
    assert batch.embedder.calls == [texts[:3]] and streams.state(batch) == streams.state(loop)
    assert list(batch.predict_many(form(ASKED), threads=2)) == LABELS


def test_predicting_and_then_learning_embeds_once():
    model = WLTLSClassifier(columns="auto", embedder=Encoder())
    model.predict_many(ASKED)
    for x, y in zip(ASKED, LABELS, strict=True):
        model.predict_proba_one(x)
        model.learn_one(x, y)
    assert model.embedder.calls == [ASKED]


def test_only_text_is_embedded_and_in_any_order_of_the_columns():
    model = WLTLSClassifier(columns={"note": "ignore", "shop": "category"}, embedder=Encoder())
    record = {"body": "<p>my <b>parcel</b> is late</p>", "subject": "Help", "id": "TX-1029", "when": "2026-03-01 10:00"}
    record |= {"note": "private words", "shop": "north", "amount": 3.5, "title": " "}
    model.learn_one(record, "shipping")
    model.predict_one(dict(reversed(record.items())))
    model.learn_one({"amount": 2}, "billing")
    model.predict_one({"body": "lone \ud800"})
    assert model.embedder.calls == [["Help\nmy parcel is late"], ["lone ?"]]


def test_a_plain_string_stands_for_the_text_column():
    model = WLTLSClassifier(columns="auto", embedder=Encoder(), seed=0)
    for x, y in TAUGHT * 6:
        model.learn_one({"text": x}, y)
    model.learn_one({"text": "my refund", **dict.fromkeys("abcdef", "shop")}, "billing")
    for one in (model, pickle.loads(pickle.dumps(model))):
        as_record = one.predict_proba_one({"text": "my money"})  # It also has the whole value as a feature.
        assert one.predict_proba_one("my money") == pytest.approx(as_record, abs=1e-6)
    two = WLTLSClassifier(columns="auto", embedder=Encoder())
    two.learn_one({"subject": "refund", "body": "my money"}, "billing")
    with pytest.raises(TypeError, match="no single column of text"):
        two.predict_one("refund")


class Blind:
    """It gives all texts one vector, so that only their words can tell them apart."""

    def encode(self, texts):
        return np.ones((len(texts), 32))


@pytest.mark.parametrize(
    ("taught_as", "asked_as"),
    [
        (str, lambda text: {"text": text}),
        (str, lambda text: {"subject": text, "body": "thank you"}),
        (lambda text: {"d": "2026-03-01", "text": text}, str),
    ],
)
def test_plain_strings_and_records_share_their_words(taught_as, asked_as):
    model = WLTLSClassifier(columns="auto", embedder=Blind(), seed=0)
    for x, y in TAUGHT * 9:
        model.learn_one(taught_as(x), y)
    assert [model.predict_one(asked_as(x)) for x, _ in TAUGHT] == LABELS


def test_a_batch_of_records_and_plain_strings_learns_as_a_loop_does():
    X = [{"text": "my refund"}, "my crash", {"text": "my parcel", "shop": "north"}]
    batch, loop, refusing = (WLTLSClassifier(columns="auto", embedder=Encoder(), seed=0) for _ in range(3))
    batch.learn_many(X, LABELS)
    for x, y in zip(X, LABELS, strict=True):
        loop.learn_one(x, y)
    assert streams.state(batch) == streams.state(loop)
    with pytest.raises(TypeError, match=r"row 1: .*no single column of text"):
        refusing.learn_many([{"subject": "refund", "body": "my money"}, "my crash"], LABELS[:2])
    assert not refusing.classes


def test_feedback_and_pruning_embed_too():
    model = taught(Encoder())
    model.calibrate(ASKED * 30, LABELS * 30)
    assert model.threshold(0.6)[1] == 1
    assert model.prune(validation=zip(ASKED, LABELS, strict=True))["accuracy_after"] == 1
    model.reject_one(ASKED[0], "billing")
    assert model.predict_one(ASKED[0]) != "billing"


def test_an_explanation_credits_a_word_that_only_the_embedder_knows():
    model = taught(Encoder())
    assert model.explain_one("the money")[0]["for"][0].keys() == {"word", "effect"}
    assert model.explain_one("the money")[0]["for"][0]["word"] == "money" and "'money' +" in model.debug_one(
        "the money"
    )
    model.embedder.calls.clear()
    assert model.explain_one("money " * 100)[0]["for"][0]["column"] == "(embedding)"
    assert len(model.embedder.calls) == 1


def test_the_model_is_not_locked_while_it_embeds():
    class Meddling(Encoder):
        def encode(self, texts):
            if texts == ["slow"]:
                other = threading.Thread(target=model.learn_one, args=("my refund", "other"))
                other.start()
                other.join(30)
                assert "other" in model.classes
            return super().encode(texts)

    model = taught(Meddling())
    model.learn_many(["slow"], ["late"])
    assert model.classes[-2:] == ["other", "late"]


@pytest.mark.parametrize(
    ("vectors", "cause"), [([[1.0] * 32] * 2, "a vector for each"), ([[np.nan] * 32], "not finite"), ([[1.0]], "32")]
)
def test_bad_vectors_change_nothing(vectors, cause):
    model = taught(Encoder())
    before, model.embedder.encode = streams.state(model), lambda texts: vectors
    with pytest.raises(ValueError, match=cause):
        model.learn_one("new words", "new")
    assert streams.state(model) == before


def test_bad_input_and_parameters_are_refused():
    model = taught(Encoder())
    with pytest.raises(TypeError, match="row 1: x must be a string or a dict"):
        model.predict_many(["text", np.ones(32)])
    with pytest.raises(ValueError, match="embedder's own"):
        model.learn_one({"(embedding)": np.ones(32)}, "y")
    with pytest.raises(AttributeError):
        model.embedder = Encoder()
    with pytest.raises(ValueError, match='needs columns="auto"'):
        WLTLSClassifier(embedder=Encoder())
    with pytest.raises(TypeError, match="encode"):
        WLTLSClassifier(columns="auto", embedder=len)
    with pytest.raises(FileNotFoundError, match="neither a folder"):
        WLTLSClassifier(columns="auto", embedder="/no/such/folder")


def test_copies_share_the_embedder_and_a_trained_one_keeps_its_vectors():
    model = taught(Encoder())
    copies = model.clone(), copy.deepcopy(model), model.clone({"rerank": 8}, include_attributes=True)
    assert all(one.embedder is model.embedder for one in copies) and copies[2].predict_one(ASKED[1]) == "bugs"
    assert model.clone({"embedder": Encoder(1)}).embedder.seed == 1 and model.clone({"embedder": None}).embedder is None
    model.mutate({"top_k": 1})
    assert list(model.predict_proba_one(ASKED[0])) == ["billing"]
    for other, cause in ((Encoder(1), "other vectors"), (None, "gain or lose")):
        with pytest.raises(ValueError, match=cause):
            model.clone({"embedder": other}, include_attributes=True)


def test_a_file_needs_the_same_object_again(tmp_path):
    path, model = tmp_path / "model", taught(Encoder())
    with pytest.warns(UserWarning, match=r"embedders.Encoder.*load\(path, embedder="):
        model.save(path)
    with pytest.raises(ValueError, match=r"needs its embedder, a embedders\.Encoder"):
        WLTLSClassifier.load(path)
    with pytest.raises(ValueError, match="gives other vectors"):
        WLTLSClassifier.load(path, embedder=Encoder(1))
    assert WLTLSClassifier.load(path, embedder=Encoder()).predict_proba_one("money") == model.predict_proba_one("money")
    taught(None).save(path)
    with pytest.raises(ValueError, match="without an embedder"):
        WLTLSClassifier.load(path, embedder=Encoder())


def test_a_file_follows_its_folder_and_refuses_a_changed_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model(tmp_path / "a")
    pickled = pickle.dumps(model := taught("a"))
    model.save("model")
    monkeypatch.chdir("a")
    assert list(WLTLSClassifier.load("../model").predict_many(ASKED)) == LABELS
    write_model(tmp_path / "a", seed=1)
    for use in (lambda: WLTLSClassifier.load("../model"), lambda: pickle.loads(pickled).predict_one("money")):
        with pytest.raises(ValueError, match="gives other vectors"):
            use()
    with pytest.raises(ValueError, match="gives other vectors"):  # Only its length limit differs.
        taught(write_model(tmp_path / "b", pooling={"pooling_mode": "mean"}, max_tokens=200)).save("b")
        WLTLSClassifier.load(
            "b", embedder=write_model(tmp_path / "c", pooling={"pooling_mode": "mean"}, max_tokens=400)
        )
    WLTLSClassifier.load("../model", embedder=write_model(tmp_path / "moved")).save("../model")
    assert files.header_of("../model")["embedder"]["name"] == str(tmp_path / "moved")


@pytest.mark.parametrize("record", [5, {}, {"name": None, "type": "x", "probes": [1]}, {"name": None, "type": "x"}])
def test_an_impossible_record_is_refused(tmp_path, record):
    from wltls_stream._estimator import internal_api

    files.save(tmp_path / "model", internal_api.state_of(taught(None)), None, embedder=record)
    with pytest.raises(ValueError, match="impossible"):
        WLTLSClassifier.load(tmp_path / "model", embedder=Encoder())


def test_scikit_learn(tmp_path):
    fitted = clone(Classifier(embedder=write_model(tmp_path))).fit(*zip(*TAUGHT[:2], strict=True))
    fitted = pickle.loads(pickle.dumps(fitted)).partial_fit(*zip(*TAUGHT[2:], strict=True))
    assert fitted.predict(ASKED).tolist() == LABELS
    with pytest.raises(ValueError, match="embedder cannot change"):
        fitted.set_params(embedder=Encoder()).partial_fit(["my refund"], ["billing"])


def test_a_copy_of_a_scikit_learn_estimator_goes_on_learning():
    fitted = Classifier(embedder=Encoder()).fit(*zip(*TAUGHT[:2], strict=True))
    assert copy.deepcopy(fitted).partial_fit(*zip(*TAUGHT[2:], strict=True)).predict(ASKED).tolist() == LABELS


@pytest.mark.parametrize("missing", [None, ""])
def test_an_id_is_not_embedded_in_place_of_a_missing_text(missing):
    model = WLTLSClassifier(columns="auto", embedder=Encoder())
    model.learn_one({"id": "TX-1029", "body": missing}, "billing")
    assert model.stats()["dimensions"] == 0


def test_dask_predicts_in_other_processes_and_does_not_learn(tmp_path):
    model = taught(write_model(tmp_path))
    answers = distributed.predict(model, dask.bag.from_sequence(ASKED, npartitions=1))
    assert answers.compute(scheduler="processes", num_workers=1) == LABELS
    with pytest.raises(ValueError, match="has an embedder"):
        distributed.learn(model.clone(), dask.bag.from_sequence(TAUGHT))


def test_without_an_embedder_nothing_of_it_is_imported(tmp_path):
    code = """
import sys, wltls_stream.cli.learn
model = wltls_stream.WLTLSClassifier(columns="auto")
model.learn_many(["a"], ["b"]), model.save(sys.argv[1]), model.load(sys.argv[1]).clone()
assert not {"onnxruntime", "tokenizers", "huggingface_hub", "wltls_stream._embedding"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "model"], check=True)


def test_the_real_model_knows_synonyms_and_its_file_has_the_revision(tmp_path):
    model = WLTLSClassifier(columns="auto", embedder=embedders.real())
    model.learn_many(["I want a refund", "the app crashes", "where is my parcel"], LABELS)
    model.save(tmp_path / "model")
    asked = ["money back please", "software keeps freezing", "package never arrived"]
    assert list(WLTLSClassifier.load(tmp_path / "model").predict_many(asked)) == LABELS
    record = files.header_of(tmp_path / "model")["embedder"]
    assert len(record["revision"]) == 40 and record["pooling"] == [["mean"], True, 256, False]
    pinned = f"{embedders.REAL}@{record['revision']}"
    assert WLTLSClassifier.load(tmp_path / "model", embedder=pinned).predict_one(asked[0]) == "billing"
