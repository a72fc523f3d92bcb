from libc.stdint cimport uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from ..base.platform cimport padded
from ..kernels.softmax cimport Shortlist
from ..predict.chances cimport chance_at
from ..predict.remembering cimport print_of_place, share_of_fingerprint
from ..predict.shortlist cimport likeliest_part, place_of
from ..state.tagging cimport usual_cut
from ..state.work cimport MOST_REMEMBERED, Tag
from ..store.classes cimport MOST_NUMBERS, NO_CLASS
from ..store.prints cimport prints_add


cdef void compare_with_answer(const Model* model, Work* work) noexcept nogil:
    cdef Truth* truth = &work.learning.truth
    cdef double chance, cut = usual_cut(model.tagging)
    cdef Py_ssize_t i, n_listed = 0
    cdef bint is_right
    truth.chance, truth.is_missed = 1, False
    for i in range(work.listing.shortlist.n):
        if work.chances.classes[i] != NO_CLASS:
            chance, is_right = chance_at(&work.chances, i), truth.marks.targets[i] != 0
            truth.chance = max(truth.chance * (chance if is_right else 1 - chance), 1e-30)
            truth.is_missed |= (chance >= cut) != is_right
            n_listed += is_right
    if n_listed < truth.n:
        truth.chance, truth.is_missed = 0, True


cdef void mark_truth(const Model* model, Work* work) noexcept nogil:
    """Each tag comes with its label's class, and gets the part of that which is to learn."""
    cdef Truth* truth = &work.learning.truth
    cdef const Shortlist* shortlist = &work.listing.shortlist
    cdef Tag* tag
    cdef Py_ssize_t i, place
    memset(truth.marks.targets, 0, 4 * padded(shortlist.n))
    for i in range(truth.n):
        tag = truth.tags + i
        for place in range(shortlist.n if model.classes.n_merged else 0):
            if answer_of(&model.classes, shortlist.classes[place]) == tag.owner:
                truth.marks.targets[place] = -1
        tag.owner, tag.new_path = likeliest_part(model, work, tag.owner), -1
        tag.place = place_of(shortlist, tag.owner)
        if tag.place >= 0:
            truth.marks.targets[tag.place] = 1
    compare_with_answer(model, work)


cdef int compare_tags(const void* a, const void* b) noexcept nogil:
    return (<const Tag*>a).owner - (<const Tag*>b).owner


cdef void seal_truth(const Model* model, Truth* truth) noexcept nogil:
    """Once every tag has a class. They go in order, so that the order of a set leaves no trace."""
    cdef uint64_t total = 0
    cdef Py_ssize_t i
    if truth.n > 1:
        qsort(truth.tags, truth.n, sizeof(Tag), compare_tags)
    for i in range(truth.n):
        total += share_of_fingerprint(answer_of(&model.classes, truth.tags[i].owner))
    truth.fingerprint = total % MOST_NUMBERS


cdef void spell_out(Model* model, const Truth* truth) noexcept nogil:
    """Put the set into the prints, for `remember_tags`."""
    cdef Py_ssize_t i
    cdef int32_t entry
    for i in range(truth.n + 1 if truth.n <= MOST_REMEMBERED else 0):
        entry = answer_of(&model.classes, truth.tags[i].owner) if i < truth.n else truth.fingerprint
        prints_add(&model.prints, print_of_place(truth.fingerprint, i), entry)
