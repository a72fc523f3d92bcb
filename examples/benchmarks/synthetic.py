"""Made-up streams: one with any number of classes, and a tiny copy of each set that shows whether the code runs."""

import gzip
import itertools
from pathlib import Path

import numpy as np
import sets
from scipy import sparse

N_WORDS = 50_000
WORDS_A_ROW = 12
TINY_CLASSES = 40
TINY_ROWS = {"train": 1200, "test": 300}


def stream(n: int, n_classes: int, seed: int = 0, in_turn: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's word numbers, and its label. A row has eight of its class's 16 words, and four common ones."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes if in_turn else rng.integers(n_classes, size=n)
    picks = 2 * np.arange(8) + rng.integers(2, size=(n, 8))
    # A hash gives each class its words, so that a million classes need no table.
    scrambled = (y[:, None] * 16 + picks + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    scrambled = (scrambled ^ scrambled >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(32)
    own = 1000 + 6125 * np.arange(8) + (scrambled % np.uint64(6125)).astype(np.int64)
    common = 250 * np.arange(4) + (250 * rng.random((n, 4)) ** 3).astype(np.int64)
    return np.hstack([common, own]), y


def as_matrix(words: np.ndarray) -> sparse.csr_matrix:
    starts = WORDS_A_ROW * np.arange(len(words) + 1)
    return sparse.csr_matrix((np.ones(words.size), words.ravel(), starts), (len(words), N_WORDS))


def write_tiny_part(path: Path, n: int, seed: int, has_tags: bool) -> None:
    words, y = stream(n, TINY_CLASSES, seed)
    if path.suffix == ".npz":
        np.savez(path, x=(words % 7).astype(np.float32), y=y)
        return
    labels = [[label, TINY_CLASSES + label % 3] if has_tags else [label] for label in y.tolist()]
    texts = [" ".join(f"f{word}" for word in row) for row in words.tolist()]
    if path.name.endswith(".svm.gz"):
        features = [" ".join(f"{word}:1" for word in row) for row in words.tolist()]
        lines = [f"{','.join(map(str, row))} {x}" for row, x in zip(labels, features, strict=True)]
    elif path.name.endswith(".csv.gz"):
        rows = (f"c{label},2026-03-01,{text},{label % 5}.5" for label, text in zip(y, texts, strict=True))
        lines = list(itertools.chain(["label,date,merchant,amount"], rows))
    else:
        rows = (f"{'|'.join(f'c{label}' for label in row)}\t{x}" for row, x in zip(labels, texts, strict=True))
        lines = list(itertools.chain(["label\ttext"], rows))
    path.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode()))


def write_tiny_sets(folder: Path) -> None:
    for name in sets.SETS:
        (folder / name).mkdir()
        for seed, (part, n) in enumerate(TINY_ROWS.items()):
            write_tiny_part(sets.path_of(folder, name, part), n, seed, name in sets.TAGGED)
