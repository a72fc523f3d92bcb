"""Runs a job in a new process, which has no other job's memory. fastText also trains to NaN in a used one."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

# The jobs are forked from a server that has imported all the benchmarks, which saves over a second each time.
# That server ignores this process's search path, so it is told the folder through the environment.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["run"])


def in_new_process(job: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, CONTEXT) as pool:
        return pool.submit(job, *arguments).result()
