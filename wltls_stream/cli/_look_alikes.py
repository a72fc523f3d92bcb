"""Labels that were probably meant as one."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from .._recipe import fold, show

END_MARKS = " .,;:!?'\"\u3002\u3001\u2018\u2019\u201c\u201d"
PAIRS_SHOWN = 3


def look_alikes(new: Iterable[Any], classes: Iterable[Any]) -> Iterator[str]:
    """Notes on the new labels that differ only in case, width, the marks at their ends, or a number's zeros."""
    fresh = dict.fromkeys(label for label in new if isinstance(label, str))
    firsts: dict[str, str] = {}
    pairs = []
    for label in [*(one for one in classes if isinstance(one, str) and one not in fresh), *fresh] if fresh else ():
        key = fold(label).rstrip(END_MARKS).lstrip(END_MARKS.replace(".", "")) or label  # .NET is not NET.
        if re.fullmatch(r"[-+]?[0-9]{1,20}(\.[0-9]{1,8})?", key):  # pandas writes 1.0 where a column has a gap.
            key = str(Decimal(key).normalize())
        if (first := firsts.setdefault(key, label)) != label and label in fresh:
            pairs.append((first, label))
    for first, second in pairs[:PAIRS_SHOWN]:
        yield f"Note: the labels {show(first)} and {show(second)} look alike, and are two classes"
    if len(pairs) > PAIRS_SHOWN:
        yield f"Note: more such pairs: {len(pairs) - PAIRS_SHOWN:,}"
