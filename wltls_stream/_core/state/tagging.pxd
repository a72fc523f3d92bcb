# What a tagger has beside the rest of the model.

from libc.stdint cimport int32_t

from ..base.memory cimport grow
from ..kernels.sigmoids cimport TagJudge


cdef enum:
    MOST_TAGS = 1000  # Of one example.
    MOST_COMMON = 128

cdef struct TagCounts:  # Of the latest examples that were no repeats.
    double hits
    double chosen
    double given

cdef struct Bias:  # What a tag has learned of itself, whatever the example.
    float value
    float squares  # Of its gradients.

cdef struct Tagging:
    TagJudge judges[3]  # In the order of `Judge`.
    int32_t commonest[MOST_COMMON]  # Class numbers plus one, with about the largest first; then zeros.
    double mean_tags
    double recorded_tags  # How many were given, over the time that the results cover.
    TagCounts counts
    Bias* biases  # For each class number. The budget counts them among a class's spare bytes.
    size_t biases_capacity


cdef inline bint biases_reserve(Tagging* tagging, size_t bound) noexcept nogil:
    return grow(<void**>&tagging.biases, &tagging.biases_capacity, bound * sizeof(Bias))


cdef inline double usual_cut(const Tagging* tagging) noexcept nogil:
    """Calibrated probabilities have their best F1 when they are cut at half of it (Lipton and others, 2014)."""
    cdef double prior = max(30.0, 10 * tagging.mean_tags)  # Worth a few examples, however many tags they have.
    return max(0.05, (tagging.counts.hits + 0.4 * prior) / (tagging.counts.chosen + tagging.counts.given + prior))
