# cython: infer_types=True
"""The dense index finds and describes the classes that a vector is near."""

from libc.math cimport INFINITY, NAN, fabs, sqrt, sqrtf
from libc.stdint cimport int16_t
from libc.string cimport memcpy, memmove, memset

cimport wltls_stream._core.tuning as tuning
from ..base.aligned_buffer cimport BUFFER_OVERHEAD, AlignedBuffer, buffer_free, buffer_grow, buffer_resize
from ..base.arena cimport take
from ..base.base cimport grow, release, resize
from ..base.classes cimport NO_CLASS, NO_PATH
from ..base.decay cimport count_decay
from ..base.maths cimport exponential, mix, natural_log, random_below
from ..base.platform cimport line_aligned, padded, prefetch, prefetch_bytes
from ..base.selection cimport lay_out_sorter, take_candidates
from ..base.sizes cimport BLOCK_OVERHEAD, capacity_for
from ..features.columns cimport NUMBER, VECTOR, Column, column_at, count_column, dense_column_bytes
from ..features.features cimport ColumnBinding, name_of, presence_after
from ..features.record cimport Numbers, number_at
from ..kernels.dispatch cimport Kernels, chosen_kernels
from ..rerank cimport pair_features as pair
from ..rerank.labels cimport is_rival
from ..tuning cimport N_REPLAYED_EXEMPLARS
from .index cimport *

cdef const Kernels* kernels = chosen_kernels()

cdef enum:
    MAX_SCANNED_CLASSES = 4096  # With more classes than this, a search follows their links and does not scan them all.

include "index.pxi"
include "conversion.pxi"
include "standardize.pxi"
include "search.pxi"
include "vector_features.pxi"
include "prototypes.pxi"
include "exemplars.pxi"
include "online_scaler.pxi"
include "markers.pxi"
include "column_layout.pxi"
include "replay.pxi"
include "update.pxi"
