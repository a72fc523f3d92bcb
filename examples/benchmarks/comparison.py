"""Tunes each learner on a set's training part, and then measures its accuracy, its speed and its size."""

import collections
import statistics
import tempfile
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import inputs
import sets
import threadpoolctl
from learners import LEARNERS, Setting
from options import Options
from processes import in_new_process
from sets import Rows, Task

from wltls_stream import WLTLSClassifier

MOST_TRIAL_ROWS = 12_000
MOST_TRIAL_VALUES = 1_000_000
N_PARALLEL_JOBS = 2

Figures = dict[str, Any]


def precision_at(k: int, rankings: Any, labels: list[list[int]]) -> float:
    """With one label a row, the precision at 1 is the accuracy."""
    hits = (sum(label in right for label in best[:k]) for best, right in zip(rankings, labels, strict=True))
    return 100 * statistics.fmean(hits) / k


def accuracy_of(model: WLTLSClassifier, test: Rows) -> float:
    return precision_at(1, model.predict_proba_many(test.for_wltls, top_k=1)[0], test.labels)


def measure(learner_name: str, task: Task, matrices: inputs.Matrices, setting: Setting) -> Figures | None:
    """Return None if the learner diverges, as fastText does at too high a rate."""
    warnings.simplefilter("ignore")  # scikit-learn warns of rare classes, and of fits that it cut short.
    with tempfile.TemporaryDirectory() as scratch, threadpoolctl.threadpool_limits(1):
        learner = LEARNERS[learner_name](task, matrices, setting, Path(scratch))
        start = time.process_time()
        try:
            learner.learn()
        except RuntimeError as error:
            if "NaN" in str(error):
                return None
            raise
        learned = time.process_time()
        rankings = learner.rank()
        ranked = time.process_time()
        learner.save()
        return {
            "setting": setting,
            "precision": [precision_at(k, rankings, task.test.labels) for k in range(1, learner.top_k + 1, 2)],
            "learning": 1e6 * (learned - start) / len(task.train),
            "predicting": 1e6 * (ranked - learned) / len(task.test),
            "mib": sum(path.stat().st_size for path in learner.folder.rglob("*")) / 2**20,
        }


def trial_of(task: Task, n_values: int) -> Task:
    """Take the training rows of some of the classes, and hold out their last fifth."""
    step = max(-(-len(task.train) // MOST_TRIAL_ROWS), -(-n_values // MOST_TRIAL_VALUES))
    rows = task.with_fewer_classes(step).train
    return task.with_rows(rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :])


def search(learner_name: str, choice: Setting, trial: Task, matrices: inputs.Matrices) -> list[tuple[float, Setting]]:
    """Move the hyperparameter from its middle value for as long as that helps. Return each score and setting."""
    learner = LEARNERS[learner_name]
    if not learner.tuned:
        return [(0, choice)]
    settings = [choice | {learner.tuned: value} for value in learner.values]
    scores: dict[int, float] = {}

    def score(index: int) -> float:
        if index not in scores:
            figures = in_new_process(measure, learner_name, trial, matrices, settings[index])
            scores[index] = statistics.fmean(figures["precision"]) if figures else 0
        return scores[index]

    best = len(settings) // 2
    for step in (-1, 1):
        while best + step in range(len(settings)) and score(best + step) > score(best):
            best += step
    return [(scores[index], settings[index]) for index in sorted(scores)]


def tune(task: Task, n_values: int, learner_names: Iterable[str]) -> dict[str, list[Setting]]:
    """Return the settings that were tried for each learner that suits the task, best first."""
    trial = trial_of(task, n_values)
    matrices, tried = inputs.matrices(trial), collections.defaultdict(list)
    jobs = [(name, choice) for name in learner_names for choice in LEARNERS[name].settings(task)]
    with ThreadPoolExecutor(N_PARALLEL_JOBS) as pool:  # Trials are not timed, so they may share the machine.
        for (name, _), scored in zip(jobs, pool.map(lambda job: search(*job, trial, matrices), jobs), strict=True):
            tried[name] += scored
    return {name: [pair[1] for pair in sorted(scored, key=lambda pair: -pair[0])] for name, scored in tried.items()}


def compare(task: Task, timed: bool, learner_names: Iterable[str] = LEARNERS) -> Figures:
    """Learners that are timed have the machine to themselves. Otherwise they share it, and report no times."""
    matrices = inputs.matrices(task)
    settings = tune(task, inputs.n_values(matrices[0]), learner_names)

    def figures_of(name: str) -> Figures:
        attempts = (in_new_process(measure, name, task, matrices, setting) for setting in settings[name])
        if (figures := next(filter(None, attempts), None)) is None:
            raise RuntimeError(f"{name} diverged with every setting")
        return figures if timed else {key: figures[key] for key in figures if key not in ("learning", "predicting")}

    with ThreadPoolExecutor(1 if timed else N_PARALLEL_JOBS) as pool:
        learners = dict(zip(settings, pool.map(figures_of, settings), strict=True))
    about = {"kind": task.kind, "has_tags": task.has_tags, "classes": task.n_classes, "rows": len(task.train)}
    return about | {"test_rows": len(task.test), "learners": learners}


def on_set(name: str, timed: bool, options: Options) -> Figures:
    return compare(sets.load(options.data, name), timed)
