"""The calls of a tagger that a classifier does not have."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

from ..learn.tags cimport learn_tags
from ..predict.answers cimport best_classes, best_listed
from ..predict.scoring cimport measure
from ..predict.shortlist cimport make_shortlist
from ..state.model cimport DONE, NO_MEMORY, Model, Status, longest_shortlist
from ..state.tagging cimport MOST_TAGS, usual_cut
from ..state.work cimport Answers, Work
from ..store.classes cimport NO_CLASS, numbers_in_use
from .among cimport allowed_set, ranked_among
from .call cimport Call
from .engine cimport Engine, weight_of
from .labels cimport Seat
from .lock cimport AT_LENGTH, READING, WRITING
from .source cimport Source
from .tag_sets cimport in_fixed_order, tags_of

cdef Py_ssize_t EVERY = 1 << 30


def learn_one(Engine engine, x, y, w):
    cdef double weight = weight_of(w)
    cdef list tags = tags_of(y)
    cdef list seats = [engine.labels.find(tag) for tag in tags]
    cdef Call call = engine.call_on(x, WRITING)
    call.begin()
    try:
        if weight:
            learn_seated(engine, call, seats, tags, weight)
    except BaseException:
        call.end(True)
        raise
    call.end(False)


cdef int learn_seated(Engine engine, Call call, list seats, list tags, double weight) except -1:
    cdef int32_t owners[MOST_TAGS]
    cdef Py_ssize_t i, n = 0, in_use = numbers_in_use(&engine.model.classes)
    cdef list new = [], new_seats = []
    for i in range(len(tags)):
        owners[n] = (<Seat>seats[i]).number
        if owners[n] == NO_CLASS:
            new.append(tags[i])
        else:
            n += 1
    new = in_fixed_order(new)
    try:
        for i in range(len(new)):
            new_seats.append(engine.labels.reserve(new[i], in_use + i))
            owners[n + i] = (<Seat>new_seats[i]).number  # Another thread may have taught it meanwhile.
        call.work.learning.truth.n_new = len(new)
        if len(new) > 1:  # A prediction made room for one more class.
            call.version = 0
        engine.ensure_measured(call, 1)
        engine.check(learn_tags(&engine.model, &call.work, owners, len(tags), weight), call)
        for i in range(len(new)):
            engine.labels.occupy(new_seats[i], owners[n + i], new[i])
    finally:
        for i in range(len(new_seats)):
            engine.labels.cancel(new_seats[i], new[i])
    return 0


cdef inline double cut_of(Engine engine, double precision) noexcept:
    return engine.least_chance(precision) if precision else usual_cut(engine.model.tagging)


cdef list chosen_among(Engine engine, Call call, object allowed, double precision):
    cdef double cut = cut_of(engine, precision)
    return [label for label, chance in ranked_among(engine, call, allowed, 0) if chance >= cut]


def chosen(Engine engine, x, double precision, among):
    """Return the tags that reach the cut, best first."""
    allowed = None if among is None else allowed_set(among)
    cdef Call call = engine.call_on(x, READING if among is None else READING | AT_LENGTH)
    cdef list tags = []
    call.begin()
    try:
        if engine.model.classes.n and among is not None:
            tags = chosen_among(engine, call, allowed, precision)
        elif engine.model.classes.n:
            engine.ensure_measured(call, 1)
            make_shortlist(&engine.model, &call.work)
            tags = [
                engine.labels.objects[call.work.answers.classes[i]]
                for i in range(best_listed(&call.work, EVERY, cut_of(engine, precision)))
            ]
    except BaseException:
        call.end(True)
        raise
    call.end(False)
    return dict.fromkeys(tags, True)


def ranking(Engine engine, x, top_k, among):
    """Return the `top_k` best tags' probabilities, or the shortlist's, and the probability of a tag that is off it."""
    allowed = None if among is None else allowed_set(among)
    cdef Call call = engine.call_on(x, READING if among is None else READING | AT_LENGTH)
    cdef const Answers* answers = &call.work.answers
    cdef Py_ssize_t i, n
    with call:
        if engine.model.classes.n == 0:
            return {}, 0.0
        if among is not None:
            best, unlisted = ranked_among(engine, call, allowed, top_k or 0), 0.0
        else:
            engine.ensure_measured(call, top_k or 1)
            make_shortlist(&engine.model, &call.work)
            n = best_classes(&engine.model, &call.work, top_k) if top_k else best_listed(&call.work, EVERY)
            best = [(engine.labels.objects[answers.classes[i]], answers.probabilities[i]) for i in range(n)]
            unlisted = call.work.chances.unlisted
    return dict(best), unlisted


cdef Status choose_in_rows(
    const Model* model, Work* work, Source source, Py_ssize_t first, int32_t[:, ::1] answers, double cut
) noexcept nogil:
    """Each row of the answers is their number, and then their classes."""
    cdef Py_ssize_t i, j
    cdef Status status
    for i in range(answers.shape[0]):
        status = measure(model, work, 1) if source.read_row(first + i, work) else NO_MEMORY
        if status != DONE:
            return status
        make_shortlist(model, work)
        answers[i, 0] = best_listed(work, EVERY, cut) if model.classes.n else 0
        for j in range(answers[i, 0]):
            answers[i, 1 + j] = work.answers.classes[j]
    return DONE


def chosen_in_rows(Engine engine, Source source, rows, double precision, among):
    """Return a list of tags for each of those rows."""
    import numpy as np

    cdef Call call = engine.new_call(READING | AT_LENGTH, source)
    cdef Py_ssize_t i, j, end, first = max(rows.start, 0), stop = min(rows.stop, source.n_rows)
    cdef int32_t[:, ::1] answers
    cdef Status status
    cdef double cut
    cdef list lists = []
    while first < stop:
        end = min(source.chunk_end(first), stop) if among is None else first + 1
        with call:
            if among is None:
                cut = cut_of(engine, precision)
                most = min(longest_shortlist(&engine.model), engine.model.classes.n)
                answers = np.empty((end - first, 1 + most), "i")
                with nogil:
                    status = choose_in_rows(&engine.model, &call.work, source, first, answers, cut)
                engine.check(status, call)
                for i in range(end - first):
                    lists.append([engine.labels.objects[answers[i, 1 + j]] for j in range(answers[i, 0])])
            else:
                call.version = 0
                engine.check(DONE if source.read_row(first, &call.work) else NO_MEMORY, call)
                lists.append(chosen_among(engine, call, among, precision) if engine.model.classes.n else [])
        first = end
        PyErr_CheckSignals()
    return lists
