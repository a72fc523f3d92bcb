# cython: infer_types=True
"""The reranker scores a shortlist of classes by pair features, and turns the scores into probabilities."""

from libc.math cimport fabsf, sqrt, sqrtf
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memmove, memset

cimport wltls_stream._core.tuning as tuning
from ..base.arena cimport take, take_with_slack
from ..base.base cimport allocate, allocate_zeroed, grow, release, table_add, table_reserve
from ..base.classes cimport NO_CLASS, canonical_class, current_totals, n_labels
from ..base.maths cimport exponential, natural_log
from ..base.platform cimport padded, prefetch
from ..base.selection cimport lay_out_sorter, take_candidates
from ..base.sizes cimport capacity_for
from ..kernels.dispatch cimport Kernels, chosen_kernels
from . cimport pair_features as pair
from .example_terms cimport LISTED_AT_ONCE, N_TERM_SUMS, VOTE_SLOTS, CommonPostings, RarePosting
from .inverted_index cimport *
from .labels cimport Label
from .pair_features cimport MAX_PAIR_FEATURES
from .shortlist cimport BY_BOTH, BY_RARE_TERMS, BY_TERMS, BY_VECTOR, N_RECALL_FEATURES

cdef const Kernels* kernels = chosen_kernels()

include "inverted_index.pxi"
include "frequent_tags.pxi"
include "postings_update.pxi"
include "score.pxi"
include "finalists.pxi"
include "probabilities.pxi"
include "targets.pxi"
include "softmax_head.pxi"
include "softmax_update.pxi"
include "sigmoid_head.pxi"
include "sigmoid_update.pxi"
include "reranker.pxi"
