"""The writer, replica and log in one process, where a fault can be injected at an exact moment."""

import contextlib
import itertools
import math
import shutil
import tempfile
import threading
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import TEXTS, is_on_disk, saved_state, state_after, wait_until
from streams import state

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._server import startup, tuning
from wltls_stream._server.log import SECOND, Change, Conflict, InDoubt, Refused, Unavailable
from wltls_stream._server.log_state import MAX_REPLAY_RATIO, RETENTION_PERIODS, START, LogPoint, LogState
from wltls_stream._server.model_adapter import ModelAdapter
from wltls_stream._server.review.queue import Question, ReviewQueue
from wltls_stream._server.snapshots import SnapshotPolicy, Snapshotter
from wltls_stream._storage import files


class SynchronousSnapshotter(Snapshotter):
    """The writer waits for each snapshot and never pauses between them, so that they come at exact positions."""

    def maybe_snapshot(self, *log_status):
        super().maybe_snapshot(*log_status)
        self._job.result()
        self._paused_until = 0


@contextlib.contextmanager
def opened(path, every=10_000):
    blank, policy = WLTLSClassifier(columns="auto", seed=0), SnapshotPolicy(7 * 86_400 * SECOND, every)
    with (
        mock.patch.object(startup, "Snapshotter", SynchronousSnapshotter),
        startup.open_writer(path, None, blank, policy, print) as writer,
    ):
        yield writer


def learn_change(*numbers):
    return Change("learn", list(map(str, numbers)), [{"x": TEXTS[n][0], "y": TEXTS[n][1]} for n in numbers])


def commit(writer, kind, change_id, **item):
    return writer.submit(Change(kind, [change_id], [item])).result(60)


def model_state(writer):
    return state(writer.replica.adapter.model)


example_numbers = st.lists(st.integers(0, 25), min_size=1, max_size=4)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(["learn", "learn", "undo", "restart"]), example_numbers), min_size=10, max_size=30
    )
)
def test_the_model_is_always_that_of_the_changes_that_are_live(steps):
    live, seen = [], set()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        writer = stack.enter_context(opened(Path(folder, "model"), every=3))
        for turn, (step, numbers) in enumerate(steps):
            if step == "learn":
                writer.submit(learn_change(*numbers)).result(60)
                live, seen = list(dict.fromkeys(live + numbers)), seen | set(numbers)
            elif step == "restart":
                stack.close()
                writer = stack.enter_context(opened(Path(folder, "model"), every=3))
            elif known := seen & set(numbers):
                result = commit(writer, "undo", f"undo {turn}", ids=list(map(str, known)))
                assert result.details[0]["undone"] == len(known & set(live))
                live = [n for n in live if n not in known]
            assert model_state(writer) == state_after([TEXTS[n] for n in live])


def test_an_undo_revives_nothing_that_was_refused_and_names_what_it_invalidates(tmp_path):
    with opened(tmp_path / "model") as writer:
        commit(writer, "learn", "a", x="first", y="a")
        commit(writer, "learn", "b", x="second", y="b")
        with pytest.raises(Refused):  # Validation misses this clash, so the refused change is in the log.
            commit(writer, "rename", "refused", old="a", new="b")
        commit(writer, "rename", "lapses", old="b", new="c")
        assert commit(writer, "undo", "undo", ids=["b"]).details == [{"undone": 1, "lapsed": ["lapses"]}]
        assert model_state(writer) == state_after([("first", "a")])


def test_requests_of_one_commit_apply_in_order(tmp_path, monkeypatch):
    with opened(tmp_path / "model") as writer:
        gate, positions_of = threading.Event(), writer.replica.log.positions_of
        monkeypatch.setattr(writer.replica.log, "positions_of", lambda ids: gate.wait() and positions_of(ids))
        writer.submit(Change("learn", ["holds the others up"], [{"x": "a", "y": "a", "w": 0}]))
        examples = [("1", {"a": 1.5}), ("1", {"a": 1.5}), ("2", {"a": "text"}), ("2", {"a": 3.5}), ("1", {"a": 2.5})]
        futures = [writer.submit(Change("learn", [name], [{"x": x, "y": "y"}])) for name, x in examples]
        gate.set()
        assert isinstance(futures.pop().exception(60), Conflict)
        assert isinstance(futures.pop(2).exception(60), Refused)
        assert [future.result(60).are_new for future in futures] == [[True], [False], [True]]
        assert model_state(writer) == state_after([({"a": 1.5}, "y"), ({"a": 3.5}, "y")])


@pytest.mark.parametrize("arrives", [True, False])
def test_an_append_in_doubt_is_resolved_and_counts_once(tmp_path, monkeypatch, arrives):
    with opened(tmp_path / "model") as writer:
        append = writer.replica.log.append

        def unanswered(entries, even_if_full):
            monkeypatch.undo()
            if arrives:
                append(entries)
            raise InDoubt("no answer")

        monkeypatch.setattr(writer.replica.log, "append", unanswered)
        assert writer.submit(learn_change(0, 1)).result(60).are_new == [True, True]
        assert model_state(writer) == state_after(TEXTS[:2])


@pytest.mark.parametrize("failure", [InDoubt, Unavailable])
def test_an_append_that_stays_in_doubt_is_not_reported_as_unavailable(tmp_path, monkeypatch, failure):
    def failing(*_):
        raise failure("no answer")

    monkeypatch.setattr(tuning, "IN_DOUBT_TIMEOUT", 0.1)
    with opened(tmp_path / "model") as writer:
        monkeypatch.setattr(writer.replica.log, "append", failing)
        assert type(writer.submit(learn_change(0)).exception(60)) is failure


@pytest.mark.parametrize("error", [MemoryError, ValueError])
def test_a_list_that_fails_halfway_is_learned_whole_or_not_at_all(tmp_path, monkeypatch, error):
    learn_one = WLTLSClassifier.learn_one

    def failing(model, x, y, w):
        if x == TEXTS[2][0]:
            monkeypatch.undo()
            raise error("halfway")
        learn_one(model, x, y, w)

    with opened(tmp_path / "model", every=1) as writer:
        writer.submit(learn_change(0)).result(60)
        monkeypatch.setattr(WLTLSClassifier, "learn_one", failing)
        assert isinstance(writer.submit(learn_change(1, 2, 3)).exception(60), Refused) == (error is ValueError)
        assert model_state(writer) == state_after(TEXTS[: 1 if error is ValueError else 4])


def test_a_half_learned_list_is_never_saved(tmp_path, monkeypatch):
    learn_one = WLTLSClassifier.learn_one

    def failing(model, x, y, w):
        if x == TEXTS[2][0]:
            raise MemoryError
        learn_one(model, x, y, w)

    monkeypatch.setattr(tuning, "IN_DOUBT_TIMEOUT", 0.1)
    with pytest.raises(OSError, match="up to date"), opened(tmp_path / "model") as writer:
        writer.submit(learn_change(0)).result(60)
        monkeypatch.setattr(WLTLSClassifier, "learn_one", failing)
        assert isinstance(writer.submit(learn_change(1, 2)).exception(60), InDoubt)
    monkeypatch.undo()
    assert saved_state(tmp_path / "model") in (state_after([]), state_after(TEXTS[:1]))


@pytest.mark.parametrize("job", ["snapshot", "undo"])
def test_predictions_go_on_during(job, tmp_path, monkeypatch):
    reached, gate = threading.Event(), threading.Event()
    owner, name = (files, "write") if job == "snapshot" else (ModelAdapter, "apply")
    real = getattr(owner, name)

    def held(*arguments):
        reached.set()
        assert gate.wait(60)
        return real(*arguments)

    with opened(tmp_path / "model", every=20) as writer:
        writer.submit(learn_change(*range(10))).result(60)
        wait_until((tmp_path / "model").exists)
        monkeypatch.setattr(owner, name, held)
        writer.submit(learn_change(*range(10, 20)) if job == "snapshot" else Change("undo", ["u"], [{"ids": ["3"]}]))
        assert reached.wait(60)
        assert writer.replica.adapter.predict(TEXTS[0][0], 1, ["c0", TEXTS[0][1]], None, False)["label"] == TEXTS[0][1]
        gate.set()


def test_the_log_state_keeps_its_stored_names():
    point = LogPoint(4, 5, 6)
    queue = ReviewQueue(
        {"b": Question(3, None, ["x"]), "a": Question(4, "f", None)}, {"f": 2}, 9.5, 8.5, [[1, 1]], [[5, "x", "y"]]
    )
    review = {"waiting": [["b", 3, None, ["x"]], ["a", 4, "f", None]], "files": [("f", 2)], "audits": [[1, 1]]}
    added = {
        "first_time": 7,
        "last_undo": 3,
        "unreplaced": [],
        "review": review | {"requests": 9.5, "automatic": 8.5, "renamings": [[5, "x", "y"]]},
    }
    log_state = LogState("origin", True, point, [START], 2, 1, [[2, 3]], 7, 3, queue)
    stored = {"origin": "origin", "integer_keys": True, "place": point, "snapshots": [START], "least_snapshot": 2}
    assert log_state.to_json() == stored | {"trimmed": 1, "void": [[2, 3]]} | added
    assert LogState.from_json(log_state.to_json()) == log_state
    assert LogState.from_json(stored).first_entry_time == 0


@given(st.lists(st.integers(1, 400), max_size=80))
def test_few_snapshots_are_kept_and_one_from_before_the_retention(gaps):
    log_state, now, retention = LogState("origin", False, START, [START]), 10_000, 1000
    for position, gap in enumerate(gaps, 1):
        now += gap
        log_state.apply_maintenance(LogPoint(position, now, position), retention, now)
        first, second, *_ = log_state.snapshots
        assert first.time < now - retention <= second.time and log_state.trimmed == first.position
        assert len(log_state.snapshots) <= RETENTION_PERIODS + 3 and log_state.snapshots[-1].position == position


@given(st.lists(st.lists(st.integers(1, 30), min_size=2, max_size=2).map(sorted)))
def test_reverted_spans_act_as_a_set_of_positions(spans):
    log_state = LogState("origin", False, START, [START])
    for span in spans:
        log_state.revert([span])
    assert [log_state.is_live(n) for n in range(1, 32)] == [
        not any(a <= n <= b for a, b in spans) for n in range(1, 32)
    ]


def test_with_no_end_to_the_retention_few_snapshots_keep_every_replay_short():
    log_state = LogState("origin", False, START, [START])
    for n in range(1, 5000):
        log_state.apply_maintenance(LogPoint(n, n, n), math.inf, n)
        gaps = list(itertools.pairwise(point.n_changes for point in log_state.snapshots))
        assert all(end == start + 1 or n - start <= MAX_REPLAY_RATIO * (n - end) for start, end in gaps)
        assert log_state.snapshots[0] == START and len(gaps) < 14 and log_state.trimmed == 0


def test_undos_that_wait_together_share_one_replay(tmp_path, monkeypatch):
    with opened(tmp_path / "model") as writer:
        writer.submit(learn_change(*range(20))).result(60)
        gate, positions_of = threading.Event(), writer.replica.log.positions_of
        monkeypatch.setattr(writer.replica.log, "positions_of", lambda ids: gate.wait() and positions_of(ids))
        monkeypatch.setattr(writer.replica, "_rebuild", rebuild := mock.Mock(wraps=writer.replica._rebuild))
        writer.submit(learn_change(20))
        wait_until(writer._queue.empty)
        futures = [writer.submit(Change("undo", [f"u{n}"], [{"ids": [str(n), str(n + 1)]}])) for n in range(8)]
        gate.set()
        assert [future.result(60).details[0]["undone"] for future in futures] == [2] + [1] * 7
        assert rebuild.call_count == 1 and model_state(writer) == state_after(TEXTS[9:21])


def test_an_undo_is_not_answered_until_its_erasure_is_done_and_a_start_finishes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "IN_DOUBT_TIMEOUT", 0.1)
    with opened(tmp_path / "model") as writer:
        commit(writer, "learn", "a", x="s3cr3t", y="a")
        monkeypatch.setattr(writer.replica.log, "rewrite", mock.Mock(side_effect=Unavailable("full")))
        with pytest.raises(InDoubt):
            commit(writer, "undo", "undo", ids=["a"])
    assert is_on_disk("s3cr3t", tmp_path)
    with opened(tmp_path / "model"):
        assert not is_on_disk("s3cr3t", tmp_path)


@pytest.mark.parametrize("first", ["decision", "undo"])
def test_a_decision_that_races_with_an_erasure_leaves_no_text(tmp_path, monkeypatch, first):
    with opened(tmp_path / "model") as writer:
        commit(writer, "question", "q", x="s3cr3t", waits=True, subject="her")
        decision = Change("learn", ["q"], [{"x": "s3cr3t", "y": "a", "question": 1}])
        if first == "undo":
            commit(writer, "undo", "u", subject="her")
            assert isinstance(writer.submit(decision).exception(60), Conflict)
        else:  # Both are in one commit.
            gate, positions_of = threading.Event(), writer.replica.log.positions_of
            monkeypatch.setattr(writer.replica.log, "positions_of", lambda ids: gate.wait() and positions_of(ids))
            writer.submit(learn_change(0))
            wait_until(writer._queue.empty)
            futures = [writer.submit(decision), writer.submit(Change("undo", ["u"], [{"subject": "her"}]))]
            gate.set()
            assert futures[1].result(60).details[0]["undone"] == 1
        assert not is_on_disk("s3cr3t", tmp_path)


def test_a_replacement_that_would_invalidate_a_change_is_refused_and_the_id_stays(tmp_path):
    with opened(tmp_path / "model") as writer:
        commit(writer, "learn", "one", x="first", y="a")
        commit(writer, "rename", "depends", old="a", new="b")
        for _ in range(2):
            with pytest.raises(Conflict, match="id depends"):
                commit(writer, "learn", "one", x="second", y="a", replace=True)
    with opened(tmp_path / "model") as writer:
        assert writer.replica.adapter.model.classes == ["b"]
        assert commit(writer, "learn", "one", x="first", y="a").are_new == [False]
        assert commit(writer, "undo", "undo", ids=["one"]).details == [{"undone": 1, "lapsed": ["depends"]}]


def test_one_item_of_a_list_lapses_by_itself(tmp_path):
    with opened(tmp_path / "model") as writer:
        writer.submit(Change("learn", ["a", "b"], [{"x": "a", "y": "a"}, {"x": "b", "y": "b"}])).result(60)
        rejections = [{"x": "1", "answer": "a"}, {"x": "2"}, {"x": "3", "answer": "b"}]
        writer.submit(Change("reject", ["1", "2", "3"], rejections)).result(60)
        assert commit(writer, "undo", "undo", ids=["a"]).details == [{"undone": 1, "lapsed": ["1"]}]


def serve_and_learn(path, *numbers):
    """Start a writer, learn those examples and stop. Return which were new, and the model's state."""
    with opened(path) as writer:
        return writer.submit(learn_change(*numbers)).result(60).are_new, model_state(writer)


def test_a_backup_that_is_put_back_is_served_and_frees_the_later_ids(tmp_path):
    serve_and_learn(path := tmp_path / "model", 0, 1)
    backup = path.read_bytes()
    serve_and_learn(path, 2, 3)
    path.write_bytes(backup)
    assert serve_and_learn(path, 1, 3) == ([False, True], state_after([TEXTS[n] for n in (0, 1, 3)]))


def test_a_model_that_is_trained_again_gets_neither_old_changes_nor_old_ids(tmp_path):
    for _ in range(2):
        WLTLSClassifier(columns="auto", seed=0).save(path := tmp_path / "model")
        assert serve_and_learn(path, 0) == ([True], state_after(TEXTS[:1]))
        serve_and_learn(path, 1)


def test_the_file_of_another_log_from_the_same_blank_model_is_not_taken_for_an_old_one(tmp_path):
    serve_and_learn(tmp_path / "other", 5)
    serve_and_learn(path := tmp_path / "model", 0)
    WLTLSClassifier.load(path).save(path)
    with opened(path) as writer:
        writer.replica.log.trim(1, ["0"])
        assert startup._point_in_log(writer.replica, files.header_of(tmp_path / "other")["log"]) is None
    path.write_bytes((tmp_path / "other").read_bytes())
    assert serve_and_learn(path, 6)[1] == state_after(TEXTS[5:7])


def test_a_damaged_file_is_written_again(tmp_path):
    serve_and_learn(path := tmp_path / "model", 0, 1)
    path.write_bytes(path.read_bytes()[:-3] + b"bad")
    serve_and_learn(path, 0)
    assert saved_state(path) == state_after(TEXTS[:2])


def test_a_removed_log_acknowledges_nothing(tmp_path):
    with opened(tmp_path / "model") as writer:
        shutil.rmtree(tmp_path / "model.log")
        assert "removed" in str(writer.submit(learn_change(0)).exception(60))


def test_the_error_lasts_until_a_write_works_and_no_longer(tmp_path, monkeypatch):
    tries = []

    def failing(entries, even_if_full):
        tries.append(entries)
        raise Unavailable("full")

    monkeypatch.setattr(tuning, "LOG_RETRY_INTERVAL", 0.01)
    with opened(tmp_path / "model") as writer, monkeypatch.context() as patches:
        patches.setattr(writer.replica.log, "append", failing)
        writer.submit(learn_change(0)).exception(60)
        wait_until(lambda: len(tries) > 2)
        assert writer.last_error == "full"
        patches.undo()
        wait_until(lambda: writer.last_error is None)


def test_a_label_finds_the_class_that_is_spelled_like_it():
    classifier, tagger = (
        ModelAdapter(WLTLSClassifier(columns="auto"), False),
        ModelAdapter(WLTLSTagger(columns="auto"), False),
    )
    classifier.apply("learn", [{"x": "a", "y": y} for y in (1, "true", "FALSE", 1.5, True, False, "1.5", "1.50")])
    tagger.apply("learn", [{"x": "a", "y": [5, "5"]}])
    assert classifier.model.classes == [1, "true", "FALSE", 1.5, "1.50"] and tagger.model.classes == [5]
    assert classifier.model.class_stats()["true"]["examples"] == 2


def test_going_back_and_forth_between_files_keeps_each_ones_ids(tmp_path):
    path, copies = tmp_path / "model", []
    for number in range(2):
        serve_and_learn(path, number)
        copies.append(path.read_bytes())
    WLTLSClassifier(columns="auto", seed=0).save(path)
    for n_held, content in [(0, path.read_bytes()), (1, copies[0]), (2, copies[1])] * 2:
        path.write_bytes(content)
        with opened(path) as writer:
            assert model_state(writer) == state_after(TEXTS[:n_held])
            are_live = map(writer.replica.state.is_live, writer.replica.log.positions_of(["0", "1"]))
            assert list(are_live) == [n_held > 0, n_held > 1]
        copies.append(path.read_bytes())
    path.write_bytes(copies[3])  # This copy was saved by a start that learned nothing.
    assert serve_and_learn(path, 0, 1) == ([False, True], state_after(TEXTS[:2]))


def test_a_refusal_in_the_log_is_no_unsaved_change(tmp_path):
    serve_and_learn(path := tmp_path / "model", 0)
    backup = path.read_bytes()
    with opened(path) as writer:
        commit(writer, "learn", "b", x="second", y="b")
    with opened(path) as writer, pytest.raises(Refused):
        commit(writer, "rename", "refused", old="b", new=TEXTS[0][1])
    path.write_bytes(backup)
    assert serve_and_learn(path, 1)[1] == state_after(TEXTS[:2])
