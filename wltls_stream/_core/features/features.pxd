# From a string or a record to an example of hashed features, and what the columns learn from each record.

from libc.stdint cimport uint8_t, uint64_t

cimport wltls_stream._core.tuning as tuning
from ..base.context cimport Context
from ..base.keys cimport Key
from .accumulator cimport Accumulator
from .column_types cimport SchemaError
from .columns cimport Column, ColumnKind, Columns, TextRole
from .example cimport Example
from .normalize cimport NormalizedText
from .record cimport Name, Record, Text


cdef enum TextRules:  # A model keeps the rules that it was made with. The numbers are part of the file format.
    FIRST_TEXT_RULES = 1
    SECOND_TEXT_RULES  # These also read HTML, punctuation and sentences.


cdef enum FeaturiseStatus:
    FEATURISED
    DOES_NOT_FIT  # The featuriser's `schema_error` says why.
    OUT_OF_MEMORY


# Joins one column of the record to what the model knows of it.
cdef struct ColumnBinding:
    Py_ssize_t first_cell
    Py_ssize_t end_cell
    Py_ssize_t first_entry
    Py_ssize_t end_entry
    Py_ssize_t n_words  # It is 0 unless the value is read as text. An id-like value counts its words without digits.
    Column* column  # It is NULL for a new column, until that is committed.
    ColumnKind kind
    TextRole text_role
    uint64_t hash  # Of its name.
    double id_budget
    Py_ssize_t n_new_ids
    double known_id_count  # The lowest count among its id-like values that the model knows, or 0 if it knows none.
    double known_id_word_count  # That count for the words with digits inside those values.
    Key key  # This and `sample` are reserved for a new column, which takes them over when it is committed.
    double* sample
    bint gets_axes  # The dense index is about to give it axes.


# Lets the featuriser ask how often the model has had a feature, without seeing the model.
cdef struct FeatureCounts:
    double (*count_of)(const void* source, uint64_t hashed) noexcept nogil  # It returns -1 for an unknown feature.
    const void* source


# The workspace of this part.
cdef struct Featuriser:
    Record record  # The caller gives this.
    ColumnBinding* bindings  # They are in the order of their names' hashes.
    size_t bindings_capacity
    Py_ssize_t n_bindings
    Py_ssize_t n_dense  # The bindings whose columns have axes.
    bint is_first_record  # The model has no column yet.
    TextRules text_rules
    SchemaError schema_error
    NormalizedText normalized
    Accumulator accumulator


cdef bint example_reserve(Example* example, size_t n) noexcept nogil
cdef void example_seal(Example* example, const uint8_t* text) noexcept nogil
cdef void example_free(Example* example) noexcept nogil

cdef int load_characters() except -1
cdef bint normalize(NormalizedText* normalized, const Text* text) noexcept nogil
cdef bint normalize_visible(NormalizedText* normalized, const Text* text) noexcept nogil
cdef FeaturiseStatus featurise(
    Featuriser* work, const Columns* columns, FeatureCounts counts, ColumnKind string_kind, TextRules text_rules,
    bint trusts_dense_index, bint crosses_numbers, Example* example,
) noexcept nogil
cdef void featuriser_free(Featuriser* work) noexcept nogil

# The columns learn a record all or nothing: once `reserve_columns` has succeeded, they must commit.
cdef bint reserve_columns(Columns* columns, Featuriser* work) noexcept nogil
cdef void commit_columns(Columns* columns, Featuriser* work, const Context* context) noexcept nogil
cdef void drop_column(Columns* columns, size_t index) noexcept nogil
cdef void columns_free(Columns* columns) noexcept nogil


cdef inline const Name* name_of(const Featuriser* work, const ColumnBinding* binding) noexcept nogil:
    return work.record.names + work.record.cells[binding.first_cell].name


cdef inline float presence_after(const Column* column, double gap) noexcept nogil:
    """Return a column's presence if it comes again after `gap` examples. It rises if three records in five have it."""
    return min(max(0.0, column.presence - tuning.ABSENCE_PENALTY * (gap - 1)) + 1, tuning.MAX_PRESENCE)
