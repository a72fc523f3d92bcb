"""The check that keeps each folder to those below it."""

import runpy
from pathlib import Path

import pytest

faults = runpy.run_path(str(Path(__file__).parent.parent / ".ci" / "check_layers.py"))["faults"]


@pytest.mark.parametrize(
    ("file", "source", "fault"),
    [
        ("_core/bindings/engine/engine.pyx", "from wltls_stream import _estimator", "above"),
        ("_core/trellis/weights.pxd", "from ..model.model cimport (\n    Model,\n)", "above"),
        ("_storage/state.py", "def late():\n    from .. import WLTLSClassifier", "above"),
        ("_estimator/frames.py", "import wltls_stream.readers", "above"),
        ("bounds.py", "from ._core.bindings.engine import engine", "past the estimators"),
        ("cli/info.py", "print(saved.model._engine)", "private _engine"),
        ("loose.py", "", "no layer"),
        ("_core/model/model.pyx", "from ..trellis.trellis cimport Trellis\nfrom libc.math cimport sqrt", None),
        ("_core/kernels/kernels.pxi", "from ..trellis.weights cimport Row", None),
        ("_core/kernels/kernels.pxi", "from ..trellis.trellis cimport row_put", "above"),
        ("_core/kernels/kernels.pxi", "from ..stream.holdout cimport Holdout", "above"),
    ],
)
def test_each_kind_of_fault_is_found(tmp_path, file, source, fault):
    path = tmp_path / "wltls_stream" / file
    path.parent.mkdir(parents=True)
    path.write_text(source)
    assert [fault in line for line in faults(tmp_path)] == [True] * bool(fault)
