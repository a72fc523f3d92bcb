# The model's recent results on examples that it had yet to learn, by how sure it was.

cdef enum:
    N_BANDS = 80  # Of confidence, finer towards 1.

cdef struct Results:
    float answers[N_BANDS]
    float mistakes[N_BANDS]

cdef struct Cut:
    bint has_evidence
    double confidence  # Infinite if none will do.
    double coverage
    double hits  # The right answers that reach it.

cdef void fade_results(Results* results) noexcept nogil
cdef void count_result(Results* results, double confidence, bint is_right) noexcept nogil
cdef void add_result(Results* results, double confidence, bint is_right) noexcept nogil
cdef Cut find_cut(const Results* overall, const Results* fresh, double precision) noexcept nogil


cdef inline float results_kept() noexcept nogil:
    """With each example."""
    return 1 - 1 / 3000.0
