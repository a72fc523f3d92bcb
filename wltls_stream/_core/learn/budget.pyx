from libc.math cimport sqrt
from libc.stdint cimport uint64_t

from ..base.maths cimport exponential, mix, random_below
from ..base.platform cimport prefetch
from ..state.model cimport model_bytes, spare_budget
from ..store.columns cimport MAIN_TEXT, Column, column_at
from ..store.features cimport Feature, feature_at, feature_bytes
from ..store.keys cimport key_hash
from ..store.prints cimport prints_bytes, prints_halve
from ..store.probes cimport drop_probe, probes_bytes
from ..store.table cimport prefetch_slot
from .columns cimport drop_column
from .keeping cimport thin_kept
from .packing cimport repack
from .thinning cimport Floors, drop_feature, size_when_thinned, thin_feature


cdef enum:
    AT_ONCE = 16  # Visits, whose cache misses overlap.
    MOST_SAMPLED = 1 << 15

cdef double LOWEST_LEVEL = -20, HIGHEST_LEVEL = 80
cdef double ONCE_SHARE = 0.15  # Of the features' bytes, the most that goes to those that have come only once.
cdef double FREED_SHARE = 0.15  # Of the bytes that are visited. The level moves until that holds.


cdef inline bint came_once(const Model* model, const Feature* feature) noexcept nogil:
    return feature.examples < 1.5 * model.totals.mean_weight


cdef Floors floors_for(const Model* model, const Feature* feature, double bar, size_t n_features) noexcept nogil:
    """A weight matters by its size and by how often its feature comes. What has not come for long matters less."""
    bar *= sqrt(1 + (model.counters.examples - feature.last_seen) / <double>n_features)
    return Floors(weight=min(bar / sqrt(feature.examples + 1e-9), 1e38), sum=min(0.06 * bar, 1e38))


cdef void thin_column(Model* model, size_t number) noexcept nogil:
    """Records can bring new names without end, so a column that hardly ever comes goes too, with its kind and scale."""
    cdef const Column* column = column_at(&model.columns, number)
    cdef uint64_t absence = model.counters.examples - column.last_seen
    if column.length:
        return
    if model.features.n == 0 or column.standing != MAIN_TEXT and 4.0 * column.values * column.values <= absence:
        drop_column(model, number)
        model.counters.edits += 1


cdef void visit_feature(Model* model, size_t number) noexcept nogil:
    cdef const Feature* feature = feature_at(&model.features, number)
    cdef size_t n_features = model.features.n, before = model.feature_bytes, size = feature_bytes(feature)
    cdef bint is_once = came_once(model, feature)
    cdef double step, window = min(model.settings.budget / 8.0, 262144.0)
    model.totals.once_bytes += ((size if is_once else 0) - model.totals.once_bytes) / min(n_features, 1024) + 1e-30
    if model.totals.once_bytes * n_features <= ONCE_SHARE * before:
        thin_feature(model, number, floors_for(model, feature, exponential(model.totals.eviction_level), n_features))
        step = max(-1.0, min((FREED_SHARE * size - (<double>before - model.feature_bytes)) / window, 1.0))
        model.totals.eviction_level = max(LOWEST_LEVEL, min(model.totals.eviction_level + step, HIGHEST_LEVEL))
    elif is_once:
        drop_feature(model, number)
    model.counters.edits += 1
    model.counters.evictions += n_features - model.features.n


cdef inline bint must_drop(const Model* model) noexcept nogil:
    cdef bint has_droppable = model.features.n + model.columns.table.n > model.columns.n_placed
    return has_droppable and model_bytes(model) > model.settings.budget


cdef inline void prefetch_parts(const Model* model, size_t number) noexcept nogil:
    """All that dropping a feature touches."""
    cdef const Feature* feature = feature_at(&model.features, number)
    prefetch_slot(&model.features, key_hash(&feature.key))
    prefetch(feature.terms[0])
    prefetch(feature.row.block)


cdef void visit_some(Model* model) noexcept nogil:
    cdef size_t numbers[AT_ONCE]
    cdef size_t i, n_features = model.features.n
    for i in range(AT_ONCE):
        numbers[i] = random_below(&model.counters.random_state, n_features + model.columns.table.n)
        if numbers[i] < n_features:
            prefetch(feature_at(&model.features, numbers[i]))
    for i in range(AT_ONCE):
        if numbers[i] < n_features:
            prefetch_parts(model, numbers[i])
    for i in range(AT_ONCE):
        if numbers[i] < model.features.n:
            visit_feature(model, numbers[i])
        elif numbers[i] >= n_features and numbers[i] - n_features < model.columns.table.n:
            thin_column(model, numbers[i] - n_features)
        if not must_drop(model):
            return


cdef void thin_examples(Model* model) noexcept nogil:
    while prints_bytes(model.prints.size) > spare_budget(model):
        prints_halve(&model.prints)
    while probes_bytes(&model.probes) > spare_budget(model):
        drop_probe(&model.probes, random_below(&model.counters.random_state, model.probes.n))
    thin_kept(model)


cdef void keep_within_budget(Model* model) noexcept nogil:
    """Thin kept examples, then random features."""
    thin_examples(model)
    while must_drop(model):
        visit_some(model)
    model.version += 1


cdef inline bint is_surplus(const Model* model, const Feature* feature, double once_kept) noexcept nogil:
    return came_once(model, feature) and mix(key_hash(&feature.key)) >> 11 >= once_kept * 2.0**53


cdef double share_of_once_kept(const Model* model, double wanted) noexcept nogil:
    cdef double once = 0
    cdef size_t number
    for number in range(model.features.n):
        if came_once(model, feature_at(&model.features, number)):
            once += feature_bytes(feature_at(&model.features, number))
    # They may also fill what the others leave.
    return min(1.0, max(ONCE_SHARE * wanted, wanted - (model.feature_bytes - once)) / max(once, 1.0))


cdef double size_at_level(const Model* model, double level, double once_kept) noexcept nogil:
    """Of the features, from a sample. The earliest are the commonest and differ most, so they count one by one."""
    cdef size_t stride, number = 0, n = model.features.n
    cdef double size = 0, bar = exponential(level)
    cdef const Feature* feature
    while number < n:
        feature, stride = feature_at(&model.features, number), min(1 + 8 * number // MOST_SAMPLED, n - number)
        if not is_surplus(model, feature, once_kept):
            size += stride * <double>size_when_thinned(feature, floors_for(model, feature, bar, n))
        number += stride
    return size


cdef void thin_all(Model* model, double wanted) noexcept nogil:
    """One pass, at the level that leaves the features a little more than the wanted bytes."""
    cdef double level, low = LOWEST_LEVEL, high = HIGHEST_LEVEL, once_kept = share_of_once_kept(model, wanted)
    cdef size_t left, n = model.features.n
    cdef const Feature* feature
    while high - low > 0.02:
        level = (low + high) / 2
        low, high = (level, high) if size_at_level(model, level, once_kept) > wanted else (low, level)
    cdef double bar = exponential(low)
    for left in range(n, 0, -1):
        prefetch_parts(model, left - min(left, <size_t>AT_ONCE))
        feature = feature_at(&model.features, left - 1)
        if is_surplus(model, feature, once_kept):
            drop_feature(model, left - 1)
        else:
            thin_feature(model, left - 1, floors_for(model, feature, bar, n))
    model.totals.eviction_level = max(low, -5.0)
    model.counters.edits += 1
    model.counters.evictions += n - model.features.n


cdef void cut_to_budget(Model* model) noexcept nogil:
    """Random visits would meet each feature many times on the way down, and leave what stays scattered."""
    cdef size_t budget = model.settings.budget
    cdef bint is_deep = model_bytes(model) > budget + budget // 8
    thin_examples(model)
    if is_deep and must_drop(model):
        thin_all(model, <double>budget + model.feature_bytes - model_bytes(model))
    keep_within_budget(model)
    if is_deep:
        repack(model)
