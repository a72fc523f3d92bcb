# An example as hashes and values. A dict is read as items, and sealing sorts them by their hashes, so that no sum
# depends on the dict's order. The featuriser writes the entries itself.

from libc.stdint cimport int32_t, uint8_t, uint64_t

from ..base.keys cimport Key


cdef enum:
    MAX_EXAMPLE_FEATURES = 1 << 20
    IS_WORD = -1  # A record's value and a dict's feature count as words too.
    IS_PAIR = -5  # Punctuation counts as a pair too.
    # In a text of several sentences, these flags are subtracted from the codes above, so an n-gram has none. A feature
    # that the text repeats has one entry, in the first sentence that had it.
    STARTS_SENTENCE = 1  # This is a sentence's first word that is new to the text.
    ENDS_TEXT = 2  # This is the last word or pair that is new to the text. Only n-grams of the text follow it.
    MIN_WORD_CODE = -8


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
    int32_t word  # A code from above with its flags, or for an n-gram the index of the first word that had it.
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


cdef inline bint has_flag(const Entry* entry, int32_t flag) noexcept nogil:
    return (entry.word < 0) & (~entry.word & flag != 0)


cdef inline uint64_t identity(uint64_t hashed) noexcept nogil:
    """Return the bits of a hash that tell features apart. The inverted index uses the lowest for a value's sign."""
    return hashed >> 1
