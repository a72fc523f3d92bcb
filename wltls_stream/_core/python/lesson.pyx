"""Learning a batch. It runs the steps of a single call on chunks of rows, without the GIL."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

from ..graph.trellis cimport Trellis
from ..learn.learning cimport admit_class, learn
from ..predict.scoring cimport measure
from ..state.model cimport DONE, NO_MEMORY, TOO_WIDE, Growth, Model, Status, least_with
from ..store.classes cimport NO_CLASS, numbers_in_use
from .call cimport Call
from .engine cimport Engine
from .foresight cimport check_kinds
from .labels cimport Seat, check_label
from .lock cimport AT_LENGTH, READING, WRITING
from .source cimport Source

import numpy as np

from .errors import in_row


def check_labels(list y):
    for row, label in enumerate(y):
        try:
            check_label(label)
        except (TypeError, ValueError) as error:
            raise in_row(error, row) from None


@cython.final
cdef class Lesson:
    """A batch that is being learned. Each row has the code of its label, which is a place in `labels`."""

    cdef Engine engine
    cdef Call call
    cdef Source source
    cdef const double[::1] weights
    cdef int32_t[::1] codes  # -1 for a row that weighs nothing.
    cdef list labels
    cdef list first_rows  # For each code, as the next one is.
    cdef list seats
    cdef int32_t[::1] numbers  # For each code, its class while the lock is held.
    cdef readonly Py_ssize_t rows_learned

    def __cinit__(self, Engine engine, Source source, list y, const double[::1] weights):
        cdef Py_ssize_t row
        cdef dict known = {}
        if not len(y) == weights.shape[0] == source.n_rows:
            raise ValueError(f"X has {source.n_rows} rows, but y has {len(y)} and w has {weights.shape[0]}")
        y = y[:source.n_rows]
        check_labels(y)
        self.engine, self.source, self.weights = engine, source, weights
        self.call = engine.new_call(WRITING | AT_LENGTH, source)
        self.labels, self.first_rows = [], []
        self.codes = np.full(source.n_rows, -1, np.int32)
        for row, label in enumerate(y):
            if weights[row] > 0:
                code = known.get(label)
                if code is None:
                    code = known[label] = len(self.labels)
                    self.labels.append(label)
                    self.first_rows.append(row)
                self.codes[row] = code
        self.seats = [engine.labels.find(label) for label in self.labels]
        self.numbers = np.empty(len(self.labels), np.int32)

    cpdef check(self):
        """Refuse the whole batch if a value does not fit its column, or its new classes cannot all be had."""
        cdef const Model* model = &self.engine.model
        cdef Trellis trellis
        cdef int32_t n
        cdef Growth growth = Growth(axes=0, bytes=0)
        with self.engine.lock.turn(READING | AT_LENGTH):
            if self.call.records is not None and self.source.n_rows:
                growth = check_kinds(self.call.records, model, &self.weights[0])
            trellis, n = model.paths.trellis, model.classes.n
            for seat, row in zip(self.seats, self.first_rows):
                if (<Seat>seat).number == NO_CLASS:
                    status = admit_class(model, &trellis, n)
                    if status != DONE:
                        raise in_row(ValueError(self.engine.refusal(status, n)), row)
                    n += 1
            n = max(n + model.classes.n_lingering, model.classes.bound)
            if growth.axes and 0 < model.settings.budget < least_with(model, &trellis, n, growth):
                raise ValueError(self.engine.refusal(TOO_WIDE, n))

    cdef int find_classes(self, Py_ssize_t end, dict new) except -1:
        """Look up the labels of the rows up to `end`, and put the seats of those that have no class into `new`."""
        cdef Py_ssize_t row
        cdef int32_t code, in_use = numbers_in_use(&self.engine.model.classes)
        cdef Seat seat
        for row in range(self.rows_learned, end):
            code = self.codes[row]
            if code >= 0:
                seat = self.seats[code]
                if seat.number == NO_CLASS and code not in new:
                    seat = self.engine.labels.reserve(self.labels[code], in_use + len(new))
                    self.seats[code] = seat
                self.numbers[code] = seat.number
                if seat.number == NO_CLASS:
                    new[code] = seat
        return 0

    cdef Status learn_rows(self, Py_ssize_t end) noexcept nogil:
        cdef Model* model = &self.engine.model
        cdef Status status
        cdef Py_ssize_t row
        for row in range(self.rows_learned, end):
            if self.codes[row] >= 0:
                if not self.source.read_row(row, &self.call.work):
                    return NO_MEMORY
                status = measure(model, &self.call.work, 1)
                if status == DONE:
                    status = learn(model, &self.call.work, &self.numbers[self.codes[row]], self.weights[row])
                if status != DONE:
                    return status
            self.rows_learned += 1
        return DONE

    cdef int learn_chunk(self, Py_ssize_t end) except -1:
        cdef Status status
        cdef int32_t code
        cdef dict new = {}
        try:
            self.find_classes(end, new)
            with nogil:
                status = self.learn_rows(end)
            for code, seat in new.items():
                if self.numbers[code] != NO_CLASS:
                    self.engine.labels.occupy(seat, self.numbers[code], self.labels[code])
            return self.engine.check(status, self.call)
        finally:
            for code, seat in new.items():
                self.engine.labels.cancel(seat, self.labels[code])

    def learn(self):
        self.check()
        while self.rows_learned < self.source.n_rows:
            with self.call:
                self.learn_chunk(self.source.chunk_end(self.rows_learned))
            PyErr_CheckSignals()
