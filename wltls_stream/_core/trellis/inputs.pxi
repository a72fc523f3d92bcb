# Scaling an example's values for the edges and the reranker.

cdef inline double relative_norm(const double* values, Py_ssize_t n, double extra, double* largest) noexcept nogil:
    """Return the norm of the values and `extra` in units of the largest of them, so that no square overflows."""
    cdef double top = max(extra, 1e-300)
    for i in range(n):
        top = max(top, fabs(values[i]))
    cdef double unit = 1 / top, squares = (extra * unit) * (extra * unit)
    for i in range(n):
        squares += (values[i] * unit) * (values[i] * unit)
    largest[0] = top
    return sqrt(squares)


cdef inline void apply_idf(
    double* values, const Inputs* inputs, const Context* context, const double* counts, bint takes_logs
) noexcept nogil:
    """Weigh each value by how rare its feature is, and then scale the values to unit length."""
    cdef double count, idf, largest
    for i in range(inputs.n):
        count = counts[i] * count_decay(&context.clock, inputs.rows[i].epoch, counts[i])
        idf = 1 + max(0.0, natural_log((context.weighted_examples + 1) / (count + 1)))
        values[i] = copysign(log_one_plus(fabs(values[i])) * idf, values[i]) if takes_logs else values[i] * idf
    cdef double norm = relative_norm(values, inputs.n, 0, &largest)
    cdef double factor = 1 / (largest * norm) if largest * norm > 1e-300 else 0
    for i in range(inputs.n):
        values[i] *= factor


cdef void scale_inputs(
    const Trellis* trellis, TrellisWorkspace* work, const Context* context, const Entry* entries, const double* counts
) noexcept nogil:
    """Write the inputs' values, and append the constant feature. The caller has written each entry's row."""
    cdef Inputs* inputs = &work.decoding.inputs
    cdef double* values = work.unscaled_values
    cdef Py_ssize_t i, n = inputs.n
    cdef double largest, value
    if trellis.is_paper:
        for i in range(n):
            inputs.values[i] = entries[i].value
        return
    for i in range(n):
        values[i] = entries[i].value
    if trellis.scaling != AS_GIVEN:
        apply_idf(values, inputs, context, counts, trellis.scaling == LOG_TIMES_IDF)
    cdef double inverse_norm = 1 / relative_norm(values, n, tuning.CONSTANT_FEATURE, &largest), unit = 1 / largest
    values[n] = tuning.CONSTANT_FEATURE
    for i in range(n + 1):
        value = values[i] * unit * inverse_norm
        inputs.values[i] = value if fabs(value) > 1e-12 else 0  # A smaller value's square would be slow subnormal.
    inputs.rows[n] = <Row*>&trellis.constant_row
    inputs.n = n + 1
