# cython: infer_types=True
"""The stream's heuristics, which return a plan for each example, and the record of recent results."""

from libc.math cimport INFINITY, fabsf, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

cimport wltls_stream._core.tuning as tuning
from ..base.aligned_buffer cimport buffer_free, buffer_resize
from ..base.base cimport allocate, release
from ..base.classes cimport MAX_CLASS_IDS, NO_CLASS, NO_PATH, Class, Classes, canonical_class, current_totals
from ..base.maths cimport exponential, mix, natural_log, random_below
from ..base.platform cimport prefetch
from ..features.columns cimport NUMBER, VECTOR
from ..features.example cimport Entry, is_word
from ..kernels.dispatch cimport Kernels, chosen_kernels
from ..rerank.example_terms cimport ExampleTerms
from ..rerank.labels cimport is_rival
from ..rerank.rerank cimport MAX_HINTED, Probabilities, confidence_at, probability_at
from ..rerank.shortlist cimport Shortlist
from .fingerprint_table cimport *
from .holdout cimport *

cdef const Kernels* kernels = chosen_kernels()

include "fingerprint_table.pxi"
include "label_set_cache.pxi"
include "off_topic.pxi"
include "confidence_histogram.pxi"
include "prequential.pxi"
include "second_pass.pxi"
include "rejections.pxi"
include "duplicates.pxi"
include "label_runs.pxi"
include "holdout.pxi"
include "drift.pxi"
include "plan.pxi"
