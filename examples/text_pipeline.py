"""Route short texts under River's progressive validation: each is predicted, then learned."""

import random

from river import evaluate, metrics

from wltls_stream import WLTLSClassifier
from wltls_stream.metrics import ClassCoverage, TopKAccuracy

COMPLAINTS = {"billing": ["charged twice for", "wrong invoice for"], "outage": ["cannot reach", "no answer from"]}
PRODUCTS = [f"product{number}" for number in range(200)]


def tickets(n: int):
    rng = random.Random(0)
    for _ in range(n):
        team, product = rng.choice(list(COMPLAINTS)), rng.choice(PRODUCTS)
        yield f"hello, {rng.choice(COMPLAINTS[team])} {product} since day {rng.randrange(99)}", f"{product}/{team}"


model = WLTLSClassifier(columns="auto", top_k=5, seed=0)
metric = metrics.Accuracy() + TopKAccuracy(5) + ClassCoverage()
evaluate.progressive_val_score(tickets(10_000), model, metric, print_every=5_000)
