"""The batch loops. They run the steps of a single call on chunks of rows, without the GIL."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

from .call cimport Call
from ..store.classes cimport NO_CLASS
from .engine cimport Engine
from .labels cimport UNDECIDED, checked_hash, settle
from ..learn.learning cimport admit_class, learn
from .lock cimport AT_LENGTH, READING, WRITING, Hold, unlock
from .matrix cimport Matrix
from ..state.model cimport DONE, NO_MEMORY, Model, Status
from ..predict.scoring cimport measure
from ..predict.shortlist cimport best_class, best_classes, unlisted_probability
from ..graph.trellis cimport Trellis
from ..state.work cimport Work

import numpy as np


cdef inline Status measure_row(Engine engine, Work* work, Matrix matrix, Py_ssize_t row, Py_ssize_t k) noexcept nogil:
    if not matrix.read_row(row, &work.example, engine.largest_value):
        return NO_MEMORY
    return measure(&engine.model, work, k)


@cython.final
cdef class Lesson:
    """A batch that is being learned. Each row has the code of its label, which is a place in `labels`."""

    cdef Engine engine
    cdef Call call
    cdef Matrix matrix
    cdef const double[::1] weights
    cdef int32_t[::1] codes
    cdef list labels
    cdef list hashes
    cdef int32_t[::1] numbers  # For each code, its class while the lock is held.
    cdef int32_t[::1] lookups  # For each code, the last attempt in which it was looked up.
    cdef int32_t attempt
    cdef dict verdicts
    cdef readonly Py_ssize_t rows_learned

    def __cinit__(self, Engine engine, Matrix matrix, list y, const double[::1] weights):
        cdef Py_ssize_t row
        cdef dict known = {}
        if not len(y) == weights.shape[0] == matrix.n_rows:
            raise ValueError(f"X has {matrix.n_rows} rows, but y has {len(y)} and w has {weights.shape[0]}")
        self.engine, self.matrix, self.weights, self.call = engine, matrix, weights, Call()
        self.labels, self.hashes, self.verdicts = [], [], {}
        self.codes = np.full(matrix.n_rows, -1, np.int32)
        for row, label in enumerate(y[:matrix.n_rows]):
            try:
                hashed = checked_hash(label)
            except (TypeError, ValueError) as error:
                raise type(error)(f"row {row}: {error}") from None
            if weights[row] > 0:
                code = known.get(label)
                if code is None:
                    code = known[label] = len(self.labels)
                    self.labels.append(label)
                    self.hashes.append(hashed)
                self.codes[row] = code
        self.numbers = np.empty(len(self.labels), np.int32)
        self.lookups = np.zeros(len(self.labels), np.int32)

    cdef list lock_and_look_up(self, Hold* hold, Py_ssize_t first, Py_ssize_t end):
        """Find the classes of those rows, and return the rows where a new one first appears, with the lock held."""
        while True:
            self.engine.lock_for(self.call, hold, WRITING | AT_LENGTH)
            try:
                new, undecided = self.look_up(first, end)
            except BaseException:
                unlock(&self.engine.lock, hold)
                raise
            if not undecided:
                return new
            unlock(&self.engine.lock, hold)
            for code in undecided:
                settle(self.verdicts.setdefault(code, []))

    cdef tuple look_up(self, Py_ssize_t first, Py_ssize_t end):
        cdef Py_ssize_t row
        cdef int32_t code
        cdef list new = [], undecided = []
        self.attempt += 1
        for row in range(first, end):
            code = self.codes[row]
            if code < 0 or self.lookups[code] == self.attempt:
                continue
            self.lookups[code] = self.attempt
            verdicts = self.verdicts.get(code) if self.verdicts else None
            self.numbers[code] = self.engine.labels.find(self.labels[code], self.hashes[code], verdicts)
            if self.numbers[code] == NO_CLASS:
                new.append(row)
            elif self.numbers[code] == UNDECIDED:
                undecided.append(code)
        return new, undecided

    cdef int check_room(self) except -1:
        """Refuse the whole batch if its new classes cannot all be had."""
        cdef Hold hold
        cdef const Model* model = &self.engine.model
        cdef Trellis trellis
        cdef Py_ssize_t i
        new = self.lock_and_look_up(&hold, 0, self.matrix.n_rows)
        try:
            trellis = model.paths.trellis
            for i in range(len(new)):
                status = admit_class(model, &trellis, model.classes.n + i)
                if status != DONE:
                    raise ValueError(f"row {new[i]}: {self.engine.refusal(status, model.classes.n + i)}")
        finally:
            unlock(&self.engine.lock, &hold)
        return 0

    cdef Status learn_rows(self, Py_ssize_t end) noexcept nogil:
        cdef Status status
        cdef Py_ssize_t row
        cdef int32_t* owner
        for row in range(self.rows_learned, end):
            if self.codes[row] >= 0:
                status = measure_row(self.engine, &self.call.work, self.matrix, row, 1)
                if status == DONE:
                    owner = &self.numbers[self.codes[row]]
                    status = learn(&self.engine.model, &self.call.work, owner, self.weights[row])
                if status != DONE:
                    return status
            self.rows_learned += 1
        return DONE

    def learn(self):
        cdef Hold hold
        cdef Status status
        cdef Py_ssize_t row, end
        self.check_room()
        while self.rows_learned < self.matrix.n_rows:
            end = self.matrix.chunk_end(self.rows_learned)
            new = self.lock_and_look_up(&hold, self.rows_learned, end)
            try:
                self.engine.labels.reserve(self.engine.model.classes.n + len(new))
                with nogil:
                    status = self.learn_rows(end)
                for row in new:
                    if row < self.rows_learned:
                        self.engine.labels.add(
                            self.numbers[self.codes[row]], self.labels[self.codes[row]], self.hashes[self.codes[row]]
                        )
                self.engine.check(status, self.call)
            finally:
                unlock(&self.engine.lock, &hold)
            PyErr_CheckSignals()


cdef Status rank_rows(
    Engine engine, Work* work, Matrix matrix, Py_ssize_t first, int32_t[:, ::1] answers, double* probabilities
) noexcept nogil:
    """Fill a row of answers for each row from `first` on. With no probabilities, there is one answer a row."""
    cdef const Model* model = &engine.model
    cdef Py_ssize_t i, j, k = answers.shape[1]
    cdef Status status
    for i in range(answers.shape[0] if model.classes.n and k else 0):
        status = measure_row(engine, work, matrix, first + i, k)
        if status != DONE:
            return status
        if probabilities == NULL:
            answers[i, 0] = best_class(model, work)
            continue
        for j in range(best_classes(model, work, k)):
            answers[i, j] = work.answers[j]
            probabilities[i * k + j] = work.probabilities[j]
    return DONE


def best_labels(Engine engine, Matrix matrix, Py_ssize_t k, double[:, ::1] probabilities=None):
    """Return the k best labels of each row as one flat list, with None where there are too few classes."""
    cdef Call call = Call()
    cdef Hold hold
    cdef Status status
    cdef Py_ssize_t i, j, end, first = 0
    cdef int32_t[:, ::1] answers
    cdef double* chances = NULL
    cdef list labels = []
    if probabilities is not None and (probabilities.shape[0] != matrix.n_rows or probabilities.shape[1] != k):
        raise ValueError("the probabilities do not have a row for each row and a column for each answer")
    while first < matrix.n_rows and k:
        end = matrix.chunk_end(first)
        answers = np.full((end - first, k), NO_CLASS, np.int32)
        if probabilities is not None:
            chances = &probabilities[first, 0]
        engine.lock_for(call, &hold, READING | AT_LENGTH)
        try:
            with nogil:
                status = rank_rows(engine, &call.work, matrix, first, answers, chances)
            engine.check(status, call)
            for i in range(end - first):
                for j in range(k):
                    labels.append(None if answers[i, j] == NO_CLASS else engine.labels.objects[answers[i, j]])
        finally:
            unlock(&engine.lock, &hold)
        first = end
        PyErr_CheckSignals()
    return labels


def all_probabilities(Engine engine, Matrix matrix):
    """Return the classes and an array with a column for each. The lock is held throughout, so that they agree."""
    cdef Call call = Call()
    cdef Hold hold
    cdef Status status = DONE
    cdef Py_ssize_t row, j, n = 0
    cdef double[:, ::1] table
    cdef int32_t[::1] places
    engine.lock_for(call, &hold, READING | AT_LENGTH)
    try:
        probabilities = np.empty((matrix.n_rows, engine.model.classes.n))
        table = probabilities
        places = np.empty(engine.model.classes.bound, np.int32)
        with nogil:
            for j in range(engine.model.classes.bound):
                places[j] = n
                n += engine.model.classes.records[j].path >= 0
            for row in range(matrix.n_rows if n else 0):
                status = measure_row(engine, &call.work, matrix, row, 1)
                if status != DONE:
                    break
                table[row, :] = unlisted_probability(&engine.model, &call.work)
                for j in range(best_classes(&engine.model, &call.work, call.work.shortlist.n)):
                    table[row, places[call.work.answers[j]]] = call.work.probabilities[j]
        engine.check(status, call)
        return engine.labels.in_use(), probabilities
    finally:
        unlock(&engine.lock, &hold)
