"""Labels that were probably meant as one."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from .._recipe import fold, quote

END_MARKS = " .,;:!?'\"\u3002\u3001\u2018\u2019\u201c\u201d"
PAIRS_SHOWN = 3


def similar_label_notes(new: Iterable[Any], classes: Iterable[Any]) -> Iterator[str]:
    """Yield notes on new labels that differ from another only in case, width, end punctuation or a number's zeros."""
    new_labels = dict.fromkeys(label for label in new if isinstance(label, str))
    first_by_key: dict[str, str] = {}
    pairs = []
    old_labels = [old for old in classes if isinstance(old, str) and old not in new_labels] if new_labels else []
    for label in [*old_labels, *new_labels]:
        key = fold(label).rstrip(END_MARKS).lstrip(END_MARKS.replace(".", "")) or label  # .NET differs from NET.
        if re.fullmatch(r"[-+]?[0-9]{1,20}(\.[0-9]{1,8})?", key):  # pandas writes 1.0 where a column has a gap.
            key = str(Decimal(key).normalize())
        if (first := first_by_key.setdefault(key, label)) != label and label in new_labels:
            pairs.append((first, label))
    for first, second in pairs[:PAIRS_SHOWN]:
        yield f"Note: the labels {quote(first)} and {quote(second)} look alike, and are two classes"
    if len(pairs) > PAIRS_SHOWN:
        yield f"Note: more such pairs: {len(pairs) - PAIRS_SHOWN:,}"
