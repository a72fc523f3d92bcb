from libc.stdint cimport uint64_t

from ..graph.paths cimport paths_allocate, paths_set_owner, paths_shrink
from ..graph.trellis cimport trellis_grow
from ..predict.shortlist cimport make_shortlist
from ..state.model cimport DONE, NO_FREE_PATH, NO_MEMORY, OVER_BUDGET, least_bytes
from ..state.work cimport Reservation
from ..store.classes cimport NO_CLASS, blank_class, classes_reserve, lowest_free_number
from ..store.features cimport Feature
from ..store.table cimport key_cost, own_key, release_key, table_add, table_reserve
from .assignment cimport choose_free_path
from .bursts cimport notice_burst
from .class_sums cimport cancel_sums, commit_sums, reserve_sums
from .columns cimport cancel_columns, commit_columns, reserve_columns
from .edges cimport cancel_edges, choose_edges, commit_edges, reserve_edges
from .rehearsal cimport rehearse
from .reranker cimport teach_reranker
from .upkeep cimport catch_up, catch_up_class, keep_within_budget, pass_time


cdef Status learn(Model* model, Work* work, int32_t* owner, double weight) noexcept nogil:
    """Learn an example that was measured. An owner of NO_CLASS asks for a new class, and receives its number."""
    weight = max(weight, 1e-12)
    make_shortlist(model, work)
    cdef Status status
    if owner[0] == NO_CLASS:
        status = learn_new_class(model, work, owner, weight)
    else:
        status = DONE if reserve(model, work, owner[0], model.classes.records[owner[0]].path, weight) else NO_MEMORY
    if status == DONE:
        commit(model, work, owner[0], weight)
    return status


cdef Status admit_class(const Model* model, Trellis* trellis, int32_t n_classes) noexcept nogil:
    """Say whether one more class than `n_classes` is within the limits. It grows the trellis if that is full."""
    if n_classes == trellis.n_paths and (model.settings.paper_classes or not trellis_grow(trellis)):
        return NO_FREE_PATH
    if 0 < model.settings.budget < least_bytes(model, trellis, max(model.classes.bound, n_classes + 1)):
        return OVER_BUDGET
    return DONE


cdef Status learn_new_class(Model* model, Work* work, int32_t* owner, double weight) noexcept nogil:
    """Reserve the example, and only if that works, add its class."""
    cdef Trellis before = model.paths.trellis
    cdef int32_t path, number = lowest_free_number(&model.classes), bound = max(model.classes.bound, number + 1)
    cdef uint64_t random_state = model.counters.random_state
    cdef Status status = admit_class(model, &model.paths.trellis, model.classes.n)
    if status == DONE and paths_allocate(&model.paths) and classes_reserve(&model.classes, bound):
        path = choose_free_path(model, work, &random_state)
        if reserve(model, work, number, path, weight):
            model.counters.random_state = random_state
            model.classes.records[number] = blank_class(path, model.clock.epoch)
            model.classes.n += 1
            model.classes.bound = bound
            paths_set_owner(&model.paths, path, number)
            owner[0] = number
            return DONE
    paths_shrink(&model.paths, &before)
    return NO_MEMORY if status == DONE else status


cdef bint reserve(Model* model, Work* work, int32_t owner, int32_t path, double weight) noexcept nogil:
    choose_edges(model, &work.learning.update, &work.decoding, path)
    if reserve_edges(model, &work.learning, &work.decoding.inputs, weight):
        if reserve_sums(model, work, owner) and reserve_columns(model, &work.featuriser):
            if reserve_features(model, work):
                return True
            cancel_columns(&work.featuriser, work.featuriser.n_uses)
        cancel_sums(model, work)
    cancel_edges(&work.learning, &work.decoding.inputs)
    return False


cdef bint reserve_features(Model* model, Work* work) noexcept nogil:
    cdef Reservation* reservations = work.learning.reservations
    cdef Py_ssize_t i, undone
    if work.lookup.n_unknown == 0:
        return True
    if not table_reserve(&model.features, work.lookup.n_unknown):
        return False
    for i in range(work.example.n):
        if work.lookup.features[i] == &work.lookup.unknown:
            reservations[i].key = work.example.entries[i].key
            if not own_key(&reservations[i].key):
                for undone in range(i):
                    if work.lookup.features[undone] == &work.lookup.unknown:
                        release_key(&reservations[undone].key)
                return False
    return True


cdef void commit(Model* model, Work* work, int32_t owner, double weight) noexcept nogil:
    cdef Py_ssize_t i
    cdef Reservation* reservations = work.learning.reservations
    cdef Feature* feature
    cdef bint in_burst = False
    model.version += 1
    model.counters.examples += 1
    model.totals.examples += weight
    commit_columns(model, &work.featuriser, weight)
    for i in range(work.example.n):
        feature = work.lookup.features[i]
        if feature == &work.lookup.unknown:
            feature = <Feature*>table_add(&model.features, reservations[i].key, work.example.entries[i].hash)
            feature.row.epoch = model.clock.epoch
            model.feature_bytes += key_cost(&feature.key)
            work.lookup.features[i] = feature
            work.decoding.inputs.rows[i] = &feature.row
    commit_edges(model, &work.learning, &work.decoding.inputs)
    # Forgetting comes after the step, which was planned on the variances as they were.
    for i in range(work.example.n):
        feature = work.lookup.features[i]
        if feature.row.epoch != model.clock.epoch:
            catch_up(model, feature)
        feature.examples += weight
        feature.last_seen = model.counters.examples
    if model.settings.rerank:
        catch_up_class(model, &model.classes.records[owner])
        in_burst = notice_burst(model, owner, weight)
        commit_sums(model, work, owner, weight)
    teach_reranker(model, &work.listing, owner, weight, in_burst)
    if in_burst:
        rehearse(model, work, owner, weight)
    if model.settings.forgetting:
        pass_time(model, weight)
    if model.settings.budget:
        keep_within_budget(model)
