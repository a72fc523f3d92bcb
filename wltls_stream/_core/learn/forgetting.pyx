from libc.stdint cimport uint32_t

from ..base.clock cimport clock_advance, evidence_kept, kept_since
from ..state.model cimport BY_BOTH, BY_VECTOR
from ..store.rows cimport row_forget
from ..store.sums cimport term_forget
from .reranker cimport loosen


cdef void pass_time(Model* model, double weight) noexcept nogil:
    """Age what every example uses. The rest catches up when it is next used."""
    cdef uint32_t before = model.clock.epoch
    clock_advance(&model.clock, model.settings.forgetting * min(weight, 1.0))  # A heavy example is still one.
    if model.clock.epoch == before:
        return
    cdef double kept = kept_since(&model.clock, before)
    model.totals.examples *= kept
    catch_up(model, &model.constant)
    loosen(&model.reranker, kept)
    if model.space.n_axes:
        loosen(model.judges + <int>BY_VECTOR, kept)
        loosen(model.judges + <int>BY_BOTH, kept)


cdef void catch_up(const Model* model, Feature* feature) noexcept nogil:
    cdef double kept = evidence_kept(&model.clock, feature.row.epoch, feature.examples)
    cdef int sign
    row_forget(&feature.row, kept_since(&model.clock, feature.row.epoch))
    feature.row.epoch = model.clock.epoch
    feature.examples *= kept
    for sign in range(2):
        if feature.terms[sign]:
            term_forget(feature.terms[sign], kept)


cdef void catch_up_class(const Model* model, Class* record) noexcept nogil:
    cdef double kept = evidence_kept(&model.clock, record.epoch, record.totals.examples)
    record.epoch = model.clock.epoch
    record.totals.examples *= kept
    record.totals.total *= kept
    record.totals.squares *= kept * kept
