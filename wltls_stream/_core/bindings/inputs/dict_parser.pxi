# Converts a dict of features to an example.

cdef object READER_RECORD = ReaderRecord  # Comparing with this needs no lookup of a name.


cdef inline double quick_value(PyObject* value) noexcept:
    """Return the value of a float or a small int without running Python code, and infinity for anything else."""
    cdef int overflow
    cdef long long integer
    if type(<object>value) is float:
        return PyFloat_AS_DOUBLE(<object>value)
    if isinstance(<object>value, int):
        integer = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
        return INFINITY if overflow else <double>integer
    return PyFloat_AS_DOUBLE(<object>value) if isinstance(<object>value, float) else INFINITY


cdef double checked_value(object key, object value, double max_value) except? -1:
    """Convert a number of any type, or raise an error that names the feature."""
    is_real = isinstance(value, Real) and not is_instance_of(value, "numpy", "timedelta64")
    if not (is_real or is_instance_of(value, "numpy", "bool_") or is_instance_of(value, "decimal", "Decimal")):
        advice = ""
        if isinstance(value, (str, bytes)):
            advice = '; make the model with columns="auto", or encode it first, as with preprocessing.OneHotEncoder'
        raise TypeError(f"the feature {key!r:.80} has the value {value!r:.80}, which is not a number{advice}")
    cdef double number
    try:
        number = float(value)
    except OverflowError:
        number = INFINITY
    if not fabs(number) < INFINITY:
        raise ValueError(f"the feature {key!r:.80} has the value {number}, which is not finite")
    if fabs(number) > max_value:
        raise ValueError(
            f"the feature {key!r:.80} has the value {number};"
            f" the paper's recipe does not scale, and takes up to {max_value}"
        )
    return number


cdef int read_example(Example* example, object x, double max_value) except -1:
    """Read a dict into the example's items, and return whether they are exactly the items that it had before."""
    if type(x) is READER_RECORD:
        raise TypeError(
            'x holds the cells of a row, as a Reader no longer makes features; make the model with columns="auto".'
            " An older model needs Reader(..., recipe=its_recipe), and raw=True passes numbers on unscaled"
        )
    if not PyDict_Check(x):
        if not hasattr(x, "items"):
            advice = '; for raw text, make the model with columns="auto"' if isinstance(x, str) else ""
            raise TypeError(f"x must be a dict of features, not a {type(x).__name__}{advice}")
        x = dict(x.items())
    cdef Py_ssize_t size = PyDict_Size(x), previous_n = example.n_items, n = 0, position = 0
    if size > MAX_EXAMPLE_FEATURES:
        raise ValueError(f"x has {size} features, more than the limit of {<int>MAX_EXAMPLE_FEATURES}")
    if not example_reserve(example, size):
        raise MemoryError("no memory for the example")
    cdef KeyWriter writer = KeyWriter(text=&example.text, previous_length=example.text.used, is_unchanged=True)
    cdef PyObject* key
    cdef PyObject* value
    cdef Item item
    cdef Item* items = example.items
    cdef uint64_t differences = 0
    example.n_items = example.text.used = 0
    while PyDict_Next(x, &position, &key, &value):
        item.value = quick_value(value)
        if fabs(item.value) <= max_value and is_short_ascii(key):
            item.key = short_ascii_key(key)
        else:
            # Converting these can run Python code that removes them from the dict, so they need references.
            key_object, value_object = <object>key, <object>value
            if not fabs(item.value) <= max_value:
                item.value = checked_value(key_object, value_object, max_value)
            item.key = parse_key(&writer, key_object)
        if n == size:
            raise RuntimeError("x changed size while it was being read")
        if item.value != 0:
            if n < previous_n:
                differences |= (items[n].key.low ^ item.key.low) | (items[n].key.high ^ item.key.high)
                differences |= items[n].value != item.value
            items[n] = item
            n += 1
    example.n_items = n
    return writer.is_unchanged and differences == 0 and n == previous_n


def parse_feature_value(key, value):
    """Return a feature's value as a finite float, or raise the error that a model would."""
    return checked_value(key, value, INFINITY)


def check_example(x, double max_value):
    """Raise the error that a model would for this dict of features, if any."""
    cdef Example example
    memset(&example, 0, sizeof(Example))
    try:
        read_example(&example, x, max_value)
    finally:
        example_free(&example)
