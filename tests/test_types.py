"""What an editor knows of the parameters."""

import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from wltls_stream._core.bindings.engine.engine import ASSIGNMENTS
from wltls_stream._estimator.losses import NAMED_LOSSES
from wltls_stream._estimator.parameter_types import Assignment, LossName

PROGRAM = """from wltls_stream import WLTLSClassifier, WLTLSTagger
WLTLSClassifier(columns="auto", loss="hinge", assignment="greedy")
WLTLSTagger(columns={"id": "ignore"}, loss=lambda z: z)
WLTLSClassifier(columns="atuo")
WLTLSTagger(columns={"id": "ingore"})
WLTLSClassifier.paper(5, loss="higne")
"""


def test_the_types_name_what_the_model_accepts():
    assert set(get_args(LossName)) == set(NAMED_LOSSES) and set(get_args(Assignment)) == set(ASSIGNMENTS)


def test_a_type_checker_catches_a_misspelt_parameter():
    pytest.importorskip("mypy", reason="it is in the lint extra")
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent", "-c", PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parent.parent)
    assert [line.split(":")[1] for line in done.stdout.splitlines() if ": error:" in line] == ["4", "5", "6"]
