"""A look inside the model: for `debug_one`, the command line, the paper's error bound, and the tests of the kernels."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from ..graph.trellis cimport MAX_SLICES, path_edges
from ..kernels.costs cimport margin_limit
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport least_distance
from ..predict.decoding cimport price_edges, rank_classes
from ..predict.scoring cimport prepare
from ..predict.shortlist cimport make_shortlist
from ..state.model cimport LOSS_RAISED, Model
from ..state.work cimport Decoding
from ..store.classes cimport NO_CLASS
from ..store.space cimport Space, profile_of
from ..store.table cimport Index
from .call cimport Call
from .engine cimport Engine
from .lock cimport AT_LENGTH, READING

cdef const Kernels* kernels = chosen_kernels()


cdef list edges_of(const Model* model, int32_t number):
    cdef int32_t edges[MAX_SLICES + 1]
    return [edges[i] for i in range(path_edges(&model.paths.trellis, model.classes.records[number].path, edges))]


def codewords(Engine engine):
    """Return a list of each class's label and edges."""
    with engine.lock.turn(READING):
        return [
            (label, edges_of(&engine.model, number))
            for number, label in enumerate(engine.labels.objects) if label is not None
        ]


def count_features(Engine engine, x):
    """Return how many the example has, and how many of them the model knows. Its vector counts as one."""
    cdef Call call = engine.call_on(x, READING)
    with call:
        engine.ensure_measured(call, 1)
        n = call.work.example.n + call.work.sighting.is_present
        return n, n - call.work.lookup.n_unknown


def nearest_kept(Engine engine, x, list labels):
    """Return the distance to each class's nearest kept example, or None for one with none. With no vector, nothing."""
    cdef Call call = engine.call_on(x, READING | AT_LENGTH)
    cdef const Space* space = &engine.model.space
    cdef dict distances = {}
    with call:
        engine.ensure_measured(call, 1)
        for label in labels if call.work.sighting.is_present else ():
            number = engine.labels.number_of(label)
            squares = [
                kernels.find_nearness(space, &call.work.sighting.point, profile_of(space, part), -1).least
                for part in ([number, *engine.labels.parts.get(number, ())] if number != NO_CLASS else [])
                if profile_of(space, part).n_kept
            ]
            distances[label] = sqrt(max(min(squares) - least_distance(), 0.0)) if squares else None
    return distances


def margins(Engine engine, x):
    """Return every edge's margin, as single-precision bytes."""
    cdef Call call = engine.call_on(x, READING)
    with call:
        engine.ensure_measured(call, 1)
        return (<char*>call.work.decoding.margins)[:4 * engine.model.paths.trellis.n_edges]


def shortlist_odds(Engine engine, x):
    """Return the listed classes' odds, which unlike probabilities do not level off, or a tagger's probabilities."""
    cdef Call call = engine.call_on(x, READING)
    cdef const Shortlist* shortlist = &call.work.listing.shortlist
    with call:
        engine.ensure_measured(call, 1)
        make_shortlist(&engine.model, &call.work)
        floor = call.work.chances.unlisted if engine.model.tagging else 0.0
        return {
            engine.labels.objects[call.work.chances.classes[i]]: call.work.chances.shares[i] + floor
            for i in range(shortlist.n) if call.work.chances.classes[i] != NO_CLASS
        }


def decode(Engine engine, const float[::1] margins, Py_ssize_t k):
    """Return the k cheapest classes under these margins, and how many prefixes the search expanded."""
    cdef Call call = engine.new_call(READING | AT_LENGTH)
    cdef Decoding* decoding = &call.work.decoding
    cdef int edge
    with call:
        if margins.shape[0] != engine.model.paths.trellis.n_edges:
            raise ValueError("there must be one margin for each edge")
        if not prepare(&engine.model, &call.work, k):
            raise MemoryError
        for edge in range(margins.shape[0]):
            decoding.margins[edge] = max(-margin_limit(), min(margins[edge], margin_limit()))
        if not price_edges(&engine.model, decoding, engine.model.settings.loss, &call.work.custom_loss):
            engine.check(LOSS_RAISED, call)
        rank_classes(&engine.model, decoding, k)
        labels = [engine.labels.objects[decoding.classes[i]] for i in range(decoding.n_ranked)]
        return labels, decoding.search.expansions


def longest_run(Engine engine):
    """The most slots in a row that the feature table has filled, and so the most that a lookup can visit."""
    cdef const Index* index = &engine.model.features.index
    cdef size_t at, run = 0, longest = 0
    with engine.lock.turn(READING):
        for at in range(<size_t>1 << index.bits if index.slots else 0):
            run = run + 1 if index.slots[at].number else 0
            longest = max(longest, run)
    return longest


def has_class(Engine engine, label):
    return engine.labels.number_of(label) != NO_CLASS
