"""A tagger's answers: dicts that name only the tags that matter, and speak for all the others when asked."""

from collections.abc import Mapping, Set
from itertools import islice
from typing import Any


class Tags(dict[Any, bool]):
    """The chosen tags. Any other is False, here and in a dict that this is compared with."""

    __slots__ = ()

    def __missing__(self, tag: Any) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Mapping):
            other = {tag for tag, is_on in other.items() if is_on}
        elif isinstance(other, list | tuple):
            other = set(other)
        return {tag for tag, is_on in self.items() if is_on} == other if isinstance(other, Set) else NotImplemented

    def __ne__(self, other: object) -> bool:
        # River's evaluator passes over an answer unless it `!= {}`, and would then never count a missed example.
        return (type(other) is dict and not other) or not self == other


class Probabilities(dict[Any, dict[bool, float]]):
    """It shows the `top_k` first. Any other tag can be looked up."""

    def __init__(self, chances: Mapping[Any, float], unlisted: float = 0.0, top_k: int | None = None) -> None:
        super().__init__({tag: {False: 1 - chance, True: chance} for tag, chance in islice(chances.items(), top_k)})
        self._chances, self._unlisted = chances, unlisted

    def __missing__(self, tag: Any) -> dict[bool, float]:
        chance = self._chances.get(tag, self._unlisted)
        return {False: 1 - chance, True: chance}
