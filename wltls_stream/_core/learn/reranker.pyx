from libc.math cimport sqrt

from ..kernels.softmax cimport MAX_JOINT, N_SIGNS
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport LIKENESS
from ..state.model cimport BY_BOTH, BY_TERMS, BY_VECTOR, first_shared
from ..state.work cimport is_vector_alone

cdef const Kernels* kernels = chosen_kernels()
cdef double LISTED_DRIFT = 1e-4
cdef double LIKENESS_STEP = 0.3
cdef double ENOUGH_CLASSES = 32, ENOUGH_MISTAKES = 200
cdef double LEAST_BOLDNESS = 0.002, VECTOR_BOLDNESS = 0.01
cdef double OVERSURE = -0.7  # A mean lead below this shows that the shared weights have gone wrong.
cdef double ESTABLISHED = 8  # Examples. A wave of smaller classes is no sign of that.
cdef double RECOVERY = 3e-3  # Then they move this far towards their start at each step, and listen again.


cdef void teach_listed(Reranker* reranker, const Shortlist* shortlist, bint is_listed, double step) noexcept nogil:
    """A Kalman filter's step on the logistic loss. The little drift keeps it listening."""
    cdef double direction[N_SIGNS]
    cdef double spread = 0, curvature = step * max(shortlist.listed * (1 - shortlist.listed), 0.01)
    cdef int a, b
    for a in range(N_SIGNS):
        direction[a] = 0
        for b in range(N_SIGNS):
            direction[a] += reranker.listed_covariance[a][b] * shortlist.signs[b]
        spread += direction[a] * shortlist.signs[a]
    cdef double scale = 1 / (1 + curvature * max(spread, 0.0))
    for a in range(N_SIGNS):
        reranker.listed_weights[a] += step * (is_listed - shortlist.listed) * scale * direction[a]
        for b in range(N_SIGNS):
            reranker.listed_covariance[a][b] -= direction[a] * direction[b] * (curvature * scale)
        if reranker.listed_covariance[a][a] < 1:
            reranker.listed_covariance[a][a] += LISTED_DRIFT * curvature


cdef bint teach_likeness(Reranker* reranker, const Shortlist* shortlist, Py_ssize_t right, double w) noexcept nogil:
    """Returns whether a copy is kept. What that is worth differs by stream, and says nothing of the other weights."""
    cdef const float* likeness = shortlist.joint[LIKENESS]
    cdef double expected = 0, most = 0
    cdef Py_ssize_t i
    for i in range(shortlist.n):
        expected += likeness[i] * shortlist.odds[i] / shortlist.total_odds
        most = max(most, likeness[i])
    reranker.weights[LIKENESS] += LIKENESS_STEP * w * (likeness[right] - expected)
    return most > 0


cdef inline double boldness(const Model* model, Judge judge) noexcept nogil:
    """A full step on one early mistake can turn every answer round: among few classes, or on a vector's large features.

    The covariance shrinks as much more slowly. Once many mistakes have shaped it, few classes need no such care.
    """
    cdef double share = model.classes.n / ENOUGH_CLASSES
    cdef double tried = min((1 - model.totals.accuracy) * model.counters.judged / ENOUGH_MISTAKES, 1.0)
    cdef double least = max(LEAST_BOLDNESS, tried * tried * (share < 1))
    return max(least, min(share * share * share, 1.0 if judge == BY_TERMS else VECTOR_BOLDNESS))


cdef void teach_judge(Model* model, Judge judge, const Shortlist* shortlist, Py_ssize_t right, double w) noexcept nogil:
    """`right` is the right class's place on the shortlist, or -1."""
    cdef Reranker* reranker = &model.reranker if judge == BY_TERMS else model.judges + <int>judge
    cdef bint is_by_paths = judge == BY_TERMS and not model.settings.rerank
    cdef int a
    teach_listed(reranker, shortlist, right >= 0, w)
    if right < 0 or judge == BY_VECTOR and teach_likeness(reranker, shortlist, right, w):
        return
    cdef double step = w if is_by_paths else w * boldness(model, judge)
    cdef double lead = kernels.step_reranker(reranker, shortlist, right, step)
    if is_by_paths or shortlist.examples[right] >= ESTABLISHED:
        reranker.lead += min(w, 1.0) * (max(-10.0, min(lead, 10.0)) - reranker.lead) / 1000
    for a in range(shortlist.n_joint if reranker.lead < OVERSURE else 0):
        reranker.weights[a] += RECOVERY * w * (first_shared(judge, a) - reranker.weights[a])
        reranker.covariance[a][a] += RECOVERY * w * (reranker.covariance[a][a] < 1)
    if is_by_paths:
        reranker.weights[0] = max(reranker.weights[0], 1e-3)  # The order must stay the loss's.


cdef void teach_shared(Model* model, const Work* work, Py_ssize_t right, double step) noexcept nogil:
    """Teach every judge that has seen the example."""
    if not is_vector_alone(work):
        teach_judge(model, BY_TERMS, &work.listing.shortlist, right, step)
    if work.sighting.is_present:
        teach_judge(model, BY_VECTOR, &work.listing.by_vector, right, step)
    if work.listing.verdict == &work.listing.by_both:
        teach_judge(model, BY_BOTH, &work.listing.by_both, right, step)


cdef void teach_terms(Work* work, Py_ssize_t right, bint in_burst) noexcept nogil:
    """By now the example must be in its class's sums."""
    cdef const Shortlist* shortlist = &work.listing.shortlist
    kernels.step_corrections(&work.listing.terms, shortlist, right, work.learning.worth.step)
    if not in_burst:
        kernels.step_bonuses(&work.listing.terms, shortlist, right, work.learning.worth.shared_step)


cdef void loosen(Reranker* reranker, double kept) noexcept nogil:
    """Their precision decays, but no direction may grow less certain than it was at the start."""
    cdef double scales[MAX_JOINT]
    cdef int a, b
    for a in range(MAX_JOINT):
        scales[a] = 1 / sqrt(max(kept, reranker.covariance[a][a]))
    for a in range(MAX_JOINT):
        for b in range(MAX_JOINT):
            reranker.covariance[a][b] *= scales[a] * scales[b]
