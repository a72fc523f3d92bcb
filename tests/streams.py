"""Small synthetic streams, and ways to look at a model."""

import contextlib
import datetime
import itertools
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._core.bindings.engine import engine as core
from wltls_stream._estimator import internal_api


def topics(n, n_classes=30, seed=0, noise=200, signed=False):
    """Each class has five words of its own. An example has two of them, and four that mean nothing."""
    rng = random.Random(seed)
    stream = []
    for _ in range(n):
        y = rng.randrange(n_classes)
        words = [f"w{y}_{rng.randrange(5)}" for _ in range(2)]
        words += [f"a word that means nothing {int(noise * rng.random() ** 3)}" for _ in range(4)]
        stream.append(({word: rng.uniform(-1 if signed and " " in word else 0.5, 2) for word in words}, f"c{y}"))
    return stream


def teach(model, stream):
    for x, y in stream:
        model.learn_one(x, y)
    return model


def trained(n=600, n_classes=30, **parameters):
    return teach(WLTLSClassifier(seed=0, **parameters), topics(n, n_classes, signed=True))


def teach_despite_failures(model, stream, fail_after):
    """Make each allocation of each example fail in turn, and check that no failure changes the model.

    Return, for each example, how many attempts failed before it was learned.
    """
    failures = []
    for x, y in stream:
        before = state(model)
        for successes in itertools.count():
            fail_after(successes)
            with contextlib.suppress(MemoryError):
                model.learn_one(x, y)
                break
            fail_after(-1)
            assert state(model) == before
        fail_after(-1)
        failures.append(successes)
    return failures


def accuracy(model, stream):
    return sum(model.predict_one(x) == y for x, y in stream) / len(stream)


def state(model):
    return internal_api.state_of(model)


def restored(saved):
    """Restoring also checks that the state is consistent."""
    return internal_api.with_state(WLTLSTagger() if "tags" in saved.settings else WLTLSClassifier(), saved)


def margins(model, x):
    return np.frombuffer(core.edge_margins(model._engine, x), np.float32)


def paths(model):
    return dict(core.codewords(model._engine))


def run_python(code, *arguments, **options):
    """Run code in another process that can import this module, and return its output."""
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def tickets(n, n_classes=30, seed=0):
    """The topics as records, with a column of each kind."""
    rng = random.Random(seed)
    stream = []
    for x, y in topics(n, n_classes, seed):
        record = {
            "id": f"T-{rng.getrandbits(40):x}-7",
            "text": as_text(x),
            "amount": rng.choice([None, int(y[1:]) + rng.random()]),
            "when": datetime.datetime(2026, 1, 1) + datetime.timedelta(hours=rng.randrange(9000)),
            "urgent": rng.random() < 0.5,
            "tags": rng.sample(["red", "green", "blue"], 2),
        }
        stream.append((record, y))
    return stream


def hard(n, n_classes=60, seed=0, words=7):
    """Classes share their words, and many words are rare, so that memorising an example pays more than skill."""
    rng = random.Random(seed)

    def word(y):
        if rng.random() < 0.4:
            return 5 * y + int(rng.expovariate(0.1))
        return 10**6 + int(50_000 ** rng.random())

    def spelled(number):  # Digits would make it look like a ticket number.
        return "".join("abcdefghij"[int(digit)] for digit in str(number))

    return [({spelled(word(y)): 1 for _ in range(words)}, f"c{y}") for y in rng.choices(range(n_classes), k=n)]


def scores(model, stream):
    """The accuracy, and by how much the model overrates it."""
    confidence = np.mean([max(model.predict_proba_one(x, top_k=1).values()) for x, _ in stream])
    return accuracy(model, stream), confidence - accuracy(model, stream)


def blobs(n, n_classes=30, seed=0, length=40, noise=0.6):
    """Each class is two clusters, the same for every seed, so its mean alone does not describe it."""
    centres = np.random.default_rng(length).standard_normal((1000, 2, length))
    rng = np.random.default_rng([seed, 1])
    y = rng.integers(n_classes, size=n)
    X = centres[y % 1000, rng.integers(2, size=n)] + noise * rng.standard_normal((n, length))
    return [(x, f"c{label}") for x, label in zip(X.astype(np.float32), y, strict=True)]


def as_text(x):
    return " ".join(word.replace("_", "x").split()[-1] for word in x)


def measurements(n, n_classes=30, seed=0, length=12):
    """The blobs as records of numbers in mixed units."""
    units = 10.0 ** np.linspace(-3, 3, length)
    stream = blobs(n, n_classes, seed, length, noise=0.3)
    return [({f"m{i}": value for i, value in enumerate(((x + 50) * units).tolist())}, y) for x, y in stream]


def captioned(n, n_classes=30, seed=0):
    """The topics' texts, each with a vector of its class."""
    centres, rng = np.random.default_rng(0).standard_normal((1000, 20)), np.random.default_rng([seed, 2])
    stream = topics(n, n_classes, seed)
    return [({"text": as_text(x), "image": centres[int(y[1:])] + rng.standard_normal(20)}, y) for x, y in stream]


def tagged(n, n_tags=60, seed=0, most=3):
    """An example has up to `most` tags, or none. Each shows in one or two of its own words, four times in five."""
    rng = random.Random(seed)
    stream = []
    for _ in range(n):
        tags = {int(n_tags * rng.random() ** 2) for _ in range(rng.randint(0, most))}
        words = [f"w{tag}x{rng.randrange(4)}" for tag in sorted(tags) if rng.random() < 0.8 for _ in range(2)]
        words += [f"w{rng.randrange(n_tags)}x0", *(f"n{int(99 * rng.random() ** 3)}" for _ in range(4))]
        stream.append((dict.fromkeys(words, 1), {f"t{tag}" for tag in tags}))
    return stream


def f1(tagger, stream, **options):
    pairs = [(set(tagger.predict_one(x, **options)), y) for x, y in stream]
    return 2 * sum(len(chosen & y) for chosen, y in pairs) / sum(len(chosen) + len(y) for chosen, y in pairs)
