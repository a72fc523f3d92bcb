from libc.stdint cimport uint64_t

from ..base.memory cimport grow
from ..graph.paths cimport paths_allocate, paths_mend, paths_set_owner, paths_shrink
from ..graph.trellis cimport Trellis
from ..predict.shortlist cimport make_shortlist
from ..state.model cimport DONE, NO_MEMORY
from ..state.tagging cimport Bias, biases_reserve
from ..state.work cimport TRUSTED_ALONE, Recognition, Tag, Truth, Worth, is_vector_alone
from ..store.classes cimport NO_CLASS, Classes, blank_class, classes_reserve, lowest_free_number, numbers_in_use
from .assignment cimport choose_free_path
from .bursts cimport notice_tag_burst
from .class_sums cimport cancel_sums, commit_tag_sums, reserve_tag_sums
from .commonest cimport raise_among_commonest
from .edges cimport cancel_edges, choose_tag_edges, ration_weights, reserve_edges
from .examples cimport add_class, admit_class, commit_example, end_example, reserve_example
from .forgetting cimport catch_up_class
from .monitoring cimport drifting_tag, keep_tag_score
from .rehearsal cimport rehearse
from .repeats cimport commit_prints, reserve_prints, weigh
from .tag_judges cimport teach_listed_tags
from .truth cimport mark_truth, seal_truth, spell_out
from .vectors cimport commit_tag_vector, reserve_tag_vector


cdef struct Before:  # What adding classes changes.
    Trellis trellis
    int32_t bound
    uint64_t random_state


cdef Status learn_tags(Model* model, Work* work, int32_t* owners, Py_ssize_t n, double weight) noexcept nogil:
    """Learn an example that was measured. An owner of NO_CLASS asks for a new class, and on success has its number."""
    cdef Truth* truth = &work.learning.truth
    cdef Py_ssize_t i, n_new = 0
    cdef Status status
    if not grow(<void**>&truth.tags, &truth.capacity, n * sizeof(Tag)):
        return NO_MEMORY
    for i in range(n):
        truth.tags[i].owner = owners[i]
        n_new += owners[i] == NO_CLASS
    truth.n = n
    make_shortlist(model, work)
    mark_truth(model, work)
    status = reserve_with_new_classes(model, work, owners, n_new, weight) if n_new else reserve(model, work, weight)
    if status == DONE:
        commit(model, work)
    return status


cdef Status make_room(Model* model, Py_ssize_t n_new) noexcept nogil:
    cdef Py_ssize_t i, bound = max(model.classes.bound, numbers_in_use(&model.classes) + n_new)
    cdef Status status
    for i in range(n_new):
        status = admit_class(model, &model.paths.trellis, model.classes.n + i)
        if status != DONE:
            return status
    if paths_allocate(&model.paths) and classes_reserve(&model.classes, bound) and biases_reserve(model.tagging, bound):
        return DONE
    return NO_MEMORY


cdef Status reserve_with_new_classes(
    Model* model, Work* work, int32_t* owners, Py_ssize_t n_new, double weight
) noexcept nogil:
    """Each one's path depends on those before it, so they are added first, and taken back after a failure."""
    cdef Before before = Before(model.paths.trellis, model.classes.bound, model.counters.random_state)
    cdef Tag* tags = work.learning.truth.tags
    cdef Status status = make_room(model, n_new)
    cdef Py_ssize_t i, n = work.learning.truth.n
    for i in range(n if status == DONE else 0):
        if tags[i].owner == NO_CLASS:
            tags[i].owner = owners[i] = lowest_free_number(&model.classes)
            tags[i].new_path = choose_free_path(model, work, &model.counters.random_state)
            add_class(model, tags[i].owner, tags[i].new_path)
            model.tagging.biases[tags[i].owner] = Bias(value=0, squares=0)
    status = reserve(model, work, weight) if status == DONE else status
    if status != DONE:
        take_back(model, &work.learning.truth, &before)
    return status


cdef void take_back(Model* model, const Truth* truth, const Before* before) noexcept nogil:
    cdef Trellis larger = model.paths.trellis
    cdef Classes* classes = &model.classes
    cdef Py_ssize_t i
    for i in range(truth.n - 1, -1, -1):
        if truth.tags[i].new_path >= 0:
            paths_set_owner(&model.paths, truth.tags[i].new_path, -1)
            classes.records[truth.tags[i].owner] = blank_class(-1, 0)
            classes.n, classes.first_free = classes.n - 1, min(classes.first_free, truth.tags[i].owner)
    classes.bound, model.counters.random_state = before.bound, before.random_state
    paths_shrink(&model.paths, &before.trellis)
    for i in range(truth.n):
        if truth.tags[i].new_path >= 0:
            paths_mend(&model.paths, &larger, truth.tags[i].new_path)


cdef Status reserve(Model* model, Work* work, double weight) noexcept nogil:
    seal_truth(model, &work.learning.truth)
    weigh(model, work, work.learning.truth.fingerprint, max(weight, 1e-12))
    cdef Status status = reserve_tag_vector(model, work)
    if status != DONE:
        return status
    if not reserve_prints(model):
        return NO_MEMORY
    if not is_vector_alone(work):
        choose_tag_edges(model, &work.learning, &work.decoding)
        ration_weights(model, work)
    if reserve_edges(model, &work.learning, &work.decoding.inputs, work.learning.worth.weight):
        if reserve_tag_sums(model, work) and reserve_example(model, work):
            return DONE
        cancel_sums(model, work)
    cancel_edges(&work.learning, &work.decoding.inputs)
    return NO_MEMORY


cdef void commit(Model* model, Work* work) noexcept nogil:
    cdef const Truth* truth = &work.learning.truth
    cdef const Worth* worth = &work.learning.worth
    cdef const Recognition* seen = &work.recognition
    cdef int32_t drifting = NO_CLASS
    cdef Py_ssize_t i, n_summed = truth.n if model.settings.rerank else 0
    commit_example(model, work)
    commit_prints(model, work, truth.fingerprint)
    if truth.is_missed and seen.latest == truth.fingerprint and (seen.n > 1 or seen.total + 1 >= TRUSTED_ALONE):
        spell_out(model, truth)
    for i in range(n_summed):
        catch_up_class(model, &model.classes.records[truth.tags[i].owner])
    cdef bint in_burst = notice_tag_burst(model, truth, worth)
    if model.settings.rerank:
        commit_tag_sums(model, work, worth.weight)
    for i in range(n_summed):
        raise_among_commonest(model, truth.tags[i].owner)
    if work.listing.shortlist.n:
        teach_listed_tags(model, work, in_burst)
        if model.settings.rerank and not in_burst:
            drifting = drifting_tag(model, work)
    keep_tag_score(model, work, in_burst)
    commit_tag_vector(model, work, in_burst)
    if in_burst and n_summed and not is_vector_alone(work):
        rehearse(model, work, model.counters.latest_class - 1, worth.weight)
    # Last, because the work has room for a shortlist of the present length.
    model.tagging.mean_tags += (truth.n - model.tagging.mean_tags) / min(model.counters.examples, 1000) + 1e-30
    end_example(model, work, drifting)
