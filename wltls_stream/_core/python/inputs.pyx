from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.dict cimport PyDict_Check, PyDict_Next, PyDict_Size
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from ..base.memory cimport grow, release
from ..store.example cimport MAX_EXAMPLE_FEATURES, Item, example_free, example_reserve
from ..store.keys cimport (
    BIG_INTEGER, BYTES, INTEGER, MAX_KEY_BYTES, MAX_SHORT_KEY, NOTHING, REAL, TEXT, TUPLE, is_long, make_key,
    short_key,
)

import numbers
import sys


cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject* value)
    bint PyFloat_CheckExact(PyObject* value)
    bint PyUnicode_IS_COMPACT_ASCII(PyObject* text)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    void* PyUnicode_DATA(PyObject* text)
    object PyUnicode_AsEncodedString(object text, const char* encoding, const char* errors)

cdef enum:
    MAX_NESTING = 32


cdef int write_text(Reader* reader, const void* data, size_t length) except -1:
    cdef KeyText* text = reader.text
    if length > MAX_KEY_BYTES:
        raise ValueError(f"a feature key has more than the limit of {<int>MAX_KEY_BYTES} bytes")
    if not grow(<void**>&text.data, &text.capacity, text.used + length):
        raise MemoryError("no memory for the example")
    if text.used + length > reader.old_text or memcmp(text.data + text.used, data, length):
        reader.unchanged = False
        memcpy(text.data + text.used, data, length)
    text.used += length
    return 0


cdef inline bint is_numpy(object value, str kind):
    return "numpy" in sys.modules and isinstance(value, getattr(sys.modules["numpy"], kind))


cdef int write_key(Reader* reader, object key, int nesting) except -1:
    """Append the key's canonical bytes to the text, and return its kind. Keys that are equal get equal bytes."""
    cdef int overflow
    cdef long long integer
    cdef double real
    cdef uint32_t ending[1]
    cdef size_t start, first = reader.text.used
    if isinstance(key, str):
        if PyUnicode_IS_COMPACT_ASCII(<PyObject*>key):
            write_text(reader, PyUnicode_DATA(<PyObject*>key), PyUnicode_GET_LENGTH(<PyObject*>key))
        else:
            write_key(reader, PyUnicode_AsEncodedString(key, "utf-8", "surrogatepass"), nesting)
        return TEXT
    if isinstance(key, int):
        integer = PyLong_AsLongLongAndOverflow(key, &overflow)
        if overflow:
            write_key(reader, hex(key), nesting)
            return BIG_INTEGER
        write_text(reader, &integer, 8)
        return INTEGER
    if isinstance(key, tuple):
        if nesting == MAX_NESTING:
            raise ValueError(f"a feature key has tuples nested more than the limit of {<int>MAX_NESTING} deep")
        for part in key:  # Each part is followed by its length and kind.
            start = reader.text.used
            ending[0] = write_key(reader, part, nesting + 1)
            ending[0] |= (reader.text.used - start) << 3
            write_text(reader, ending, 4)
            if reader.text.used - first > MAX_KEY_BYTES:
                raise ValueError(f"a feature key has more than the limit of {<int>MAX_KEY_BYTES} bytes")
        return TUPLE
    if isinstance(key, bytes):
        write_text(reader, PyBytes_AS_STRING(key), PyBytes_GET_SIZE(key))
        return BYTES
    if key is None:
        return NOTHING
    if isinstance(key, numbers.Integral) or is_numpy(key, "bool_"):
        return write_key(reader, int(key), nesting)
    if isinstance(key, numbers.Real) and not isinstance(key, numbers.Rational):
        real = float(key)
        if real != real:
            raise ValueError("a feature key is NaN, which equals no key, not even itself")
        if real == floor(real) and fabs(real) != INFINITY:
            return write_key(reader, int(real), nesting)
        write_text(reader, &real, 8)
        return REAL
    raise TypeError(
        f"the feature key {key!r:.80} is a {type(key).__name__};"
        " keys are str, bytes, int, float, None or tuples of these"
    )


cdef Key read_key(Reader* reader, object key) except *:
    """A long key's address is its offset in the text."""
    cdef int overflow = 1
    cdef long long integer
    if type(key) is int:
        integer = PyLong_AsLongLongAndOverflow(key, &overflow)
    if not overflow:
        return short_key(INTEGER, integer, 0, 8)
    cdef size_t start = reader.text.used
    write_text(reader, &start, 0)
    cdef int kind = write_key(reader, key, 0)
    cdef size_t length = reader.text.used - start
    return make_key(kind, <uint8_t*>start if length > MAX_SHORT_KEY else reader.text.data + start, length)


cdef Key owned_key(object key) except *:
    """A long one has bytes of its own, for `release_key` to free."""
    cdef KeyText text = KeyText(data=NULL, used=0, capacity=0)
    cdef Reader reader = Reader(text=&text, old_text=0, unchanged=False)
    cdef Key made
    try:
        made = read_key(&reader, key)
        if is_long(&made):
            made.low, text.data = <size_t>text.data, NULL
        return made
    finally:
        release(text.data)


cdef inline Key short_ascii_key(const uint8_t* data, Py_ssize_t length) noexcept:
    """The string's header lies before its characters, so it is safe to load the words that end where they end."""
    cdef uint64_t first, last
    memcpy(&last, data + length - 8, 8)
    memcpy(&first, data + min(length, 8) - 8, 8)
    first >>= 64 - 8 * min(length, 8)
    return short_key(TEXT, first, last >> 8 >> (120 - 8 * max(length, 8)), length)


cdef inline double plain_value(PyObject* value) noexcept:
    """The value of a float or a small int; else infinity."""
    cdef int overflow
    cdef long long integer
    if PyFloat_CheckExact(value):
        return PyFloat_AS_DOUBLE(<object>value)
    if isinstance(<object>value, int):
        integer = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
        return INFINITY if overflow else <double>integer
    return PyFloat_AS_DOUBLE(<object>value) if isinstance(<object>value, float) else INFINITY


cdef double read_value(object key, object value, double largest) except? -1:
    is_real = isinstance(value, numbers.Real) and not is_numpy(value, "timedelta64")
    if not (is_real or is_numpy(value, "bool_") or is_decimal(value)):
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
    if fabs(number) > largest:
        raise ValueError(
            f"the feature {key!r:.80} has the value {number};"
            f" the paper's recipe does not scale, and takes up to {largest}"
        )
    return number


cdef inline bint is_decimal(object value):
    return "decimal" in sys.modules and isinstance(value, sys.modules["decimal"].Decimal)


cdef int read_example(Example* example, object x, double largest) except -1:
    """Read a dict into the example's items, and return whether they are just what they were before."""
    if not PyDict_Check(x):
        if not hasattr(x, "items"):
            advice = '; for raw text, make the model with columns="auto"' if isinstance(x, str) else ""
            raise TypeError(f"x must be a dict of features, not a {type(x).__name__}{advice}")
        x = dict(x.items())
    cdef Py_ssize_t size = PyDict_Size(x), old_n = example.n_items, n = 0, position = 0
    if size > MAX_EXAMPLE_FEATURES:
        raise ValueError(f"x has {size} features, more than the limit of {<int>MAX_EXAMPLE_FEATURES}")
    if not example_reserve(example, size):
        raise MemoryError("no memory for the example")
    cdef Reader reader = Reader(text=&example.text, old_text=example.text.used, unchanged=True)
    cdef PyObject* key
    cdef PyObject* value
    cdef Item item
    cdef Item* items = example.items
    cdef uint64_t differences = 0
    example.n_items = example.text.used = 0
    while PyDict_Next(x, &position, &key, &value):
        item.value = plain_value(value)
        if (
            fabs(item.value) <= largest and PyUnicode_CheckExact(key) and PyUnicode_IS_COMPACT_ASCII(key)
            and 0 < PyUnicode_GET_LENGTH(key) <= MAX_SHORT_KEY
        ):
            item.key = short_ascii_key(<uint8_t*>PyUnicode_DATA(key), PyUnicode_GET_LENGTH(key))
        else:
            held_key, held_value = <object>key, <object>value  # Their own methods could take them out of the dict.
            if not fabs(item.value) <= largest:
                item.value = read_value(held_key, held_value, largest)
            item.key = read_key(&reader, held_key)
        if n == size:
            raise RuntimeError("x changed size while it was being read")
        if item.value != 0:
            if n < old_n:
                differences |= (items[n].key.low ^ item.key.low) | (items[n].key.high ^ item.key.high)
                differences |= items[n].value != item.value
            items[n] = item
            n += 1
    example.n_items = n
    return reader.unchanged and differences == 0 and n == old_n


def number_of(key, value):
    return read_value(key, value, INFINITY)


def check_example(x, double largest):
    cdef Example example
    memset(&example, 0, sizeof(Example))
    try:
        read_example(&example, x, largest)
    finally:
        example_free(&example)
