"""The dicts that a tagger returns. They hold only a few tags, but any other tag can be looked up in them."""

from collections.abc import Mapping, Set
from itertools import islice
from typing import Any


class Tags(dict[Any, bool]):
    """The predicted tags. A missing tag counts as False, both here and in a dict that this is compared with."""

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
        # River's evaluator skips a prediction unless it is `!= {}`, and would never count an empty one as a miss.
        return (type(other) is dict and not other) or not self == other


class Probabilities(dict[Any, dict[bool, float]]):
    """Holds the first `top_k` tags. Looking up another gives its probability, or `default` if it was not scored."""

    def __init__(self, probabilities: Mapping[Any, float], default: float = 0.0, top_k: int | None = None) -> None:
        super().__init__({tag: {False: 1 - p, True: p} for tag, p in islice(probabilities.items(), top_k)})
        self._chances, self._unlisted = probabilities, default  # Pickled predictions store these names.

    def __missing__(self, tag: Any) -> dict[bool, float]:
        p = self._chances.get(tag, self._unlisted)
        return {False: 1 - p, True: p}
