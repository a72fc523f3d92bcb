"""Writes the benchmarks' results into the manual."""

import re
from pathlib import Path

import plots
import tables
from results import Results

# A page marks the place of a generated passage with the name of the function in `tables` that writes it.
PASSAGE = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def pages_in(root: Path) -> list[Path]:
    return [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def filled(page: str, results: Results) -> str:
    return PASSAGE.sub(lambda found: f"{found[1]}{getattr(tables, found[2])(results)}\n{found[3]}", page)


def write(results: Results, root: Path) -> None:
    for page in pages_in(root):
        page.write_text(filled(page.read_text(encoding="utf-8"), results), encoding="utf-8")
    for name, draw in plots.PLOTS.items():
        draw(results).savefig(root / "docs" / "images" / f"{name}.png", dpi=100)
