"""Runs the benchmarks, and writes the manual's tables and plots from their results."""

import argparse
import datetime
import fnmatch
import importlib.metadata
import json
import os
import platform
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import Any

import cluster
import comparison
import few_examples
import growth
import kills
import report
import serving
import sets
import speed
import synthetic
import untidy
from options import Options

from wltls_stream._core import kernels

ROOT = Path(__file__).resolve().parents[2]
RESULTS = Path("docs/benchmarks.json")
# On these sets only accuracy and size are measured. The slowest come first, so that none runs alone at the end.
UNTIMED_SETS = ("onet_minilm", "wiki2000", "aloi", "kjv", "cards", "buildroot", "dmoz500", "delicious", "hwu64")
SPEED_SETS = ("clinc150", "onet", "buildroot", "wordnet", "dmoz500", "wiki2000", "kjv", "onet_minilm", "aloi")
# With --tiny, each part that has several cases runs these, which cover every kind of input.
TINY_JOBS = (
    *(f"peers/{name}" for name in ("onet", "cards", "dmoz500", "aloi", "cooking")),
    *(f"speed/{name}" for name in ("onet", "kjv", "aloi")),
    *("real_classes/10", "budget/onet", "untidy/onet", "few_examples/hwu64", "server/wordnet", "cluster_accuracy/onet"),
)
PEERS = ("vowpalwabbit", "fasttext", "napkinxc", "scikit-learn")

Job = Callable[[Options], Any]


def for_each(part: str, job: Callable[..., Any], *cases: Any) -> dict[str, Job]:
    return {f"{part}/{case}": partial(job, case) for case in cases}


def all_jobs() -> dict[str, Job]:
    compared = [name for name in sets.SETS if name != growth.REAL_SET]
    return {
        **{f"peers/{name}": partial(comparison.on_set, name, name not in UNTIMED_SETS) for name in compared},
        **for_each("speed", speed.beside_vowpal_wabbit, *SPEED_SETS),
        "latency": speed.latency,
        **for_each("real_classes", growth.on_real_classes, 100, 10, 1),
        "made_up_classes": growth.on_made_up_classes,
        **for_each("budget", growth.under_budgets, "onet", "wordnet"),
        **for_each("untidy", untidy.by_order, "clinc150", "onet", "wordnet", "kjv", "aloi"),
        **for_each("few_examples", few_examples.by_examples, "clinc150", "hwu64"),
        "embedder_time": partial(few_examples.embedder_time, "clinc150"),
        **for_each("server", serving.rates, "clinc150", "wordnet"),
        "server_pauses": partial(serving.pauses, "wordnet"),
        "kills": kills.run,
        **for_each("cluster_accuracy", cluster.accuracy, "onet", "wordnet"),
        "cluster_speed": cluster.speed,
    }


def describe_machine() -> dict[str, Any]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "date": datetime.date.today().isoformat(),
        "processor": processor[1] if processor else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "kernels": kernels.NAME,
        "python": platform.python_version(),
        "peers": {name: importlib.metadata.version(name) for name in PEERS},
    }


def run_jobs(jobs: dict[str, Job], options: Options) -> Iterator[tuple[str, Any]]:
    """Yield each job's name and figures as it ends.

    The comparisons on untimed sets run side by side, so that no core is idle while a set's slowest learner finishes.
    The other jobs then run one at a time.
    """
    overlapping = [f"peers/{name}" for name in UNTIMED_SETS if f"peers/{name}" in jobs]
    pool = ThreadPoolExecutor(comparison.N_PARALLEL_JOBS)
    try:
        names = {pool.submit(jobs[name], options): name for name in overlapping}
        yield from ((names[future], future.result()) for future in as_completed(names))
    finally:
        pool.shutdown(cancel_futures=True)
    yield from ((name, job(options)) for name, job in jobs.items() if name not in overlapping)


def measure(jobs: dict[str, Job], options: Options, path: Path, results: dict[str, Any]) -> None:
    """Each job's figures are saved as they come, so that `--only` can finish a run that was stopped."""
    last_end = time.perf_counter()
    for name, figures in run_jobs(jobs, options):
        # A job's seconds start when the previous job ended, so that overlapping jobs still add up to the run's length.
        seconds, last_end = round(time.perf_counter() - last_end), time.perf_counter()
        results[name] = figures
        results.setdefault("seconds", {})[name] = seconds
        print(f"{name}: {seconds} s", flush=True)
        # The tables follow the order of the results, so put those back in the order of `all_jobs`.
        for job_name in all_jobs():
            if job_name in results:
                results[job_name] = results.pop(job_name)
        path.write_text(json.dumps(results, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", type=Path, nargs="?", help="a folder with a folder for each set")
    source.add_argument("--redraw", action="store_true", help=f"measure nothing, and write the manual from {RESULTS}")
    source.add_argument("--tiny", action="store_true", help="check the code on made-up sets and a copy of the manual")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="JOB", help="such as peers/onet or 'speed/*'")
    arguments = parser.parse_args()
    jobs = {name: job for name, job in all_jobs().items() if any(fnmatch.fnmatch(name, p) for p in arguments.only)}
    if arguments.tiny:
        jobs = {name: job for name, job in jobs.items() if "/" not in name or name in TINY_JOBS}
    if not jobs:
        parser.error(f"there is no such job; the jobs are {', '.join(all_jobs())}")
    if arguments.data and (missing := sets.missing_from(arguments.data, list(sets.SETS))):
        parser.error(f"{arguments.data} lacks {', '.join(missing)}")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) if arguments.tiny else ROOT
        if arguments.tiny:
            shutil.copytree(ROOT / "docs", root / "docs")
            shutil.copy(ROOT / "README.md", root)
            synthetic.write_tiny_sets(root)
        results = json.loads((root / RESULTS).read_text()) if (root / RESULTS).exists() else {}
        if arguments.data and arguments.only == ["*"]:
            results = {"machine": describe_machine()}
        elif arguments.data and results.get("machine", {}) | {"date": ""} != describe_machine() | {"date": ""}:
            parser.error(f"{RESULTS} is from another machine or other peers, so run all the jobs")
        if not arguments.redraw:
            measure(jobs, Options(arguments.data or root, arguments.tiny), root / RESULTS, results)
        if missing := [name for name in all_jobs() if name not in results]:
            parser.exit(1, f"The manual was not written, since these jobs have no figures yet: {' '.join(missing)}\n")
        report.write(results, root)


if __name__ == "__main__":
    main()
