# Parses the columns of raw examples into cells. A plain string or array is one that is the whole example.

# The order is that of `ColumnKind`.
KINDS = ("auto", "text", "words", "category", "number", "date", "nested", "boolean", "vector", "ignore")

cdef enum:  # These column indices are registered before any other.
    PLAIN_STRING_COLUMN = 0
    PLAIN_ARRAY_COLUMN = 1


cdef bint are_finite(const Numbers* numbers) noexcept:
    """Test the exponents' bits, which the compiler can do for many numbers at a time."""
    cdef const uint32_t* words = <const uint32_t*>numbers.data
    cdef uint32_t any_bad = 0
    cdef size_t i
    if numbers.width == 4:
        for i in range(numbers.length):
            any_bad |= (words[i] & 0x7F800000U) == 0x7F800000U
    else:
        for i in range(numbers.length):
            any_bad |= (words[2 * i + 1] & 0x7FF00000U) == 0x7FF00000U
    return any_bad == 0


@cython.final
cdef class RecordParser:
    """Takes the model's `columns` parameter."""

    def __cinit__(self, columns):
        self.declared_kinds = columns if isinstance(columns, dict) else {}
        self.referents, self.name_objects, self.column_indices = [], [], {}
        self.has_integer_names = any([type(name) is int for name in self.declared_kinds])
        self.column_index(None)
        self.column_index(())

    def __dealloc__(self):
        for i in range(self.n_names):
            release_key(&self.names[i].key)
        release(self.names)
        release(self.cells)

    cdef Py_ssize_t column_index(self, object name) except -1:
        """Return the index of a column's name, and register the name if it is new."""
        index = self.column_indices.get(name)
        if index is not None:
            return index
        cdef ColumnKind declared = AUTO
        if name in self.declared_kinds:
            declared = <ColumnKind><int>KINDS.index(self.declared_kinds[name])
        if not grow(<void**>&self.names, &self.names_capacity, (self.n_names + 1) * sizeof(Name)):
            raise MemoryError("no memory for the example")
        cdef Key key = parse_standalone_key(name)
        self.names[self.n_names] = Name(key=key, hash=key_hash(&key), declared=declared)
        self.n_names += 1
        self.name_objects.append(name)
        self.column_indices[name] = self.n_names - 1
        return self.n_names - 1

    cdef void start_example(self) noexcept:
        self.values_left, self.characters_left = MAX_EXAMPLE_FEATURES, MAX_CHARACTERS

    cdef bint add_plain_string(self, object text) except -1:
        """Add a string that is the whole example, and return False if it is blank."""
        return add_string(self, PLAIN_STRING_COLUMN, A_STRING, text)

    cdef bint add_plain_array(self, object x) except -1:
        """Add a vector that is the whole example, and return False if x is not one."""
        cdef Py_ssize_t n_before = self.n_cells
        if self.has_integer_names or not is_ndarray(x) and hasattr(x, "items"):
            return False
        try:
            if not add_sequence(self, PLAIN_ARRAY_COLUMN, x, True):
                return False
        except ValueError as error:
            raise located(error, "x") from None
        if self.n_cells == n_before:
            raise ValueError("x is an empty array")
        return True

    cdef int add_numbers(self, Py_ssize_t column, ValueType type, const void* data, Py_ssize_t n, int width) except -1:
        """Add a cell that points at n numbers of `width` bytes, which the caller keeps alive. NaN is only noted."""
        cdef Numbers* numbers = &add_cell(self, column, type).value.numbers
        numbers.data, numbers.length, numbers.width = data, n, width
        if are_finite(numbers):
            return 0
        numbers.has_nan = True
        for i in range(n):
            if fabs(number_at(numbers, i)) == INFINITY:
                raise ValueError(f"its value {number_at(numbers, i)} at place {i} is not finite")
        return 0

    cdef int add_column(self, Py_ssize_t column, object value) except -1:
        """Add one column's value to the current example. An error names the column."""
        if self.names[column].declared == IGNORE:
            return 0
        try:
            count_towards_limits(self, 1, 0)
            return add_value(self, column, value)
        except (TypeError, ValueError) as error:
            raise located(error, f"column {self.name_objects[column]!r:.80}") from None
