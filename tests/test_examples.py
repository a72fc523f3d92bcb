"""The examples and the demo, run as a user runs them."""

import re
from pathlib import Path

import pytest
from streams import run_python

EXAMPLES = Path(__file__).parent.parent / "examples"


def percentages(output):
    return [float(number) for number in re.findall(r"([\d.]+)%", output)]


@pytest.mark.parametrize("name", ["text_pipeline", "custom_loss"])
def test_an_example_learns(name):
    assert percentages(run_python(f"import runpy; runpy.run_path({str(EXAMPLES / f'{name}.py')!r})"))[-1] > 75


def test_the_demo_learns_hundreds_of_classes():
    last = run_python("import runpy; runpy.run_module('wltls_stream.demo', run_name='__main__')").splitlines()[-1]
    assert int(last.split()[1].replace(",", "")) > 200
    assert percentages(last)[1] > 60
