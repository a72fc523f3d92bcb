# cython: infer_types=True
"""The stream's heuristics, which return a plan for each example, and the record of recent results."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from .. cimport tuning
from ..base.aligned_buffer cimport buffer_free, buffer_resize
from ..base.base cimport allocate, release
from ..base.classes cimport MAX_CLASS_IDS, NO_CLASS, NO_PATH, Class, canonical_class, current_totals
from ..base.keys cimport is_id_like
from ..base.maths cimport mix, natural_log, random_below
from ..base.platform cimport prefetch
from ..dense.dense cimport nearest_position
from ..dense.index cimport NeighborStats
from ..features.example cimport Entry
from ..kernels.dispatch cimport Kernels, chosen_kernels
from ..rerank.inverted_index cimport Posting, term_find
from ..rerank.labels cimport is_rival
from ..rerank.rerank cimport MAX_HINTED, Probabilities, probability_at
from ..rerank.shortlist cimport ExampleTerms, Shortlist
from .fingerprint_table cimport (
    BUCKET, CAME_LAST, FINGERPRINT_SHIFT, LABEL_KEY_SHIFT, MAX_COUNT, MAX_FINGERPRINTS, bucket_of, count_in,
    fingerprint_bytes, fingerprint_entries, label_key_in,
)
from .holdout cimport (
    MAX_HELD_OUT, MAX_HELD_OUT_FEATURES, holdout_add, holdout_bytes, holdout_feature_bytes, holdout_remove,
)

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
