# Collects the features of one column. Each occurrence adds to a feature's mass, and its value in the example is the
# square root of its mass. That damps repeats, and makes the column's total mass its squared length.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..base.keys cimport HASHED, HASHED_KEY_BYTES, Key, key_hash, short_key
from ..base.maths cimport mix
from .example cimport Example


cdef enum FeatureType:  # It is part of a feature's hash, so saved models depend on these numbers.
    WORD = 1
    PAIR  # Two adjacent words.
    NGRAM  # Four adjacent characters of a word.
    WHOLE_VALUE  # A string taken as a category.
    DISTANCE  # A number's distance from its column's median.
    BIN  # An interval that holds a number.
    WEEKDAY
    MONTH
    DAY
    HOUR
    BOOLEAN_VALUE
    NESTED_NUMBER  # A number inside a list or a dict.
    CROSS  # An interval that holds a number, with the string of the cell that is its origin's `start`.
    ID_LIKE = 16  # This flag is added to the type of a feature by which duplicates may differ, such as a ticket number.

# Where in the record a feature came from, so that an explanation can name it.
cdef struct Origin:
    uint8_t type  # A FeatureType, without the flag.
    Py_ssize_t cell
    Py_ssize_t start  # An index into the normalized text, or into a sequence of numbers.
    Py_ssize_t end  # An n-gram may start one character before its word, or end one after it.
    Py_ssize_t first_end  # The end of a pair's first word, or of an n-gram's word.
    Py_ssize_t last_start  # The start of a pair's second word, or of an n-gram's word.
    double low  # A bin's lower end, or the value of a boolean or of a date's part.
    double high  # A bin's upper end.

cdef struct Accumulator:
    Example* example  # The features are appended to its entries.
    Py_ssize_t first_entry  # The entries from this one on belong to the current column.
    uint64_t column_seed  # It gives the same word different hashes in different columns.
    double mass  # The total of the current column.
    uint32_t* slots  # A hash table of the entries. A slot has an entry's index plus one, or 0 if it is empty.
    size_t slots_capacity
    size_t n_slots
    uint64_t slot_seed
    Py_ssize_t max_entries  # So many fit before anything must grow.
    bint has_failed  # An allocation has failed. This is checked once, after the last column.
    bint keeps_origins  # The caller sets this to have `origins` filled.
    Origin origin  # The origin of the feature that is being added.
    Origin* origins  # There is one for each entry.
    size_t origins_capacity


cdef inline uint64_t feature_hash(const Accumulator* accumulator, int feature_type, uint64_t hashed) noexcept nogil:
    """Return the hash under which the model knows a feature of the current column."""
    cdef uint64_t bits = mix(hashed ^ accumulator.column_seed) + feature_type % ID_LIKE
    cdef Key plain = short_key(HASHED, bits, 0, HASHED_KEY_BYTES)
    cdef Key id_like = short_key(HASHED, bits, 0, HASHED_KEY_BYTES + 1)
    return key_hash(&id_like) if feature_type & ID_LIKE else key_hash(&plain)
