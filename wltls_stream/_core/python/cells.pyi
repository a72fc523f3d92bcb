from typing import Any, final

KINDS: tuple[str, ...]

@final
class Cells:
    def __new__(cls, columns: Any) -> Cells: ...
