from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ..base.maths cimport mix
from ..kernels.joint cimport Terms
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport Nearness
from ..store.classes cimport NO_CLASS
from ..store.example cimport Entry
from ..store.keys cimport is_incidental
from ..store.prints cimport BUCKET, CAME_LAST, MOST_COUNT, class_in, count_in, prefetch_print, prints_find
from ..store.sums cimport Posting, term_find
from .remembering cimport remember_tags

cdef const Kernels* kernels = chosen_kernels()
cdef double SELDOM = 1.6  # A sum of fewer examples than this is of one.


cdef void take_prints(const Model* model, Work* work) noexcept nogil:
    cdef const Entry* entries = work.example.entries
    cdef Recognition* seen = &work.recognition
    cdef uint64_t bits, exact = 1, keys = 2, lasting = 2
    cdef Py_ssize_t i, n_lasting = 0
    cdef double rarest = model.totals.examples
    cdef bint is_lasting
    for i in range(work.example.n):
        memcpy(&bits, &entries[i].value, 8)
        is_lasting = not is_incidental(&entries[i].key)
        exact += mix(entries[i].hash + bits)
        keys += entries[i].hash
        lasting += entries[i].hash if is_lasting else 0
        n_lasting += is_lasting
        rarest = min(rarest, work.lookup.features[i].examples)
    seen.exact_print, seen.near_print = mix(exact), mix(lasting if 2 * n_lasting >= work.example.n else keys)
    if 2 * rarest > model.totals.examples:  # Where most examples have these features, only their values tell.
        seen.near_print = 0
    if work.sighting.is_present:
        seen.exact_print = mix(seen.exact_print + work.sighting.fingerprint)
        seen.near_print = mix(seen.near_print + work.sighting.fingerprint) if seen.near_print and work.example.n else 0
    prefetch_print(&model.prints, seen.exact_print)
    prefetch_print(&model.prints, seen.near_print)


cdef void recognise(const Model* model, Recognition* seen) noexcept nogil:
    cdef uint64_t* found[BUCKET]
    cdef int i, n_exact = prints_find(&model.prints, seen.exact_print, found)
    seen.n, seen.total, seen.latest = n_exact or prints_find(&model.prints, seen.near_print, found), 0, NO_CLASS
    for i in range(seen.n):
        seen.classes[i], seen.counts[i] = class_in(found[i][0]), count_in(found[i][0])
        seen.total += seen.counts[i]
        seen.latest = seen.classes[i] if found[i][0] & CAME_LAST else seen.latest
    # Its kind is how often it came, whether with several labels, and whether it is only near.
    seen.kind = (7 if seen.total >= MOST_COUNT else min(seen.total, 7) - 1) + 8 * (seen.n > 1) + 16 * (n_exact == 0)
    if model.tagging:
        remember_tags(model, seen)


cdef void recognise_by_sums(const Model* model, Work* work) noexcept nogil:
    """An example with no print is still familiar if a listed class has most of its terms, and had some only once."""
    cdef const Terms* terms = &work.listing.terms
    cdef Shortlist* shortlist = &work.listing.shortlist
    cdef Recognition* seen = &work.recognition
    cdef const Posting* posting
    cdef Py_ssize_t i, best = shortlist.best
    cdef double whole = 1e-30, once = 0, one_example = SELDOM * model.totals.mean_weight
    kernels.find_held(terms, shortlist)
    for i in range(terms.n):
        whole += terms.sizes[i] * terms.sizes[i]
    for i in range(shortlist.n):
        best = i if shortlist.held[i] > shortlist.held[best] else best
    cdef double held = shortlist.held[best] / whole
    for i in range(terms.n if held > 0.6 else 0):
        posting = term_find(terms.terms[i], shortlist.classes[best])
        if posting != NULL and posting.total < one_example * terms.sizes[i]:
            once += terms.sizes[i] * terms.sizes[i]
    once /= whole
    if once > 0.05:
        seen.n, seen.total, seen.counts[0], seen.classes[0] = 1, 1, 1, shortlist.classes[best]
        seen.kind = PRINT_KINDS + 4 * ((held > 0.75) + (held > 0.9)) + (once > 0.15) + (once > 0.3) + (once > 0.5)


cdef Py_ssize_t nearest_place(const Work* work) noexcept nogil:
    """Of the listed class that has the nearest kept example."""
    cdef Py_ssize_t i, best = 0
    for i in range(work.listing.shortlist.n):
        best = i if work.listing.nearness[i].least < work.listing.nearness[best].least else best
    return best


cdef void recognise_by_kept(const Model* model, Work* work) noexcept nogil:
    """So is a vector that is unusually near to one kept example, and to no other of that class."""
    cdef Recognition* seen = &work.recognition
    cdef Py_ssize_t best = nearest_place(work)
    cdef const Nearness* near = work.listing.nearness + best
    cdef double blurs = near.least / max(model.space.blur, 1e-30)
    if near.place >= 0 and blurs < 3 and 6 * near.least < near.second:
        seen.n, seen.total, seen.counts[0], seen.classes[0] = 1, 1, 1, work.listing.shortlist.classes[best]
        seen.kind = PRINT_KINDS + (blurs < 2) + (blurs < 1) + (blurs < 0.3)
