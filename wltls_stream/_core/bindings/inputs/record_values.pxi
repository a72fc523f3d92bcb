# Converts one Python value of a record to cells, according to its type. A missing value gets no cell.

cdef enum:
    MAX_CHARACTERS = 4_000_000  # In one example.
    MAX_VALUE_NESTING = 16

cdef object date_type = datetime.date, time_type = datetime.time, datetime_type = datetime.datetime


cdef inline bint is_ndarray(object value) noexcept:
    """Test by the type's name, so that NumPy need not be imported."""
    return strcmp(Py_TYPE(value).tp_name, "numpy.ndarray") == 0


cdef inline bint has_basic_type(object value) noexcept:
    kind = type(value)
    return kind is str or kind is float or kind is int or kind is bool or value is None or kind is date_type


cdef Date date_parts(object when) except *:
    """Split a date or a time into its parts. Midnight gets no hour, because data frames store every date so."""
    cdef Date parts = Date(weekday=0, month=0, day=0, hour=0)
    if isinstance(when, date_type):
        parts.weekday, parts.month, parts.day = when.isoweekday(), when.month, when.day
    if isinstance(when, time_type) or isinstance(when, datetime_type) and (when.hour or when.minute or when.second):
        parts.hour = when.hour + 1
    return parts


cdef object parse_iso_date(object text):
    """Return the datetime that a string spells in ISO 8601, or None."""
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(text)
    if not (10 <= length <= 40 and PyUnicode_READ_CHAR(text, 4) == "-" and PyUnicode_READ_CHAR(text, 7) == "-"):
        return None
    try:
        return datetime_type.fromisoformat(text) if length == 10 or PyUnicode_READ_CHAR(text, 10) in "T " else None
    except ValueError:
        return None


cdef int count_towards_limits(RecordParser parser, Py_ssize_t n_values, Py_ssize_t n_characters) except -1:
    parser.values_left -= n_values
    parser.characters_left -= n_characters
    if parser.values_left < 0:
        raise ValueError(f"the example has more than the limit of {<int>MAX_EXAMPLE_FEATURES:,} values")
    if parser.characters_left < 0:
        raise ValueError(f"the example has more than the limit of {<int>MAX_CHARACTERS:,} characters")
    return 0


cdef Cell* add_cell(RecordParser parser, Py_ssize_t column, ValueType value_type) except NULL:
    """Append a cell. Its padding is zeroed too, because examples are compared byte by byte."""
    cdef size_t size = (parser.n_cells + 1) * sizeof(Cell)
    if size > parser.cells_capacity and not grow(<void**>&parser.cells, &parser.cells_capacity, size):
        raise MemoryError("no memory for the example")
    cdef Cell* cell = <Cell*>memset(parser.cells + parser.n_cells, 0, sizeof(Cell))
    cell.name, cell.type = column, value_type
    parser.n_cells += 1
    return cell


cdef bint add_string(RecordParser parser, Py_ssize_t column, ValueType value_type, object text) except -1:
    """Add a string, and return False if it is blank, which counts as missing."""
    # Calling `len` first makes a string from the legacy C API ready for the macros.
    cdef Py_ssize_t length = len(text) and PyUnicode_GET_LENGTH(text)
    count_towards_limits(parser, 0, length)
    if length == 0 or PyUnicode_READ_CHAR(text, 0).isspace() and str.isspace(text):
        return False
    parser.referents.append(text)
    cdef Text* stored = &add_cell(parser, column, value_type).value.text
    stored.data, stored.length, stored.width = PyUnicode_DATA(text), length, PyUnicode_KIND(text)
    return True


cdef bint add_number(RecordParser parser, Py_ssize_t column, ValueType value_type, object value) except -1:
    """Add a number, and return False if it is NaN, which counts as missing."""
    cdef double number
    try:
        number = value
    except OverflowError:
        number = INFINITY
    if fabs(number) == INFINITY:
        raise ValueError(f"its value {number} is not finite")
    if number != number:
        return False
    add_cell(parser, column, value_type).value.number = number
    return True


cdef int add_nested(RecordParser parser, Py_ssize_t column, object value, uint64_t path, str name, int depth) except -1:
    """Add each value inside a list or a dict. `path` hashes the way to it, and `name` spells that out or is None."""
    cdef Py_ssize_t i, n_key_bytes
    cdef Key key
    if depth > MAX_VALUE_NESTING:
        raise ValueError(f"its values are nested more than the limit of {<int>MAX_VALUE_NESTING} deep")
    if not has_basic_type(value):
        value = to_basic_type(value)
    if isinstance(value, dict):
        count_towards_limits(parser, len(value), 0)
        for item_key, item in value.items():
            key = parse_standalone_key(item_key)
            hashed, n_key_bytes = key_hash(&key), key_length(&key)
            release_key(&key)
            count_towards_limits(parser, 0, n_key_bytes)
            add_nested(parser, column, item, mix(path + hashed), name and f"{name}.{item_key!s:.40}", depth + 1)
    elif isinstance(value, list):
        count_towards_limits(parser, len(value), 0)
        for i, item in enumerate(value):
            if isinstance(item, str):  # Strings in a list are like tags, which mean the same in any order.
                add_nested(parser, column, item, path, name, depth + 1)
            else:
                add_nested(parser, column, item, mix(path + i + 1), name and f"{name}.{i}", depth + 1)
    elif value is not None and (
        add_number(parser, column, INNER_NUMBER, value) if isinstance(value, (int, float))
        else add_string(parser, column, INNER_STRING, category_string(value))
    ):
        parser.cells[parser.n_cells - 1].path = path
        if parser.cell_paths is not None:
            parser.cell_paths += [name] * (parser.n_cells - len(parser.cell_paths))
    return 0


cdef const void* retain_buffer(RecordParser parser, object array, const Py_buffer* view) except? NULL:
    """Return an address at which the array's data stays alive.

    A batch's arrays are not copied. A single example's array is, and an equal array next time gets the same copy, so
    that comparing two examples' cells also compares their numbers.
    """
    cdef Py_ssize_t index = len(parser.referents)
    if parser.previous_referents is None:
        parser.referents.append(memoryview(array))
        return view.buf
    copy = parser.previous_referents[index] if index < len(parser.previous_referents) else None
    if type(copy) is not bytes or len(<bytes>copy) != view.len or memcmp(PyBytes_AS_STRING(copy), view.buf, view.len):
        copy = PyBytes_FromStringAndSize(<const char*>view.buf, view.len)
    parser.referents.append(copy)
    return PyBytes_AS_STRING(copy)


cdef bint add_buffer(RecordParser parser, Py_ssize_t column, ValueType value_type, object array) except -1:
    """Add a contiguous row of floats or doubles, and return False for any other array. An empty one is missing."""
    cdef Py_buffer view
    try:
        PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
    except ValueError:  # NumPy gives no buffer for an array of dates.
        return False
    try:
        if view.ndim != 1 or view.format[0] not in b"fd" or view.shape[0] > 1 and view.strides[0] != view.itemsize:
            return False
        if view.shape[0]:
            count_towards_limits(parser, view.shape[0], 0)
            parser.add_numbers(column, value_type, retain_buffer(parser, array, &view), view.shape[0], view.itemsize)
        return True
    finally:
        PyBuffer_Release(&view)


cdef bint add_sequence(RecordParser parser, Py_ssize_t column, object value, bint is_vector) except -1:
    """Add an array or a list of only numbers, and return False for any other value."""
    if is_ndarray(value) and add_buffer(parser, column, A_VECTOR, value):
        return True
    found = as_numbers(value)
    if found is None:
        return False
    array, looks_like_vector = found
    return add_buffer(parser, column, A_VECTOR if is_vector or looks_like_vector else A_SEQUENCE, array)


cdef int add_value(RecordParser parser, Py_ssize_t column, object value) except -1:
    cdef ColumnKind declared = parser.names[column].declared
    if not has_basic_type(value):
        if declared != NESTED and add_sequence(parser, column, value, False):
            return 0
        value = to_basic_type(value)
    if declared == CATEGORY:
        value = category_string(value)
    if declared == NESTED or isinstance(value, (list, dict)):
        name = None if parser.cell_paths is None else f"{parser.name_objects[column]!s:.80}"
        add_nested(parser, column, value, 0, name, 0)
    elif isinstance(value, str):
        if add_string(parser, column, A_STRING, value) and (when := parse_iso_date(value)) is not None:
            parser.cells[parser.n_cells - 1].date = date_parts(when)
    elif isinstance(value, (float, int)):
        add_number(parser, column, A_BOOLEAN if type(value) is bool else A_NUMBER, value)
    elif value is not None:
        add_cell(parser, column, A_DATE).date = date_parts(value)
    return 0
