# cython: infer_types=True
"""Converts a model to and from flat arrays, which hold no spare capacity, padding or cache."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.math cimport fabsf
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ...base.base cimport allocate, own_key, release, table_add, table_reserve
from ...base.classes cimport MAX_CLASS_IDS, NO_CLASS, NO_PATH, Class, Classes, is_free
from ...base.hash_table cimport HashTable, home_slot, scramble
from ...base.keys cimport KINDS, MAX_KEY_BYTES, Key, key_bytes, key_hash, key_kind, key_length, make_key
from ...base.platform cimport padded, prefetch
from ...base.sizes cimport capacity_for
from ...dense cimport dense
from ...dense.index cimport (
    MAX_EXEMPLARS, MAX_NUMBER_AXES, N_EXEMPLAR_RIVALS, N_EXTREMES, N_LINKS, REMOVED_BIAS, UNSEEN_BIAS, Axis, DenseIndex,
    Exemplar, Prototype, axes_of, bias_of, bytes_of, exemplar_at, links_of, mean_of, prototype_of, rivals_at,
    weights_of,
)
from ...features.columns cimport (
    AUTO, MAIN_TEXT, MAX_SAMPLED, MAX_VECTOR_AXES, NO_TEXT, NUMBER, VECTOR, Column, column_at, count_column,
    find_column,
)
from ...features.example cimport MIN_WORD_CODE
from ...model.model cimport Model, reserve_classes
from ...rerank.inverted_index cimport *
from ...rerank.pair_features cimport MAX_PAIR_FEATURES, MAX_TAG_FEATURES
from ...rerank.rerank cimport MAX_FREQUENT_TAGS, SigmoidHead, TagBias, reranker_reserve_vectors, term_allocate
from ...rerank.shortlist cimport MAX_FINALISTS, N_RECALL_FEATURES, N_TAG_RANKERS, SigmoidRanker, SoftmaxRanker
from ...stream.fingerprint_table cimport (
    BUCKET, MAX_FINGERPRINTS, FingerprintTable, bucket_of, count_in, fingerprint_entries, label_key_in,
)
from ...stream.holdout cimport MAX_HELD_OUT, MAX_HELD_OUT_FEATURES, Holdout, HoldoutExample, HoldoutFeature, holdout_add
from ...stream.stream cimport N_CONFIDENCE_BINS, N_SIMILARITY_KINDS, Results, fingerprints_reserve
from ...trellis.graph cimport Graph, path_exists
from ...trellis.paths cimport is_taken
from ...trellis.trellis cimport graph_grow, paths_allocate, paths_assign, row_allocate, row_copy_out, row_put
from ...trellis.weights cimport Row, row_capacity, sparse_edges, sparse_means
from ..engine.engine cimport READING, RELEASES_GIL, Engine
from ..inputs.inputs cimport LabelSlot, LabelTable, borrow_array, check_label, zeroed_array

include "layout.pxi"
include "stored_names.pxi"
include "export.pxi"
include "array_reader.pxi"
include "restore.pxi"
include "restore_terms.pxi"
include "restore_dense.pxi"
