cdef enum Loss:  # In the order of `engine.LOSSES`.
    EXPONENTIAL
    SQUARED
    LOG
    HINGE
    SQUARED_HINGE
    HAMMING
    CUSTOM


cdef inline float margin_limit() noexcept nogil:
    """Margins are clamped to this, so that even the exponential costs of a whole path stay finite."""
    return 60
