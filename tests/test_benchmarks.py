"""The manual's figures are those of the recorded run."""

import importlib
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RESULTS = json.loads((ROOT / "docs" / "benchmarks.json").read_text())


@pytest.fixture
def report(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "benchmarks")
    return importlib.import_module("report")


def test_every_generated_passage_matches_the_recorded_run(report):
    pages = [page.read_text(encoding="utf-8") for page in report.pages_in(ROOT)]
    assert sum(len(report.PASSAGE.findall(page)) for page in pages) > 10
    for page in pages:
        assert report.filled(page, RESULTS) == page


def test_a_peer_that_wins_is_bold_and_named_as_a_loss(report):
    results = json.loads(json.dumps(RESULTS))
    learners = results["peers/onet"]["learners"]
    learners["wltls_stream"]["precision"], learners["fastText"]["precision"] = [90.0], [92.5]
    headline = report.filled("<!-- generated: headline -->\n<!-- end -->", results)
    assert "| 90.0 |" in headline and "| **92.5** |" in headline and "onet (2.5 points)" in headline
