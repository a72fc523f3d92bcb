"""The check that keeps each folder to those below it."""

import runpy
from pathlib import Path

import pytest

faults = runpy.run_path(str(Path(__file__).parent.parent / ".ci" / "check_layers.py"))["faults"]


@pytest.mark.parametrize(
    ("file", "source", "fault"),
    [
        ("_core/python/engine.pyx", "from wltls_stream import _estimator", "above"),
        ("_core/store/rows.pxd", "from ..state.model cimport (\n    Model,\n)", "above"),
        ("_storage/state.py", "def late():\n    from .. import WLTLSClassifier", "above"),
        ("_estimator/frames.py", "import wltls_stream.readers", "above"),
        ("bounds.py", "from ._core.python import inspection", "past the estimators"),
        ("cli/info.py", "print(saved.model._engine)", "private _engine"),
        ("loose.py", "", "no layer"),
        ("_core/learn/edges.pyx", "from ..state.model cimport Model\nfrom libc.math cimport sqrt", None),
    ],
)
def test_each_kind_of_fault_is_found(tmp_path, file, source, fault):
    path = tmp_path / "wltls_stream" / file
    path.parent.mkdir(parents=True)
    path.write_text(source)
    assert [fault in line for line in faults(tmp_path)] == [True] * bool(fault)
