"""Logs that releases wrote, each left by a kill, with every kind of entry."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest
import redis
from servers import Redis, Server

FORMATS = Path(__file__).parent.parent / "formats"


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
