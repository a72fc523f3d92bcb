# Read-only views of the model's insides, for explanations, the command line, the paper's error bound and tests.


def has_class(Engine engine, label):
    return engine.labels.class_id_of(label) != NO_CLASS


def has_rejections(Engine engine):
    """Return whether the model has been taught "none of these", or that an answer was wrong."""
    return engine.model.context.classes.none_class > 0 or engine.model.stream.n_rejections > 0


def has_integer_feature_keys(Engine engine):
    """Return whether the key of any feature that was learned is an integer that fits in 64 bits."""
    return bool(engine.model.has_integer_keys)


cdef list edges_of_class(const Model* model, int32_t class_id):
    cdef int32_t edges[MAX_SLICES + 1]
    cdef int n = path_edges(&model.trellis.paths.graph, model.context.classes.records[class_id].path, edges)
    return [edges[i] for i in range(n)]


def codewords(Engine engine):
    """Return, for each class, its label and the edges of its path."""
    with engine.lock.guard(READING):
        return [
            (label, edges_of_class(&engine.model, class_id))
            for class_id, label in enumerate(engine.labels.by_id) if label is not None
        ]


def count_features(Engine engine, x):
    """Return how many features the example has, and how many of them the model knows. A vector counts as one."""
    cdef Call call = engine.call_on(x, READING)
    with call:
        engine.ensure_forward(call, 1)
        n = call.work.example.n + call.work.dense.is_present
        return n, n - call.work.rerank.terms.n_unknown


def nearest_exemplar_distances(Engine engine, x, list labels):
    """Return the distance to each label's nearest exemplar, or None if it has none. Without a vector, return {}."""
    cdef Call call = engine.call_on(x, READING | RELEASES_GIL)
    cdef const DenseIndex* index = &engine.model.dense
    cdef dict distances = {}
    with call:
        engine.ensure_forward(call, 1)
        if not call.work.dense.is_present:
            return distances
        for label in labels:
            squares = [
                kernels.neighbor_stats(
                    index, in_scale_of(index, &call.work.dense.direction, class_id), prototype_of(index, class_id), -1
                ).nearest
                for class_id in class_ids_of(engine, (label,)) if prototype_of(index, class_id).n_exemplars
            ]
            distances[label] = sqrt(max(min(squares) - MIN_DISTANCE, 0.0)) if squares else None
    return distances


def edge_margins(Engine engine, x):
    """Return every edge's margin, as the bytes of single-precision floats."""
    cdef Call call = engine.call_on(x, READING)
    with call:
        engine.ensure_forward(call, 1)
        return (<char*>call.work.trellis.decoding.margins)[:4 * engine.model.trellis.paths.graph.n_edges]


def shortlist_scores(Engine engine, x):
    """Return the listed labels' unnormalised probabilities, which do not saturate at 1, or a tagger's probabilities."""
    cdef Call call = engine.call_on(x, READING)
    cdef const Probabilities* probabilities = &call.work.rerank.probabilities
    with call:
        engine.ensure_forward(call, 1)
        core.make_shortlist(&engine.model, &call.work)
        floor = probabilities.unlisted if engine.model.settings.is_multilabel else 0.0
        return {
            engine.labels.by_id[probabilities.classes[i]]: probabilities.shares[i] + floor
            for i in range(call.work.rerank.shortlist.n) if probabilities.classes[i] != NO_CLASS
        }


def decode_margins(Engine engine, margins, Py_ssize_t k):
    """Return the k cheapest labels under an array of float32 margins, and how many prefixes the search expanded."""
    cdef const Model* model = &engine.model
    cdef list keep_alive = []
    cdef const float* given = <const float*>borrow_array(keep_alive, margins, "f", 4)
    cdef Call call = engine.new_call(READING | RELEASES_GIL)
    cdef Decoding* decoding = &call.work.trellis.decoding
    with call:
        if len(margins) != model.trellis.paths.graph.n_edges:
            raise ValueError("there must be one margin for each edge")
        if not core.reserve_workspace(model, &call.work, k):
            raise MemoryError
        for edge in range(model.trellis.paths.graph.n_edges):
            decoding.margins[edge] = max(-MAX_MARGIN, min(given[edge], MAX_MARGIN))
        if not trellis.find_costs(&model.trellis, decoding, model.trellis.loss, &call.work.trellis.custom_loss):
            engine.raise_for(LOSS_RAISED, call)
        trellis.rank_classes(&model.trellis, decoding, &model.context, k)
        labels = [engine.labels.by_id[decoding.classes[i]] for i in range(decoding.n_ranked)]
        return labels, decoding.search.expansions


def longest_probe_sequence(Engine engine):
    """Return the longest run of filled slots in the terms' hash table, which bounds the cost of a look-up."""
    cdef const HashTable* table = &engine.model.reranker.terms
    cdef size_t at, run = 0, longest = 0
    with engine.lock.guard(READING):
        if table.index.slots == NULL:
            return 0
        for at in range(<size_t>1 << table.index.bits):
            run = run + 1 if table.index.slots[at] else 0
            longest = max(longest, run)
    return longest
