"""The scripts that redraw the papers' findings, run on a tiny set."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / "examples" / "papers" / "run.py"


def run(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings")
    done = run("--tiny", "--output", folder)
    assert done.returncode == 0, done.stderr
    return folder


def results(output, experiment):
    return json.loads((output / f"{experiment}.json").read_text())


def test_the_sweep_ends_at_one_vs_rest_and_pruning_keeps_to_its_allowance(output):
    rows = results(output, "paper")
    assert (rows[-1]["width"], rows[-1]["edges"]) == (40, 81)
    for row in rows:
        assert min(row["accuracy"], row["greedy_accuracy"]) > 90
        assert row["training_error"] <= row["bound"] == pytest.approx(100 * row["edges"] * row["binary_loss"] / 4)
        assert 0 < row["non_zero"] <= 100
        assert row["pruned"]["weights"] < row["pruning"][0]["weights"]
        assert row["pruned"]["validation"] >= row["pruning"][0]["validation"] - 1


def test_every_method_learns_every_sample_of_classes(output):
    rows = results(output, "samples")
    assert {(row["method"], row["classes"]) for row in rows} == {
        (method, classes) for method in ("rerank all", "default", "one-vs-rest") for classes in (2, 5, 10, 20, 40)
    }
    assert min(row["macro_f1"] for row in rows + results(output, "all_classes")) > 90


def test_one_width_is_chosen_for_the_default_model(output):
    (chosen,) = [row for row in results(output, "default_widths") if row["chosen"]]
    assert chosen["accuracy"] > 90


def test_the_plots_come_from_the_json_alone(output, tmp_path):
    assert len(list(output.glob("findings-*.png"))) == 5
    shutil.copy(output / "samples.json", tmp_path)
    assert run("--redraw", "--output", tmp_path).returncode == 0
    assert (tmp_path / "findings-classes.png").read_bytes() == (output / "findings-classes.png").read_bytes()


def test_a_folder_without_the_sets_is_refused_by_name(tmp_path):
    done = run(tmp_path, "--output", tmp_path / "findings")
    assert done.returncode == 2
    assert "lacks clinc150, dmoz500, wiki2000" in done.stderr
