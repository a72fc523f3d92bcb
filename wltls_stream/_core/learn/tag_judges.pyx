from libc.math cimport sqrtf

from ..kernels.sigmoids cimport Marks
from ..kernels.softmax cimport Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport BY_BOTH, BY_TERMS, BY_VECTOR, Judge
from ..state.tagging cimport Bias
from ..state.work cimport Listing, Worth, is_vector_alone
from ..store.classes cimport Class

cdef const Kernels* kernels = chosen_kernels()
cdef double SHORTEST_MEMORY = 20, LONGEST_MEMORY = 4000  # Examples.
cdef double YOUNG = 100  # The tags of the first examples are mostly new, which would teach that none is ever right.


cdef void teach_judge(Model* model, Judge judge, const Shortlist* shortlist, Marks* marks, double step) noexcept nogil:
    """What the features are worth changes as the model learns, and fastest at first."""
    cdef double memory = min(model.counters.examples / 4.0, 1 / max(model.settings.forgetting, 1 / LONGEST_MEMORY))
    cdef double maturity = min(model.counters.examples / YOUNG, 1.0)
    step *= maturity * maturity
    kernels.find_errors(shortlist, marks)
    kernels.step_tag_judge(
        &model.tagging.judges[<int>judge], shortlist, marks, step, 1 - step / (SHORTEST_MEMORY + memory)
    )


cdef void teach_biases(Model* model, const Shortlist* shortlist, const Marks* marks, float step) noexcept nogil:
    """AdaGrad's step. With forgetting, a bias never stops listening."""
    cdef float most = 1 / max(64 * model.settings.forgetting, 1e-18)
    cdef Py_ssize_t i
    cdef Bias* bias
    for i in range(shortlist.n):
        bias = model.tagging.biases + shortlist.classes[i]
        bias.squares = min(bias.squares + step * marks.errors[i] * marks.errors[i] + <float>1e-20, most)
        bias.value += <float>0.3 * step * marks.errors[i] / sqrtf(bias.squares + 3)


cdef void soften_errors(const Model* model, const Shortlist* shortlist, Marks* marks) noexcept nogil:
    """A tag whose burst is over would only ever be lowered. So that counts less for each example that it is overdue."""
    cdef const Class* record
    cdef double overdue
    cdef Py_ssize_t i
    for i in range(shortlist.n):
        record = model.classes.records + shortlist.classes[i]
        overdue = model.counters.examples - record.last_seen
        overdue *= min(record.totals.examples / model.totals.examples, 1.0)
        marks.errors[i] *= 0.5 if marks.errors[i] > 0 else 1 / (1 + overdue)


cdef void teach_listed_tags(Model* model, Work* work, bint in_burst) noexcept nogil:
    """By now the example must be in its tags' sums. A burst flatters its tags, so it teaches only corrections."""
    cdef Listing* listing = &work.listing
    cdef Marks* marks = &work.learning.truth.marks
    cdef const Worth* worth = &work.learning.worth
    if not in_burst:
        if not is_vector_alone(work):
            teach_judge(model, BY_TERMS, &listing.shortlist, marks, worth.shared_step)
        if work.sighting.is_present:
            teach_judge(model, BY_VECTOR, &listing.by_vector, marks, worth.shared_step)
        if listing.verdict == &listing.by_both:
            teach_judge(model, BY_BOTH, &listing.by_both, marks, worth.shared_step)
        teach_biases(model, &listing.shortlist, marks, worth.shared_step)  # By the last judge's errors.
    if not model.settings.rerank or is_vector_alone(work):
        return
    if in_burst or work.sighting.is_present:  # Otherwise the errors are these already.
        kernels.find_errors(&listing.shortlist, marks)
    if in_burst:
        soften_errors(model, &listing.shortlist, marks)
    kernels.step_tag_corrections(&listing.terms, &listing.shortlist, marks, worth.step)
    if not in_burst:
        kernels.step_tag_bonuses(&listing.terms, &listing.shortlist, marks, worth.shared_step)
