"""The README's table of ratios, made from the benchmarks' JSON."""

import re
import statistics
from pathlib import Path

from tables import OURS, table
from vowpal import MODES

BETWEEN_MARKS = re.compile(r"(?<=<!-- ratios -->\n).*(?=<!-- end of ratios -->)", re.DOTALL)


def summary(ratios: list[float]) -> str:
    return f"{statistics.geometric_mean(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})"


def as_markdown(results: dict) -> str:
    dicts, texts, machine = results["single"].values(), results["raw_speed"].values(), results["machine"]
    of_dicts = f"{len(dicts)} sets of feature dicts; VW's fastest tree, on examples parsed beforehand"
    of_texts = f"{len(texts)} sets of raw text; VW's `log_multi`, parsing lines of plain words"
    rows = [
        [shown, summary([min(times[mode] for mode in MODES) / times[ours] for times in dicts]), of_dicts]
        for shown, ours in zip(("Default", "`rerank=0`"), OURS, strict=True)
    ]
    rows += [
        [f'`columns="{kind}"`', summary([times["VW log_multi"] / times[kind] for times in texts]), of_texts]
        for kind in ("words", "auto")
    ]
    return (
        f"{table(['Model', 'Speed beside Vowpal Wabbit (VW)', 'On'], rows)}\n\n"
        f"Both sides predict and then learn each row, from Python. These are geometric means, with the range over the"
        f" sets,\non an {machine['machine']} with the `{machine['kernels']}` kernels. They move with the machine.\n"
    )


def write(results: dict, readme: Path) -> None:
    text, n_places = BETWEEN_MARKS.subn(lambda _: as_markdown(results), readme.read_text())
    if n_places != 1:
        raise ValueError(f"{readme} has no place for the ratios")
    readme.write_text(text)
