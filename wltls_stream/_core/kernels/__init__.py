"""Chooses the instruction set. Only that module is imported: its compiler flags reach its start-up code too."""

import importlib
import os

from .cpu import supported

NAME = os.environ.get("WLTLS_SIMD") or supported()[0]
if NAME not in supported():
    raise ImportError(f"WLTLS_SIMD is {NAME!r}, but this machine runs only: {', '.join(supported())}")
chosen = importlib.import_module(f"{__name__}.{NAME}")
