from libc.stdint cimport uint64_t
from libc.string cimport memset

from ..base.platform cimport prefetch
from ..state.model cimport Sweep
from ..store.classes cimport Class, ClassTotals
from ..store.features cimport Feature, feature_at
from ..store.sums cimport (
    VACANT, Posting, Term, owner_at, smallest_total, term_bytes, term_compact, term_drop, term_find, term_postings,
    term_slots,
)
from .forgetting cimport catch_up


cdef enum:  # Effort is counted in sums, not in time, so that a model's state follows from its input alone.
    STEP = 1 << 17
    FEATURE_EFFORT = 16
    AHEAD = 8


cdef size_t drop_lingering(Model* model, Term** term) noexcept nogil:
    """Returns the effort."""
    cdef const Class* records = model.classes.records
    cdef Term* own = term[0]
    cdef unsigned slot, n = own.n, slots = term_slots(own)
    cdef size_t size = term_bytes(own)
    for slot in range(slots):
        while owner_at(own, slot) != VACANT and records[owner_at(own, slot)].laps:
            if model.tagging == NULL:  # An example that loses a tag is still an example.
                own.totals.total = max(own.totals.total - term_postings(own)[slot].total, smallest_total())
            term_drop(own, slot)
    if own.n < n:
        term_compact(term)
        model.feature_bytes += term_bytes(term[0]) - size
    return n


cdef inline void discount_sum(Model* model, Term* term, int32_t owner) noexcept nogil:
    cdef float kept = model.sweep.kept
    cdef ClassTotals* totals = &model.sweep.new
    cdef Posting* posting = term_find(term, owner)
    if posting == NULL:
        return
    cdef double left = max(term.totals.total - (1 - kept) * posting.total, smallest_total())
    if model.tagging == NULL:
        term.totals.examples *= min(1.0, left / max(term.totals.total, smallest_total()))
        term.totals.total = left
    posting[0] = Posting(total=max(kept * posting.total, smallest_total()), correction=0)
    totals.total += posting.total
    totals.squares += <double>posting.total * posting.total


cdef size_t visit(Model* model, Feature* feature) noexcept nogil:
    cdef int32_t discounted = <int32_t>model.sweep.discounted - 1
    cdef size_t effort = FEATURE_EFFORT
    cdef int sign
    for sign in range(2 if model.classes.n_lingering else 0):
        if feature.terms[sign]:
            effort += drop_lingering(model, &feature.terms[sign])
    if discounted >= 0 and (term_find(feature.terms[0], discounted) or term_find(feature.terms[1], discounted)):
        catch_up(model, feature)
        for sign in range(2):
            discount_sum(model, feature.terms[sign], discounted)
    return effort


cdef void end_lap(Model* model) noexcept nogil:
    cdef const Sweep* sweep = &model.sweep
    cdef ClassTotals* totals
    cdef Class* record
    cdef int32_t number
    if sweep.discounted:  # What the class has learned meanwhile stays.
        totals = &model.classes.records[sweep.discounted - 1].totals
        totals.examples = sweep.new.examples + max(totals.examples - sweep.old.examples, 0.0)
        totals.total = sweep.new.total + max(totals.total - sweep.old.total, 0.0)
        totals.squares = sweep.new.squares + sweep.kept * max(totals.squares - sweep.old.squares, 0.0)
    memset(&model.sweep, 0, sizeof(Sweep))
    for number in range(model.classes.bound if model.classes.n_lingering else 0):
        record = model.classes.records + number
        if record.laps == 1:
            model.classes.n_lingering -= 1
            model.classes.first_free = min(model.classes.first_free, number)
        record.laps -= record.laps > 0
    if model.classes.n_lingering:
        model.sweep.left = model.features.n + 1


cdef void go_on_sweeping(Model* model) noexcept nogil:
    """New features come at the end, and a dropped one is replaced from there, so going down misses none."""
    if model.sweep.left == 0:
        return
    cdef size_t effort = 0, left = min(model.sweep.left - 1, <uint64_t>model.features.n)
    while left and effort < STEP:
        left -= 1
        prefetch(feature_at(&model.features, left - min(left, <size_t>2 * AHEAD)))
        prefetch(feature_at(&model.features, left - min(left, <size_t>AHEAD)).terms[0])
        effort += visit(model, feature_at(&model.features, left))
    model.sweep.left = left + 1
    model.counters.edits += model.sweep.discounted > 0
    if left == 0:
        end_lap(model)


cdef void finish_sweeping(Model* model) noexcept nogil:
    while model.sweep.left:
        go_on_sweeping(model)


cdef void sweep_out(Model* model, int32_t owner) noexcept nogil:
    """Start on the sums of a class that has just been removed."""
    if model.sweep.discounted == <uint64_t>owner + 1:
        model.sweep.discounted = 0
    model.classes.records[owner].laps = 2 if model.sweep.left else 1
    model.classes.n_lingering += 1
    model.sweep.left = model.sweep.left or model.features.n + 1
    go_on_sweeping(model)


cdef void sweep_discount(Model* model, int32_t owner, double kept) noexcept nogil:
    """The sweep must be at rest."""
    cdef ClassTotals old = model.classes.records[owner].totals
    cdef ClassTotals new = ClassTotals(examples=kept * old.examples, total=0, squares=0)
    model.sweep = Sweep(left=model.features.n + 1, discounted=owner + 1, kept=kept, old=old, new=new)
    go_on_sweeping(model)
