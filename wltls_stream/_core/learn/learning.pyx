from libc.stdint cimport uint64_t

from ..base.maths cimport natural_log
from ..graph.paths cimport paths_allocate, paths_shrink
from ..graph.trellis cimport Trellis
from ..predict.shortlist cimport likeliest_part, make_shortlist, place_of
from ..state.model cimport DONE, NO_MEMORY
from ..state.work cimport Worth, is_vector_alone
from ..store.classes cimport NO_CLASS, classes_reserve, lowest_free_number
from .assignment cimport choose_free_path
from .bursts cimport notice_burst
from .class_sums cimport cancel_sums, commit_sums, reserve_sums
from .edges cimport cancel_edges, choose_edges, ration_weights, reserve_edges
from .examples cimport add_class, admit_class, commit_example, end_example, reserve_example
from .forgetting cimport catch_up_class
from .monitoring cimport drifting_class, keep_score
from .rehearsal cimport rehearse
from .repeats cimport commit_prints, reserve_prints, weigh
from .reranker cimport teach_shared, teach_terms
from .review cimport cancel_probe, commit_probe, is_probe, reserve_probe, review
from .vectors cimport commit_vector, reserve_vector


cdef Status learn(Model* model, Work* work, int32_t* owner, double weight) noexcept nogil:
    """Learn an example that was measured. An owner of NO_CLASS asks for a new class, and receives its number."""
    make_shortlist(model, work)
    cdef int32_t part = likeliest_part(model, work, owner[0])
    cdef Status status
    weigh(model, work, part, max(weight, 1e-12))
    if part == NO_CLASS:
        status = learn_new_class(model, work, owner)
        part = owner[0]
    else:
        status = reserve(model, work, part, model.classes.records[part].path)
    if status == DONE:
        commit(model, work, part)
    return status


cdef Status learn_new_class(Model* model, Work* work, int32_t* owner) noexcept nogil:
    """Reserve the example, and only if that works, add its class."""
    cdef Trellis before = model.paths.trellis
    cdef int32_t path, number = lowest_free_number(&model.classes), bound = max(model.classes.bound, number + 1)
    cdef uint64_t random_state = model.counters.random_state
    cdef Status status = admit_class(model, &model.paths.trellis, model.classes.n)
    if status == DONE and not (paths_allocate(&model.paths) and classes_reserve(&model.classes, bound)):
        status = NO_MEMORY
    if status == DONE:
        path = choose_free_path(model, work, &random_state)
        status = reserve(model, work, number, path)
        if status == DONE:
            model.counters.random_state = random_state
            add_class(model, number, path)
            owner[0] = number
            return DONE
    paths_shrink(&model.paths, &before)
    return status


cdef Status reserve(Model* model, Work* work, int32_t owner, int32_t path) noexcept nogil:
    cdef Status status = reserve_vector(model, work, owner)
    if status != DONE:
        return status
    if reserve_probe(model, work) and reserve_prints(model) and reserve_weights(model, work, owner, path):
        return DONE
    cancel_probe(work)
    return NO_MEMORY


cdef bint reserve_weights(Model* model, Work* work, int32_t owner, int32_t path) noexcept nogil:
    if not (is_probe(work) or is_vector_alone(work)):
        choose_edges(model, &work.learning.update, &work.decoding, path)
        ration_weights(model, work)
    if reserve_edges(model, &work.learning, &work.decoding.inputs, work.learning.worth.weight):
        if reserve_sums(model, work, owner) and reserve_example(model, work):
            return True
        cancel_sums(model, work)
    cancel_edges(&work.learning, &work.decoding.inputs)
    return False


cdef inline bint is_flooded(const Model* model) noexcept nogil:
    """Whether most examples are of unusually small classes, which would teach that smallness is what counts."""
    return model.totals.small_share > 0.5


cdef bint commit_class(Model* model, Work* work, int32_t owner) noexcept nogil:
    """Add the example to its class's sums, and return whether it came in a burst."""
    cdef const Worth* worth = &work.learning.worth
    if not model.settings.rerank:
        return notice_burst(model, owner, worth, 1)
    catch_up_class(model, &model.classes.records[owner])
    cdef bint is_small, in_burst = notice_burst(model, owner, worth, 1)
    cdef double pace = max(0.005, min(30.0 / model.counters.examples, 0.05))  # Young classes grow faster.
    if not in_burst and worth.copy < 0.5:  # It settles where one example in ten is of a smaller class.
        is_small = natural_log(max(model.classes.records[owner].totals.examples, 1.0)) < model.totals.usual_size
        model.totals.small_share += (is_small - model.totals.small_share) / 64 + 1e-30
        pace *= 0.1 if is_flooded(model) else 1  # A flood that lasts becomes what is usual.
        model.totals.usual_size = max(0.0, model.totals.usual_size + pace * (0.1 - is_small))
    commit_sums(model, work, owner, worth.weight)
    return in_burst


cdef void commit(Model* model, Work* work, int32_t owner) noexcept nogil:
    cdef const Worth* worth = &work.learning.worth
    cdef Py_ssize_t right = place_of(&work.listing.shortlist, owner)
    cdef int32_t drifting = NO_CLASS
    commit_example(model, work)
    commit_prints(model, work, owner)
    cdef bint in_burst = commit_class(model, work, owner)
    keep_score(model, work, owner, in_burst)
    if work.listing.shortlist.n and not in_burst:
        if not is_flooded(model):
            teach_shared(model, work, right, worth.shared_step)
        if model.settings.rerank:
            drifting = drifting_class(model, work, owner)
    if is_probe(work):
        commit_probe(model, work, owner)
    elif model.settings.rerank and right >= 0 and not is_vector_alone(work):
        teach_terms(work, right, in_burst)
    commit_vector(model, work, owner, in_burst)
    if in_burst and model.settings.rerank and not is_vector_alone(work):
        rehearse(model, work, owner, worth.weight)
        review(model, work)
    end_example(model, work, drifting)
