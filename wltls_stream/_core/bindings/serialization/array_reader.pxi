# Reads stored arrays that come in pieces, so that a whole file is never in memory beside its model.


cdef int refuse(str subject) except -1:
    raise ValueError(f"{subject} is impossible")


cdef inline int require(bint condition, str subject) except -1:
    """Refuse stored data that no model could have written. Raising elsewhere lets the compiler inline this."""
    return 0 if condition else refuse(subject)


cdef inline int require_memory(bint is_allocated) except -1:
    if not is_allocated:
        raise MemoryError("no memory for the model")
    return 0


@cython.internal
@cython.final
cdef class ArrayReader:
    """Takes the schema's types, and for each array's name a function that returns its bytes in pieces."""

    cdef Layout layout
    cdef object arrays
    cdef list pieces  # For each array, an iterator over its remaining pieces.
    cdef list current_pieces  # For each array, a list that keeps the piece under its cursor alive.

    # This is scratch memory for restoring keys and rows.
    cdef bytearray key_buffer
    cdef uint32_t* last_row_of_edge  # The latest row that had a weight on each edge, counting from 1.
    cdef uint32_t n_rows_read
    cdef uint32_t* last_term_of_class  # Likewise for postings. A removed class has the highest number of all.
    cdef int32_t* class_ids  # These two have room for one term's postings.
    cdef uint32_t* values

    def __cinit__(self, dict types, arrays):
        self.layout, self.arrays, self.key_buffer = Layout(types), arrays, bytearray()
        self.pieces = [iter(arrays[name]()) for name in self.layout.names]
        self.current_pieces = [None] * len(self.pieces)

    cdef size_t count_words(self, str name) except? 0:
        """Return the size of a whole array, in units of eight bytes."""
        return sum(map(len, self.arrays[name]())) // 8

    cdef bint has_more(self, Cursor* array) except -1:
        """Return whether the array has unread bytes, and move on to its next piece if the current one has none."""
        cdef list keep_alive
        while array.at == array.size:
            keep_alive = self.current_pieces[array.index] = []
            piece = next(self.pieces[array.index], None)
            if piece is None:
                return False
            array.data = <char*>borrow_array(keep_alive, piece, "B", 1)
            array.at, array.size = 0, len(piece)
        return True

    cdef int read_across_pieces(self, Cursor* array, void* target, size_t size) except -1:
        while size:
            if not self.has_more(array):
                raise ValueError(f"{self.layout.names[array.index]} is too short")
            part = min(size, array.size - array.at)
            memcpy(target, array.data + array.at, part)
            target, size = <char*>target + part, size - part
            array.at += part
        return 0

    cdef inline int read(self, Cursor* array, void* target, size_t size) except -1:
        if size == 0 or size > array.size - array.at:
            return self.read_across_pieces(array, target, size)
        memcpy(target, array.data + array.at, size)
        array.at += size
        return 0

    cdef inline int read_fields(self, const Fields* fields, void* target) except -1:
        for i in range(fields.n):
            self.read(fields.fields[i].array, <char*>target + fields.fields[i].offset, fields.fields[i].size)
        return 0
