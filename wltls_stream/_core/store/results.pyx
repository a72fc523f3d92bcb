from libc.math cimport INFINITY, sqrt

cdef float KEPT = 1 - 1 / 3000.0
cdef float LEAST = 1e-20  # Keeps slow subnormal numbers away.
cdef double FEWEST_ANSWERS = 30
cdef double TELLING = 2  # There must be so many answers that the precision allows this many mistakes.


cdef inline double band_start(double band) noexcept nogil:
    cdef double rest = 1 - band / N_BANDS
    return 1 - rest * rest


cdef inline bint is_enough(double answers, double allowed) noexcept nogil:
    return answers >= FEWEST_ANSWERS and allowed * answers >= TELLING


cdef void add_result(Results* results, double confidence, bint is_right) noexcept nogil:
    cdef int band
    for band in range(N_BANDS):
        results.answers[band] = results.answers[band] * KEPT + LEAST
        results.mistakes[band] = results.mistakes[band] * KEPT + LEAST
    band = min(<int>(N_BANDS * (1 - sqrt(max(1 - confidence, 0.0)))), N_BANDS - 1)
    results.answers[band] += 1
    results.mistakes[band] += not is_right


cdef Cut find_cut(const Results* overall, const Results* fresh, double precision) noexcept nogil:
    """The lowest confidence above which all answers met the precision, and any fresh ones did not clearly miss it."""
    cdef double answers = 0, excess = 0, fresh_excess = 0, allowed = 1 - precision, more, part
    cdef Cut cut = Cut(has_evidence=False, confidence=INFINITY, coverage=0)
    cdef int band
    for band in range(N_BANDS - 1, -1, -1):
        more = overall.mistakes[band] - allowed * overall.answers[band]
        part = 1 if excess + more <= 0 else -excess / more if excess < 0 else 0  # Of the band, from its top.
        if fresh:
            fresh_excess += fresh.mistakes[band] - allowed * fresh.answers[band]
        if part and overall.answers[band] >= 0.1 and fresh_excess <= TELLING:
            if is_enough(answers + part * overall.answers[band], allowed):
                cut.confidence, cut.coverage = band_start(band + 1 - part), answers + part * overall.answers[band]
        answers += overall.answers[band]
        excess += more
    cut.has_evidence = is_enough(answers, allowed)
    cut.coverage /= max(answers, 1.0)
    return cut
