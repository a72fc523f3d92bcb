"""Builds a model from flat arrays. They may come from anywhere, so every index and number is checked first."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..store.classes cimport NO_CLASS, Class, classes_reserve
from .columns cimport *
from .engine cimport Engine
from ..store.features cimport Feature, feature_bytes, features_add, features_find, features_reserve, own_key
from ..store.keys cimport KINDS, MAX_KEY_BYTES, Key, key_hash, make_key
from .labels cimport UNDECIDED, checked_hash, settle
from ..base.memory cimport capacity_for
from ..state.model cimport Model
from ..graph.paths cimport is_taken, paths_allocate, paths_set_owner
from ..base.platform cimport padded
from ..store.rows cimport Row, row_allocate, row_capacity, row_put, smallest_variance, sparse_edges, sparse_means
from ..store.sums cimport Posting, Term, smallest_total, term_add, term_allocate
from ..graph.trellis cimport path_exists, trellis_grow

cdef double LARGEST = 1e30


@cython.internal
@cython.final
cdef class Source:
    """A column that arrives in pieces, so that a file is never in memory beside its model."""

    cdef str name
    cdef object pieces
    cdef const uint8_t[::1] piece
    cdef Py_ssize_t at, size

    def __cinit__(self, name, pieces):
        self.name = name
        self.pieces = iter(pieces)

    cdef bint has_more(self) except -1:
        while self.at == self.size:
            piece = next(self.pieces, None)
            if piece is None:
                return False
            self.piece = piece
            self.at, self.size = 0, self.piece.shape[0]
        return True

    cdef int read(self, void* target, Py_ssize_t size) except -1:
        cdef Py_ssize_t part
        while size:
            if not self.has_more():
                raise ValueError(f"{self.name} is too short")
            part = min(size, self.size - self.at)
            memcpy(target, &self.piece[self.at], part)
            target = <char*>target + part
            self.at += part
            size -= part
        return 0


cdef inline int require(bint condition, str subject) except -1:
    if not condition:
        raise ValueError(f"{subject} is impossible")
    return 0


cdef inline int allocated(bint success) except -1:
    if not success:
        raise MemoryError("no memory for the model")
    return 0


@cython.internal
@cython.final
cdef class Restorer:
    cdef list sources
    cdef Model* model
    cdef bytearray key_buffer
    cdef uint32_t[::1] edge_marks  # The last row that had each edge.
    cdef uint32_t rows_read

    cdef inline int read(self, int source, void* target, Py_ssize_t size) except -1:
        return (<Source>self.sources[source]).read(target, size)

    cdef int read_numbers(self, int source, void* target, Py_ssize_t size, double least, double most) except -1:
        self.read(source, target, size)
        for i in range(size // 8):
            if not least <= (<double*>target)[i] <= most:
                raise ValueError(f"{(<Source>self.sources[source]).name} holds the impossible {(<double*>target)[i]}")
        return 0

    cdef int read_scalars(self, uint64_t n_slices) except -1:
        cdef Model* model = self.model
        self.read(COUNTERS, &model.counters, sizeof(model.counters))
        self.read_numbers(TOTALS, &model.clock.phase, 8, 0, 1)
        self.read_numbers(TOTALS, &model.totals, sizeof(model.totals), -100, LARGEST)
        self.read_numbers(RERANKER, &model.reranker, sizeof(model.reranker), -1e15, 1e15)
        require(model.counters.examples < 1ULL << 62 and model.totals.examples >= 0, "the number of examples")
        require(0 <= model.totals.recall <= 1 and 0 <= model.totals.burstiness <= 1, "a running share")
        require(max(model.counters.run, model.counters.bursts) <= model.counters.examples, "the number of repeats")
        while <uint64_t>model.paths.trellis.n_slices != n_slices:
            require(not model.settings.paper_classes and trellis_grow(&model.paths.trellis), "the number of slices")
        return 0

    cdef int read_classes(self, Engine engine, list labels) except -1:
        cdef Model* model = self.model
        cdef Class* record
        cdef int32_t number, holder
        if not labels:
            return 0
        require(len(labels) <= model.paths.trellis.n_paths, "the number of classes")
        allocated(paths_allocate(&model.paths) and classes_reserve(&model.classes, len(labels)))
        engine.labels.reserve(len(labels))
        model.classes.bound = len(labels)
        for number, label in enumerate(labels):
            record = &model.classes.records[number]
            self.read(CLASS_PATHS, &record.path, 4)
            self.read_numbers(CLASS_TOTALS, &record.totals, sizeof(record.totals), 0, LARGEST * LARGEST)
            self.read(CLASS_LAST_SEEN, &record.last_seen, 8)
            self.read(CLASS_EPOCHS, &record.epoch, 4)
            require(record.last_seen <= model.counters.examples, "a class's last example")
            if label is None and record.path == -1:
                continue
            require(path_exists(&model.paths.trellis, record.path), "a path")
            require(not is_taken(&model.paths, record.path), "a path that two classes share")
            hashed, verdicts = checked_hash(label), []
            while (holder := engine.labels.find(label, hashed, verdicts)) == UNDECIDED:
                settle(verdicts)
            require(holder == NO_CLASS, "a label that two classes share")
            engine.labels.add(number, label, hashed)
            paths_set_owner(&model.paths, record.path, number)
            model.classes.n += 1
        return 0

    cdef int read_row(self, Row* row) except -1:
        cdef uint16_t n, vectors, edge
        cdef float mean, variance
        cdef int i, n_edges = self.model.paths.trellis.n_edges
        self.read(FEATURE_EPOCHS, &row.epoch, 4)
        self.read(ROW_SIZES, &n, 2)
        self.read(ROW_VECTORS, &vectors, 2)
        require(16 * vectors <= padded(n_edges) and (n or not vectors), "a row's length")
        allocated(n == 0 or row_allocate(row, n, vectors))
        self.rows_read += 1
        for i in range(n):
            self.read(WEIGHT_EDGES, &edge, 2)
            self.read(WEIGHT_MEANS, &mean, 4)
            self.read(WEIGHT_VARIANCES, &variance, 4)
            require(edge < n_edges and (edge < 16 * vectors or not vectors), "a weight's edge")
            require(self.edge_marks[edge] != self.rows_read, "an edge with two weights in one row")
            require(fabs(mean) <= LARGEST and smallest_variance() <= variance < 1, "a weight")
            self.edge_marks[edge] = self.rows_read
            if vectors:
                row_put(row, edge, mean, variance)
            else:
                sparse_edges(row)[i] = edge
                sparse_means(row, row_capacity(n))[i] = mean
                sparse_means(row, row_capacity(n))[row_capacity(n) + i] = variance
        self.model.n_weights += n
        return 0

    cdef int read_term(self, Term** term) except -1:
        cdef uint32_t n, dense_slots
        cdef int32_t owner, previous = -1, bound = self.model.classes.bound
        cdef Posting posting
        self.read(TERM_SIZES, &n, 4)
        if n == 0:
            return 0
        self.read(TERM_DENSE_SLOTS, &dense_slots, 4)
        require(self.model.settings.rerank, "a class sum without the reranker")
        require(n <= <uint32_t>bound and dense_slots <= capacity_for(bound), "a term's size")
        term[0] = term_allocate(n, dense_slots)
        allocated(term[0] != NULL)
        self.read_numbers(TERM_TOTALS, &term[0].totals, sizeof(term[0].totals), 0, LARGEST)
        self.read(TERM_BONUSES, &term[0].bonus, sizeof(term[0].bonus))
        require(fabs(term[0].bonus.value) <= LARGEST and 0 <= term[0].bonus.squares <= LARGEST, "a term's bonus")
        require(0 <= term[0].bonus.correction_squares <= LARGEST, "a term's step size")
        for _ in range(n):
            self.read(POSTING_CLASSES, &owner, 4)
            self.read(POSTING_VALUES, &posting, 8)
            require(previous < owner < bound and (<uint32_t>owner < dense_slots or not dense_slots), "a term's class")
            require(self.model.classes.records[owner].path >= 0, "a sum of a removed class")
            require(smallest_total() <= posting.total <= LARGEST, "a class's sum")
            require(fabs(posting.correction) <= LARGEST, "a class's correction")
            term_add(term[0], owner)[0] = posting
            previous = owner
        return 0

    cdef int read_feature(self) except -1:
        cdef Model* model = self.model
        cdef uint8_t kind
        cdef uint32_t length
        self.read(KEY_KINDS, &kind, 1)
        self.read(KEY_LENGTHS, &length, 4)
        require(kind < KINDS and length <= <uint32_t>MAX_KEY_BYTES, "a key")
        if length >= len(self.key_buffer):
            self.key_buffer = bytearray(2 * length + 16)
        self.read(KEY_BYTES, <char*>self.key_buffer, length)
        cdef Key key = make_key(kind, <uint8_t*><char*>self.key_buffer, length)
        cdef uint64_t hashed = key_hash(&key)
        allocated(features_reserve(&model.features, 1))
        require(features_find(&model.features, &key, hashed) == NULL, "a key that two features share")
        allocated(own_key(&key))
        cdef Feature* feature = features_add(&model.features, key, hashed)
        self.read_numbers(FEATURE_EXAMPLES, &feature.examples, 8, 0, LARGEST)
        self.read(FEATURE_LAST_SEEN, &feature.last_seen, 8)
        require(feature.last_seen <= model.counters.examples, "a feature's last example")
        self.read_row(&feature.row)
        self.read_term(&feature.terms[0])
        self.read_term(&feature.terms[1])
        model.feature_bytes += feature_bytes(feature)
        return 0


def restore(dict settings, list labels, dict columns):
    """Return a new engine. `columns` maps each name, in order, to an iterable of pieces of bytes."""
    cdef Engine engine = Engine(settings | {"max_size": None}, 0)
    cdef Restorer restorer = Restorer()
    cdef uint64_t shape[4]
    cdef Source source
    restorer.sources = [Source(name, pieces) for name, pieces in columns.items()]
    require(len(restorer.sources) == N_COLUMNS, "the number of arrays")
    restorer.model = &engine.model
    restorer.key_buffer = bytearray()
    restorer.read(COUNTERS, shape, sizeof(shape))
    require(shape[1] == <uint64_t>len(labels), "the number of labels")
    require(shape[3] >> 32 == 0, "the epoch")
    engine.model.clock.epoch = shape[3]
    restorer.read_scalars(shape[0])
    restorer.edge_marks = memoryview(bytearray(4 * engine.model.paths.trellis.n_edges)).cast("I")
    restorer.read_classes(engine, labels)
    cdef uint64_t latest = engine.model.counters.latest_class
    require(latest == 0 or latest <= <uint64_t>len(labels) and labels[latest - 1] is not None, "the latest class")
    restorer.read_row(&engine.model.constant.row)
    for _ in range(shape[2]):
        restorer.read_feature()
    for source in restorer.sources:
        if source.has_more():
            raise ValueError(f"{source.name} is too long")
    engine.configure({"max_size": settings["max_size"]})
    return engine
