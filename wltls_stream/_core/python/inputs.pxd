# Python keys and dicts to examples.

from ..store.example cimport Example, KeyText
from ..store.keys cimport Key


cdef struct Reader:
    KeyText* text
    size_t old_text  # How much of the text the previous example wrote.
    bint unchanged  # So far, this example is the previous one.

cdef Key read_key(Reader* reader, object key) except *
cdef Key owned_key(object key) except *
cdef double read_value(object key, object value, double largest) except? -1
cdef int read_example(Example* example, object x, double largest) except -1
