"""Rejections, served answers, calibration and the default precision. The server must do what Python does."""

import contextlib
import json

import pytest
import streams
from servers import TEXTS, Redis, Server, run, saved_state, wait_until
from streams import state, teach

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._estimator import internal_api

HELD_OUT = [(streams.as_text(x), y) for x, y in streams.topics(200, 12, seed=1)] + [("a poem", None)] * 5


def exported_labels(server):
    return [json.loads(line)["label"] for line in server.client.get("/export").iter_lines()]


def give_feedback(server, has_tags, lost=()):
    """Send feedback of every kind, and return a model that got the same in Python, but for the changes in `lost`."""
    model = (WLTLSTagger if has_tags else WLTLSClassifier)(columns="auto", seed=0)

    def as_y(label):
        return ([label] if label else []) if has_tags else label

    def send(route, name, body, call, *arguments, **options):
        assert not server.post(route, body | {"id": name})["duplicate"]
        assert server.post(route, body | {"id": name})["duplicate"]
        if name not in lost:
            call(*arguments, **options)

    server.post("/learn", [{"x": x, "y": as_y(y)} for x, y in TEXTS])
    teach(model, [(x, as_y(y)) for x, y in TEXTS])
    x, answer = "w1x1 w2x1", server.post("/predict", {"x": "w1x1 w2x1"})
    served, wrong = dict(zip(answer["labels"], answer["probabilities"], strict=True)), answer["labels"][0]
    send("/reject", "none", {"x": "a poem", "w": 2}, model.reject_one, "a poem", w=2)
    examples = [{"x": x, "y": y and as_y(y)} for x, y in HELD_OUT]
    X, y = [x for x, _ in HELD_OUT], [as_y(y) for _, y in HELD_OUT]
    send("/calibrate", "calibration", {"examples": examples}, model.calibrate, X, y)
    send("/reject", "wrong", {"x": x, "answer": wrong, "served": answer}, model.reject_one, x, wrong, served=served)
    late = {"served": served, "check_rate": 0.25}
    send("/learn", "late", {"x": x, "y": as_y("c3")} | late, model.learn_one, x, as_y("c3"), **late)
    server.post("/reject", [{"x": "soup"}, {"x": "w4x1", "answer": "c5"}])
    model.reject_one("soup")
    model.reject_one("w4x1", "c5")
    return model


@pytest.mark.parametrize("has_tags", [False, True])
@pytest.mark.parametrize("lost", [[], ["none"], ["calibration", "wrong", "late"]])
def test_feedback_survives_a_kill_and_can_be_undone(has_tags, lost, tmp_path):
    with Server(tmp_path / "model", *["--tags"] * has_tags) as server:
        model = give_feedback(server, has_tags, lost)
    with Server(tmp_path / "model") as server:
        if lost:
            assert server.post("/undo", {"ids": lost}) == {"undone": len(lost), "lapsed": []}
        assert server.stop() == state(model)


def test_feedback_reaches_a_replica(tmp_path):
    with contextlib.ExitStack() as stack:
        redis = Redis(tmp_path / "redis")
        stack.callback(redis.kill)
        a, b = (stack.enter_context(Server(tmp_path / name, "--log", redis.url)) for name in "ab")
        model = give_feedback(a, has_tags=False)
        wait_until(lambda: b.get("/health") == a.get("/health"))
        assert a.stop() == b.stop() == state(model)


def test_bad_feedback_is_refused_before_it_reaches_the_log(tmp_path):
    examples = [{"x": "s3cr3t", "y": "c1"}] * 40
    with Server(tmp_path / "model") as server:
        server.teach(TEXTS[:20])
        for route, body, cause in [
            ("/reject", {"x": "a", "answer": "s3cr3t"}, "answer is no class"),
            ("/reject", [{"x": "a"}, {"x": "a", "answer": "s3cr3t"}], "item 1: answer is no class"),
            ("/reject", {"x": "a", "y": "s3cr3t"}, "no field 'y'"),
            ("/reject", {"x": [1, "s3cr3t"]}, "vector"),
            ("/reject", {"x": "a", "check_rate": 0}, "check_rate"),
            ("/learn", {"x": "a", "y": "b", "check_rate": 5}, "check_rate"),
            ("/learn", {"x": "a", "y": "b", "served": "s3cr3t"}, "served: it must be"),
            ("/learn", {"x": "a", "y": "b", "served": {"s3cr3t": 2}}, "served: it must be"),
            ("/learn", {"x": "a", "y": "b", "served": {"labels": ["s3cr3t"], "probabilities": []}}, "served: it must"),
            ("/calibrate", {"examples": examples[:29]}, "at least 30"),
            ("/calibrate", {"examples": []}, "at least 30"),
            ("/calibrate", {"examples": [*examples, {"x": "s3cr3t"}]}, "examples[40].y"),
            ("/calibrate", {"examples": [*examples, {"x": "a", "y": ["s3cr3t"]}]}, "one label"),
        ]:
            detail = server.post(route, body, 422)["detail"]
            assert cause in detail and "s3cr3t" not in detail
        assert server.get("/health")["position"] == 20


def test_the_default_precision_is_the_servers_or_else_the_models(tmp_path):
    path, unsure = tmp_path / "model", {"x": "nothing known"}
    with Server(path, "--precision", 0.9) as server:
        assert [server.get("/stats")[name] for name in ("precision", "threshold", "coverage")] == [0.9, None, None]
        server.post("/learn", [{"x": x, "y": y} for x, y in TEXTS])
        server.stop()
    model, saved = WLTLSClassifier.load(path), saved_state(path)
    for options, precision in ([], 0.9), (["--precision", 0.8], 0.8):
        with Server(path, *options) as server:
            assert server.post("/predict", unsure)["label"] is None
            assert server.post("/predict", unsure | {"precision": 0})["label"] is not None
            assert server.post("/predict", {"x": TEXTS[0][0]})["label"] == TEXTS[0][1]
            stats = server.get("/stats")
            assert (stats["precision"], stats["threshold"], stats["coverage"]) == (
                precision,
                *model.threshold(precision),
            )
            assert "wltls_threshold" in server.client.get("/metrics").text and server.stop() == saved
    with Server(path, "--precision", 0) as server:
        assert server.post("/predict", unsure)["label"] is not None and "threshold" not in server.get("/stats")
    assert "below 1" in run("serve", "--model", path, "--port", 0, "--precision", 95).stderr


def test_a_server_keeps_the_command_lines_none_label(tmp_path):
    path = tmp_path / "model"
    assert run("learn", "-", "--model", path, "--none", "other", input="label,text\na,tea\n").returncode == 0
    with Server(path) as server:
        server.post("/reject", {"x": "a poem"})
    with Server(path) as server:
        server.stop()
    assert (
        internal_api.stored_none_label(internal_api.load_any_estimator(path, WLTLSClassifier, WLTLSTagger)) == "other"
    )


@pytest.mark.parametrize("has_tags", [False, True])
def test_the_command_lines_none_label_becomes_no_class_on_the_server(tmp_path, has_tags):
    served, direct, table = tmp_path / "served", tmp_path / "direct", "label,text\ntea,green tea\n"
    options = ["--none", "other", *["--tags"] * has_tags]
    assert run("learn", "-", "--model", served, *options, input=table).returncode == 0
    assert run("learn", "-", "--model", direct, *options, input=table + "other,a poem\n").returncode == 0
    with Server(served) as server:
        answer = server.post("/learn", {"x": "a poem", "y": ["other"] if has_tags else " other"})
        assert "new_classes" not in answer and [one["label"] for one in server.get("/classes")] == ["tea"]
        assert server.stop() == saved_state(direct)


def test_the_none_label_lapses_once_a_class_has_that_name(tmp_path):
    path = tmp_path / "model"
    assert run("learn", "-", "--model", path, "--none", "other", input="label,text\nmisc,tea\n").returncode == 0
    with Server(path) as server:
        assert server.get("/model")["none_label"] == "other"
        server.post("/classes/rename", {"old": "misc", "new": "other"})
        server.post("/learn", {"x": "coffee", "y": "other"})
        assert run("learn", "-", "--server", server.url, input="label,text\nother,milk\n").returncode == 0
        server.post("/reject", {"x": "a poem"})
        assert [(one["label"], one["examples"]) for one in server.get("/classes")] == [("other", 3)]
        assert exported_labels(server) == ["other", "other", None]
        assert server.client.get("/export?none=other").status_code == 422


def test_the_none_label_is_not_reported_as_a_class(tmp_path):
    path = tmp_path / "model"
    assert run("learn", "-", "--model", path, "--none", "other", input="label,text\nmisc,tea\n").returncode == 0
    with Server(path) as server:
        server.post("/learn", {"x": "a song", "y": "other"})
        server.post("/predict", {"x": "a poem", "id": "asked", "review": True})
        server.post("/review/decide", {"id": "asked", "label": "other"})
        assert [one["label"] for one in server.get("/review/decisions")["decisions"]] == [None]
        assert exported_labels(server) == ["other", "other"]
        server.post("/classes/rename", {"old": "misc", "new": "other"})
        assert exported_labels(server) == [None, None]
        refused = run("learn", "-", "--server", server.url, "--none", "other", input="label,text\nother,milk\n")
        assert refused.returncode == 1 and "is a class" in refused.stderr
