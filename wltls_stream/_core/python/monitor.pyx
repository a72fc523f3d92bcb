"""The model's record of its own answers."""

from ..predict.answers cimport cut_for
from ..store.classes cimport Class
from ..store.results cimport Cut
from .engine cimport Engine
from .lock cimport READING


def threshold(Engine engine, double precision):
    cdef Cut cut
    with engine.lock.turn(READING):
        cut = cut_for(&engine.model, precision)
    return (cut.confidence, cut.coverage) if cut.has_evidence else None


cdef dict figures_of(const Class* record):
    return {
        "examples": record.rows,
        "precision": record.precision if record.n_answered else None,
        "recall": record.recall if record.n_recalled else None,
    }


def class_stats(Engine engine):
    with engine.lock.turn(READING):
        return {
            label: figures_of(&engine.model.classes.records[number])
            for number, label in enumerate(engine.labels.objects) if label is not None
        }
