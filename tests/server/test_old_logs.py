"""Logs and folders that earlier releases wrote, each left by a killed process."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest
import redis
from river.feature_extraction import BagOfWords
from servers import Redis, Server
from streams import state, teach

from wltls_stream import WLTLSClassifier

FORMATS = Path(__file__).parent.parent / "formats"
JOURNAL = '[1, "Card charged", "billing"]\n[2, "App crash", "bugs"]\n'


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_an_old_log_opens_whole_and_can_still_undo(kind, tmp_path):
    options = ["--retain", "99999d"]
    with contextlib.ExitStack() as stack:
        if kind == "sqlite":
            shutil.copytree(FORMATS / "log1-sqlite", tmp_path, dirs_exist_ok=True)
        else:
            shared = Redis(tmp_path / "redis")
            stack.callback(shared.kill)
            options += ["--log", shared.url]
            with redis.Redis.from_url(shared.url, protocol=2) as client:
                for key, dump in json.loads((FORMATS / "log1-redis.json").read_text()).items():
                    client.restore(key, 0, bytes.fromhex(dump))
        server = stack.enter_context(Server(tmp_path / "model", *options))
        assert {one["label"]: one["examples"] for one in server.get("/classes")} == {"drink": 1, "bolt": 2}
        assert server.post("/learn", {"x": "again", "y": "again", "id": "nut"})["duplicate"]
        assert server.post("/undo", {"ids": ["tea", "mistake"]})["undone"] == 1
        assert [one["label"] for one in server.get("/classes")] == ["bolt"]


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
