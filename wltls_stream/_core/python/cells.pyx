"""Python values to the cells of records."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.object cimport Py_TYPE
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ_CHAR
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memset, strcmp

from ..base.maths cimport mix
from ..base.memory cimport grow, release
from ..columns.record cimport (
    A_BOOLEAN, A_DATE, A_NUMBER, A_SEQUENCE, A_STRING, A_VECTOR, INNER_NUMBER, INNER_STRING, Date, Numbers, Text,
    number_at,
)
from ..store.columns cimport AUTO, CATEGORY, IGNORE, NESTED, Kind
from ..store.example cimport MAX_EXAMPLE_FEATURES
from ..store.keys cimport Key, key_hash, key_length
from ..store.table cimport release_key
from .inputs cimport owned_key

import datetime

from .errors import located
from .values import as_numbers, spelled, usual

KINDS = ("auto", "text", "words", "category", "number", "date", "nested", "boolean", "vector", "ignore")

cdef enum:
    MOST_CHARACTERS = 4_000_000
    DEEPEST = 16

cdef object a_date = datetime.date, a_time = datetime.time, a_moment = datetime.datetime


cdef inline bint is_array(object value) noexcept:
    """By name, so that importing the package does not import NumPy."""
    return strcmp(Py_TYPE(value).tp_name, "numpy.ndarray") == 0


cdef Date parts_of(object when) except *:
    """Midnight has no hour, because frames make it of every date."""
    cdef Date parts = Date(weekday=0, month=0, day=0, hour=0)
    if isinstance(when, a_date):
        parts.weekday, parts.month, parts.day = when.isoweekday(), when.month, when.day
    if isinstance(when, a_time) or isinstance(when, a_moment) and (when.hour or when.minute or when.second):
        parts.hour = when.hour + 1
    return parts


cdef object moment_in(object text):
    """The date that a string spells in ISO 8601, or None."""
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(text)
    if not (10 <= length <= 40 and PyUnicode_READ_CHAR(text, 4) == "-" and PyUnicode_READ_CHAR(text, 7) == "-"):
        return None
    try:
        return a_moment.fromisoformat(text) if length == 10 or PyUnicode_READ_CHAR(text, 10) in "T " else None
    except ValueError:
        return None


cdef inline bint is_usual(object value) noexcept:
    kind = type(value)
    return kind is str or kind is float or kind is int or kind is bool or value is None or kind is a_date


cdef int spend(Cells self, Py_ssize_t values, Py_ssize_t characters) except -1:
    self.values_left -= values
    self.characters_left -= characters
    if self.values_left < 0:
        raise ValueError(f"the example has more than the limit of {<int>MAX_EXAMPLE_FEATURES:,} values")
    if self.characters_left < 0:
        raise ValueError(f"the example has more than the limit of {<int>MOST_CHARACTERS:,} characters")
    return 0


cdef Cell* add_cell(Cells self, Py_ssize_t place, Type type) except NULL:
    if (self.n + 1) * sizeof(Cell) > self.capacity and not grow(
        <void**>&self.cells, &self.capacity, (self.n + 1) * sizeof(Cell)
    ):
        raise MemoryError("no memory for the example")
    cdef Cell* cell = <Cell*>memset(self.cells + self.n, 0, sizeof(Cell))
    cell.name, cell.type = place, type
    self.n += 1
    return cell


cdef bint add_string(Cells self, Py_ssize_t place, Type type, object text) except -1:
    """Return whether there is a value: a blank string is a missing one."""
    cdef Py_ssize_t length = len(text) and PyUnicode_GET_LENGTH(text)  # len also readies a string of the old C API.
    spend(self, 0, length)
    if length == 0 or PyUnicode_READ_CHAR(text, 0).isspace() and str.isspace(text):
        return False
    self.strings.append(text)
    cdef Text* stored = &add_cell(self, place, type).value.text
    stored.data, stored.length, stored.width = PyUnicode_DATA(text), length, PyUnicode_KIND(text)
    return True


cdef bint add_number(Cells self, Py_ssize_t place, Type type, object value) except -1:
    cdef double number
    try:
        number = value
    except OverflowError:
        number = INFINITY
    if fabs(number) == INFINITY:
        raise ValueError(f"its value {number} is not finite")
    if number == number:
        add_cell(self, place, type).value.number = number
    return number == number


cdef int add_nested(Cells self, Py_ssize_t place, object value, uint64_t path, str shown, int depth) except -1:
    """A path is hashed step by step, so a long key above a long list costs its length once."""
    cdef Py_ssize_t i
    cdef Key key
    cdef uint64_t step
    if depth > DEEPEST:
        raise ValueError(f"its values are nested more than the limit of {<int>DEEPEST} deep")
    if not is_usual(value):
        value = usual(value)
    if isinstance(value, dict):
        spend(self, len(value), 0)
        for name, item in value.items():
            key = owned_key(name)
            step, i = key_hash(&key), key_length(&key)
            release_key(&key)
            spend(self, 0, i)
            add_nested(self, place, item, mix(path + step), shown and f"{shown}.{name!s:.40}", depth + 1)
    elif isinstance(value, list):
        spend(self, len(value), 0)
        for i, item in enumerate(value):
            if isinstance(item, str):  # Tags mean the same in any order.
                add_nested(self, place, item, path, shown, depth + 1)
            else:
                add_nested(self, place, item, mix(path + i + 1), shown and f"{shown}.{i}", depth + 1)
    elif value is not None and (
        add_number(self, place, INNER_NUMBER, value) if isinstance(value, (int, float))
        else add_string(self, place, INNER_STRING, spelled(value))
    ):
        self.cells[self.n - 1].path = path
        if self.paths is not None:
            self.paths += [shown] * (self.n - len(self.paths))
    return 0


cdef bint are_finite(const Numbers* numbers) noexcept:
    """By their exponents' bits, which the compiler checks many at a time."""
    cdef const uint32_t* words = <const uint32_t*>numbers.data
    cdef uint32_t faults = 0
    cdef size_t i
    if numbers.width == 4:
        for i in range(numbers.length):
            faults |= (words[i] & 0x7F800000U) == 0x7F800000U
    else:
        for i in range(numbers.length):
            faults |= (words[2 * i + 1] & 0x7FF00000U) == 0x7FF00000U
    return faults == 0


cdef const void* held(Cells self, object owner, const Py_buffer* view) except? NULL:
    """A batch's numbers stay where they are. One example's are copied, so that the next can be compared with them."""
    cdef Py_ssize_t place = len(self.strings)
    if self.earlier is None:
        self.strings.append(memoryview(owner))
        return view.buf
    copy = self.earlier[place] if place < len(self.earlier) else None
    if type(copy) is not bytes or len(<bytes>copy) != view.len or memcmp(PyBytes_AS_STRING(copy), view.buf, view.len):
        copy = PyBytes_FromStringAndSize(<const char*>view.buf, view.len)
    self.strings.append(copy)
    return PyBytes_AS_STRING(copy)


cdef bint add_buffer(Cells self, Py_ssize_t place, Type type, object owner) except -1:
    """Return whether it is a plain row of floats or doubles."""
    cdef Py_buffer view
    try:
        PyObject_GetBuffer(owner, &view, PyBUF_RECORDS_RO)
    except ValueError:  # It holds dates.
        return False
    try:
        if view.ndim != 1 or view.format[0] not in b"fd" or view.shape[0] > 1 and view.strides[0] != view.itemsize:
            return False
        if view.shape[0]:
            spend(self, view.shape[0], 0)
            self.point_at(place, type, held(self, owner, &view), view.shape[0], view.itemsize)
        return True
    finally:
        PyBuffer_Release(&view)


cdef bint add_numbers(Cells self, Py_ssize_t place, object value, bint is_vector) except -1:
    """Return whether the value is an array or a list of numbers alone. An empty array is a missing value."""
    if is_array(value) and add_buffer(self, place, A_VECTOR, value):
        return True
    found = as_numbers(value)
    return found is not None and add_buffer(self, place, A_VECTOR if is_vector or found[1] else A_SEQUENCE, found[0])


cdef int add_value(Cells self, Py_ssize_t place, object value) except -1:
    cdef Kind declared = self.names[place].declared
    if not is_usual(value):
        if declared != NESTED and add_numbers(self, place, value, False):
            return 0
        value = usual(value)
    if declared == CATEGORY:
        value = spelled(value)
    if declared == NESTED or isinstance(value, (list, dict)):
        add_nested(self, place, value, 0, None if self.paths is None else f"{self.name_objects[place]!s:.80}", 0)
    elif isinstance(value, str):
        if add_string(self, place, A_STRING, value) and (moment := moment_in(value)) is not None:
            self.cells[self.n - 1].date = parts_of(moment)
    elif isinstance(value, (float, int)):
        add_number(self, place, A_BOOLEAN if type(value) is bool else A_NUMBER, value)
    elif value is not None:
        add_cell(self, place, A_DATE).date = parts_of(value)
    return 0


@cython.final
cdef class Cells:
    """The cells of some examples, one after another, and the names of their columns."""

    def __cinit__(self, columns):
        self.declared = columns if isinstance(columns, dict) else {}
        self.strings, self.name_objects, self.name_places = [], [], {}
        self.names_places = any([type(name) is int for name in self.declared])
        self.place_of(None)
        self.place_of(())

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.n_names):
            release_key(&self.names[i].key)
        release(self.names)
        release(self.cells)

    cdef Py_ssize_t place_of(self, object name) except -1:
        place = self.name_places.get(name)
        if place is not None:
            return place
        cdef Kind declared = <Kind><int>KINDS.index(self.declared[name]) if name in self.declared else AUTO
        if not grow(<void**>&self.names, &self.names_capacity, (self.n_names + 1) * sizeof(Name)):
            raise MemoryError("no memory for the example")
        cdef Key key = owned_key(name)
        self.names[self.n_names] = Name(key=key, hash=key_hash(&key), declared=declared)
        self.n_names += 1
        self.name_objects.append(name)
        self.name_places[name] = self.n_names - 1
        return self.n_names - 1

    cdef void start_example(self) noexcept:
        self.values_left, self.characters_left = MAX_EXAMPLE_FEATURES, MOST_CHARACTERS

    cdef int read_plain(self, object text) except -1:
        return add_string(self, 0, A_STRING, text)

    cdef bint read_array(self, object x) except -1:
        """Return whether x is a plain vector."""
        cdef Py_ssize_t before = self.n
        if self.names_places or not is_array(x) and hasattr(x, "items"):
            return False
        try:
            if not add_numbers(self, 1, x, True):
                return False
        except ValueError as error:
            raise located(error, "x") from None
        if self.n == before:
            raise ValueError("x is an empty array")
        return True

    cdef int point_at(self, Py_ssize_t place, Type type, const void* data, Py_ssize_t n, int width) except -1:
        cdef Numbers* numbers = &add_cell(self, place, type).value.numbers
        cdef Py_ssize_t i
        numbers.data, numbers.length, numbers.width = data, n, width
        numbers.has_gap = not are_finite(numbers)
        for i in range(n if numbers.has_gap else 0):
            if fabs(number_at(numbers, i)) == INFINITY:
                raise ValueError(f"its value {number_at(numbers, i)} at place {i} is not finite")
        return 0

    cdef int read_column(self, Py_ssize_t place, object value) except -1:
        if self.names[place].declared == IGNORE:
            return 0
        try:
            spend(self, 1, 0)
            return add_value(self, place, value)
        except (TypeError, ValueError) as error:
            raise located(error, f"column {self.name_objects[place]!r:.80}") from None
