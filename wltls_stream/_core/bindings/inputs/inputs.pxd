# Python values as the core takes them. Everything is checked here, so that the core can read it without the GIL.

cimport cython
from libc.stdint cimport int32_t

from ...dense.dense cimport Growth
from ...features.column_types cimport SchemaError
from ...features.example cimport Example
from ...features.record cimport Cell, Name, Record, ValueType
from ...model.model cimport Model, Workspace


# A checked batch of examples: a `FeatureMatrix` or a `RecordBatch`.
cdef class BatchSource:
    cdef readonly Py_ssize_t n_rows

    cdef bint read_row(self, Py_ssize_t row, Workspace* work) noexcept nogil
    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil
    cdef Py_ssize_t chunk_end(self, Py_ssize_t first) noexcept nogil


# Parses raw examples into cells, each of which is one value of a record. A column index is an index into `names`.
@cython.final
cdef class RecordParser:
    cdef Cell* cells  # Those of all the examples so far, one example after another.
    cdef size_t cells_capacity  # In bytes.
    cdef Py_ssize_t n_cells
    cdef list referents  # The strings and buffers that the cells point into, which this list keeps alive.
    cdef list previous_referents  # Those of the previous example while a single one is parsed, and otherwise None.
    cdef Name* names  # The first stands for a plain string, and the second for a plain array.
    cdef size_t names_capacity  # In bytes.
    cdef size_t n_names
    cdef list name_objects  # The Python object of each name.
    cdef dict column_indices  # The inverse of `name_objects`.
    cdef dict declared_kinds  # The model's `columns` parameter, or an empty dict if that is not a dict.
    cdef bint has_integer_names  # Some declared column has an integer for a name, so an array is parsed as a record.
    cdef list cell_paths  # A readable path for each nested cell, or None unless the features are to be named.
    cdef Py_ssize_t values_left  # These two are what the current example may still have before it is refused.
    cdef Py_ssize_t characters_left

    cdef Py_ssize_t column_index(self, object name) except -1
    cdef void start_example(self) noexcept
    cdef bint add_plain_string(self, object text) except -1
    cdef bint add_plain_array(self, object x) except -1
    cdef int add_numbers(self, Py_ssize_t column, ValueType type, const void* data, Py_ssize_t n, int width) except -1
    cdef int add_column(self, Py_ssize_t column, object value) except -1


# The cells of one row of a `RecordBatch`.
cdef struct RowExtent:
    Py_ssize_t first
    int n
    bint is_plain  # The row is a string or an array by itself, with no column name.


@cython.final
cdef class RecordBatch(BatchSource):
    cdef RecordParser parser
    cdef RowExtent* extents  # One for each row.
    cdef size_t extents_capacity  # In bytes.
    cdef bint is_single  # It holds the one example of a single call, so its errors name no row.

    cdef int add(self, object x) except -1
    cdef bint replace(self, object x) except -1
    cdef Record record_at(self, Py_ssize_t row) noexcept nogil
    cdef object exception_for(self, SchemaError error)


# Holds a label's class id. A slot can be looked up before the model's lock is taken and read afterwards, because
# removing a class empties its slot. An empty slot has NO_CLASS, and means the same as no slot.
@cython.final
cdef class LabelSlot:
    cdef int32_t class_id


# Maps labels to class ids and back. It is changed only under the model's lock.
@cython.final
cdef class LabelTable:
    cdef list by_id  # The label of each class id, or None for a class that was removed or merged.
    cdef dict slots  # The slot of each label.
    # For a class id, the ids of the classes that were merged into it. They are sorted, because the order in which they
    # are removed or scored changes the bits, and a file does not keep the order of the merges.
    cdef dict merged_ids
    cdef dict known_subsets  # A cache: for the `id` of an allowed set, that set and its known labels.

    cdef int32_t class_id_of(self, object label) except -2
    cdef LabelSlot find(self, object label)
    cdef LabelSlot reserve(self, object label, Py_ssize_t highest_id)
    cdef void commit(self, LabelSlot slot, int32_t class_id, object label) noexcept
    cdef int cancel(self, LabelSlot slot, object label) except -1
    cdef object remove(self, object label)
    cdef list in_use(self)


cdef void* borrow_array(list keep_alive, object array, str formats, Py_ssize_t item_size, int ndim=*) except? NULL
cdef void* zeroed_array(list keep_alive, size_t n, size_t item_size) except NULL
cdef int read_example(Example* example, object x, double max_value) except -1
cdef Growth check_schema(RecordBatch batch, const Model* model, const double* weights) except *
cdef int check_label(object label) except -1
cpdef check_labels(list y)
cpdef double parse_weight(object w) except -1
cpdef list parse_tags(object y)
cdef list in_fixed_order(list tags)
