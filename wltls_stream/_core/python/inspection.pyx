"""A look inside the model: for `debug_one`, the paper's error bound, and the tests of the kernels."""

from libc.stdint cimport int32_t

from .call cimport Call
from .engine cimport Engine

from .lock cimport AT_LENGTH, READING, Hold, acquire, unlock
from ..kernels.losses cimport margin_limit
from ..state.model cimport Model
from ..kernels.rerank cimport Shortlist
from ..predict.scoring cimport prepare, price_edges, rank_classes
from ..predict.shortlist cimport make_shortlist
from ..graph.trellis cimport MAX_SLICES, path_edges


cdef list edges_of(const Model* model, int32_t number):
    cdef int32_t edges[MAX_SLICES + 1]
    return [edges[i] for i in range(path_edges(&model.paths.trellis, model.classes.records[number].path, edges))]


def codewords(Engine engine):
    """Return a list of each class's label and edges."""
    cdef Hold hold
    acquire(&engine.lock, &hold, READING)
    try:
        return [
            (label, edges_of(&engine.model, number))
            for number, label in enumerate(engine.labels.objects) if label is not None
        ]
    finally:
        unlock(&engine.lock, &hold)


def margins(Engine engine, x):
    """Return every edge's margin, as single-precision bytes."""
    cdef Hold hold
    cdef Call call = engine.take_call()
    call.read(x, engine.largest_value)
    engine.lock_for(call, &hold, READING)
    try:
        engine.ensure_measured(call, 1)
        answer = (<char*>call.work.margins)[:4 * engine.model.paths.trellis.n_edges]
    finally:
        unlock(&engine.lock, &hold)
    engine.give_back(call)
    return answer


def shortlist_odds(Engine engine, x):
    """Return the listed classes' odds. Unlike probabilities, they do not level off when the model is sure."""
    cdef Hold hold
    cdef Call call = engine.take_call()
    cdef const Shortlist* shortlist = &call.work.shortlist
    call.read(x, engine.largest_value)
    engine.lock_for(call, &hold, READING)
    try:
        engine.ensure_measured(call, 1)
        make_shortlist(&engine.model, &call.work)
        pairs = [(engine.labels.objects[shortlist.classes[i]], shortlist.odds[i]) for i in range(shortlist.n)]
    finally:
        unlock(&engine.lock, &hold)
    engine.give_back(call)
    return dict(pairs)


def decode(Engine engine, const float[::1] margins, Py_ssize_t k):
    """Return the k cheapest classes under these margins, and how many prefixes the search expanded."""
    cdef Hold hold
    cdef Call call = Call()
    cdef int edge
    engine.lock_for(call, &hold, READING | AT_LENGTH)
    try:
        if margins.shape[0] != engine.model.paths.trellis.n_edges:
            raise ValueError("there must be one margin for each edge")
        if not prepare(&engine.model, &call.work, k):
            raise MemoryError
        for edge in range(margins.shape[0]):
            call.work.margins[edge] = max(-margin_limit(), min(margins[edge], margin_limit()))
        engine.check(price_edges(&engine.model, &call.work), call)
        rank_classes(&engine.model, &call.work, k)
        labels = [engine.labels.objects[call.work.ranking[i]] for i in range(call.work.n_ranked)]
        return labels, call.work.search.expansions
    finally:
        unlock(&engine.lock, &hold)
