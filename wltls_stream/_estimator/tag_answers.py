"""A tagger's answers: dicts that name only the tags that matter, and speak for all the others when asked."""

from collections.abc import Mapping, Set
from typing import Any


class Tags(dict[Any, bool]):
    """The chosen tags. Any other is False, here and in a dict that this is compared with."""

    __slots__ = ()

    def __missing__(self, tag: Any) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Mapping):
            other = {tag for tag, is_on in other.items() if is_on}
        return {tag for tag, is_on in self.items() if is_on} == other if isinstance(other, Set) else NotImplemented

    def __ne__(self, other: object) -> bool:
        # River's evaluator passes over an answer unless it `!= {}`, and would then never count a missed example.
        return (type(other) is dict and not other) or not self == other


class Probabilities(dict[Any, dict[bool, float]]):
    """Any other tag has the probability of one that is off the shortlist."""

    def __init__(self, chances: Mapping[Any, float] | None = None, unlisted: float = 0.0) -> None:
        super().__init__({tag: {False: 1 - chance, True: chance} for tag, chance in (chances or {}).items()})
        self._unlisted = unlisted

    def __missing__(self, tag: Any) -> dict[bool, float]:
        return {False: 1 - self._unlisted, True: self._unlisted}
