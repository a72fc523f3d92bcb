"""What to say of a value that does not fit the model's columns."""

from ..columns.kinds cimport (
    HAS_GAP, NO_MAIN_TEXT, NO_MAIN_VECTOR, ONLY_ARRAYS, SEVERAL_VECTORS, WRONG_KIND, WRONG_LENGTH,
)
from ..columns.record cimport Numbers, number_at
from ..store.space cimport MOST_VECTOR_AXES

from .cells import KINDS

cdef tuple TYPES = (
    "a string", "a number", "a boolean", "a date", "a vector", "a list of numbers", "a list or a dict",
    "a list or a dict",
)


cdef object error_for(Misfit misfit, str subject, Kind declared):
    cdef const Numbers* numbers = &misfit.cell.value.numbers
    cdef size_t place = 0
    if misfit.fault == NO_MAIN_TEXT:
        return TypeError("x is a string, but the model has learned no single column of text")
    if misfit.fault == NO_MAIN_VECTOR:
        return TypeError("x is an array, but the model has learned no single vector column; give x as a dict")
    if misfit.fault == ONLY_ARRAYS:
        return TypeError(
            "x is a record, or an array of strings or objects, but the model has learned plain arrays of numbers; "
            "give x as one"
        )
    if misfit.fault == SEVERAL_VECTORS:
        return TypeError(
            "x has several vectors, and the model cannot tell which is the plain array that it has learned; "
            "give each vector a column's name from the first example on"
        )
    if misfit.fault == WRONG_KIND:
        how = "given in `columns`" if declared else "from its first value"
        return TypeError(f"{subject} has {TYPES[misfit.cell.type]}, but its kind, {how}, is {KINDS[misfit.kind]}")
    advice = "" if declared or subject == "x" else '; if it is no vector, give it the kind "nested" in `columns`'
    if misfit.fault == WRONG_LENGTH:
        return ValueError(f"{subject} has {numbers.length} values, but its vectors have had {misfit.length}{advice}")
    if misfit.fault == HAS_GAP:
        while place + 1 < numbers.length and number_at(numbers, place) == number_at(numbers, place):
            place += 1
        return ValueError(f"{subject} has NaN at place {place}, and a vector must have every value{advice}")
    return ValueError(
        f"{subject} has {numbers.length:,} values, and the limit is {<int>MOST_VECTOR_AXES:,} for all vectors together"
    )
