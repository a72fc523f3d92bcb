"""Runs stubtest on each extension that this processor can import."""

import sys
from pathlib import Path

from mypy import stubtest

from wltls_stream._core import kernels

cannot_run = {"avx2", "avx512"} - set(kernels.supported())
stubs = [path for path in Path("wltls_stream").rglob("*.pyi") if path.stem not in cannot_run]
modules = [".".join(path.with_suffix("").parts) for path in sorted(stubs)]
allowlist = ["--allowlist", ".ci/stubtest-allowlist", "--ignore-unused-allowlist"]
sys.exit(stubtest.test_stubs(stubtest.parse_options([*modules, *allowlist, "--mypy-config-file", "pyproject.toml"])))
