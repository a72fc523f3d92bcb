from ..graph.paths cimport paths_set_owner
from ..graph.trellis cimport trellis_grow
from ..state.model cimport DONE, NO_FREE_PATH, OVER_BUDGET, TRIAL, least_bytes
from ..state.work cimport Reservation, Worth
from ..store.classes cimport NO_CLASS, blank_class
from ..store.features cimport Feature
from ..store.table cimport key_cost, own_key, release_key, table_add, table_reserve
from .budget cimport keep_within_budget
from .columns cimport cancel_columns, commit_columns, reserve_columns
from .edges cimport commit_edges
from .forgetting cimport catch_up, pass_time
from .placing cimport end_trial
from .revision cimport discount_class
from .sweep cimport go_on_sweeping


cdef Status admit_class(const Model* model, Trellis* trellis, int32_t n_classes) noexcept nogil:
    """Say whether one more class than `n_classes` is within the limits. It grows the trellis if that is full."""
    cdef int32_t numbers = n_classes + model.classes.n_lingering
    if n_classes == trellis.n_paths and (model.settings.paper_classes or not trellis_grow(trellis)):
        return NO_FREE_PATH
    if 0 < model.settings.budget < least_bytes(model, trellis, max(model.classes.bound, numbers + 1)):
        return OVER_BUDGET
    return DONE


cdef void add_class(Model* model, int32_t number, int32_t path) noexcept nogil:
    model.classes.records[number] = blank_class(path, model.clock.epoch)
    model.classes.n += 1
    model.classes.bound = max(model.classes.bound, number + 1)
    paths_set_owner(&model.paths, path, number)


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


cdef bint reserve_example(Model* model, Work* work) noexcept nogil:
    """Its columns and features. It is the last reservation: after a failure there is nothing of it to cancel."""
    if not reserve_columns(model, &work.featuriser):
        return False
    if reserve_features(model, work):
        return True
    cancel_columns(&work.featuriser, work.featuriser.n_uses)
    return False


cdef void commit_features(Model* model, Work* work, double weight) noexcept nogil:
    cdef Py_ssize_t i
    cdef Reservation* reservations = work.learning.reservations
    cdef Feature* feature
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


cdef void commit_example(Model* model, Work* work) noexcept nogil:
    """Count it, and commit its columns, features and edges."""
    cdef const Worth* worth = &work.learning.worth
    model.version += 1
    model.counters.examples += 1
    model.totals.examples += worth.weight
    model.totals.mean_weight += (worth.given - model.totals.mean_weight) / min(model.counters.judged + 1.0, 30.0)
    commit_columns(model, &work.featuriser, worth.given)
    commit_features(model, work, worth.weight)


cdef void end_example(Model* model, const Work* work, int32_t drifting) noexcept nogil:
    go_on_sweeping(model)
    if drifting != NO_CLASS:
        discount_class(model, drifting)
    if model.counters.examples == TRIAL:
        end_trial(model)
    if model.settings.forgetting:
        pass_time(model, work.learning.worth.given)
    if model.settings.budget:
        keep_within_budget(model)
