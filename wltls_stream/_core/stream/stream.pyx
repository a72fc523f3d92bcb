# cython: infer_types=True
"""The stream's heuristics, which return a plan for each example, and the record of recent results."""

from libc.math cimport INFINITY, fabsf, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

cimport wltls_stream._core.tuning as tuning
from ..base.aligned_buffer cimport buffer_free, buffer_resize
from ..base.base cimport allocate, release
from ..base.classes cimport MAX_CLASS_IDS, NO_CLASS, NO_PATH, Class, Classes, canonical_class, current_totals
from ..base.maths cimport mix, natural_log, random_below
from ..base.platform cimport prefetch
from ..dense.dense cimport nearest_position
from ..dense.index cimport NeighborStats
from ..features.example cimport Entry
from ..kernels.dispatch cimport Kernels, chosen_kernels
from ..rerank.example_terms cimport ExampleTerms
from ..rerank.labels cimport is_rival
from ..rerank.rerank cimport MAX_HINTED, Probabilities, probability_at
from ..rerank.shortlist cimport Shortlist
from .fingerprint_table cimport *
from .holdout cimport *

cdef const Kernels* kernels = chosen_kernels()

include "fingerprint_table.pxi"
include "label_set_cache.pxi"
include "duplicate_detection.pxi"
include "confidence_histogram.pxi"
include "prequential.pxi"
include "duplicate_weights.pxi"
include "label_runs.pxi"
include "holdout.pxi"
include "drift.pxi"
include "plan.pxi"
