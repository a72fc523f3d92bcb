"""The core's tuned constants, and a model's inverted index as plain Python objects."""

import dataclasses
import functools
import math
import re
import types
from pathlib import Path

import numpy as np
from streams import state

from wltls_stream import WLTLSClassifier

CORE = Path(__file__).parents[1] / "wltls_stream" / "_core"
SUM_ERROR = 2**-7  # A posting's sum is rounded up or down to eight significant bits.
WEIGHT_ERROR = 2**-8  # Its weight is rounded to the nearest.


def read_constants():
    """Return the numbers and arrays of tuning.pxd, and the sizes that lie beside their code."""
    constants = {}
    for name, text in re.findall(r'^ +[\w* ]+ ([A-Z_]+) "(.*)"$', (CORE / "tuning.pxd").read_text(), re.M):
        if "{" in text:
            numbers = [float(number) for number in re.search("{(.*)}", text)[1].split(",")]
            constants[name] = np.pad(numbers, (0, 16 - len(numbers)))
        else:
            constants[name] = eval(re.sub(r"(?<=\d)f", "", text))
    for file in ["rerank/inverted_index.pxd", "rerank/shortlist.pxd", "rerank/example_terms.pxd", "base/decay.pxd"]:
        sizes = re.findall(r"^ +([A-Z_]+) = (\d+)(?:  #.*)?$", (CORE / file).read_text(), re.M)
        constants |= {name: int(size) for name, size in sizes}
    return types.SimpleNamespace(**constants)


tuning = read_constants()


@functools.cache
def term_hash(key, is_negative=False):
    model = WLTLSClassifier()
    model.learn_one({key: -1 if is_negative else 1}, "any")
    return state(model).scalar("term_hashes")


def posting_sums(saved):
    return (saved.array("posting_values") & 0xFFFF0000).view(np.float32).astype(float)


def posting_weights(saved):
    return (saved.array("posting_values") << 16).view(np.float32).astype(float)


@dataclasses.dataclass
class Term:
    form: str = "unknown"
    count: float = 0
    labels: float = 0
    sum: float = 0
    weight: float = 0
    weight_squares: float = 0
    posting_squares: float = 0
    sums: dict = dataclasses.field(default_factory=dict)  # These two have the postings, by label.
    class_weights: dict = dataclasses.field(default_factory=dict)

    @property
    def is_rare(self):
        return len(self.sums) <= tuning.MAX_RARE_CLASSES


class Index:
    """A model's terms and classes at one moment, with all forgetting applied up to the present or a given epoch."""

    STATISTICS = ("counts", "labels", "sums", "weights", "weight_squares", "posting_squares")

    def __init__(self, model, epoch=None):
        saved = self.saved = state(model)
        self.epoch = saved.scalar("epoch") if epoch is None else epoch
        self.numbers = {hashed: number for number, hashed in enumerate(saved.array("term_hashes").tolist())}
        self.has_block = saved.array("term_has_blocks")
        self.rows = np.cumsum(self.has_block, dtype=int)  # The constant feature has the first row.
        self.posting_bounds = np.cumsum(np.append(0, saved.array("term_sizes")), dtype=int)
        self.weight_bounds = np.cumsum(np.append(0, saved.array("row_sizes")), dtype=int)
        self.statistics = np.stack([saved.array(f"block_{name}") for name in self.STATISTICS], axis=1)
        self.sums, self.class_weights = posting_sums(saved), posting_weights(saved)
        self.class_ids = {label: class_id for class_id, label in enumerate(saved.labels)}

    def decay(self, epoch, count):
        return max(math.exp((int(epoch) - self.epoch) / tuning.EPOCHS_PER_UNIT), 1 / max(count, 1))

    def term(self, hashed):
        if (number := self.numbers.get(hashed)) is None:
            return Term()
        span, row = slice(*self.posting_bounds[number : number + 2]), self.rows[number]
        labels = [self.saved.labels[class_id] for class_id in self.saved.array("posting_classes")[span]]
        form, statistics, decay = "singleton", [len(labels), len(labels), self.sums[span].sum(), 0, 0, 0], 1
        if self.has_block[number]:
            form = "dense" if self.saved.array("block_dense_slots")[row - 1] else "hashed"
            form = "rare" if len(labels) <= tuning.MAX_RARE_CLASSES else form
            decay = self.decay(self.saved.array("row_epochs")[row], float(self.statistics[row - 1, 0]))
            statistics = (self.statistics[row - 1] * [decay, decay, decay, 1.0, decay, decay]).tolist()
        sums, class_weights = ((decay * values[span]).tolist() for values in (self.sums, self.class_weights))
        return Term(form, *statistics, *(dict(zip(labels, values, strict=True)) for values in (sums, class_weights)))

    def edge_weights(self, hashed, n_edges):
        """Return a term's mean weight on each edge, or with None the constant feature's."""
        means = np.zeros(n_edges)
        if hashed is None or (hashed in self.numbers and self.has_block[self.numbers[hashed]]):
            row = 0 if hashed is None else self.rows[self.numbers[hashed]]
            span = slice(*self.weight_bounds[row : row + 2])
            means[self.saved.array("weight_edges")[span]] = self.saved.array("weight_means")[span]
        return means

    def totals(self, label):
        """Return a class's weighted examples, and the sum and the sum of squares of its postings."""
        if (class_id := self.class_ids.get(label)) is None:
            return np.zeros(3)
        totals = np.array([self.saved.array(f"class_{name}")[class_id] for name in ("examples", "sums", "squares")])
        return totals * self.decay(self.saved.array("class_epochs")[class_id], totals[0]) ** np.array([1, 1, 2])


def postings(model):
    """Return each posting's packed sum and weight, by its term's hash and its label."""
    saved = state(model)
    hashes = np.repeat(saved.array("term_hashes"), saved.array("term_sizes")).tolist()
    labels = [saved.labels[class_id] for class_id in saved.array("posting_classes")]
    return dict(zip(zip(hashes, labels, strict=True), saved.array("posting_values").tolist(), strict=True))


class RelativeWeights:
    """Gives each weight in units of the usual one, which follows the weights ever more slowly."""

    def __init__(self):
        self.usual, self.n = None, 0

    def __call__(self, w):
        self.usual, self.n = self.usual or w, self.n + 1
        relative = min(w / self.usual, self.n + 1)
        step = 1 + tuning.USUAL_WEIGHT_STEP / self.n + (tuning.FIRST_WEIGHTS / self.n) ** 3
        self.usual = min(max(w, self.usual / step), self.usual * step)
        return relative
