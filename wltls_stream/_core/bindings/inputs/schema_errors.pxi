# The messages for values that do not fit the model's columns.

# The order is that of `ValueType`.
cdef tuple VALUE_TYPE_NAMES = (
    "a string", "a number", "a boolean", "a date", "a vector", "a list of numbers", "a list or a dict",
    "a list or a dict",
)


cdef object schema_exception(SchemaError error, str subject, bint is_declared):
    """Return the exception for an error. `subject` names the column, and `is_declared` says if `columns` does."""
    cdef const Numbers* numbers = &error.cell.value.numbers
    cdef size_t index = 0
    if error.fault == column_types.NO_MAIN_TEXT:
        return TypeError("x is a string, but the model has learned no single column of text")
    if error.fault == column_types.NO_MAIN_VECTOR:
        return TypeError("x is an array, but the model has learned no single vector column; give x as a dict")
    if error.fault == column_types.ONLY_ARRAYS:
        return TypeError(
            "x is a record, or an array of strings or objects, but the model has learned plain arrays of numbers; "
            "give x as one"
        )
    if error.fault == column_types.SEVERAL_VECTORS:
        return TypeError(
            "x has several vectors, and the model cannot tell which is the plain array that it has learned; "
            "give each vector a column's name from the first example on"
        )
    if error.fault == column_types.WRONG_KIND:
        how = "given in `columns`" if is_declared else "from its first value"
        found = VALUE_TYPE_NAMES[error.cell.type]
        return TypeError(f"{subject} has {found}, but its kind, {how}, is {KINDS[error.kind]}")
    advice = "" if is_declared or subject == "x" else '; if it is no vector, give it the kind "nested" in `columns`'
    if error.fault == column_types.WRONG_LENGTH:
        return ValueError(f"{subject} has {numbers.length} values, but its vectors have had {error.length}{advice}")
    if error.fault == column_types.HAS_NAN:
        while index + 1 < numbers.length and number_at(numbers, index) == number_at(numbers, index):
            index += 1
        return ValueError(f"{subject} has NaN at place {index}, and a vector must have every value{advice}")
    return ValueError(
        f"{subject} has {numbers.length:,} values, and the limit is {<int>MAX_VECTOR_AXES:,} for all vectors together"
    )
