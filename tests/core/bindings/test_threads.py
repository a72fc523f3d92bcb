"""One model shared between threads, and code that calls back into it."""

import contextlib
import itertools
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from streams import restored, state, teach, topics, trained

from wltls_stream import WLTLSClassifier


@pytest.fixture(autouse=True)
def frequent_switches():
    previous = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(previous)


def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result(timeout=120) for future in [pool.submit(job) for job in jobs]]


class Label:
    """Its hash and equality are Python code, so other threads run in the middle of them."""

    def __init__(self, number, action=lambda: None):
        self.number, self.action = number, action

    def __hash__(self):
        self.action()
        return self.number % 7

    def __eq__(self, other):
        self.action()
        return isinstance(other, Label) and self.number == other.number


@pytest.mark.parametrize("parameters", [{"width": 3}, {"max_size": 0.3}, {"loss": lambda z: np.exp(-z)}])
def test_no_update_is_lost_in_any_mix_of_calls(tmp_path, parameters):
    model = trained(50, **parameters)
    X = np.random.default_rng(0).normal(size=(1500, 8))

    def predict():
        for x, _ in topics(300):
            assert sum(model.predict_proba_one(x).values()) == pytest.approx(1)
            assert model.predict_one(x) is not None

    def save():
        for _ in range(10):
            copy = restored(state(model))
            assert copy.stats()["examples"] >= 50
            if isinstance(model.loss, str):
                model.save(tmp_path / "model")

    def churn():
        for step in range(100):
            model.learn_one({"churn": 1}, ("brief", step))
            model.rename_class(("brief", step), "renamed")
            model.remove_class("renamed")
        model.prune(0.001)

    together(
        lambda: teach(model, topics(1000, 100, seed=1)),
        lambda: teach(model, topics(1000, 100, seed=2)),
        lambda: model.learn_many(X, [f"c{row % 200}" for row in range(1500)]),
        lambda: [model.predict_many(X), model.predict_proba_many(X), model.predict_proba_many(X, top_k=3)],
        predict,
        save,
        churn,
    )
    assert model.stats()["examples"] == 50 + 2000 + 1500 + 100
    assert sorted(model.classes) == sorted(f"c{number}" for number in range(200))


def test_threads_that_bring_the_same_new_label_make_one_class():
    model = WLTLSClassifier()
    together(
        *[lambda: teach(model, [({number: 1}, Label(number)) for number in range(150)])] * 3,
        lambda: model.learn_many(np.eye(150), [Label(number) for number in range(150)]),
    )
    assert sorted(label.number for label in model.classes) == list(range(150))


def test_a_label_that_calls_the_model_raises():
    model = teach(WLTLSClassifier(), [({}, Label(1))])
    before, nosy = state(model), Label(8, model.stats)
    for call in [
        lambda: model.learn_one({}, nosy),
        lambda: model.learn_many(np.eye(1), [nosy]),
        lambda: model.rename_class(Label(1), nosy),
        lambda: model.remove_class(nosy),
    ]:
        with pytest.raises(RuntimeError, match="inside one of its own calls"):
            call()
    assert state(model) == before


@pytest.mark.parametrize(
    "call",
    [
        lambda model, label: model.learn_one({"a": 1}, label),
        lambda model, label: model.learn_many(np.eye(2), ["other", label]),
        lambda model, label: model.rename_class(Label(1), label),
    ],
)
def test_an_interrupt_inside_a_label_changes_nothing(call):
    model = teach(WLTLSClassifier(), [({}, Label(1))])
    before = state(model)
    for patience in itertools.count():
        steps = itertools.count()

        def interrupt(steps=steps, patience=patience):
            if next(steps) == patience:
                raise KeyboardInterrupt

        with contextlib.suppress(KeyboardInterrupt):
            call(model, Label(8, interrupt))
            break
        assert state(model) == before
    assert patience > 1 and model.classes[-1].number == 8


def test_a_known_label_is_hashed_outside_the_lock_so_a_signal_handler_can_run_there():
    model, label = WLTLSClassifier(), Label(1)
    model.learn_one({}, label)
    label.action = model.stats
    model.learn_one({}, label)
    model.learn_many(np.eye(2), [label, label])
    assert model.predict_proba_one({}) == {label: 1}


def test_a_loss_that_calls_the_model_raises():
    model = trained(20)
    model.loss = lambda z: model.predict_one({})
    before = state(model)
    for call in [lambda: model.learn_one({}, "y"), lambda: model.predict_many(np.ones((2, 2)))]:
        with pytest.raises(RuntimeError, match="inside one of its own calls"):
            call()
    assert state(model) == before


def test_batch_predictions_run_side_by_side():
    model, both_inside = trained(20), threading.Barrier(2, timeout=60)
    model.loss = lambda z: both_inside.wait() * 0 - z
    first, second = together(*[lambda: model.predict_many(np.ones((3, 2)))] * 2)
    assert list(first) == list(second)


def test_a_signal_handler_may_use_the_model_during_batches():
    model, seen = trained(20), []
    X = np.random.default_rng(0).normal(size=(20_000, 8))

    def handler(*_):
        seen.append(restored(state(model)).stats()["examples"])
        signal.setitimer(signal.ITIMER_REAL, 0.002 * (len(seen) < 20))

    previous = signal.signal(signal.SIGALRM, handler)
    other = threading.Thread(target=model.learn_many, args=(X, X.argmax(axis=1)))
    other.start()
    signal.setitimer(signal.ITIMER_REAL, 0.002)
    try:
        model.learn_many(X, X.argmax(axis=1))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        other.join()
    assert seen and seen == sorted(seen)
    assert model.stats()["examples"] == 40_020


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("learning", [False, True])
def test_a_forked_child_does_not_wait_for_its_parents_threads(learning):
    model, inside, forked = trained(20), threading.Event(), threading.Event()
    model.loss = lambda z: inside.set() or forked.wait(60) * -z
    X = np.ones((1, 2))
    other = threading.Thread(target=lambda: model.learn_many(X, ["y"]) if learning else model.predict_many(X))
    other.start()
    inside.wait(60)
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            model.loss = "log"
            status = 0
        except RuntimeError:
            status = 2
        finally:
            os._exit(status)
    forked.set()
    other.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (2 if learning else 0)
