"""An example's tags, from the forms that people give them in."""

from ..state.tagging cimport MOST_TAGS
from .labels cimport check_label

import itertools
import numbers
from collections.abc import ItemsView, Iterable, Mapping

cdef str FORMS = "a set or a list of tags, or a dict from each tag to True or False"


cdef inline bint is_truth_value(object value) except -1:
    return type(value) is bool or type(value).__name__ in ("bool", "bool_")  # NumPy's too.


cdef list true_keys(object y):
    cdef list tags = []
    for tag, value in y.items():
        if value is False:
            continue
        if not (is_truth_value(value) or isinstance(value, numbers.Real) and value in (0, 1)):
            raise ValueError(f"y must be {FORMS}, and it has {value!r:.80} for {tag!r:.80}")
        if value:
            tags.append(tag)
    return tags


cdef list listed(object y):
    """A pandas series with named places is a row of indicators."""
    if isinstance(y, Mapping) or hasattr(y, "items") and hasattr(y, "index") and y.index.dtype.kind not in "iu":
        return true_keys(y)
    if isinstance(y, ItemsView):
        return true_keys(dict(y))
    if isinstance(y, (str, bytes, bytearray)):
        raise TypeError(f"y must be {FORMS}, not the bare string {y!r:.80}; for one tag, write {{{y!r:.80}}}")
    if not isinstance(y, Iterable) or getattr(y, "ndim", 1) != 1:
        raise TypeError(f"y must be {FORMS}, not {y!r:.80}; an example with no tags has an empty one")
    for method in ("tolist", "to_list", "to_pylist", "as_py"):
        if hasattr(y, method) and getattr(getattr(y, "dtype", None), "kind", "") not in ("m", "M"):
            return getattr(y, method)()
    return list(itertools.islice(y, MOST_TAGS + 1))


cpdef list tags_of(object y):
    """Return each tag once."""
    cdef list distinct, tags = list(y) if type(y) in (set, list, frozenset, tuple) else listed(y)
    if len(tags) > MOST_TAGS:
        raise ValueError(f"y has more than {<int>MOST_TAGS:,} tags, which is the limit for one example")
    for tag in tags:
        if type(tag) is not str and type(tag) is not int:
            check_label(tag)
            if is_truth_value(tag) and not hasattr(y, "items"):
                raise TypeError(f"y must be {FORMS}, and a row of True and False does not name its tags")
    if type(y) is set or len(tags) < 2:
        return tags
    distinct = list(dict.fromkeys(tags))
    if len(distinct) < len(tags) and {0, 1}.issuperset(distinct):
        raise ValueError(f"y must be {FORMS}, and a row of zeros and ones does not name its tags")
    return distinct


cdef list in_fixed_order(list tags):
    """New tags get their numbers and paths in turn, and a set's own order differs between processes."""
    return sorted(sorted(tags, key=repr), key=str) if len(tags) > 1 else tags
