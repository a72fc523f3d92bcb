from collections.abc import Collection
from typing import Any

def allowed_set(among: Any) -> Collection[Any]: ...
