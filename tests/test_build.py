"""The compiler's flags follow the build's target."""

import platform
import runpy
import shutil
from pathlib import Path

import pytest

flags_for_x86 = runpy.run_path(Path(__file__).parent.parent / "setup.py")["flags_for_x86"]


def test_a_universal_build_keeps_them_from_its_arm_half():
    command = ["clang", "-arch", "arm64", "-arch", "x86_64"]
    assert flags_for_x86(command, ["-mavx2", "-mbmi"]) == ["-Xarch_x86_64", "-mavx2", "-Xarch_x86_64", "-mbmi"]


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("gcc"), reason="needs gcc on x86-64")
def test_the_compiler_is_asked_and_not_the_host():
    assert flags_for_x86(["gcc"], ["-mavx2"]) == ["-mavx2"]
    assert flags_for_x86(["gcc", "-m32", "-nostdinc"], ["-mavx2"]) == []
