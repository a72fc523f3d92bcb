from libc.stdint cimport uint64_t

from ..base.maths cimport natural_log
from ..graph.paths cimport paths_allocate, paths_set_owner, paths_shrink
from ..graph.trellis cimport trellis_grow
from ..kernels.softmax cimport Shortlist
from ..predict.shortlist cimport make_shortlist, place_of
from ..state.model cimport DONE, NO_FREE_PATH, NO_MEMORY, OVER_BUDGET, TRIAL, least_bytes
from ..state.work cimport Reservation, Worth, is_vector_alone
from ..store.classes cimport NO_CLASS, answer_of, blank_class, classes_reserve, lowest_free_number
from ..store.features cimport Feature
from ..store.table cimport key_cost, own_key, release_key, table_add, table_reserve
from .assignment cimport choose_free_path
from .budget cimport keep_within_budget
from .bursts cimport notice_burst
from .class_sums cimport cancel_sums, commit_sums, reserve_sums
from .columns cimport cancel_columns, commit_columns, reserve_columns
from .edges cimport cancel_edges, choose_edges, commit_edges, ration_weights, reserve_edges
from .forgetting cimport catch_up, catch_up_class, pass_time
from .monitoring cimport drifting_class, keep_score
from .placing cimport end_trial
from .rehearsal cimport rehearse
from .repeats cimport commit_prints, reserve_prints, weigh
from .reranker cimport teach_shared, teach_terms
from .review cimport cancel_probe, commit_probe, is_probe, reserve_probe, review
from .revision cimport discount_class
from .sweep cimport go_on_sweeping
from .vectors cimport commit_vector, reserve_vector


cdef int32_t likeliest_part(const Model* model, const Work* work, int32_t owner) noexcept nogil:
    """Of a class and those that were merged into it, the one that fits the example best learns it."""
    cdef const Shortlist* shortlist = work.listing.verdict
    cdef int32_t part = owner
    cdef float best = -1
    cdef Py_ssize_t i
    for i in range(shortlist.n if model.classes.n_merged else 0):
        if answer_of(&model.classes, shortlist.classes[i]) == owner and shortlist.odds[i] > best:
            part, best = shortlist.classes[i], shortlist.odds[i]
    return part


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


cdef Status admit_class(const Model* model, Trellis* trellis, int32_t n_classes) noexcept nogil:
    """Say whether one more class than `n_classes` is within the limits. It grows the trellis if that is full."""
    cdef int32_t numbers = n_classes + model.classes.n_lingering
    if n_classes == trellis.n_paths and (model.settings.paper_classes or not trellis_grow(trellis)):
        return NO_FREE_PATH
    if 0 < model.settings.budget < least_bytes(model, trellis, max(model.classes.bound, numbers + 1)):
        return OVER_BUDGET
    return DONE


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
            model.classes.records[number] = blank_class(path, model.clock.epoch)
            model.classes.n += 1
            model.classes.bound = bound
            paths_set_owner(&model.paths, path, number)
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


cdef inline bint is_flooded(const Model* model) noexcept nogil:
    """Whether most examples are of unusually small classes, which would teach that smallness is what counts."""
    return model.totals.small_share > 0.5


cdef bint commit_class(Model* model, Work* work, int32_t owner) noexcept nogil:
    """Add the example to its class's sums, and return whether it came in a burst."""
    cdef const Worth* worth = &work.learning.worth
    if not model.settings.rerank:
        return notice_burst(model, owner, worth)
    catch_up_class(model, &model.classes.records[owner])
    cdef bint is_small, in_burst = notice_burst(model, owner, worth)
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
    model.version += 1
    model.counters.examples += 1
    model.totals.examples += worth.weight
    model.totals.mean_weight += (worth.given - model.totals.mean_weight) / min(model.counters.judged + 1.0, 30.0)
    commit_columns(model, &work.featuriser, worth.given)
    commit_features(model, work, worth.weight)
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
    go_on_sweeping(model)
    if drifting != NO_CLASS:
        discount_class(model, drifting)
    if model.counters.examples == TRIAL:
        end_trial(model)
    if model.settings.forgetting:
        pass_time(model, worth.given)
    if model.settings.budget:
        keep_within_budget(model)
