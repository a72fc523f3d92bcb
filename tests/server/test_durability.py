"""Nothing acknowledged is lost, and nothing refused is learned."""

import contextlib
import random
import resource
import shutil
import time
import types
from pathlib import Path

import pytest
from servers import TEXTS, Load, Server, run, saved_state, state_after, wait_until

from wltls_stream import WLTLSClassifier
from wltls_stream._server.sqlite_log import SqliteLog
from wltls_stream._storage import atomic


def snapshots(path):
    return sorted(Path(f"{path}.log").glob("0*.wltls"))


def write_rows(path, stream):
    path.with_name("rows.csv").write_text("label,text\n" + "".join(f"{y},{x}\n" for x, y in stream))
    return path.with_name("rows.csv")


def test_kills_under_load(path):
    rng, acknowledged, unanswered = random.Random(0), set(), set()
    for turn in range(6):
        with Server(path, "--snapshot-every", 20) as server:
            classes = {one["label"]: one["examples"] for one in server.get("/classes")}
            assert acknowledged <= classes.keys() <= acknowledged | unanswered and set(classes.values()) <= {1}
            with Load(turn, [server]) as load:
                load.wait_for_more(rng.randrange(1, 150))
                server.kill()
        acknowledged, unanswered = acknowledged | load.labels_with(200), unanswered | load.labels_with(None)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it limits another process's files, as only Linux can")
def test_a_full_disk(path):
    with Server(path, "--snapshot-every", 5) as server:
        server.teach(TEXTS[:20])
        size_limit = (
            Path(f"{path}.log", "log.sqlite-wal").stat().st_size + 30_000
        )  # The limit falls in the middle of a write.
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size_limit, resource.RLIM_INFINITY))
        statuses = [server.client.post("/learn", json={"x": x, "y": y}).status_code for x, y in TEXTS[20:40]]
        learned = TEXTS[:20] + [pair for pair, status in zip(TEXTS[20:40], statuses, strict=True) if status == 200]
        assert set(statuses) == {200, 503} and server.examples() == len(learned)
        assert server.post("/predict", {"x": TEXTS[0][0]})["label"] and server.get("/health")["status"] != "ok"
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        server.teach(TEXTS[40:45])
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        server.post("/learn", {"x": "refused", "y": "refused"}, 503)
        server.post("/undo", {"since": 0}, 503)
    with Server(path) as server:
        assert server.stop() == state_after(learned + TEXTS[40:45])


@pytest.mark.parametrize("seconds", [0, 0.001, 0.003, 0.01])
def test_a_stop_right_after_the_start(path, seconds):
    with Server(path) as server:
        time.sleep(seconds)
        assert server.stop() == state_after([])


def test_a_torn_write(path):
    with Server(path) as server:
        server.teach(TEXTS[:30])
        wal = Path(f"{path}.log", "log.sqlite-wal")
        whole, end = wal.stat().st_size, wal.with_name("end").read_bytes()
        server.teach(TEXTS[30:31])
    written = wal.read_bytes()
    # The last write is torn, as if the server had died before it answered.
    wal.write_bytes(written[: (whole + len(written)) // 2] + bytes(range(256)) * 40)
    wal.with_name("end").write_bytes(end)
    with Server(path) as server:
        server.teach(TEXTS[31:35])
        assert server.stop() == state_after(TEXTS[:30] + TEXTS[31:35])


def test_a_damaged_snapshot_is_skipped_and_blocks_only_its_undos(path):
    with Server(path) as server:
        first = server.teach(TEXTS[:30])[0]
        server.stop()
    snapshots(path)[-1].write_bytes(snapshots(path)[-1].read_bytes()[:-9] + b"damaged!!")
    with Server(path) as server:
        assert server.examples() == 30 and "damaged" in server.stderr_lines[0]
        snapshots(path)[0].write_bytes(b"")
        assert "damaged" in server.post("/undo", {"ids": [first["id"]]}, 422)["detail"]
        server.teach(TEXTS[30:31])
        assert server.stop() == state_after(TEXTS[:31])


def test_a_second_start_and_other_writers_are_refused(path):
    path.with_name("link").symlink_to(path)
    with Server(path) as server:
        server.teach(TEXTS[:10])
        for command in (["serve", "--port", 0], ["learn", write_rows(path, TEXTS)], ["prune", "--threshold", 1]):
            done = run(*command, "--model", path.with_name("link"))
            assert done.returncode == 1 and "another process" in done.stderr
        with pytest.raises(OSError, match="another process is serving"):
            WLTLSClassifier().save(path.with_name("link"))
        server.teach(TEXTS[10:20])
        assert server.stop() == state_after(TEXTS[:20])
    assert sorted(file.name for file in path.parent.iterdir()) == ["link", "model", "model.log", "rows.csv"]


@pytest.mark.parametrize("mode", [None, 0o644])
def test_only_the_owner_may_read_a_file_that_the_server_creates(path, mode):
    if mode:
        WLTLSClassifier(columns="auto").save(path)
        path.chmod(mode)
    with Server(path) as server:
        server.teach(TEXTS[:1])
        server.stop()
    assert path.stat().st_mode & 0o777 == (mode or 0o600)


def test_a_new_log_opens_no_folder_on_windows(path, monkeypatch):
    monkeypatch.setattr(atomic, "os", types.SimpleNamespace(name="nt"))  # Any call of the system would now fail.
    with contextlib.closing(SqliteLog(path)) as log:
        assert log.head().end == 0


def test_learning_from_a_file_between_a_kill_and_a_start(path):
    with Server(path) as server:
        first = server.teach(TEXTS[:20])[0]
    assert run("learn", write_rows(path, TEXTS[20:50]), "--model", path).returncode == 0
    with Server(path) as server:
        assert "replaced" in server.post("/undo", {"ids": [first["id"]]}, 422)["detail"]
        assert server.post("/learn", {"x": TEXTS[0][0], "y": TEXTS[0][1], "id": first["id"]})["duplicate"]
        server.post("/learn", {"x": "again", "y": "a", "id": first["id"]}, 409)
        server.post("/undo", {"ids": [server.teach(TEXTS[50:60])[0]["id"]]})
    with Server(path) as server:
        assert server.stop() == state_after(TEXTS[:50] + TEXTS[51:60])


def test_replacing_or_losing_the_file_loses_no_change(path):
    with Server(path) as server:
        server.teach(TEXTS[:20])
    WLTLSClassifier(columns="words").save(path)
    for command in (["serve", "--port", 0], ["learn", write_rows(path, TEXTS)]):
        done = run(*command, "--model", path)
        assert done.returncode == 1 and "never saved" in done.stderr
    path.unlink()
    assert "is missing" in run("learn", write_rows(path, TEXTS), "--model", path).stderr and not path.exists()
    with Server(path) as server:
        assert server.stop() == state_after(TEXTS[:20])


def test_a_snapshot_is_a_model_that_can_start_another_server(path):
    with Server(path, "--snapshot-every", 30) as server:
        server.post("/learn", [{"x": x, "y": y} for x, y in TEXTS[:30]])
        wait_until(lambda: len(snapshots(path)) == 2)
    assert saved_state(path) == saved_state(snapshots(path)[1]) == state_after(TEXTS[:30])
    with Server(shutil.copy(path, path.with_name("copy"))) as server:
        server.teach(TEXTS[30:40])
        assert server.stop() == state_after(TEXTS[:40])


def test_the_retention_trims_the_log_and_ends_undo(path):
    with Server(path, "--retain", "1s") as server:
        first = server.post("/learn", {"x": TEXTS[0][0], "y": TEXTS[0][1], "id": "first"})
        time.sleep(1.1)
        assert "retention" in server.post("/undo", {"ids": ["first"]}, 422)["detail"]
        wait_until(lambda: snapshots(path)[0].stem != "0" * 12)
        assert "retention" in server.post("/undo", {"since": first["time"]}, 422)["detail"]
        assert not server.post("/learn", {"x": TEXTS[1][0], "y": TEXTS[1][1], "id": "first"})["duplicate"]
        parts = [Path(f"{path}.log", name) for name in ("log.sqlite", "log.sqlite-wal")]
        wait_until(lambda: not any(TEXTS[0][0].encode() in part.read_bytes() for part in parts))
        assert server.stop() == state_after(TEXTS[:2])


@pytest.mark.parametrize("damage", ["flipped bit", "missing WAL", "missing database"])
@pytest.mark.parametrize("has_snapshot", [False, True])
def test_a_log_that_has_lost_its_end_is_refused_unless_the_loss_is_accepted(path, damage, has_snapshot):
    with Server(path) as server:
        server.teach(TEXTS[:5])
        server.stop()
    with Server(path, "--snapshot-every", 50 if has_snapshot else 1000) as server:
        server.teach(TEXTS[5:55])
        wait_until(lambda: len(snapshots(path)) == 2 + has_snapshot)
        server.teach(TEXTS[55:60])
    wal = Path(f"{path}.log", "log.sqlite-wal")
    if damage == "flipped bit":
        content = bytearray(wal.read_bytes())
        content[len(content) // 2] ^= 1
        wal.write_bytes(content)
    else:
        wal.unlink()
    if damage == "missing database":
        wal.with_name("log.sqlite").unlink()
    for _ in range(2):
        done = run("serve", "--model", path, "--port", 0)
        assert done.returncode == 1 and "but had reached 6" in done.stderr and "--accept-loss" in done.stderr
    assert "but had reached" in run("learn", write_rows(path, TEXTS), "--model", path).stderr
    with Server(path, "--accept-loss") as server:
        n_kept = server.examples()
        assert n_kept == 55 if has_snapshot else 20 < n_kept < 40 if damage == "flipped bit" else n_kept == 5
        server.teach(TEXTS[60:62])
    with Server(path) as server:
        assert server.stop() == state_after(TEXTS[:n_kept] + TEXTS[60:62])


@pytest.mark.parametrize(("is_backup", "n_set_aside"), [(True, 20), (False, 30)])
def test_a_replaced_file_sets_the_acknowledged_changes_aside(path, is_backup, n_set_aside):
    WLTLSClassifier(columns="auto", seed=0).save(path)
    WLTLSClassifier(columns="words").save(other := path.with_name("other"))
    for stream in (TEXTS[:10], TEXTS[10:30]):
        replacement = (path if is_backup else other).read_bytes()
        with Server(path) as server:
            server.teach(stream)
            server.stop()
    path.write_bytes(replacement)
    with Server(path) as server:
        assert server.examples() == 30 - n_set_aside and f"Set aside {n_set_aside} changes" in server.stderr_lines[0]
        server.stop()
    (copy,) = Path(f"{path}.log").glob("set-aside-*")
    shutil.copy(copy, path)
    with Server(path) as server:
        assert server.stop() == state_after(TEXTS[:30]) and "Set aside" not in "".join(server.stderr_lines)
