# A pair feature describes an example and a class together, so one vector of weights can score every class.
# The order in each list is part of the file format, and of the starting weights in tuning.pxd.

cdef enum:
    MAX_PAIR_FEATURES = 16
    MAX_TAG_FEATURES = 17


# For an example's terms. Below, v is a term's scaled value in the example, y is the class's sum of it, and n is the
# class's number of examples. A is 1 / (1 + the term's sum over all classes), and R is the share of the term's examples
# that came with a class which had it already.
cdef enum:
    PATH_SCORE  # The mean margin along the path. With no reranker it is minus the path's cost, and the only feature.
    LOG_EXAMPLES  # ln n
    INVERSE_EXAMPLES  # 1 / n
    TIGHTNESS  # sum(y ** 2) / n ** 2, which is high if the class's examples are alike.
    ROOT_COSINE
    COSINE  # Of v and y. This and the following features are sums over the terms.
    HELLINGER  # sum(v * sqrt(y / sum(y)))
    LOG_SHARE  # ln sum(v * A * y)
    ROOT_SHARE  # sum(v * sqrt(A * y))
    REPEATED_SHARE  # sum(v * R * sqrt(A * y))
    REPEATED_MATCH  # sum(v * R) / sum(v), over the terms that the class has.
    TERM_WEIGHT  # sum(v * the term's weight), over the terms that the class has.
    TERM_CLASS_WEIGHT  # sum(v * the posting's weight)
    BEST_ESTIMATE  # The largest y / S * df / (df + 2), where a term has the sum S and has had df examples.
    N_TERM_FEATURES

# A sigmoid cannot compare a tag with the others as a softmax does, so tags get these in place of the last.
cdef enum:
    TERM_CONSTANT = BEST_ESTIMATE
    RELATIVE_COSINE
    TERM_TAG_BIAS
    # One phrase can decide a tag, however long the text. This is the largest c / (df + 3) * sqrt(c / (n + 1)), where
    # c = y / S * df is about how often the term and the tag came together. The kernel leaves the largest
    # c / (df + 3) ** (2 / 3) in BEST_ESTIMATE for it.
    BEST_ASSOCIATION
    N_TERM_TAG_FEATURES

# For a tagger without the reranker.
cdef enum:
    MEAN_MARGIN
    RELATIVE_MARGIN
    LOG_EXCESS_COST
    LOG_FREQUENCY
    PATH_CONSTANT
    N_PATH_TAG_FEATURES


# For an example's vector. D is a squared distance between directions, plus the bandwidth.
cdef enum:
    LINEAR_SCORE
    VECTOR_LOG_EXAMPLES
    VECTOR_INVERSE_EXAMPLES
    MEAN_COSINE
    MEAN_CLOSENESS  # -ln D, of the class's mean.
    NEAREST_CLOSENESS  # -ln D, of its nearest exemplar.
    KERNEL_POW2  # ln sum(D ** -2) / 2, over its exemplars.
    KERNEL_POW6  # ln sum(D ** -6) / 6
    KERNEL_CAUCHY  # The logarithm of a far wider kernel's sum, which suits noisy labels.
    LOG_EXEMPLARS
    HAS_NO_EXEMPLAR
    EXEMPLAR_MATCH  # It is above 0 only if an exemplar lies within the bandwidth.
    N_VECTOR_FEATURES

cdef enum:  # Tags get these too.
    VECTOR_CONSTANT = N_VECTOR_FEATURES
    RELATIVE_LINEAR_SCORE
    RELATIVE_KERNEL
    VECTOR_TAG_BIAS


# For combining the scores by terms and by vector, for classes and then for tags.
cdef enum:
    TERMS_LOG_PROB
    COMBINED_LOG_EXAMPLES
    COMBINED_INVERSE_EXAMPLES
    VECTOR_LOG_PROB
    HAS_NO_VECTOR
    N_COMBINED_FEATURES

cdef enum:
    TERMS_LOGIT
    VECTOR_LOGIT
    COMBINED_LOG_FREQUENCY
    TAG_HAS_NO_VECTOR
    COMBINED_CONSTANT
    N_COMBINED_TAG_FEATURES
