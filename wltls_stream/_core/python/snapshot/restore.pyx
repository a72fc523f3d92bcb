"""Fills a new model from flat arrays, which may come from anywhere.

The schema has checked each number's range. This checks how they fit together, before any kernel sees them.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from ...base.memory cimport allocate, capacity_for, release
from ...base.platform cimport padded
from ...graph.paths cimport is_taken, paths_allocate, paths_set_owner
from ...graph.trellis cimport path_exists, trellis_grow
from ...state.model cimport Model
from ...state.tagging cimport MOST_COMMON, Tagging, biases_reserve
from ...store.classes cimport MOST_NUMBERS, NO_CLASS, Class, classes_reserve, is_free
from ...store.columns cimport MAIN_TEXT, MOST_SAMPLED, NUMBER, VECTOR, Column, count_column
from ...store.features cimport Feature, feature_bytes
from ...store.keys cimport KINDS, MAX_KEY_BYTES, Key, key_hash, make_key
from ...store.prints cimport BUCKET, MOST_PRINTS, bucket_of, class_in, count_in, print_entries, prints_reserve
from ...store.probes cimport MOST_PROBES, WIDEST_PROBE, Probe, Trace, add_probe
from ...store.rows cimport Row, row_allocate, row_capacity, row_put, sparse_edges, sparse_means
from ...store.sums cimport Term, term_add, term_allocate
from ...store.table cimport Table, own_key, table_add, table_find, table_reserve
from ..engine cimport Engine
from ..labels cimport Labels, Seat, check_label
from .layout cimport Keys, Layout
from .restore_space cimport read_space
from .unpacker cimport Unpacker, allocated, require


@cython.internal
@cython.final
cdef class Restorer(Unpacker):
    cdef Model* model
    cdef bytearray key_buffer
    cdef uint32_t[::1] edge_marks  # The last row that had each edge.
    cdef uint32_t rows_read

    cdef int read_scalars(self) except -1:
        cdef Model* model = self.model
        cdef uint32_t n_slices
        self.read_members(&self.layout.model, model)
        require(max(model.counters.run, model.counters.bursts) <= model.counters.examples, "the number of repeats")
        self.read(self.layout.slices, &n_slices, 4)
        while <uint32_t>model.paths.trellis.n_slices != n_slices:
            require(not model.settings.paper_classes and trellis_grow(&model.paths.trellis), "the number of slices")
        self.edge_marks = memoryview(bytearray(4 * model.paths.trellis.n_edges)).cast("I")
        return 0

    cdef int read_classes(self, Labels known, list labels) except -1:
        cdef Model* model = self.model
        cdef Class* record
        cdef int32_t number
        cdef Seat seat
        if not labels:
            return 0
        require(len(labels) <= MOST_NUMBERS, "the number of classes")
        allocated(paths_allocate(&model.paths) and classes_reserve(&model.classes, len(labels)))
        known.objects = [None] * len(labels)
        model.classes.bound = len(labels)
        for number, label in enumerate(labels):
            record = &model.classes.records[number]
            self.read_members(&self.layout.record, record)
            require(record.last_seen <= model.counters.examples, "a class's last example")
            if label is None and record.path == -1:
                require(record.heir == 0, "a removed class's heir")
                model.classes.n_lingering += record.laps > 0
                continue
            require(record.laps == 0, "a class that is being removed")
            require(path_exists(&model.paths.trellis, record.path), "a path")
            require(not is_taken(&model.paths, record.path), "a path that two classes share")
            if record.heir:
                require(label is None and 0 < record.heir <= len(labels), "a merged class")
                require(labels[record.heir - 1] is not None, "a merged class's heir")
                known.parts.setdefault(record.heir - 1, []).append(number)
                model.classes.n_merged += 1
            else:
                check_label(label)
                seat = known.reserve(label, number)
                require(seat.number == NO_CLASS, "a label that two classes share")
                known.occupy(seat, number, label)
            paths_set_owner(&model.paths, record.path, number)
            model.classes.n += 1
        return 0

    cdef inline bint has_class(self, uint64_t number) noexcept:
        return number < <uint64_t>self.model.classes.bound and self.model.classes.records[number].path >= 0

    cdef int read_tagging(self) except -1:
        cdef Tagging* tagging = self.model.tagging
        cdef int i
        self.read_members(&self.layout.tagging, tagging)
        for i in range(3):
            self.read_members(&self.layout.tag_judge, &tagging.judges[i])
        allocated(biases_reserve(tagging, self.model.classes.bound))
        for i in range(self.model.classes.bound):
            self.read_members(&self.layout.bias, tagging.biases + i)
        common = [tagging.commonest[i] for i in range(MOST_COMMON) if tagging.commonest[i]]
        for i, entry in enumerate(common):
            require(tagging.commonest[i] and self.has_class(entry - 1), "a common tag")
        return require(len(set(common)) == len(common), "a common tag that comes twice")

    cdef int read_prints(self, size_t n) except -1:
        cdef size_t i
        require(2 * BUCKET * self.model.prints.unsplit <= n, "the number of unsplit buckets")
        if n == 0:
            return 0
        require(BUCKET <= n <= MOST_PRINTS and n & (n - 1) == 0, "the number of prints")
        allocated(prints_reserve(&self.model.prints, n))
        self.model.prints.size = n
        cdef uint64_t* entries = print_entries(&self.model.prints)
        self.read(self.layout.prints, entries, 8 * n)
        for i in range(n):
            if entries[i]:
                require(count_in(entries[i]), "a print")
                require(self.model.tagging != NULL or self.has_class(class_in(entries[i])), "a print")
                require(bucket_of(&self.model.prints, entries[i]) == entries + i - i % BUCKET, "a print's place")
                self.model.prints.used += 1
        return 0

    cdef int read_probes(self, size_t n) except -1:
        cdef Probe probe
        cdef size_t i
        cdef bint has_probes = self.model.settings.rerank and not self.model.tagging
        require(n <= (MOST_PROBES if has_probes else 0), "the number of probes")
        for _ in range(n):
            self.read_members(&self.layout.probe, &probe)
            require(0 < probe.n <= WIDEST_PROBE and self.has_class(probe.owner), "a probe")
            probe.traces = <Trace*>allocate(probe.n * sizeof(Trace))
            if probe.traces and self.model.probes.n == 0:
                self.model.probes.records = <Probe*>allocate(MOST_PROBES * sizeof(Probe))
            if probe.traces == NULL or self.model.probes.records == NULL:
                release(probe.traces)
                allocated(False)
            add_probe(&self.model.probes, probe)
            for i in range(probe.n):
                self.read_members(&self.layout.trace, probe.traces + i)
        return 0

    cdef int read_row(self, Row* row) except -1:
        cdef Row saved
        cdef uint16_t edge
        cdef float mean, variance
        cdef int i, n_edges = self.model.paths.trellis.n_edges
        self.read_members(&self.layout.row, &saved)
        require(16 * saved.vectors <= padded(n_edges) and (saved.n or not saved.vectors), "a row's length")
        row.epoch = saved.epoch
        allocated(saved.n == 0 or row_allocate(row, saved.n, saved.vectors))
        self.rows_read += 1
        for i in range(saved.n):
            self.read(self.layout.weight_edges, &edge, 2)
            self.read(self.layout.weight_means, &mean, 4)
            self.read(self.layout.weight_variances, &variance, 4)
            require(edge < n_edges and (edge < 16 * saved.vectors or not saved.vectors), "a weight's edge")
            require(self.edge_marks[edge] != self.rows_read, "an edge with two weights in one row")
            self.edge_marks[edge] = self.rows_read
            if saved.vectors:
                row_put(row, edge, mean, variance)
            else:
                sparse_edges(row)[i] = edge
                sparse_means(row, row_capacity(saved.n))[i] = mean
                sparse_means(row, row_capacity(saved.n))[row_capacity(saved.n) + i] = variance
        self.model.n_weights += saved.n
        return 0

    cdef int read_term(self, Term** term) except -1:
        cdef uint32_t n, dense_slots
        cdef int32_t owner, previous = -1, bound = self.model.classes.bound
        self.read(self.layout.term_sizes, &n, 4)
        if n == 0:
            return 0
        self.read(self.layout.term_dense_slots, &dense_slots, 4)
        require(self.model.settings.rerank, "a class sum without the reranker")
        require(n <= <uint32_t>bound and dense_slots <= capacity_for(bound), "a term's size")
        term[0] = term_allocate(n, dense_slots)
        allocated(term[0] != NULL)
        self.read_members(&self.layout.term, term[0])
        for _ in range(n):
            self.read(self.layout.posting_classes, &owner, 4)
            require(previous < owner < bound and (<uint32_t>owner < dense_slots or not dense_slots), "a term's class")
            require(not is_free(self.model.classes.records + owner), "a sum of a removed class")
            self.read_members(&self.layout.posting, term_add(term[0], owner))
            previous = owner
        return 0

    cdef void* read_record(self, const Keys* keys, Table* table) except NULL:
        """Read a key, and add its record to a table that has room."""
        cdef uint8_t kind
        cdef uint32_t length
        self.read(keys.kinds, &kind, 1)
        self.read(keys.lengths, &length, 4)
        require(kind < KINDS and length <= <uint32_t>MAX_KEY_BYTES, "a key")
        if length >= len(self.key_buffer):
            self.key_buffer = bytearray(2 * length + 16)
        self.read(keys.data, <char*>self.key_buffer, length)
        cdef Key key = make_key(kind, <uint8_t*><char*>self.key_buffer, length)
        cdef uint64_t hashed = key_hash(&key)
        require(table_find(table, &key, hashed) == NULL, "a key that comes twice")
        allocated(own_key(&key))
        return table_add(table, key, hashed)

    cdef int read_columns(self, size_t n) except -1:
        cdef Model* model = self.model
        cdef Column* column
        cdef uint32_t i
        require(n == 0 or model.settings.is_raw, "a column of a model of features")
        allocated(n == 0 or table_reserve(&model.columns.table, n))
        for _ in range(n):
            column = <Column*>self.read_record(&self.layout.column_keys, &model.columns.table)
            self.read_members(&self.layout.column, column)
            require(0 < column.kind <= VECTOR and column.last_seen <= model.counters.examples, "a column")
            require(not column.standing or column.kind < NUMBER, "a column of text")
            require(column.standing != MAIN_TEXT or not model.columns.main_kind, "a second main column")
            require(column.n_sampled <= (MOST_SAMPLED if column.kind == NUMBER else 0), "a column's sample")
            if column.n_sampled:
                column.sample = <double*>allocate(8 * capacity_for(column.n_sampled))
                allocated(column.sample != NULL)
                self.read(self.layout.column_samples, column.sample, 8 * column.n_sampled)
            for i in range(1, column.n_sampled):
                require(column.sample[i - 1] <= column.sample[i], "the order of a column's sample")
            count_column(&model.columns, column)
        return 0

    cdef int read_features(self, size_t n) except -1:
        cdef Model* model = self.model
        cdef Feature* feature
        allocated(n == 0 or table_reserve(&model.features, n))
        for _ in range(n):
            feature = <Feature*>self.read_record(&self.layout.feature_keys, &model.features)
            self.read_members(&self.layout.feature, feature)
            require(feature.last_seen <= model.counters.examples, "a feature's last example")
            self.read_row(&feature.row)
            self.read_term(&feature.terms[0])
            self.read_term(&feature.terms[1])
            model.feature_bytes += feature_bytes(feature)
        return 0


cdef size_t length_of(pieces) except? 0:
    """Of an array of eight-byte numbers."""
    return sum(map(len, pieces())) // 8


def restore(Engine engine, dict types, list labels, arrays):
    """`arrays` has a function for each name, which gives that array's bytes in pieces.

    It leaves the budget alone, so that a model opens whole even if this version counts more than the one that saved it.
    """
    cdef Restorer restorer = Restorer()
    cdef Layout layout = Layout(types)
    cdef int i
    restorer.layout, restorer.model, restorer.key_buffer = layout, &engine.model, bytearray()
    restorer.pieces = [iter(arrays[name]()) for name in layout.names]
    restorer.present = [None] * len(layout.names)
    restorer.read_scalars()
    restorer.read_classes(engine.labels, labels)
    require(engine.model.counters.latest_class == 0 or restorer.has_class(engine.model.counters.latest_class - 1),
            "the latest class")
    require(engine.model.sweep.discounted == 0 or restorer.has_class(engine.model.sweep.discounted - 1),
            "the discounted class")
    if engine.model.tagging:
        restorer.read_tagging()
    restorer.read_prints(length_of(arrays["prints"]))
    restorer.read_probes(length_of(arrays["probe_weights"]))
    restorer.read_columns(length_of(arrays["column_values"]))
    read_space(restorer, &engine.model, length_of(arrays["axis_counts"]), length_of(arrays["profile_means"]))
    restorer.read_row(&engine.model.constant.row)
    restorer.read_features(length_of(arrays["feature_examples"]))
    for i, name in enumerate(layout.names):
        if restorer.has_more(&layout.arrays[i]):
            raise ValueError(f"{name} is too long")
