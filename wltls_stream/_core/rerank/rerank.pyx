# cython: infer_types=True
"""The reranker scores a shortlist of classes by pair features, and turns the scores into probabilities."""

from libc.math cimport fabsf, sqrt, sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memmove, memset

from .. cimport tuning
from ..base.arena cimport take
from ..base.base cimport allocate, allocate_zeroed, grow, release
from ..base.classes cimport NO_CLASS, canonical_class, current_totals, n_labels
from ..base.maths cimport exponential, natural_log
from ..base.platform cimport padded
from ..base.selection cimport lay_out_sorter, take_candidates
from ..base.sizes cimport BLOCK_OVERHEAD, capacity_for
from ..kernels.dispatch cimport Kernels, chosen_kernels
from . cimport pair_features as pair
from .inverted_index cimport (
    GROUP, MIN_SUM, VACANT, Posting, class_at, home_group, is_dense, next_group, slots_for, term_add, term_block_size,
    term_bytes, term_classes, term_find, term_postings, term_slots,
)
from .labels cimport Label
from .pair_features cimport MAX_PAIR_FEATURES
from .shortlist cimport BY_BOTH, BY_TERMS, BY_VECTOR, N_RECALL_FEATURES, VOTE_SLOTS, has_term

cdef const Kernels* kernels = chosen_kernels()

include "inverted_index.pxi"
include "frequent_tags.pxi"
include "postings_update.pxi"
include "score.pxi"
include "probabilities.pxi"
include "targets.pxi"
include "softmax_head.pxi"
include "softmax_update.pxi"
include "sigmoid_head.pxi"
include "sigmoid_update.pxi"
include "reranker.pxi"
