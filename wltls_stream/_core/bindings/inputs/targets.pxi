# Checks what comes with an example that is to be learned: its label or its tags, and its weight.

cdef double MAX_WEIGHT = 1e12
cdef str TAG_FORMS = "a set or a list of tags, or a dict from each tag to True or False"


cpdef double parse_weight(object w) except -1:
    """Return an example's weight as a float, or raise if it is not one that a model takes."""
    if type(w) is float and 0 <= <double>w <= MAX_WEIGHT:
        return w
    if not isinstance(w, (int, Real)):
        raise TypeError(f"the weight w must be a number, not {w!r:.80}")
    if not 0 <= w <= MAX_WEIGHT:
        raise ValueError(f"the weight w must be between 0 and {MAX_WEIGHT:g}, not {w!r:.80}")
    return float(w)


def _is_missing(label):
    """Return whether a label is or holds a NaN. It would equal no other label, and so make a new class each time."""
    if isinstance(label, tuple):
        return any(map(_is_missing, label))
    try:
        return not label == label
    except TypeError:  # Comparing pandas.NA gives a result that has no truth value.
        return True


cdef int check_label(object label) except -1:
    if type(label) is str or type(label) is int:
        return 0
    if label is None:
        raise ValueError("the label y is None, which stands for no prediction and cannot be a class")
    try:
        hash(label)
    except TypeError as error:
        raise TypeError(f"the label y must be hashable, and {label!r:.80} is not") from error
    if _is_missing(label):
        raise ValueError(f"the label y is {label!r:.80}, a missing value, which cannot be a class")
    return 0


cpdef check_labels(list y):
    """Raise an error, with its row, for the first label that cannot be a class."""
    for row, label in enumerate(y):
        try:
            check_label(label)
        except (TypeError, ValueError) as error:
            raise in_row(error, row) from None


cdef inline bint is_boolean(object value) except -1:
    return type(value) is bool or type(value).__name__ in ("bool", "bool_")  # Those are NumPy's names for its own.


cdef list true_keys(object indicators):
    cdef list tags = []
    for tag, value in indicators.items():
        if value is False:
            continue
        if not (is_boolean(value) or isinstance(value, Real) and value in (0, 1)):
            raise ValueError(f"y must be {TAG_FORMS}, and it has {value!r:.80} for {tag!r:.80}")
        if value:
            tags.append(tag)
    return tags


cdef list tags_as_list(object y):
    """List the tags of any other container. A pandas series whose index is not integers is a row of indicators."""
    if isinstance(y, Mapping) or hasattr(y, "items") and hasattr(y, "index") and y.index.dtype.kind not in "iu":
        return true_keys(y)
    if isinstance(y, ItemsView):
        return true_keys(dict(y))
    if isinstance(y, (str, bytes, bytearray)):
        raise TypeError(f"y must be {TAG_FORMS}, not the bare string {y!r:.80}; for one tag, write {{{y!r:.80}}}")
    if not isinstance(y, Iterable) or getattr(y, "ndim", 1) != 1:
        raise TypeError(f"y must be {TAG_FORMS}, not {y!r:.80}; an example with no tags has an empty one")
    for method in ("tolist", "to_list", "to_pylist", "as_py"):  # These would turn NumPy's dates into integers.
        if hasattr(y, method) and getattr(getattr(y, "dtype", None), "kind", "") not in ("m", "M"):
            return getattr(y, method)()
    return list(itertools.islice(y, MAX_TAGS + 1))


cpdef list parse_tags(object y):
    """Return an example's distinct tags, from any of the forms in which people give them."""
    cdef list distinct, tags = list(y) if type(y) in (set, list, frozenset, tuple) else tags_as_list(y)
    if len(tags) > MAX_TAGS:
        raise ValueError(f"y has more than {<int>MAX_TAGS:,} tags, which is the limit for one example")
    for tag in tags:
        if type(tag) is not str and type(tag) is not int:
            check_label(tag)
            if is_boolean(tag) and not hasattr(y, "items"):
                raise TypeError(f"y must be {TAG_FORMS}, and a row of True and False does not name its tags")
    if type(y) is set or len(tags) < 2:
        return tags
    distinct = list(dict.fromkeys(tags))
    if len(distinct) < len(tags) and {0, 1}.issuperset(distinct):
        raise ValueError(f"y must be {TAG_FORMS}, and a row of zeros and ones does not name its tags")
    return distinct


cdef list in_fixed_order(list tags):
    """Sort tags, because new ones get their ids and paths in turn, and a set's order differs between processes."""
    return sorted(sorted(tags, key=repr), key=str) if len(tags) > 1 else tags
