"""Labels to class numbers.

A label's own `__hash__` can raise, if only by Ctrl-C. So a new label gets its seat in the dict before its class is
made, and its number afterwards, which cannot fail. A seat that stays empty is as good as none.
"""

cimport cython

from ..store.classes cimport NO_CLASS


def _is_missing(label):
    """A NaN equals nothing, so each one would make a class of its own, and so would a tuple that holds one."""
    if isinstance(label, tuple):
        return any(map(_is_missing, label))
    try:
        return not label == label
    except TypeError:  # pandas.NA refuses to say.
        return True


cdef int check_label(object label) except -1:
    if type(label) is str or type(label) is int:
        return 0
    if label is None:
        raise ValueError("the label y is None, which stands for no prediction and cannot be a class")
    try:
        hash(label)
    except TypeError as error:
        raise TypeError(f"the label y must be hashable, and {label!r:.80} is not") from error
    if _is_missing(label):
        raise ValueError(f"the label y is {label!r:.80}, a missing value, which cannot be a class")
    return 0


@cython.final
cdef class Seat:
    def __cinit__(self):
        self.number = NO_CLASS


cdef Seat NOWHERE = Seat()


@cython.final
cdef class Labels:
    def __cinit__(self):
        self.objects, self.seats, self.parts, self.known_parts = [], {}, {}, {}

    cdef int32_t number_of(self, object label) except -2:
        return self.find(label).number

    cdef Seat find(self, object label):
        """It needs no lock: a seat is emptied when its class goes. So a signal handler seldom meets the lock."""
        return <Seat>self.seats.get(label, NOWHERE)

    cdef Seat reserve(self, object label, Py_ssize_t n_classes):
        """Return the label's seat. If that is empty, there is room for it as one class more than `n_classes`."""
        seat = self.seats.get(label)
        if seat is None or (<Seat>seat).number == NO_CLASS:
            self.known_parts.clear()
        if seat is None:
            seat = self.seats[label] = Seat.__new__(Seat)
        while (<Seat>seat).number == NO_CLASS and len(self.objects) <= n_classes:
            self.objects.append(None)
        return <Seat>seat

    cdef void occupy(self, Seat seat, int32_t number, object label) noexcept:
        if seat.number == NO_CLASS:
            seat.number = number
            self.objects[number] = label

    cdef int cancel(self, Seat seat, object label) except -1:
        if seat.number == NO_CLASS:
            self.seats.pop(label, None)
        return 0

    cdef object remove(self, object label):
        """Return the stored label. The caller keeps it alive until it has unlocked, so no finaliser meets the lock."""
        cdef Seat seat = self.seats.pop(label)
        stored = self.objects[seat.number]
        self.objects[seat.number], seat.number = None, NO_CLASS
        return stored

    cdef list in_use(self):
        return [label for label in self.objects if label is not None]
