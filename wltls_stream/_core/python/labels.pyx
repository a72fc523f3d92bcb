"""Labels to class numbers, compared as a dict compares them.

A label's `__hash__` and `__eq__` may do anything, even call the model, so they never run under the model's lock.
That rules out a dict. `find` compares built-in types itself; for others it asks the caller to unlock and `settle`.
"""

cimport cython
from libc.string cimport memcpy

from ..store.classes cimport NO_CLASS
from ..base.memory cimport allocate, release


def _is_missing(label):
    """A NaN equals nothing, so each one would make a class of its own, and so would a tuple that holds one."""
    if isinstance(label, tuple):
        return any(map(_is_missing, label))
    try:
        return not label == label
    except TypeError:  # pandas.NA refuses to say.
        return True


cdef Py_hash_t checked_hash(object label) except -1:
    if type(label) is str or type(label) is int:
        return hash(label)
    if label is None:
        raise ValueError("the label y is None, which stands for no prediction and cannot be a class")
    try:
        hashed = hash(label)
    except TypeError as error:
        raise TypeError(f"the label y must be hashable, and {label!r:.80} is not") from error
    if _is_missing(label):
        raise ValueError(f"the label y is {label!r:.80}, a missing value, which cannot be a class")
    return hashed


cdef inline bint is_built_in(object label) noexcept:
    return type(label) is str or type(label) is int or type(label) is float or type(label) is bool


cdef int settle(list verdicts) except -1:
    """Make the comparisons that `find` left open."""
    for verdict in verdicts:
        if verdict[2] is None:
            verdict[2] = bool(verdict[0] == verdict[1])
    return 0


@cython.final
cdef class Labels:
    def __cinit__(self):
        self.objects = []

    def __dealloc__(self):
        release(self.links)

    cdef int32_t find(self, object label, Py_hash_t hashed, list verdicts) except -3:
        """Return the class's number, NO_CLASS or UNDECIDED. `verdicts` is the caller's memory of this one label."""
        cdef int32_t number = self.links[bucket(self, hashed)].first if self.room else NO_CLASS
        while number != NO_CLASS:
            if self.links[number].hash == hashed:
                known = self.objects[number]
                if known is label:
                    return number
                if is_built_in(known) and is_built_in(label):
                    equal = known == label
                else:
                    equal = recall(verdicts, known, label)
                if equal is None:
                    return UNDECIDED
                if equal:
                    return number
            number = self.links[number].next
        return NO_CLASS

    cdef int reserve(self, Py_ssize_t bound) except -1:
        """Make room for the numbers below `bound`, so that `add` cannot fail."""
        cdef Py_ssize_t number, old_room = self.room, room = max(self.room, 8)
        if bound <= self.room:
            return 0
        while room < bound:
            room *= 2
        self.objects.extend([None] * (room - len(self.objects)))
        cdef Link* links = <Link*>allocate(room * sizeof(Link))
        if links == NULL:
            raise MemoryError("no memory for a new class")
        if old_room:
            memcpy(links, self.links, old_room * sizeof(Link))
        release(self.links)
        self.links = links
        self.room = room
        for number in range(room):
            links[number].first = NO_CLASS
        for number in range(old_room):
            if self.objects[number] is not None:
                chain(self, number)
        return 0

    cdef void add(self, int32_t number, object label, Py_hash_t hashed) noexcept:
        self.objects[number] = label
        self.links[number].hash = hashed
        chain(self, number)

    cdef object remove(self, int32_t number):
        """Return the label, which the caller keeps alive until it has unlocked."""
        cdef int32_t* link = &self.links[bucket(self, self.links[number].hash)].first
        while link[0] != number:
            link = &self.links[link[0]].next
        link[0] = self.links[number].next
        label = self.objects[number]
        self.objects[number] = None
        return label

    cdef list in_use(self):
        return [label for label in self.objects if label is not None]


cdef inline size_t bucket(Labels labels, Py_hash_t hashed) noexcept:
    return (<unsigned long long>hashed * 0x9E3779B97F4A7C15ULL >> 32) & (labels.room - 1)


cdef inline void chain(Labels labels, int32_t number) noexcept:
    cdef int32_t* first = &labels.links[bucket(labels, labels.links[number].hash)].first
    labels.links[number].next = first[0]
    first[0] = number


cdef object recall(list verdicts, object known, object label):
    if verdicts is None:
        return None
    for verdict in verdicts:
        if verdict[0] is known:
            return verdict[2]
    verdicts.append([known, label, None])
    return None
