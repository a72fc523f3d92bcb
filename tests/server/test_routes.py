"""What each route answers, for each kind of model."""

import datetime
import json
from unittest import mock

import numpy as np
import pytest
import streams
from prometheus_client.parser import text_string_to_metric_families
from servers import TEXTS, Server, run, saved_state, state_after
from streams import state, teach

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._server import messages
from wltls_stream._server.log import Refused
from wltls_stream._server.model_adapter import ModelAdapter

JSON = {"content-type": "application/json"}
SECRET = "s3cr3t"


@pytest.fixture(scope="module")
def records_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    rows = [f"{y[1:]},{x},{n % 7}.5" for n, (x, y) in enumerate(TEXTS)]
    (folder / "rows.csv").write_text("\n".join(["label,Text,price", *rows]))
    assert run("learn", folder / "rows.csv", "--model", folder / "model").returncode == 0
    with Server(folder / "model") as started:
        yield started


def test_a_new_model_learns_what_python_would(server):
    assert server.post("/predict", {"x": "anything"}) == {"label": None, "labels": [], "probabilities": []}
    answers = server.teach(TEXTS[:50]) + server.post("/learn", [{"x": x, "y": y} for x, y in TEXTS[50:]])
    assert len({answer["id"] for answer in answers}) == len(TEXTS)
    server.post("/learn", {"x": "heavy", "y": "c1", "w": 3})
    model = teach(WLTLSClassifier(columns="auto", seed=0), TEXTS)
    model.learn_one("heavy", "c1", 3)
    first, second = server.post("/predict", [{"x": TEXTS[0][0]}, {"x": "w1_1", "among": ["c2", "c3"], "top_k": 1}])
    assert dict(zip(first["labels"], first["probabilities"], strict=True)) == model.predict_proba_one(TEXTS[0][0], 5)
    assert second["labels"] == [second["label"]] == [model.predict_one("w1_1", among={"c2", "c3"})]
    assert server.get("/stats") == model.stats()
    assert {one.pop("label"): one for one in server.get("/classes")} == model.class_stats()
    assert server.stop() == state(model)


def test_a_model_of_the_command_line_answers_as_it_does(records_server):
    row = {"text": TEXTS[3][0], "price": 2.5}
    options = "--json", "--top-k", 3, "--explain", "--precision", 0.8, "--format", "jsonl"
    line = run("predict", "-", "--model", records_server.path, *options, input=json.dumps(row)).stdout
    assert records_server.post("/predict", {"x": row, "top_k": 3, "explain": True, "precision": 0.8}) == json.loads(
        line
    )
    records_server.post("/learn", {"x": row, "y": 3, "w": 0})
    assert records_server.post("/predict", {"x": row, "among": [3]})["label"] == "3"


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("/learn", '{"x": "s3cr3t \\ud83d", "y": "a"}', "surrogate"),
        ("/predict", '{"x": {"text": "s3cr3t", "price": NaN}}', "NaN"),
        ("/learn", '{"x": {"text": "s3cr3t", "price": 1e999}, "y": "a"}', "price"),
        ("/learn", '{"x": {"price": "s3cr3t\'s"}, "y": "a"}', "column 'price'"),
        ("/predict", json.dumps({"x": {"price": SECRET * 99}}), "(the value) is not a finite number"),
        ("/learn", '[{"x": "fine", "y": "a"}, {"x": {"price": "s3cr3t"}, "y": "a"}]', "item 1"),
        ("/predict", '[{"x": "fine"}, {"x": {"other": "s3cr3t"}}]', "item 1: the row has none"),
        ("/learn", '{"x": "s3cr3t"}', "y: Field required"),
        ("/learn", '{"x": "s3cr3t", "y": null}', "a label must"),
        ("/learn", '{"x": "s3cr3t", "y": " "}', "blank"),
        ("/learn", '{"x": "a", "y": ["s3cr3t"]}', "one label"),
        ("/learn", '{"x": "a", "y": "a", "w": "s3cr3t"}', "w: "),
        ("/learn", '{"x": "a", "y": "a", "id": ["s3cr3t"]}', "id: "),
        ("/predict", '{"text": "s3cr3t"}', "x: Field required"),
        ("/predict", '{"x": "a", "topk": "s3cr3t"}', "no field 'topk'"),
        ("/predict", '{"x": 7}', "x: it must be"),
        ("/predict", '{"x": "s3cr3t", "precision": 95}', "precision"),
        ("/predict", '"s3cr3t"', "JSON object"),
        ("/predict", "[" * 100_000, "recursion"),
        ("/predict", json.dumps([{"x": "a"}] * 1001), "1,000 items"),
        ("/predict", b"\xff s3cr3t", "not valid JSON"),
        ("/undo", "{}", "either ids"),
        ("/undo", '{"ids": ["s3cr3t"]}', "ids[0] is not in the log"),
        ("/undo", '{"since": "2026-03-01 14:30"}', "zone"),
        ("/undo", '{"since": 2, "until": 1}', "later"),
        ("/classes/remove", '{"label": "s3cr3t"}', "label is no class"),
        ("/classes/rename", '{"old": "1", "new": "2"}', "already has"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_bad_input_is_named_and_neither_quoted_nor_learned(records_server, route, body, cause):
    before = records_server.get("/stats")
    response = records_server.client.post(route, content=body, headers=JSON)
    assert response.status_code == 422 and cause in response.json()["detail"] and SECRET not in response.text
    assert records_server.get("/stats") == before


@pytest.mark.parametrize(
    ("columns", "x", "advice"),
    [
        (None, SECRET, 'make the model with columns="auto"'),
        (None, {"a": SECRET}, 'value (the value), which is not a number; make the model with columns="auto", or'),
        (None, {"a": f'"{SECRET}" such as [{SECRET}]'}, "value (the value), which"),
        (None, {"a": f"{SECRET}'s"}, "value (the value), which"),
        (None, {"a": SECRET * 20 + "'s"}, "value (the value), which"),
        ("auto", {"a": [0.5] * 17}, 'give it the kind "nested"'),
    ],
)
def test_a_refusal_keeps_its_own_literals(columns, x, advice):
    model = teach(WLTLSClassifier(columns=columns), [({"a": [0.5] * 16 if columns else 1}, "y")])
    with pytest.raises(Refused) as refusal:
        ModelAdapter(model, False).predict(x, 1, None, None, False)
    assert advice in str(refusal.value) and SECRET not in str(refusal.value)


def test_a_refusal_keeps_its_own_example(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"label": "a", "tags": ["x", "y"]}\n')
    assert run("learn", tmp_path / "rows.jsonl", "--model", tmp_path / "model").returncode == 0
    adapter = ModelAdapter(WLTLSClassifier.load(tmp_path / "model"), False)
    with pytest.raises(Refused) as refusal:
        adapter.predict({"tags": f"[{SECRET}]"}, 1, None, None, False)
    assert str(refusal.value).endswith("(the value) is not a list such as ['red', 'big']")


@pytest.mark.parametrize(("learned", "sent"), [("2026-03-25", "01/03/2026"), ("25/03/2026", "03/25/2026")])
def test_a_date_in_doubt_gets_advice_that_a_client_can_follow(tmp_path, learned, sent):
    run("learn", "-", "--model", tmp_path / "model", input=f"label,when\na,{learned}\n")
    with pytest.raises(Refused, match=r"day and month.*; write the year first, as in 2026-03-01$"):
        ModelAdapter(WLTLSClassifier.load(tmp_path / "model"), False).predict({"when": sent}, 1, None, None, False)


def test_an_id_counts_once_even_after_a_restart(server):
    examples = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(TEXTS[:6])]
    answers = server.post("/learn", [*examples[:3], examples[1]])
    assert [(one["id"], one["duplicate"]) for one in answers] == [(0, False), (1, False), (2, False), (1, True)]
    server.post("/learn", examples[3] | {"x": {"a": [[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]}}, 422)
    server.kill()
    with Server(server.path) as again:
        assert [one["duplicate"] for one in again.post("/learn", examples)] == [True] * 3 + [False] * 3
        assert again.stop() == state_after(TEXTS[:6])


def test_a_list_that_contradicts_itself_is_refused_whole(server):
    server.post("/learn", [{"x": {"a": 1.5}, "y": "one"}, {"x": {"a": "text"}, "y": "two"}], 422)
    assert server.examples() == 0


def test_a_label_is_trimmed_and_a_new_class_is_named(server):
    answers = server.post("/learn", [{"x": "a", "y": y} for y in ("L100", " L100\t", "l100 ", "l100", "e\u0301", "é")])
    assert [answer.get("new_classes") for answer in answers] == [["L100"], None, ["l100"], None, ["é"], None]
    assert [one["label"] for one in server.get("/classes")] == ["L100", "l100", "é"]


def test_a_class_that_has_a_space_of_its_own_is_still_found():
    adapter = ModelAdapter(teach(WLTLSClassifier(columns="auto"), [("a", "a ")]), False)
    assert adapter.apply("learn", [{"x": "a", "y": "a "}]) == [{}]
    adapter.apply("learn", [{"x": "a", "y": "b "}], version=1)
    assert adapter.model.classes == ["a ", "b "]


def test_a_column_that_the_model_leaves_out_is_named(records_server):
    x = {"TEXT": "a", "Dept": "b", "label": "c"}
    assert records_server.post("/predict", {"x": x})["ignored_columns"] == ["Dept"]
    assert records_server.post("/learn", {"x": x, "y": 1, "w": 0})["ignored_columns"] == ["Dept"]
    assert "ignored_columns" not in records_server.post("/learn", {"x": {"text": "a"}, "y": 1, "w": 0})


def test_a_long_answer_is_encoded_in_pieces_so_that_other_requests_get_their_turn(monkeypatch):
    monkeypatch.setattr(messages, "encode_json", encode := mock.Mock(wraps=messages.encode_json))
    assert json.loads(messages.json_list_response([{"a": 1}, {"b": 2}]).body) == [{"a": 1}, {"b": 2}]
    assert encode.call_args_list == [mock.call({"a": 1}), mock.call({"b": 2})]


def test_a_tagger(tmp_path):
    stream = [(x, [y, f"family {len(y)}"] if n % 9 else []) for n, (x, y) in enumerate(TEXTS)]
    with Server(tmp_path / "model", "--tags") as server:
        server.post("/learn", [{"x": x, "y": y} for x, y in stream[:-1]])
        server.post("/learn", {"x": stream[-1][0], "y": dict.fromkeys(stream[-1][1], True) | {"other": False}})
        assert "list of tags" in server.post("/learn", {"x": "a", "y": "bare"}, 422)["detail"]
        assert sorted(server.post("/predict", {"x": stream[1][0]})["label"]) == stream[1][1]
        assert server.stop() == state_after(stream, WLTLSTagger)


def test_vectors_and_labels_that_json_lacks(tmp_path):
    stream = [(x.astype(float), (y, 1)) for x, y in streams.blobs(200, 5)]
    model = teach(WLTLSClassifier(columns="auto", seed=0), stream[:150])
    model.save(tmp_path / "model")
    with Server(tmp_path / "model") as server:
        server.teach([(x.tolist(), str(y)) for x, y in stream[150:]])
        assert server.post("/predict", {"x": stream[0][0].tolist()})["label"] == str(stream[0][1])
        assert "has 2 values" in server.post("/predict", {"x": [1.5, 2.5]}, 422)["detail"]
        assert server.stop() == state(teach(model, stream[150:]))


def test_a_feature_model_with_integer_keys_and_labels(tmp_path):
    model = WLTLSClassifier(seed=0)
    model.learn_many(np.eye(4), [0, 1, 2, 3])
    model.save(tmp_path / "model")
    with Server(tmp_path / "model") as server:
        assert [server.post("/predict", {"x": {n: 1}})["label"] for n in range(4)] == [0, 1, 2, 3]
        server.post("/learn", [{"x": {2: 1}, "y": "2"}, {"x": {"word": 1}, "y": 4}])
        server.post("/learn", {"x": "text", "y": 1}, 422)
        assert server.stop() == state(teach(model, [({2: 1}, 2), ({"word": 1}, 4)]))


def test_changes_to_classes_are_in_the_log(server):
    server.teach(TEXTS[:60])
    for is_again in (False, True):
        assert server.post("/classes/rename", {"old": "c1", "new": "first", "id": "r"})["duplicate"] == is_again
    server.post("/classes/merge", {"old": "c2", "into": "first"})
    removal = server.post("/classes/remove", {"label": "c4"})
    server.post("/classes/remove", {"label": "c3"})
    assert server.post("/undo", {"ids": [removal["id"]]}) == {"undone": 1, "lapsed": []}
    server.kill()
    model = teach(WLTLSClassifier(columns="auto", seed=0), TEXTS[:60])
    model.rename_class("c1", "first")
    model.merge_classes("c2", "first")
    model.remove_class("c3")
    with Server(server.path) as again:
        assert again.stop() == state(model)


def test_undo_by_time(server):
    times = [answer["time"] for answer in server.teach(TEXTS[:40])]
    assert server.post("/undo", {"since": times[10], "until": times[19]})["undone"] == 10
    assert server.post("/undo", {"since": times[12], "until": times[15]})["undone"] == 0
    assert server.post("/undo", {"since": datetime.datetime.fromisoformat(times[35]).timestamp()})["undone"] == 5
    assert server.stop() == state_after(TEXTS[:10] + TEXTS[20:35])


def test_metrics_hold_no_users_text(server):
    server.post("/learn", {"x": "a", "y": 'evil"} 1\nwltls_examples 99 \x1b[2J'})
    assert server.client.get("/evil").status_code == 404
    text = server.client.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["wltls_examples",] == values["wltls_request_seconds_count", "/learn", "200"] == 1
    assert "evil" not in text + "".join(server.stderr_lines) and server.get("/health")["status"] == "ok"


def test_a_header_alone_changes_the_budget_of_a_model_of_plain_strings(path):
    teach(WLTLSClassifier(columns="auto"), TEXTS[:5]).save(path)
    assert run("learn", "-", "--model", path, "--max-size", 50, input="label,text\n").returncode == 0
    assert WLTLSClassifier.load(path).max_size == 50


def test_options_for_a_new_model_must_fit_an_old_one(tmp_path):
    with Server(tmp_path / "model", "--max-size", 64) as server:
        assert server.stop().settings["max_size"] == 64
    before = saved_state(tmp_path / "model")
    for options in (["--tags"], ["--max-size", 32]):
        done = run("serve", "--model", tmp_path / "model", "--port", 0, *options)
        assert done.returncode == 1 and "is for a new model" in done.stderr
    assert saved_state(tmp_path / "model") == before
