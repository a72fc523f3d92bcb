# cython: infer_types=True
"""Checks Python values, and converts them to examples, batches and class ids."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.dict cimport PyDict_Check, PyDict_Next, PyDict_Size
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.object cimport Py_TYPE, PyObject
from cpython.unicode cimport (
    PyUnicode_AsEncodedString, PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ_CHAR,
)
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset, strcmp

from ...base cimport keys
from ...base.base cimport allocate, grow, release, release_key
from ...base.classes cimport NO_CLASS
from ...base.keys cimport MAX_KEY_BYTES, MAX_SHORT_KEY, Key, is_long, key_hash, key_length, make_key, short_key
from ...base.maths cimport mix
from ...features cimport column_types
from ...features.column_types cimport (
    NO_FAULT, Fault, check_against_plain_arrays, check_cell, infer_kind, is_text, rivals_main_text,
)
from ...features.columns cimport (
    AUTO, CATEGORY, IGNORE, MAIN_TEXT, MAX_VECTOR_AXES, NESTED, VECTOR, ColumnKind, dense_column_bytes, find_column,
    names_plain_arrays,
)
from ...features.example cimport MAX_EXAMPLE_FEATURES, Item, KeyText
from ...features.features cimport example_free, example_reserve, example_seal
from ...features.record cimport (
    A_BOOLEAN, A_DATE, A_NUMBER, A_SEQUENCE, A_STRING, A_VECTOR, INNER_NUMBER, INNER_STRING, Date, Numbers, Text,
    has_numbers, number_at,
)
from ...rerank.labels cimport MAX_TAGS

import datetime
import itertools
import sys
from collections.abc import ItemsView, Iterable, Mapping
from numbers import Integral, Rational, Real

from ..errors import in_row, located
from ..values import ReaderRecord, as_numbers, as_record, category_string, to_basic_type

include "arrays.pxi"
include "feature_keys.pxi"
include "dict_parser.pxi"
include "batch_source.pxi"
include "feature_matrix.pxi"
include "record_values.pxi"
include "record_parser.pxi"
include "record_batch.pxi"
include "schema_errors.pxi"
include "batch_validation.pxi"
include "targets.pxi"
include "label_table.pxi"
