"""The commands and the server with an embedder."""

import contextlib
import json
import os
import pty
import shutil
import subprocess

import servers
from click.testing import CliRunner
from embedders import ASKED, SYNONYMS, TAUGHT, write_model

from wltls_stream import WLTLSClassifier
from wltls_stream._embedding.embedder import Embedder
from wltls_stream._server.log import MAINTENANCE, entries_between
from wltls_stream._server.replica import Replica
from wltls_stream._server.sqlite_log import SqliteLog, log_folder
from wltls_stream.cli import main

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
        server.post("/calibrate", {"examples": [{"x": x, "y": y} for x, y in TAUGHT * 10]})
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
