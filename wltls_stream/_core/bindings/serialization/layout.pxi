# Says where in the model each stored array's numbers live. Writing and reading both follow it.
#
# Structs are stored by field: each field has an array, in which every struct of that type has its values in turn.

cdef enum:
    MAX_ARRAYS = 192
    MAX_FIELDS = 80


# A position in one stored array's bytes.
cdef struct Cursor:
    char* data  # When reading, it is the current piece. It is NULL while an export only measures the size.
    size_t at
    size_t size  # The size of the current piece, when reading.
    int index  # The index of the array's name in `Layout.names`.


cdef struct Field:
    Cursor* array
    size_t offset  # In its struct.
    size_t size


# The stored fields of one type of struct.
cdef struct Fields:
    Field fields[MAX_FIELDS]
    int n


cdef struct KeyArrays:
    Cursor* kinds
    Cursor* lengths
    Cursor* data


ctypedef fused Number:
    uint8_t
    uint16_t
    int32_t
    uint32_t
    uint64_t
    float
    double


@cython.internal
@cython.final
cdef class Layout:
    """Takes the schema's NumPy type for each array's name, and checks that the core has exactly those arrays."""

    cdef dict unbound_types
    cdef list names
    cdef Cursor arrays[MAX_ARRAYS]

    # The struct whose fields are being bound, and the address of an instance from which to measure their offsets.
    cdef Fields* current_fields
    cdef char* current_instance

    cdef Fields model, class_record, sigmoid_head, tag_results, tag_bias, sigmoid_ranker, held_out, held_out_feature
    cdef Fields column, dense_index, softmax_ranker, axis, prototype, exemplar, row, block

    # These arrays are not fields of a struct, and are written and read one by one.
    cdef KeyArrays column_keys
    cdef Cursor* n_slices
    cdef Cursor* fingerprints
    cdef Cursor* column_samples
    cdef Cursor* prototype_weights
    cdef Cursor* prototype_biases
    cdef Cursor* prototype_means
    cdef Cursor* prototype_links
    cdef Cursor* exemplar_bytes
    cdef Cursor* exemplar_rivals
    cdef Cursor* weight_edges
    cdef Cursor* weight_means
    cdef Cursor* weight_variances
    cdef Cursor* term_hashes
    cdef Cursor* term_has_blocks
    cdef Cursor* term_sizes
    cdef Cursor* block_dense_slots
    cdef Cursor* posting_classes
    cdef Cursor* posting_values

    def __cinit__(self, dict types):
        self.unbound_types, self.names = types.copy(), []
        bind_model(self)
        bind_classes(self)
        bind_tagger(self)
        bind_stream(self)
        bind_columns(self)
        bind_dense_index(self)
        bind_prototypes(self)
        bind_rows(self)
        bind_terms(self)
        if self.unbound_types:
            raise SystemError(f"the core has no place for {', '.join(self.unbound_types)}")


cdef Cursor* add_array(Layout layout, str name, str kind, size_t item_size) except NULL:
    """Register an array of signed ("i"), unsigned ("u") or floating ("f") numbers, as the schema must have it."""
    if layout.unbound_types.pop(name) != f"<{kind}{item_size}" or len(layout.names) == MAX_ARRAYS:
        raise SystemError(f"the core and the schema disagree on {name}")
    cdef Cursor* array = &layout.arrays[len(layout.names)]
    array.index = len(layout.names)
    layout.names.append(name)
    return array


cdef KeyArrays add_key_arrays(Layout layout, str prefix) except *:
    cdef KeyArrays keys
    keys.kinds = add_array(layout, f"{prefix}_kinds", "u", 1)
    keys.lengths = add_array(layout, f"{prefix}_lengths", "u", 4)
    keys.data = add_array(layout, f"{prefix}_bytes", "u", 1)
    return keys


cdef void start_struct(Layout layout, Fields* fields, void* instance) noexcept:
    """Make the following `bind` calls describe this type of struct. The instance itself is never read."""
    layout.current_fields, layout.current_instance = fields, <char*>instance


cdef int bind_many(Layout layout, str name, Number* first, size_t n) except -1:
    """Store n adjacent numbers of the current struct in the array of that name."""
    cdef Fields* fields = layout.current_fields
    if fields.n == MAX_FIELDS:
        raise SystemError(f"there is no room for {name}")
    kind = "f" if Number is float or Number is double else "i" if Number is int32_t else "u"
    cdef Cursor* array = add_array(layout, name, kind, sizeof(Number))
    fields.fields[fields.n] = Field(array=array, offset=<char*>first - layout.current_instance, size=n * sizeof(Number))
    fields.n += 1
    return 0


cdef int bind(Layout layout, str name, Number* field) except -1:
    return bind_many(layout, name, field, 1)
