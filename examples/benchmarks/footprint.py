"""Memory and model size beside the peers. Each contestant runs in a new process, on Linux."""

import multiprocessing
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import corpora
import numpy as np
import vowpal
from napkinxc.models import PLT

from wltls_stream import WLTLSClassifier


def resident_bytes(field: str = "VmRSS") -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def in_new_process(job, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def measure(contestant: str, corpus: corpora.Corpus, bits: int) -> dict:
    single_precision, labels = corpus.X.astype(np.float32), [[label] for label in corpus.y.tolist()]
    lines = vowpal.labelled(contestant, vowpal.feature_lines(corpus.X), corpus.y) if "VW" in contestant else []
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, figures = resident_bytes(), {}
    with tempfile.TemporaryDirectory() as folder:
        if contestant == "wltls":
            model = WLTLSClassifier(seed=0)
            model.learn_many(corpus.X, corpus.y)
            figures = model.stats()
        elif contestant == "napkinXC PLT":
            PLT(folder, threads=1).fit(single_precision, labels)
        else:
            model = vowpal.Learner(contestant, corpus.n_classes, bits).workspace
            for line in lines:
                model.learn(line)
        figures["peak"] = resident_bytes("VmHWM") - before
        if contestant != "napkinXC PLT":
            model.save(str(Path(folder, "model")))
        return figures | {"file": sum(path.stat().st_size for path in Path(folder).rglob("*"))}


def run(corpus, options) -> dict:
    return {name: in_new_process(measure, name, corpus, options.bits) for name in ("wltls", "VW plt", "napkinXC PLT")}
