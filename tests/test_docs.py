"""Runs every code block of the manual, a page at a time in an empty folder, and follows its links."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import embedders
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUN = ("python", "bash")


def blocks_of(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def code_of(page, embeds=False):
    """The blocks that need the real embedder run apart from the others, so that only they skip without it."""
    return [(kind, code) for kind, code in blocks_of(page) if kind in RUN and (embedders.REAL in code) == embeds]


def test_every_block_is_run_or_is_plain_text():
    others = [(page.name, kind) for page in PAGES for kind, _ in blocks_of(page) if kind not in (*RUN, "text")]
    # The README's two commands set up the checkout, and .ci/run runs them.
    assert others == [("README.md", "console")]


@pytest.mark.parametrize("page", list(filter(code_of, PAGES)), ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path):
    run(code_of(page), tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page, True)], ids=lambda page: page.name)
def test_the_code_with_an_embedder_runs(page, tmp_path):
    embedders.real()
    run(code_of(page, True), tmp_path)


def run(blocks, tmp_path):
    steps = []
    for language, code in blocks:
        if language == "python":
            steps.append(f"exec({code!r}, globals())")
        else:
            steps.append(f"__import__('subprocess').run(['bash', '-eu', '-o', 'pipefail', '-c', {code!r}], check=True)")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(steps)], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "module", ["classifier", "tagger", "metrics", "distributed", "readers._reader", "_recipe.recipe"]
)
def test_the_docstrings_examples(module):
    results = doctest.testmod(importlib.import_module(f"wltls_stream.{module}"))
    assert results.attempted and not results.failed
