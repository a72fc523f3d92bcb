"""What only a real process shows: signals, pipes, terminals and imports."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import threading
from subprocess import PIPE

import pytest

from wltls_stream import WLTLSClassifier

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")

TIMEOUT = 60  # A process that hangs is killed after this many seconds, so that its test fails.
HEADER = b"label,text\n"


def rows(count):
    return b"".join(b"c%d,word%d and other%d\n" % (n % 50, n % 50, n % 7) for n in range(count))


def prepare_child(close_stderr):
    """Reset the signals that the child would inherit as ignored: SIGHUP under nohup, and SIGINT in the background."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    if close_stderr:
        os.close(2)


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(line, python=(), close_stderr=False, **streams):
            command = [sys.executable, *python, "-m", "wltls_stream.cli", *line.split()]
            streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams
            environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
            prepare = functools.partial(prepare_child, close_stderr)
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, env=environment, bufsize=0, preexec_fn=prepare, **streams)
            )
            watchdog = threading.Timer(TIMEOUT, process.kill)
            watchdog.start()
            stack.callback(watchdog.cancel)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def model(start, tmp_path):
    start("learn - -m model").communicate(HEADER + rows(200))
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_saves_and_skip_resumes_exactly(start, tmp_path, name):
    (tmp_path / "rows.csv").write_bytes(HEADER + rows(40_000))
    process = start("learn rows.csv -m model --checkpoint 0 --json")
    assert b"Checkpoint" in process.stderr.readline()
    process.send_signal(signal.Signals[name])
    consumed = json.loads(process.communicate()[0])["rows_consumed"]
    assert process.returncode == 128 + signal.Signals[name]
    assert WLTLSClassifier.load(tmp_path / "model").stats()["examples"] == consumed < 40_000
    start(f"learn rows.csv -m model --skip {consumed}").wait()
    start("learn rows.csv -m whole").wait()
    assert (tmp_path / "model").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.parametrize("fate", ["closed", "broken", "hung up"])
def test_learning_survives_the_loss_of_standard_error(start, tmp_path, fate):
    read_end, write_end = os.openpty() if fate == "hung up" else os.pipe()
    process = start("learn - -m model --checkpoint 0", stderr=write_end, close_stderr=fate == "closed")
    os.close(write_end)
    process.stdin.write(HEADER + rows(20_000))
    os.close(read_end)
    process.communicate(rows(5000))
    assert process.returncode == 0 and WLTLSClassifier.load(tmp_path / "model").stats()["examples"] == 25_000


def test_a_quiet_pipe_is_checkpointed_and_can_be_interrupted(start, model):
    process = start("learn - -m model --checkpoint 0.2")
    process.stdin.write(HEADER + rows(3) + b"c1,half a li")
    assert b"--skip 3 " in process.stderr.readline()
    assert WLTLSClassifier.load(model).stats()["examples"] == 203
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert WLTLSClassifier.load(model).stats()["examples"] == 203


def test_rows_held_to_infer_the_columns_are_learned_on_a_signal(start, tmp_path):
    process = start("learn - -m model --json")
    # The blank lines are more than every buffer holds, so the rows have been read when the write returns.
    process.stdin.write(HEADER + rows(30) + b"\n" * 1_000_000 + b"c1,half a li")
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 143
    assert json.load(process.stdout)["rows_consumed"] == 30
    assert WLTLSClassifier.load(tmp_path / "model").stats()["examples"] == 30


def test_a_checkpoint_that_fails_names_the_model(start, model, tmp_path):
    process = start("learn - -m model --checkpoint 0")
    process.stdin.write(HEADER + rows(1))
    process.stderr.readline()
    model.unlink()
    model.mkdir()
    process.stdin.write(rows(1))
    assert process.wait() == 1
    assert b"model' is not a regular file" in process.stderr.read()


def test_a_row_that_the_model_refuses_ends_a_quiet_pipe(start, tmp_path):
    model = WLTLSClassifier(columns="auto")
    model.learn_one({"text": "word"}, "c1")
    model.save(tmp_path / "model")
    process = start("learn - -m model --weight w")
    process.stdin.write(b"label,text,w\n" + b"c1,word,1\n" * 1001 + b"c1,word,1e13\n")
    assert process.wait() == 1
    assert b"line 1003" in process.stderr.read()


@pytest.mark.parametrize("options", ["", "--threads 3", "--among c0,c1,c2"])
def test_predict_answers_each_row_as_it_arrives(start, model, options):
    process = start("predict - -m model " + options)
    process.stdin.write(b"text\n")
    for n in range(3):
        process.stdin.write(b"word%d\n" % n)
        assert process.stdout.readline() == b"c%d\n" % n
    process.send_signal(signal.SIGINT)
    assert (process.wait(), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize("line", ["predict rows.csv", "info"])
def test_a_broken_pipe_is_silent(start, model, tmp_path, line):
    (tmp_path / "rows.csv").write_bytes(HEADER + rows(5000))
    reading, writing = os.pipe()
    os.close(reading)
    process = start(line + " -m model", stdout=writing)
    os.close(writing)
    assert (process.wait(), process.stderr.read()) == (141, b"")


def test_a_terminal_gets_a_progress_bar(start, tmp_path):
    (tmp_path / "rows.csv").write_bytes(HEADER + rows(100))
    screen, terminal = os.openpty()
    assert start("learn rows.csv -m model", stderr=terminal).wait() == 0
    os.write(terminal, b"end\n")
    with open(screen, "rb") as shown:
        assert shown.readline().startswith(b"\rlearning  [")
    os.close(terminal)


def test_learning_imports_nothing_slow_that_it_does_not_use(start):
    _, imports = start("learn - -m model", python=["-X", "importtime"]).communicate(HEADER + rows(10))
    modules = {line.rpartition("|")[2].strip() for line in imports.decode().splitlines()}
    assert "click" in modules
    assert modules.isdisjoint({"matplotlib", "scipy", "pandas", "river.metrics", "chardet", "tqdm", "narwhals"})
