"""Learning on a Dask cluster: what merging costs in accuracy, and what two workers gain in time."""

import time

import comparison
import dask
import dask.bag
import dask.dataframe  # Otherwise `distributed.learn` would import it inside the timing.
import numpy as np
import sets
import synthetic
import timing
from dask.distributed import Client, LocalCluster
from options import Options

from wltls_stream import WLTLSClassifier, distributed

LAYOUTS = {"4 shards": (4, 1), "16 shards": (16, 1), "16 shards, 4 rounds": (16, 4)}
N_CLASSES = 1000
N_PARTITIONS = 24
N_ROWS = 2_400_000
# By default Dask's workers give freed memory back at once, and then wait for new pages.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**32, "MALLOC_MMAP_THRESHOLD_": 2**30}


def new_model() -> WLTLSClassifier:
    return WLTLSClassifier(columns="auto", seed=0)


def accuracy(name: str, options: Options) -> dict[str, float]:
    """The result is the same on any cluster, so this runs in one thread."""
    task, sequential = sets.load(options.data, name), new_model()
    sequential.learn_many(task.train.for_wltls, task.train.y)
    pairs = list(zip(task.train.for_wltls, task.train.y, strict=True))
    data = dask.bag.from_delayed([dask.delayed(pairs[i::8], name=f"part-{i}", traverse=False) for i in range(8)])
    models = {"One process": sequential}
    with dask.config.set(scheduler="synchronous"):
        for layout, (shards, rounds) in LAYOUTS.items():
            models[layout] = distributed.learn(new_model(), data, shards=shards, rounds=rounds)
    return {layout: comparison.accuracy_of(model, task.test) for layout, model in models.items()}


def made_up_texts(seed: int, n: int) -> list[tuple[str, int]]:
    words, y = synthetic.stream(n, N_CLASSES, seed)
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (synthetic.N_WORDS, 6), np.uint8)
    spellings = letters.view("S6").ravel().astype(str).astype(object)
    return list(zip(map(" ".join, spellings[words].tolist()), y.tolist(), strict=True))


def speed(options: Options) -> dict[str, float]:
    """Both sides make their texts inside the timing. The cluster's start and its imports are left out."""
    n, model, start = options.scaled(N_ROWS) // N_PARTITIONS, new_model(), time.perf_counter()
    for seed in range(N_PARTITIONS):
        model.learn_many(*zip(*made_up_texts(seed, n), strict=True))
    figures = {"rows": n * N_PARTITIONS, "one process": time.perf_counter() - start}
    data = dask.bag.from_delayed([dask.delayed(made_up_texts)(seed, n) for seed in range(N_PARTITIONS)])
    with dask.config.set({"distributed.nanny.pre-spawn-environ": KEEP_MEMORY}):
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.run(made_up_texts, 0, 1)
        return figures | {"two workers": timing.seconds(lambda: distributed.learn(new_model(), data, shards=2))}
