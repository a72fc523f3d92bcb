"""The commands and the server with an embedder."""

import asyncio
import contextlib
import json
import os
import pty
import shutil
import subprocess

import httpx
import pytest
import servers
from click.testing import CliRunner
from embedders import ASKED, SYNONYMS, TAUGHT, taught, write_model

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._embedding.embedder import Embedder
from wltls_stream._embedding.onnx_encoder import OnnxEncoder
from wltls_stream._estimator import internal_api
from wltls_stream._estimator.embedded_input import EmbeddedInput
from wltls_stream._server.app import App
from wltls_stream._server.auth import AccessPolicy
from wltls_stream._server.log import MAINTENANCE, SECOND, entries_between
from wltls_stream._server.model_adapter import load_model
from wltls_stream._server.replica import Replica
from wltls_stream._server.snapshots import SnapshotPolicy
from wltls_stream._server.sqlite_log import SqliteLog, log_folder
from wltls_stream._server.startup import open_writer
from wltls_stream.cli import main
from wltls_stream.cli._progress import Progress

LABELS = list(SYNONYMS)


def wltls(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def write_rows(path, rows):
    path.write_text("".join(f"{x},{y}\n" for x, y in [("text", "label"), *rows]))
    return path


def test_the_commands_use_the_models_embedder(tmp_path):
    model, folder = tmp_path / "model", write_model(tmp_path / "embedder")
    train = write_rows(tmp_path / "train.csv", TAUGHT)
    test = write_rows(tmp_path / "test.csv", list(zip(ASKED, LABELS, strict=True)) * 12)
    wltls("learn", train, "-m", model, "--embedder", folder, "--column", "text=text")
    assert wltls("predict", test, "-m", model).split() == LABELS * 12
    assert "'money'" in wltls("predict", test, "-m", model, "--explain")
    assert json.loads(wltls("evaluate", test, "-m", model, "--json"))["accuracy"] == 1
    wltls("calibrate", test, "-m", model)
    wltls("prune", test, "-m", model, "--output", tmp_path / "pruned")
    assert WLTLSClassifier.load(tmp_path / "pruned").predict_one({"TEXT": "money"}) == "billing"
    moved = shutil.move(folder, tmp_path / "moved")
    assert folder in wltls("info", "-m", model) and "neither a folder" in wltls("predict", test, "-m", model, status=1)
    other = write_model(tmp_path / "other", seed=1)
    assert "other vectors" in wltls("learn", test, "-m", model, "--embedder", other, status=1)
    wltls("learn", test, "-m", model, "--embedder", moved)
    assert WLTLSClassifier.load(model).embedder == str(moved)


def test_the_commands_read_a_model_of_plain_strings(tmp_path):
    model = WLTLSClassifier(columns="auto", embedder=write_model(tmp_path / "embedder"))
    model.learn_many(*zip(*TAUGHT, strict=True))
    model.save(tmp_path / "model")
    test = write_rows(tmp_path / "test.csv", zip(ASKED, LABELS, strict=True))
    assert wltls("predict", test, "-m", tmp_path / "model").split() == LABELS


def test_an_embedder_needs_text_and_a_new_model(tmp_path):
    model, folder = tmp_path / "model", write_model(tmp_path / "embedder")
    rows = write_rows(tmp_path / "numbers.csv", [(1.5, "a"), (2.5, "b")])
    assert "needs a column of text" in wltls("learn", rows, "-m", model, "--embedder", folder, status=1)
    wltls("learn", rows, "-m", model)
    assert "without an embedder" in wltls("learn", rows, "-m", model, "--embedder", folder, status=1)


def test_an_audit_judges_by_meaning_and_embeds_each_row_once(tmp_path, monkeypatch):
    folder, embedded, vectors = write_model(tmp_path / "embedder"), [], Embedder.vectors
    monkeypatch.setattr(Embedder, "vectors", lambda self, texts: embedded.extend(texts) or vectors(self, texts))
    rows = [(f"{x} {n}", y) for n in range(20) for x, y in TAUGHT] + [("package", "bugs"), ("PACKAGE", "bugs")]
    path = write_rows(tmp_path / "rows.csv", rows)
    listed = map(json.loads, wltls("audit", path, "--embedder", folder, "--json").splitlines())
    assert [(row["text"], row["suggested"]) for row in listed] == [("package", "shipping"), ("PACKAGE", "shipping")]
    assert embedded == [x for x, _ in rows] and "package" not in wltls("audit", path)
    numbers = write_rows(tmp_path / "numbers.csv", [(1.5, "a"), (2.5, "b")])
    assert "needs a column of text" in wltls("audit", numbers, "--embedder", folder, status=1)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    rows, (ours, theirs) = write_rows(tmp_path / "train.csv", TAUGHT), pty.openpty()
    command = servers.wltls("learn", rows, "-m", tmp_path / "model", "--embedder", write_model(tmp_path / "embedder"))
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"embedding and learning  [" in terminal.read(4096)


def test_the_server_logs_vectors_and_a_replay_never_embeds(tmp_path, monkeypatch):
    path, folder = tmp_path / "model", write_model(tmp_path / "embedder")
    with servers.Server(path, "--embedder", folder) as server:
        server.post("/learn", [{"x": x, "y": y} for x, y in TAUGHT])
        wrong = server.post("/learn", {"x": ASKED[0], "y": "bugs"})
        server.post("/reject", {"x": "my my the"})
        server.post("/calibrate", {"examples": [{"x": f"the {x}", "y": y} for x, y in TAUGHT * 10]})
        server.post("/undo", {"ids": [wrong["id"]]})
        assert [answer["label"] for answer in server.post("/predict", [{"x": x} for x in ASKED])] == LABELS
        assert server.post("/predict", {"x": ASKED[0], "explain": True})["explanation"][0]["for"][0]["word"] == "money"
        assert "item 1" in server.post("/learn", [{"x": "a", "y": "a"}, {"x": [1.5], "y": "a"}], 422)["detail"]
        server.post("/learn", {"x": "a", "y": "a", "vector": "AAAA"}, 422)
        served = server.stop()
    monkeypatch.setattr(Embedder, "open", None)
    with contextlib.closing(SqliteLog(log_folder(path))) as log:
        replica = Replica(log, print)
        replica.adapter, replica.state = replica.load_newest_snapshot([0])
        replica.is_consistent = True
        replica.catch_up()
        first = next(change for *_, change in entries_between(log, 0, log.head().end) if change.kind != MAINTENANCE)
    assert all("vector" in item for item in first.items) and servers.streams.state(replica.adapter.model) == served
    with servers.Server(path, "--embedder", folder) as server:
        assert server.post("/predict", {"x": ASKED[1]})["label"] == "bugs"
    assert "is for a new model" in servers.run("serve", "-m", path, "--port", 0, "--embedder", tmp_path).stderr


def test_a_decision_is_learned_with_its_vector(tmp_path):
    model = taught(write_model(tmp_path / "embedder"))
    model.save(tmp_path / "model")
    with servers.Server(tmp_path / "model") as server:
        server.upload("rows.csv", f"text\n{ASKED[0]}\n")
        question = server.post("/review/next", {"reviewer": "ann"})["question"]
        assert question["suggestions"][0]["label"] == LABELS[0]
        server.post("/review/decide", {"id": question["id"], "label": "bugs"})
        model.learn_one(ASKED[0], "bugs")
        assert server.stop() == servers.streams.state(model)


@pytest.fixture
def batches(monkeypatch):
    """The texts of each call of the encoder."""
    calls, encode = [], OnnxEncoder.encode
    monkeypatch.setattr(OnnxEncoder, "encode", lambda self, texts: calls.append(texts) or encode(self, texts))
    return calls


@contextlib.contextmanager
def serving(path, model, precision=None):
    """Serve in this process, and yield a function that posts to a route. The embedder is not opened yet."""
    with open_writer(path, None, model, SnapshotPolicy(3600 * SECOND, 10_000), print) as writer:
        transport = httpx.ASGITransport(App(writer, AccessPolicy(b"", b"", 2**22), precision, max_queue=100))
        with asyncio.Runner() as runner:
            client = httpx.AsyncClient(transport=transport, base_url="http://localhost")

            def post(route, body, status=200):
                response = runner.run(client.post(route, json=body))
                assert response.status_code == status, response.text
                return response.json()

            yield post


def test_an_undo_keeps_the_open_embedder_and_its_vectors(tmp_path, batches):
    folder = write_model(tmp_path / "embedder")
    with serving(tmp_path / "model", taught(folder)) as post:
        wrong = post("/learn", {"x": ASKED[0], "y": "bugs"})
        shutil.move(folder, tmp_path / "moved")
        batches.clear()
        assert post("/undo", {"ids": [wrong["id"]]})["undone"] == 1
        assert [post("/predict", {"x": x})["label"] for x in ASKED] == LABELS
    assert batches == [[ASKED[1]], [ASKED[2]]]


def test_a_snapshot_with_another_embedder_gets_its_own(tmp_path):
    for seed in 0, 1:
        taught(write_model(tmp_path / f"embedder{seed}", seed)).save(tmp_path / f"model{seed}")
    other = load_model(tmp_path / "model1", load_model(tmp_path / "model0"))
    assert other.embedder == str(tmp_path / "embedder1") and other.predict_one(ASKED[0]) == LABELS[0]


@pytest.mark.parametrize("cause", ["neither a folder", "other vectors", "the graph broke"])
def test_a_failure_of_the_embedder_is_answered_as_unavailable(tmp_path, monkeypatch, cause):
    def fail(*_):
        raise RuntimeError(cause)

    folder, example = write_model(tmp_path / "embedder"), {"x": ASKED[0], "y": "billing"}
    with serving(tmp_path / "model", taught(folder)) as post:
        if cause == "the graph broke":
            post("/predict", {"x": ASKED[0]})  # The text is then remembered, and only its explanation embeds.
            monkeypatch.setattr(OnnxEncoder, "encode", fail)
            assert cause in post("/predict", {"x": ASKED[0], "explain": True}, 503)["detail"]
            example["x"] = ASKED[1]
        else:
            shutil.move(folder, tmp_path / "moved")
            if cause == "other vectors":
                write_model(tmp_path / "embedder", seed=1)
        asked = {"x": example["x"]}
        requests = [("/predict", asked), ("/predict", [asked]), ("/reject", asked), ("/learn", example)]
        for route, body in [*requests, ("/calibrate", {"examples": [example] * 30})]:
            assert cause in post(route, body, 503)["detail"]
        post("/predict", {"x": [1.5]}, 422)


def test_a_calibration_is_refused_before_it_is_embedded(tmp_path, batches):
    examples = [{"x": f"money {n}", "y": "billing"} for n in range(5001)]
    with serving(tmp_path / "model", taught(write_model(tmp_path / "embedder"))) as post:
        batches.clear()
        assert "at most 5,000 examples" in post("/calibrate", {"examples": examples}, 422)["detail"]
        assert "at least 30" in post("/calibrate", {"examples": examples[:29]}, 422)["detail"]
        assert "one label" in post("/calibrate", {"examples": [*examples[:40], {"x": "a", "y": ["a"]}]}, 422)["detail"]
        assert not batches
        post("/calibrate", {"examples": examples[:5000]})
    with serving(tmp_path / "plain", taught(None)) as post:
        post("/calibrate", {"examples": examples})


@pytest.mark.parametrize("model_type", [WLTLSClassifier, WLTLSTagger])
@pytest.mark.parametrize(("precision", "needed"), [(0.8, 30), (0.95, 32), (0.99, 163)])
def test_a_calibration_must_be_able_to_show_the_servers_precision(tmp_path, model_type, precision, needed):
    model, x, y = taught(None, model_type), "refund", "billing" if model_type is WLTLSClassifier else ["billing"]
    for n in range(50):  # An answer must also be likely enough by itself, which takes more than one example.
        for text, label in TAUGHT:
            model.learn_one(f"{text} {n}", label if model_type is WLTLSClassifier else [label])
    with serving(tmp_path / "model", model, precision) as post:
        refusal = post("/calibrate", {"examples": [{"x": x, "y": y}] * (needed - 1)}, 422)["detail"]
        assert post("/calibrate", {"examples": [{"x": x, "y": y}] * needed})["coverage"] > 0
    with pytest.raises(ValueError, match=f"at least {needed} ") as in_python:
        model.clone({"precision": precision}, include_attributes=True).calibrate([x] * (needed - 1), [y] * (needed - 1))
    assert refusal == str(in_python.value)


@pytest.mark.parametrize("command", [["prune"], ["predict", "--among", "billing,bugs"], ["predict", "--explain"]])
def test_the_commands_embed_in_batches_and_count_their_rows(tmp_path, monkeypatch, batches, command):
    taught(write_model(tmp_path / "embedder")).save(tmp_path / "model")
    texts, counts = [f"money {n}" for n in range(40)], []
    monkeypatch.setattr(Progress, "update", lambda self, rows, share: counts.append(rows))
    wltls(*command, write_rows(tmp_path / "test.csv", [(x, "billing") for x in texts]), "-m", tmp_path / "model")
    assert [batch for batch in batches if set(batch) & set(texts)] == [texts] and counts[-1] == len(texts)


def test_checking_and_calibrating_convert_each_example_once(tmp_path, monkeypatch):
    model, seen, split = taught(write_model(tmp_path / "embedder")), [], EmbeddedInput.split
    monkeypatch.setattr(EmbeddedInput, "split", lambda self, x: seen.append(x) or split(self, x))
    internal_api.check_inputs(model, ASKED)
    internal_api.Calibration(model).add(ASKED, LABELS)
    assert seen == ASKED * 2
