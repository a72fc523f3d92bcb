# The memory of the index, and of its workspace.

cdef inline size_t exemplar_block_bytes(size_t n, size_t stride) noexcept nogil:
    return capacity_for(n) * (sizeof(Exemplar) + stride + 4 * N_EXEMPLAR_RIVALS) + 2 * BLOCK_OVERHEAD if n else 0


cdef size_t index_bytes(size_t n_axes, size_t n_rows) noexcept nogil:
    """Return the size of an index without its exemplars."""
    cdef size_t stride = stride_for(n_axes), row = 6 * stride + sizeof(Prototype) + 4 + 4 * N_LINKS
    return stride * sizeof(Axis) + capacity_for(n_rows) * row + 6 * BUFFER_OVERHEAD if n_axes else 0


cdef bint reserve_exemplars(Prototype* prototype, size_t n, size_t stride) noexcept nogil:
    cdef size_t capacity = capacity_for(n)
    return (
        resize(<void**>&prototype.exemplars, capacity * (sizeof(Exemplar) + stride))
        and resize(<void**>&prototype.rivals, capacity * 4 * N_EXEMPLAR_RIVALS)
    )


cdef void set_exemplar_count(DenseIndex* index, Prototype* prototype, uint32_t n) noexcept nogil:
    index.exemplar_bytes += exemplar_block_bytes(n, index.stride)
    index.exemplar_bytes -= exemplar_block_bytes(prototype.n_exemplars, index.stride)
    index.n_exemplars += <size_t>n - prototype.n_exemplars
    prototype.n_exemplars = n


cdef inline bint reserve_rows(AlignedBuffer* buffer, size_t size) noexcept nogil:
    """Grow a buffer without touching the new pages, which would be a pause. Each row is cleared when it is added."""
    return size <= buffer.size or buffer_resize(buffer, size)


cdef bint index_reserve(DenseIndex* index, size_t n_axes, int32_t n_rows) noexcept nogil:
    """Make room for `index_extend`. Only capacities change, so there is never anything to cancel."""
    cdef size_t stride = stride_for(n_axes), rows = capacity_for(n_rows)
    if stride > index.stride:
        for class_id in range(index.n_rows):
            prototype = prototype_of(index, class_id)
            if prototype.n_exemplars and not reserve_exemplars(prototype, prototype.n_exemplars, stride):
                return False
    return (
        buffer_grow(&index.axes, stride * sizeof(Axis))
        and buffer_grow(&index.prototypes, rows * sizeof(Prototype))
        and reserve_rows(&index.weights, rows * stride * 2)
        and buffer_grow(&index.biases, rows * 4)
        and reserve_rows(&index.means, rows * stride * 4)
        and buffer_grow(&index.links, rows * N_LINKS * 4)
    )


cdef void widen_rows(char* rows, size_t n, size_t old_size, size_t new_size) noexcept nogil:
    """Pad each of n rows with zeros, in place. The last row moves first, so that none is overwritten."""
    while n:
        n -= 1
        memmove(rows + n * new_size, rows + n * old_size, old_size)
        memset(rows + n * new_size + old_size, 0, new_size - old_size)


cdef void clear_prototype(DenseIndex* index, int32_t class_id, float bias) noexcept nogil:
    """Reset everything of a class but its exemplars."""
    cdef Prototype* prototype = prototype_of(index, class_id)
    prototype.examples, prototype.mean_scale, prototype.n_offered, prototype.epoch = 0, 0, 0, 0
    bias_of(index, class_id)[0] = bias
    memset(weights_of(index, class_id), 0, 2 * index.stride)
    memset(mean_of(index, class_id), 0, 4 * index.stride)
    for i in range(N_LINKS):
        links_of(index, class_id)[i] = class_id


cdef void index_extend(DenseIndex* index, size_t n_axes, int32_t n_rows) noexcept nogil:
    """Add the axes and rows that were reserved. Everything that is stored lies at the centre of a new axis."""
    cdef size_t stride = stride_for(n_axes), header = sizeof(Exemplar)
    if stride > index.stride:
        widen_rows(index.weights.start, index.n_rows, 2 * index.stride, 2 * stride)
        widen_rows(index.means.start, index.n_rows, 4 * index.stride, 4 * stride)
        for class_id in range(index.n_rows):
            prototype = prototype_of(index, class_id)
            widen_rows(prototype.exemplars, prototype.n_exemplars, header + index.stride, header + stride)
            index.exemplar_bytes += exemplar_block_bytes(prototype.n_exemplars, stride)
            index.exemplar_bytes -= exemplar_block_bytes(prototype.n_exemplars, index.stride)
    if n_axes > index.n_axes:
        index.age = index.next_scale_check = 0
    index.n_axes, index.stride = n_axes, stride
    for class_id in range(index.n_rows, n_rows):
        clear_prototype(index, class_id, UNSEEN_BIAS)
    index.n_rows = n_rows


cdef void drop_exemplars(DenseIndex* index, int32_t class_id) noexcept nogil:
    cdef Prototype* prototype = prototype_of(index, class_id)
    set_exemplar_count(index, prototype, 0)
    release(prototype.exemplars)
    release(prototype.rivals)
    prototype.exemplars, prototype.rivals, prototype.n_offered = NULL, NULL, 0


cdef void index_free(DenseIndex* index) noexcept nogil:
    """Free the index, and leave it empty and ready for use."""
    for row in range(index.prototypes.size // sizeof(Prototype)):  # A row past `n_rows` can hold a reservation.
        drop_exemplars(index, row)
    buffer_free(&index.axes)
    buffer_free(&index.prototypes)
    buffer_free(&index.weights)
    buffer_free(&index.biases)
    buffer_free(&index.means)
    buffer_free(&index.links)
    memset(index, 0, sizeof(DenseIndex))


cdef void lay_out_dense(DenseWorkspace* work, Arena* arena, Capacity capacity, size_t max_labels) noexcept nogil:
    """Lay out the arrays that do not depend on the number of axes. The example that adds the first axis needs one."""
    work.choices = <ExemplarChoice*>take(arena, max_labels, sizeof(ExemplarChoice))
    if not capacity.has_vectors:
        return
    cdef size_t k = max(<size_t>capacity.classes, <size_t>N_EXEMPLAR_RIVALS + 1)
    work.neighbor_stats = <NeighborStats*>take(arena, capacity.classes, sizeof(NeighborStats))
    work.found = take_candidates(arena, MAX_SCANNED_CLASSES + k)
    lay_out_sorter(&work.sorter, arena, MAX_SCANNED_CLASSES + k)
    work.neighbors = <int32_t*>take(arena, 2 * k, 4)


cdef bint reserve_arrays(DenseWorkspace* work, size_t stride, size_t n_classes) noexcept nogil:
    """Lay out the arrays that have an item for each axis or class. The vector must be read again afterwards."""
    if not grow(&work.block, &work.block_capacity, 40 * stride + n_classes // 8 + 65):
        return False
    work.values = <double*>line_aligned(work.block)
    work.direction.z = <float*>(work.values + stride)
    work.replayed.z = work.direction.z + stride
    work.old_direction.z = work.replayed.z + stride
    work.old_replayed.z = work.old_direction.z + stride
    work.ratios = work.old_replayed.z + stride
    work.shifts = work.ratios + stride
    work.direction.quantized = <int16_t*>(work.shifts + stride)
    work.replayed.quantized = work.direction.quantized + stride
    work.old_direction.quantized = work.replayed.quantized + stride
    work.old_replayed.quantized = work.old_direction.quantized + stride
    work.visited = <uint8_t*>(work.old_replayed.quantized + stride)
    return True
