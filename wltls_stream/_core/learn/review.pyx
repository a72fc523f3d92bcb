from libc.stdint cimport uint64_t

from ..base.clock cimport kept_since
from ..base.maths cimport mix, random_below
from ..base.memory cimport allocate, release
from ..kernels.costs cimport EXPONENTIAL
from ..predict.decoding cimport price_edges
from ..predict.scoring cimport find_edge_margins
from ..predict.shortlist cimport list_unrecognised, place_of
from ..state.model cimport spare_budget
from ..state.work cimport Borrowed, Reviewing
from ..store.classes cimport ClassTotals
from ..store.example cimport Entry
from ..store.features cimport Feature
from ..store.keys cimport Key
from ..store.probes cimport MOST_PROBES, WIDEST_PROBE, Probe, Trace, add_probe, drop_probe, probe_bytes
from ..store.sums cimport Posting, Term, term_find
from ..store.table cimport table_find
from .bursts cimport is_bursting
from .reranker cimport loosen, teach_shared

cdef uint64_t SPARSEST = <uint64_t>4  # No more than one example in so many is a probe.
cdef double REVIEWS = 0.5  # For each example of a stream that is all bursts.
cdef double FULL_RATE = 256  # With fewer probes than this, they are reviewed less.
cdef double MOST_SIGHTS = 4  # The shared weights remember about so many reviews of each probe.


cdef bint reserve_probe(const Model* model, Work* work) noexcept nogil:
    """Reservoir sampling decides whether the example is to be one. After a failure, cancel."""
    cdef Reviewing* reviewing = &work.learning.reviewing
    cdef uint64_t draw = mix(model.counters.examples ^ model.counters.random_state)
    cdef size_t n = work.example.n, size = model.probes.bytes + probe_bytes(n) + (MOST_PROBES + 1) * sizeof(Probe)
    reviewing.traces, reviewing.records = NULL, NULL
    if not (model.settings.rerank and is_bursting(model)) or work.learning.worth.is_repeat or not 0 < n <= WIDEST_PROBE:
        return True
    if draw % max(model.counters.bursts, SPARSEST * MOST_PROBES) >= MOST_PROBES or size > spare_budget(model):
        return True
    reviewing.traces = <Trace*>allocate(n * sizeof(Trace))
    if model.probes.n == 0:
        reviewing.records = <Probe*>allocate(MOST_PROBES * sizeof(Probe))
    return reviewing.traces and (model.probes.n or reviewing.records)


cdef void cancel_probe(Work* work) noexcept nogil:
    release(work.learning.reviewing.traces)
    release(work.learning.reviewing.records)


cdef void commit_probe(Model* model, Work* work, int32_t owner) noexcept nogil:
    cdef Trace* traces = work.learning.reviewing.traces
    cdef const Entry* entries = work.example.entries
    cdef double value, weight = work.learning.worth.weight
    cdef Py_ssize_t i
    for i in range(work.example.n):
        value = max(-1e30, min(entries[i].value, 1e30))
        traces[i] = Trace(hash=entries[i].hash, value=value, added=weight * work.listing.terms.sizes[i])
    if model.probes.n == 0:
        model.probes.records = work.learning.reviewing.records
    if model.probes.n == MOST_PROBES:
        drop_probe(&model.probes, random_below(&model.counters.random_state, MOST_PROBES))
    cdef Probe probe = Probe(traces=traces, weight=weight, owner=owner, n=work.example.n, epoch=model.clock.epoch)
    add_probe(&model.probes, probe)


cdef void take_out(Borrowed* borrowed, ClassTotals* totals, double added, double weight) noexcept nogil:
    """Make one term look as if the probe had never come."""
    cdef Term* term = borrowed.term
    cdef double before = borrowed.place.total, left = before - added if before > 1.001 * added else 0
    borrowed.totals, borrowed.posting = term.totals, borrowed.place[0]
    borrowed.place[0] = Posting(total=left, correction=borrowed.posting.correction if left else 0)
    term.totals.total = max(term.totals.total - (before - left), 0.0)
    term.totals.examples = max(term.totals.examples - weight, 0.0)
    if left == 0 and term.n > 1:  # The number of classes must stay, and only its ratio to the examples is read.
        term.totals.examples = (term.totals.examples + 1) * term.n / (term.n - 1) - 1
    totals.total = max(totals.total - (before - left), 0.0)
    totals.squares = max(totals.squares - (before * before - left * left), 0.0)


cdef void borrow(Model* model, Reviewing* reviewing, const Probe* probe) noexcept nogil:
    """Take the probe out of the sums, and write it as an example."""
    cdef ClassTotals* totals = &model.classes.records[probe.owner].totals
    cdef Borrowed* borrowed
    cdef Feature* feature
    cdef Trace trace
    cdef double kept
    cdef size_t i
    for i in range(probe.n):
        trace, borrowed = probe.traces[i], reviewing.borrowed + i
        feature = <Feature*>table_find(&model.features, NULL, trace.hash) if model.features.n else NULL
        reviewing.entries[i] = Entry(key=feature.key if feature else Key(0, 0), hash=trace.hash, value=trace.value)
        borrowed.feature, borrowed.place = feature, NULL
        if feature == NULL:
            continue
        # Forgetting is lazy, so the stored numbers have only faded up to their feature's epoch.
        kept = min(1.0, kept_since(&model.clock, probe.epoch) / kept_since(&model.clock, feature.row.epoch))
        kept = 1 if feature.examples <= probe.weight else kept
        borrowed.examples, borrowed.term = feature.examples, feature.terms[trace.value < 0]
        feature.examples = max(feature.examples - kept * probe.weight, 0.0)
        borrowed.place = term_find(borrowed.term, probe.owner)
        if borrowed.place:
            take_out(borrowed, totals, kept * trace.added, kept * probe.weight)
    totals.examples = max(totals.examples - probe.weight, 0.0)


cdef void put_back(const Reviewing* reviewing, Py_ssize_t n) noexcept nogil:
    cdef Borrowed* borrowed
    cdef Py_ssize_t i
    for i in range(n - 1, -1, -1):
        borrowed = reviewing.borrowed + i
        if borrowed.feature:
            borrowed.feature.examples = borrowed.examples
        if borrowed.place:
            borrowed.term.totals, borrowed.place[0] = borrowed.totals, borrowed.posting


cdef void review(Model* model, Work* work) noexcept nogil:
    """Now and then, score a random probe as if it were new, and teach the shared weights by that.

    It overwrites what the work had found for the present example.
    """
    cdef size_t n_probes = model.probes.n
    cdef double rate = REVIEWS * min(1.0, n_probes / FULL_RATE) * model.counters.bursts / model.counters.examples
    if random_below(&model.counters.random_state, 1 << 20) >= rate * (1 << 20):
        return
    cdef const Probe* probe = &model.probes.records[random_below(&model.counters.random_state, n_probes)]
    if <uint64_t>probe.owner + 1 == model.counters.latest_class:
        return
    cdef ClassTotals* totals = &model.classes.records[probe.owner].totals
    cdef ClassTotals whole = totals[0]
    cdef Entry* entries = work.example.entries
    cdef Py_ssize_t right, n = work.example.n
    borrow(model, &work.learning.reviewing, probe)
    work.example.entries, work.example.n = work.learning.reviewing.entries, probe.n
    find_edge_margins(model, work)
    price_edges(model, &work.decoding, EXPONENTIAL, NULL)  # A loss in Python could fail, with the probe out.
    list_unrecognised(model, work)
    right = place_of(&work.listing.shortlist, probe.owner) if totals.examples > 1e-3 * probe.weight else -1
    work.example.entries, work.example.n, totals[0] = entries, n, whole
    put_back(&work.learning.reviewing, probe.n)
    teach_shared(model, work, right, 1)
    loosen(&model.reranker, 1 - 1 / (MOST_SIGHTS * max(<double>n_probes, FULL_RATE)))
