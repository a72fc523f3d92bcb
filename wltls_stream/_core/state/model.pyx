from libc.string cimport memset

from ..base.lines cimport lines_free
from ..base.memory cimport BLOCK_OVERHEAD, release
from ..base.platform cimport padded
from ..graph.paths cimport paths_bytes, paths_free
from ..graph.trellis cimport trellis_exact, trellis_growing
from ..kernels.joint cimport N_JOINT, first_weight
from ..kernels.softmax cimport MAX_JOINT, N_SIGNS
from ..kernels.vectors cimport N_VECTOR_JOINT
from ..store.classes cimport CLASS_BYTES
from ..store.columns cimport column_at
from ..store.features cimport feature_at, release_feature
from ..store.prints cimport prints_bytes
from ..store.probes cimport drop_probe, probes_bytes
from ..store.rows cimport block_size
from ..store.space cimport space_bytes, space_free
from ..store.table cimport SPARE_BYTES, table_free


cdef enum:
    MODEL_BYTES = 3808  # What the budget counts for the struct. A constant, so that a new field thins no saved model.


cdef double first_shared(Judge judge, int feature) noexcept nogil:
    """Where a judge's weights start."""
    cdef double[N_VECTOR_JOINT] by_vector = [0.5, 0, 0, 0.2, 1, 2, -1, 2, 0, 0, 0, 0]
    cdef double[N_BOTH_JOINT] by_both = [0.5, 0, 0, 0.5, 0]
    return by_vector[feature] if judge == BY_VECTOR else by_both[feature] if judge == BY_BOTH else first_weight(feature)


cdef void start_reranker(Reranker* reranker, Judge judge, int n_joint) noexcept nogil:
    cdef int feature
    memset(reranker, 0, sizeof(Reranker))
    for feature in range(n_joint):
        reranker.weights[feature] = first_shared(judge, feature)
    reranker.listed_weights[0] = 1
    for feature in range(N_SIGNS):
        reranker.listed_covariance[feature][feature] = 1
    for feature in range(MAX_JOINT):
        reranker.covariance[feature][feature] = 1


cdef bint model_start(Model* model, uint64_t seed) noexcept nogil:
    """Set up a zeroed model that has its settings. It allocates nothing, and fails if the trellis is too large."""
    model.version = 1
    model.counters.random_state = seed
    model.totals.eviction_level = -5
    model.totals.burstiness = 1
    model.totals.mean_weight = 1
    start_reranker(&model.reranker, BY_TERMS, N_JOINT if model.settings.rerank else 1)
    if model.settings.paper_classes:
        return trellis_exact(&model.paths.trellis, model.settings.width, model.settings.paper_classes)
    return trellis_growing(&model.paths.trellis, model.settings.width)


cdef void model_free(Model* model) noexcept nogil:
    cdef size_t i
    for i in range(model.features.n):
        release_feature(feature_at(&model.features, i))
    for i in range(model.columns.table.n):
        release(column_at(&model.columns, i).sample)
    table_free(&model.features)
    table_free(&model.columns.table)
    while model.probes.n:
        drop_probe(&model.probes, 0)
    lines_free(&model.prints.lines)
    space_free(&model.space)
    release(model.judges)
    release(model.tagging.biases if model.tagging else NULL)
    release(model.tagging)
    paths_free(&model.paths)
    release(model.classes.records)
    release(model.constant.row.block)


cdef size_t vector_bytes(size_t n_axes, int32_t n_classes) noexcept nogil:
    return space_bytes(n_axes, n_classes) + 2 * sizeof(Reranker) + BLOCK_OVERHEAD if n_axes else 0


cdef size_t least_bytes(const Model* model, const Trellis* trellis, int32_t n_classes) noexcept nogil:
    """The size of a model that has dropped every feature, column and example that it can."""
    if n_classes == 0 and model.tagging == NULL:  # A tagger can learn examples before it has a class.
        return MODEL_BYTES
    cdef size_t fixed = MODEL_BYTES + (sizeof(Tagging) + BLOCK_OVERHEAD if model.tagging else 0)
    cdef size_t constant_row = block_size(0, padded(trellis.n_edges) // 16) + BLOCK_OVERHEAD
    cdef size_t spare_pages = SPARE_BYTES * (2 if model.settings.is_raw else 1)
    cdef size_t vectors = vector_bytes(model.space.n_axes, n_classes) + model.columns.placed_bytes
    return fixed + paths_bytes(trellis) + <size_t>n_classes * CLASS_BYTES + constant_row + spare_pages + vectors


cdef size_t least_with(const Model* model, const Trellis* trellis, int32_t n_classes, Growth growth) noexcept nogil:
    cdef size_t n_axes = model.space.n_axes, size = least_bytes(model, trellis, n_classes) + growth.bytes
    return size + vector_bytes(n_axes + growth.axes, n_classes) - vector_bytes(n_axes, n_classes)


cdef size_t model_bytes(const Model* model) noexcept nogil:
    """An upper bound that follows from the saved state alone, so a budget acts the same after a restart."""
    cdef size_t examples = prints_bytes(model.prints.size) + probes_bytes(&model.probes) + model.space.kept_bytes
    cdef size_t learned = model.feature_bytes + model.columns.bytes + examples
    return least_bytes(model, &model.paths.trellis, model.classes.bound) + learned


cdef size_t spare_budget(const Model* model) noexcept nogil:
    """What the prints may take, and the probes too: a sixteenth of what the budget leaves beside the classes."""
    if not model.settings.budget:
        return <size_t>-1
    cdef size_t least = least_bytes(model, &model.paths.trellis, max(model.classes.bound, 1))
    return (model.settings.budget - min(least, model.settings.budget)) // 16
