"""For .ci/arm: learns seeded streams, and prints hashes of each model's answers and of its saved file."""

import hashlib
import os
import random
import sys
import tempfile
import tomllib
from collections.abc import Callable
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

N_EXAMPLES = 3000
N_CLASSES = 300
# Bytes above 127 would show a dependence on the sign of char.
SYLLABLES = ["ka", "To", "mi", "ré", "ßu", "ло", "ña", "語", "7", "ne", "sh", "ou"]

# The streams use only integers and basic arithmetic: libm and NumPy may round differently on another processor.


def noise(rng: random.Random) -> float:
    return rng.random() + rng.random() - 1


def token(rng: random.Random, label: int) -> int:
    return label * 5 + rng.randrange(12) if rng.random() < 0.5 else rng.randrange(1 + rng.randrange(5000))


def features(rng: random.Random, label: int) -> dict[str, float]:
    return {f"é{token(rng, label)}": 0.8 + noise(rng) for _ in range(rng.randrange(1, 30))}


def text(rng: random.Random, label: int) -> str:
    tokens = [token(rng, label) for _ in range(rng.randrange(1, 12))]
    return " ".join("".join(SYLLABLES[n // unit % 12] for unit in (1, 12, 144, 1728)) for n in tokens)


def vector(rng: random.Random, label: int) -> Any:
    import numpy as np

    centre = random.Random(label)
    return np.array([noise(centre) + 1.5 * noise(rng) for _ in range(70)], dtype=np.float32)


def record(rng: random.Random, label: int) -> dict[str, Any]:
    return {
        "title": text(rng, label),
        "shop": f"S{token(rng, label) % 40}",
        "amount": rng.choice([0.0, -1e30, 1e-30]) if rng.random() < 0.01 else label * (3 + noise(rng)),
        "count": None if rng.random() < 0.1 else label % 7 - rng.randrange(3),
        "when": datetime(2020, 1, 1) + timedelta(days=label, minutes=rng.randrange(100_000)),
        "paid": rng.random() < label / N_CLASSES,
    }


def record_with_vector(rng: random.Random, label: int) -> dict[str, Any]:
    return {**record(rng, label), "embedding": vector(rng, label)}


CASES: dict[str, tuple[Callable[[random.Random, int], Any], dict[str, Any]]] = {
    "features": (features, {"rerank": 32}),
    "features, no reranker": (features, {"rerank": 0}),
    "features, budget, forgetting": (features, {"idf": True, "max_size": 1, "forgetting": 0.002}),
    "text": (text, {"columns": "auto"}),
    "records": (record, {"columns": "auto"}),
    "vectors": (vector, {"columns": "auto"}),
    "all, budget, forgetting": (record_with_vector, {"columns": "auto", "max_size": 2, "forgetting": 0.002}),
}


def learn() -> None:
    import wltls_stream

    # An installed copy would be compared in place of the one that was just built.
    assert Path(wltls_stream.__file__).is_relative_to(os.environ["PYTHONPATH"].split(os.pathsep)[0])
    for name, (example, settings) in CASES.items():
        model = wltls_stream.WLTLSClassifier(seed=0, **settings)
        rng, answers, right = random.Random(0), hashlib.sha256(), 0
        for _ in range(N_EXAMPLES):
            label = rng.randrange(1 + rng.randrange(N_CLASSES))
            x = example(rng, label)
            chances = model.predict_proba_one(x, top_k=10)
            answers.update(repr([(key, chance.hex()) for key, chance in chances.items()]).encode())
            right += model.predict_one(x) == label
            model.learn_one(x, label, w=rng.choice([1, 1, 1, 0.5, 2]))
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model.wltls"))
            state = hashlib.sha256(path.read_bytes())
        print(f"{name:30} {right:4} right, answers {answers.hexdigest()[:16]}, state {state.hexdigest()[:16]}")


def requirements() -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
    for requirement in [*project["build-system"]["requires"], *project["project"]["dependencies"]]:
        name = requirement.partition(">")[0]
        print(f"{name}=={version(name)}")


if __name__ == "__main__":
    {"learn": learn, "requirements": requirements}[sys.argv[1]]()
