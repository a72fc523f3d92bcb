"""Replicas on a real Redis."""

import shutil
import signal

import pytest
from servers import TEXTS, Load, Redis, Server, run, state_after, wait_until

from wltls_stream import WLTLSClassifier


@pytest.fixture
def redis(tmp_path):
    started = Redis(tmp_path / "redis")
    yield started
    started.kill()


@pytest.fixture
def replica(redis, tmp_path):
    return lambda name, *options: Server(tmp_path / name, "--log", redis.url, "--snapshot-every", 40, *options)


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
