"""Optional libraries, which are imported on use."""

import importlib
from typing import Any


def optional(module: str, extra: str, purpose: str) -> Any:
    """Import a module, or raise an ImportError that says which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = f"the extra wltls_stream[{extra}]: in the clone, run pip install '.[{extra}]'"
        raise ImportError(f"{purpose} needs {module.partition('.')[0]}, from {advice}") from error
