from typing_extensions import disjoint_base

@disjoint_base
class Source:
    @property
    def n_rows(self) -> int: ...
