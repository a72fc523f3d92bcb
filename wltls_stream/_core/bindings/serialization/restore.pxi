# Fills a new model from flat arrays, which may come from an untrusted file.
#
# The schema has checked each number's range. This checks how the numbers fit together, because the kernels trust
# them. After an error the model is only fit to be freed.


cdef inline bint class_exists(const Model* model, uint64_t class_id) noexcept:
    cdef const Classes* classes = &model.context.classes
    return class_id < <uint64_t>classes.id_bound and classes.records[class_id].path >= 0


cdef void read_scalars(ArrayReader reader, Model* model):
    cdef Graph* graph = &model.trellis.paths.graph
    cdef uint32_t n_slices
    reader.read_fields(&reader.layout.model, model)
    cdef uint64_t n_in_runs = max(model.stream.runs.run_length, model.stream.runs.n_examples_in_runs)
    require(n_in_runs <= model.context.n_examples, "the number of examples in runs of one label")
    cdef uint32_t max_finalists = 0 if model.settings.is_multilabel else MAX_FINALISTS
    require(model.method.max_finalists <= max_finalists, "the number of finalists")
    require(model.method.squares_votes <= <uint32_t>model.settings.is_multilabel, "the kind of votes")
    require(not (model.method.max_trellis_terms and model.settings.paper_classes), "a limit on the paper's features")
    reader.read(reader.layout.n_slices, &n_slices, 4)
    while <uint32_t>graph.n_slices != n_slices:
        require(not model.settings.paper_classes and graph_grow(graph), "the number of slices")


cdef void read_classes(ArrayReader reader, Model* model, LabelTable table, list labels):
    """Read the classes. `labels` has an item for each class id, which is None for a removed or a merged class."""
    cdef Classes* classes = &model.context.classes
    cdef int32_t class_id
    cdef LabelSlot slot
    if not labels:
        return
    require(len(labels) <= MAX_CLASS_IDS, "the number of classes")
    require_memory(paths_allocate(&model.trellis.paths) and reserve_classes(model, len(labels)))
    table.by_id = [None] * len(labels)
    classes.id_bound = len(labels)
    for class_id, label in enumerate(labels):
        record = &classes.records[class_id]
        reader.read_fields(&reader.layout.class_record, record)
        require(record.last_seen <= model.context.n_examples, "a class's last example")
        if label is None and record.path == NO_PATH:
            require(record.merged_into == 0, "a class that is both removed and merged")
            classes.n_tombstoned += record.gc_passes_left > 0
            continue
        require(record.gc_passes_left == 0, "a class that is being removed")
        require(path_exists(&model.trellis.paths.graph, record.path), "a path")
        require(not is_taken(&model.trellis.paths, record.path), "a path that two classes share")
        if record.merged_into == class_id + 1:
            is_possible = label is None and not (classes.none_class or model.settings.is_multilabel)
            require(is_possible, 'the class for "none of these"')
            classes.none_class = class_id + 1
            classes.n_merged += 1
        elif record.merged_into:
            require(label is None and 0 < record.merged_into <= len(labels), "a merged class")
            require(labels[record.merged_into - 1] is not None, "the class that another was merged into")
            table.merged_ids.setdefault(record.merged_into - 1, []).append(class_id)
            classes.n_merged += 1
        else:
            check_label(label)
            slot = table.reserve(label, class_id)
            require(slot.class_id == NO_CLASS, "a label that two classes share")
            table.commit(slot, class_id, label)
        paths_assign(&model.trellis.paths, record.path, class_id)
        classes.n += 1


cdef void read_tagger(ArrayReader reader, Model* model):
    cdef SigmoidHead* head = model.reranker.sigmoid
    cdef int i
    reader.read_fields(&reader.layout.sigmoid_head, head)
    reader.read_fields(&reader.layout.tag_results, &model.stream.results)
    for i in range(N_TAG_RANKERS):
        reader.read_fields(&reader.layout.sigmoid_ranker, &head.rankers[i])
    for i in range(model.context.classes.id_bound):
        reader.read_fields(&reader.layout.tag_bias, head.biases + i)
    # The entries are class ids plus one, and the zeros must all come after them.
    frequent = [head.frequent_tags[i] for i in range(MAX_FREQUENT_TAGS) if head.frequent_tags[i]]
    for i, entry in enumerate(frequent):
        require(head.frequent_tags[i] and class_exists(model, entry - 1), "a common tag")
    require(len(set(frequent)) == len(frequent), "a common tag that comes twice")


cdef void read_fingerprints(ArrayReader reader, Model* model, size_t n):
    cdef FingerprintTable* table = &model.stream.fingerprints
    require(2 * BUCKET * table.unsplit <= n, "the number of unsplit buckets")
    if n == 0:
        return
    require(BUCKET <= n <= MAX_FINGERPRINTS and n & (n - 1) == 0, "the number of fingerprints")
    require_memory(fingerprints_reserve(table, n))
    table.size = n
    cdef uint64_t* entries = fingerprint_entries(table)
    reader.read(reader.layout.fingerprints, entries, 8 * n)
    for i in range(n):
        if entries[i]:
            require(count_in(entries[i]), "a fingerprint")
            require(model.settings.is_multilabel or class_exists(model, label_key_in(entries[i])), "a fingerprint")
            require(bucket_of(table, entries[i]) == entries + i - i % BUCKET, "a fingerprint's bucket")
            table.used += 1


cdef void read_holdout(ArrayReader reader, Model* model, size_t n):
    cdef Holdout* holdout = &model.stream.holdout
    cdef HoldoutExample example
    cdef size_t i
    cdef bint can_hold_out = model.settings.rerank and not model.settings.is_multilabel
    require(n <= (MAX_HELD_OUT if can_hold_out else 0), "the number of held-out examples")
    while holdout.n < n:
        reader.read_fields(&reader.layout.held_out, &example)
        require(0 < example.n <= MAX_HELD_OUT_FEATURES and class_exists(model, example.class_id), "a held-out example")
        example.features = <HoldoutFeature*>allocate(example.n * sizeof(HoldoutFeature))
        if example.features and holdout.n == 0:
            holdout.examples = <HoldoutExample*>allocate(MAX_HELD_OUT * sizeof(HoldoutExample))
        if example.features == NULL or holdout.examples == NULL:
            release(example.features)
            require_memory(False)
        holdout_add(holdout, example)  # From here on the model owns the features, and frees them after an error.
        for i in range(example.n):
            reader.read_fields(&reader.layout.held_out_feature, example.features + i)
            require(MIN_WORD_CODE <= example.features[i].word < <int32_t>example.n, "a held-out n-gram's word")
        distinct = {example.features[i].hash >> 1 for i in range(example.n)}
        require(len(distinct) == example.n, "a held-out feature that comes twice")


def restore_model(Engine engine, dict types, list labels, arrays):
    """Fill a new engine. For each array's name, `arrays` has a function that returns its bytes in pieces.

    The budget is not applied, so a model opens whole even if this version counts more bytes than the one that saved it.
    """
    cdef ArrayReader reader = ArrayReader(types, arrays)
    cdef Model* model = &engine.model
    cdef list keep_alive = []
    cdef int i
    read_scalars(reader, model)
    read_classes(reader, model, engine.labels, labels)
    cdef uint64_t latest = model.stream.runs.latest_class, decaying = model.gc.decaying_class  # Each is an id plus one.
    require(latest == 0 or class_exists(model, latest - 1), "the latest class")
    require(decaying == 0 or class_exists(model, decaying - 1), "the class that is being decayed")
    if model.settings.is_multilabel:
        read_tagger(reader, model)
    read_fingerprints(reader, model, reader.count_words("prints"))
    read_holdout(reader, model, reader.count_words("probe_weights"))
    read_columns(reader, model, reader.count_words("column_values"))
    read_dense_index(reader, model, reader.count_words("axis_counts"))
    reader.last_row_of_edge = <uint32_t*>zeroed_array(keep_alive, model.trellis.paths.graph.n_edges, 4)
    read_row(reader, model, &model.trellis.constant_row)
    read_terms(reader, model, reader.count_words("term_hashes"))
    for i, name in enumerate(reader.layout.names):
        if reader.has_more(&reader.layout.arrays[i]):
            raise ValueError(f"{name} is too long")
