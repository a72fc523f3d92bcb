from ..base.platform cimport prefetch
from ..graph.trellis cimport quotient
from ..kernels.costs cimport CUSTOM
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport margin_offset

cdef const Kernels* kernels = chosen_kernels()


cdef void find_margins(const Model* model, Decoding* decoding, int n_edges) noexcept nogil:
    """`n_edges` can include those of a slice that the example's class is about to add."""
    kernels.compute_margins(&decoding.inputs, margin_offset(model), n_edges, decoding.margins)


cdef bint price_edges(const Model* model, Decoding* decoding, Loss loss, const CustomLoss* custom) noexcept nogil:
    """Turn the margins into costs, ready for a search. Only a custom loss can fail."""
    cdef int edge, n_edges = model.paths.trellis.n_edges
    decoding.n_ranked = 0
    if model.classes.n == 0:
        return True
    if loss != CUSTOM:
        kernels.edge_costs(loss, decoding.margins, &model.paths, decoding.costs)
    elif custom.price(custom.context, decoding.margins, decoding.costs, n_edges):
        for edge in range(n_edges):
            decoding.costs[edge] += model.paths.blocked[edge]
    else:
        return False
    decoding.search.paths = &model.paths
    decoding.search.costs = decoding.costs
    kernels.viterbi(&decoding.search)
    return True


cdef void rank_classes(const Model* model, Decoding* decoding, Py_ssize_t k) noexcept nogil:
    """Put at least the k cheapest classes into `decoding.classes`."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef Py_ssize_t i
    cdef int32_t rank, depth, prefix
    k = min(k, model.classes.n)
    if k <= decoding.n_ranked:
        return
    kernels.find_cheapest(&decoding.search, k, False)
    decoding.n_ranked = decoding.search.found.n
    for i in range(decoding.n_ranked):
        rank = decoding.search.found.ranks[i]
        depth = rank & trellis.slice_mask
        prefix = quotient(rank, trellis.slices[depth].stride)
        decoding.classes[i] = model.paths.owners[depth][prefix]
        decoding.paths[i] = trellis.slices[depth].first_path + prefix
        prefetch(model.classes.records + decoding.classes[i])


cdef double path_cost(const Model* model, const Decoding* decoding, int32_t owner) noexcept nogil:
    cdef int32_t edges[MAX_SLICES + 1]
    cdef double cost = 0
    cdef int i
    for i in range(path_edges(&model.paths.trellis, model.classes.records[owner].path, edges)):
        cost += decoding.costs[edges[i]]
    return cost
