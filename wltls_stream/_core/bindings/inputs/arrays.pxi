# Pointers to arrays that Python objects hold. A pointer is valid for as long as its `keep_alive` list lives.
# Cython's typed memoryviews would do too, but they add many thousands of lines of C to each extension that has one.


cdef void* borrow_array(list keep_alive, object array, str formats, Py_ssize_t item_size, int ndim=1) except? NULL:
    """Return the data of a contiguous array, whose type must be one of the `struct` module's codes in `formats`."""
    view = memoryview(array)
    cdef const Py_buffer* buffer = PyMemoryView_GET_BUFFER(view)
    if buffer.ndim != ndim or buffer.itemsize != item_size or view.format.lstrip("@=<") not in formats:
        raise ValueError(f"an array must have {ndim} dimensions and {item_size}-byte items of a type in {formats!r}")
    if not view.c_contiguous:
        raise ValueError("an array is not contiguous")
    keep_alive.append(view)
    return buffer.buf


cdef void* zeroed_array(list keep_alive, size_t n, size_t item_size) except NULL:
    cdef bytearray array = bytearray(n * item_size)
    keep_alive.append(array)
    return <char*>array
