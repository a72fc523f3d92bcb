"""Fills a new model's space, after its classes and columns, and checks how the numbers fit together."""

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from ...base.memory cimport allocate
from ...kernels.softmax cimport Reranker
from ...store.columns cimport NUMBER, VECTOR, Column, column_at
from ...store.space cimport (
    KEPT_RIVALS, LINKS, MOST_KEPT, MOST_NUMBER_AXES, MOST_VECTOR_AXES, Profile, Space, axes_of, bias_of, bytes_of,
    count_kept, kept_at, kept_reserve, links_of, mean_of, profile_of, removed_bias, space_extend, space_reserve,
    unseen_bias, weights_of,
)
from .unpacker cimport allocated, require


cdef int check_placing(const Model* model, size_t n_axes) except -1:
    cdef const Column* column
    cdef bytearray is_taken = bytearray(n_axes)
    cdef size_t i, axis
    require(model.columns.vector_axes <= MOST_VECTOR_AXES, "the vectors' length")
    require(n_axes <= model.columns.vector_axes + MOST_NUMBER_AXES, "the number of axes")
    require(n_axes == 0 or model.columns.n_placed, "a space with no column")
    require(n_axes == 0 or model.classes.bound or model.tagging != NULL, "a space with no class")
    for i in range(model.columns.table.n):
        column = column_at(&model.columns, i)
        is_possible = column.length > 0 if column.kind == VECTOR else column.length <= (column.kind == NUMBER)
        require(is_possible, "a column's length")
        require(<size_t>column.axis + column.length <= n_axes, "a column's axis")
        for axis in range(column.axis, column.axis + column.length):
            require(not is_taken[axis], "an axis that two columns share")
            is_taken[axis] = True
    return 0


cdef int check_classes(const Space* space, const int32_t* classes, int n) except -1:
    cdef int i
    for i in range(n):
        require(0 <= classes[i] < space.n_rows, "a link or a rival")
    return 0


cdef int read_kept(Unpacker source, Space* space, Profile* profile, uint32_t n) except -1:
    cdef uint32_t i
    allocated(kept_reserve(profile, n, space.stride))
    count_kept(space, profile, n)
    for i in range(n):
        source.read_members(&source.layout.kept, kept_at(space, profile, i))
        memset(bytes_of(kept_at(space, profile, i)), 0, space.stride)
        source.read(source.layout.kept_bytes, bytes_of(kept_at(space, profile, i)), space.n_axes)
    source.read(source.layout.kept_rivals, profile.rivals, 4 * KEPT_RIVALS * n)
    return check_classes(space, profile.rivals, KEPT_RIVALS * n)


cdef int read_profile(Unpacker source, Model* model, int32_t owner) except -1:
    cdef Space* space = &model.space
    cdef Profile saved = profile_of(space, owner)[0]
    cdef bint is_removed = model.classes.records[owner].path < 0
    source.read_members(&source.layout.profile, &saved)
    cdef uint32_t n_kept = saved.n_kept
    saved.n_kept = 0
    profile_of(space, owner)[0] = saved
    source.read(source.layout.profile_weights, weights_of(space, owner), 2 * space.n_axes)
    source.read(source.layout.profile_biases, bias_of(space, owner), 4)
    source.read(source.layout.profile_means, mean_of(space, owner), 4 * space.n_axes)
    source.read(source.layout.profile_links, links_of(space, owner), 4 * LINKS)
    check_classes(space, links_of(space, owner), LINKS)
    require(n_kept <= (MOST_KEPT if saved.examples and model.settings.rerank else 0), "the number of kept examples")
    if saved.examples:
        require(not is_removed and bias_of(space, owner)[0] > removed_bias() / 100, "a class's vector")
    else:
        require(bias_of(space, owner)[0] == (removed_bias() if is_removed else unseen_bias()), "an unseen class's bias")
    return read_kept(source, space, profile_of(space, owner), n_kept) if n_kept else 0


cdef int read_space(Unpacker source, Model* model, size_t n_axes, size_t pairs_of_means) except -1:
    cdef Space* space = &model.space
    cdef int32_t owner
    cdef size_t i
    check_placing(model, n_axes)
    if n_axes == 0:
        return 0
    require(pairs_of_means == n_axes * model.classes.bound // 2, "the number of means")  # Before so much is allocated.
    model.judges = <Reranker*>allocate(2 * sizeof(Reranker))
    allocated(model.judges != NULL and space_reserve(space, n_axes, model.classes.bound))
    space_extend(space, n_axes, model.classes.bound)
    source.read_members(&source.layout.space, space)
    for i in range(2):
        source.read_members(&source.layout.judge, model.judges + i)
    for i in range(n_axes):
        source.read_members(&source.layout.axis, axes_of(space) + i)
    for owner in range(space.n_rows):
        read_profile(source, model, owner)
    return 0
