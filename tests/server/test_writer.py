"""The server's core in one process, where a fault can be put at an exact moment."""

import contextlib
import shutil
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import TEXTS, bits_of, saved, wait_until
from streams import state

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._server import opening
from wltls_stream._server import writer as writer_module
from wltls_stream._server.keeper import Policy
from wltls_stream._server.ledger import PERIODS, Ledger, Place
from wltls_stream._server.log import Change, InDoubt, Refused, Unavailable
from wltls_stream._server.opening import writing
from wltls_stream._server.served import Served
from wltls_stream._storage import files


def opened(path, every=10_000, **parameters):
    policy = Policy(snapshot_every=every, is_punctual=True)
    return writing(path, None, lambda: WLTLSClassifier(columns="auto", seed=0, **parameters), policy, print)


def lesson(*numbers):
    return Change("learn", list(map(str, numbers)), [{"x": TEXTS[n][0], "y": TEXTS[n][1]} for n in numbers])


def do(writer, kind, name, **item):
    return writer.submit(Change(kind, [name], [item])).result(60)


def bits(writer):
    return state(writer.replica.served.model)


some = st.lists(st.integers(0, 25), min_size=1, max_size=4)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["learn", "learn", "undo", "restart"]), some), min_size=10, max_size=30))
def test_the_model_is_always_that_of_the_changes_that_count(steps):
    counting, seen = [], set()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        writer = stack.enter_context(opened(Path(folder, "model"), every=3))
        for turn, (step, numbers) in enumerate(steps):
            if step == "learn":
                writer.submit(lesson(*numbers)).result(60)
                counting, seen = list(dict.fromkeys(counting + numbers)), seen | set(numbers)
            elif step == "restart":
                stack.close()
                writer = stack.enter_context(opened(Path(folder, "model"), every=3))
            elif known := seen & set(numbers):
                receipt = do(writer, "undo", f"undo {turn}", ids=list(map(str, known)))
                assert receipt.details["undone"] == len(known & set(counting))
                counting = [n for n in counting if n not in known]
            assert bits(writer) == bits_of([TEXTS[n] for n in counting])


def test_an_undo_revives_nothing_that_was_refused_and_names_what_lapses(tmp_path):
    with opened(tmp_path / "model") as writer:
        do(writer, "learn", "a", x="first", y="a")
        do(writer, "learn", "b", x="second", y="b")
        with pytest.raises(Refused):  # Only the model can tell, so it is in the log by then.
            do(writer, "rename", "refused", old="a", new="b")
        do(writer, "rename", "lapses", old="b", new="c")
        assert do(writer, "undo", "undo", ids=["b"]).details == {"undone": 1, "lapsed": ["lapses"]}
        assert bits(writer) == bits_of([("first", "a")])


def test_requests_of_one_commit_meet_in_order(tmp_path, monkeypatch):
    with opened(tmp_path / "model") as writer:
        gate, find = threading.Event(), writer.replica.log.find
        monkeypatch.setattr(writer.replica.log, "find", lambda ids: gate.wait() and find(ids))
        writer.submit(Change("learn", ["holds the others up"], [{"x": "a", "y": "a", "w": 0}]))
        lessons = [("1", {"a": 1.5}), ("1", {"a": 2.5}), ("2", {"a": "text"}), ("2", {"a": 3.5})]
        futures = [writer.submit(Change("learn", [name], [{"x": x, "y": "y"}])) for name, x in lessons]
        gate.set()
        assert isinstance(futures.pop(2).exception(60), Refused)
        assert [future.result(60).are_new for future in futures] == [[True], [False], [True]]
        assert bits(writer) == bits_of([({"a": 1.5}, "y"), ({"a": 3.5}, "y")])


@pytest.mark.parametrize("arrives", [True, False])
def test_an_append_in_doubt_is_settled_and_counts_once(tmp_path, monkeypatch, arrives):
    with opened(tmp_path / "model") as writer:
        append = writer.replica.log.append

        def unanswered(drafts):
            monkeypatch.undo()
            if arrives:
                append(drafts)
            raise InDoubt("no answer")

        monkeypatch.setattr(writer.replica.log, "append", unanswered)
        assert writer.submit(lesson(0, 1)).result(60).are_new == [True, True]
        assert bits(writer) == bits_of(TEXTS[:2])


@pytest.mark.parametrize("failure", [InDoubt, Unavailable])
def test_a_doubt_that_lasts_is_not_called_a_refusal(tmp_path, monkeypatch, failure):
    def failing(_):
        raise failure("no answer")

    monkeypatch.setattr(writer_module, "PATIENCE", 0.1)
    with opened(tmp_path / "model") as writer:
        monkeypatch.setattr(writer.replica.log, "append", failing)
        assert type(writer.submit(lesson(0)).exception(60)) is failure


@pytest.mark.parametrize("error", [MemoryError, ValueError])
def test_a_list_that_fails_halfway_is_learned_whole_or_not_at_all(tmp_path, monkeypatch, error):
    learn_one = WLTLSClassifier.learn_one

    def failing(model, x, y, w):
        if x == TEXTS[2][0]:
            monkeypatch.undo()
            raise error("halfway")
        learn_one(model, x, y, w)

    with opened(tmp_path / "model", every=1) as writer:
        writer.submit(lesson(0)).result(60)
        monkeypatch.setattr(WLTLSClassifier, "learn_one", failing)
        assert isinstance(writer.submit(lesson(1, 2, 3)).exception(60), Refused) == (error is ValueError)
        assert bits(writer) == bits_of(TEXTS[: 1 if error is ValueError else 4])


def test_a_half_learned_list_is_never_saved(tmp_path, monkeypatch):
    learn_one = WLTLSClassifier.learn_one

    def failing(model, x, y, w):
        if x == TEXTS[2][0]:
            raise MemoryError
        learn_one(model, x, y, w)

    monkeypatch.setattr(writer_module, "PATIENCE", 0.1)
    with pytest.raises(OSError, match="up to date"), opened(tmp_path / "model") as writer:
        writer.submit(lesson(0)).result(60)
        monkeypatch.setattr(WLTLSClassifier, "learn_one", failing)
        assert isinstance(writer.submit(lesson(1, 2)).exception(60), InDoubt)
    monkeypatch.undo()
    assert saved(tmp_path / "model") in (bits_of([]), bits_of(TEXTS[:1]))


@pytest.mark.parametrize("job", ["snapshot", "undo"])
def test_predictions_go_on_during(job, tmp_path, monkeypatch):
    reached, gate = threading.Event(), threading.Event()
    owner, name = (files, "write") if job == "snapshot" else (Served, "apply")
    real = getattr(owner, name)

    def held(*arguments):
        reached.set()
        assert gate.wait(60)
        return real(*arguments)

    with opened(tmp_path / "model", every=20) as writer:
        writer.submit(lesson(*range(10))).result(60)
        wait_until((tmp_path / "model").exists)
        monkeypatch.setattr(owner, name, held)
        writer.submit(lesson(*range(10, 20)) if job == "snapshot" else Change("undo", ["u"], [{"ids": ["3"]}]))
        assert reached.wait(60)
        assert writer.replica.served.answer(TEXTS[0][0], 1, ["c0", TEXTS[0][1]], None, False)["label"] == TEXTS[0][1]
        gate.set()


@given(st.lists(st.integers(1, 400), max_size=80))
def test_few_snapshots_are_kept_and_one_from_before_the_retention(gaps):
    ledger, now, retention = Ledger.starting("origin", False), 10_000, 1000
    for position, gap in enumerate(gaps, 1):
        now += gap
        ledger.keep_up(Place(position, now, position), retention, now)
        first, second, *_ = ledger.snapshots
        assert first.time < now - retention <= second.time and ledger.trimmed == first.position
        assert len(ledger.snapshots) <= PERIODS + 3 and ledger.snapshots[-1].position == position


@given(st.lists(st.lists(st.integers(1, 30), min_size=2, max_size=2).map(sorted)))
def test_void_spans_are_a_set(spans):
    ledger = Ledger.starting("origin", False)
    for span in spans:
        ledger.make_void([span])
    assert [ledger.counts(n) for n in range(1, 32)] == [not any(a <= n <= b for a, b in spans) for n in range(1, 32)]


def learned(path, *numbers):
    """Start, learn and stop. Return which were new, and the model."""
    with opened(path) as writer:
        return writer.submit(lesson(*numbers)).result(60).are_new, bits(writer)


def test_a_backup_that_is_put_back_is_served_and_frees_the_later_ids(tmp_path):
    learned(path := tmp_path / "model", 0, 1)
    backup = path.read_bytes()
    learned(path, 2, 3)
    path.write_bytes(backup)
    assert learned(path, 1, 3) == ([False, True], bits_of([TEXTS[n] for n in (0, 1, 3)]))


def test_a_model_that_is_trained_again_gets_neither_old_changes_nor_old_ids(tmp_path):
    for _ in range(2):
        WLTLSClassifier(columns="auto", seed=0).save(path := tmp_path / "model")
        assert learned(path, 0) == ([True], bits_of(TEXTS[:1]))
        learned(path, 1)


def test_the_file_of_another_log_from_the_same_blank_model_is_not_taken_for_an_old_one(tmp_path):
    learned(tmp_path / "other", 5)
    learned(path := tmp_path / "model", 0)
    WLTLSClassifier.load(path).save(path)
    with opened(path) as writer:
        writer.replica.log.forget(1, ["0"])
        assert opening._place_of(writer.replica, files.header_of(tmp_path / "other")["log"]) is None
    path.write_bytes((tmp_path / "other").read_bytes())
    assert learned(path, 6)[1] == bits_of(TEXTS[5:7])


def test_a_damaged_file_is_written_again(tmp_path):
    learned(path := tmp_path / "model", 0, 1)
    path.write_bytes(path.read_bytes()[:-3] + b"bad")
    learned(path, 0)
    assert saved(path) == bits_of(TEXTS[:2])


def test_a_removed_log_acknowledges_nothing(tmp_path):
    with opened(tmp_path / "model") as writer:
        shutil.rmtree(tmp_path / "model.log")
        assert "removed" in str(writer.submit(lesson(0)).exception(60))


def test_trouble_lasts_until_a_write_works_and_no_longer(tmp_path, monkeypatch):
    tries = []

    def failing(drafts):
        tries.append(drafts)
        raise Unavailable("full")

    monkeypatch.setattr(writer_module, "RETRY", 0.01)
    with opened(tmp_path / "model") as writer, monkeypatch.context() as patches:
        patches.setattr(writer.replica.log, "append", failing)
        writer.submit(lesson(0)).exception(60)
        wait_until(lambda: len(tries) > 2)
        assert writer.trouble == "full"
        patches.undo()
        wait_until(lambda: writer.trouble is None)


def test_a_label_finds_the_class_that_is_spelled_like_it():
    served, tagger = Served(WLTLSClassifier(columns="auto"), False), Served(WLTLSTagger(columns="auto"), False)
    served.apply("learn", [{"x": "a", "y": y} for y in (1, "true", "FALSE", 1.5, True, False, "1.5", "1.50")])
    tagger.apply("learn", [{"x": "a", "y": [5, "5"]}])
    assert served.model.classes == [1, "true", "FALSE", 1.5, "1.50"] and tagger.model.classes == [5]
    assert served.model.class_stats()["true"]["examples"] == 2


def test_going_back_and_forth_between_files_keeps_each_ones_ids(tmp_path):
    path, copies = tmp_path / "model", []
    for number in range(2):
        learned(path, number)
        copies.append(path.read_bytes())
    WLTLSClassifier(columns="auto", seed=0).save(path)
    for n_held, content in [(0, path.read_bytes()), (1, copies[0]), (2, copies[1])] * 2:
        path.write_bytes(content)
        with opened(path) as writer:
            assert bits(writer) == bits_of(TEXTS[:n_held])
            counts = map(writer.replica.ledger.counts, writer.replica.log.find(["0", "1"]))
            assert list(counts) == [n_held > 0, n_held > 1]
        copies.append(path.read_bytes())
    path.write_bytes(copies[3])  # As it was after one of those starts, which learned nothing.
    assert learned(path, 0, 1) == ([False, True], bits_of(TEXTS[:2]))


def test_a_refusal_in_the_log_is_no_unsaved_change(tmp_path):
    learned(path := tmp_path / "model", 0)
    backup = path.read_bytes()
    with opened(path) as writer:
        do(writer, "learn", "b", x="second", y="b")
    with opened(path) as writer, pytest.raises(Refused):
        do(writer, "rename", "refused", old="b", new=TEXTS[0][1])
    path.write_bytes(backup)
    assert learned(path, 1)[1] == bits_of(TEXTS[:2])
