# Converts a Python key to a kind and canonical bytes. Keys that are equal in Python, such as 1 and 1.0, get equal ones.

cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(PyObject* text)

cdef enum:
    MAX_KEY_NESTING = 32


# Writes keys over those of the previous example, and notices whether they differ.
cdef struct KeyWriter:
    KeyText* text
    size_t previous_length  # How much of the text the previous example wrote.
    bint is_unchanged


cdef int check_key_length(size_t length) except -1:
    if length > MAX_KEY_BYTES:
        raise ValueError(f"a feature key has more than the limit of {<int>MAX_KEY_BYTES} bytes")
    return 0


cdef int write_bytes(KeyWriter* writer, const void* data, size_t length) except -1:
    cdef KeyText* text = writer.text
    check_key_length(length)
    if not grow(<void**>&text.data, &text.capacity, text.used + length):
        raise MemoryError("no memory for the example")
    if text.used + length > writer.previous_length or memcmp(text.data + text.used, data, length):
        writer.is_unchanged = False
        memcpy(text.data + text.used, data, length)
    text.used += length
    return 0


cdef bint is_instance_of(object value, str module, str type_name) except -1:
    """Test for a type without importing its module. If that has not been imported, no value can have the type."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], type_name))


cdef int write_key(KeyWriter* writer, object key, int nesting) except -1:
    """Append the key's canonical bytes to the text, and return its kind."""
    cdef int overflow
    cdef long long integer
    cdef double real
    cdef uint32_t trailer
    cdef size_t start, first = writer.text.used
    if isinstance(key, str):
        if PyUnicode_IS_COMPACT_ASCII(<PyObject*>key):
            write_bytes(writer, PyUnicode_DATA(key), PyUnicode_GET_LENGTH(key))
        else:
            write_key(writer, PyUnicode_AsEncodedString(key, "utf-8", "surrogatepass"), nesting)
        return keys.TEXT
    if isinstance(key, int):
        integer = PyLong_AsLongLongAndOverflow(key, &overflow)
        if overflow:
            write_key(writer, hex(key), nesting)
            return keys.BIG_INTEGER
        write_bytes(writer, &integer, 8)
        return keys.INTEGER
    if isinstance(key, tuple):
        if nesting == MAX_KEY_NESTING:
            raise ValueError(f"a feature key has tuples nested more than the limit of {<int>MAX_KEY_NESTING} deep")
        for part in key:  # Each part is followed by its length and kind, so that different tuples get different bytes.
            start = writer.text.used
            trailer = write_key(writer, part, nesting + 1)
            trailer |= (writer.text.used - start) << 3
            write_bytes(writer, &trailer, 4)
            check_key_length(writer.text.used - first)
        return keys.TUPLE
    if isinstance(key, bytes):
        write_bytes(writer, PyBytes_AS_STRING(key), PyBytes_GET_SIZE(key))
        return keys.BYTES
    if key is None:
        return keys.NOTHING
    if isinstance(key, Integral) or is_instance_of(key, "numpy", "bool_"):
        return write_key(writer, int(key), nesting)
    if isinstance(key, Real) and not isinstance(key, Rational):
        real = float(key)
        if real != real:
            raise ValueError("a feature key is NaN, which equals no key, not even itself")
        if real == floor(real) and fabs(real) != INFINITY:
            return write_key(writer, int(real), nesting)
        write_bytes(writer, &real, 8)
        return keys.REAL
    raise TypeError(
        f"the feature key {key!r:.80} is a {type(key).__name__};"
        " keys are str, bytes, int, float, None or tuples of these"
    )


cdef Key parse_key(KeyWriter* writer, object key) except *:
    """Convert a key. The text can still move, so a long key gets an offset into it instead of an address."""
    cdef int overflow = 1
    cdef long long integer
    if type(key) is int:
        integer = PyLong_AsLongLongAndOverflow(key, &overflow)
    if not overflow:
        return short_key(keys.INTEGER, integer, 0, 8)
    cdef size_t start = writer.text.used
    write_bytes(writer, &start, 0)  # This allocates the text even for a key that has no bytes.
    cdef int kind = write_key(writer, key, 0)
    cdef size_t length = writer.text.used - start
    return make_key(kind, <uint8_t*>start if length > MAX_SHORT_KEY else writer.text.data + start, length)


cdef Key parse_standalone_key(object key) except *:
    """Convert a key. A long one gets its own allocation, which the caller must free with `release_key`."""
    cdef KeyText text = KeyText(data=NULL, used=0, capacity=0)
    cdef KeyWriter writer = KeyWriter(text=&text, previous_length=0, is_unchanged=False)
    cdef Key parsed
    try:
        parsed = parse_key(&writer, key)
        if is_long(&parsed):
            parsed.low, text.data = <size_t>text.data, NULL
        return parsed
    finally:
        release(text.data)


cdef inline bint is_short_ascii(PyObject* key) noexcept:
    if type(<object>key) is not str or not PyUnicode_IS_COMPACT_ASCII(key):
        return False
    return 0 < PyUnicode_GET_LENGTH(<object>key) <= MAX_SHORT_KEY


cdef inline Key short_ascii_key(PyObject* key) noexcept:
    """Convert the commonest kind of key with two loads, which may start early, in the string object's header."""
    cdef const uint8_t* data = <const uint8_t*>PyUnicode_DATA(<object>key)
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(<object>key)
    cdef uint64_t first, last
    memcpy(&last, data + length - 8, 8)
    memcpy(&first, data + min(length, 8) - 8, 8)
    first >>= 64 - 8 * min(length, 8)
    return short_key(keys.TEXT, first, last >> 8 >> (120 - 8 * max(length, 8)), length)
