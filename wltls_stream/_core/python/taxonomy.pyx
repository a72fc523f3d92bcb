"""Removing, merging and renaming classes. A label that goes is kept alive until the lock is free."""

from libc.stdint cimport int32_t

from ..learn.revision cimport merge_class, remove_class
from ..store.classes cimport NO_CLASS
from .engine cimport Engine
from .labels cimport Labels, Seat, check_label
from .lock cimport AT_LENGTH, WRITING


cdef int32_t known_number(Labels labels, object label) except -1:
    cdef int32_t number = labels.number_of(label)
    if number == NO_CLASS:
        raise KeyError(f"the model has no class {label!r:.80}")
    return number


def remove(Engine engine, y):
    cdef int32_t number
    check_label(y)
    with engine.lock.turn(WRITING | AT_LENGTH):
        number = known_number(engine.labels, y)
        removing = [*engine.labels.parts.get(number, ()), number]
        removed = engine.labels.remove(y)
        engine.labels.parts.pop(number, None)
        for number in removing:
            with nogil:
                remove_class(&engine.model, number)
    del removed


def merge(Engine engine, old, into):
    cdef int32_t number, heir
    check_label(old)
    check_label(into)
    with engine.lock.turn(WRITING):
        number, heir = known_number(engine.labels, old), known_number(engine.labels, into)
        if number == heir:
            raise ValueError(f"cannot merge the class {old!r:.80} into itself")
        moved = [number, *engine.labels.parts.get(number, ())]
        parts = [*engine.labels.parts.get(heir, ()), *moved]
        removed = engine.labels.remove(old)
        engine.labels.parts[heir] = parts
        engine.labels.parts.pop(number, None)
        for number in moved:
            merge_class(&engine.model, number, heir)
    del removed


def rename(Engine engine, old, new):
    cdef int32_t number
    cdef Seat seat
    check_label(old)
    check_label(new)
    with engine.lock.turn(WRITING):
        number = known_number(engine.labels, old)
        seat = engine.labels.reserve(new, 0)
        if seat.number not in (NO_CLASS, number):
            raise ValueError(f"the model already has a class {new!r:.80}")
        replaced = engine.labels.objects[number] if seat.number == number else engine.labels.remove(old)
        seat.number = NO_CLASS
        engine.labels.occupy(seat, number, new)
    del replaced
