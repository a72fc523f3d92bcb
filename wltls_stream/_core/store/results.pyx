from libc.math cimport INFINITY, sqrt

cdef float LEAST = 1e-20  # Keeps slow subnormal numbers away.
cdef double FEWEST_ANSWERS = 30
cdef double TELLING = 2  # There must be so many answers that the precision allows this many mistakes.


cdef inline double band_start(double band) noexcept nogil:
    cdef double rest = 1 - band / N_BANDS
    return 1 - rest * rest


cdef inline bint is_enough(double answers, double allowed) noexcept nogil:
    return answers >= FEWEST_ANSWERS and allowed * answers >= TELLING


cdef void fade_results(Results* results) noexcept nogil:
    cdef int band
    for band in range(N_BANDS):
        results.answers[band] = results.answers[band] * results_kept() + LEAST
        results.mistakes[band] = results.mistakes[band] * results_kept() + LEAST


cdef void count_result(Results* results, double confidence, bint is_right) noexcept nogil:
    cdef int band = min(<int>(N_BANDS * (1 - sqrt(max(1 - confidence, 0.0)))), N_BANDS - 1)
    results.answers[band] += 1
    results.mistakes[band] += not is_right


cdef void add_result(Results* results, double confidence, bint is_right) noexcept nogil:
    fade_results(results)
    count_result(results, confidence, is_right)


cdef Cut find_cut(const Results* overall, const Results* fresh, double precision) noexcept nogil:
    """The lowest confidence above which all answers met the precision, and any fresh ones did not clearly miss it."""
    cdef double answers = 0, excess = 0, fresh_answers = 0, fresh_excess = 0, allowed = 1 - precision, more, part
    cdef Cut cut = Cut(has_evidence=True, confidence=INFINITY, coverage=0, hits=0)
    cdef bint is_backed
    cdef int band
    for band in range(N_BANDS - 1, -1, -1):
        more = overall.mistakes[band] - allowed * overall.answers[band]
        part = 1 if excess + more <= 0 else -excess / more if excess < 0 else 0  # Of the band, from its top.
        if fresh:
            fresh_answers += fresh.answers[band]
            fresh_excess += fresh.mistakes[band] - allowed * fresh.answers[band]
        is_backed = not fresh or band_start(band) >= precision or is_enough(fresh_answers, allowed)
        if part and overall.answers[band] >= 0.1 and is_backed and fresh_excess <= TELLING:
            if is_enough(answers + part * overall.answers[band], allowed):
                cut.confidence, cut.coverage = band_start(band + 1 - part), answers + part * overall.answers[band]
                cut.hits = precision * cut.coverage - excess - part * more
        answers += overall.answers[band]
        excess += more
    if not is_enough(answers, allowed) or fresh and fresh_answers < FEWEST_ANSWERS:
        return Cut(has_evidence=False, confidence=INFINITY, coverage=0, hits=0)
    cut.coverage /= answers
    return cut
