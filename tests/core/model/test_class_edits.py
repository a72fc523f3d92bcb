"""A model that is saved and loaded between edits of its classes goes on like one that never stopped."""

import random

import pytest
import streams
from streams import restored, state

from wltls_stream import WLTLSClassifier, WLTLSTagger

KINDS = {"features": streams.topics, "records": streams.tickets, "text and a vector": streams.captioned}


def test_the_order_of_merges_does_not_outlive_a_save():
    model = streams.trained()
    model.merge_classes("c7", "c1")
    model.merge_classes("c2", "c1")
    model.merge_classes("c9", "c1")
    copies = [model, restored(state(model))]
    for one in copies:
        one.remove_class("c1")
    assert state(copies[0]) == state(copies[1])


def random_step(rng, classes, examples, has_tags):
    """Return the name and the arguments of each call that the step makes."""
    action = rng.choices(["learn", "merge", "rename", "remove"], [3, 4, 1, 2])[0]
    if action == "learn" or len(classes) < 4:
        chosen = rng.choices(examples, k=rng.choice([1, 5, 60]))
        chosen = sorted(chosen, key=lambda pair: pair[1]) if rng.random() < 0.3 else chosen
        return [("learn_one", x, {y, rng.choice(examples)[1]} if has_tags else y) for x, y in chosen]
    # The first few classes are edited most, so that merges pile up in one class before it is removed.
    target = rng.choice(classes[:3])
    if action == "merge":
        return [("merge_classes", *rng.sample([target, rng.choice(classes[3:])], 2))]
    return [("rename_class", target, f"r{rng.random()}") if action == "rename" else ("remove_class", target)]


@pytest.mark.parametrize("parameters", [{}, {"forgetting": 0.01, "max_size": 0.2}, {"rerank": 0}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", [WLTLSClassifier, WLTLSTagger])
@pytest.mark.parametrize("seed", range(2))
def test_random_edits_give_the_same_bits_with_and_without_saves(seed, estimator, kind, parameters):
    rng, examples = random.Random(f"{seed} {estimator.__name__} {kind} {parameters}"), KINDS[kind](300, 25)
    steady = estimator(seed=0, columns=None if kind == "features" else "auto", **parameters)
    reloaded, has_tags = steady.clone(), estimator is WLTLSTagger
    for _ in range(60):
        for name, *arguments in random_step(rng, steady.classes, examples, has_tags):
            getattr(steady, name)(*arguments)
            getattr(reloaded, name)(*arguments)
        x, among = rng.choice(examples)[0], rng.choice([None, steady.classes[:3]])
        answers = [
            one.rank_one(x, among=among) if has_tags else one.predict_proba_one(x, among=among)
            for one in (steady, reloaded)
        ]
        assert list(answers[0].items()) == list(answers[1].items())
        assert state(reloaded) == state(steady) and reloaded.stats() == steady.stats()
        reloaded = restored(state(reloaded)) if rng.random() < 0.5 else reloaded
