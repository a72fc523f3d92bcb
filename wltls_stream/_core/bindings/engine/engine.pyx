# cython: infer_types=True
"""The model as a Python object. A call reads its input, takes the lock, runs the core, and converts the result."""

cimport cython
from cpython cimport pythread
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

cimport wltls_stream._core.tuning as tuning
from ...base.base cimport release
from ...base.classes cimport NO_CLASS, NO_PATH, Class, canonical_class, n_ids_in_use, n_labels
from ...base.hash_table cimport HashTable
from ...base.keys cimport INTEGER, NOTHING, TEXT, key_bytes, key_kind, key_length
from ...dense.dense cimport Growth
from ...dense.index cimport MIN_DISTANCE, DenseIndex, in_scale_of, prototype_of
from ...features cimport accumulator
from ...features.accumulator cimport Origin
from ...features.columns cimport AUTO, VECTOR, ColumnKind, column_at, names_plain_arrays
from ...features.features cimport FIRST_TEXT_RULES, example_seal, load_characters, normalize, normalize_visible
from ...features.normalize cimport CODE_MASK, SYLLABLE, UNSPACED, VOICING_SHIFT, NormalizedText
from ...features.record cimport INNER_STRING, Cell, has_numbers
from ...features.words cimport Word, next_marks, next_word
from ...kernels.dispatch cimport Kernels, chosen_kernels
from ...model cimport model as core
from ...model.model cimport DONE, LOSS_RAISED, NO_FREE_PATH, NO_MEMORY, VECTOR_OVER_BUDGET, WRONG_TYPE, Settings
from ...rerank.labels cimport MAX_TAGS
from ...rerank.rerank cimport Probabilities, TopClasses, restrict_probabilities, top_listed
from ...rerank.shortlist cimport Shortlist, position_of
from ...stream cimport stream
from ...stream.stream cimport (
    N_SIMILARITY_KINDS, NOT_MEASURED, HeldOutResult, Sample, Similarity, TagCounts, tag_threshold, threshold_for,
)
from ...trellis cimport trellis
from ...trellis.arow cimport CUSTOM, MAX_MARGIN, Loss
from ...trellis.graph cimport MAX_EDGES, MAX_PREFIXES, MAX_SLICES, Graph, path_edges
from ...trellis.trellis cimport Assignment, Decoding
from ..inputs.inputs cimport (
    LabelSlot, RecordParser, borrow_array, check_label, check_labels, check_schema, in_fixed_order, parse_tags,
    parse_weight, read_example, zeroed_array,
)

import heapq
import operator
import os
from collections.abc import Iterable, Mapping, Set

from ..errors import in_row
from ..inputs.inputs import KINDS

cdef const Kernels* kernels = chosen_kernels()

include "lock.pxi"
include "call.pxi"
include "engine.pxi"
include "feedback.pxi"
include "calibration.pxi"
include "learn_one.pxi"
include "learn_batch.pxi"
include "predict_one.pxi"
include "predict_batch.pxi"
include "candidate_filter.pxi"
include "class_edits.pxi"
include "statistics.pxi"
include "inspection.pxi"
include "feature_names.pxi"
