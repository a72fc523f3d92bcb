"""Predicting a batch. It runs the steps of a single call on chunks of rows, without the GIL."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

from ..predict.answers cimport best_class, best_classes, best_listed, unlisted_probability
from ..predict.scoring cimport measure
from ..state.model cimport DONE, NO_MEMORY, Model, Status
from ..state.work cimport Work
from ..store.classes cimport NO_CLASS, n_labels
from .among cimport allowed_set, ranked_among
from .call cimport Call
from .engine cimport Engine
from .lock cimport AT_LENGTH, READING
from .source cimport Source

import numpy as np


cdef inline Status measure_row(Engine engine, Work* work, Source source, Py_ssize_t row, Py_ssize_t k) noexcept nogil:
    if not source.read_row(row, work):
        return NO_MEMORY
    return measure(&engine.model, work, k)


cdef Status rank_rows(
    Engine engine, Work* work, Source source, Py_ssize_t first, int32_t[:, ::1] answers, double* probabilities,
    double cut,
) noexcept nogil:
    """Fill a row of answers for each row from `first` on. With no probabilities, there is one answer a row."""
    cdef const Model* model = &engine.model
    cdef Py_ssize_t i, j, k = answers.shape[1]
    cdef Status status
    for i in range(answers.shape[0] if model.classes.n and k else 0):
        status = measure_row(engine, work, source, first + i, k)
        if status != DONE:
            return status
        if probabilities == NULL:
            answers[i, 0] = best_class(model, work, cut)
            continue
        for j in range(best_classes(model, work, k)):
            answers[i, j] = work.answers.classes[j]
            probabilities[i * k + j] = work.answers.probabilities[j]
    return DONE


def best_labels(
    Engine engine, Source source, rows, Py_ssize_t k, double[:, ::1] probabilities=None, double precision=0
):
    """Return the k best labels of each of those rows as one flat list, with None where there are too few classes."""
    cdef Call call = engine.new_call(READING | AT_LENGTH, source)
    cdef Status status
    cdef Py_ssize_t i, j, end, first = max(rows.start, 0), stop = min(rows.stop, source.n_rows)
    cdef int32_t[:, ::1] answers
    cdef double* chances = NULL
    cdef double cut
    cdef list labels = []
    if probabilities is not None and (probabilities.shape[0] != source.n_rows or probabilities.shape[1] != k):
        raise ValueError("the probabilities do not have a row for each row and a column for each answer")
    while first < stop and k:
        end = min(source.chunk_end(first), stop)
        answers = np.full((end - first, k), NO_CLASS, np.int32)
        if probabilities is not None:
            chances = &probabilities[first, 0]
        with call:
            cut = engine.least_chance(precision)
            with nogil:
                status = rank_rows(engine, &call.work, source, first, answers, chances, cut)
            engine.check(status, call)
            for i in range(end - first):
                for j in range(k):
                    labels.append(None if answers[i, j] == NO_CLASS else engine.labels.objects[answers[i, j]])
        first = end
        PyErr_CheckSignals()
    return labels


def rankings_among(Engine engine, Source source, among, Py_ssize_t k, double precision):
    """Return what `Engine.rank_among` would for each row."""
    cdef Call call = engine.new_call(READING | AT_LENGTH, source)
    cdef Py_ssize_t row
    cdef double cut = 0
    cdef list ranked, rankings = []
    allowed = allowed_set(among)
    for row in range(source.n_rows):
        with call:
            call.version = 0
            engine.check(DONE if source.read_row(row, &call.work) else NO_MEMORY, call)
            ranked = ranked_among(engine, call, allowed, k) if engine.model.classes.n else []
            cut = engine.least_chance(precision)
        rankings.append([answer for answer in ranked if answer[1] >= cut])
        PyErr_CheckSignals()
    return rankings


def all_probabilities(Engine engine, Source source):
    """Return the classes and an array with a column for each. The lock is held throughout, so that they agree."""
    cdef Call call = engine.new_call(READING | AT_LENGTH, source)
    cdef Status status = DONE
    cdef Py_ssize_t row, j, n = 0
    cdef double[:, ::1] table
    cdef int32_t[::1] places
    with call:
        probabilities = np.empty((source.n_rows, n_labels(&engine.model.classes)))
        table = probabilities
        places = np.empty(engine.model.classes.bound, np.int32)
        with nogil:
            for j in range(engine.model.classes.bound):
                places[j] = n
                n += engine.model.classes.records[j].path >= 0 and not engine.model.classes.records[j].heir
            for row in range(source.n_rows if n else 0):
                status = measure_row(engine, &call.work, source, row, 1)
                if status != DONE:
                    break
                table[row, :] = unlisted_probability(&engine.model, &call.work)
                for j in range(best_listed(&call.work, call.work.listing.shortlist.n)):
                    table[row, places[call.work.answers.classes[j]]] = call.work.answers.probabilities[j]
        engine.check(status, call)
        return engine.labels.in_use(), probabilities
