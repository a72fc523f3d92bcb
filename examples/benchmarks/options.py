"""What every part of the benchmarks is told."""

import dataclasses
from pathlib import Path


@dataclasses.dataclass
class Options:
    data: Path
    tiny: bool

    @property
    def rounds(self) -> int:
        return 1 if self.tiny else 3

    def scaled(self, n: int) -> int:
        return max(n // 500, 2) if self.tiny else n
