"""The figures of a run. A key is a job's name: a part such as `latency`, or a part and a case such as `speed/onet`."""

from typing import Any

Results = dict[str, Any]


def cases_of(results: Results, part: str) -> dict[str, Any]:
    return {key.removeprefix(f"{part}/"): figures for key, figures in results.items() if key.startswith(f"{part}/")}
