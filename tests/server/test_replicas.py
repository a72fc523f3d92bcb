"""Replicas on a real Redis."""

import contextlib
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis as Client
from servers import TEXTS, Load, Redis, Server, run, state_after, wait_until

from wltls_stream import WLTLSClassifier
from wltls_stream._server.log import Full
from wltls_stream._server.redis_log import RedisLog


def labels_of(server):
    return {one["label"] for one in server.get("/classes")}


def synchronize(*servers):
    """Wait until each server can learn and has applied the whole log."""
    wait_until(lambda: all(server.get("/health")["status"] == "ok" for server in servers))
    for server in servers:  # A change is answered only once all before it are applied.
        server.post("/learn", {"x": "nothing", "y": "nothing", "w": 0})


def test_all_hold_the_same_model_through_a_kill_and_an_undo(replica):
    with replica("a") as a, replica("b") as b:
        with Load("both", [a, b]) as load:
            load.wait_for_more(150)
            b.kill()
            load.wait_for_more(50)
        sent_to_b = sorted(label for label in load.labels_with(200) if label.startswith("both-1"))[
            :5
        ]  # These went to b.
        assert a.post("/undo", {"ids": sent_to_b})["undone"] == 5
        with replica("b") as b, replica("new") as new:
            assert b.post("/learn", {"x": f"{TEXTS[1][0]} 1", "y": "both-0-1", "id": "both-0-1"})["duplicate"]
            b.post("/learn", {"x": "again", "y": "again", "id": "both-0-1"}, 409)
            assert new.post("/undo", {"ids": ["both-0-2"]})["undone"] == 1
            synchronize(a, b, new)
            assert labels_of(a) - load.labels_with(None) == load.labels_with(200) - {*sent_to_b, "both-0-2"}
            assert a.stop() == b.stop() == new.stop()


def test_replicas_equal_a_single_model_and_a_late_replica_needs_no_trimmed_entry(replica, redis):
    with replica("a", "--retain", "1s") as a, replica("b", "--retain", "1s") as b:
        b.process.send_signal(signal.SIGSTOP)
        a.teach(TEXTS[:100])
        wait_until(lambda: int(redis.command("ZCARD wltls:default:entries")[1:]) < 20)
        assert int(redis.command("HLEN wltls:default:ids")[1:]) < 20
        b.process.send_signal(signal.SIGCONT)
        synchronize(b)
        for n, pair in enumerate(TEXTS[100:140]):
            (a, b)[n % 2].teach([pair])
        synchronize(a, b)
        assert a.stop() == b.stop() == state_after(TEXTS[:140])


def test_while_redis_is_down_predictions_go_on_and_learning_gets_503(replica, redis):
    with replica("a") as a, replica("b") as b:
        with Load("both", [a, b]) as load:
            for _ in range(3):
                load.wait_for_more(60)
                redis.kill()
                for server in (a, b):  # The load's own requests may all be in doubt, and wait.
                    server.post("/learn", {"x": "refused", "y": "refused"}, 503)
                assert a.post("/predict", {"x": TEXTS[0][0]})["label"]
                redis.start()
            load.wait_for_more(60)
        synchronize(a, b)
        assert set(load.statuses.values()) <= {200, 503, 504}
        assert load.labels_with(200) <= labels_of(a) <= load.labels_with(200, 504)
        assert a.stop() == b.stop()


def test_a_redis_that_hangs_or_is_full_learns_nothing(replica, redis):
    with replica("a") as a:
        a.teach(TEXTS[:5])
        redis.process.send_signal(signal.SIGSTOP)
        a.post("/learn", {"x": "hung", "y": "hung"}, 503)
        redis.process.send_signal(signal.SIGCONT)
        synchronize(a)
        redis.command("CONFIG SET maxmemory 1")
        a.post("/learn", {"x": "full", "y": "full"}, 503)
        assert {a.get("/health")["status"] for _ in range(50)} == {"not learning"}
        redis.command("CONFIG SET maxmemory 0")
        a.teach(TEXTS[5:10])
        assert a.stop() == state_after(TEXTS[:10])


def test_a_lost_log_is_noticed_and_begun_again_from_a_file(replica, redis):
    with replica("a") as a:
        a.teach(TEXTS[:20])
        redis.command("FLUSHALL")
        assert "lost" in a.post("/learn", {"x": "a", "y": "b"}, 503)["detail"]
        with replica("blank") as blank:
            blank.teach(TEXTS[100:130])
            assert "lost" in a.post("/learn", {"x": "a", "y": "b"}, 503)["detail"]
        assert a.stop() == state_after(TEXTS[:20])
    redis.command("FLUSHALL")
    with replica("a"), replica("b") as b:
        assert b.stop() == state_after(TEXTS[:20])


def test_files_and_logs_must_belong_together(replica, redis, tmp_path):
    with Server(tmp_path / "a") as alone:
        alone.teach(TEXTS[:20])
    with replica("a") as a:
        shutil.copy(tmp_path / "a", tmp_path / "copy")
        a.teach(TEXTS[20:30])
        with replica("copy") as copy:
            assert copy.stop() == state_after(TEXTS[:30])
    WLTLSClassifier(columns="words").save(tmp_path / "other")
    done = run("serve", "--model", tmp_path / "other", "--port", 0, "--log", redis.url)
    assert done.returncode == 1 and "is not the model" in done.stderr
    redis.command("CONFIG SET appendfsync everysec")
    with Server(tmp_path / "other", "--log", f"{redis.url}#other") as other:
        assert other.examples() == 0 and "can lose" in other.stderr_lines[0]


def test_a_start_without_redis_does_not_print_its_password(redis, tmp_path):
    redis.kill()
    done = run("serve", "--model", tmp_path / "a", "--port", 0, "--log", redis.url.replace("//", "//:hush@"))
    assert done.returncode == 1 and "Redis does not answer" in done.stderr and "hush" not in done.stderr


def test_a_name_in_place_of_the_databases_number_is_refused(redis, tmp_path):
    done = run("serve", "--model", tmp_path / "a", "--port", 0, "--log", redis.url.removesuffix("0") + "products")
    assert done.returncode == 1 and "/0#products" in done.stderr and redis.command("DBSIZE") == ":0"


def test_a_full_redis_is_trimmed_and_learning_resumes(redis, tmp_path):
    filler = {"x": "word " + "." * 50_000, "y": "a"}
    with (
        Server(tmp_path / "a", "--log", redis.url, "--retain", "2s") as a,
        Client.from_url(redis.url, protocol=2) as client,
    ):
        a.post("/learn", [filler] * 60)
        client.config_set("maxmemory", client.info("memory")["used_memory"] - 1_000_000)
        assert "maxmemory" in a.post("/learn", filler, 503)["detail"]
        wait_until(lambda: a.get("/health")["status"] == "ok")
        a.post("/learn", filler)
        assert a.examples() == 61


def test_a_snapshot_that_does_not_fit_leaves_no_draft(redis, tmp_path):
    (tmp_path / "large").write_bytes(bytes(20 << 20))
    with contextlib.closing(RedisLog(redis.url)) as log, Client.from_url(redis.url, protocol=2) as client:
        client.config_set("maxmemory", client.info("memory")["used_memory"] + (8 << 20))
        with pytest.raises(Full):
            log.put_snapshot(1, tmp_path / "large")
        assert client.keys() == []


def test_after_a_failover_it_connects_to_the_new_primary(redis, tmp_path):
    """Both nodes listen on sockets of their own, and a link stands for the name that moves between them."""
    standby, link = Redis(tmp_path / "standby"), tmp_path / "primary"
    link.symlink_to(redis.socket)
    try:
        standby.command(f"REPLICAOF 127.0.0.1 {redis.port}")
        with Server(tmp_path / "a", "--log", f"unix://{link}") as a:
            a.teach(TEXTS[:5])
            wait_until(lambda: standby.command("ZCARD wltls:default:entries") == ":5")
            standby.command("REPLICAOF NO ONE")
            redis.command(f"REPLICAOF 127.0.0.1 {standby.port}")
            assert "read only" in a.post("/learn", {"x": "refused", "y": "refused"}, 503)["detail"]
            link.unlink()
            link.symlink_to(standby.socket)
            synchronize(a)
            a.teach(TEXTS[5:10])
            assert a.stop() == state_after(TEXTS[:10])
    finally:
        standby.kill()


@pytest.mark.parametrize("has_damaged_snapshot", [False, True])
def test_an_undo_erases_from_redis_and_a_replica_that_was_behind_follows(replica, redis, has_damaged_snapshot):
    with replica("a") as a, replica("b") as b, Client.from_url(redis.url, protocol=2) as client:
        b.process.send_signal(signal.SIGSTOP)
        a.teach(TEXTS[:5])
        a.post(
            "/learn", [{"x": "s3cr3t text", "y": "s3cr3t", "subject": "s3cr3t"}, {"x": TEXTS[5][0], "y": TEXTS[5][1]}]
        )
        a.teach(TEXTS[6:60])
        assert a.post("/undo", {"subject": "s3cr3t"})["undone"] == 1
        snapshots = sorted(client.keys("*:snapshots:*:[0-9]*"))
        stored = [*client.zrange("wltls:default:entries", 0, -1), *(client.lindex(key, 0) for key in snapshots)]
        assert len(snapshots) == 2 and not any(b"s3cr3t" in value for value in stored)
        if has_damaged_snapshot:
            client.lset(snapshots[1], 0, "damaged")
        b.process.send_signal(signal.SIGCONT)
        synchronize(a, b)
        assert a.stop() == b.stop() == state_after(TEXTS[:60])


def test_replicas_share_one_queue(replica):
    with replica("a") as a, replica("b") as b:
        assert a.post("/predict", {"x": "a text", "id": 1, "review": True})["review"] == "queued"
        assert b.post("/predict", {"x": "a text", "id": 1, "review": True})["review"] == "known"
        with ThreadPoolExecutor() as pool:
            bodies = [{"id": 1, "label": label, "allow_new": True} for label in "ab"]
            answers = list(pool.map(lambda one, body: one.client.post("/review/decide", json=body), (a, b), bodies))
        assert sorted(answer.status_code for answer in answers) == [200, 409]
        synchronize(a, b)
        winner = "a" if answers[0].status_code == 200 else "b"
        assert a.get("/review/status", id=1)["label"] == b.get("/review/status", id=1)["label"] == winner
