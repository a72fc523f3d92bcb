"""Each kernel's time on each instruction set. `WLTLS_SIMD` forces one, so each runs in a new process."""

import os
from unittest import mock

import footprint
import timing

from wltls_stream import WLTLSClassifier
from wltls_stream._core import kernels
from wltls_stream._core.bindings.engine.engine import time_kernels


def measure(X, y, rows) -> dict[str, float]:
    model = WLTLSClassifier(seed=0)
    whole = 1e9 * timing.seconds(model.learn_many, X, y) / len(y)
    times = [time_kernels(model._engine, x, 200) for x in rows]
    return {name: sum(row[name] for row in times) / len(times) for name in times[0]} | {"all of learn_many": whole}


def run(corpus, options) -> dict:
    """Nanoseconds a call, with the data in cache."""
    rows = [dict(zip(x.indices.tolist(), x.data.tolist(), strict=True)) for x in corpus.X[:200]]
    arguments = corpus.X[:20_000], corpus.y[:20_000], rows

    def one_round():
        times = {}
        for name in kernels.supported():
            with mock.patch.dict(os.environ, WLTLS_SIMD=name):
                times |= {(kernel, name): t for kernel, t in footprint.in_new_process(measure, *arguments).items()}
        return times

    figures = {}
    for (kernel, name), nanoseconds in timing.medians(one_round, options.repeats).items():
        figures.setdefault(kernel, {})[name] = nanoseconds
    return figures
