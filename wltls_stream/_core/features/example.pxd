# An example as hashes and values. A dict is read as items, and sealing sorts them by their hashes, so that no sum
# depends on the dict's order. The featuriser writes the entries itself.

from libc.stdint cimport int32_t, uint8_t, uint64_t

from ..base.keys cimport Key


cdef enum:
    MAX_EXAMPLE_FEATURES = 1 << 20
    IS_WORD = -1  # A record's value and a dict's feature count as words too.
    STARTS_SENTENCE = -2  # In a text of several sentences, this is the first new word of each.
    ENDS_SENTENCES = -3  # This is the last new word of the last of them.
    IS_PAIR = -4  # Punctuation counts as a pair too.


# The bytes of an example's long keys.
cdef struct KeyText:
    uint8_t* data
    size_t used
    size_t capacity


# A feature as it was read. The text can still move, so a long key holds an offset into it and not an address.
cdef struct Item:
    Key key
    double value


# A feature of a finished example. No two have the same hash.
cdef struct Entry:
    uint64_t hash
    double value
    int32_t word  # One of the codes above, or for a character n-gram the index of the first word that had it.
    bint is_id_like  # Two copies of an example may differ by it, as by a ticket number.


cdef struct Example:
    Item* items
    Py_ssize_t n_items
    KeyText text
    bint has_integer_key
    Entry* entries
    Py_ssize_t n  # The number of entries.
    Entry* unordered  # Scratch memory for sealing.
    size_t capacity  # How many items and entries fit.


cdef inline bint is_word(const Entry* entry) noexcept nogil:
    return (entry.word > IS_PAIR) & (entry.word <= IS_WORD)


cdef inline uint64_t identity(uint64_t hashed) noexcept nogil:
    """Return the bits of a hash that tell features apart. The inverted index uses the lowest for a value's sign."""
    return hashed >> 1
