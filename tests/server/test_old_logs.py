"""Logs and folders that earlier releases wrote, each left by a killed process."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
import redis
from river.feature_extraction import BagOfWords
from servers import Redis, Server, run
from streams import state, teach

from wltls_stream import WLTLSClassifier
from wltls_stream._server.log import VERSION

FORMATS = Path(__file__).parent.parent / "formats"
JOURNAL = '[1, "Card charged", "billing"]\n[2, "App crash", "bugs"]\n'


def sql(model_path, statement):
    with contextlib.closing(sqlite3.connect(f"{model_path}.log/log.sqlite", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def serve_sample(stack, name, kind, folder):
    """Start a server on a copy of a stored log, and return it with its Redis, if it has one."""
    options, shared = ["--retain", "99999d"], None
    if kind == "sqlite":
        shutil.copytree(FORMATS / f"{name}-sqlite", folder, dirs_exist_ok=True)
    else:
        shared = Redis(folder / "redis")
        stack.callback(shared.kill)
        options += ["--log", shared.url]
        with redis.Redis.from_url(shared.url, protocol=2) as client:
            for key, dump in json.loads((FORMATS / f"{name}-redis.json").read_text()).items():
                client.restore(key, 0, bytes.fromhex(dump))
    return stack.enter_context(Server(folder / "model", *options)), shared


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_a_log_of_version_2_keeps_its_review_queue(kind, tmp_path):
    """It has an erased example, a replaced one, a decided and a waiting question, and an uploaded file."""
    with contextlib.ExitStack() as stack:
        server, _ = serve_sample(stack, "log2-review", kind, tmp_path)
        assert {one["label"]: one["examples"] for one in server.get("/classes")} == {"drink": 2, "bolt": 1}
        assert [(one["id"], one["label"]) for one in server.get("/review/decisions")["decisions"]] == [
            ("asked", "drink")
        ]
        (file,) = server.get("/review/files")
        assert "brass nut" in server.client.get("/review/download", params={"file": file["file"]}).text
        assert server.post("/review/next", {"reviewer": "a"})["question"]["x"] == "still open"
        assert server.post("/undo", {"subject": "her"})["undone"] == 2 and server.get("/review/summary")["waiting"] == 1


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_an_old_log_opens_whole_and_can_still_undo(kind, tmp_path):
    with contextlib.ExitStack() as stack:
        server, shared = serve_sample(stack, "log1", kind, tmp_path)
        assert {one["label"]: one["examples"] for one in server.get("/classes")} == {"drink": 1, "bolt": 2}
        server.post("/learn", {"x": "again", "y": "again", "id": "nut"}, 409)
        assert server.post("/undo", {"ids": ["tea", "mistake"]})["undone"] == 1
        assert [one["label"] for one in server.get("/classes")] == ["bolt"]
        server.stop()
        # Older releases check this number, and must not replay the new entries.
        if kind == "sqlite":
            assert sql(tmp_path / "model", "PRAGMA user_version") == [(VERSION,)]
        else:
            with redis.Redis.from_url(shared.url, protocol=2) as client:
                assert int(client.hget("wltls:default:head", "version")) == VERSION


def test_a_log_of_version_2_opens_whole_and_can_still_undo(tmp_path):
    """After 3 examples, it has a calibration, a rejection of each kind, and an example with a served answer."""
    shutil.copytree(FORMATS / "log2-sqlite", tmp_path, dirs_exist_ok=True)
    model = WLTLSClassifier.load(tmp_path / "model.log" / "000000000000.wltls")
    teach(model, [("green tea", "drink"), ("steel bolt", "bolt"), ("black tea", "drink")])
    model.calibrate(["tea", "bolt", "poem"] * 10, ["drink", "bolt", None] * 10)
    model.reject_one("a poem")
    model.learn_one("tea bolt", "bolt", served={"drink": 0.75}, check_rate=0.5)
    with Server(tmp_path / "model", "--retain", "99999d") as server:
        assert server.post("/undo", {"ids": ["wrong"]})["undone"] == 1
        assert server.stop() == state(model)


def test_an_entry_is_replayed_by_the_rules_of_its_own_version(tmp_path):
    path = tmp_path / "model"
    teach(WLTLSClassifier(columns="auto"), [("seven", 7.0)]).save(path)
    with Server(path) as server:
        server.teach([("again", "7.0")])
        assert [one["label"] for one in server.get("/classes")] == [7.0]
    sql(path, "UPDATE entries SET text = json_remove(text, '$[3]')")
    with Server(path) as server:
        assert [one["label"] for one in server.get("/classes")] == [7.0, "7.0"]
    sql(path, f"PRAGMA user_version = {VERSION + 1}")
    assert "only a newer" in run("serve", "--model", path, "--port", 0).stderr


@pytest.mark.parametrize("name", ["log0-example-service", "log1-example-service"])
def test_the_server_takes_over_the_example_services_folder(name, tmp_path):
    """Each model's file has three corrections. Two more are only in a journal (log0) or in the log (log1)."""
    shutil.copytree(FORMATS / name, tmp_path, dirs_exist_ok=True)
    words, path = BagOfWords().transform_one, tmp_path / "model.wltls"
    unsaved = [(words("Où est mon colis?"), "shipping"), (words("The app freezes"), "bugs")]
    new = [(words("A late parcel"), "shipping")]
    expected = teach(WLTLSClassifier.load(path), unsaved + new)
    with Server(path) as server:
        assert {one["label"]: one["examples"] for one in server.get("/classes")} == {
            "billing": 2,
            "bugs": 2,
            "shipping": 1,
        }
        assert server.post("/predict", {"x": words("Charged twice")})["label"] == "billing"
        server.teach(new)
    with Server(path) as server:
        assert server.stop() == state(expected)
    assert not (tmp_path / "journal.jsonl").exists()


def test_a_journal_without_a_model_teaches_the_services_new_model(tmp_path):
    (tmp_path / "journal.jsonl").write_text(JOURNAL)
    stream = [(BagOfWords().transform_one(text), label) for _, text, label in map(json.loads, JOURNAL.splitlines())]
    with Server(tmp_path / "model.wltls") as server:
        assert server.stop() == state(teach(WLTLSClassifier(idf=True, max_size=512, seed=0), stream))
    assert not (tmp_path / "journal.jsonl").exists()


@pytest.mark.parametrize(("columns", "x"), [("auto", "hello"), (None, {"hello": 1})])
def test_a_journal_beside_another_model_is_kept(columns, x, tmp_path):
    path, journal = tmp_path / "model.wltls", tmp_path / "journal.jsonl"
    teach(WLTLSClassifier(columns=columns), [(x, "other")] * 3).save(path)
    journal.write_text(JOURNAL)
    for _ in ["from the file", "from its log"]:
        with Server(path) as server:
            assert [one["label"] for one in server.get("/classes")] == ["other"]
            server.stop()
        assert journal.read_text() == JOURNAL
        path.unlink()


def test_a_journals_saved_and_torn_lines_are_skipped(tmp_path):
    shutil.copytree(FORMATS / "log0-example-service", tmp_path, dirs_exist_ok=True)
    journal = tmp_path / "journal.jsonl"
    journal.write_text('[3, "saved", "billing"]\n' + journal.read_text() + '[6, "torn')
    with Server(tmp_path / "model.wltls") as server:
        assert server.examples() == 5


@pytest.mark.parametrize("text", ['{"event": "start"}\n', "not JSON\n"])
def test_another_programs_journal_is_left_alone(text, tmp_path):
    shutil.copytree(FORMATS / "log0-example-service", tmp_path, dirs_exist_ok=True)
    (tmp_path / "journal.jsonl").write_text(text)
    with Server(tmp_path / "model.wltls") as server:
        assert server.examples() == 3 and (tmp_path / "journal.jsonl").read_text() == text
