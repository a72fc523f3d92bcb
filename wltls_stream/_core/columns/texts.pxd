# The features of folded text.

from libc.stdint cimport uint32_t

from .tally cimport Tally


cdef enum Detail:
    WORDS_WITHOUT_DIGITS
    WORDS_ALONE
    EVERYTHING

cdef struct Span:  # Of the folded text, with its spaces before and after.
    const uint32_t* text
    Py_ssize_t start
    Py_ssize_t end

cdef Py_ssize_t count_text(Tally* tally, Span span, Detail detail) noexcept nogil
cdef bint has_serial(Span span) noexcept nogil
cdef bint is_code(Span span) noexcept nogil
