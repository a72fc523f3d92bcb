"""Learning a batch. It runs the steps of a single call on chunks of rows, without the GIL."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

from ..graph.trellis cimport Trellis
from ..learn.examples cimport admit_class
from ..learn.learning cimport learn
from ..learn.tags cimport learn_tags
from ..predict.scoring cimport measure
from ..state.model cimport DONE, NO_MEMORY, TOO_WIDE, Growth, Model, Status, least_with
from ..state.tagging cimport MOST_TAGS
from ..state.work cimport Work
from ..store.classes cimport NO_CLASS, numbers_in_use
from .call cimport Call
from .engine cimport Engine
from .foresight cimport check_kinds
from .labels cimport Seat, check_label
from .lock cimport AT_LENGTH, READING, WRITING
from .source cimport Source
from .tag_sets cimport in_fixed_order, tags_of

import numpy as np

from .errors import in_row


def check_labels(list y):
    for row, label in enumerate(y):
        try:
            check_label(label)
        except (TypeError, ValueError) as error:
            raise in_row(error, row) from None


cdef list tags_by_row(list y):
    cdef list rows = []
    for row, tags in enumerate(y):
        try:
            rows.append(in_fixed_order(tags_of(tags)))
        except (TypeError, ValueError) as error:
            raise in_row(error, row) from None
    return rows


@cython.final
cdef class Lesson:
    """A batch that is being learned. Each row has the codes of its labels, which are places in `labels`."""

    cdef Engine engine
    cdef Call call
    cdef Source source
    cdef const double[::1] weights
    cdef int32_t[::1] codes
    cdef Py_ssize_t[::1] starts  # Of each row's codes. A row that weighs nothing has none.
    cdef list labels
    cdef list first_rows  # For each code, as the next one is.
    cdef list seats
    cdef int32_t[::1] numbers  # For each code, its class while the lock is held.
    cdef readonly Py_ssize_t rows_learned

    def __cinit__(self, Engine engine, Source source, list y, const double[::1] weights):
        cdef Py_ssize_t row, n = 0
        cdef dict known = {}
        cdef bint has_tags = engine.model.tagging != NULL
        if not len(y) == weights.shape[0] == source.n_rows:
            other = f"y has {len(y)}" if len(y) != source.n_rows else f"w has {weights.shape[0]}"
            raise ValueError(f"X has {source.n_rows} rows, but {other}")
        y = y[:source.n_rows]
        if has_tags:
            y = tags_by_row(y)
        else:
            check_labels(y)
        self.engine, self.source, self.weights = engine, source, weights
        self.call = engine.new_call(WRITING | AT_LENGTH, source)
        self.labels, self.first_rows = [], []
        self.codes = np.empty(sum(map(len, y)) if has_tags else len(y), np.int32)
        self.starts = np.zeros(source.n_rows + 1, np.intp)
        for row, given in enumerate(y):
            for label in () if weights[row] == 0 else given if has_tags else (given,):
                code = known.get(label)
                if code is None:
                    code = known[label] = len(self.labels)
                    self.labels.append(label)
                    self.first_rows.append(row)
                self.codes[n] = code
                n += 1
            self.starts[row + 1] = n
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
        cdef Py_ssize_t at
        cdef int32_t code, in_use = numbers_in_use(&self.engine.model.classes)
        cdef Seat seat
        for at in range(self.starts[self.rows_learned], self.starts[end]):
            code = self.codes[at]
            seat = self.seats[code]
            if seat.number == NO_CLASS and code not in new:
                seat = self.engine.labels.reserve(self.labels[code], in_use + len(new))
                self.seats[code] = seat
            self.numbers[code] = seat.number
            if seat.number == NO_CLASS:
                new[code] = seat
        return 0

    cdef Status learn_row(self, Py_ssize_t row) noexcept nogil:
        cdef Model* model = &self.engine.model
        cdef Work* work = &self.call.work
        cdef int32_t owners[MOST_TAGS]
        cdef Py_ssize_t i, first = self.starts[row], n = self.starts[row + 1] - first
        work.learning.truth.n_new = 0
        for i in range(n):
            owners[i] = self.numbers[self.codes[first + i]]
            work.learning.truth.n_new += owners[i] == NO_CLASS
        cdef Status status = measure(model, work, 1) if self.source.read_row(row, work) else NO_MEMORY
        if status == DONE and model.tagging:
            status = learn_tags(model, work, owners, n, self.weights[row])
        elif status == DONE:
            status = learn(model, work, owners, self.weights[row])
        for i in range(n if status == DONE else 0):
            self.numbers[self.codes[first + i]] = owners[i]
        return status

    cdef Status learn_rows(self, Py_ssize_t end) noexcept nogil:
        cdef Status status
        while self.rows_learned < end:
            status = self.learn_row(self.rows_learned) if self.weights[self.rows_learned] else DONE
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
