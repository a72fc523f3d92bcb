from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..kernels.softmax cimport Shortlist
from ..state.work cimport TRUSTED_ALONE, TRUSTED_MIXED, Recognition
from ..store.classes cimport NO_CLASS, answer_of, n_labels
from .familiarity cimport copy_rate
from .shortlist cimport place_of


cdef void add_memory(const Model* model, Work* work) noexcept nogil:
    """Mix in the labels that the example has had, as far as examples of its kind have proved to be copies."""
    cdef const Recognition* seen = &work.recognition
    cdef Chances* chances = &work.chances
    cdef Py_ssize_t i, place
    cdef double share, mass = 1 - copy_rate(model, seen), each = (1 - mass) / seen.total
    if mass > 0.5:
        return
    cdef double in_odds = 1 / (mass * chances.scale)
    chances.unlisted *= mass
    for i in range(seen.n):
        place, share = place_of(&work.listing.shortlist, seen.classes[i]), each * seen.counts[i]
        if place >= 0:
            chances.shares[place] += share * in_odds
            mass += share
    chances.unlisted /= mass


cdef void join_merged(const Model* model, Chances* chances, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, first
    for i in range(n):
        chances.classes[i], first = answer_of(&model.classes, chances.classes[i]), 0
        while chances.classes[first] != chances.classes[i]:
            first += 1
        if first < i:  # Two classes exclude each other, and two tags are taken to be independent.
            chances.shares[first] += chances.shares[i] * (1 - chances.shares[first] if model.tagging else 1)
            chances.classes[i], chances.shares[i] = NO_CLASS, 0


cdef void share_out(const Model* model, Work* work, double listed, int32_t n_sharing) noexcept nogil:
    """What is not the listed classes' by their odds goes evenly to so many classes."""
    cdef const Shortlist* shortlist = work.listing.verdict
    cdef const Recognition* seen = &work.recognition
    cdef Chances* chances = &work.chances
    cdef Py_ssize_t i
    chances.scale, chances.unlisted = listed / shortlist.total_odds, (1 - listed) / n_sharing
    chances.best = shortlist.best
    memcpy(chances.classes, shortlist.classes, 4 * shortlist.n)
    memcpy(chances.shares, shortlist.odds, 4 * shortlist.n)
    if model.settings.rerank and seen.n and seen.total >= (TRUSTED_ALONE if seen.n == 1 else TRUSTED_MIXED):
        add_memory(model, work)
    elif not model.classes.n_merged:
        return
    if model.classes.n_merged:
        join_merged(model, chances, shortlist.n)
    cdef double total = 0  # The shares were rounded, and the probabilities must still add up to 1.
    chances.best = 0
    for i in range(shortlist.n):
        total += chances.shares[i]
        chances.best = i if chances.shares[i] > chances.shares[chances.best] else chances.best
    chances.scale = (1 - chances.unlisted * n_sharing) / total


cdef void add_remembered_tags(const Recognition* seen, const Shortlist* shortlist, float* chances) noexcept nogil:
    cdef Py_ssize_t i, place
    for i in range(shortlist.n):
        chances[i] *= 1 - seen.trust
    for i in range(seen.n_tags):
        place = place_of(shortlist, seen.tags[i])
        if place >= 0:
            chances[place] += seen.trust


cdef void find_tag_chances(const Model* model, Work* work) noexcept nogil:
    """The tags that shortlists have lately missed are spread evenly over all, but none outranks a listed one."""
    cdef const Shortlist* shortlist = work.listing.verdict
    cdef Chances* chances = &work.chances
    cdef double missed = (1 - model.totals.recall) * model.tagging.mean_tags
    cdef float unlisted = missed / n_labels(&model.classes) if shortlist.n < model.classes.n else 0
    cdef Py_ssize_t i
    chances.best = shortlist.best
    memcpy(chances.classes, shortlist.classes, 4 * shortlist.n)
    memcpy(chances.shares, shortlist.odds, 4 * shortlist.n)
    if work.recognition.trust:
        add_remembered_tags(&work.recognition, shortlist, chances.shares)
    for i in range(shortlist.n):
        unlisted = min(unlisted, chances.shares[i])
    if model.classes.n_merged:
        join_merged(model, chances, shortlist.n)
    if model.classes.n_merged or work.recognition.trust:
        chances.best = 0
        for i in range(shortlist.n):
            chances.best = i if chances.shares[i] > chances.shares[chances.best] else chances.best
    for i in range(shortlist.n):
        chances.shares[i] = max(chances.shares[i] - unlisted, 0)
    chances.scale, chances.unlisted = 1, unlisted


cdef void find_chances(const Model* model, Work* work) noexcept nogil:
    if model.tagging:
        find_tag_chances(model, work)
    else:
        share_out(model, work, work.listing.verdict.listed, n_labels(&model.classes))


cdef void confine_chances(const Model* model, Work* work, double left_out) noexcept nogil:
    """Make the listed classes' chances add up to 1. `left_out` is the share of all classes that are allowed too."""
    cdef Py_ssize_t i
    cdef int32_t n = 0
    for i in range(work.listing.shortlist.n):
        n += work.chances.classes[i] != NO_CLASS
    share_out(model, work, 1 - left_out * (1 - work.listing.verdict.listed), n)
