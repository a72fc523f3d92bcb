# Predicting among a set of allowed labels.
#
# A small set is scored whole. A large one is only asked whether it has the classes that the search ranks best,
# so the time does not grow with its size.

cdef enum:
    MIN_CANDIDATES = 64  # At least so many allowed classes are scored, if there are so many.
    MAX_CACHED_SUBSETS = 64


cpdef object allowed_set(object among):
    """Return `among` as a collection with a fast membership test, and copy it only if it has none."""
    if isinstance(among, (set, frozenset, Set, Mapping)):
        return among
    if isinstance(among, (str, bytes)) or not isinstance(among, Iterable):
        raise TypeError(f"among must be a set or a list of labels, not {among!r:.80}")
    try:
        return frozenset(among)
    except TypeError as error:
        raise TypeError(f"among must hold labels: {error}") from None


cdef inline object label_of(Engine engine, int32_t class_id):
    """Return the label under which a class answers, even if it was merged."""
    return engine.labels.by_id[canonical_class(&engine.model.context.classes, class_id)]


cdef object known_subset(Engine engine, object allowed):
    """Return the cached known labels of an allowed set, or else the set itself."""
    cached = engine.labels.known_subsets.get(id(allowed))
    return allowed if cached is None else cached[1]


cdef void cache_known_subset(Engine engine, object allowed, list class_ids):
    """Cache the known labels of a large frozenset that has mostly unknown ones, or each call would read it whole."""
    if type(allowed) is frozenset and len(allowed) > max(2 * len(class_ids), 4 * <Py_ssize_t>MIN_CANDIDATES):
        if len(engine.labels.known_subsets) == MAX_CACHED_SUBSETS:
            engine.labels.known_subsets.clear()
        labels = [engine.labels.by_id[class_id] for class_id in class_ids]
        # The cache holds the set too, so that no other object can get its `id`.
        engine.labels.known_subsets[id(allowed)] = allowed, {label for label in labels if label is not None}


cdef list class_ids_of(Engine engine, object labels):
    """Return the ids of all classes that answer under one of these labels, merged classes included."""
    cdef list class_ids = []
    for label in labels:
        class_id = engine.labels.class_id_of(label)
        if class_id != NO_CLASS:
            class_ids.append(class_id)
            class_ids += engine.labels.merged_ids.get(class_id, ())
    return class_ids


cdef list best_allowed_classes(Engine engine, Call call, object allowed, Py_ssize_t n):
    """Return up to n allowed classes that the search ranks best.

    It ranks ever more classes and filters them, unless going through the set is less work.
    """
    cdef const Model* model = &engine.model
    cdef Py_ssize_t size = len(allowed), n_classes = model.context.classes.n
    cdef Py_ssize_t depth = 2 * n * n_classes // max(size, 1) + n  # About twice what should hold n allowed classes.
    cdef list found
    while min(depth, n_classes) < size:
        depth = min(depth, n_classes)
        engine.ensure_forward(call, depth)
        ranking = core.search_ranking(model, &call.work, depth)
        found = [ranking[i] for i in range(depth)]
        found = [class_id for class_id in found if label_of(engine, class_id) in allowed]
        if len(found) >= n:
            return found[:n]
        if depth == n_classes:
            cache_known_subset(engine, allowed, found)
            return found
        depth *= 4
    found = class_ids_of(engine, allowed)
    cache_known_subset(engine, allowed, found)
    if len(found) <= n:
        return found
    costs = [(core.search_cost(model, &call.work, class_id), class_id) for class_id in found]
    return [pair[1] for pair in heapq.nsmallest(n, costs)]


cdef dict allowed_listed_answers(Engine engine, Call call, object allowed):
    """Return the probabilities of the allowed labels on the shortlist, best first."""
    answers = top_answers(engine, call, top_listed(&call.work.rerank, ALL_LISTED))
    return {answer[0]: answer[1] for answer in answers if answer[0] in allowed}


cdef list rank_allowed_tags(Engine engine, Call call, object allowed, list candidates, Py_ssize_t k):
    """Add the candidates to the usual shortlist, which stays because a tag's score is relative to the best listed."""
    cdef Shortlist* shortlist = &call.work.rerank.shortlist
    core.make_shortlist(&engine.model, &call.work)
    cdef Py_ssize_t n = shortlist.n
    cdef double unlisted = call.work.rerank.probabilities.unlisted
    cdef dict scored = allowed_listed_answers(engine, call, allowed)
    try:
        for class_id in sorted(candidates):
            if position_of(shortlist, class_id) < 0:
                shortlist.classes[n] = class_id
                n += 1
        if n > shortlist.n:
            if not core.score_given_classes(&engine.model, &call.work, n):
                engine.raise_for(NO_MEMORY, call)
            scored = allowed_listed_answers(engine, call, allowed) | scored  # The usual probabilities stay as they are.
    finally:
        shortlist.n = 0  # If the example is learned next, it must get the usual shortlist and not this one.
    cdef list ranked = sorted(scored.items(), key=operator.itemgetter(1), reverse=True)
    if len(scored) < min(k, len(allowed)) and len(candidates) > MIN_CANDIDATES:
        class_ids = {canonical_class(&engine.model.context.classes, one) for one in class_ids_of(engine, allowed)}
        labels = [engine.labels.by_id[class_id] for class_id in sorted(class_ids)]
        ranked += [(label, min(unlisted, ranked[len(ranked) - 1][1])) for label in labels if label not in scored]
    return ranked[:k] if k else ranked


cdef list rank_allowed_classes(Engine engine, Call call, allowed, list candidates, Py_ssize_t k, bint is_whole_set):
    """Score the candidates in place of the usual shortlist. `is_whole_set` says that no other class is allowed."""
    cdef const Model* model = &engine.model
    cdef Shortlist* shortlist = &call.work.rerank.shortlist
    cdef Py_ssize_t i, n_classes = model.context.classes.n
    cdef double n_allowed = min(len(allowed), n_classes)
    if not is_whole_set:  # The usual shortlist also has classes that rare terms vote for, which the search misses.
        core.make_shortlist(model, &call.work)
        listed = [shortlist.classes[i] for i in range(shortlist.n)]
        candidates += [class_id for class_id in listed if label_of(engine, class_id) in allowed]
    candidates = sorted(set(candidates))
    cdef double unlisted_share = 0 if is_whole_set else max(0.0, n_allowed - len(candidates)) / n_classes
    for i in range(len(candidates)):
        shortlist.classes[i] = candidates[i]
    try:
        if not core.score_given_classes(model, &call.work, len(candidates)):
            engine.raise_for(NO_MEMORY, call)
        restrict_probabilities(&call.work.rerank, &model.context, unlisted_share)
        ranked = top_answers(engine, call, top_listed(&call.work.rerank, k))
    finally:
        shortlist.n = 0  # If the example is learned next, it must get the usual shortlist and not this one.
    if is_whole_set or len(ranked) >= k:
        return ranked
    padded = dict(ranked)
    for class_id in sorted(class_ids_of(engine, allowed)):
        padded.setdefault(label_of(engine, class_id), 0.0)
    return list(padded.items())[:k]


cdef list rank_allowed(Engine engine, Call call, object allowed, Py_ssize_t k, double min_probability):
    """Return up to k allowed labels that reach `min_probability`, with their probabilities, best first.

    The call must hold the lock. For a tagger, a k of 0 asks for all the tags that were scored.
    """
    cdef const Model* model = &engine.model
    cdef Py_ssize_t max_candidates = max(<Py_ssize_t>MIN_CANDIDATES, model.settings.rerank)
    if n_labels(&model.context.classes) == 0:
        return []
    engine.ensure_forward(call, max_candidates + 1 + core.longest_shortlist(model))
    # Asking for one more shows whether the candidates are the whole set.
    cdef list ranked, candidates = best_allowed_classes(engine, call, known_subset(engine, allowed), max_candidates + 1)
    allowed = known_subset(engine, allowed)  # The search may just have cached it.
    if not candidates:
        return []
    if model.settings.is_multilabel:
        ranked = rank_allowed_tags(engine, call, allowed, candidates, k)
    else:
        ranked = rank_allowed_classes(engine, call, allowed, candidates, k, len(candidates) <= max_candidates)
    return [answer for answer in ranked if answer[1] >= min_probability] if min_probability else ranked


cdef Py_ssize_t n_known_labels(Engine engine, object allowed) except -1:
    """Count the allowed labels that the model has. A large set is not read, and all of it is taken to be known."""
    allowed = known_subset(engine, allowed)
    if len(allowed) > 4 * <Py_ssize_t>MIN_CANDIDATES:
        return min(len(allowed), n_labels(&engine.model.context.classes))
    return sum([engine.labels.class_id_of(label) != NO_CLASS for label in allowed])


cdef object choose_allowed_label(Engine engine, Call call, object allowed, double precision):
    """Return a classifier's best allowed label, or None if it is not sure enough or "none of these" is likelier.

    The probabilities among the allowed labels take the right one to be there, so a single one would be certain. For a
    precision, the best one is multiplied by a / (a + s (1 - a)), where a is the set's usual probability and s its
    share of the labels.
    """
    cdef const Model* model = &engine.model
    cdef const Probabilities* probabilities = &call.work.rerank.probabilities
    cdef list ranked = rank_allowed(engine, call, allowed, 1, 0)
    if not ranked or not (precision or model.context.classes.none_class or model.stream.n_rejections):
        return ranked[0][0] if ranked else None
    cdef bint is_rejected = probabilities.is_none
    core.make_shortlist(model, &call.work)
    if is_rejected or probabilities.is_none:
        return None
    if not precision or probabilities.is_second_choice:
        return None if precision else ranked[0][0]
    cdef dict listed = allowed_listed_answers(engine, call, allowed)
    cdef double n = n_labels(&model.context.classes), n_allowed = n_known_labels(engine, allowed)
    cdef double inside = sum(listed.values()) + (n_allowed - len(listed)) * probabilities.unlisted
    inside -= n_allowed * probabilities.of_none
    cdef double confidence = ranked[0][1] * inside / (inside + (1 - inside) * n_allowed / n)
    cdef double min_probability = if_known(model, &call.work, min_probability_for(model, precision, False), True)
    return ranked[0][0] if confidence >= min_probability else None
