"""Chooses the instruction set. No other set's module is imported, since even its start-up code may not run here."""

import importlib
import os

from ..base.base import supported_instruction_sets as supported

__all__ = ["NAME", "chosen", "supported"]

NAME = os.environ.get("WLTLS_SIMD") or supported()[0]
if NAME not in supported():
    raise ImportError(f"WLTLS_SIMD is {NAME!r}, but this machine runs only: {', '.join(supported())}")
chosen = importlib.import_module(f"{__name__}.{NAME}")
