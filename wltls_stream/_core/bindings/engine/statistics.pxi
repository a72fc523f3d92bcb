# The model's sizes, and the results of predicting each example just before it was learned.

cdef enum:
    MIN_TAGS_FOR_F1 = 10  # With fewer recent tags, the F1 would be mostly noise.


cdef dict tagger_stats(const Model* model):
    cdef TagCounts counts = model.stream.results.tag_counts
    return {
        "recent_f1": 2 * counts.hits / (counts.chosen + counts.given) if counts.given > MIN_TAGS_FOR_F1 else None,
        "mean_tags": round(model.stream.results.mean_tags, 9) if model.context.n_examples else None,
    }


cdef dict model_stats(const Model* model):
    return {
        "examples": model.context.n_examples,
        "classes": n_labels(&model.context.classes),
        "edges": model.trellis.paths.graph.n_edges,
        "features": model.reranker.terms.n,
        "weights": model.trellis.n_weights,
        "dimensions": model.dense.n_axes,
        "kept_examples": model.dense.n_exemplars,
        "bytes": core.model_bytes(model),
        "evictions": model.budget.evictions,
        "shortlist_recall": model.stream.results.shortlist_recall,
        "recent_accuracy": model.stream.results.accuracy if model.stream.results.accuracy_weight else None,
        "repeat_share": model.stream.results.duplicate_share if model.context.n_scored else None,
        "repeats": model.stream.results.n_duplicates,
    } | (tagger_stats(model) if model.settings.is_multilabel else {})


cdef dict stats_of_class(const Class* record):
    return {
        "examples": record.n_examples,
        "precision": record.precision if record.n_precision_results else None,
        "recall": record.recall if record.n_recall_results else None,
    }


def class_stats(Engine engine):
    """Return each label's number of examples, and its recent precision and recall."""
    with engine.lock.guard(READING):
        return {
            label: stats_of_class(&engine.model.context.classes.records[class_id])
            for class_id, label in enumerate(engine.labels.by_id) if label is not None
        }


def confidence_threshold(Engine engine, double precision):
    """Return the confidence at which recent answers had that precision, and their coverage, or None if too few."""
    with engine.lock.guard(READING):
        threshold = threshold_for(&engine.model.stream, &engine.model.context, precision)
    return (threshold.confidence, threshold.coverage) if threshold.has_evidence else None
