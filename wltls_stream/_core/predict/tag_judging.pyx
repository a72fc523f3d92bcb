from libc.string cimport memcpy

from ..base.maths cimport natural_log
from ..base.memory cimport allocate_zeroed
from ..base.platform cimport padded
from ..kernels.joint cimport COSINE, LOG_EXAMPLES, N_JOINT, PATH_SCORE
from ..kernels.softmax cimport MAX_JOINT
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport LINEAR_SCORE, LOOSE_CROWD, N_VECTOR_JOINT, VECTOR_LOG_EXAMPLES
from ..state.model cimport BY_BOTH, BY_TERMS, BY_VECTOR
from ..state.tagging cimport Tagging
from ..store.classes cimport Class
from .decoding cimport mean_margin, path_cost

cdef const Kernels* kernels = chosen_kernels()

cdef enum:  # A tag's joint features go on from a class's. Their order is part of the file format.
    ONE = N_JOINT
    RELATIVE_COSINE
    BIAS

cdef enum:
    VECTOR_ONE = N_VECTOR_JOINT
    RELATIVE_LINEAR
    RELATIVE_CROWD
    VECTOR_BIAS

cdef enum:  # Without the reranker.
    MEAN_MARGIN
    RELATIVE_MARGIN
    LOG_EXCESS
    LOG_ROWS
    PATH_ONE
    N_TAG_PATH_JOINT

cdef enum:
    TERMS_LOGIT
    VECTOR_LOGIT
    BOTH_LOG_SHARE
    LACKS_VECTOR
    BOTH_ONE
    N_TAG_BOTH_JOINT


cdef bint start_tagging(Model* model) noexcept nogil:
    """Make a started model a tagger. The first weights trust a likeness, so that one example is enough to start."""
    cdef double[MAX_JOINT] by_sums = [0.7, 0.1, 1.5, -1.2, 2, 1, 0, 0.7, 0, 0, 0.6, 0.1, 1, -1.6, 3, 0.4]
    cdef double[N_TAG_PATH_JOINT] by_paths = [1.5, 1, -1, 0.3, 1.2]
    cdef double[MAX_JOINT] by_vector = [0, 0.3, 0, 0.5, 0, 0, 0, 0, 0, 0, 0, 1, -1.5, 0.3, 1, 0.5]
    cdef double[N_TAG_BOTH_JOINT] by_both = [0.6, 0.6, 0, 0, 0]
    cdef Tagging* tagging = <Tagging*>allocate_zeroed(sizeof(Tagging))
    if tagging == NULL:
        return False
    if model.settings.rerank:
        memcpy(tagging.judges[<int>BY_TERMS].weights, by_sums, sizeof(by_sums))
    else:
        memcpy(tagging.judges[<int>BY_TERMS].weights, by_paths, sizeof(by_paths))
    memcpy(tagging.judges[<int>BY_VECTOR].weights, by_vector, sizeof(by_vector))
    memcpy(tagging.judges[<int>BY_BOTH].weights, by_both, sizeof(by_both))
    model.tagging = tagging
    return True


cdef inline float largest(const float* values, Py_ssize_t n) noexcept nogil:
    cdef float tops[4]
    cdef Py_ssize_t i
    tops[0] = tops[1] = tops[2] = tops[3] = values[0]
    for i in range(n):
        tops[i & 3] = max(tops[i & 3], values[i])
    return max(max(tops[0], tops[1]), max(tops[2], tops[3]))


cdef inline void write(Shortlist* shortlist, int feature, int source, float factor, float shift) noexcept nogil:
    cdef const float* values = shortlist.joint[source]
    cdef float* written = shortlist.joint[feature]
    cdef Py_ssize_t i
    for i in range(padded(shortlist.n)):
        written[i] = values[i] * factor + shift


cdef inline void write_constant(Shortlist* shortlist, int feature, float value) noexcept nogil:
    cdef float* written = shortlist.joint[feature]
    cdef Py_ssize_t i
    for i in range(padded(shortlist.n)):
        written[i] = value


cdef inline void write_gap(Shortlist* shortlist, int feature, int source) noexcept nogil:
    """How far each tag is behind the best in that feature. A softmax has no need of this, but a sigmoid has."""
    write(shortlist, feature, source, 1, -largest(shortlist.joint[source], shortlist.n))


cdef inline void write_biases(const Model* model, Shortlist* shortlist, int feature) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(padded(shortlist.n)):
        shortlist.joint[feature][i] = model.tagging.biases[shortlist.classes[i]].value


cdef inline void make_share(const Model* model, Shortlist* shortlist, int log_examples) noexcept nogil:
    """A tag's share of the examples stays as it is while their number grows."""
    write(shortlist, log_examples, log_examples, 1, -natural_log(max(model.totals.examples, 1.0)))


cdef void judge_tags_by_sums(const Model* model, Shortlist* shortlist) noexcept nogil:
    make_share(model, shortlist, LOG_EXAMPLES)
    write_gap(shortlist, PATH_SCORE, PATH_SCORE)
    write_constant(shortlist, ONE, 1)
    write(shortlist, RELATIVE_COSINE, COSINE, 1 / (largest(shortlist.joint[COSINE], shortlist.n) + <float>0.01), 0)
    write_biases(model, shortlist, BIAS)
    shortlist.n_joint = MAX_JOINT
    kernels.score_tags(&model.tagging.judges[<int>BY_TERMS], shortlist)


cdef void judge_tags_by_paths(const Model* model, Shortlist* shortlist, const Decoding* decoding) noexcept nogil:
    cdef float** joint = shortlist.joint
    cdef Py_ssize_t i
    cdef const Class* record
    cdef double cheapest = 1e300
    for i in range(shortlist.n):
        cheapest = min(cheapest, path_cost(model, decoding, shortlist.classes[i]))
    for i in range(padded(shortlist.n)):
        record = model.classes.records + shortlist.classes[i]
        joint[MEAN_MARGIN][i] = mean_margin(&model.paths.trellis, record.path, decoding.margins)
        joint[LOG_EXCESS][i] = 1 + min(path_cost(model, decoding, shortlist.classes[i]) - cheapest, 1e4)
        joint[LOG_ROWS][i] = (record.rows + 1.0) / (model.counters.judged + 1.0)
    kernels.take_logs(joint[LOG_EXCESS], shortlist.n, 1)
    kernels.take_logs(joint[LOG_ROWS], shortlist.n, 1)
    write_gap(shortlist, RELATIVE_MARGIN, MEAN_MARGIN)
    write_constant(shortlist, PATH_ONE, 1)
    shortlist.n_joint = N_TAG_PATH_JOINT
    kernels.score_tags(&model.tagging.judges[<int>BY_TERMS], shortlist)


cdef void judge_tags_by_vector(const Model* model, Shortlist* shortlist) noexcept nogil:
    make_share(model, shortlist, VECTOR_LOG_EXAMPLES)
    write_constant(shortlist, VECTOR_ONE, 1)
    write_gap(shortlist, RELATIVE_LINEAR, LINEAR_SCORE)
    write_biases(model, shortlist, VECTOR_BIAS)
    write_gap(shortlist, RELATIVE_CROWD, LOOSE_CROWD)
    shortlist.n_joint = MAX_JOINT
    kernels.score_tags(&model.tagging.judges[<int>BY_VECTOR], shortlist)


cdef inline float odds_of(float chance) noexcept nogil:
    return (chance + <float>1e-6) / (1 - chance + <float>1e-6)


cdef void judge_tags_by_both(const Model* model, Listing* listing) noexcept nogil:
    cdef Shortlist* shortlist = &listing.by_both
    cdef const Shortlist* by_vector = &listing.by_vector
    cdef float** joint = shortlist.joint
    cdef Py_ssize_t i
    cdef bint lacks_vector
    shortlist.n, shortlist.n_joint = by_vector.n, N_TAG_BOTH_JOINT
    for i in range(padded(shortlist.n)):
        lacks_vector = i >= shortlist.n or by_vector.examples[i] == 0  # Then the vector says nothing against it.
        joint[TERMS_LOGIT][i] = odds_of(listing.shortlist.odds[i])
        joint[VECTOR_LOGIT][i] = joint[TERMS_LOGIT][i] if lacks_vector else odds_of(by_vector.odds[i])
        joint[BOTH_LOG_SHARE][i], joint[LACKS_VECTOR][i] = by_vector.joint[VECTOR_LOG_EXAMPLES][i], lacks_vector
    kernels.take_logs(joint[TERMS_LOGIT], shortlist.n, 1)
    kernels.take_logs(joint[VECTOR_LOGIT], shortlist.n, 1)
    write_constant(shortlist, BOTH_ONE, 1)
    kernels.score_tags(&model.tagging.judges[<int>BY_BOTH], shortlist)
